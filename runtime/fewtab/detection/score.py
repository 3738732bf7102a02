"""How strange a row is beside the healthy rows, and which sensors make it so."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.detection.cloud import Cloud
from fewtab.detection.faults import KnownFaults
from fewtab.detection.relations import Relations
from fewtab.student import surprise

_CHUNK = 512  # rows scored at once
_NEAR = 0.02  # squared distances below this count alike
_LEAST_OVERSHOOT = 0.02
_WILD = 2.0  # a reading so many standard deviations out of range is not used to explain the others
_LARGEST = 1e300


class Evidence(NamedTuple):
    novelty: Floats  # (M,) against the healthy rows
    likeness: Floats  # (M,) to the labelled faults; 0 if there are none
    residuals: Floats  # (M, sensors) the size of each prediction's error, in its spreads

    @property
    def score(self) -> Floats:
        return self.novelty + self.likeness


class Scorer:
    """Novelty is the sum of three parts, each never negative, and logarithmic far out.

    They are the network's mean surprise at the sensors, each given the other columns; the distance to the
    nearest healthy row; and the overshoot of the healthy ranges.
    """

    def __init__(self, bundle: Bundle, x: Floats, faults: Floats, sensors: Bools, owners: Indices) -> None:
        self._watched = np.flatnonzero(sensors)
        self._relations, self._cloud = Relations(bundle, x, self._watched, owners), Cloud(x, sensors)
        self._usual_overshoot = max(1 / len(x), _LEAST_OVERSHOOT)
        self._faults = KnownFaults(bundle, self._cloud, self._deviations(faults)) if len(faults) else None

    def evidence(self, q: Floats) -> Evidence:
        return Evidence(*_in_chunks(lambda rows: self._evidence(rows, *self._relations.expect(rows)), q))

    def explain(self, q: Floats) -> tuple[Evidence, Floats, Floats]:
        """The evidence, and each sensor's expected value and part in its novelty, both (M, sensors)."""
        *evidence, expected, parts = _in_chunks(self._explain, q)
        return Evidence(*evidence), expected, parts

    def _evidence(self, q: Floats, mean: Floats, spread: Floats) -> Evidence:
        deviations, residuals = self._deviations(q), self._residuals(q, mean, spread)
        distance, overshoot = self._cloud.neighbours.distances(deviations), self._cloud.overshoot(deviations)
        novelty = surprise(residuals).mean(1) + _distance_part(distance) + self._overshoot_part(overshoot)
        likeness = np.zeros(len(q)) if self._faults is None else self._faults.likeness(deviations, distance)
        return Evidence(novelty, likeness, residuals)

    def _explain(self, q: Floats) -> tuple[Floats, ...]:
        deviations, (mean, spread) = self._deviations(q), self._relations.expect(q)
        evidence, overshoot = self._evidence(q, mean, spread), self._cloud.overshoot(deviations)
        if len(wild := np.flatnonzero(overshoot.max(1) > _WILD)):
            tame = q[wild]
            tame[:, self._watched] = np.where(overshoot[wild] > _WILD, np.nan, tame[:, self._watched])
            mean[wild], spread[wild] = self._relations.expect(tame)
        offsets, whitener = self._cloud.neighbours.offsets(deviations), self._cloud.whitener
        pull = (offsets @ whitener.T) ** 2 / np.vecdot(whitener, whitener)  # the gain from moving one sensor
        parts = (
            surprise(self._residuals(q, mean, spread)) / len(self._watched)
            + shares(pull) * _distance_part((offsets**2).mean(1))[:, None]
            + shares(overshoot) * self._overshoot_part(overshoot)[:, None]
        )
        return *evidence, mean, np.where(np.isnan(q[:, self._watched]), 0.0, parts)

    def _residuals(self, q: Floats, mean: Floats, spread: Floats) -> Floats:
        readings = q[:, self._watched]
        with np.errstate(over="ignore", invalid="ignore"):
            errors = np.minimum(np.abs(readings - mean) / spread, _LARGEST)
        residuals: Floats = np.fmax(errors, self._cloud.moves(readings))  # a gap gives 0
        return residuals

    def _deviations(self, q: Floats) -> Floats:
        return self._cloud.deviations(q) + self._cloud.moves(q[:, self._watched])

    def _overshoot_part(self, overshoot: Floats) -> Floats:
        return np.log1p(overshoot.mean(1) / self._usual_overshoot)


def shares(amounts: Floats) -> Floats:
    """Each row scaled to sum to 1, unless it is all 0."""
    scaled: Floats = amounts / np.maximum(amounts.sum(1, keepdims=True), 1 / _LARGEST)
    return scaled


def _distance_part(squared: Floats) -> Floats:
    return np.log1p(squared / _NEAR) / 2


def _in_chunks(answer: Callable[[Floats], tuple[Floats, ...]], q: Floats) -> tuple[Floats, ...]:
    if len(q) <= _CHUNK:
        return answer(q)
    chunks = [answer(q[start : start + _CHUNK]) for start in range(0, len(q), _CHUNK)]
    return tuple(map(np.concatenate, zip(*chunks, strict=True)))
