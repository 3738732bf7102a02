"""Each column's share in a prediction: its Shapley value, against the support's rows.

A path starts at a support row and takes over the query's values, one column at a time. What the prediction
gains at a column's turn, averaged over the paths, is that column's contribution (Lundberg and Lee, 2017).
"""

import math
from collections.abc import Callable
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.scaling import z_scores

MOST_STARTS = 64  # support rows that paths start from
EXACT_PATHS, PATHS, MOST_STEPS = 768, 128, 8000  # for one query
CELLS = 1_000_000  # of the rows that are predicted at once


class Contributions(NamedTuple):
    """`base + contributions.sum(1)` is the prediction, and `base` the mean one for the support's rows.

    `contributions` is (M, columns), with a last axis for several responses or for the classes.
    """

    base: Any
    contributions: Array
    columns: list[str]


def shapley_values(
    predict: Callable[[Floats], Floats], support: Floats, queries: Floats, owners: Indices
) -> tuple[Floats, Floats]:
    """The base (K,) and the contributions (M, columns, K). `owners` has each attribute's column."""
    starts, turns = _paths(support, owners)
    first, (paths, columns) = predict(starts), turns.shape
    shares = np.zeros((len(queries), columns, first.shape[1]))
    width = columns * max(len(owners), first.shape[1])
    some_paths, some_queries = max(CELLS // width, 1), max(CELLS // (width * paths), 1)
    steps = np.arange(columns)[:, None]
    for at in range(0, paths, some_paths):
        part = slice(at, at + some_paths)
        is_taken = turns[part, None, owners] <= steps  # (paths, steps, I)
        for row in range(0, len(queries), some_queries):
            rows = slice(row, row + some_queries)
            mixed = np.where(is_taken, queries[rows, None, None], starts[part, None])
            values = predict(mixed.reshape(-1, len(owners))).reshape(*mixed.shape[:3], -1)
            before = np.broadcast_to(first[part, None], values[:, :, :1].shape)
            gains = np.diff(values, axis=2, prepend=before)
            shares[rows] += np.take_along_axis(gains, turns[None, part, :, None], 2).sum(1) / paths
    return first.mean(0), shares


def _paths(support: Floats, owners: Indices) -> tuple[Floats, Indices]:
    """Each path's first row, and the turn of each column on it. Neither depends on the table's order."""
    z, columns = z_scores(support), int(owners[-1]) + 1
    size = (z * z + z).sum(1)
    paths = max(min(PATHS, MOST_STEPS // columns), 2)
    count = min(len(support), MOST_STARTS, paths // 2)
    starts = support[np.argsort(size)[(2 * np.arange(count) + 1) * len(support) // (2 * count)]]
    if columns < 7 and math.factorial(columns) * count <= EXACT_PATHS:
        every = np.array(list(permutations(range(columns))))
        return starts.repeat(len(every), 0), np.tile(every, (count, 1))
    pairs = paths // 2 // count * count
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(columns), (pairs, 1)), axis=1)
    turns = turns[:, np.bincount(owners, size @ z).argsort().argsort()]
    # A path and its reverse together are exact for whatever involves two columns at most.
    return np.tile(starts, (2 * pairs // count, 1)), np.vstack([turns, columns - 1 - turns])
