"""Whole logs of real machines, with the monitor and with its network switched off:

python -m benchmarks.monitor.plant FOLDER

FOLDER holds gzipped logs with a column `label`, and index.csv with their `file`, `family` and `learn_rows`.
Figures are averaged over a family's logs, and then over the families.
"""

import tempfile
from pathlib import Path

import click
import pandas as pd

from benchmarks.monitor.switched_off import network_off
from fewtab import read_table
from fewtab.evaluation.monitors import replay

WATCHED = 12_000  # rows of each log, at most


def figures(folder: Path, model: str | None) -> pd.DataFrame:
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for entry in pd.read_csv(folder / "index.csv").itertuples():
            path = Path(scratch, "log.csv")
            pd.read_csv(folder / entry.file, nrows=entry.learn_rows + WATCHED).to_csv(path, index=False)
            result = replay(model, read_table(path), "label", entry.learn_rows)
            found[entry.family, entry.file] = result._asdict()
    families = pd.DataFrame(found).T.astype(float).groupby(level=0).mean()
    return pd.concat([families, families.mean().to_frame("all").T])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", help="A monitor's bundle.  [default: the shipped one]")
def main(folder: Path, model: str | None) -> None:
    print(figures(folder, model).round(3).to_string())
    with network_off():
        print("\nWith the network switched off:", figures(folder, model).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
