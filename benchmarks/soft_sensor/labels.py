"""The error from chosen rows, beside random ones: python -m benchmarks.soft_sensor.labels FOLDER"""

import time
import tracemalloc
import warnings
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.accuracy import peers
from benchmarks.accuracy.scores import SOLVED
from benchmarks.accuracy.suites import QUERIES, Table, is_formula, read_tables
from benchmarks.tables import markdown
from fewtab import Regressor

SIZES, POOL, LARGE_POOL = (5, 10, 20, 40), 300, 100_000


def errors(table: Table) -> Iterator[tuple[str, str, int, float]]:
    """How the rows were picked, the method, the size, and the squared error as a share of the variance."""
    order, x, y = table.rng.permutation(len(table.y)), table.x, table.y.astype(float)
    queries, pool = order[-QUERIES:], order[:-QUERIES][:POOL]
    left, chosen, model = pool, pool[:0], Regressor()
    for size in SIZES:
        picked = model.suggest(x[left], size - len(chosen))
        left, chosen = np.delete(left, picked), np.r_[chosen, left[picked]]
        model.fit(x[chosen], y[chosen])
    picks = [("chosen", chosen[:size]) for size in SIZES] + [("random", pool[:size]) for size in (*SIZES, 80)]
    for way, rows in picks:
        answers = {name: mean for name, (mean, _) in peers.regress(x[rows], y[rows], x[queries]).items()}
        answers["fewtab"] = Regressor().fit(x[rows], y[rows]).predict(x[queries])
        for name, mean in answers.items():
            yield way, name, len(rows), float(np.mean((mean - y[queries]) ** 2) / y.var())


def large_pool() -> str:
    x = np.random.default_rng(0).normal(size=(LARGE_POOL, 20))
    fitted, rows = Regressor().fit(x[:30], np.sin(x[:30, 0]) + x[:30, 1]), []
    for name, model, goal in (("first", Regressor(), False), ("next", fitted, False), ("best", fitted, True)):
        start = time.process_time()
        model.suggest(x, 20, maximise=goal)
        seconds = time.process_time() - start
        tracemalloc.start()
        model.suggest(x, 20, maximise=goal)
        rows.append([name, f"{seconds:.2f}", tracemalloc.get_traced_memory()[1] >> 20])
        tracemalloc.stop()
    return markdown([f"20 of {LARGE_POOL:,} rows", "seconds", "MB"], rows)


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--repeats", default=5)
def main(folder: Path, repeats: int) -> None:
    print(large_pool(), flush=True)
    warnings.simplefilter("ignore")
    tables = [
        table for table in read_tables(folder) if len(table.y) >= QUERIES + 80 and not is_formula(table)
    ]
    found = [(table.name, *row) for table in tables * repeats for row in errors(table)]
    keys = ["rows", "method", "size"]
    by_table = (
        pd.DataFrame(found, columns=["table", *keys, "error"]).groupby([*keys, "table"])["error"].mean()
    )
    each = np.exp(np.log(by_table.clip(lower=SOLVED)).groupby(keys).mean()).unstack()  # as for the accuracy
    is_peer = each.index.get_level_values("method") != "fewtab"
    both = {"fewtab": each[~is_peer].droplevel("method"), "best peer": each[is_peer].groupby("rows").min()}
    print(f"{len(tables)} ordinary tables", pd.concat(both).round(3), sep="\n")


if __name__ == "__main__":
    main()
