"""Few-shot tasks on numeric matrices in raw units, with NaN where a cell is missing.

A support within the row limit is one exact solve. A larger one becomes a forest of them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.expert import Expert, capacity
from fewtab.forest import Forest, Rows
from fewtab.inputs import class_responses, numeric_responses
from fewtab.scaling import Scale
from fewtab.student import half_width

_BOUNDLESS = 1e9  # a spread of so many standard deviations comes from a query past the scaling's reach
_LARGEST = np.finfo(np.float64).max / 2
_HUGE_UNIT = 1e269  # times a float32, a larger one can overflow
_TIED = 1e-5  # logits this close differ by rounding, which follows the order of the rows
_SIGNAL_WIDTH = 16  # cuts see each class as a random vector, so that memory does not grow with the classes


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
        self._most = _LARGEST / np.maximum(scale.spread, 1) if scale.spread.max() > _HUGE_UNIT else None

    def mean(self, q: Floats) -> Floats:
        mean: Floats = self._held(self._expert.outputs(q, "mean")[0]) * self._unit + self._centre
        return mean

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        mean, spread = self._expert.outputs(q, "mean", "spread")
        return self._held(mean) * self._unit + self._centre, self._held(spread) * self._spread_unit

    def _held(self, output: Floats) -> Floats:
        """An output as (M, J), small enough to be finite in raw units."""
        output = output[..., 0]
        if self._most is not None:
            np.clip(output, -self._most, self._most, out=output)
        return output


class _ManyNumbers:
    """Responses that are known in the same rows share a forest."""

    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None) -> None:
        self.scale, self._responses = Scale(y), y.shape[1]
        limit, experts = capacity(bundle, x.shape[1], self._responses)
        self._quiet = np.where(self.scale.varies, self.scale.spread / limit**0.5, np.inf)
        signal, known, one_class = self.scale.standardise(y), ~np.isnan(y), np.zeros(len(x), np.intp)
        cuttable = x if allowed is None else np.where(allowed.all(0), x, np.nan)  # no response picks its leaf
        alike: dict[bytes, list[int]] = {}
        for response, rows in enumerate(known.T):
            alike.setdefault(rows.tobytes(), []).append(response)

        def forest(group: list[int]) -> Forest[_Numbers]:
            usable = None if allowed is None else allowed[group]
            return Forest(
                Rows(cuttable, signal[:, group], one_class),
                np.flatnonzero(known[:, group[0]]) if known[:, group[0]].any() else np.arange(1),
                (limit, experts),
                lambda rows: _Numbers(bundle, x[rows], y[rows][:, group], usable),
            )

        self._forests = [(group, forest(group)) for group in alike.values()]

    def mean(self, q: Floats) -> Floats:
        mean = np.empty((len(q), self._responses))
        for group, forest in self._forests:
            mean[:, group] = forest.average(q, _Numbers.mean, (len(group),))
        return mean

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        both = np.empty((len(q), 2, self._responses))
        for group, forest in self._forests:
            both[..., group] = forest.average(q, partial(self._ask, self._quiet[group]), (2, len(group)))
        return both[:, 0], both[:, 1]

    @staticmethod
    def _ask(quiet: Floats, leaf: _Numbers, q: Floats) -> Floats:
        """A response that is constant in this region alone has the spread `quiet`."""
        mean, spread = leaf.distribution(q)
        return np.stack([mean, np.where(leaf.scale.varies, spread, quiet)], 1)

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
        odds -= np.maximum.reduce(odds, 1, keepdims=True)
        np.putmask(odds, odds > -_TIED, 0.0)
        np.exp(odds, out=odds)
        odds /= np.add.reduce(odds, 1, keepdims=True)
        return odds


class _ManyClasses:
    """A leaf tells apart the classes that it holds, and leaves a fraction of a row's share to the rest."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        def solve(rows: Indices) -> tuple[_Classes, Indices, int]:
            present, local_codes = np.unique(codes[rows], return_inverse=True)
            return _Classes(bundle, x[rows], local_codes, len(present)), present, len(rows)

        signal = np.random.default_rng(0).normal(size=(classes, _SIGNAL_WIDTH))[codes]
        size = capacity(bundle, x.shape[1], 1)
        self._forest, self._classes = Forest(Rows(x, signal, codes), np.arange(len(x)), size, solve), classes
        self.vectors = self._forest.leaves[0][0].vectors

    def probabilities(self, q: Floats) -> Floats:
        return self._forest.average(q, self._ask, (self._classes,))

    def _ask(self, leaf: tuple[_Classes, Indices, int], q: Floats) -> Floats:
        solver, present, rows = leaf
        shares = np.full((len(q), self._classes), 0.2 / rows / self._classes)
        shares[:, present] = solver.probabilities(q)
        shares /= shares.sum(1, keepdims=True)
        return shares
