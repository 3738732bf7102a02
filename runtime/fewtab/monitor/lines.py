"""What a straight line expects of each sensor: from the context alone, and from all other columns.

W is the number of sensors. Of the 2W residuals, the first W are levels and the rest are relations.
"""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.model.gaps import fill, precision_of
from fewtab.sensors.blocks import held_out_blocks
from fewtab.sensors.linear import LinearModel

FOLDS = 5
RIDGES = (1e-6, 1e-4, 1e-2, 0.3)
FINEST = 1e-3  # no relation is trusted beyond this share of its sensor's spread


def root_mean_square(values: Floats) -> Floats:
    """Over the first axis, ignoring NaN."""
    count = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    return np.asarray(np.sqrt(np.nansum(values**2, 0) / count))


class Lines:
    """Fitted to standardised rows z (N, I), none of them empty. `held_out` (N, 2W) has their residuals."""

    def __init__(self, z: Floats, context: Bools) -> None:
        self._context = context
        self.targets = np.tile(np.flatnonzero(~context), 2)
        filled = fill(z[None], precision_of(z[None]))[0][0]
        trials = [self._cross_validate(filled, ridge) for ridge in RIDGES]
        errors = [np.log(root_mean_square(residuals) + FINEST).sum() for residuals, _ in trials]
        best = int(np.argmin(errors))
        residuals, folds = trials[best]
        self.held_out = np.where(np.isnan(z[:, self.targets]), np.nan, residuals)
        self._disagreement = (folds - folds.mean(0)) * np.sqrt((FOLDS - 1) / FOLDS)
        self._weights, self.model = self._solve(filled, RIDGES[best])

    def _solve(self, z: Floats, ridge: float) -> tuple[Floats, LinearModel]:
        """The weights (I, 2W) that turn a row into its residuals, and their model."""
        sensors = ~self._context
        model, levels = LinearModel(z - z.mean(0), sensors, ridge), np.eye(z.shape[1])[:, sensors]
        levels[self._context] = -model.slopes
        return np.hstack([levels, (model.precision / model.precision.diagonal())[:, sensors]]), model

    def _cross_validate(self, z: Floats, ridge: float) -> tuple[Floats, Floats]:
        residuals, folds = [], []
        for others, block in held_out_blocks(z, FOLDS):
            folds.append(self._solve(others, ridge)[0])
            residuals.append((block - others.mean(0)) @ folds[-1])
        return np.vstack(residuals), np.array(folds)

    def residuals(self, z: Floats) -> Floats:
        return z @ self._weights

    def doubt(self, z: Floats) -> Floats:
        """The jackknife's standard error of each residual at z. It grows as the lines extrapolate."""
        votes = z @ self._disagreement
        return np.asarray(np.sqrt(np.einsum("kc,kc->c", votes, votes)))
