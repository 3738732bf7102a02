"""Time a detector beside its peers, and measure its memory: python -m benchmarks.detection.speed"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.detection.peers import PEERS
from benchmarks.speed import PEAK_KILOBYTES, seconds
from benchmarks.tables import markdown
from fewtab import Detector
from fewtab.arrays import Floats

SHAPES = ((20, 8), (80, 8), (100_000, 8), (80, 40), (90, 90), (5000, 100))
BATCH = 1000
WIDE_TASK = """
import numpy, fewtab
x = numpy.random.default_rng(0).normal(size=(5000, 100))
fewtab.Detector().fit(x).explain(x[:1000])
"""


def readings(rows: int, sensors: int) -> Floats:
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 3)) @ rng.normal(size=(3, sensors)) + rng.normal(0, 0.1, (rows, sensors))


def timings(rows: int, sensors: int) -> Iterator[list[str]]:
    x, q = np.split(readings(rows + BATCH, sensors), [rows])
    detector, peers = Detector(), {name: peer(0.01) for name, peer in PEERS.items()}
    calls = {name: (peer.fit, peer.verdicts) for name, peer in peers.items()}
    for name, (fit, predict) in {"fewtab": (detector.fit, detector.predict), **calls}.items():
        works = partial(fit, x), partial(predict, q[:1]), partial(predict, q)
        fitting, one, batch = (seconds(work, budget=0.1) for work in works)
        yield [
            f"{rows:,} x {sensors}",
            name,
            f"{fitting * 1e3:.1f}",
            f"{one * 1e6:.0f}",
            f"{batch / BATCH * 1e6:.1f}",
        ]


def main() -> None:
    with threadpool_limits(1):
        rows = [row for shape in SHAPES for row in timings(*shape)]
    print(markdown(["Rows x sensors", "Detector", "Fit, ms", "One row, us", "A batch, us a row"], rows))
    peak = int(subprocess.check_output([sys.executable, "-c", WIDE_TASK + PEAK_KILOBYTES])) / 1024
    print(f"A process that fits 5,000 rows of 100 sensors and explains 1,000 peaks at {peak:.0f} MB.")


if __name__ == "__main__":
    main()
