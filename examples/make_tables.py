"""Writes the example tables beside this file. All are generated: `python examples/make_tables.py`."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fewtab.arrays import Array
from fewtab.cli.demo_data import pump, resin

Table = Mapping[str, Array]
VIBRATIONS = {"good": (1.2, 3.0, 48), "imbalance": (3.6, 3.1, 51), "worn": (2.2, 5.8, 62)}


def numbered(table: Table, first: int) -> dict[str, Array]:
    return {"batch": np.array([f"B-{first + row}" for row in range(len(table["solids"]))]), **table}


def bearings(labelled: int, unlabelled: int) -> Table:
    """Support and queries in one table: the last rows have no condition."""
    rng = np.random.default_rng(4)
    conditions = np.resize(list(VIBRATIONS), labelled + unlabelled)
    typical = np.array([VIBRATIONS[condition] for condition in conditions])
    velocity, kurtosis, temperature = rng.normal(typical, [0.3, 0.4, 3]).round(1).T
    conditions[labelled:] = ""
    return {"velocity": velocity, "kurtosis": kurtosis, "temperature": temperature, "condition": conditions}


def distillation(rows: int = 720, delay: int = 4) -> tuple[Table, Table]:
    """A column's log, every ten minutes, and lab samples of a purity that follows it 40 minutes later."""
    rng = np.random.default_rng(6)
    smooth = np.array(
        [np.convolve(rng.normal(size=rows + 11), np.hanning(12), "valid") / 2 for _ in range(4)]
    )
    feed, reflux, temperature, pressure = (smooth.T * [2, 0.15, 0.8, 0.03] + [40, 3, 78, 1.2]).round(2).T
    impurity = np.exp(0.3 * smooth[0] - 0.4 * smooth[1] + 0.5 * smooth[2] + rng.normal(0, 0.04, rows))
    times, sampled = np.datetime64("2025-03-03T00:00") + 10 * np.arange(rows), np.arange(24, rows, 24)
    log = {"time": times, "feed": feed, "reflux": reflux, "temperature": temperature, "pressure": pressure}
    taken = times[sampled] + rng.integers(1, 10, len(sampled))
    return log, {"time": taken, "purity": (100 - impurity[sampled - delay]).round(2)}


def tables() -> dict[str, Table]:
    new, log = numbered(resin(5, seed=2), 111), pump(240, seed=3, clogs_at=220)
    del new["viscosity"]
    column, samples = distillation()
    return {
        "column": column,
        "samples": samples,
        "lab": numbered(resin(10, seed=1), 101),
        "new": new,
        "history": resin(150, seed=5),
        "bearings": bearings(9, 3),
        "pump_healthy": {name: cells[:200] for name, cells in log.items()},
        "pump_today": {name: cells[200:] for name, cells in log.items()},
    }


def main() -> None:
    for name, table in tables().items():
        columns = [
            [f"{cell:g}" if cells.dtype == float else cell for cell in cells] for cells in table.values()
        ]
        with Path(__file__).with_name(f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([table, *zip(*columns, strict=True)])


if __name__ == "__main__":
    main()
