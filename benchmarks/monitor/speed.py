"""Time `Monitor.update` beside one row through scikit-learn's scaler and nearest-neighbour search:

python -m benchmarks.monitor.speed
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from benchmarks.monitor.machine import readings
from fewtab import Monitor
from fewtab.arrays import Floats

LEARN, ROWS, REPEATS = 400, 2000, 3  # a pass is long enough to include learning on


def microseconds(step: Callable[[Any], object], rows: Sequence[Any]) -> float:
    def once() -> float:
        start = time.process_time()
        for row in rows:
            step(row)
        return time.process_time() - start

    return min(once() for _ in range(REPEATS)) / len(rows) * 1e6


def neighbours(healthy: Floats) -> Callable[[Floats], object]:
    scaler = StandardScaler().fit(healthy)
    search = NearestNeighbors(n_neighbors=1).fit(scaler.transform(healthy))
    return lambda row: search.kneighbors(scaler.transform(row[None]))


def compare(title: str, sensors: int, curved: bool = False, shift: float = 0.0, named: bool = False) -> None:
    x = readings(LEARN + ROWS, sensors, np.random.default_rng(0), curved)
    x[LEARN:, 0] += shift
    rows = [dict(zip(map(str, range(sensors)), row.tolist(), strict=True)) for row in x] if named else list(x)
    start = time.process_time()
    monitor = Monitor().fit(rows[:LEARN])
    fit = time.process_time() - start
    ours, theirs = (
        microseconds(monitor.update, rows[LEARN:]),
        microseconds(neighbours(x[:LEARN]), list(x[LEARN : LEARN + 200])),
    )
    print(f"{title:<32}{ours:>10.0f}{theirs:>18.0f}{theirs / ours:>8.1f}x{fit * 1e3:>10.0f}")


def replay(rows: int = 30_000) -> float:
    """Readings for each second of processor time through the command, its start included."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        x = readings(rows, 8, np.random.default_rng(0))
        np.savetxt(log, x, "%.4f", ",", header=",".join("abcdefgh"), comments="")
        start = os.times()
        command = [sys.executable, "-m", "fewtab", "watch", str(log), "--dry-run"]
        subprocess.run(command, check=True, capture_output=True)
        return rows / (sum(os.times()[2:4]) - sum(start[2:4]))


def main() -> None:
    Monitor().fit(readings(20, 2, np.random.default_rng(0)))  # loads the model
    print(f"{'':<32}{'update, us':>10}{'scikit-learn, us':>18}{'ratio':>9}{'fit, ms':>10}")
    compare("1 sensor", 1)
    compare("8 sensors", 8)
    compare("8 sensors, as a dict", 8, named=True)
    compare("8 sensors, in alarm", 8, shift=5)
    compare("8 sensors, curved relations", 8, curved=True)
    compare("50 sensors", 50)
    compare("200 sensors", 200)
    print(f"fewtab watch on a CSV file of 8 sensors: {replay():,.0f} readings a second")


if __name__ == "__main__":
    main()
