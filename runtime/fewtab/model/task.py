"""Few-shot tasks on numeric matrices in raw units, with NaN where a cell is missing.

A support within the row limit is one exact solve. A larger one is cut into regions, whose module is
imported only then, as are those for responses that are known in different rows, and for very wide tasks.
"""

from collections.abc import Callable

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.model.bundle import Bundle
from fewtab.model.distribution import reaches
from fewtab.model.solve import Classes, ExactClasses, ExactNumbers, Numbers, capacity, most_attributes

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
    """`y` is (N, J). `allowed` (J, I) says which attributes each response may use, and keeps them apart."""

    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None = None) -> None:
        responses, width = y.shape[1], most_attributes(y.shape[1])

        def solve(x: Floats, y: Floats) -> Numbers:
            if x.shape[1] > width and allowed is None:
                from fewtab.model.screening import ScreenedNumbers

                return ScreenedNumbers(x, y, width, solve)
            size = capacity(bundle, x.shape[1], responses)
            if len(x) <= size[0]:
                return ExactNumbers(bundle, x, y, allowed)
            from fewtab.model.regions import RegionalNumbers

            return RegionalNumbers(bundle, x, y, allowed, size)

        self._solver = solve(x, y)
        if responses > 1 and allowed is None and bundle.manifest["separable"] and np.isnan(y).any():
            from fewtab.model.related import RelatedNumbers

            self._solver = RelatedNumbers(self._solver, x, y, solve)
        self.mean = self._solver.mean  # queries (M, I) -> (M, J)
        self._vectors, self._unit = self._solver.vectors, self._solver.scale.spread

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        """The mean and a Student-t's scale, which may be inf."""
        return self._solver.distribution(q)[:2]

    @np.errstate(over="ignore")  # an end past the largest float is infinite
    def interval(self, q: Floats, coverage: float) -> tuple[Floats, Floats, Floats]:
        """The mean, and the low and high ends of its interval."""
        mean, spread, skew = self._solver.distribution(q)
        spread[spread / _BOUNDLESS > self._unit] = np.inf
        below, above = reaches(coverage, spread, skew)
        return mean, mean - below, mean + above


class ClassificationTask(_Task):
    """`codes` (N,) holds each row's class, from 0 to `classes` - 1. Memory is shared `among` such tasks."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int, among: int = 1) -> None:
        def solve(x: Floats) -> Classes:
            if x.shape[1] > most_attributes(among):
                from fewtab.model.screening import ScreenedClasses

                return ScreenedClasses(x, codes, most_attributes(among), solve)
            size = capacity(bundle, x.shape[1], among)
            if len(x) <= size[0]:
                return ExactClasses(bundle, x, codes, classes)
            from fewtab.model.regions import RegionalClasses

            return RegionalClasses(bundle, x, codes, classes, size)

        solver = solve(x)
        self.probabilities = solver.probabilities  # queries (M, I) -> (M, K)
        self._vectors = solver.vectors
