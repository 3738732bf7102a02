import numpy as np
import pytest


class Pump:
    """Flow, pressure and power follow a hidden load. Vibration and temperature follow nothing."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def at(self, load):
        noise = self.rng.normal(size=(5, len(load)))
        return {
            "flow": 50 + 10 * load + 0.3 * noise[0],
            "pressure": 4 - 0.5 * load + 0.02 * noise[1],
            "power": 900 + 100 * load + 4 * noise[2],
            "vibration": 2 + 0.1 * noise[3],
            "temperature": 60 + noise[4],
        }

    def __call__(self, rows):
        return self.at(self.rng.normal(size=rows))


@pytest.fixture
def pump():
    return Pump()
