"""The hidden causes that move a generated machine: loads, rhythms, thermostats and the weather."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from fewtab.arrays import Floats


def between(rng: Generator, low: float, high: float) -> float:
    """Evenly on a log scale."""
    return float(low * (high / low) ** rng.random())


def lagged(values: Floats, lag: float) -> Floats:
    """As a sensor with this time constant follows them, from rest at the first value."""
    if lag <= 1:
        return values
    followed: Floats = lfilter([1 / lag], [1, 1 / lag - 1], values - values[0]) + values[0]
    return followed


def wander(rng: Generator, rows: int, memory: float) -> Floats:
    """Unit variance in the long run. It forgets its past in about `memory` rows."""
    kept = 1 - 1 / max(memory, 1)
    shocks = rng.standard_normal(rows)
    shocks[1:] *= np.sqrt(1 - kept * kept)
    values: Floats = lfilter([1], [1, -kept], shocks)
    return values


def weather(rng: Generator, rows: int, memory: float) -> Floats:
    """Wandering at several time scales at once, and smooth or rough."""
    share, values = rng.uniform(0.1, 0.6), wander(rng, rows, memory)
    values = lagged(values, memory * between(rng, 0.01, 0.5)) if rng.random() < 0.5 else values
    return values + share * wander(rng, rows, memory / 8) * (rng.random() < 0.6)


def rhythm(rng: Generator, rows: int, day: float) -> Floats:
    """Days that differ in strength, perhaps with weekends, nights at rest and seasons."""
    days = np.arange(rows) / day + 7 * rng.random()
    phase = 2 * np.pi * days
    shape = np.sin(phase) + rng.normal(0, 0.4) * np.sin(2 * phase + rng.uniform(0, 6))
    if (kind := rng.random()) < 0.45:
        shape = np.maximum(shape - rng.uniform(-0.5, 0.3), 0) if kind < 0.3 else np.tanh(6 * shape) + 1
    strength = np.exp(between(rng, 0.02, 0.5) * wander(rng, rows, day * between(rng, 0.2, 4)))
    if rng.random() < 0.35:
        strength *= 1 - rng.uniform(0.2, 1) * (days % 7 >= 5)
    climate = between(rng, 0.05, 1.5) * weather(rng, rows, day * between(rng, 1, 60))
    return shape * strength + (climate if kind > 0.3 else 0)


def levels(rng: Generator, rows: int, spell: float) -> Floats:
    """Set-points that are held for a while: a few that recur, or always new ones."""
    regularity = between(rng, 0.6, 20)
    spells = np.maximum(rng.gamma(regularity, spell / regularity, int(3 * rows / spell) + 30), 1).astype(int)
    held = rng.normal(size=len(spells))
    if (kind := rng.random()) < 0.5:
        count = int(rng.integers(2, 6))
        held = rng.normal(size=count)[rng.choice(count, len(spells), p=rng.dirichlet(np.full(count, 2.0)))]
    elif kind < 0.7:
        held = np.abs(held + 2) * (np.arange(len(spells)) % 2)
    return np.resize(held.repeat(spells), rows)


def bursts(rng: Generator, rows: int, spell: float) -> Floats:
    """Use that comes now and then, and dies away."""
    starts = (rng.random(rows) < 1 / spell) * rng.lognormal(0, rng.uniform(0.1, 0.9), rows)
    starts[0] = 0
    return lagged(starts, between(rng, 1, max(spell / 6, 1.1)))


class Thermostat(NamedTuple):
    """A machine that switches on and off: its starts for each row, and its share of time on."""

    pace: Floats
    duty: Floats
    paused: Floats  # 1 in a defrost or a like pause
    heater: float  # what it draws in such a pause, where running draws 1

    @classmethod
    def draw(cls, rng: Generator, rows: int, period: float) -> "Thermostat":
        jitter, demand = between(rng, 0.02, 0.4), between(rng, 0.02, 0.4)
        demands = demand * (
            rhythm(rng, rows, period * between(rng, 5, 60))
            if rng.random() < 0.5
            else weather(rng, rows, period * between(rng, 3, 200))
        )
        pace = np.exp(jitter * wander(rng, rows, period) + rng.normal(0, 0.4) * demands) / period
        odds = rng.normal(-0.3, 0.7) + demands + jitter * wander(rng, rows, period)
        if rng.random() < 0.4:  # a door is opened now and then, which makes a run longer
            spell = period * between(rng, 2, 30)
            opened = lagged(np.where(rng.random(rows) < 1 / spell, period * between(rng, 0.3, 3), 0), period)
            pace, odds = pace * np.exp(-rng.uniform(0, 0.5) * opened), odds + opened
        paused: Floats = np.zeros(rows)
        if rng.random() < 0.45:  # and then it has to catch up
            since = (np.arange(rows) + rng.integers(rows)) % int(period * between(rng, 6, 40)) / period
            length = between(rng, 0.3, 2)
            paused, odds = (
                np.where(since < length, 1.0, 0.0),
                odds + rng.uniform(0, 6) * (since < 2.5 * length),
            )
        return cls(pace, 1 / (1 + np.exp(-odds)), paused, between(rng, 0.7, 6) * (rng.random() < 0.5))

    def changed(self, rng: Generator, where: slice, learned: int) -> tuple["Thermostat", float]:
        """With runs or rests in that span that differ from those learned, and the log of that factor."""
        pace, duty = self.pace.copy(), self.duty.copy()
        if (kind := rng.random()) < 0.25:
            duty[where] = kind < 0.125
            return self._replace(pace=pace, duty=duty), np.inf
        spells = np.log(np.array([duty, 1 - duty]).clip(1e-3) / pace)  # the lengths of runs and of rests
        varied = float(np.ptp(np.quantile(spells[:, :learned], [0.2, 0.8], axis=1), axis=0).max())
        size = max(between(rng, 0.35, 1.8), 1.2 * varied)
        ways = [(1, 0), (0, 1), (1, 1), (1, 1), (0.6, -0.6)][rng.integers(5)]
        runs, rests = np.exp(spells[:, where] + rng.choice([-size, size]) * np.array(ways)[:, None])
        pace[where], duty[where] = 1 / (runs + rests), runs / (runs + rests)
        return self._replace(pace=pace, duty=duty), size

    def running(self) -> Floats:
        on: Floats = (self.pace.cumsum() % 1 < self.duty) * (1 - self.paused)
        return on + self.heater * self.paused
