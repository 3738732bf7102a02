"""fewtab teach"""

from pathlib import Path

import click

from fewtab import options
from fewtab.console import tell


@click.command()
@click.argument("state", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--event", type=int, metavar="ID", help="An event that `watch` wrote or `inspect` lists.")
@click.option("--normal", is_flag=True, help="The event was a normal way for the machine to run.")
@click.option("--fault", metavar="NAME", help="The event was this fault. Later alarms like it get the name.")
@click.option(
    "--undo", is_flag=True, help="Take back what was taught about the event, or else the last lesson."
)
@click.option(
    "--relearn", is_flag=True, help="Forget what was learned and taught, and learn from new readings."
)
@options.model
def teach(
    state: Path,
    event: int | None,
    normal: bool,
    fault: str | None,
    undo: bool,
    relearn: bool,
    model: str | None,
) -> None:
    """Tell a monitor what a past event was. It works while `watch` runs, too.

    \b
        fewtab teach pump.fewtab --event 3 --normal
        fewtab teach pump.fewtab --event 5 --fault "worn bearing"
    """
    from fewtab.service.teaching import Lesson, deliver

    if normal + (fault is not None) + undo + relearn != 1:
        raise click.UsageError("Give one of --normal, --fault, --undo and --relearn.")
    if not undo and relearn == (event is not None):
        raise click.UsageError(
            "--relearn takes no --event." if relearn else "Say which event with --event ID."
        )
    lesson = Lesson("relearn" if relearn else "undo" if undo else "teach", event, fault)
    tell(deliver(state, lesson, model))
