"""Alarms, reading by reading, on the Skoltech pump benchmark and on Tennessee Eastman:

python -m benchmarks.monitor.streams FOLDER

FOLDER holds skab/, as published, and tep/: tep_normal.csv and the faulty runs, each with `label` last.
"""

import copy
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.monitor.switched_off import network_off
from fewtab import Monitor
from fewtab.arrays import Bools, Floats


def alarms(monitor: Monitor, rows: Floats) -> Bools:
    fresh = copy.deepcopy(monitor)
    return np.array([fresh.update(row).alarm for row in rows])


def pooled(raised: list[Bools], faulty: list[Bools]) -> str:
    alarm, truth = np.concatenate(raised), np.concatenate(faulty)
    f1 = 2 * (alarm & truth).sum() / (alarm.sum() + truth.sum())
    return f"F1 {f1:.3f}, caught {alarm[truth].mean():.1%}, false alarms {alarm[~truth].mean():.1%}"


def skab(folder: Path) -> None:
    """Its own protocol: learn each file's first 400 rows, and pool the rest."""
    raised, faulty = [], []
    for path in sorted(folder.glob("*/*.csv")):
        log = pd.read_csv(path, sep=";")
        x = log.iloc[:, 1:9].to_numpy(float)
        alarm = alarms(Monitor().fit(x[:400]), x[400:])
        if "anomaly" in log:
            raised.append(alarm)
            faulty.append(log["anomaly"].to_numpy()[400:] > 0)
        else:
            print(f"SKAB, healthy run: {alarm.mean():.1%} in alarm")
    print(f"SKAB: {pooled(raised, faulty)}")


def tennessee_eastman(folder: Path) -> None:
    """Learn 500 healthy rows. Each faulty run is followed by 200 healthy rows, of which 100 count."""
    logs = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    learn, healthy = np.split(logs.pop("tep_normal").iloc[:, :-1].to_numpy(float), [500])
    monitor = Monitor().fit(learn)
    runs = [alarms(monitor, np.r_[log.iloc[:, :-1].to_numpy(float), healthy[:200]]) for log in logs.values()]
    faulty = [log["label"].to_numpy() != "normal" for log in logs.values()]
    print(f"Tennessee Eastman, healthy run: {alarms(monitor, healthy).mean():.1%} in alarm")
    print(f"Tennessee Eastman: {pooled([run[:-200] for run in runs], faulty)}", end="")
    print(f", still alarming {np.mean([run[-100:] for run in runs]):.1%}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    skab(folder / "skab")
    tennessee_eastman(folder / "tep")
    print("With the network switched off:")
    with network_off():
        skab(folder / "skab")
        tennessee_eastman(folder / "tep")


if __name__ == "__main__":
    main()
