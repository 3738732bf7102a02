"""Numbers and classes from one exact solve, in the units that they came in."""

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.expert import Expert
from fewtab.inputs import class_responses, numeric_responses
from fewtab.scaling import LARGEST, Scale

_HUGE_UNIT = 1e269  # times a float32, a larger one can overflow
_TIED = 1e-5  # logits this close differ by rounding, which follows the order of the rows


class ExactNumbers:
    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None) -> None:
        self.scale = scale = Scale(y)
        self._expert = Expert(bundle, x, numeric_responses(scale, y), allowed)
        self.vectors = self._expert.vectors
        self._centre, self._unit = scale.centre, scale.spread * scale.varies
        self._spread_unit = np.where(scale.varies, scale.spread, np.inf)
        self._most = LARGEST / np.maximum(scale.spread, 1) if scale.spread.max() > _HUGE_UNIT else None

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


class ExactClasses:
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
