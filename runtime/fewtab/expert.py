"""One exact solve: a support set that fits the bundle's row limit, encoded once and then queried."""

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.bundle import Bundle
from fewtab.inputs import Inputs

_ENCODER_CELLS = 60_000  # responses are encoded in groups of about this many cells, to bound memory
_PREDICTOR_CELLS = 16_000  # and queries in chunks that stay in the processor's cache


class Expert:
    """`y` (J, N, K) is scaled or one-hot; `allowed` (J, I) says which attributes each response may use."""

    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None = None) -> None:
        self._predictor, self._inputs = bundle.predictor, Inputs(x)
        (responses, rows, classes), attributes = y.shape, x.shape[1]
        group = responses
        if bundle.manifest["separable"]:
            group = min(max(_ENCODER_CELLS // ((rows + attributes) * (attributes + 8)), 1), responses)
        self._states = [
            bundle.encoder.run(self._inputs.support(y[chosen], None if allowed is None else allowed[chosen]))
            for chosen in (slice(start, start + group) for start in range(0, responses, group))
        ]
        self._chunk = max(_PREDICTOR_CELLS // (group * (rows + 2 * attributes + 8 * classes)), 32)
        self._shape = responses, classes

    def outputs(self, q: Floats, *names: str) -> list[Floats]:
        """The predictor's named outputs for the rows `q` (M, I), each as (M, J, K)."""
        results = [np.empty((len(q), *self._shape)) for _ in names]
        for start in range(0, len(q), self._chunk):
            chunk = slice(start, start + self._chunk)
            queries = self._inputs.queries(q[chunk])
            groups = [self._predictor.run(state | queries) for state in self._states]
            for name, result in zip(names, results, strict=True):
                result[chunk] = np.concatenate([group[name] for group in groups]).transpose(2, 0, 1)
        return results

    def vectors(self, name: str) -> Array:
        return np.concatenate([state[name] for state in self._states])
