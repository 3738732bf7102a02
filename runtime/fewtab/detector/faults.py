"""Likeness to the faults that the user has labelled."""

import numpy as np

from fewtab.arrays import Floats
from fewtab.detector.distances import NEAR, Neighbours
from fewtab.detector.healthy_rows import HealthyRows
from fewtab.detector.subsets import representative_rows
from fewtab.model.bundle import Bundle
from fewtab.model.task import ClassificationTask

_MOST_HEALTHY, _MOST_FAULTY = 96, 64
_NETWORK_WEIGHT, _NEARNESS_WEIGHT = 10.0, 3.0


class KnownFaults:
    """`faults` are deviations from the healthy rows, so their context counts for nothing."""

    def __init__(self, bundle: Bundle, healthy_rows: HealthyRows, faults: Floats) -> None:
        classes = (
            representative_rows(healthy_rows.rows, _MOST_HEALTHY),
            representative_rows(faults, _MOST_FAULTY),
        )
        self._counts = np.array([len(rows) for rows in classes])
        self._task = ClassificationTask(bundle, np.concatenate(classes), np.repeat([0, 1], self._counts), 2)
        self._neighbours = Neighbours(classes[1], healthy_rows.whitener)

    def likeness(self, deviations: Floats, healthy_offsets: Floats) -> Floats:
        """An addition to the score. It is bounded and never negative, so other faults keep their scores."""
        odds = self._task.probabilities(deviations) / self._counts  # as if both were equally common
        faulty_offsets = self._neighbours.offsets(deviations)
        ratio = ((faulty_offsets**2).mean(1) + NEAR) / ((healthy_offsets**2).mean(1) + NEAR)
        likeness: Floats = _NETWORK_WEIGHT * odds[:, 1] / odds.sum(1) + _NEARNESS_WEIGHT / (1 + ratio**2)
        return likeness
