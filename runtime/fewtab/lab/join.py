"""Support rows from lab samples: each gets the sensors' values from one delay before it."""

import warnings
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.console import counted, listed
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.lab.delay import Delay, DelaySearch
from fewtab.lab.past import Past, waits
from fewtab.labels import Classes
from fewtab.scaling import Scale
from fewtab.schema import Frame, Support
from fewtab.schema.responses import gaps
from fewtab.sensors.times import DAY, span_seconds, stamp

Span = float | str | timedelta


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
        self._search: DelaySearch | None = None
        self.found: Delay | None = None
        if delay is None and len(self._labelled):
            self._search = DelaySearch(self._past, seconds, targets)
            self.found = self._search.find(self._labelled)
        self.delay = self.found.seconds if self.found else delay_seconds(delay or 0)
        is_covered = (self._past.rows(seconds[self._labelled] - self.delay) >= 0).any(1)
        self.covered: Indices = self._labelled[is_covered]

    def check(self, lab: Frame, log: Frame) -> None:
        """Refuses samples that cannot be placed, and names those that the log does not cover."""
        seconds = self.seconds[self._labelled]
        if (
            self.found
            and not (seconds[~np.isnan(seconds)] % DAY).any()
            and 0 < waits(self._past.seconds, 0.5) < DAY
        ):
            raise InputError(
                f"{lab.source} has dates without times, so a sample's row in the log cannot be told. Add "
                "the time at which each was taken. If that was midnight, give delay= (--delay)."
            )
        if not len(self.covered):
            raise InputError(
                f"{log.source} ({_period(self._past.seconds)}) covers no sample of {lab.source} "
                f"({_period(seconds)}). Check the order of the dates, and the delay."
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


def delay_seconds(delay: Span) -> float:
    if isinstance(delay, str | timedelta):
        return 0.0 if delay == "0" else span_seconds(delay, may_be_zero=True)
    if not 0 <= float(delay) < np.inf:
        raise InputError(f"delay is {delay}. It must be 0 or more, since a prediction never looks ahead.")
    return float(delay)


def _as_numbers(cells: Array) -> Floats:
    if cells.dtype != object:
        return Scale(cells[:, None]).standardise(cells[:, None])
    codes = Classes("y", cells).codes(cells)[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(max(codes.max(), 0) + 1))


def _period(seconds: Floats) -> str:
    seconds = seconds[~np.isnan(seconds)]
    return f"{stamp(seconds.min())} to {stamp(seconds.max())}" if len(seconds) else "no times"
