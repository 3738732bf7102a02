"""How strange a row is beside the healthy rows, and which sensors make it so."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.detector.distances import NEAR
from fewtab.detector.faults import KnownFaults
from fewtab.detector.healthy_rows import HealthyRows
from fewtab.detector.relations import Relations
from fewtab.model.bundle import Bundle
from fewtab.model.distribution import surprise

_CHUNK = 512  # rows scored at once
_LEAST_OVERSHOOT = 0.02
_WILD = 2.0  # a reading so many standard deviations out of range is not used to explain the others
_LARGEST, _SQUARABLE = 1e300, 1e70


class Weights(NamedTuple):
    """How much each sign counts in the novelty. They were chosen on training and generated tables."""

    surprise: float = 0.5  # the sensors' mean surprise
    largest_residual: float = 0.4
    large_residual: float = 6.0  # in spreads: where the largest residual starts to count
    confirmed_break: float = 6.0  # the most that a break adds when a straight line confirms it
    confirmed_residual: float = 10.0  # in spreads: where it adds half of that
    linear_credit: float = (
        2.0  # a line's residual confirms one of the network's up to this many times as large
    )
    distance: float = 0.5  # each of the two distances to the healthy rows
    remoteness: float = 1.5
    overshoot: float = 0.5


WEIGHTS = Weights()


class Evidence(NamedTuple):
    novelty: Floats  # (M,) against the healthy rows
    likeness: Floats  # (M,) to the labelled faults; 0 if there are none
    residuals: Floats  # (M, sensors) the size of each prediction's error, in its spreads

    @property
    def score(self) -> Floats:
        return self.novelty + self.likeness


class _Signs(NamedTuple):
    """What is measured on each sensor of some rows. All are (M, sensors)."""

    deviations: Floats
    residuals: Floats
    offsets: Floats  # from the nearest healthy row, whitened
    overshoot: Floats
    moves: Floats  # of sensors that were constant


class Scorer:
    """Novelty is the sum of four parts, each never negative, and logarithmic far out.

    From the network's prediction of each sensor, given the other columns: the mean surprise, and the largest
    residual of a tame sensor. From the healthy rows: the distance to them, and the overshoot of their ranges.
    """

    def __init__(self, bundle: Bundle, x: Floats, faults: Floats, sensors: Bools, owners: Indices) -> None:
        self._watched = np.flatnonzero(sensors)
        self._relations, self._healthy = Relations(bundle, x, self._watched, owners), HealthyRows(x, sensors)
        self._usual_overshoot = max(1 / len(x), _LEAST_OVERSHOOT)
        self._faults = None
        if len(faults):
            deviations = self._healthy.deviations(faults) + self._healthy.moves(faults[:, sensors])
            self._faults = KnownFaults(bundle, self._healthy, deviations)

    def evidence(self, q: Floats) -> Evidence:
        return Evidence(*_in_chunks(lambda rows: self._evidence(self._measure(rows)[1]), q))

    def explain(self, q: Floats) -> tuple[Evidence, Floats, Floats]:
        """The evidence, and each sensor's expected value and part in its novelty, both (M, sensors)."""
        *evidence, expected, parts = _in_chunks(self._explain, q)
        return Evidence(*evidence), expected, parts

    def _measure(self, q: Floats) -> tuple[Floats, _Signs]:
        readings, (mean, spread) = q[:, self._watched], self._relations.expect(q)
        moves = self._healthy.moves(readings)
        deviations = self._healthy.deviations(q) + moves
        overshoot = self._healthy.ranges.overshoot(deviations) * ~np.isnan(readings)
        residuals = _residuals(readings, mean, spread, moves)
        offsets = self._healthy.neighbours.offsets(deviations)
        return mean, _Signs(deviations, residuals, offsets, overshoot, moves)

    def _novelty_parts(self, signs: _Signs) -> list[Floats]:
        sensors, sensorwise = len(self._watched), self._healthy.sensorwise
        distances = np.vecdot(signs.offsets, signs.offsets) / sensors, sensorwise.distance(signs.deviations)
        overshoot = signs.overshoot.sum(1) / (sensors * self._usual_overshoot)
        return [
            WEIGHTS.surprise * surprise(signs.residuals).sum(1) / sensors,
            self._clearest_break(signs),
            WEIGHTS.distance * sum(np.log1p(each / NEAR) for each in distances)
            + WEIGHTS.remoteness * sensorwise.remoteness(signs.deviations),
            WEIGHTS.overshoot * np.log1p(overshoot) + np.log1p((signs.moves > 0).sum(1)),
        ]

    def _clearest_break(self, signs: _Signs) -> Floats:
        """Near 0 for ordinary residuals. It rises steeply for a large one that a straight line confirms."""
        tame = np.minimum(signs.residuals, _SQUARABLE) * self._healthy.ranges.tameness
        linear = self._healthy.linear_residuals(signs.deviations) * self._healthy.ranges.tameness
        confirmed = (
            np.minimum(tame, WEIGHTS.linear_credit * linear).max(1) / WEIGHTS.confirmed_residual
        ) ** 4
        largest = np.log1p((tame.max(1) / WEIGHTS.large_residual) ** 4)
        part: Floats = WEIGHTS.largest_residual * largest + WEIGHTS.confirmed_break * confirmed / (
            1 + confirmed
        )
        return part

    def _evidence(self, signs: _Signs) -> Evidence:
        novelty = reduce(np.add, self._novelty_parts(signs))
        if self._faults is None:
            return Evidence(novelty, np.zeros(len(novelty)), signs.residuals)
        return Evidence(novelty, self._faults.likeness(signs.deviations, signs.offsets), signs.residuals)

    def _explain(self, q: Floats) -> tuple[Floats, ...]:
        readings, (mean, signs) = q[:, self._watched], self._measure(q)
        evidence, residuals = self._evidence(signs), signs.residuals.copy()
        if len(wild := np.flatnonzero(signs.overshoot.max(1) > _WILD)):
            sound = q[wild]
            sound[:, self._watched] = np.where(signs.overshoot[wild] > _WILD, np.nan, readings[wild])
            mean[wild], spread = self._relations.expect(sound)
            residuals[wild] = _residuals(
                readings[wild], mean[wild], spread, self._healthy.moves(readings[wild])
            )
        parts = self._sensor_parts(signs._replace(residuals=residuals))
        return *evidence, mean, parts * ~np.isnan(readings)

    def _sensor_parts(self, signs: _Signs) -> Floats:
        """Each part of the novelty, shared out among the sensors by what they bring to it."""
        whitener = self._healthy.whitener
        brought = (
            surprise(signs.residuals),
            (np.minimum(signs.residuals, _SQUARABLE) * self._healthy.ranges.tameness) ** 2,
            (signs.offsets @ whitener.T) ** 2 / np.vecdot(whitener, whitener),  # saved by moving each alone
            signs.overshoot,
        )
        pairs = zip(self._novelty_parts(signs), brought, strict=True)
        parts: Floats = np.add.reduce([part[:, None] * shares(amounts) for part, amounts in pairs])
        return parts


def shares(amounts: Floats) -> Floats:
    """Each row scaled to sum to 1, unless it is all 0."""
    scaled: Floats = amounts / np.maximum(amounts.sum(1, keepdims=True), 1 / _LARGEST)
    return scaled


def _residuals(readings: Floats, mean: Floats, spread: Floats, moves: Floats) -> Floats:
    """A gap's is 0, and a constant's is its move."""
    with np.errstate(over="ignore", invalid="ignore"):
        residuals: Floats = np.fmax(np.minimum(np.abs(readings - mean) / spread, _LARGEST), moves)
    return residuals


def _in_chunks(answer: Callable[[Floats], tuple[Floats, ...]], q: Floats) -> tuple[Floats, ...]:
    if len(q) <= _CHUNK:
        return answer(q)
    chunks = [answer(q[start : start + _CHUNK]) for start in range(0, len(q), _CHUNK)]
    return tuple(map(np.concatenate, zip(*chunks, strict=True)))
