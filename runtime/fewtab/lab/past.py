"""What a log's sensors last read at given times. No later row is ever used."""

from typing import Any

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.errors import InputError
from fewtab.schema import Frame, Schema, as_frame, as_response_frame
from fewtab.sensors.times import clock_column, seconds_of

PATIENCE, USUAL_WAITS = 3, 0.9  # a reading holds for so many times the wait that this share of them keep
SAME_TIME = 1e-4  # seconds by which rounding may move a time


def read_times(table: Any, source: str) -> tuple[Floats, Frame, int | None]:
    """The seconds of a table's rows, the table, and the position of its time column.

    The table may be just a column of times, or have them as pandas' index.
    """
    frame, is_bare = (as_frame(table, source), False) if source == "log" else as_response_frame(table, source)
    if (position := 0 if is_bare else clock_column(frame, None)) is not None:
        return seconds_of(frame, position), frame, position
    index = getattr(table, "index", None)
    if hasattr(index, "tz"):
        return seconds_of(Frame(source, ["time"], [index], frame.rows), 0), frame, None
    raise InputError(
        f"{frame.source} has no column of times, so lab values cannot be joined to a log by it. "
        "Give each row its date and time, like 2025-01-31 12:00."
    )


class Past:
    """A log's matrix `x` and its rows' `seconds`, in any order. A gap holds the last value for a while."""

    def __init__(self, schema: Schema, x: Floats, seconds: Floats) -> None:
        self.x, self._owners = x, schema.owners
        order = np.argsort(seconds, kind="stable")[: np.count_nonzero(~np.isnan(seconds))]
        self.seconds = seconds[order]
        known = ~np.isnan(x[:, np.searchsorted(schema.owners, np.arange(len(schema.used)))][order])
        self._columns: dict[bytes, tuple[list[int], Indices, Floats, float]] = {}
        for column, has_value in enumerate(known.T):  # those that are logged together are looked up together
            if (key := np.packbits(has_value).tobytes()) not in self._columns:
                times = np.r_[-np.inf, self.seconds[has_value]]
                self._columns[key] = (
                    [],
                    np.r_[-1, order[has_value]],
                    times,
                    PATIENCE * waits(times[1:], USUAL_WAITS),
                )
            self._columns[key][0].append(column)

    def rows(self, seconds: Floats) -> Indices:
        """(times, used columns): the row that holds each column's last value, or -1."""
        found = np.empty((len(seconds), self._owners[-1] + 1), np.intp)
        for columns, rows, times, patience in self._columns.values():
            last = times.searchsorted(seconds + SAME_TIME, "right") - 1
            found[:, columns] = np.where(seconds - times[last] <= patience + SAME_TIME, rows[last], -1)[
                :, None
            ]
        return found

    def matrix(self, seconds: Floats) -> Floats:
        rows = self.rows(seconds)[:, self._owners]
        return np.where(rows < 0, np.nan, np.take_along_axis(self.x, rows, 0))


def waits(seconds: Floats, quantile: float) -> float:
    """A quantile of the waits between these sorted times, or 0."""
    steps = np.diff(seconds)
    return round(float(np.quantile(steps[steps > 0], quantile, method="lower")), 6) if steps.any() else 0.0
