"""Supports past the row limit: a few random trees cut the rows into regions, each solved exactly.

A query visits one region in each tree, so its cost does not grow with the support.
"""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from fewtab.arrays import Floats, Indices

Leaf = TypeVar("Leaf")

_MOST_LEAVES = 32
_MOST_TREES = 4
_SMALLEST_SIDE = 0.4  # of a cut, as a share of its rows
_KEPT_OF_EACH_CLASS = 8


class _Cut(NamedTuple):
    column: int
    threshold: float
    below: "_Cut | int"  # a number names a leaf
    rest: "_Cut | int"  # which also takes missing values


class Forest(Generic[Leaf]):
    """Cuts follow `signal` (N, C): scaled responses or one-hot classes. `solve` makes a leaf of some rows."""

    def __init__(
        self,
        x: Floats,
        signal: Floats,
        codes: Indices,
        capacity: tuple[int, int],
        solve: Callable[[Indices], Leaf],
    ) -> None:
        self._limit, affordable = capacity
        leaves = min(affordable, _MOST_LEAVES)
        trees = min(leaves, _MOST_TREES)
        depth = (leaves // trees).bit_length() - 1
        self._rng = np.random.default_rng(0)
        self.leaves: list[Leaf] = []

        def grow(rows: Indices, depth: int) -> _Cut | int:
            cut = self._best_cut(x[rows], signal[rows]) if depth and len(rows) > self._limit else None
            if cut is None:
                self.leaves.append(solve(self._sample(rows, codes, self._limit)))
                return len(self.leaves) - 1
            below = x[rows, cut[0]] <= cut[1]
            return _Cut(*cut, grow(rows[below], depth - 1), grow(rows[~below], depth - 1))

        everything = np.arange(len(x))
        self._trees = [
            grow(self._sample(everything, codes, 2 * self._limit << depth), depth) for _ in range(trees)
        ]

    def answers(self, q: Floats, ask: Callable[[Leaf, Floats], Floats], shape: tuple[int, ...]) -> Floats:
        """Each tree's answer to each query: (trees, M, *shape)."""
        answers = np.empty((len(self._trees), len(q), *shape))
        for answer, tree in zip(answers, self._trees, strict=True):
            for leaf, rows in _route(tree, q, np.arange(len(q))):
                answer[rows] = ask(self.leaves[leaf], q[rows])
        return answers

    def _sample(self, rows: Indices, codes: Indices, size: int) -> Indices:
        """Random rows, in which every class keeps its first few however rare it is."""
        rows = self._rng.permutation(rows)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        _, starts, counts = np.unique(codes[rows], return_index=True, return_counts=True)
        rank = np.arange(len(rows)) - np.repeat(starts, counts)
        turn = np.where(
            rank < _KEPT_OF_EACH_CLASS, rank - _KEPT_OF_EACH_CLASS, rank / np.repeat(counts, counts)
        )
        return rows[np.argsort(turn, kind="stable")[:size]]

    def _best_cut(self, x: Floats, signal: Floats) -> tuple[int, float] | None:
        """Among cuts near each column's median, one of those that best separate the signal."""
        thresholds = np.sort(x, 0)[int(len(x) * self._rng.uniform(0.45, 0.55))]
        tied_at_top = (x <= thresholds).mean(0) > 1 - _SMALLEST_SIDE
        thresholds = np.where(tied_at_top, np.where(x < thresholds, x, -np.inf).max(0), thresholds)
        below = x <= thresholds
        even = np.abs(below.mean(0) - 0.5) <= 0.5 - _SMALLEST_SIDE / 2
        gain = np.linalg.norm(below.T @ (signal - signal.mean(0)), axis=1) + 1e-9
        column = int(np.argmax(even * gain * self._rng.random(len(gain))))
        return (column, float(thresholds[column])) if even[column] else None


def _route(node: _Cut | int, q: Floats, rows: Indices) -> Iterator[tuple[int, Indices]]:
    if isinstance(node, int):
        yield node, rows
        return
    below = q[rows, node.column] <= node.threshold
    for child, chosen in ((node.below, rows[below]), (node.rest, rows[~below])):
        if len(chosen):
            yield from _route(child, q, chosen)
