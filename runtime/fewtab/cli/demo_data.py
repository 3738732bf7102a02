"""Generated tables for `fewtab demo` and examples/. The same seed gives the same rows."""

import numpy as np

from fewtab.arrays import Array

START = np.datetime64("2025-03-03T08:00:00")


def resin(rows: int, seed: int) -> dict[str, Array]:
    """Batches of resin: three easy readings, and the viscosity that only a lab can measure."""
    rng = np.random.default_rng(seed)
    temperature, solids, stirring = rng.uniform([30, 40, 100], [60, 60, 300], (rows, 3)).T
    viscosity = 400 * np.exp(0.035 * (solids - 50) - 0.02 * (temperature - 45) + rng.normal(0, 0.015, rows))
    return {
        "temperature": temperature.round(1),
        "solids": solids.round(1),
        "stirring": stirring.round(),
        "viscosity": viscosity.round(),
    }


def pump(rows: int, seed: int, clogs_at: int | None = None) -> dict[str, Array]:
    """A reading every ten seconds. A clog takes up to 8% of the flow, which stays within its usual range."""
    rng = np.random.default_rng(seed)
    row = np.arange(rows)
    load = 1 + 0.12 * np.sin(row / 9 + rng.uniform(0, 6)) + rng.normal(0, 0.03, rows)
    clog = 0.0 if clogs_at is None else 0.08 * np.clip((row - clogs_at + 1) / 20, 0, 1)
    return {
        "time": START + np.timedelta64(10, "s") * row,
        "speed": (1450 * load + rng.normal(0, 3, rows)).round(),
        "flow": (32 * load * (1 - clog) + rng.normal(0, 0.15, rows)).round(2),
        "pressure": (2.8 * load**2 + rng.normal(0, 0.02, rows)).round(2),
        "current": (2 + 5.5 * load**2 + rng.normal(0, 0.05, rows)).round(2),
        "vibration": (1.2 * load + rng.normal(0, 0.04, rows)).round(2),
    }
