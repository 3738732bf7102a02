"""From a table of a machine's past to what a monitor knows of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.errors import InputError
from fewtab.labels import read_labels
from fewtab.model.bundle import Bundle
from fewtab.monitor.clock import Clock, stamp
from fewtab.monitor.events import Journal, Record
from fewtab.monitor.habits import Habits
from fewtab.monitor.intake import Gate, clock_column, seconds_of
from fewtab.monitor.judge import Judge
from fewtab.monitor.learner import read_amount
from fewtab.monitor.mode import Setup
from fewtab.monitor.modes import Modes
from fewtab.monitor.rows import LEAST_ROWS, most_rows, thin, with_breaks, without_glitches
from fewtab.names import as_list, fold
from fewtab.schema import (
    Choices,
    Column,
    Frame,
    Schema,
    Support,
    as_frame,
    as_response_frame,
    column_positions,
)
from fewtab.schema.responses import Responses
from fewtab.sensors.roles import frame_roles, is_faulty, sensor_mask

MOST_SENSORS = 1000  # their relations take memory by the square of this


@dataclass
class Learned:
    """`is_sensor` is for each of `schema.names`. `clock` is the column with the time."""

    schema: Schema
    is_sensor: list[bool]
    clock: str | None
    rows: int
    span: Sequence[float | None]
    intervals: Sequence[float]
    tolerance: float
    drift_limit: float

    @cached_property
    def columns(self) -> list[str]:
        return [column.name for column in self.schema.columns]

    def summary(self, judge: Judge) -> Record:
        mode, names, owners = judge.modes.all[0], np.array(self.schema.names), self.schema.owners
        is_sensor, varies = np.array(self.is_sensor), np.bincount(owners, mode.varies) > 0
        curved = [judge.names[place % len(judge.names)] for curves in mode.curves for place in curves.places]
        return {
            "rows": self.rows,
            "from": stamp(self.span[0]),
            "to": stamp(self.span[1]),
            "sensors": names[is_sensor].tolist(),
            "context": names[~is_sensor].tolist(),
            "constant": names[is_sensor & ~varies].tolist(),
            "curved": list(dict.fromkeys(curved)),
            "left_out": self.schema.left_out | ({self.clock: "the time"} if self.clock else {}),
        }


def learn_history(
    X: Any, y: Any, settings: Mapping[str, Any], times: Sequence[float | None] | None = None
) -> tuple[Learned, Floats, Habits]:
    """Also gives the rows to keep. With `times`, X is what a `Learner` gathered while the machine ran."""
    _check_limits(settings)
    frame, gate = as_frame(X), Gate(settings["only_when"])
    clock = clock_column(frame, settings["time"])
    support = Support.learn(X, _choices(frame, settings, [*gate.columns(frame), *as_list(clock)]))
    schema, is_sensor = support.schema, sensor_mask(support.schema, settings["context"], settings["use"])
    sensors = is_sensor[schema.owners]
    kept = gate.open_rows(frame) & ~_faulty(y, frame, schema) & ~np.isnan(support.x[:, sensors]).all(1)
    _check_size(frame, int(kept.sum()), len(sensors))
    times = times or ([None] * frame.rows if clock is None else seconds_of(frame, clock))
    pace = Clock()
    rows = with_breaks(support.x, kept, np.array([pace.tick(time) != 0 for time in times]))
    first, last = np.flatnonzero(kept)[[0, -1]]
    learned = Learned(
        schema,
        is_sensor.tolist(),
        None if clock is None else frame.names[clock],
        int(kept.sum()),
        (times[first], times[last]),
        list(pace.intervals),
        float(settings["tolerance"]),
        float(settings["drift_limit"]),
    )
    return learned, without_glitches(thin(rows, most_rows(len(sensors)))), Habits.learn(rows[:, sensors])


def make_judge(bundle: Bundle, learned: Learned, rows: Floats, habits: Habits, journal: Journal) -> Judge:
    bundle.require("detect")
    schema = learned.schema
    sensors = np.array(learned.is_sensor)[schema.owners]
    modes = Modes(rows, Setup(bundle, ~sensors, learned.tolerance, learned.drift_limit))
    return Judge(modes, habits, [schema.names[owner] for owner in schema.owners[sensors]], journal)


def check_early(names: Sequence[str], settings: Mapping[str, Any]) -> None:
    """What a stream's first reading already shows to be wrong, so that days of learning are not wasted."""
    _check_limits(settings)
    read_amount(settings["learn"])
    named = {fold(name) for key in ("ignore", "context", "only_when") for name in as_list(settings[key])}
    columns = [Column(name, "number") for name in names if fold(name) not in named]
    if columns and not as_list(settings["use"]):
        sensor_mask(Schema(columns, True, []), (), ())


def _check_limits(settings: Mapping[str, Any]) -> None:
    for name in ("tolerance", "drift_limit"):
        if not isinstance(settings[name], Real) or not 0 < float(settings[name]) < np.inf:
            raise InputError(f"{name} is {settings[name]!r}. It must be a positive number.")


def _choices(frame: Frame, settings: Mapping[str, Any], taken: list[int]) -> Choices:
    """The user's choices, with context always in, and counters and the `taken` columns out."""

    def positions(name: str) -> set[int]:
        return column_positions(settings[name], frame.names, frame.source, f"{name}= (--{name}) names")

    use, context = positions("use"), positions("context")
    left_out = positions("ignore") | ({*taken, *frame_roles(frame)} - use - context)
    chosen = [frame.names[position] for position in use | context] if use else None
    ignored = [frame.names[position] for position in left_out]
    return Choices(chosen, ignored, settings["categorical"], settings["missing"], settings["real"])


def _faulty(y: Any, frame: Frame, schema: Schema) -> Bools:
    if y is None:
        return np.zeros(frame.rows, bool)
    labels = as_response_frame(y)[0]
    Responses.check_size(labels, frame.rows)
    return is_faulty(read_labels(labels, 0, schema))


def _check_size(frame: Frame, rows: int, columns: int) -> None:
    if rows < LEAST_ROWS:
        raise InputError(
            f"{frame.source} has {rows} healthy row(s) with the machine running. "
            f"A monitor needs at least {LEAST_ROWS}, and does best with some hundreds."
        )
    if columns > MOST_SENSORS:
        raise InputError(
            f"{frame.source} has {columns:,} columns, and a monitor takes up to {MOST_SENSORS:,}. "
            "Choose some with use= (--use)."
        )
