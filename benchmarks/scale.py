"""Every estimator from tiny to large inputs, beside scikit-learn: python -m benchmarks.scale"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.neighbors import LocalOutlierFactor
from threadpoolctl import threadpool_limits

import fewtab
from benchmarks.speed import PEAK_KILOBYTES, seconds
from benchmarks.tables import markdown
from fewtab.arrays import Array


class Case(NamedTuple):
    rows: int
    columns: int
    outputs: int = 1  # responses, or classes
    queries: int = 2000


SHAPES = [
    Case(5, 1),
    Case(20, 8, queries=1_000_000),
    Case(20, 200),
    Case(256, 8),
    Case(256, 200),
    Case(5000, 8),
]
CASES = {
    "Regressor": [*SHAPES, Case(5000, 200), Case(20, 8, 25), Case(256, 8, 25)],
    "Classifier": [*(case._replace(outputs=2) for case in SHAPES), Case(50, 8, 25), Case(5000, 200, 25)],
    "Detector": [
        Case(5, 2),
        Case(20, 8),
        Case(256, 8),
        Case(5000, 8),
        Case(80, 100, queries=200),
        Case(5000, 200, queries=200),
    ],
}
WIDEST_TASK = """
import time, numpy, fewtab
x = numpy.random.default_rng(0).normal(size=(40, 2000))
fewtab.Regressor().fit(x, x[:, :1000] + x[:, 1000:]).predict(x)
print(time.process_time())
"""
PEERS: dict[str, Callable[[], Any]] = {
    "Regressor": ExtraTreesRegressor,
    "Classifier": ExtraTreesClassifier,
    "Detector": lambda: LocalOutlierFactor(4, novelty=True),
}


def responses(estimator: str, x: Array, outputs: int) -> Array | None:
    signal = np.sin(x[:, :3].sum(1, keepdims=True) + np.arange(outputs))
    if estimator == "Classifier":
        codes: Array = signal[:, 0].argsort().argsort() * outputs // len(x)
        return codes
    return None if estimator == "Detector" else signal.squeeze()


def measure(make: Callable[[], Any], x: Array, y: Array | None, q: Array) -> list[float]:
    """Milliseconds to fit, and microseconds for one row and for each row of a batch."""
    fitted = make()
    fit = seconds(lambda: fitted.fit(x, y), 0.1)
    one, batch = seconds(lambda: fitted.predict(q[:1]), 0.1), seconds(lambda: fitted.predict(q), 0.1)
    return [1e3 * fit, 1e6 * one, 1e6 * batch / len(q)]


def lines(estimator: str) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for case in CASES[estimator]:
        x, q = (rng.normal(size=(rows, case.columns)) for rows in (case.rows, case.queries))
        y = responses(estimator, x, case.outputs)
        pairs = zip(
            measure(getattr(fewtab, estimator), x, y, q), measure(PEERS[estimator], x, y, q), strict=True
        )
        yield [estimator, *case, *(" / ".join(f"{float(f'{t:.2g}'):,g}" for t in pair) for pair in pairs)]


def main() -> None:
    header = [
        "fewtab / peer",
        "Rows",
        "Columns",
        "Outputs",
        "Queries",
        "Fit, ms",
        "One row, µs",
        "Batch, µs a row",
    ]
    with threadpool_limits(1):
        print(markdown(header, (line for estimator in CASES for line in lines(estimator))))
    taken, peak = map(
        float, subprocess.check_output([sys.executable, "-c", WIDEST_TASK + PEAK_KILOBYTES]).split()
    )
    print(f"40 rows of 2,000 columns and 1,000 responses take {taken:.1f} s and {peak / 1024:.0f} MB.")


if __name__ == "__main__":
    main()
