"""Generated healthy machines: hidden drivers, seen through lagged, bent, noisy and coarse sensors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fewtab.arrays import Floats
from fewtab_train.machines import drivers
from fewtab_train.machines.drivers import Thermostat, between, lagged, wander, weather

KINDS = {"steady": 0.44, "cycling": 0.13, "loaded": 0.43}
_BENDS: tuple[Callable[[Floats], Floats], ...] = (
    np.tanh,
    lambda z: np.maximum(z, -0.3),
    lambda z: np.exp(z.clip(-5, 5) / 2),
    lambda z: np.clip(z + 1.2, 0, 2.5) ** 3,
    lambda z: z * z,
    np.abs,
    lambda z: np.minimum(z, 0.5),
)


@dataclass
class Sensor:
    weights: Floats  # of the drivers
    bend: Callable[[Floats], Floats] | None
    gate: bool  # it reads zero while the first driver is low
    lag: float
    surge: float  # at each rise, as a motor's current has
    rests_still: bool  # at rest it has no noise either

    def follow(self, causes: Floats) -> Floats:
        values: Floats = self.weights @ causes
        values = self.bend(values) if self.bend else values
        if self.gate:
            values = (values + 5) * (causes[0] > 0)
        if self.surge:
            values = values + self.surge * np.maximum(values - lagged(values, 1.5 + self.surge), 0)
        return lagged(values, self.lag)


class Machine:
    """`rows` readings, of which the first `learned` are the healthy stretch. Its sensors are (I, rows)."""

    def __init__(self, rng: Generator, rows: int, learned: int, sensors: int, kind: str = "") -> None:
        self.rows, self.learned = rows, learned
        self.kind = kind or str(rng.choice(list(KINDS), p=list(KINDS.values())))
        self.is_tidy, self.has_context = rng.random() < 0.5, rng.random() < 0.15
        self.thermostat: Thermostat | None = None
        self.causes = np.array([self._standard(each) for each in self._drivers(rng, sensors)])
        if self.thermostat:  # a gate then opens at any draw, however large the heater's
            self.causes[0] = 2 * self.thermostat.running() - 1
        self._sensors = [self._sensor(rng, first=at == 0) for at in range(sensors)]
        has_twins = sensors > 1 and self.kind != "cycling" and rng.random() < 0.16
        if has_twins:  # two precise sensors, one of which follows the other along a curve
            self._sensors[0] = replace(self._sensors[0], bend=None, gate=False, lag=1, rests_still=False)
            self._sensors[1] = replace(self._sensors[0], bend=_BENDS[rng.integers(2, 6)])
        clean = np.array([sensor.follow(self.causes) for sensor in self._sensors])
        self._gain = 1 / (np.maximum(clean[:, :learned].std(1), 0.3 * clean.std(1))[:, None] + 1e-6)
        self._gain *= clean.std(1)[:, None] > 1e-6
        clean *= self._gain
        noise = between(rng, 0.04, 2.5) if self.kind == "steady" else between(rng, 0.01, 0.7)
        restless = rng.choice(
            [0, 0.3, 0.8], p=[0.45, 0.43, 0.12] if self.kind == "steady" else [0.3, 0.4, 0.3]
        )
        self.follows_a_load = self.kind != "steady" or self.has_context or noise < 0.25
        self._own = np.array(
            [
                self._own_part(rng, values, noise, restless) * (0.2 if sensor.rests_still else 1)
                for sensor, values in zip(self._sensors, clean, strict=True)
            ]
        )
        if has_twins:
            self._own[:2] = [between(rng, 0.01, 0.2) * wander(rng, rows, 1) for _ in range(2)]
        self.values = clean + self._noise(self.causes)

    def sense(self, causes: Floats) -> Floats:
        """The readings, had the drivers been these."""
        clean: Floats = np.array([sensor.follow(causes) for sensor in self._sensors]) * self._gain
        return clean + self._noise(causes)

    def _noise(self, causes: Floats) -> Floats:
        stills = np.array([[sensor.rests_still] for sensor in self._sensors])
        return np.where(stills & (causes[0] <= 0), 0, self._own) if stills.any() else self._own

    def is_switched(self, sensor: int) -> bool:
        return self._sensors[sensor].gate and self._sensors[sensor].lag < 2

    def own_spread(self, sensor: int) -> float:
        return float(self._own[sensor, : self.learned].std()) + 1e-9

    def is_bent(self, sensor: int) -> bool:
        """Whether it follows a partner along a curve."""
        return self._sensors[sensor].bend is not None and self.has_partner(sensor)

    def has_partner(self, sensor: int) -> bool:
        """Whether another sensor follows much the same drivers, as promptly and with little noise."""
        own = self._sensors[sensor]
        return any(
            at != sensor
            and abs(own.weights @ other.weights) > 0.9
            and self.own_spread(at) < 0.3
            and abs(own.lag - other.lag) < 3
            for at, other in enumerate(self._sensors)
        )

    def _standard(self, values: Floats) -> Floats:
        return np.asarray((values - values.mean()) / (values.std() + 1e-9))

    def _drivers(self, rng: Generator, sensors: int) -> list[Floats]:
        rows, count = self.rows, int(between(rng, 1, 2.5 + sensors / 2.5))
        if self.kind == "steady":
            longest = max(self.learned / between(rng, 3, 60), 1.5)
            return [self._steady_driver(rng, between(rng, 1, longest)) for _ in range(count)]
        longest = max(self.learned / 2.5, 14) * (4 if rng.random() < 0.12 else 1)
        day = between(rng, max(12, longest / 60), longest)
        found = [self._load(rng, day) for _ in range(count)]
        if self.kind == "cycling":
            self.thermostat = Thermostat.draw(rng, rows, between(rng, 8, max(min(self.learned / 6, 250), 9)))
            found[0] = self.thermostat.running()
        return found

    def _steady_driver(self, rng: Generator, memory: float) -> Floats:
        if rng.random() < 0.22:  # each reading has its own load
            return rng.random(self.rows) if rng.random() < 0.5 else rng.standard_normal(self.rows)
        values = weather(rng, self.rows, memory)
        if rng.random() < 0.2:  # a control loop that swings
            phase = np.arange(self.rows) / (memory + 1) + between(rng, 0.1, 3) * wander(
                rng, self.rows, 20 * memory
            )
            values = np.sin(phase) + between(rng, 0.02, 1) * values
        return values

    def _load(self, rng: Generator, day: float) -> Floats:
        rows, kind = self.rows, rng.random()
        if kind < 0.35:
            return drivers.rhythm(rng, rows, day)
        if kind < 0.62:
            return weather(rng, rows, day * between(rng, 0.1, 5))
        if kind < 0.88:
            held = lagged(drivers.levels(rng, rows, day * between(rng, 0.15, 1)), between(rng, 0.5, 8))
            return held + between(rng, 0.005, 0.5) * weather(rng, rows, day * between(rng, 0.05, 3))
        return drivers.bursts(rng, rows, day * between(rng, 0.2, 1))

    def _sensor(self, rng: Generator, first: bool) -> Sensor:
        count, plain = len(self.causes), self.kind == "steady"
        weights = rng.normal(size=count) * (rng.random(count) < max(0.35, 1.5 / count) - 0.15)
        weights[0] += rng.choice([-1.5, 1.5]) * (not plain and (first or rng.random() < 0.6))
        switched = self.kind == "cycling" and rng.random() < 0.6
        if self.kind == "cycling" and (first or switched):
            weights[1:] *= between(rng, 0.02, 0.5)
        weights /= np.linalg.norm(weights) + 1e-9
        bend = _BENDS[rng.integers(len(_BENDS))] if rng.random() < (0.22 if plain else 0.3) else None
        gate = switched or (not plain and rng.random() < 0.06)
        lag = between(rng, 1, 40) if rng.random() < (0.15 if gate or self.is_tidy else 0.5) else 1
        surge = between(rng, 0.2, 4) * (switched and rng.random() < 0.5)
        return Sensor(weights, bend, gate, lag, surge, switched and lag == 1 and rng.random() < 0.6)

    def _own_part(self, rng: Generator, clean: Floats, noise: float, restless: float) -> Floats:
        """What no other sensor shares: noise, glitches, wandering and warming up."""
        rows, learned, steady = self.rows, self.learned, self.kind == "steady"
        size = noise * between(rng, 0.2, 4)
        own = wander(rng, rows, 1 if rng.random() < 0.6 else between(rng, 1, 12))
        if not self.is_tidy and rng.random() < (0.15 if steady else 0.5):  # calm and rough spells
            own *= np.exp(rng.uniform(0.1, 0.7) * wander(rng, rows, between(rng, 1, learned)))
        if not steady and rng.random() < 0.35:  # noise that grows with the level
            own *= (clean - clean.min()) / (clean.mean() - clean.min() + 1e-9)
        own *= size
        scale = max(size, clean.std())
        if not self.is_tidy and rng.random() < (0.05 if steady else 0.2):
            glitches = drivers.bursts(rng, rows, learned / between(rng, 2, 16))
            own += rng.choice([-1, 1]) * between(rng, 1, 12) * scale * glitches / (glitches.max() + 1e-9)
        if rng.random() < restless:
            slow = weather(rng, rows, learned * between(rng, 0.1, 6))
            if rng.random() < 0.35:
                slow += rng.normal(0, 4) * np.exp(-np.arange(rows) / (learned * between(rng, 0.5, 10)))
            if rng.random() < 0.3:  # calm for a time, and then livelier
                pace = np.exp(0.7 * wander(rng, rows, learned / 2))
                slow = np.cumsum(pace * np.diff(slow, prepend=slow[0]))
            if not self.is_tidy and rng.random() < 0.15:
                slow += 0.4 * drivers.levels(rng, rows, learned * between(rng, 0.05, 0.4))
            own += scale * (between(rng, 1, 40) if steady else between(rng, 0.1, 3)) * slow
        return own


def measured(rng: Generator, values: Floats, learned: int) -> Floats:
    """Sensors (I, rows) as a logger keeps them: rounded, or sampled seldom and held or joined up."""
    values, coarse, spreads = values.copy(), rng.choice([0.1, 0.3, 0.9]), values[:, :learned].std(1)
    compressed = 0.7 * (rng.random() < 0.06)
    for sensor, spread in zip(values, spreads + 1e-9, strict=True):
        if rng.random() < coarse:
            step = spread * between(rng, 0.01, 1 if rng.random() < 0.8 else 3)
            sensor[:] = np.round(sensor / step + rng.random()) * step
        if rng.random() < 0.06:
            hold = int(between(rng, 2, 10))
            sensor[:] = sensor[::hold].repeat(hold)[: len(sensor)]
        elif rng.random() < compressed:
            kept = np.flatnonzero(rng.random(len(sensor)) < 1 / between(rng, 2, max(learned / 15, 3)))
            sensor[:] = np.interp(np.arange(len(sensor)), kept, sensor[kept]) if len(kept) > 9 else sensor
    return values


def housekeeping(rng: Generator, rows: int, learned: int) -> Floats:
    """A column that says nothing of the machine's health: a constant, a battery, a set-point or a flag."""
    if (kind := rng.random()) < 0.3:
        return np.full(rows, rng.choice([0.0, 7.0]))
    if kind < 0.55:
        return 100.0 - np.floor(np.arange(rows) / (rows * between(rng, 0.15, 1)) + rng.random())
    held = drivers.levels(rng, rows, learned * between(rng, 0.05, 1))
    return np.where(held > np.median(held), 1.0, 0.0) if kind < 0.8 else np.round(held * 2) + 60
