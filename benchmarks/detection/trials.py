"""One trial of every detector on the same rows, and the table of many."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.detection.peers import PEERS
from fewtab import Detector
from fewtab.arrays import Bools, Floats
from fewtab.evaluation.detectors import auroc
from fewtab.sensors.roles import is_faulty

RATE = 0.05


class Trial(NamedTuple):
    table: str
    size: int  # the heading of its column in the results
    x: Floats
    marked: Bools | None  # which rows of x are labelled as faults
    healthy: Floats
    faulty: Floats


def labelled_tables(paths: Iterable[Path]) -> Iterator[tuple[str, Floats, Bools]]:
    """Each CSV file's name, readings and faulty rows. Its last column is the label."""
    for path in sorted(paths):
        frame = pd.read_csv(path)
        yield path.stem, frame.iloc[:, :-1].to_numpy(float), is_faulty(frame.iloc[:, -1].to_numpy())


def report(trials: Iterable[Trial], heading: str) -> None:
    """Print each figure by detector and size, averaged over each table's trials and then over the tables."""
    results = pd.DataFrame([row for trial in trials for row in _figures(trial)])
    means = (
        results.groupby(["detector", "size", "table"], sort=False).mean().groupby(level=[0, 1], sort=False)
    )
    for figure, values in means.mean().items():
        table = values.unstack(sort=False).to_string(float_format="{:.3f}".format, index_names=False)
        print(f"\n{figure}, by {heading} ({results.table.nunique()} tables)\n{table}")


def _figures(trial: Trial) -> Iterator[dict[str, object]]:
    q, count = np.concatenate([trial.healthy, trial.faulty]), len(trial.healthy)
    ours = Detector(RATE).fit(trial.x, trial.marked).explain(q)
    verdicts = {"fewtab": (ours.score, ours.anomaly)}
    for name in ("nearest neighbour", "Mahalanobis"):
        verdicts[name] = PEERS[name](RATE).fit(trial.x, trial.marked).verdicts(q)
    for name, (scores, alarms) in verdicts.items():
        yield {
            "detector": name,
            "size": trial.size,
            "table": trial.table,
            "AUROC": auroc(scores[:count], scores[count:]),
            f"false alarms when {RATE:.0%} is asked for": alarms[:count].mean(),
            "faults caught": alarms[count:].mean(),
        }
