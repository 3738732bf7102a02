"""Ways to be far from some rows: along their correlations, sensor by sensor, and outside their ranges.

`np.asarray(table, like=queries)` lets `fewtab freeze` trace a look-up in the table.
"""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.detector.subsets import representative_rows

NEAR = 0.02  # mean squared offsets below this count alike
_CLOSE = 0.1  # and so do mean absolute differences below this
_MOST_NEIGHBOURS, _MOST_SENSORWISE = 1024, 192
_FEW = 5
_CELLS = 50_000  # differences held at once
_USUAL_SPACING = 3.0  # N values lie up to about this over N standard deviations apart by chance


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
        offsets: Floats = whitened - np.asarray(self._rows, like=whitened)[closeness.argmax(1)]
        return offsets


class SensorwiseNeighbours:
    """Some rows of deviations, compared sensor by sensor."""

    def __init__(self, rows: Floats) -> None:
        self._columns = np.ascontiguousarray(representative_rows(rows, _MOST_SENSORWISE).T)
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
        starts = range(0, len(deviations), self._step)
        chunks = (deviations[at : at + self._step] for at in starts) if len(starts) > 1 else [deviations]
        differences = (chunk[..., None] - self._columns for chunk in chunks)
        sums = np.concatenate([np.abs(each, out=each).sum(1) for each in differences])
        closeness = 1 / (1 + sums / (_CLOSE * len(self._columns))) ** 2
        remoteness: Floats = np.log(closeness.shape[1] / np.vecdot(closeness, closeness)) / 4
        return remoteness


class Ranges:
    """`rows` (N, sensors) are centred, with NaN for gaps.

    A sensor's `tameness` is 1, less if its tails are heavy, and 0 if it often rests at one value.
    """

    def __init__(self, rows: Floats, varies: Bools) -> None:
        values, counts = np.sort(rows, 0), np.maximum(np.count_nonzero(~np.isnan(rows), axis=0), 1)
        if np.isnan(values[-1]).any():  # gaps sort last: stretch the readings over them
            ranks = np.arange(len(rows))[:, None] * counts // len(rows)
            values = np.nan_to_num(np.take_along_axis(values, ranks, 0))
        self._unit = np.where(varies, values.std(0), 1.0).clip(1 / len(rows))
        values /= self._unit
        self._low, self._high = values[0], values[-1]
        self._offsets = np.cumsum(self._high - self._low + 1) - self._high
        self._line = (values + self._offsets).T.ravel()  # every sensor's values end to end, for one search
        self._spacing = _USUAL_SPACING / counts
        quarter, squares = max(len(rows) // 4, 1), values**2
        rests = (values[quarter:] == values[:-quarter]).any(0)
        kurtosis = (squares**2).mean(0) / np.maximum(squares.mean(0) ** 2, 1e-30)
        self.tameness: Floats = ~rests * 3 / np.maximum(kurtosis, 3)

    def overshoot(self, rows: Floats) -> Floats:
        """Standard deviations outside each range, or inside a hole, as between two operating modes."""
        values = rows / self._unit
        within = np.minimum(np.maximum(values, self._low), self._high)
        places = within + self._offsets
        above, line = np.searchsorted(self._line, places), np.asarray(self._line, like=places)
        nearest = np.minimum(line[above] - places, np.abs(places - line[above - 1]))
        hole = np.minimum(np.maximum(nearest - self._spacing, 0), 1)
        overshoot: Floats = np.abs(values - within) + hole**2
        return overshoot
