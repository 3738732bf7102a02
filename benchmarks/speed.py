"""Time and memory through the public API on one thread, beside scikit-learn: python -m benchmarks.speed"""

import os
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable

import numpy as np
from skl2onnx import to_onnx
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import BayesianRidge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fewtab
from benchmarks.accuracy.peers import gaussian_process
from benchmarks.tables import markdown
from fewtab.model.graph import Graph

ROWS, COLUMNS, BATCH = 20, 8, 10_000
IMPORTS = "import numpy, onnxruntime"
FIRST_PREDICTION = """
import numpy, fewtab
x = numpy.sin(numpy.arange(160.0) ** 2).reshape(20, 8)
fewtab.Regressor().fit(x, x[:, 0] * x[:, 1]).predict(x[:1])
"""
PEAK_KILOBYTES = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The fastest call, of as many as fit in `budget` seconds."""
    first = timeit.timeit(work, number=1)
    return min(first, *timeit.repeat(work, number=1, repeat=int(budget / first) + 1))


def fresh_process(program: str) -> tuple[float, float]:
    """The shortest time in seconds, and the peak memory in MB (Linux only)."""
    environment, runs = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}, []
    for _ in range(15):
        start = time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-c", program + PEAK_KILOBYTES], env=environment)
        runs.append((time.perf_counter() - start, int(peak) / 1024))
    return min(runs)


def calls() -> list[list[str]]:
    rng = np.random.default_rng(0)
    x, q = rng.normal(size=(ROWS, COLUMNS)), rng.normal(size=(BATCH, COLUMNS))
    y, row = x[:, 0] + np.sin(x[:, 1]) + 0.3 * rng.normal(size=ROWS), q[:1]
    makers = {
        "fewtab": fewtab.Regressor,
        "scaler + BayesianRidge": lambda: make_pipeline(StandardScaler(), BayesianRidge()),
        "ExtraTrees": ExtraTreesRegressor,
        "Gaussian process": lambda: gaussian_process(COLUMNS),
    }

    def times(make: Callable[[], fewtab.Regressor]) -> list[float]:
        predict = make().fit(x, y).predict
        return [
            seconds(lambda: make().fit(x, y)),
            seconds(lambda: predict(row)),
            seconds(lambda: predict(q)) / BATCH,
        ]

    results = {name: times(make) for name, make in makers.items()}
    floor = Graph(
        to_onnx(makers["scaler + BayesianRidge"]().fit(x, y), x.astype(np.float32)).SerializeToString()
    )
    one, many = (seconds(lambda rows=rows: floor.run({"X": rows.astype(np.float32)})) for rows in (row, q))  # type: ignore[misc]
    results["that BayesianRidge in ONNX"] = [np.nan, one, many / BATCH]
    return [[name, *map(_beside, figures, results["fewtab"])] for name, figures in results.items()]


def _beside(theirs: float, ours: float) -> str:
    if np.isnan(theirs):
        return "cannot"
    figure = f"{float(f'{theirs * 1e6:.3g}'):,g} µs"
    return figure if theirs == ours else f"{figure} ({theirs / ours:.3g}x)"


def main() -> None:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print(markdown(["", "Fit", "One row", "A batch, per row"], calls()))
    (bare, bare_peak), (first, peak) = fresh_process(IMPORTS), fresh_process(FIRST_PREDICTION)
    rows = [
        [f"`{IMPORTS}`", f"{bare * 1e3:.0f} ms", f"{bare_peak:.0f} MB"],
        ["fewtab's first prediction", f"{first * 1e3:.0f} ms ({first / bare:.2f}x)", f"{peak:.0f} MB"],
    ]
    print(markdown(["A fresh process", "Time", "Peak memory"], rows))


if __name__ == "__main__":
    main()
