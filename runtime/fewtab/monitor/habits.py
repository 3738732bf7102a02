"""Stuck and missing sensors, each judged against what that sensor did while learning."""

from typing import Self

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices

OVER_RECORD, LEAST_RUN = 5, 15  # a run is too long at this multiple of the longest learned, plus this
RESTING = 10  # readings at one value that show it to be a resting place


class Habits:
    """`limits` (2, W) has the longest fair run of one value, and of gaps.

    `rests` (R, 2) pairs sensors with values that they may hold for any time, like a closed valve's.
    """

    def __init__(self, limits: Floats, rests: Floats) -> None:
        self.limits, self.rests = limits, rests
        self.runs, self.last = np.zeros_like(limits), np.full(limits.shape[1], np.nan)
        self.stuck: Bools = np.zeros(limits.shape[1], bool)
        self.missing: Bools = self.stuck
        self.allow([])

    @classmethod
    def learn(cls, rows: Floats) -> Self:
        """From the sensors' rows (N, W). Only a sensor's lowest and highest values can be resting places."""
        rows = rows[~np.isnan(rows).all(1)]
        longest, rests = np.zeros((2, rows.shape[1])), []
        for sensor, column in enumerate(rows.T):
            values, lengths = _runs(column)
            absent, spells = _runs(np.isnan(column).astype(float))
            longest[:, sensor] = lengths.max(initial=len(rows) * (not len(values))), (absent * spells).max()
            rested = values[(lengths >= RESTING) | (len(values) == 1)]
            ends = values.min(initial=np.inf), values.max(initial=-np.inf)
            rests += [(sensor, value) for value in set(ends) if value in rested]
        return cls(OVER_RECORD * longest + LEAST_RUN, np.array(sorted(rests), float).reshape(-1, 2))

    def allow(self, taught: list[Floats]) -> None:
        """Any value at which a sensor rested in these rows, taught as normal, is a resting place too."""
        self._allowed = set(map(tuple, self.rests.tolist()))
        for rows in taught:
            for sensor, (values, lengths) in enumerate(map(_runs, rows.T)):
                self._allowed |= {(sensor, value) for value in values[lengths >= RESTING].tolist()}

    def step(self, values: Floats) -> None:
        gaps = values != values
        same = values == self.last
        self.runs[0] = (self.runs[0] + same) * (same | gaps)
        self.runs[1] = (self.runs[1] + 1) * gaps
        np.copyto(self.last, values, where=~gaps)
        self.stuck, self.missing = self.runs > self.limits
        if np.count_nonzero(self.stuck):
            for sensor in np.flatnonzero(self.stuck).tolist():
                self.stuck[sensor] = (sensor, self.last[sensor]) not in self._allowed

    def state(self) -> dict[str, Array]:
        return {"limits": self.limits, "rests": self.rests, "runs": self.runs, "last": self.last}

    @classmethod
    def restored(cls, state: dict[str, Array]) -> Self:
        habits = cls(state["limits"], state["rests"])
        habits.runs, habits.last = state["runs"].copy(), state["last"].copy()
        return habits


def _runs(column: Floats) -> tuple[Floats, Indices]:
    """The value and the length of each run of equal readings. Gaps are passed over."""
    present = column[~np.isnan(column)]
    starts = np.flatnonzero(np.diff(present, prepend=np.nan) != 0)
    return present[starts], np.diff(starts, append=len(present))
