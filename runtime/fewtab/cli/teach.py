"""fewtab teach"""

from pathlib import Path

import click

from fewtab import options
from fewtab.console import listed, tell


@click.command(short_help="Teach a monitor about a past event, or a predictor a lab value.")
@click.argument("state", type=click.Path(exists=True, path_type=Path))
@click.option("--event", type=int, metavar="ID", help="An event that `watch` wrote or `inspect` lists.")
@click.option("--normal", is_flag=True, help="The event was a normal way for the machine to run.")
@click.option("--fault", metavar="NAME", help="The event was this fault. Later alarms like it get the name.")
@click.option(
    "--undo", is_flag=True, help="Take back what was taught about the event, or else the last lesson."
)
@click.option(
    "--relearn", is_flag=True, help="Forget what was learned and taught, and learn from new readings."
)
@click.option("--acknowledge", is_flag=True, help="Somebody has seen the event. The page shows that.")
@click.option(
    "--lab",
    multiple=True,
    metavar="TARGET=VALUE",
    help="A new lab value for the machine's predictor. An empty one is taken back.",
)
@click.option("--at", metavar="TIME", help="With --lab: when the sample was taken [just now].")
@click.option("--machine", metavar="NAME", help="The machine, where STATE is a gateway's folder.")
@options.model
def teach(
    state: Path,
    event: int | None,
    normal: bool,
    fault: str | None,
    undo: bool,
    relearn: bool,
    acknowledge: bool,
    lab: tuple[str, ...],
    at: str | None,
    machine: str | None,
    model: str | None,
) -> None:
    """Tell a monitor what a past event was, or a predictor a new lab value. It works while `watch` runs, too.

    \b
        fewtab teach pump.fewtab --event 3 --normal
        fewtab teach pump.fewtab --event 5 --fault "worn bearing"
        fewtab teach plant --machine pump-3 --event 5 --acknowledge
        fewtab teach reactor.fewtab --lab viscosity=412 --at "2025-03-01 08:00"
    """
    from fewtab.service.teaching import Lesson, deliver

    if normal + (fault is not None) + undo + relearn + acknowledge + bool(lab) != 1:
        raise click.UsageError("Give one of --normal, --fault, --undo, --relearn, --acknowledge and --lab.")
    if relearn or lab:
        options.refuse(f"to {'--lab' if lab else '--relearn'}", event=event)
    elif event is None and not undo:
        raise click.UsageError("Say which event with --event ID.")
    if lab:
        if not all("=" in value for value in lab):
            raise click.UsageError("Write --lab like viscosity=412.")
        values = {target: value for target, _, value in (each.rpartition("=") for each in lab)}
        lesson = Lesson("lab", values=values, at=at)
    else:
        options.refuse("without --lab", at=at)
        lesson = Lesson(
            "relearn" if relearn else "undo" if undo else "acknowledge" if acknowledge else "teach",
            event,
            fault,
        )
    tell(deliver(_state_of(state, machine), lesson, model))


def _state_of(state: Path, machine: str | None) -> Path:
    from fewtab.service.folder import states_in

    if not state.is_dir():
        options.refuse("to one machine's state", machine=machine)
        return state
    states = states_in(state)
    if machine not in states:
        raise click.UsageError(f"Say which machine with --machine. {state} has {listed(states) or 'none'}.")
    return states[machine]
