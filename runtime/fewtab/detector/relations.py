"""Each sensor predicted from the other columns, by the network."""

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.detector.subsets import representative_rows
from fewtab.model.bundle import Bundle
from fewtab.model.task import RegressionTask
from fewtab.scaling import Scale

_CELLS, _LEAST_ROWS = 1024, 96  # the network sees about this many cells: its cost is cubic in the rows
_WIDE = 64  # in a wider table, a sensor is predicted from its best partners alone
_PARTNERS, _GROUP = 8, 4


class Relations:
    """Predicts the columns `watched` of `x` (N, I). Those with one of `owners` never see each other."""

    def __init__(
        self, bundle: Bundle, x: Floats, watched: Indices, owners: Indices | None = None, most_rows: int = 256
    ) -> None:
        owners = np.arange(x.shape[1]) if owners is None else owners
        allowed, group = owners[watched, None] != owners, len(watched)
        if x.shape[1] > _WIDE:
            allowed, group = _best_partners(x, watched, allowed), _GROUP
        self._centre = Scale(x[:, watched]).centre  # the chosen rows may lack a sensor that is seldom logged
        x = representative_rows(x, min(most_rows, max(_CELLS // len(watched), _LEAST_ROWS)))
        self._tasks: list[tuple[Indices, RegressionTask]] = []
        for chosen in (slice(start, start + group) for start in range(0, len(watched), group)):
            inputs = np.flatnonzero(allowed[chosen].any(0)) if allowed[chosen].any() else watched[chosen]
            task = RegressionTask(bundle, x[:, inputs], x[:, watched[chosen]], allowed[chosen, inputs])
            self._tasks.append((inputs, task))

    def expect(self, q: Floats) -> tuple[Floats, Floats]:
        """The mean and the Student-t spread in raw units, each (M, watched). A constant's spread is inf."""
        means, spreads = zip(*(task.distribution(q[:, inputs]) for inputs, task in self._tasks), strict=True)
        spread = np.concatenate(spreads, 1)
        return np.where(np.isinf(spread), self._centre, np.concatenate(means, 1)), spread


def _best_partners(x: Floats, watched: Indices, allowed: Bools) -> Bools:
    z = np.nan_to_num(Scale(x).standardise(x))
    closeness = np.where(allowed, np.abs(z[:, watched].T @ z / len(z)).round(9), -1)
    ranks = np.argsort(-closeness, kind="stable").argsort()
    return allowed & (ranks < _PARTNERS)
