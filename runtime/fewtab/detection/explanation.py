"""A detector's verdict on some rows, and its reasons."""

from dataclasses import dataclass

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
        share = self.share[row]
        largest = np.argsort(-share, kind="stable")[:_MOST_BLAMED]
        return [int(sensor) for sensor in largest if share[sensor] > share.max() / 3]
