"""A record of a whole run in bounded memory, for drawing."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.monitor.monitor import Monitor
from fewtab.service.feeder import Judged

MOST_POINTS = 8000


class Point(NamedTuple):
    """Stands for one or more readings: the one with the highest score among them."""

    alarm: bool
    score: float
    row: int
    state: str
    faulty: bool
    values: dict[str, float]


class Trace:
    """When it is full, neighbouring points merge."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._stride, self._count = monitor, 1, 0
        self.points: list[Point] = []
        self.blamed: dict[str, None] = {}

    def add(self, judged: Judged) -> None:
        reading = judged.reading
        values = {name: float(cell) for name, cell in judged.cells.items() if isinstance(cell, float | bool)}
        point = Point(reading.alarm, reading.score, self._count + 1, reading.state, judged.faulty, values)
        if self._count % self._stride:
            self.points[-1] = max(self.points[-1], point)
        else:
            self.points.append(point)
        self._count += 1
        self.blamed |= dict.fromkeys(reading.sensors[: 3 * reading.alarm])
        if len(self.points) == MOST_POINTS and not self._count % self._stride:
            self.points, self._stride = list(map(max, self.points[::2], self.points[1::2])), 2 * self._stride

    def series(self) -> dict[str, Floats]:
        """Each numeric sensor's values, those that were blamed first."""
        learned = self._monitor.learned
        seen = dict.fromkeys(name for point in self.points for name in point.values)
        names = dict.fromkeys([*self.blamed, *(learned.schema.names if learned else seen)])
        return {n: np.array([p.values.get(n, np.nan) for p in self.points]) for n in names if n in seen}
