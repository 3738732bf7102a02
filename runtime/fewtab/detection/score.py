"""How strange a row is, beside the healthy rows."""

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.detection.relations import Relations, sample
from fewtab.scaling import Scale
from fewtab.student import surprise


class Scorer:
    def __init__(self, bundle: Bundle, x: Floats, sensors: Bools, owners: Indices) -> None:
        self._watched, self._scale = np.flatnonzero(sensors), Scale(x[:, sensors])
        self._relations = Relations(bundle, x, self._watched, owners)
        self._rows = np.nan_to_num(self._scale.standardise(sample(x, 256)[:, sensors]))

    def parts(self, q: Floats) -> tuple[Floats, Floats, Floats]:
        """The score (M,), and each sensor's expected value and evidence."""
        mean, spread = self._relations.expect(q)
        evidence = np.nan_to_num(surprise((q[:, self._watched] - mean) / spread))
        z = np.nan_to_num(self._scale.standardise(q[:, self._watched]))
        nearest = ((self._rows**2).sum(1) - 2 * z @ self._rows.T).argmin(1)
        distance = ((z - self._rows[nearest]) ** 2).mean(1)
        return evidence.mean(1) + 0.5 * np.log(distance + 0.01), mean, evidence
