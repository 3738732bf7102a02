"""A user's table, column by column. Cells are converted only when they are asked for."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError

if TYPE_CHECKING:
    from fewtab.reading import Columns

NUMERIC = "fiub"  # numpy's dtype kinds
CONTAINERS = (list, tuple, dict, set, np.ndarray)
TIMES = (date, time, np.datetime64)


def is_gap(cell: object) -> bool:
    """None, NaN, NaT or pandas' NA."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


class Frame:
    """`columns` holds arrays, lists or series. An all-numeric array also stays whole, as `block` (N, I)."""

    def __init__(
        self, source: str, names: Sequence[str] | None, columns: Sequence[Any] | Array, rows: int
    ) -> None:
        self.source, self.columns, self.rows = source, columns, rows
        self.named = names is not None
        self.names = list(map(str, range(len(columns))) if names is None else names)
        whole = isinstance(columns, np.ndarray) and columns.dtype.kind in NUMERIC
        self.block: Array | None = np.asarray(columns).T if whole else None

    def place(self, row: int) -> str:
        return f"{self.source}, row {row} (from 0)"

    def cell(self, row: int, column: int) -> str:
        return f"{self.place(row)}, column '{self.names[column]}'"

    def type_name(self, column: int) -> str:
        """The column's type as its own library spells it, in lower case."""
        return str(getattr(self.columns[column], "dtype", "")).lower()

    def array(self, column: int) -> Array:
        cells = self.columns[column]
        array = np.fromiter(cells, object) if isinstance(cells, list | tuple) else np.asarray(cells)
        if array.ndim != 1 or array.dtype.kind == "c":
            content = "Complex data not supported" if array.ndim == 1 else "it holds several values in a cell"
            raise InputError(f"{self.source}, column '{self.names[column]}' cannot be used: {content}.")
        return array

    def values(self, column: int) -> list[Any]:
        """The cells as objects of their own type, and None for gaps."""
        array = self.array(column)
        cells = list(array) if array.dtype.kind in "mM" else array.tolist()
        if array.dtype.kind == "f" and "int" in self.type_name(column):  # nullable integers
            cells = list(self.columns[column])
        for row, cell in enumerate(cells):
            if isinstance(cell, CONTAINERS):
                raise InputError(
                    f"{self.cell(row, column)} holds a {type(cell).__name__}. Give it one value."
                )
        return [None if is_gap(cell) else cell for cell in cells]

    def texts(self, column: int) -> list[str | None]:
        cells = self.array(column).tolist()
        if set(map(type, cells)) <= {str, type(None)}:
            return list(cells)
        return [None if cell is None else _text(cell) for cell in self.values(column)]

    def numbers(self, column: int) -> tuple[Floats, Bools]:
        """The cells as numbers, and a mask of those that are neither a number nor missing."""
        array = self.array(column)
        if array.dtype.kind == "m":
            array = array / np.timedelta64(1, "s")
        if array.dtype.kind in NUMERIC or set(map(type, array)) <= {float, bool, type(None)}:
            return array.astype(np.float64), np.zeros(self.rows, bool)
        from fewtab.reading import read_numbers

        return read_numbers(self.texts(column), name=self.names[column])

    def holds_times(self, column: int) -> bool:
        array = self.array(column)
        if array.dtype.kind in NUMERIC + "mM":
            return array.dtype.kind == "M"
        if any(isinstance(cell, TIMES) and not is_gap(cell) for cell in array):
            return True
        try:
            times, stray = self.times(column)
        except InputError:  # dates, in an order that cannot be told
            return True
        return bool((~np.isnat(times)).sum() > stray.sum())

    def times(self, column: int) -> tuple[Array, Bools]:
        """The cells as times, and a mask of those that are neither a time nor missing."""
        array = self.array(column)
        if array.dtype.kind == "M":
            return array, np.zeros(self.rows, bool)
        from fewtab.reading import read_times

        return read_times(self.texts(column), name=self.names[column])


class FileFrame(Frame):
    """A table from `read_table`, which knows each row's line and how its file writes numbers."""

    def __init__(self, table: "Columns") -> None:
        super().__init__(table.source, list(table), list(table.values()), table.rows)
        self._table = table

    def place(self, row: int) -> str:
        return self._table.where(row)

    def values(self, column: int) -> list[Any]:
        return self.texts(column) if self.columns[column].dtype == object else super().values(column)

    def texts(self, column: int) -> list[str | None]:
        return list(self._table.labels(self.names[column]))

    def numbers(self, column: int) -> tuple[Floats, Bools]:
        if self.columns[column].dtype.kind in NUMERIC:
            return super().numbers(column)
        self._table.check([self.names[column]])
        return self._table.numbers(self.names[column])

    def times(self, column: int) -> tuple[Array, Bools]:
        if self.columns[column].dtype.kind == "M":
            return super().times(column)
        return self._table.times(self.names[column])


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return str(cell.total_seconds())
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
