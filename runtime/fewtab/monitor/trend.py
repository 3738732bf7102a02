"""How each sensor has gone against what was expected of it, over a machine's whole life, in bounded space."""

import numpy as np

from fewtab.arrays import Array, Floats

EVERY = 4  # readings between two that are looked at
MOST_POINTS, FEWEST_POINTS, MOST_CELLS = 240, 32, 8000


class Trend:
    """Each point is the mean of `stride` looks. When the points are too many, neighbours merge.

    A look is the reading's row and time, and then each sensor's observed value, expected value and spread.
    """

    def __init__(self, sensors: int, saved: dict[str, Array] | None = None) -> None:
        self._most = min(max(MOST_CELLS // sensors, FEWEST_POINTS), MOST_POINTS) // 2 * 2
        saved, width = saved or {}, 2 + 3 * sensors
        self._points: list[Floats] = list(saved.get("points", ()))
        self._sums, self._counts = saved.get("open", np.zeros((2, width))).copy()
        self._stride = int(saved.get("stride", 1))

    def add(self, look: Floats) -> None:
        known = look == look
        np.add(self._sums, look, out=self._sums, where=known)
        self._counts += known
        if self._counts[0] >= self._stride:
            self._points.append(self._mean())
            self._sums[:] = self._counts[:] = 0
        if len(self._points) >= self._most:
            first, second = np.array(self._points[::2]), np.array(self._points[1::2])
            merged = np.fmin(first, second) / 2 + np.fmax(first, second) / 2
            self._points, self._stride = list(merged), 2 * self._stride

    def _mean(self) -> Floats:
        return np.asarray(self._sums / np.where(self._counts, self._counts, np.nan))

    def points(self) -> tuple[Floats, Floats, Floats]:
        """The rows (P,), the times (P,), and (3, P, sensors): observed, expected and spread."""
        points = np.reshape([*self._points, *[self._mean()] * bool(self._counts[0])], (-1, len(self._sums)))
        return points[:, 0], points[:, 1], np.array(np.split(points[:, 2:], 3, 1))

    def saved(self) -> dict[str, Array]:
        return {
            "points": np.array(self._points),
            "open": np.array([self._sums, self._counts]),
            "stride": np.array(self._stride),
        }
