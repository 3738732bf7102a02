"""Times `fewtab predict` from file to file, beside scripts that do the same job with scikit-learn.

python -m benchmarks.cli_speed [--rows 1000000] [--repeats 2]
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.tables import markdown

SUPPORT_ROWS, SENSORS, BLOCK = 20, 8, 10_000

# Bayesian ridge is scikit-learn's cheapest model with intervals.
PEER = """
import sys, {library} as frames
from sklearn.linear_model import BayesianRidge
support, query = frames.read_csv("support.csv"), frames.read_csv(sys.argv[1])
names = [name for name in support.columns if name not in ("time", "y")]
model = BayesianRidge().fit(support[names].to_numpy(), support["y"].to_numpy())
mean, spread = model.predict(query[names].to_numpy(), return_std=True)
added = dict(y=mean, y_low=mean - 1.645 * spread, y_high=mean + 1.645 * spread)
{write}
"""
PEERS = {
    "pandas": "query.assign(**added).to_csv(sys.stdout, index=False)",
    "polars": "query.with_columns(**added).write_csv(sys.stdout.buffer)",
}
FEWTAB = ["-m", "fewtab", "predict"]
JOBS = {
    "fewtab predict": [*FEWTAB, "--target", "y", "support.csv"],
    "fewtab predict --json": [*FEWTAB, "--json", "--target", "y", "support.csv"],
    "fewtab predict, a saved detector": [*FEWTAB, "detector.fewtab"],
    **{f"{name} + scikit-learn": ["-c", PEER.format(library=name, write=PEERS[name])] for name in PEERS},
    "importing numpy and onnxruntime": ["-c", "import numpy, onnxruntime"],
}
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")


def write_log(path: Path, rows: int, labelled: bool) -> None:
    """In blocks, because a child's peak memory starts from its parent's."""
    rng = np.random.default_rng(rows)
    with path.open("w") as file:
        print("time", *(f"s{at}" for at in range(SENSORS)), *["y"] * labelled, sep=",", file=file)
        for start in range(0, rows, BLOCK):
            x = rng.normal(size=(min(BLOCK, rows - start), SENSORS))
            cells = np.column_stack([x, x[:, 0] + np.sin(x[:, 1])]) if labelled else x
            times = (np.datetime64("2025-01-01T00:00:00") + start + np.arange(len(x))).astype(str).tolist()
            line = "%s" + ",%.3f" * cells.shape[1] + "\n"
            file.writelines(line % (stamp, *row) for stamp, row in zip(times, cells.tolist(), strict=True))


def run(arguments: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak megabytes, on one thread."""
    settings = os.environ | dict.fromkeys([*THREADS, "ORT_DISABLE_TELEMETRY"], "1")
    settings.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    with (folder / "out").open("wb") as out, (folder / "log").open("wb") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=settings, stdout=out, stderr=log
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise click.ClickException((folder / "log").read_text())
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@click.command()
@click.option("--rows", default=1_000_000, show_default=True, help="Rows of the large query.")
@click.option("--repeats", default=2, show_default=True, help="The best of so many runs is reported.")
def main(rows: int, repeats: int) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_log(folder / "support.csv", SUPPORT_ROWS, labelled=True)
        run(["-m", "fewtab", "fit", "support.csv", "--ignore", "y", "-o", "detector.fewtab"], folder)
        lines = []
        for size in 1, rows:
            write_log(folder / "query.csv", size, labelled=False)
            for job, arguments in list(JOBS.items())[: None if size == 1 else -1]:
                wall, cpu, peak = np.min([run([*arguments, "query.csv"], folder) for _ in range(repeats)], 0)
                lines.append([job, f"{size:,}", f"{wall:.2f}", f"{cpu:.2f}", f"{peak:.0f}"])
    print(markdown(["Job", "Query rows", "Seconds", "CPU seconds", "Peak MB"], lines))


if __name__ == "__main__":
    main()
