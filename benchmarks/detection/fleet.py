"""Fleet training's gain on machines left out: python -m benchmarks.detection.fleet FOLDER RUNS"""

import subprocess
import sys
from pathlib import Path

import click

from fewtab import read_table
from fewtab.evaluation.detectors import Comparison, compare

FOLDS = 2


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("runs", type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", default=200, help="Steps of fine-tuning for each fold.")
def main(folder: Path, runs: Path, steps: int) -> None:
    """Fine-tune on half of FOLDER's logs, compare on the others, and swap. 'label' marks the faults."""
    logs = sorted(folder.glob("*.csv"))
    bundles = [_trained(folder, logs[fold::FOLDS], runs / f"fold-{fold}", steps) for fold in range(FOLDS)]
    for rows in (10, 80):
        folds = [
            compare(
                ["default", bundle], [(log.stem, read_table(log)) for log in logs[fold::FOLDS]], "label", rows
            )
            for fold, bundle in enumerate(bundles)
        ]
        print(f"\nAUROC from {rows} consecutive rows: the default model, then the fleet's")
        _show(Comparison(["default", "fleet"], [machine for fold in folds for machine in fold.machines], {}))


def _trained(folder: Path, left_out: list[Path], run: Path, steps: int) -> Path:
    holdout = [word for log in left_out for word in ("--holdout", log.name)]
    _fewtab("train", folder, "--label", "label", "--from", "default", "--steps", steps, *holdout, "-o", run)
    _fewtab("export", run, "-o", run / "bundle")
    return run / "bundle"


def _fewtab(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "fewtab", *map(str, arguments)], check=True)


def _show(comparison: Comparison) -> None:
    for name, figures in sorted(comparison.machines):
        if any(each.trained_on for each in figures):
            raise click.ClickException(f"A model was trained on {name}.")
        print(f"{name:<20}" + "".join(f"{each.auroc:8.3f}" for each in figures))
    (gain,) = comparison.differences
    print(f"Gain: {gain.mean:+.4f}, 95% interval {gain.low:+.4f} to {gain.high:+.4f}: {gain.verdict}")


if __name__ == "__main__":
    main()
