"""From a table of a machine's past to what a monitor knows of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError
from fewtab.labels import read_labels
from fewtab.model.bundle import Bundle
from fewtab.monitor.certain import Absences, Limits
from fewtab.monitor.clock import Clock
from fewtab.monitor.events import Record
from fewtab.monitor.holding import Hold, learn_holds
from fewtab.monitor.intake import Gate
from fewtab.monitor.judge import Judge
from fewtab.monitor.learner import read_amount
from fewtab.monitor.mode import Mode
from fewtab.monitor.modes import Modes
from fewtab.monitor.rows import BLOCK, LEAST_ROWS, most_rows, thin, with_breaks, without_glitches
from fewtab.monitor.trend import Trend
from fewtab.names import as_list, fold
from fewtab.reading import Columns
from fewtab.recordings.support import measure_history, with_recordings
from fewtab.schema import (
    Choices,
    Column,
    Frame,
    Schema,
    Support,
    as_response_frame,
    column_positions,
)
from fewtab.schema.responses import Responses
from fewtab.sensors.roles import (
    frame_roles,
    is_faulty,
    is_status_word,
    refuse_long_format,
    sensor_mask,
    support_housekeeping,
)
from fewtab.sensors.times import clock_column, seconds_of, stamp, to_seconds
from fewtab.timelines import is_falling

STATUS, SELDOM = "a status word", "seldom given"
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
    roles: dict[str, str] = field(default_factory=dict)  # of the columns that were left out for theirs
    holds: list[Hold] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[str]:
        return [column.name for column in self.schema.columns]

    @property
    def dormant(self) -> list[str]:
        """The columns that were left out for having too few numbers."""
        empty = [column.name for column in self.schema.columns if column.kind in ("empty", "text")]
        return [*empty, *(name for name, role in self.roles.items() if role in (STATUS, SELDOM))]

    def summary(self, judge: Judge) -> Record:
        mode, names, owners = judge.modes.all[0], np.array(self.schema.names), self.schema.owners
        is_sensor, varies = np.array(self.is_sensor), np.bincount(owners, mode.baseline.stretch.varies) > 0
        recordings = {each.name: each.in_words() for each in self.schema.recordings}
        return {
            "rows": self.rows,
            "from": stamp(self.span[0]),
            "to": stamp(self.span[1]),
            "sensors": names[is_sensor].tolist(),
            "context": names[~is_sensor].tolist(),
            "constant": names[is_sensor & ~varies].tolist(),
            **({"recordings": recordings} if recordings else {}),
            "rows_since": len(mode.added) * BLOCK,
            "left_out": self.schema.left_out | self.roles | ({self.clock: "the time"} if self.clock else {}),
        }


def learn_history(
    X: Any,
    y: Any,
    settings: Mapping[str, Any],
    times: Sequence[float | None] | None = None,
    recordings: Sequence[Any] = (),
) -> tuple[Learned, Floats, Absences]:
    """Also gives the rows to keep. With `times`, X is what a `Learner` gathered while the machine ran.

    It then has the features of `recordings` already.
    """
    check_settings(settings)
    frame, settings, recordings = measure_history(X, settings, recordings)
    gate = Gate(settings["only_when"])
    clock = clock_column(frame, settings["time"])
    within = Limits(settings["limits"], settings["missing"]).rows_within(frame)
    support, roles = _support(frame, settings, [*gate.columns(frame), *as_list(clock)])
    if not (isinstance(X, Columns) or times or as_list(settings["use"])):  # the reader has had no say
        refuse_long_format(frame, support.schema)
    support = with_recordings(support, True, recordings)
    schema, is_sensor = support.schema, sensor_mask(support.schema, settings["context"], settings["use"])
    sensors = is_sensor[schema.owners]
    kept = within & gate.open_rows(frame) & ~_faulty(y, frame, schema)
    kept &= ~np.isnan(support.x[:, sensors]).all(1)
    _check_size(frame, int(kept.sum()), len(sensors))
    times = times or (
        [None] * frame.rows if clock is None else list(map(to_seconds, seconds_of(frame, clock)))
    )
    pace, x = Clock(), support.x
    if is_falling(np.array(times, float)):
        x, kept, times = x[::-1], kept[::-1], times[::-1]
    rows = with_breaks(x, kept, np.array([pace.tick(time) != 0 for time in times]))
    holds = learn_holds(schema, rows)
    first, last = np.flatnonzero(kept)[[0, -1]]
    learned = Learned(
        schema,
        is_sensor.tolist(),
        None if clock is None else frame.names[clock],
        int(kept.sum()),
        (times[first], times[last]),
        list(pace.intervals),
        {name: role for name, role in roles.items() if all(name != each.name for each in recordings)},
        holds,
    )
    return learned, without_glitches(thin(rows, most_rows(len(sensors)))), Absences.learn(rows[:, sensors])


def make_judge(
    bundle: Bundle,
    learned: Learned,
    rows: Floats,
    absences: Absences,
    saved_mode: dict[str, Array] | None = None,
    saved_trend: dict[str, Array] | None = None,
) -> Judge:
    sensors = np.array(learned.is_sensor)[learned.schema.owners]
    modes = Modes(bundle, Mode(bundle, rows, sensors, saved_mode))
    return Judge(modes, learned.schema, absences, Trend(int(sensors.sum()), saved_trend))


def check_early(names: Sequence[str], settings: Mapping[str, Any]) -> None:
    """What a stream's first reading already shows to be wrong, so that days of learning are not wasted."""
    check_settings(settings)
    read_amount(settings["learn"])
    named = {fold(name) for key in ("ignore", "context", "only_when") for name in as_list(settings[key])}
    columns = [Column(name, "number") for name in names if fold(name) not in named]
    if columns and not as_list(settings["use"]):
        sensor_mask(Schema(columns, True, []), (), ())


