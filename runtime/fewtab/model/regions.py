"""Supports past the row limit: a few random trees cut the rows into regions, each solved exactly.

A query visits one region in each tree, so its cost does not grow with the support. One that lacks
the column of a cut is answered from a sample of all the rows.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.errors import InputError
from fewtab.model.bundle import Bundle
from fewtab.model.solve import ExactClasses, ExactNumbers, alike_columns
from fewtab.scaling import Scale

Leaf = TypeVar("Leaf")

_MOST_LEAVES = 32
_MOST_TREES = 4
_SMALLEST_SIDE = 0.2  # of a cut, as a share of its rows
_KEPT_OF_EACH_CLASS = 8
_KEPT_SHARE = 0.25  # of a sample; the rest follows the classes' frequencies
_SIGNAL_WIDTH = 16  # cuts see each class as a random vector, so that memory does not grow with the classes


class Rows(NamedTuple):
    """A support. Cuts in `x` follow `signal` (N, C), and samples keep every class of `codes`."""

    x: Floats
    signal: Floats
    codes: Indices


class _Cut(NamedTuple):
    column: int
    threshold: float
    below: "_Cut | int"  # a number names a leaf
    above: "_Cut | int"


class Regions(Generic[Leaf]):
    """Learns from `rows` of the support. `solve` makes a leaf of some; the first leaf spans all regions."""

    def __init__(
        self, support: Rows, rows: Indices, capacity: tuple[int, int], solve: Callable[[Indices], Leaf]
    ) -> None:
        limit, affordable = capacity
        self._limit = limit
        leaves = min(affordable, _MOST_LEAVES) if len(rows) > limit else 1
        trees = min(leaves, _MOST_TREES)
        depth = (leaves // trees).bit_length() - 1
        rng = np.random.default_rng(0)
        leaf_rows: list[Indices] = []

        def leaf(rows: Indices) -> int:
            leaf_rows.append(_sample(rows, support.codes, limit, rng))
            return len(leaf_rows) - 1

        def split(rows: Indices, depth: int) -> _Cut | None:
            if not depth or len(rows) <= limit:
                return None
            if (cut := _best_cut(support.x[rows], support.signal[rows], rng)) is None:
                return None
            values = support.x[rows, cut[0]]
            sides = rows[values <= cut[1]], rows[values > cut[1]]
            return _Cut(*cut, *(split(side, depth - 1) or leaf(side) for side in sides))

        tree_size = 2 * max(limit, int(support.codes.max())) << depth
        self._trees = [
            (leaf(rows), split(_sample(rows, support.codes, tree_size, rng), depth)) for _ in range(trees)
        ]
        self.leaves = list(map(solve, leaf_rows))

    def average(self, q: Floats, ask: Callable[[Leaf, Floats], Floats], shape: tuple[int, ...]) -> Floats:
        """The mean of the trees' answers to each query: (M, *shape)."""
        if not isinstance(q, np.ndarray):
            raise InputError(
                f"This task is too large to freeze: it has more rows than the {self._limit} that one solve "
                "takes. Fit it on that many or fewer."
            )
        total = np.zeros((len(q), *shape))
        for whole, root in self._trees:
            for leaf, rows in _route(root or whole, whole, q, np.arange(len(q))):
                total[rows] += ask(self.leaves[leaf], q[rows]) / len(self._trees)
        return total


