"""What a straight line expects of each sensor: from the context alone, and from all other columns.

W is the number of sensors. Of the 2W residuals, the first W are levels and the rest are relations.
"""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.detection.blocks import held_out_blocks
from fewtab.gaps import fill, precision_of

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
        self._weights, self.precision = self._solve(filled, RIDGES[best])

    def _solve(self, z: Floats, ridge: float) -> tuple[Floats, Floats]:
        """The weights (I, 2W) that turn a row into its residuals, and the inverse covariance."""
        context, identity = self._context, np.eye(z.shape[1])
        centred = z - z.mean(0)
        covariance = centred.T @ centred / len(z) + ridge * identity
        precision = np.linalg.inv(covariance).astype(np.float64)
        levels = identity[:, ~context]
        levels[context] = -np.linalg.solve(covariance[context][:, context], covariance[context][:, ~context])
        return np.hstack([levels, (precision / precision.diagonal())[:, ~context]]), precision

    def _cross_validate(self, z: Floats, ridge: float) -> tuple[Floats, Floats]:
        residuals, folds = [], []
        for others, block in held_out_blocks(z, FOLDS):
            folds.append(self._solve(others, ridge)[0])
            residuals.append((block - others.mean(0)) @ folds[-1])
        return np.vstack(residuals), np.array(folds)

    def complete(self, z: Floats) -> Floats:
        """A row with each gap filled by what the other columns suggest."""
        return np.asarray(fill(z[None, None], self.precision[None])[0][0, 0])

    def residuals(self, z: Floats) -> Floats:
        return z @ self._weights

    def doubt(self, z: Floats) -> Floats:
        """The jackknife's standard error of each residual at z. It grows as the lines extrapolate."""
        votes = z @ self._disagreement
        return np.asarray(np.sqrt(np.einsum("kc,kc->c", votes, votes)))
