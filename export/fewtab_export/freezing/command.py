"""`fewtab freeze`."""

from pathlib import Path

import click

import fewtab
from fewtab import options
from fewtab.console import check_output, listed, tell
from fewtab.errors import needs_extra


@click.command(short_help="Turn a saved task into one ONNX file, or plain C.")
@click.argument("task", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o", "--output", required=True, type=options.OUTPUT_FILE, help="NAME.onnx, or NAME.c and its NAME.h."
)
@click.option(
    "--coverage",
    type=options.SHARE,
    metavar="SHARE",
    help="How often a regressor's interval should hold the true value.  [default: 0.9]",
)
@click.option("--overwrite", is_flag=True, help="Replace files that freeze did not write.")
@options.model
def freeze(task: Path, output: Path, coverage: float | None, overwrite: bool, model: str | None) -> None:
    """Turn a saved task or a monitor's state into one ONNX file, or into plain C.

    The result is run beside the task itself, and nothing is written if they differ.
    """
    with needs_extra("freeze", "fewtab freeze"):
        from fewtab_export.freezing.writing import write_frozen

    check_output(output, task)
    loaded = fewtab.load(task, model)
    if not isinstance(loaded, fewtab.Regressor):
        options.refuse(f"to a {type(loaded).__name__.lower()}", coverage=coverage)
    frozen, paths, flash, stack = write_frozen(loaded, output, coverage or options.COVERAGE, overwrite)
    tell(f"Wrote {' and '.join(map(str, paths))}, checked against {task} on {len(frozen.trial.rows)} rows.")
    tell(f"Columns: {listed(column.name for column in frozen.columns)}.")
    tell(f"Outputs: {listed(frozen.outputs)}.")
    if delay := frozen.facts.get("delay"):
        tell(f"Each answer is for {delay:g} seconds after its row was read.")
    memory = f", and {_kb(4 * frozen.memory)} of memory between readings" if frozen.memory else ""
    if stack is None:
        tell(f"It takes {_kb(flash)}{memory}.")
    else:
        tell(f"On a Cortex-M4 it takes about {_kb(flash)} of flash and {_kb(stack)} of stack{memory}.")


def _kb(size: int) -> str:
    return f"{-(-size // 1000):,} kB"
