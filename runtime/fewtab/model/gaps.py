"""Fills missing attributes with what their row's other attributes suggest, and says how unsure that is."""

import numpy as np

from fewtab.arrays import Floats

_SHRINK_ROWS = 3.0  # correlations are shrunk as if this many unrelated rows had been seen
_LEAST_SHRINKAGE = 0.02


def precision_of(x: Floats) -> Floats:
    """The inverse covariance (B, I, I) of standardised support rows (B, N, I), by two steps of EM."""
    precision = _shrunk_precision(np.nan_to_num(x), np.isnan(x).astype(np.float64))
    for _ in range(2 if np.isnan(x).any() else 0):
        precision = _shrunk_precision(*fill(x, precision))
    return precision


def fill(rows: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Each NaN of `rows` (B, M, I) replaced by its Gaussian conditional mean, and that mean's variance."""
    missing = np.isnan(rows)
    filled, variance = np.where(missing, 0.0, rows), np.zeros(rows.shape)
    pull = filled @ precision
    counts = missing.sum(-1)
    for count in set(counts.ravel().tolist()) - {0}:  # rows with equally many gaps are solved together
        task, row = (index[:, None] for index in np.nonzero(counts == count))
        column = np.nonzero(missing[task, row])[-1].reshape(-1, count)
        covariance = np.linalg.inv(precision[task[..., None], column[:, :, None], column[:, None, :]])
        filled[task, row, column] = -(covariance @ pull[task, row, column][..., None])[..., 0]
        variance[task, row, column] = covariance.diagonal(axis1=1, axis2=2)
    return filled, variance


def _shrunk_precision(x: Floats, variance: Floats) -> Floats:
    rows, attributes = x.shape[-2:]
    shrinkage = max(_SHRINK_ROWS / (_SHRINK_ROWS + rows), _LEAST_SHRINKAGE)
    diagonal = (1 - shrinkage) * variance.mean(-2) + shrinkage
    covariance = (1 - shrinkage) / rows * (x.mT @ x) + diagonal[..., None] * np.eye(attributes)
    return np.linalg.inv(covariance).astype(np.float64, copy=False)
