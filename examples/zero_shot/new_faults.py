"""Name pump faults that have never happened, from descriptions of them. All the data is generated.

python examples/zero_shot/new_faults.py                  uses the bundle beside this file
python examples/zero_shot/new_faults.py --tables FOLDER  also writes the tables that it was trained on
"""

import argparse
import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import fewtab

BUNDLE = Path(__file__).with_name("bundle")
SIGNS = ("shakes", "rubs", "leaks", "blocks", "bubbles", "electrical")
SEEN = {
    "healthy": (),
    "unbalance": ("shakes",),
    "dry bearing": ("rubs",),
    "loose flange": ("leaks",),
    "closed valve": ("blocks",),
    "air in the fluid": ("bubbles",),
    "low voltage": ("electrical",),
    "bent shaft": ("shakes", "rubs"),
    "cavitation": ("shakes", "bubbles"),
    "suction leak": ("leaks", "bubbles"),
    "rag in the impeller": ("shakes", "blocks"),
    "rotor rub": ("rubs", "electrical"),
    "cracked casing": ("shakes", "leaks"),
    "sand": ("rubs", "blocks"),
}
NEW = {
    "worn seal": ("rubs", "leaks"),
    "clogged strainer": ("blocks", "bubbles"),
    "broken rotor bar": ("shakes", "electrical"),
}
# A sensor's healthy value, its noise, and how far the load and then each of SIGNS moves it, in noises.
SENSORS = {
    "vibration": (2.5, 0.15, [1, 5, 1.5, 0, 0, 2, 1]),
    "temperature": (55, 1.2, [1, 0, 5, 0, 1, 0, 2]),
    "flow": (120, 2.0, [2, 0, 0, -2, -5, -2, -1]),
    "pressure": (4.2, 0.05, [1, 0, 0, -5, 3, -2, -1]),
    "current": (18, 0.2, [2, 0, 2, 0, -2, -1, 5]),
    "sound": (72, 0.8, [1, 2, 2, 1, 0, 5, 0]),
}

Faults = Mapping[str, Sequence[str]]
Table = dict[str, Any]


def describe(faults: Faults) -> Table:
    return {"fault": list(faults)} | {sign: [int(sign in has) for has in faults.values()] for sign in SIGNS}


def record(faults: Faults, rows_each: int, seed: int) -> Table:
    """Readings during each fault, which has quirks of its own that its description does not tell."""
    rng = np.random.default_rng(seed)
    signs = np.repeat([[sign in has for sign in SIGNS] for has in faults.values()], rows_each, 0)
    quirks = [np.random.default_rng(list(name.encode())).normal(0, 1, len(SENSORS)) for name in faults]
    causes = np.column_stack([rng.normal(size=len(signs)), signs * rng.uniform(0.6, 1.4, signs.shape)])
    table: Table = {}
    for (sensor, (usual, noise, effects)), quirk in zip(SENSORS.items(), np.transpose(quirks), strict=True):
        shift = causes @ effects + quirk.repeat(rows_each) + rng.normal(size=len(signs))
        table[sensor] = (usual + noise * shift).round(2)
    return table | {"fault": np.repeat(list(faults), rows_each)}


def write_tables(folder: Path, tables: Mapping[str, Table]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([list(table), *zip(*table.values(), strict=True)])


def report(what: str, answers: Iterable[str], readings: Table) -> None:
    print(f"{np.mean(readings['fault'] == answers):4.0%} right: {what}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    parser.add_argument("--bundle", type=Path, default=BUNDLE)
    given = parser.parse_args()
    readings, of_old, labelled = record(NEW, 100, seed=1), record(SEEN, 20, seed=2), record(NEW, 4, seed=3)
    if given.tables:
        training = {"rows": record(SEEN, 25, seed=0), "faults": describe(SEEN)}
        write_tables(
            given.tables, training | {"new": describe(NEW), "readings": readings, "labelled": labelled}
        )

    model = fewtab.ZeroShot(given.bundle)
    new, every = model.describe(describe(NEW)), model.describe(describe(NEW), with_old=True)
    print(f"Generated data. Trained on {len(model.old_tasks)} states; never seen: {', '.join(NEW)}.")
    report("new faults, among the 3 new", new.classify(readings), readings)
    report(f"new faults, among all {len(every.names)}", every.classify(readings), readings)
    report(f"old states, among all {len(every.names)}", every.classify(of_old), of_old)
    taught = new.with_examples(labelled, labelled["fault"])
    report("new faults, among the 3 new, after 4 labelled rows of each", taught.classify(readings), readings)


if __name__ == "__main__":
    main()
