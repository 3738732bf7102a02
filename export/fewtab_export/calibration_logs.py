"""Generated logs of healthy machines, in time order."""

import numpy as np
from numpy.random import Generator

from fewtab.arrays import Floats
from fewtab_train.generator import log_uniform


def generate_log(rng: Generator, sensors: int, rows: int) -> Floats:
    """Sensors that follow a few hidden loads, which cycle or wander, and drift by themselves.

    No new operating mode ever starts: that is for a detector to report.
    """
    pace = float(log_uniform(rng, 5, 1000))
    loads = np.column_stack([_load(rng, rows, pace) for _ in range(rng.integers(1, 4))])
    weights = rng.normal(size=(loads.shape[1], sensors)) * (rng.random(sensors) < 0.8)
    drift = _wandering(rng, rows, pace * log_uniform(rng, 0.1, 10, sensors))
    noise = rng.standard_t(rng.choice([3, 6, 30]), (rows, sensors))
    values = loads @ weights + drift * log_uniform(rng, 0.01, 1, sensors)
    values += noise * log_uniform(rng, 0.03, 0.6) * log_uniform(rng, 0.3, 3, sensors)
    return np.column_stack([_measured(rng, column / column.std()) for column in values.T])


def _load(rng: Generator, rows: int, pace: float) -> Floats:
    if rng.random() < 0.5:
        return _wandering(rng, rows, np.array([pace]))[:, 0]
    cycles = np.arange(rows) / pace * rng.uniform(0.3, 1) + rng.random()
    wave: Floats = np.sqrt(2) * np.sin(2 * np.pi * cycles)
    return wave


def _wandering(rng: Generator, rows: int, memories: Floats) -> Floats:
    """Columns of unit variance, each of which forgets its past in about so many rows."""
    frequencies = np.fft.rfftfreq(2 * rows)[:, None]
    gain = 1 / np.hypot(1, 2 * np.pi * frequencies * memories)
    white = np.fft.rfft(rng.normal(size=(2 * rows, len(memories))), axis=0)
    return np.fft.irfft(white * gain / np.sqrt((gain**2).mean(0)), axis=0)[:rows]


def _measured(rng: Generator, z: Floats) -> Floats:
    """As it is, or skewed, coarsely rounded, or resting at a limit."""
    kind = rng.random()
    if kind < 0.2:
        skewed: Floats = np.exp(z.clip(-6, 6) * rng.uniform(0.3, 1))
        return skewed
    if kind < 0.3:
        return np.round(z * rng.uniform(0.5, 3))
    return np.maximum(z, np.quantile(z, rng.random())) if kind < 0.4 else z
