"""Time a detector beside its peers, and measure its memory: python -m benchmarks.detection.speed"""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.detection.peers import PEERS
from fewtab import Detector
from fewtab.arrays import Floats

SHAPES = ((20, 8), (80, 8), (100_000, 8), (80, 40), (5000, 100))
BATCH = 1000
MEMORY = """
import numpy as np, fewtab
x = np.random.default_rng(0).normal(size=(5000, 100))
fewtab.Detector().fit(x).explain(x[:1000])
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def readings(rows: int, sensors: int) -> Floats:
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 3)) @ rng.normal(size=(3, sensors)) + rng.normal(0, 0.1, (rows, sensors))


def seconds(call: Callable[[], object]) -> float:
    """The least processor time of a few calls, or of one if it is slow."""
    timer = timeit.Timer(call, timer=time.process_time)
    first = timer.timeit(1)
    return min([first, *timer.repeat(min(int(0.2 / first), 50), 1)])


def main() -> None:
    print(f"{'rows':>7} {'sensors':>7}  {'':<18}{'fit, ms':>9}{'one row, us':>13}{'batch, us a row':>17}")
    for rows, sensors in SHAPES:
        x, q = np.split(readings(rows + BATCH, sensors), [rows])
        detector, peers = Detector(), {name: peer(0.01) for name, peer in PEERS.items()}
        calls = {"fewtab": (detector.fit, detector.predict)} | {
            n: (p.fit, p.verdicts) for n, p in peers.items()
        }
        for name, (fit, predict) in calls.items():
            fitting, one, batch = map(
                seconds, (partial(fit, x), partial(predict, q[:1]), partial(predict, q))
            )
            times = f"{fitting * 1e3:9.1f}{one * 1e6:13.0f}{batch / BATCH * 1e6:17.1f}"
            print(f"{rows:7} {sensors:7}  {name:<18}{times}")
    peak = int(subprocess.check_output([sys.executable, "-c", MEMORY])) / 1024
    print(f"\nThe peak memory of a process that fits 5,000 rows of 100 sensors and explains: {peak:.0f} MB")


if __name__ == "__main__":
    main()
