"""Whether the context of a reading is like one that was seen while learning."""

import numpy as np

from fewtab.arrays import Floats

LANDMARKS = 512
LEAST_REACH = 0.75  # in spreads of a context column


class Familiar:
    """Keeps some of the standardised context rows (N, K), without gaps, as landmarks."""

    def __init__(self, context: Floats) -> None:
        distinct = np.unique(np.round(context * 8) / 8, axis=0)
        self._landmarks = _spread_out(distinct).T.copy()
        self._reach = max(LEAST_REACH, 1.5 * max(map(self._distance, distinct)), _spacing(context))

    def _distance(self, context: Floats) -> float:
        return float(np.abs(self._landmarks - context[:, None]).max(0).min())

    def __contains__(self, context: Floats) -> bool:
        return self._distance(context) <= self._reach


def _spread_out(rows: Floats) -> Floats:
    """Up to LANDMARKS rows, each the farthest from those before it."""
    chosen, distance = [0], np.full(len(rows), np.inf)
    while len(chosen) < min(len(rows), LANDMARKS):
        distance = np.minimum(distance, np.abs(rows - rows[chosen[-1]]).max(1))
        chosen.append(int(distance.argmax()))
    return rows[chosen]


def _spacing(context: Floats) -> float:
    """How far an ordinary row may be from its nearest neighbour. It grows with the number of columns."""
    sample = context[:: -(-len(context) // LANDMARKS)]
    nearest = [np.partition(np.abs(sample - row).max(1), 1)[1] for row in sample]
    return 1.5 * float(np.quantile(nearest, 0.99))
