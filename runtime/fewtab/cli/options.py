"""Options that mean the same in every command. Each is a decorator."""

import csv
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def _names(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Repeat the option or separate by commas. Double quotes protect a name that holds a comma."""
    lines = (line for value in values for line in value.splitlines())
    return tuple(name.strip() for row in csv.reader(lines, skipinitialspace=True) for name in row if name)


def _codes(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> tuple[float | str, ...]:
    for value in values:
        if re.fullmatch(r"-?\d+,\d+", value):
            raise click.BadParameter(f"'{value}' may be one code or two. Use a decimal point, or repeat it.")
    return tuple(map(_number_or_text, _names(context, option, values)))


def _number_or_text(code: str) -> float | str:
    try:
        return float(code)
    except ValueError:
        return code


model = click.option("--model", metavar="NAME|FOLDER", help="A shipped model or an exported bundle.")
use = click.option("--use", multiple=True, callback=_names, metavar="COLUMNS", help="Use only these columns.")
ignore = click.option(
    "--ignore", multiple=True, callback=_names, metavar="COLUMNS", help="Do not use these columns."
)
context = click.option(
    "--context",
    multiple=True,
    callback=_names,
    metavar="COLUMNS",
    help="Columns that help to predict the sensors and are never blamed, such as a set-point.",
)
missing = click.option(
    "--missing", multiple=True, callback=_codes, metavar="CODES", help="Codes for 'no reading', such as -200."
)
label = click.option("--label", metavar="COLUMN", help="The column that marks faulty rows.")
task = click.option(
    "--task",
    type=click.Choice(["regression", "classification"]),
    help="Take the target as numbers or as classes.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON Lines instead of CSV.")
plot = click.option("--plot", type=OUTPUT_FILE, metavar="FILE", help="Draw the result (.png, .svg or .pdf).")

_READING: dict[str, dict[str, Any]] = {
    "separator": {"metavar": "CHARACTER", "help": "What separates the cells."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "header": {"type": click.IntRange(0), "metavar": "LINE", "help": "The line with the names; 0 for none."},
    "dates": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "The order of day, month and year."},
    "encoding": {"metavar": "NAME", "help": "The text encoding."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
}


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """The options that settle how a file is read. Those given reach the command as one dict, `reading`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _READING}
        command(reading={name: value for name, value in values.items() if value is not None}, **arguments)

    for name, settings in reversed(_READING.items()):
        click.option(f"--{name}", **settings)(gathered)
    return gathered
