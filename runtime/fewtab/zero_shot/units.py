"""The scaling of a zero-shot model's inputs, fixed at training time and kept in its manifest."""

from typing import NamedTuple, Self

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.scaling import Scale

REACH = 1e6  # far beyond any training row, and small enough to square in float32


class Units(NamedTuple):
    centre: Floats
    gain: Floats  # 0 for a column that never varied

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Centre the columns and scale them alike, so that a row's mean squared length is 1."""
        scale = Scale(values)
        # The floor keeps a column that is seldom switched on, such as a corner pixel, from dominating.
        spread = np.fmax(scale.spread, scale.highest / 4 - scale.lowest / 4)
        length = np.linalg.norm(scale.varies * scale.spread / spread)
        return cls(scale.centre, scale.varies / spread / (length or 1.0))

    @classmethod
    def from_json(cls, stored: dict[str, list[float]]) -> Self:
        return cls(np.array(stored["centre"]), np.array(stored["gain"]))

    def to_json(self) -> dict[str, list[float]]:
        return {"centre": self.centre.tolist(), "gain": self.gain.tolist()}

    def apply(self, values: Floats) -> Array:
        """Rows as the graphs take them, in float32. A missing cell becomes its column's mean."""
        scaled = (values - self.centre) * self.gain
        scaled[np.isnan(scaled)] = 0.0
        return np.minimum(np.maximum(scaled, -REACH, out=scaled), REACH).astype(np.float32)

    def restore(self, scaled: Array) -> Floats:
        """The inverse of `apply`, for the scaling of one column that varies."""
        return scaled / self.gain + self.centre
