"""What a straight line expects of each sensor: from the context alone, and from all other columns."""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.model import gaps


class LinearModel:
    """A Gaussian over standardised rows z (N, I). No direction has less variance than `ridge_rows` over N.

    `rows` are z with their gaps filled. `slopes` (context, sensors) give the sensors from the context.
    """

    def __init__(self, z: Floats, sensors: Bools, varies: Bools, ridge_rows: float) -> None:
        ridge, context = np.full(len(sensors), ridge_rows), ~sensors
        if np.isnan(z).any():
            (z,), (unsure,) = gaps.fill(z[None], gaps.precision_of(z[None]))
            ridge += unsure.sum(0) * varies
        self.rows, covariance = z, (z.T @ z + np.diag(ridge)) / len(z)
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