def _sample(rows: Indices, codes: Indices, size: int, rng: np.random.Generator) -> Indices:
    """Random rows, in which every class keeps a few however rare it is, and one at least."""
    rows = rng.permutation(rows)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    _, starts, counts = np.unique(codes[rows], return_index=True, return_counts=True)
    rank = np.arange(len(rows)) - np.repeat(starts, counts)
    kept = np.clip(_KEPT_SHARE * size // len(counts), 1, _KEPT_OF_EACH_CLASS)
    turn = np.where(rank < kept, -1, rank / np.repeat(counts, counts))
    return rows[np.argsort(turn, kind="stable")[: max(size, len(counts))]]


def _best_cut(x: Floats, signal: Floats, rng: np.random.Generator) -> tuple[int, float] | None:
    """Among cuts near each column's median, one of those that best separate the signal."""
    middle = np.count_nonzero(~np.isnan(x), axis=0) * rng.uniform(0.45, 0.55)
    thresholds = np.sort(x, 0)[middle.astype(np.intp), np.arange(x.shape[1])]
    tied_at_top = (x < thresholds).sum(0) > (x > thresholds).sum(0)
    thresholds = np.where(tied_at_top, np.where(x < thresholds, x, -np.inf).max(0), thresholds)
    below, above = x <= thresholds, x > thresholds
    even = np.minimum(below.mean(0), above.mean(0)) >= _SMALLEST_SIDE
    gain = np.linalg.norm(below.T @ (signal - signal.mean(0)), axis=1) + 1e-9
    column = int(np.argmax(even * gain * rng.random(len(gain))))
    return (column, float(thresholds[column])) if even[column] else None


def _route(node: _Cut | int, whole: int, q: Floats, rows: Indices) -> Iterator[tuple[int, Indices]]:
    if isinstance(node, int):
        yield node, rows
        return
    values = q[rows, node.column]
    ways = values <= node.threshold, values > node.threshold, np.isnan(values)
    for child, way in zip((node.below, node.above, whole), ways, strict=True):
        if np.count_nonzero(way):
            yield from _route(child, whole, q, rows[way])


class RegionalNumbers:
    """Responses that are known in the same rows share their regions."""

    def __init__(
        self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None, size: tuple[int, int]
    ) -> None:
        self.scale, self._responses, (limit, solves) = Scale(y), y.shape[1], size
        self._quiet = np.where(self.scale.varies, self.scale.spread / limit**0.5, np.inf)
        signal, known, one_class = self.scale.standardise(y), ~np.isnan(y), np.zeros(len(x), np.intp)
        cuttable = x if allowed is None else np.where(allowed.all(0), x, np.nan)  # no response picks its leaf

        def regions_of(group: list[int]) -> Regions[ExactNumbers]:
            usable = None if allowed is None else allowed[group]
            return Regions(
                Rows(cuttable, signal[:, group], one_class),
                np.flatnonzero(known[:, group[0]]) if known[:, group[0]].any() else np.arange(1),
                (limit, solves),
                lambda rows: ExactNumbers(bundle, x[rows], y[rows][:, group], usable),
            )

        self._groups = [(group, regions_of(group)) for group in alike_columns(known)]

    def mean(self, q: Floats) -> Floats:
        mean = np.empty((len(q), self._responses))
        for group, regions in self._groups:
            mean[:, group] = regions.average(q, ExactNumbers.mean, (len(group),))
        return mean

    def distribution(self, q: Floats) -> tuple[Floats, Floats, Floats]:
        parts = np.empty((len(q), 3, self._responses))
        for group, regions in self._groups:
            parts[..., group] = regions.average(q, partial(self._ask, self._quiet[group]), (3, len(group)))
        return parts[:, 0], parts[:, 1], parts[:, 2]

    @staticmethod
    def _ask(quiet: Floats, leaf: ExactNumbers, q: Floats) -> Floats:
        """A response that is constant in this region alone has the spread `quiet`."""
        mean, spread, skew = leaf.distribution(q)
        return np.stack([mean, np.where(leaf.scale.varies, spread, quiet), skew], 1)

    def vectors(self, name: str) -> Array:
        """Those of the first leaf of each group."""
        order = np.argsort([response for group, _ in self._groups for response in group])
        return np.concatenate([regions.leaves[0].vectors(name) for _, regions in self._groups])[order]


class RegionalClasses:
    """A leaf tells apart the classes that it holds, and leaves a fraction of a row's share to the rest."""

    def __init__(
        self, bundle: Bundle, x: Floats, codes: Indices, classes: int, size: tuple[int, int]
    ) -> None:
        def solve(rows: Indices) -> tuple[ExactClasses, Indices, int]:
            present, local_codes = np.unique(codes[rows], return_inverse=True)
            return ExactClasses(bundle, x[rows], local_codes, len(present)), present, len(rows)

        signal = np.random.default_rng(0).normal(size=(classes, _SIGNAL_WIDTH))[codes]
        self._regions, self._classes = (
            Regions(Rows(x, signal, codes), np.arange(len(x)), size, solve),
            classes,
        )
        self.vectors = self._regions.leaves[0][0].vectors

    def probabilities(self, q: Floats) -> Floats:
        return self._regions.average(q, self._ask, (self._classes,))

    def _ask(self, leaf: tuple[ExactClasses, Indices, int], q: Floats) -> Floats:
        solver, present, rows = leaf
        shares = np.full((len(q), self._classes), 0.2 / rows / self._classes)
        shares[:, present] = solver.probabilities(q)
        shares /= shares.sum(1, keepdims=True)
        return shares
