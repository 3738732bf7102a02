"""Tables made ready for drawing episodes: standardised, one-hot encoded, and indexed by class."""

from functools import cached_property

import numpy as np

from fewtab.arrays import Indices
from fewtab.scaling import Scale
from fewtab_train.table import Table

_MOST_LEVELS = 12  # a numeric column with no more distinct values than this may serve as classes
_LEAST_CLASS_ROWS = 4


class Prepared:
    """`cells` (rows, width) has columns of unit variance; `origin` (width,) is each one's table column."""

    def __init__(self, table: Table) -> None:
        self.table = table
        values, self.origin = table.values, np.arange(table.values.shape[1])
        for column in sorted(table.categorical):
            codes = table.values[:, column, None]
            one_hot = np.where(np.isnan(codes), np.nan, codes == np.unique(codes[~np.isnan(codes)]))
            others = self.origin != column
            values = np.hstack([values[:, others], one_hot])
            self.origin = np.concatenate([self.origin[others], np.full(one_hot.shape[1], column)])
        scale = Scale(values)
        self.cells = scale.standardise(values)
        self.rows, self.width = values.shape
        numeric = scale.varies & np.array([column not in table.categorical for column in self.origin])
        named = True if table.response is None else self.origin == table.response
        self.numeric_responses = np.flatnonzero(numeric & named)  # positions in `cells`

    @cached_property
    def class_responses(self) -> dict[int, list[Indices]]:
        """For each table column that can be a categorical response, the rows of each of its classes."""
        table, found = self.table, {}
        for column in range(table.values.shape[1]) if table.response is None else [table.response]:
            values = table.values[:, column]
            levels = np.unique(values[~np.isnan(values)])
            if column in table.categorical or len(levels) <= _MOST_LEVELS:
                classes = [np.flatnonzero(values == level) for level in levels]
                found[column] = [rows for rows in classes if len(rows) >= _LEAST_CLASS_ROWS]
        return {column: classes for column, classes in found.items() if len(classes) > 1}
