"""Time frozen tasks in C, and measure them on an emulated Cortex-M4: python -m benchmarks.freezing"""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from skl2onnx import to_onnx
from sklearn.linear_model import BayesianRidge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.detection.speed import readings
from benchmarks.freezing.cortex_m4 import HERE, run_on_cortex_m4
from benchmarks.speed import COLUMNS, ROWS, seconds
from benchmarks.tables import markdown
from fewtab import Classifier, Detector, Monitor, Regressor
from fewtab.arrays import Floats
from fewtab.model.graph import Graph
from fewtab_export.freezing.writing import Task, write_frozen

HEADER = ["Task", "Flash, kB", "Stack, kB", "Memory, kB", "Instructions a row", "On this computer, µs a row"]


def tasks(x: Floats, y: Floats) -> Iterator[tuple[str, Task]]:
    yield "Regressor, 5 x 2", Regressor().fit(x[:5, :2], y[:5])
    yield f"Regressor, {ROWS} x {COLUMNS}", Regressor().fit(x[:ROWS], y[:ROWS])
    yield f"Regressor, {len(x)} x {COLUMNS}", Regressor().fit(x, y)
    yield f"Classifier, {ROWS} x {COLUMNS}", Classifier().fit(x[:ROWS], y[:ROWS] > 0)
    yield f"Detector, {ROWS} x {COLUMNS}", Detector().fit(readings(ROWS, COLUMNS))
    for sensors in (3, 8, 20):
        yield f"Monitor, 400 x {sensors}", Monitor().fit(readings(400, sensors))


def measured(task: Task, folder: Path) -> list[str]:
    frozen = write_frozen(task, folder / "task.c").frozen
    run = run_on_cortex_m4(folder, frozen.trial.rows, bool(frozen.memory))
    frozen.trial.check(run.answers, frozen.outputs, "Cortex-M4's C")
    sources = [str(HERE / "on_host.c"), "task.c", "-lm"]
    subprocess.run(["gcc", "-O2", f"-DMONITOR={frozen.memory}", "-I.", *sources], cwd=folder, check=True)
    one_row = float(subprocess.check_output([folder / "a.out"], cwd=folder))
    sizes = [f"{size / 1000:.1f}" for size in (run.flash, run.stack, 4 * frozen.memory)]
    return [*sizes, f"{round(run.instructions, -3):,.0f}", f"{one_row * 1e6:.3g}"]


def main() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, COLUMNS))
    y = x[:, 0] + np.sin(x[:, 1]) + 0.3 * rng.normal(size=len(x))
    with TemporaryDirectory() as folder:
        print(markdown(HEADER, [[name, *measured(task, Path(folder))] for name, task in tasks(x, y)]))
    ridge, row = make_pipeline(StandardScaler(), BayesianRidge()).fit(x[:ROWS], y[:ROWS]), x[:1].astype("f4")
    peer = Graph(to_onnx(ridge, row).SerializeToString())
    print(f"BayesianRidge, exported by skl2onnx: {seconds(lambda: peer.run({'X': row})) * 1e6:.3g} µs a row")


if __name__ == "__main__":
    main()
