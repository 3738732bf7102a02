"""Rows as points in a space where near ones are likely to have like responses."""

from collections.abc import Callable

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.scaling import Scale

RELEVANT = 0.7  # the share of a column's weight that depends on how much it moves the predictions
PROBES, PROBE_CELLS = 64, 4_000_000  # rows on which that is tried, and their cells in all

Predict = Callable[[Floats], Floats]


def places(x: Floats, ranked: float, predict: Predict | None = None) -> Floats:
    """Rows with a mean squared length of about 1. A gap is at the centre.

    A share `ranked` of each coordinate is the value's rank. `predict` tells which columns matter.
    """
    z = Scale(x).standardise(x)
    if ranked:
        ranks = np.array([_ranks(column) for column in z.T]).T
        z = (1 - ranked) * z + ranked * Scale(ranks).standardise(ranks)
    z = np.nan_to_num(z)
    weights = z.any(0).astype(np.float64)
    if predict and (effects := _effects(x, z, predict)).any():
        weights *= 1 - RELEVANT + RELEVANT * effects * weights.sum() / effects.sum()
    points: Floats = z * np.sqrt(weights / max(weights.sum(), 1))
    return points


def squared_distances(a: Floats, b: Floats) -> Floats:
    distances: Floats = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return distances.clip(0)


def some_of(rows: int, most: int) -> Indices:
    """All positions, or a random `most` of them. Evenly spaced ones could follow a log's rhythm."""
    return (
        np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        if rows > most
        else np.arange(rows)
    )


def distinct_rows(x: Floats, known: Floats) -> tuple[Indices, Indices]:
    """The first of each set of equal rows, and the set's size. Those in `known` only if there is no other."""
    marks, known_marks = (
        np.fromiter((hash((row + 0.0).tobytes()) for row in rows), np.int64) for rows in (x, known)
    )
    _, first, counts = np.unique(marks, return_index=True, return_counts=True)
    is_new = ~np.isin(marks[first], known_marks)
    kept = np.flatnonzero(is_new | ~is_new.any())
    kept = kept[first[kept].argsort()]
    return first[kept], counts[kept]


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return np.where(
        np.isnan(values), np.nan, ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    )


def _effects(x: Floats, z: Floats, predict: Predict) -> Floats:
    """How far the predictions move when one attribute is taken from another row."""
    count = int(np.clip(PROBE_CELLS // x.shape[1] ** 2, 4, PROBES))
    rows = x[(z * z + z).sum(1).argsort()[some_of(len(x), count)]]  # whatever the order of the table
    before, effects = Scale(predictions := predict(rows)), np.zeros(x.shape[1])
    for attribute in np.flatnonzero(z.any(0)):
        swapped = rows.copy()
        swapped[:, attribute] = np.roll(rows[:, attribute], len(rows) // 2)
        moves = before.standardise(predict(swapped)) - before.standardise(predictions)
        effects[attribute] = np.linalg.norm(moves)
    return effects
