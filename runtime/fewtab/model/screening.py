"""Very many attributes by very many responses: each response is solved from the most correlated ones."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.model.inputs import class_responses
from fewtab.model.solve import Classes, Numbers
from fewtab.scaling import Scale, z_scores

_ROOM = 3  # a response takes this many times fewer attributes than it could afford: its own solve costs more


def relatedness(x: Floats, y: Floats) -> Floats:
    """(J, I): each squared correlation, over the rows in which the response is known. Both may have gaps."""
    z, signal = (z_scores(values) for values in (x, y))
    known = (~np.isnan(y)).T.astype(np.float64)
    count = np.maximum(known.sum(1, keepdims=True), 1)
    variation = known @ z**2 - (known @ z) ** 2 / count
    return np.asarray((signal.T @ z) ** 2 / count / np.maximum(variation, 1e-9))


def best(scores: Floats, count: int) -> Indices:
    """The positions of the highest scores along the last axis, in order of position."""
    return np.sort(np.argsort(-scores.round(9), kind="stable")[..., :count])


class ScreenedNumbers:
    """`solve` makes a solver for one response, from at `most` so many attributes."""

    def __init__(self, x: Floats, y: Floats, most: int, solve: Callable[[Floats, Floats], Numbers]) -> None:
        self.scale, self._attributes = Scale(y), x.shape[1]
        each = zip(best(relatedness(x, y), most // _ROOM), y.T, strict=True)
        self._parts = [(chosen, solve(x[:, chosen], response[:, None])) for chosen, response in each]

    def mean(self, q: Floats) -> Floats:
        return np.hstack([solver.mean(q[:, chosen]) for chosen, solver in self._parts])

    def distribution(self, q: Floats) -> tuple[Floats, Floats, Floats]:
        answers = (solver.distribution(q[:, chosen]) for chosen, solver in self._parts)
        mean, spread, skew = map(np.hstack, zip(*answers, strict=True))
        return mean, spread, skew

    def vectors(self, name: str) -> Array:
        return np.concatenate([_vectors(*part, self._attributes, name) for part in self._parts])


class ScreenedClasses:
    def __init__(self, x: Floats, codes: Indices, most: int, solve: Callable[[Floats], Classes]) -> None:
        self._chosen = best(relatedness(x, class_responses(codes, codes.max() + 1)[0]).sum(0), most // _ROOM)
        self._solver = solve(x[:, self._chosen])
        self.vectors = partial(_vectors, self._chosen, self._solver, x.shape[1])

    def probabilities(self, q: Floats) -> Floats:
        return self._solver.probabilities(q[:, self._chosen])


def _vectors(chosen: Indices, solver: Numbers | Classes, attributes: int, name: str) -> Array:
    """An attribute that was left out has a vector of zeros."""
    vectors = solver.vectors(name)
    if name != "attribute_vectors":
        return vectors
    every = np.zeros((len(vectors), attributes, vectors.shape[-1]), vectors.dtype)
    every[:, chosen] = vectors
    return every
