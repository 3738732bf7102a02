"""A zero-shot bundle, on numeric matrices in raw units."""

from typing import NamedTuple, Self

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.model.bundle import Bundle
from fewtab.scaling import Scale
from fewtab.schema import Schema
from fewtab.zero_shot.descriptions import Described

REACH = 1e6  # far beyond any training row, and small enough to square in float32
CHUNK = 256  # rows in one call, whose kernel values then stay in the cache

Encoded = dict[str, Array]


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


class TaskScorer:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require("zero-shot")
        about = bundle.manifest["zero_shot"]
        self.bundle, self.kind, self.target = bundle, about["kind"], about["target"]
        self.name_column = about["name_column"]
        self.row_schema, self.task_schema = map(Schema.from_json, (about["rows"], about["descriptions"]))
        self.old = Described(list(about["tasks"]), np.array(list(about["tasks"].values()), float))
        self._rows, self._tasks, self._targets = (
            Units.from_json(about["units"][name]) for name in ("rows", "descriptions", "targets")
        )

    def encode(self, descriptions: Floats) -> Encoded:
        return self.bundle.encoder.run({"descriptions": self._tasks.apply(descriptions)})

    def scores(self, state: Encoded, q: Floats, tasks: int) -> Floats:
        scores = np.empty((len(q), tasks))
        for start in range(0, len(q), CHUNK):
            rows = slice(start, start + CHUNK)
            scores[rows] = self.bundle.predictor.run({**state, "q": self._rows.apply(q[rows])})["scores"]
        return self._targets.restore(scores) if self.kind == "values" else scores
