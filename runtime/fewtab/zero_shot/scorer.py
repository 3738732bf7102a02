"""A zero-shot bundle, on numeric matrices in raw units."""

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.model.bundle import Bundle
from fewtab.schema import Schema
from fewtab.zero_shot.descriptions import Described
from fewtab.zero_shot.units import Units

CHUNK = 256  # rows in one call, whose kernel values then stay in the cache

Encoded = dict[str, Array]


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
