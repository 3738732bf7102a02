"""Score `read_table` on real logger exports: python -m benchmarks.reading_exports FOLDER INDEX.csv

The index has a line for each file, with its `rows` and, as JSON lists, the `numeric_positions` of its columns
of numbers and their `column_sums`.
"""

import csv
import json
from collections import Counter
from pathlib import Path

import click
import numpy as np

from fewtab import FewtabError, read_table


def judge(path: Path, expected: dict[str, str]) -> tuple[str, str]:
    """Right, refused or misread, and why."""
    try:
        table = read_table(path)
    except FewtabError as error:
        return "refused", str(error)
    if table.rows != int(expected["rows"]):
        return "misread", f"{table.rows} rows, not {expected['rows']}"
    columns = list(table.values())
    positions, sums = json.loads(expected["numeric_positions"]), json.loads(expected["column_sums"])
    for at, total in zip(positions, sums, strict=True):
        numeric = at < len(columns) and columns[at].dtype == np.float64
        if not numeric or not np.isclose(np.nansum(columns[at]), total, rtol=1e-8):
            return "misread", f"column {at + 1} does not sum to {total}"
    return "right", f"{table.rows} rows, {len(sums)} sums"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("index", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(folder: Path, index: Path) -> None:
    verdicts = Counter({"right": 0, "refused": 0, "misread": 0})
    with index.open(encoding="utf-8", newline="") as file:
        for expected in csv.DictReader(file):
            verdict, reason = judge(folder / expected["file"], expected)
            verdicts[verdict] += 1
            print(f"{expected['file']:30}{verdict:9}{reason}")
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))


if __name__ == "__main__":
    main()
