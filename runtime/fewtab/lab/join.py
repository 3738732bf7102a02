"""Support rows from lab samples: each gets the sensors' values from one delay before it."""

import warnings
from collections.abc import Sequence
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.console import counted, listed
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.lab.clock import Clock, are_dates
from fewtab.lab.delay import Delay, DelaySearch
from fewtab.lab.past import Past, waits
from fewtab.labels import Classes
from fewtab.names import Names, fold
from fewtab.reading import Columns
from fewtab.reading.chronology import spare_parts
from fewtab.scaling import Scale
from fewtab.schema import Frame, Support, as_response_frame
from fewtab.schema.responses import gaps
from fewtab.sensors.roles import frame_roles
from fewtab.sensors.times import DAY, span_seconds, stamp

Span = float | str | timedelta | np.timedelta64


class Join:
    """The samples at `seconds`, with `responses` as their cells, beside a log.

    `covered` holds the positions of the labelled samples that the log covers, and `found` the search's
    result, or None if the delay was given.
    """

    def __init__(
        self,
        log: Support,
        log_seconds: Floats,
        seconds: Floats,
        responses: Sequence[Array],
        delay: Span | None,
    ) -> None:
        self._log, self.seconds, self._past = log, seconds, Past(log.schema, log.x, log_seconds)
        targets = list(map(_as_numbers, responses))
        self._labelled = np.flatnonzero(~np.isnan([target[:, 0] for target in targets]).all(0))
        if not len(self._labelled):
            raise InputError("y has no values. At least one sample needs one.")
        self._search: DelaySearch | None = None
        self.found: Delay | None = None
        if delay is None or (isinstance(delay, str) and delay == "auto"):
            self._search = DelaySearch(self._past, seconds, targets)
            self.found = self._search.find(self._labelled)
        self.delay = self.found.seconds if self.found else delay_seconds(delay)
        is_covered = (self._past.rows(seconds[self._labelled] - self.delay) >= 0).any(1)
        self.covered: Indices = self._labelled[is_covered]

    def check(self, clock: Clock, log: Frame) -> None:
        """Refuses samples that cannot be placed, and names those that the log does not cover."""
        lab, seconds = clock.frame, clock.seconds[self._labelled]
        if not len(self.covered):
            raise InputError(
                f"{log.source} ({_period(self._past.seconds)}) covers no sample of {lab.source} "
                f"({_period(seconds)}). Check the order of the dates, and the delay."
            )
        if self.found and are_dates(seconds) and 0 < waits(self._past.seconds, 0.5) < DAY:
            raise InputError(
                f"{lab.source} has dates without times, so a sample's row in the log cannot be told. Add "
                "the time at which each was taken. If that was midnight, give delay= (--delay)."
            )
        if len(missed := np.setdiff1d(self._labelled, self.covered)):
            places = listed(lab.place(row).removeprefix(f"{lab.source}, ") for row in missed.tolist())
            message = f"{log.source} does not cover {counted(len(missed), 'sample')} of {lab.source}"
            warnings.warn(f"{message}. Left out: {places}.", Notice, stacklevel=3)

    def support(self) -> Support:
        schema, rows = self._log.schema, self._past.rows(self.seconds[self.covered] - self.delay)
        sources = dict(zip(schema.positions, rows.T, strict=True))
        cells = [
            None
            if column is None
            else np.r_[column, gaps(1, column)][sources.get(at, np.full(len(rows), -1))]
            for at, column in enumerate(self._log.cells)
        ]
        return Support(schema, cells)

    def matrix_from(self, rows: Indices) -> Floats:
        """The support's matrix, had the delay been searched for on these of its rows alone."""
        delay = self._search.find(self.covered[rows]).seconds if self._search else self.delay
        return self._past.matrix(self.seconds[self.covered] - delay)


def no_sensors(table: Any, frame: Frame, y: Any = None, named: Sequence[object] = ()) -> list[str]:
    """A log's columns of y, and numbers that only tell the time or count its rows, unless `named`."""
    times = {name for at, name in enumerate(frame.names) if frame.type_name(at).startswith("datetime")}
    others = frame.with_columns({}, times)
    spare = {others.names[at] for at, role in frame_roles(others).items() if role != "meter"}
    spare |= spare_parts(table.report, ()) if isinstance(table, Columns) else set()
    spare = {name for name in spare if fold(name) not in map(fold, named)}
    responses, known = as_response_frame(y, "")[0], Names(frame.names, frame.source)
    targets = set(map(known.find, responses.names if responses.named else ()))
    return [
        name
        for at, name in enumerate(frame.names)
        if at in targets or (name in spare and not frame.holds_times(at))
    ]


def delay_seconds(delay: Span | None) -> float:
    seconds = delay / np.timedelta64(1, "s") if isinstance(delay, np.timedelta64) else delay
    if not isinstance(seconds, Real):
        return (
            0.0
            if str(delay) == "0"
            else span_seconds(delay if isinstance(delay, timedelta) else str(delay), True)
        )
    if not 0 <= float(seconds) < np.inf:
        raise InputError(f"delay is {delay}. It must be 0 or more, since a prediction never looks ahead.")
    return float(seconds)


def _as_numbers(cells: Array) -> Floats:
    if cells.dtype != object:
        return Scale(cells[:, None]).standardise(cells[:, None])
    codes = Classes("y", cells).codes(cells)[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(max(codes.max(), 0) + 1))


def _period(seconds: Floats) -> str:
    seconds = seconds[~np.isnan(seconds)]
    return f"{stamp(seconds.min())} to {stamp(seconds.max())}" if len(seconds) else "no times"
