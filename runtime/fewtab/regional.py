"""Numbers and classes from a forest of exact solves, for supports past the row limit."""

from functools import partial

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.exact import ExactClasses, ExactNumbers
from fewtab.expert import capacity
from fewtab.forest import Forest, Rows
from fewtab.scaling import Scale

_SIGNAL_WIDTH = 16  # cuts see each class as a random vector, so that memory does not grow with the classes


class RegionalNumbers:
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

        def forest(group: list[int]) -> Forest[ExactNumbers]:
            usable = None if allowed is None else allowed[group]
            return Forest(
                Rows(cuttable, signal[:, group], one_class),
                np.flatnonzero(known[:, group[0]]) if known[:, group[0]].any() else np.arange(1),
                (limit, experts),
                lambda rows: ExactNumbers(bundle, x[rows], y[rows][:, group], usable),
            )

        self._forests = [(group, forest(group)) for group in alike.values()]

    def mean(self, q: Floats) -> Floats:
        mean = np.empty((len(q), self._responses))
        for group, forest in self._forests:
            mean[:, group] = forest.average(q, ExactNumbers.mean, (len(group),))
        return mean

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        both = np.empty((len(q), 2, self._responses))
        for group, forest in self._forests:
            both[..., group] = forest.average(q, partial(self._ask, self._quiet[group]), (2, len(group)))
        return both[:, 0], both[:, 1]

    @staticmethod
    def _ask(quiet: Floats, leaf: ExactNumbers, q: Floats) -> Floats:
        """A response that is constant in this region alone has the spread `quiet`."""
        mean, spread = leaf.distribution(q)
        return np.stack([mean, np.where(leaf.scale.varies, spread, quiet)], 1)

    def vectors(self, name: str) -> Array:
        """Those of each forest's first leaf."""
        order = np.argsort([response for group, _ in self._forests for response in group])
        return np.concatenate([forest.leaves[0].vectors(name) for _, forest in self._forests])[order]


class RegionalClasses:
    """A leaf tells apart the classes that it holds, and leaves a fraction of a row's share to the rest."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        def solve(rows: Indices) -> tuple[ExactClasses, Indices, int]:
            present, local_codes = np.unique(codes[rows], return_inverse=True)
            return ExactClasses(bundle, x[rows], local_codes, len(present)), present, len(rows)

        signal = np.random.default_rng(0).normal(size=(classes, _SIGNAL_WIDTH))[codes]
        size = capacity(bundle, x.shape[1], 1)
        self._forest, self._classes = Forest(Rows(x, signal, codes), np.arange(len(x)), size, solve), classes
        self.vectors = self._forest.leaves[0][0].vectors

    def probabilities(self, q: Floats) -> Floats:
        return self._forest.average(q, self._ask, (self._classes,))

    def _ask(self, leaf: tuple[ExactClasses, Indices, int], q: Floats) -> Floats:
        solver, present, rows = leaf
        shares = np.full((len(q), self._classes), 0.2 / rows / self._classes)
        shares[:, present] = solver.probabilities(q)
        shares /= shares.sum(1, keepdims=True)
        return shares
