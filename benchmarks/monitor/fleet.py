"""What fine-tuning on some machines of a fleet gains on the others:

python -m benchmarks.monitor.fleet RUNS LOG...

The logs have a column `label`. The monitor is tuned on every other one and compared on the rest, and then the
halves swap. For a fair figure, `--start` names a monitor that was trained on none of them.
"""

import subprocess
import sys
from pathlib import Path

import click
import numpy as np

from fewtab import read_table
from fewtab.evaluation.monitors import Replay, compare_monitors, differences


def fewtab(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "fewtab", *map(str, words)], check=True)


@click.command(help=__doc__)
@click.argument("runs", type=click.Path(file_okay=False, path_type=Path))
@click.argument("logs", nargs=-1, required=True)
@click.option("--start", default="monitor", show_default=True, help="A shipped monitor or a run.")
@click.option("--rows", default=1000, show_default=True, help="Healthy rows that each machine learns from.")
@click.option("--steps", default=400, show_default=True)
def main(runs: Path, logs: tuple[str, ...], start: str, rows: int, steps: int) -> None:
    fewtab("export", start, "-o", runs / "start")
    replays: dict[str, list[Replay]] = {}
    for half in (0, 1):
        run, bundle = runs / f"run-{half}", runs / f"bundle-{half}"
        options = "--from", start, "--label", "label", "--steps", steps
        fewtab("train", *logs[half::2], "generated", *options, "-o", run)
        fewtab("export", run, "-o", bundle)
        replays |= compare_monitors(
            [runs / "start", bundle], map(read_table, logs[1 - half :: 2]), "label", rows
        )
    for figure in Replay._fields[:-1]:
        pairs = [[getattr(each, figure) for each in log] for log in replays.values()]
        for gain in differences(["start", "tuned"], replays.values(), figure):
            before, after = np.nanmean(pairs, 0)
            print(f"{figure:<22}{before:8.3f}{after:8.3f}   95% interval {gain.low:+.3f} to {gain.high:+.3f}")


if __name__ == "__main__":
    main()
