"""What the reader and the monitor both ask of times: their seconds, which column moves, and which way."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from fewtab.arrays import Array, Floats

Key = TypeVar("Key")

UNIX = 1e8, 1e11  # seconds. Smaller numbers count from any start, and larger ones in finer units.
SAMPLED = 10_000  # rows in which the different times are counted


def moving(variety: Mapping[Key, int]) -> Key:
    """Of time columns, each with its number of different values, the first that keeps up with the rest."""
    return next(name for name, count in variety.items() if 2 * count > max(variety.values()))


def unix_seconds(times: Array) -> Floats:
    seconds: Floats = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return seconds


def counted_seconds(values: Floats) -> Floats:
    """Of times that are numbers: seconds, or Unix time in milli-, micro- or nanoseconds."""
    values = np.where(np.isfinite(values), values, np.nan)
    while (is_finer := values >= UNIX[1]).any():
        values = np.where(is_finer, values / 1000, values)
    return values


def is_falling(seconds: Floats) -> bool:
    """Whether times run backwards throughout, and not just once, as when a clock is set."""
    steps = np.diff(seconds[~np.isnan(seconds)])
    falls, rises = np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)
    return bool(falls >= 2 and falls > 4 * rises)
