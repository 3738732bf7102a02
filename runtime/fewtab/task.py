"""Few-shot tasks on numeric matrices in raw units, with NaN where a cell is missing.

A support within the row limit is one exact solve. A larger one becomes a forest of them.
"""

from collections.abc import Callable

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.expert import Expert, capacity
from fewtab.forest import Forest
from fewtab.inputs import class_responses, numeric_responses
from fewtab.scaling import Scale
from fewtab.student import half_width

_BOUNDLESS = 1e9  # a spread of so many standard deviations comes from a query past the scaling's reach


class _Task:
    _vectors: Callable[[str], Array]

    @property
    def attribute_vectors(self) -> Array:
        return self._vectors("attribute_vectors")

    @property
    def response_vectors(self) -> Array:
        return self._vectors("response_vectors")


class RegressionTask(_Task):
    """`y` is (N, J). `allowed` (J, I) says which attributes each response may use."""

    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None = None) -> None:
        rows, _ = capacity(bundle, x.shape[1], y.shape[1])
        solver = (_Numbers if len(x) <= rows else _ManyNumbers)(bundle, x, y, allowed)
        self.mean = solver.mean  # queries (M, I) -> (M, J)
        self.distribution = solver.distribution  # -> that mean and a Student-t's scale, which may be inf
        self._vectors, self._unit = solver.vectors, solver.scale.spread

    def interval(self, q: Floats, coverage: float) -> tuple[Floats, Floats]:
        """The mean, and the half-width of the interval around it."""
        mean, spread = self.distribution(q)
        spread[spread / _BOUNDLESS > self._unit] = np.inf
        return mean, half_width(coverage) * spread


class ClassificationTask(_Task):
    """`codes` (N,) holds each row's class, from 0 to `classes` - 1."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        rows, _ = capacity(bundle, x.shape[1], 1)
        solver = (_Classes if len(x) <= rows else _ManyClasses)(bundle, x, codes, classes)
        self.probabilities = solver.probabilities  # queries (M, I) -> (M, K)
        self._vectors = solver.vectors


class _Numbers:
    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None) -> None:
        self.scale = scale = Scale(y)
        self._expert = Expert(bundle, x, numeric_responses(scale, y), allowed)
        self.vectors = self._expert.vectors
        self._centre, self._unit = scale.centre, scale.spread * scale.varies
        self._spread_unit = np.where(scale.varies, scale.spread, np.inf)

    def mean(self, q: Floats) -> Floats:
        return self._expert.outputs(q, "mean")[0][..., 0] * self._unit + self._centre

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        mean, spread = self._expert.outputs(q, "mean", "spread")
        return mean[..., 0] * self._unit + self._centre, spread[..., 0] * self._spread_unit


class _ManyNumbers:
    """Responses that are known in the same rows share a forest."""

    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None) -> None:
        self.scale, self._responses = Scale(y), y.shape[1]
        self._limit, experts = capacity(bundle, x.shape[1], self._responses)
        signal, known = self.scale.standardise(y), ~np.isnan(y)
        alike: dict[bytes, list[int]] = {}
        for response, rows in enumerate(known.T):
            alike.setdefault(rows.tobytes(), []).append(response)

        def forest(group: list[int]) -> Forest[_Numbers]:
            rows = np.flatnonzero(known[:, group[0]]) if known[:, group[0]].any() else np.arange(1)
            usable = None if allowed is None else allowed[group]
            own_x, own_y = x[rows], y[rows][:, group]
            return Forest(
                own_x
                if usable is None
                else np.where(usable.all(0), own_x, np.nan),  # no response picks its leaf
                signal[rows][:, group],
                np.zeros(len(rows), np.intp),
                (self._limit, experts if len(rows) > self._limit else 1),
                lambda chosen: _Numbers(bundle, own_x[chosen], own_y[chosen], usable),
            )

        self._forests = [(group, forest(group)) for group in alike.values()]

    def mean(self, q: Floats) -> Floats:
        mean = np.empty((len(q), self._responses))
        for group, forest in self._forests:
            mean[:, group] = forest.answers(q, _Numbers.mean, (len(group),)).mean(0)
        return mean

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        mean, spread = np.empty((2, len(q), self._responses))
        quiet = np.where(self.scale.varies, self.scale.spread / self._limit**0.5, np.inf)
        for group, forest in self._forests:
            answers = forest.answers(
                q, lambda leaf, rows: np.stack(leaf.distribution(rows), 1), (2, len(group))
            )
            means, spreads = answers[:, :, 0], answers[:, :, 1]
            spreads = np.where(np.isinf(spreads), quiet[group], spreads)  # constant in one region only
            mean[:, group], spread[:, group] = means.mean(0), spreads.mean(0)
        return mean, spread

    def vectors(self, name: str) -> Array:
        """Those of each forest's first leaf."""
        order = np.argsort([response for group, _ in self._forests for response in group])
        return np.concatenate([forest.leaves[0].vectors(name) for _, forest in self._forests])[order]


class _Classes:
    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        self._expert = Expert(bundle, x, class_responses(codes, classes))
        self.vectors = self._expert.vectors

    def probabilities(self, q: Floats) -> Floats:
        odds = self._expert.outputs(q, "logits")[0][:, 0]
        odds -= odds.max(1, keepdims=True)
        np.exp(odds, out=odds)
        odds /= odds.sum(1, keepdims=True)
        return odds


class _ManyClasses:
    """A leaf tells apart the classes that it holds, and leaves a fraction of one row's share to the others."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        def solve(rows: Indices) -> tuple[_Classes, Indices, int]:
            present, local_codes = np.unique(codes[rows], return_inverse=True)
            return _Classes(bundle, x[rows], local_codes, len(present)), present, len(rows)

        one_hot, self._classes = class_responses(codes, classes)[0], classes
        rows, experts = capacity(bundle, x.shape[1], 1)
        self._forest = Forest(x, one_hot, codes, (max(rows, classes), experts), solve)
        self.vectors = self._forest.leaves[0][0].vectors

    def probabilities(self, q: Floats) -> Floats:
        probabilities: Floats = self._forest.answers(q, self._ask, (self._classes,)).mean(0)
        return probabilities

    def _ask(self, leaf: tuple[_Classes, Indices, int], q: Floats) -> Floats:
        solver, present, rows = leaf
        shares = np.full((len(q), self._classes), 0.2 / rows / self._classes)
        shares[:, present] = solver.probabilities(q)
        shares /= shares.sum(1, keepdims=True)
        return shares
