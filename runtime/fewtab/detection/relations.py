"""Each sensor predicted from the other columns, by the network."""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.bundle import Bundle
from fewtab.task import RegressionTask


class Relations:
    """Predicts the columns `watched` of `x` (N, I). Columns with one owner, a category's, never see each other."""

    def __init__(
        self, bundle: Bundle, x: Floats, watched: Indices, owners: Indices | None = None, most_rows: int = 256
    ) -> None:
        owners = np.arange(x.shape[1]) if owners is None else owners
        x = sample(x, min(most_rows, max(2048 // len(watched), 96)))
        self._task = RegressionTask(bundle, x, x[:, watched], owners[watched, None] != owners)

    def expect(self, q: Floats) -> tuple[Floats, Floats]:
        """The mean and the Student-t spread in raw units, each (M, watched). With no scale, the spread is inf."""
        return self._task.distribution(q)


def sample(rows: Floats, most: int) -> Floats:
    """At most `most` rows, always the same ones."""
    return rows if len(rows) <= most else rows[np.random.default_rng(0).permutation(len(rows))[:most]]
