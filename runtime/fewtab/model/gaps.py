"""Fills missing attributes with what their row's other attributes suggest, and says how unsure that is."""

import numpy as np

from fewtab.arrays import Array, Floats, Indices

_SHRINK_ROWS = 3.0  # correlations are shrunk as if this many unrelated rows had been seen
_LEAST_SHRINKAGE = 0.02
_MANY = 64  # with so many more gaps than cells, a row is solved from its cells
_MOST_CELLS = 2_000_000  # of the matrices that are solved at once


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
    counts, width, covariances = missing.sum(-1), rows.shape[-1], None
    for count in set(counts.ravel().tolist()) - {0}:  # rows with equally many gaps are solved together
        tasks, rows_ = np.nonzero(counts == count)
        step = max(_MOST_CELLS // (min(count, width - count + _MANY) * width), 1)
        for start in range(0, len(tasks), step):
            task, row = tasks[start : start + step, None], rows_[start : start + step, None]
            column = np.nonzero(missing[task, row])[-1].reshape(-1, count)
            if count > width - count + _MANY:
                covariances = np.linalg.inv(precision) if covariances is None else covariances
                seen = np.nonzero(~missing[task, row])[-1].reshape(len(task), width - count)
                found = _from_few_cells(filled[task, row, seen], covariances, task, seen, column)
            else:
                covariance = np.linalg.inv(precision[task[..., None], column[:, :, None], column[:, None, :]])
                means: Floats = -(covariance @ pull[task, row, column][..., None])[..., 0]
                found = means, np.asarray(covariance.diagonal(0, 1, 2), np.float64)
            filled[task, row, column], variance[task, row, column] = found
    return filled, variance


def _from_few_cells(
    values: Floats, covariance: Array, task: Indices, seen: Indices, gaps: Indices
) -> tuple[Floats, Floats]:
    """The same mean and variance, through the covariance of the cells that a row has."""
    across = covariance[task[..., None], seen[:, :, None], gaps[:, None, :]]
    weights = np.linalg.solve(covariance[task[..., None], seen[:, :, None], seen[:, None, :]], across)
    return (values[..., None] * weights).sum(1), covariance[task, gaps, gaps] - (weights * across).sum(1)


def _shrunk_precision(x: Floats, variance: Floats) -> Floats:
    rows, attributes = x.shape[-2:]
    shrinkage = max(_SHRINK_ROWS / (_SHRINK_ROWS + rows), _LEAST_SHRINKAGE)
    diagonal = (1 - shrinkage) * variance.mean(-2) + shrinkage
    covariance = (1 - shrinkage) / rows * (x.mT @ x) + diagonal[..., None] * np.eye(attributes)
    return np.linalg.inv(covariance).astype(np.float64, copy=False)
