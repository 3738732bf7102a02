"""The estimator that finds anomalies."""

from numbers import Real
from typing import Any

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.bundle import Model
from fewtab.detection.blocks import held_out_blocks
from fewtab.detection.explanation import Explanation
from fewtab.detection.roles import is_faulty, sensor_mask
from fewtab.detection.score import Scorer
from fewtab.errors import InputError
from fewtab.estimator import Estimator
from fewtab.labels import read_labels
from fewtab.schema import Chosen, Codes, Frame, Schema


class Detector(Estimator):
    kind, capability = "Detector", "detect"

    def __init__(
        self,
        false_alarm_rate: float = 0.01,
        context: Chosen = (),
        model: Model = None,
        *,
        use: Chosen = None,
        ignore: Chosen = (),
        categorical: Chosen = (),
        missing: Codes = (),
        real: Codes = (),
    ) -> None:
        super().__init__(model, use=use, ignore=ignore, categorical=categorical, missing=missing, real=real)
        self.false_alarm_rate, self.context = false_alarm_rate, context

    def _read_response(self, frame: Frame, column: int, schema: Schema) -> Array:
        return is_faulty(read_labels(frame, column, schema)).astype(np.float64)

    def _learn(self) -> None:
        if not isinstance(self.false_alarm_rate, Real) or not 0 < self.false_alarm_rate < 1:
            raise InputError(f"false_alarm_rate is {self.false_alarm_rate!r}. It must lie between 0 and 1.")
        x, owners = self.support_.x, self.schema_.owners
        self.faulty_ = self.responses_.cells[0] == 1 if self.responses_.cells else np.zeros(len(x), bool)
        is_sensor = sensor_mask(self.schema_, self.context, self.use)
        self.sensors_ = [name for name, kept in zip(self.schema_.names, is_sensor, strict=True) if kept]
        self._sensors, x = is_sensor[owners], x[~self.faulty_]
        self._scorer = Scorer(self.bundle_, x, self._sensors, owners)
        held = [Scorer(self.bundle_, a, self._sensors, owners).parts(b)[0] for a, b in held_out_blocks(x)]
        self._held = np.sort(np.concatenate(held or [[0.0]]))

    def anomaly_score(self, X: Any) -> Floats:
        return self._scorer.parts(self.schema_.matrix(X))[0]

    def p_value(self, X: Any) -> Floats:
        return self._p(self.anomaly_score(X))

    def _p(self, score: Floats) -> Floats:
        rank = 1 - np.searchsorted(self._held, score) / (len(self._held) + 1)
        return rank * np.exp(-np.maximum(score - self._held[-1], 0))

    def predict(self, X: Any) -> Bools:
        return self.p_value(X) <= self.false_alarm_rate

    def explain(self, X: Any) -> Explanation:
        q = self.schema_.matrix(X)
        score, expected, evidence = self._scorer.parts(q)
        share, p = (evidence + 1e-12) / (evidence + 1e-12).sum(1, keepdims=True), self._p(score)
        return Explanation(
            self.sensors_, expected, q[:, self._sensors], share, score, p, p <= self.false_alarm_rate
        )
