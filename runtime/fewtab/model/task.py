"""Few-shot tasks on numeric matrices in raw units, with NaN where a cell is missing.

A support within the row limit is one exact solve. A larger one is cut into regions, whose module is
imported only then.
"""

from collections.abc import Callable

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.model.bundle import Bundle
from fewtab.model.distribution import half_width
from fewtab.model.solve import ExactClasses, ExactNumbers, capacity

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
        if len(x) > rows:
            from fewtab.model.regions import RegionalNumbers

            solver: ExactNumbers | RegionalNumbers = RegionalNumbers(bundle, x, y, allowed)
        else:
            solver = ExactNumbers(bundle, x, y, allowed)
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
        if len(x) > rows:
            from fewtab.model.regions import RegionalClasses

            solver: ExactClasses | RegionalClasses = RegionalClasses(bundle, x, codes, classes)
        else:
            solver = ExactClasses(bundle, x, codes, classes)
        self.probabilities = solver.probabilities  # queries (M, I) -> (M, K)
        self._vectors = solver.vectors
