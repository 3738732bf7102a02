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


def tables() -> dict[str, Table]:
    new, log = numbered(resin(5, seed=2), 111), pump(240, seed=3, clogs_at=220)
    del new["viscosity"]
    return {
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
