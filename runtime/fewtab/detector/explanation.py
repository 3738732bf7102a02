"""A detector's verdict on some rows, and its reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewtab.arrays import Array, Bools, Floats

_MOST_BLAMED = 3


@dataclass(frozen=True)
class Explanation:
    """M rows and S sensors. If some sensor is a category, `expected` and `observed` hold objects."""

    sensors: list[str]  # context columns are not among them
    expected: Array  # (M, S) in the sensor's own units, given the rest of the row
    observed: Array  # (M, S)
    share: Floats  # (M, S) of the score; a row sums to 1
    score: Floats  # (M,)
    p_value: Floats  # (M,)
    anomaly: Bools  # (M,)

    def blamed(self, row: int) -> list[int]:
        """The positions in `sensors` of the few with most of a row's score, largest first."""
        return [sensor for sensor in self._leading[row] if sensor >= 0]

    @cached_property
    def _leading(self) -> list[list[int]]:
        """The largest shares' sensors, with -1 for those under a third of the largest."""
        order = np.argsort(-self.share, kind="stable")[:, :_MOST_BLAMED]
        shares = np.take_along_axis(self.share, order, 1)
        leading: list[list[int]] = np.where(shares > shares[:, :1] / 3, order, -1).tolist()
        return leading
