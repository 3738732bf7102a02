"""Ways to be far from some rows. One follows their correlations, and the others hold where those mislead."""

import numpy as np

from fewtab.arrays import Floats
from fewtab.detection.sampling import representative_rows

NEAR = 0.02  # mean squared offsets below this count alike
_CLOSE = 0.1  # and so do mean absolute differences below this
_MOST_NEIGHBOURS, _MOST_IN_CROWD = 1024, 192
_FEW = 5
_CELLS = 50_000  # differences held at once


class Neighbours:
    """Some rows of deviations, searched by Mahalanobis distance."""

    def __init__(self, rows: Floats, whitener: Floats) -> None:
        self._whitener, self._rows = whitener, representative_rows(rows, _MOST_NEIGHBOURS) @ whitener
        self._half_squares = np.vecdot(self._rows, self._rows) / 2

    def offsets(self, deviations: Floats) -> Floats:
        """From the nearest row to each query, whitened."""
        whitened = deviations @ self._whitener
        closeness = whitened @ self._rows.T
        closeness -= self._half_squares
        offsets: Floats = whitened - self._rows[closeness.argmax(1)]
        return offsets


class Crowd:
    """Some rows of deviations, compared sensor by sensor."""

    def __init__(self, rows: Floats) -> None:
        self._columns = np.ascontiguousarray(representative_rows(rows, _MOST_IN_CROWD).T)
        self._squares = np.vecdot(self._columns.T, self._columns.T)
        self._step = max(_CELLS // self._columns.size, 1)

    def distance(self, deviations: Floats) -> Floats:
        """The mean squared difference from the nearest few rows."""
        few = min(_FEW, len(self._squares))
        nearest = np.partition(self._squares - 2 * deviations @ self._columns, few - 1)[:, :few].sum(1) / few
        distance: Floats = np.maximum(nearest + np.vecdot(deviations, deviations), 0) / len(self._columns)
        return distance

    def remoteness(self, deviations: Floats) -> Floats:
        """The log of a soft minimum, over the rows, of the mean absolute difference. It is never negative."""
        sums = np.empty((len(deviations), self._columns.shape[1]))
        for start in range(0, len(deviations), self._step):
            differences = deviations[start : start + self._step, :, None] - self._columns
            np.abs(differences, out=differences).sum(1, out=sums[start : start + self._step])
        closeness = 1 / (1 + sums / (_CLOSE * len(self._columns))) ** 2
        remoteness: Floats = np.log(closeness.shape[1] / np.vecdot(closeness, closeness)) / 4
        return remoteness