def check_settings(settings: Mapping[str, Any]) -> None:
    for name in ("tolerance", "drift_limit"):
        if not isinstance(settings[name], Real) or not 0 < float(settings[name]) < np.inf:
            raise InputError(f"{name} is {settings[name]!r}. It must be a positive number.")


def _support(frame: Frame, settings: Mapping[str, Any], taken: list[int]) -> tuple[Support, dict[str, str]]:
    """The user's choices, with context always in. Out are the `taken` columns and those with another role."""

    def positions(name: str) -> set[int]:
        return column_positions(settings[name], frame.names, frame.source, f"{name}= (--{name}) names")

    def without(left_out: Iterable[int]) -> Support:
        ignored = [frame.names[position] for position in positions("ignore") | ({*left_out} - wanted)]
        return Support.learn(frame, Choices(chosen, ignored, *(settings[key] for key in Choices._fields[2:])))

    wanted = positions("use") | positions("context")
    chosen = [frame.names[position] for position in wanted] if positions("use") else None
    roles: dict[int, str] = {at: f"a {role}" for at, role in frame_roles(frame).items() if at not in wanted}
    seldom = [at for at in _seldom_given(frame) if at not in wanted]
    roles |= dict.fromkeys(seldom, SELDOM)
    support, free = without([*taken, *roles]), wanted | positions("categorical")
    if chores := {at: role for at, role in support_housekeeping(support).items() if at not in free}:
        roles |= {at: f"a {role}" for at, role in chores.items()}
        support = without([*taken, *roles])
    schema = support.schema
    words = [
        at
        for at in schema.positions
        if at not in free and is_status_word(schema.columns[at], support.cells[at])
    ]
    if words and {*schema.positions} - {*words} - positions("context"):
        roles |= dict.fromkeys(words, STATUS)
        support = without([*taken, *roles])
    return support, {frame.names[position]: role for position, role in roles.items()}


def _seldom_given(frame: Frame) -> list[int]:
    """The columns with under LEAST_ROWS values in many rows, of which nothing can be learned."""
    if frame.rows < 10 * LEAST_ROWS:
        return []

    def given(cells: Array) -> int:
        if cells.dtype == object:
            return sum(cell is not None for cell in cells)
        return int(np.count_nonzero(cells == cells))

    return [at for at in range(len(frame.names)) if 0 < given(frame.array(at)) < LEAST_ROWS]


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
            "Choose some with use= (--use), or pass sample_rate= (--sample-rate) if they are a recording."
        )
