"""Which columns are sensors, which are context, and which rows a label column marks as faulty."""

import re

import numpy as np

from fewtab.arrays import Array, Bools
from fewtab.errors import InputError
from fewtab.names import fold
from fewtab.schema import Chosen, Column, Schema, Support, column_positions

_HEALTHY = {"normal", "ok", "healthy", "good", "nominal", "none", "no", "false", "no fault", "fault free"}
_ANSWER_KEY = re.compile(
    r"((is|has|true) ?)?(label|anomaly|anomalous|fault|faulty|failure|outlier|attack"
    r"|change ?point|ground ?truth)s?"
    r"( ?(label|flag|type|kind|class|name|code|id|number))?"
)
_CLOCK = re.compile(
    r"(unix ?|elapsed ?)?(time|time ?stamp|date|date ?time|ts|epoch|elapsed|seconds"
    r"|index|row|sample|id|unnamed: 0)"
    r"( ?[(\[]?(s|sec|ms|us|ns|min|h|utc|no|number)[)\]]?)?"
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
        if position not in chosen and _ANSWER_KEY.fullmatch(_words(names[position])):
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


def clock_mask(support: Support, use: Chosen) -> Bools:
    """Which of `schema.names` are named like a time or a row number, and only rise, so never recur."""
    schema = support.schema
    chosen = column_positions(use, [column.name for column in schema.columns], "The support", "")

    def is_clock(column: Column, position: int) -> bool:
        if column.kind != "number" or position in chosen or not _CLOCK.fullmatch(_words(column.name)):
            return False
        values = np.asarray(support.cells[position])
        steps = np.diff(values[~np.isnan(values)])
        return bool(steps.any() and steps.min() >= 0)

    return np.array(list(map(is_clock, schema.used, schema.positions)))


def is_faulty(labels: Array) -> Bools:
    """A gap, 0, False and words such as 'normal' and 'ok' mean healthy. Any other label names a fault."""
    cells = [None if label != label else label for label in labels.tolist()]
    faulty = {label: _names_a_fault(label) for label in set(cells)}
    return np.fromiter(map(faulty.get, cells), bool, len(cells))


def _names_a_fault(label: object) -> bool:
    try:
        return float(str(label)) != 0
    except ValueError:
        return _words(label) not in {*_HEALTHY, ""}


def _words(text: object) -> str:
    return fold(re.sub(r"[_.?-]", " ", str(text)))
