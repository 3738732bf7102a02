"""The episodes of each suite. A table's last column is its response."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

from fewtab.arrays import Array, Floats, Indices

QUERIES = 50
SUPPORT_ROWS = (3, 5, 10, 20, 40, 80)
ROWS_A_CLASS = (1, 2, 4, 8, 16)
QUERIES_A_CLASS = 8
FORMULA_R_SQUARED = 0.95


class Episode(NamedTuple):
    group: str  # the results are averaged within a group and a size
    size: int
    table: str
    x: Floats
    y: Array
    q: Floats
    truth: Array
    variance: float = 1.0  # of the table's response


class Table(NamedTuple):
    name: str
    x: Floats
    y: Array
    rng: Generator

    def episode(self, group: str, size: int, support: Indices, queries: Indices) -> Episode:
        x, y = self.x, self.y
        return Episode(group, size, self.name, x[support], y[support], x[queries], y[queries], float(y.var()))

    def random_episode(self, group: str, rows: int) -> Episode:
        order = self.rng.permutation(len(self.y))
        return self.episode(group, rows, order[:rows], order[-QUERIES:])


def regression(folder: Path, repeats: int) -> Iterator[Episode]:
    for table in read_tables(folder):
        group = "formula tables" if is_formula(table) else "ordinary tables"
        for rows in SUPPORT_ROWS * repeats:
            if rows + QUERIES <= len(table.y):
                yield table.random_episode(group, rows)


def classification(folder: Path, repeats: int) -> Iterator[Episode]:
    for table in read_tables(folder):
        table = table._replace(y=np.unique(table.y, return_inverse=True)[1])
        for shots in ROWS_A_CLASS * repeats:
            classes = [table.rng.permutation(np.flatnonzero(table.y == code)) for code in np.unique(table.y)]
            support = np.concatenate([rows[:-QUERIES_A_CLASS][:shots] for rows in classes])
            queries = np.concatenate([rows[-QUERIES_A_CLASS:] for rows in classes])
            yield table.episode("classes", shots, support, queries)


def stress(folder: Path, repeats: int) -> Iterator[Episode]:
    """Large supports and missing cells on real tables; idle columns and extrapolation on generated ones."""
    for table in read_tables(folder):
        if len(table.y) >= 1000:
            yield from (table.random_episode("large supports", rows) for rows in (200, 950))
        holed = table._replace(x=np.where(table.rng.random(table.x.shape) < 0.2, np.nan, table.x))
        yield from (holed.random_episode("20% of cells missing", rows) for rows in (20, 80))
    for seed in range(2 * repeats):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(1000, 100))
        sparse = Table(str(seed), x, x[:, :5] @ rng.choice([-1, 1], 5) + 0.7 * rng.normal(size=1000), rng)
        yield from (
            sparse.random_episode("100 columns, of which 5 matter", rows) for rows in (20, 40, 80, 200)
        )
        x = np.sort(rng.uniform(0, 3, (300, 1)), 0)
        line = Table(str(seed), x, x[:, 0] + 0.02 * rng.normal(size=300), rng)
        for rows in (5, 20, 80):
            support, beyond = rng.permutation(100)[:rows], np.arange(100, 300, 4)
            yield line.episode("a line, followed to 3 times its span", rows, support, beyond)


def read_tables(folder: Path) -> Iterator[Table]:
    for path in sorted(folder.glob("*.csv")):
        frame, rng = pd.read_csv(path), np.random.default_rng(zlib.crc32(path.stem.encode()))
        yield Table(path.stem, frame.iloc[:, :-1].to_numpy(float), np.array(frame.iloc[:, -1].tolist()), rng)


def is_formula(table: Table) -> bool:
    """Whether, with all its rows, the other columns nearly determine the response."""
    models, folds = (
        (LinearRegression(), ExtraTreesRegressor(20, random_state=0)),
        KFold(3, shuffle=True, random_state=0),
    )
    return any(
        cross_val_score(model, table.x, table.y, cv=folds).mean() >= FORMULA_R_SQUARED for model in models
    )
