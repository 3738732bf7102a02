"""How far each running average may stray, judged from the learning rows.

A channel is one series that is watched, in units of its own spread. There are S time scales and C channels.
"""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.monitor.lines import root_mean_square

RATES = np.array([[1], [1 / 4], [1 / 12], [1 / 36]])  # the newest reading's weight in each average
FOLLOWED = 2  # the average that stands for where a channel is now
WHITE = np.sqrt(RATES / (2 - RATES))  # the spread of each average under white noise
SIGMAS = np.linspace(6.3, 5.2, len(RATES))[:, None]
TAIL = 3.0  # a heavy tail is taken to reach this many times as far past the bulk as the largest learned value
BULK = 1.7  # spreads
HOLD = 0.52  # the share of its limit at which a raised channel is let go
WANDER_ROWS = 75  # a channel needs many more independent stretches than this before its range is trusted
MOST_WANDER = 8.0


class Thresholds(NamedTuple):
    raised: Floats  # (S, C)
    held: Floats  # (S, C)
    wander: Floats  # (C,), 1 for white noise


def learn_thresholds(channels: Floats, skew: Floats, tolerance: float) -> Thresholds:
    """From held-out channels (N, C) with NaN for gaps. `skew` (C,) widens limits that face a long tail."""
    averages = np.zeros((len(channels) + 1, len(RATES), channels.shape[1]))
    for row, values in enumerate(channels):
        averages[row + 1] = averages[row]
        advance(averages[row + 1], values)
    spread = np.maximum(root_mean_square(averages[1:]), WHITE)
    tail = BULK * spread + TAIL * (np.abs(averages).max(0) - BULK * spread)
    plain = tolerance * np.maximum(SIGMAS * skew * spread, tail)
    memory = correlation_time(averages[1:, 0])
    wander = np.minimum(1 + (WANDER_ROWS * (memory - 1) + 5) / len(channels), MOST_WANDER)
    return Thresholds(plain * wander, plain * HOLD * wander**0.8, wander)


def advance(averages: Floats, values: Floats) -> None:
    """Take one reading (C,) into the averages (S, C). A gap leaves its channel as it was."""
    change = values - averages
    change *= RATES
    np.add(averages, change, out=averages, where=values == values)


def correlation_time(series: Floats) -> Floats:
    """How many rows of each series (N, C) are worth one independent row."""
    rows = len(series)
    power = np.abs(np.fft.rfft(series - series.mean(0), 2 * rows, axis=0)) ** 2
    covariance = np.fft.irfft(power, axis=0)[: rows // 2]
    correlation = covariance / np.maximum(covariance[0], 1e-12)
    until_first_zero = np.logical_and.accumulate(correlation > 0)
    return np.asarray(np.maximum(2 * (correlation * until_first_zero).sum(0) - 1, 1))
