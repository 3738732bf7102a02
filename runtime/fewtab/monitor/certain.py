"""What a monitor says by rule, whatever its network finds: limits, far readings, gaps and new context."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.bounds import read_ends
from fewtab.cells import MissingCodes, any_number, is_gap
from fewtab.errors import InputError
from fewtab.monitor.intake import cell_of
from fewtab.monitor.mode import Mode
from fewtab.names import Names
from fewtab.schema import Frame, Schema

OVER_RECORD, LEAST_GAP = 5, 15  # a sensor is missing at this multiple of its longest learned gap, plus this
BLIND = 3  # readings in a row with no sensor at all, at which all are missing
FAR_READINGS, VERY_FAR = 3, 10.0  # far readings in a row that are an alarm; one, if so many times as far
NEW_CONTEXT = 0.75  # standard deviations beyond its range at which a context column is unfamiliar
LIMITS_NAME = "limits= (--limit) names"


class Breach(NamedTuple):
    name: str
    observed: float
    limit: float

    @property
    def excess(self) -> float:
        """How far past the limit, as a share of it."""
        return min(abs(self.observed - self.limit) / (abs(self.limit) or 1), 1e6)


class Limits:
    """The user's own limits, as {column: (low, high)}."""

    def __init__(self, limits: Mapping[Any, Any] | None, missing: Any) -> None:
        if not isinstance(limits or {}, Mapping):
            raise InputError(f"limits is {limits!r}. Write it like {{'oil': (None, 85)}}.")
        self.ends = {
            str(name): read_ends(pair, f"The limits of '{name}'") for name, pair in (limits or {}).items()
        }
        self._missing = MissingCodes(missing)

    def breaches(self, row: Any, names: Sequence[str]) -> list[Breach]:
        found = []
        for name, (low, high) in self.ends.items():
            value = _number(cell_of(row, name, names))
            if math.isfinite(value) and not low <= value <= high and value not in self._missing:
                found.append(Breach(name, value, low if value < low else high))
        return found

    def rows_within(self, frame: Frame) -> Bools:
        within = np.ones(frame.rows, bool)
        for name, (low, high) in self.ends.items():
            position = Names(frame.names, frame.source).position(name, LIMITS_NAME)
            values = self._missing.blank(np.array(list(map(_number, frame.values(position)))))
            within &= ~(np.isfinite(values) & ((values < low) | (values > high)))
        return within


def _number(cell: Any) -> float:
    try:
        number: Any = any_number(cell) if isinstance(cell, str) else cell
        return math.nan if is_gap(number) else float(number)
    except (TypeError, ValueError):
        return math.nan


class Bounds:
    """Where a mode's sensors are far outside what was first learned, and its context outside all since."""

    def __init__(self, mode: Mode, schema: Schema, drift_limit: float) -> None:
        stretch, self._sensors = mode.stepper.stretch, mode.baseline.stretch.sensors
        self._centre, margin = mode.baseline.stretch.centre, NEW_CONTEXT * stretch.spread
        low, high = mode.baseline.far_bounds(drift_limit)
        self._low = np.where(self._sensors, low, np.fmin.reduce(stretch.rows) - margin)
        self._high = np.where(self._sensors, high, np.fmax.reduce(stretch.rows) + margin)
        groups = (
            np.flatnonzero(schema.owners == at) for at, column in enumerate(schema.used) if column.categories
        )
        self._categories = [  # of context, which have always had one of their known words
            group
            for group in groups
            if not self._sensors[group[0]] and not (stretch.rows[:, group].sum(1) == 0).any()
        ]

    def outside(self, x: Floats) -> Bools | None:
        outside: Bools = (x < self._low) | (x > self._high)
        for group in self._categories:
            outside[group[0]] |= x[group].sum() == 0
        return outside if 1 in outside.tobytes() else None

    @np.errstate(all="ignore")
    def excess(self, x: Floats, columns: Indices) -> Floats:
        """How many times as far from the centre as its bound each of these columns is."""
        bound = np.where(x > self._centre, self._high, self._low) - self._centre
        excess: Floats = np.nan_to_num(((x - self._centre) / bound)[columns], nan=1.0).clip(1, 1e6)
        return excess


class Absences:
    """Sensors that have had no value for far longer than while learning. `longest` is what each may lack."""

    def __init__(self, longest: Floats, runs: Floats | None = None) -> None:
        self.longest, self.runs = longest, np.zeros(len(longest)) if runs is None else runs.copy()
        self._any = bool(self.runs.any())

    @classmethod
    def learn(cls, rows: Floats) -> "Absences":
        rows = rows[~np.isnan(rows).all(1)]
        counts = np.arange(1, len(rows) + 1)[:, None]
        runs = counts - np.maximum.accumulate(counts * ~np.isnan(rows))
        return cls(OVER_RECORD * runs.max(0).astype(np.float64) + LEAST_GAP)

    def missing(self, x: Floats, watched: Indices) -> Sequence[int]:
        if not (self._any or 1 in np.isnan(x).tobytes()):
            return ()
        self.runs = (self.runs + 1) * np.isnan(x[watched])
        self._any = bool(self.runs.any())
        return list(watched[(self.runs > self.longest) | (self.runs.min() >= BLIND)].tolist())

    def last_seen(self, x: Floats, before: Floats, missing: Sequence[int]) -> Floats:
        """The reading just given to `missing`, with the values of `before` in the gaps of other columns."""
        if not self._any:
            return x
        seen = np.where(np.isnan(x), before, x)
        seen[list(missing)] = np.nan
        return seen
