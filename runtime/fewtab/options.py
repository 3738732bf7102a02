"""Options that mean the same in every command. Each is a decorator."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from fewtab.cells import parse_number
from fewtab.names import split_names

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
COVERAGE = 0.9
_FLAGS = {"limits": "limit"}  # of the settings that are spelled otherwise as options
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
_CONDITION = re.compile(r"(?P<name>.*?[^<>!= ]) *(?P<sign>[<>!=]?=|[<>]) *(?P<value>[^<>=]+)")


def _codes(values: Sequence[str]) -> tuple[float | str, ...]:
    for value in values:
        if re.fullmatch(r"-?\d+,\d+", value):
            raise click.BadParameter(f"'{value}' may be one code or two. Use a decimal point, or repeat it.")
    return tuple(map(_number_or_text, split_names(values)))


def _number_or_text(code: str) -> float | str:
    try:
        return float(code)
    except ValueError:
        return code


def _several(
    flag: str, help: str, metavar: str = "COLUMNS", read: Callable[[Any], object] = split_names
) -> Decorator:
    return click.option(
        flag, multiple=True, callback=lambda _, __, given: read(given), metavar=metavar, help=help
    )


model = click.option("--model", metavar="NAME|FOLDER", help="A shipped model or an exported bundle.")
use = _several("--use", "Use only these columns.")
ignore = _several("--ignore", "Do not use these columns.")
context = _several("--context", "Columns that help to predict the sensors and are never blamed.")
categorical = _several("--categorical", "Take these columns as categories.")
missing = _several("--missing", "Codes for 'no reading', such as -200.", "CODES", _codes)
real = _several("--real", "Values such as -999 that are true readings.", "CODES", _codes)
target = click.option("--target", "targets", multiple=True, metavar="COLUMNS", help="The columns to predict.")
label = click.option("--label", metavar="COLUMN", help="The column that marks faulty rows.")
false_alarm_rate = click.option(
    "--false-alarm-rate",
    type=SHARE,
    metavar="SHARE",
    help="The share of healthy rows that may raise an alarm.",
)
task = click.option(
    "--task",
    type=click.Choice(["regression", "classification"]),
    help="Take the target as numbers or as classes.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON Lines instead of CSV.")
plot = click.option("--plot", type=OUTPUT_FILE, metavar="FILE", help="Draw the result (.png, .svg or .pdf).")


def gathered(name: str, **members: Decorator) -> Decorator:
    """Several options as one. Those that are given reach the command in one dict, under `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            values = {member: arguments.pop(member) for member in members}
            given = {member: value for member, value in values.items() if _is_given(value)}
            command(**arguments, **{name: given})

        for option in reversed(members.values()):
            option(gather)
        return gather

    return decorate


def refuse(when: str, **values: object) -> None:
    """An option that would do nothing is an error, so that nobody believes it took effect."""
    for name, value in values.items():
        if _is_given(value):
            raise click.UsageError(f"--{_FLAGS.get(name, name.replace('_', '-'))} does not apply {when}.")


def _is_given(value: object) -> bool:
    return value is not None and value is not False and value not in ((), {})


def _rates(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    rates: dict[str, float] = {}
    for value in values:
        found = re.fullmatch(r"(?i)(?:(.+)=)? *(\d+\.?\d*(?:e\d+)?) *(k?)(?:hz)?", value.strip())
        if not found or not float(found[2]) or (len(values) > 1 and not found[1]):
            raise click.BadParameter("Write it like 25600 or 25.6kHz, or for each column like current=5000.")
        rates[(found[1] or "").strip()] = float(found[2] if not found[3] else f"{float(found[2]):f}e3")
    return rates.get("", rates or None)


sample_rate = click.option(
    "--sample-rate",
    multiple=True,
    callback=_rates,
    metavar="[COLUMN=]HZ",
    help="The samples in a second of the recordings.",
)

# Keyword arguments of every estimator, and of `read_table`. Training takes no recordings.
_CHOICES = {"use": use, "ignore": ignore, "categorical": categorical, "missing": missing, "real": real}
choices = gathered("choices", **_CHOICES)
choices_and_rate = gathered("choices", **_CHOICES, sample_rate=sample_rate)
_reading = gathered(
    "reading",
    separator=click.option("--separator", metavar="CHARACTER", help="What separates the cells."),
    decimal=click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    header=click.option(
        "--header", type=click.IntRange(0), metavar="LINE", help="The line of names; 0 for none."
    ),
    dates=click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="The order within a date."),
    spread_arrays=click.option(
        "--spread-arrays", is_flag=True, help="Long JSON arrays are many columns, and no recordings."
    ),
    encoding=click.option("--encoding", metavar="NAME", help="The text encoding."),
    sheet=click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    tags=click.option(
        "--tags", metavar="COLUMN|none", help="The column that names each row's sensor, in a long-format log."
    ),
    censored=click.option(
        "--censored", type=click.Choice(["limit", "half", "missing"]), help="How to read a cell like <0.5."
    ),
)


def reading(command: Command) -> Command:
    """The options of `read_table`, and with them the columns that the command's other options name."""

    @functools.wraps(command)
    def with_needs(**arguments: Any) -> None:
        given = click.get_current_context().params
        targets = _named(given, "target", "targets")
        needs = _named(given, "label", "use", "categorical", "context", "limits", "only_when")
        arguments["reading"] |= {"needs": targets + needs, "targets": targets}
        command(**arguments)

    return _reading(with_needs)


def _named(given: dict[str, Any], *options: str) -> tuple[str, ...]:
    values = [given.get(option) or () for option in options]
    names = [name for value in values for name in ([value] if isinstance(value, str) else value)]
    return (*names, *split_names(names))


def _conditions(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    conditions = {}
    for value in values:
        if not (found := _CONDITION.fullmatch(value.strip())):
            raise click.BadParameter("Write it like fan=1 or 'power>20'.")
        conditions[found["name"]] = ("" if found["sign"] in "==" else found["sign"]) + found["value"]
    return conditions or None


def _limits(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    limits = dict(map(_named_ends, values))
    if "" in limits or None in limits.values():
        raise click.BadParameter("Write it like oil=..85, flow=2.5.. or level=10..90.")
    return limits or None


def _bounds(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    bounds = dict(map(_named_ends, values))
    if None in bounds.values() or ("" in bounds and len(values) > 1):
        raise click.BadParameter("Write it like 0..100 or 0.., or for each target like purity=..100.")
    return bounds.get("", bounds or None)


def _named_ends(value: str) -> tuple[str, list[float | None] | None]:
    name, _, span = value.rpartition("=")
    ends = [end.strip() for end in span.split("..")]
    numbers = [parse_number(end) if "," not in end else None for end in ends]
    is_sound = len(ends) == 2 and "..." not in span and numbers.count(None) == ends.count("")
    return name.strip(), numbers if is_sound else None


def _class_weights(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    if values == ("balanced",):
        return "balanced"
    pairs = (value.rpartition("=") for value in values)
    weights = {name.strip(): parse_number(weight) if "," not in weight else None for name, _, weight in pairs}
    if "" in weights or None in weights.values():
        raise click.BadParameter("Write balanced, or for each class like fault=5.")
    return weights or None


delay = click.option(
    "--delay",
    metavar="SPAN|auto",
    help="How long a lab value lags the log's sensors, such as 45m.  [default: auto]",
)

# What `Request.settings` holds.
predicting = gathered(
    "predicting",
    bounds=click.option(
        "--bounds",
        multiple=True,
        callback=_bounds,
        metavar="[TARGET=]LOW..HIGH",
        help="The target's possible values.",
    ),
    class_weight=click.option(
        "--class-weight",
        multiple=True,
        callback=_class_weights,
        metavar="balanced|CLASS=WEIGHT",
        help="Favour rare or costly classes.",
    ),
    delay=delay,
)


POSITIVE = click.FloatRange(0, min_open=True)

# Keyword arguments of `Monitor`.
watching = gathered(
    "watching",
    only_when=click.option(
        "--only-when",
        multiple=True,
        callback=_conditions,
        metavar="CONDITION",
        help="The machine is off, and not judged, unless this holds: fan=1 or 'power>20'.",
    ),
    limits=click.option(
        "--limit",
        "limits",
        multiple=True,
        callback=_limits,
        metavar="COLUMN=LOW..HIGH",
        help="A value outside these is always an alarm. Either end may be left out.",
    ),
    time=click.option("--time", metavar="COLUMN", help="The column with the time, where it is not plain."),
    tolerance=click.option(
        "--tolerance", type=POSITIVE, metavar="FACTOR", help="The score at which an alarm is raised [1]."
    ),
    drift_limit=click.option(
        "--drift-limit", type=POSITIVE, metavar="SDS", help="Drift past this becomes an alarm [15]."
    ),
)
