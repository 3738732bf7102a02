"""Few-shot tasks on numeric matrices in raw units, with NaN where a cell is missing."""

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.expert import Expert
from fewtab.inputs import class_responses, numeric_responses
from fewtab.scaling import Scale


class RegressionTask:
    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None = None) -> None:
        rows = np.random.default_rng(0).permutation(len(x))[:256] if len(x) > 256 else slice(None)
        self._scale = Scale(y[rows])
        self._expert = Expert(bundle, x[rows], numeric_responses(self._scale, y[rows]), allowed)
        self._unit = self._scale.spread * self._scale.varies

    def mean(self, q: Floats) -> Floats:
        return self._expert.outputs(q, "mean")[0][..., 0] * self._unit + self._scale.centre

    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        mean, spread = self._expert.outputs(q, "mean", "spread")
        unit = np.where(self._scale.varies, self._unit, np.inf)
        return mean[..., 0] * self._unit + self._scale.centre, spread[..., 0] * unit

    @property
    def attribute_vectors(self) -> Array:
        return self._expert.vectors("attribute_vectors")

    @property
    def response_vectors(self) -> Array:
        return self._expert.vectors("response_vectors")


class ClassificationTask:
    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        rows = np.random.default_rng(0).permutation(len(x))[:256] if len(x) > 256 else slice(None)
        self._expert = Expert(bundle, x[rows], class_responses(codes[rows], classes))

    def probabilities(self, q: Floats) -> Floats:
        logits = self._expert.outputs(q, "logits")[0][:, 0]
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities: Floats = odds / odds.sum(1, keepdims=True)
        return probabilities

    @property
    def attribute_vectors(self) -> Array:
        return self._expert.vectors("attribute_vectors")

    @property
    def response_vectors(self) -> Array:
        return self._expert.vectors("response_vectors")
