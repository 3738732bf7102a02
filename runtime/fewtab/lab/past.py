"""What a log's sensors last read at given times. No later row is ever used."""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.schema import Schema
from fewtab.timelines import is_falling

PATIENCE, USUAL_WAITS = 3, 0.9  # a reading holds for so many times the wait that this share of them keep
SAME_TIME = 1e-4  # seconds by which rounding may move a time


class Past:
    """A log's matrix `x` and its rows' `seconds`, in any order. A gap holds the last value for a while."""

    def __init__(self, schema: Schema, x: Floats, seconds: Floats) -> None:
        self.x, self._owners = x, schema.owners
        order = np.flatnonzero(~np.isnan(seconds))[:: -1 if is_falling(seconds) else 1]
        order = order[seconds[order].argsort(kind="stable")]
        self.seconds = seconds[order]
        known = ~np.isnan(x[:, schema.first_attributes][order])
        self._columns: dict[bytes, tuple[list[int], Indices, Floats, Floats]] = {}
        for column, has_value in enumerate(known.T):  # those that are logged together are looked up together
            if (key := np.packbits(has_value).tobytes()) not in self._columns:
                # Of rows with one time, as when the clocks go back, any but the first may lie ahead.
                times, first = np.unique(self.seconds[has_value], return_index=True)
                rows = np.r_[-1, order[has_value][first]]
                self._columns[key] = [], rows, np.r_[-np.inf, times], np.r_[-np.inf, times + _patience(times)]
            self._columns[key][0].append(column)

    def rows(self, seconds: Floats) -> Indices:
        """(times, used columns): the row that holds each column's last value, or -1."""
        found = np.empty((len(seconds), self._owners[-1] + 1), np.intp)
        for columns, rows, times, ends in self._columns.values():
            last = times.searchsorted(seconds + SAME_TIME, "right") - 1
            found[:, columns] = np.where(seconds <= ends[last] + SAME_TIME, rows[last], -1)[:, None]
        return found

    def matrix(self, seconds: Floats) -> Floats:
        rows = self.rows(seconds)[:, self._owners]
        return np.where(rows < 0, np.nan, np.take_along_axis(self.x, rows, 0))


def _patience(times: Floats) -> Floats:
    """How long each reading holds. Two long waits in a row are a slower pace, and one is an outage."""
    steps = np.diff(times, prepend=times[:1].repeat(2))
    pace: Floats = np.minimum(steps[1:], steps[:-1]).clip(waits(times, USUAL_WAITS))
    return PATIENCE * pace


def waits(seconds: Floats, quantile: float) -> float:
    """A quantile of the waits between these sorted times, or 0."""
    steps = np.diff(seconds)
    return round(float(np.quantile(steps[steps > 0], quantile, method="lower")), 6) if steps.any() else 0.0
