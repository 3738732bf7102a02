"""What a straight line expects of each sensor: from the context alone, and from all other columns."""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.model import gaps


class LinearModel:
    """A Gaussian over standardised, complete rows z (N, I). `ridge` is added to each column's variance."""

    def __init__(self, z: Floats, sensors: Bools, ridge: Floats | float) -> None:
        covariance, context = z.T @ z / len(z) + ridge * np.eye(z.shape[1]), ~sensors
        self.precision: Floats = np.linalg.inv(covariance).astype(np.float64)
        self.context_precision: Floats = np.linalg.inv(covariance[np.ix_(context, context)]).astype(
            np.float64
        )
        self.slopes: Floats = (
            self.context_precision @ covariance[np.ix_(context, sensors)]
        )  # (context, sensors)

    def complete(self, z: Floats) -> Floats:
        """Rows (M, I) with each gap filled by what the other columns suggest."""
        filled: Floats = gaps.fill(z[None], self.precision[None])[0][0] if np.isnan(z).any() else z
        return filled
