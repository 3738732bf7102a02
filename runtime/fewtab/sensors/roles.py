"""The roles of a machine's columns: sensor, context, clock, counter, meter, other housekeeping or label."""

import re
from functools import lru_cache
from typing import Literal

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError
from fewtab.reading.vocabulary import part_named, words
from fewtab.schema import Chosen, Column, Frame, Schema, Support, column_positions
from fewtab.sensors.housekeeping import housekeeping
from fewtab.sensors.vocabulary import NEVER_SUMMED, ends_with

Role = Literal["clock", "counter", "meter"]

_HEALTHY = {"normal", "ok", "healthy", "good", "nominal", "none", "no", "false", "no fault", "fault free"}
_ANSWER_KEY = re.compile(
    r"((is|has|true) ?)?(label|anomaly|anomalous|fault|faulty|failure|outlier|attack"
    r"|change ?point|ground ?truth)s?"
    r"( ?(label|flag|type|kind|class|name|code|id|number))?"
)
_UNIT = r"( ?(s|sec|ms|us|ns|min|h|utc|no|number))?"
_RISING: dict[Role, re.Pattern[str]] = {
    "clock": re.compile(r"(t|ts|date|unix|epoch|(date|unix|epoch)? ?time( ?stamp)?)" + _UNIT),
    "counter": re.compile(
        r"(i|n|id|idx|index|row|seq|sequence|step|sample|cycle|millis|seconds|minutes?|unnamed 0|column 1)"
        rf"{_UNIT}|elapsed.*"
    ),
    "meter": re.compile(r".*(total|count|wh\b|energy|hours|run ?time|up ?time|odometer).*"),
}
_PERIOD_METER = re.compile(r".*\b(today|yesterday|daily|(this|last) (day|week|month|year))\b.*")
_STATUS = re.compile(r"(.* )?(status|state|mode)( ?(word|code|bits|\d+))?|.* ?statusword")
_MOST_FALLS = 0.01  # the share of a rising column's steps that may be resets


def role_of(name: str, values: Floats) -> Role | None:
    """What a column of numbers is, if it is no sensor. Both its name and its values must say so."""
    steps = np.diff(values[~np.isnan(values)])
    if np.count_nonzero(steps < 0) > _MOST_FALLS * len(steps) or ends_with(name, NEVER_SUMMED):
        return None
    if _PERIOD_METER.fullmatch(words(name)):  # it may stand still until midnight
        return "meter"
    if len(steps) and not steps.any():
        return None
    spellings = words(name), words(name.rpartition(".")[2])
    return next((role for role, named in _RISING.items() if any(map(named.fullmatch, spellings))), None)


@lru_cache(maxsize=4096)
def _may_have_role(name: str) -> bool:
    return role_of(name, np.empty(0)) is not None


def frame_roles(frame: Frame) -> dict[int, Role]:
    """The role of each column that has one, by position."""
    named = [at for at, name in enumerate(frame.names) if _may_have_role(name)]
    numbers = {at: frame.numbers(at) for at in named if frame.array(at).dtype.kind != "M"}
    roles = {
        at: role_of(frame.names[at], values) for at, (values, stray) in numbers.items() if not stray.all()
    }
    return {at: role for at, role in roles.items() if role}


def support_roles(support: Support, use: Chosen) -> list[str | None]:
    """The role of each of `schema.names`. A column that `use` names is a sensor."""
    schema = support.schema
    chosen = column_positions(use, [column.name for column in schema.columns], "The support", "")
    roles: dict[int, str | None] = {**support_housekeeping(support)}
    for column, at in zip(schema.used, schema.positions, strict=True):
        if column.kind == "number" and column.name not in schema.features and at not in roles:
            roles[at] = role_of(column.name, np.asarray(support.cells[at]))
    return [None if at in chosen else roles.get(at) for at in schema.positions]


def support_housekeeping(support: Support) -> dict[int, str]:
    """By position among `schema.columns`. A table that has nothing else is about these very columns."""
    schema = support.schema
    own = [at for at in schema.positions if schema.columns[at].name not in schema.features]
    names = [schema.columns[at].name for at in own]
    numbers = [support.cells[at] if schema.columns[at].kind == "number" else None for at in own]
    found = housekeeping(names, numbers)
    others = (at for at in range(len(own)) if at not in found and not schema.columns[own[at]].categories)
    has_sensors = schema.features or any(
        (values := numbers[at]) is None or not role_of(names[at], values) for at in others
    )
    return {own[at]: role for at, role in found.items()} if found and has_sensors else {}


def is_status_word(column: Column, cells: Array | None) -> bool:
    """Text, or whole numbers under a name such as 'status'. A new one says nothing of how far off it is."""
    if column.kind != "number" or cells is None:
        return column.kind == "category"
    return is_status_word_name(column.name) and np.array_equal(cells, cells.round(), equal_nan=True)


def is_status_word_name(name: str) -> bool:
    return _STATUS.fullmatch(words(name)) is not None


def refuse_long_format(frame: Frame, schema: Schema) -> None:
    """A table that holds only tags and their values would be watched as one sensor."""
    numbers = [column.name for column in schema.used if column.kind == "number"]
    named = [at for at, name in enumerate(frame.names) if part_named(name) == "tag" and name not in numbers]
    tags = [frame.names[at] for at in named if 1 < len({*frame.array(at).tolist()}) <= frame.rows / 2]
    values = [name for name in numbers if part_named(name) == "value"]
    if tags and values and all(map(part_named, numbers)):
        raise InputError(
            f"{frame.source} seems to have a row for each sensor and time, named in '{tags[0]}'. Give each "
            f"a column, as fewtab.read_table does. If '{values[0]}' is one sensor, name it in use=."
        )


def sensor_mask(schema: Schema, context: Chosen, use: Chosen) -> Bools:
    """Which of `schema.names` are sensors. The others are context."""
    names = [column.name for column in schema.columns]
    given = column_positions(context, names, "The support", "context= (--context) names")
    chosen = given | column_positions(use, names, "The support", "use= (--use) names")
    for position in sorted(given - set(schema.positions)):
        name = names[position]
        raise InputError(f"The context '{name}' is {schema.left_out[name]}. Name it in use= (--use) as well.")
    for position in schema.positions:
        if position not in chosen and _ANSWER_KEY.fullmatch(words(names[position].replace("%", "pct"))):
            raise InputError(
                f"The column '{names[position]}' looks like an answer key. If it marks faults, pass it as y "
                "(--label) and not in X. Otherwise name it in ignore= (--ignore), or in use= (--use) if it "
                "is a sensor."
            )
    sensors = np.array([position not in given for position in schema.positions])
    if not sensors.any():
        raise InputError(
            "Every column is context, so there is no sensor to watch. Leave one out of context=."
        )
    return sensors


def is_faulty(labels: Array) -> Bools:
    """A gap, 0, False and words such as 'normal' and 'ok' mean healthy. Any other label names a fault."""
    cells = [None if label != label else label for label in labels.tolist()]
    faulty = {label: _names_a_fault(label) for label in set(cells)}
    return np.fromiter(map(faulty.get, cells), bool, len(cells))


def _names_a_fault(label: object) -> bool:
    try:
        return float(str(label)) != 0
    except ValueError:
        return words(str(label)) not in _HEALTHY and bool(str(label).strip(" _.?-"))
