"""The values that each sensor has taken."""

import numpy as np

from fewtab.arrays import Bools, Floats

_USUAL_SPACING = 3.0  # N values lie up to about this over N standard deviations apart by chance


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
        above = self._line.searchsorted(places)
        nearest = np.minimum(self._line[above] - places, np.abs(places - self._line[above - 1]))
        hole = np.minimum(np.maximum(nearest - self._spacing, 0), 1)
        overshoot: Floats = np.abs(values - within) + hole**2
        return overshoot
