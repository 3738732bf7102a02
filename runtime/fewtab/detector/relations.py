"""Each sensor predicted from the other columns: by the network, unless the table is wide."""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.detector.partners import PartnerRegressions
from fewtab.detector.subsets import representative_rows
from fewtab.model.bundle import Bundle
from fewtab.model.task import RegressionTask
from fewtab.scaling import Scale

_CELLS = 1024  # the network sees about this many cells, within these rows: its cost is cubic in the rows
_LEAST_ROWS, _MOST_ROWS = 96, 256
_WIDE = 64  # columns


class Relations:
    """Predicts the columns `watched` of `x` (N, I). Those with one of `owners` never see each other."""

    def __init__(self, bundle: Bundle, x: Floats, watched: Indices, owners: Indices) -> None:
        allowed = owners[watched, None] != owners
        self._centre = Scale(x[:, watched]).centre  # the chosen rows may lack a sensor that is seldom logged
        self._task: PartnerRegressions | RegressionTask
        if x.shape[1] > _WIDE:
            self._inputs, self._task = np.arange(x.shape[1]), PartnerRegressions(x, watched, allowed)
        else:
            x = representative_rows(x, min(_MOST_ROWS, max(_CELLS // len(watched), _LEAST_ROWS)))
            self._inputs = inputs = np.flatnonzero(allowed.any(0)) if allowed.any() else watched
            self._task = RegressionTask(bundle, x[:, inputs], x[:, watched], allowed[:, inputs])

    def expect(self, q: Floats) -> tuple[Floats, Floats]:
        """The mean and the Student-t spread in raw units, each (M, watched). A constant's spread is inf."""
        mean, spread = self._task.distribution(q[:, self._inputs])
        return np.where(np.isinf(spread), self._centre, mean), spread
