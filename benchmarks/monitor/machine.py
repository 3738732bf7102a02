"""A generated machine with any number of sensors."""

import numpy as np

from fewtab.arrays import Floats


def readings(rows: int, sensors: int, rng: np.random.Generator, curved: bool = False) -> Floats:
    """Every sensor follows one load, with noise. With `curved`, each does so along its own curve."""
    load = rng.uniform(-2, 2, (rows, 1))
    signal = np.cos(load * np.arange(1, sensors + 1) * 0.8) if curved else load
    return np.asarray(signal + 0.1 * rng.normal(size=(rows, sensors)))
