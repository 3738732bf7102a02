"""A short cut to the matrix, in microseconds, for numeric arrays and for rows of plain cells."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.cells import MissingCodes
from fewtab.schema.column import WORDS, Column
from fewtab.schema.frame import NUMERIC
from fewtab.schema.matching import by_name

Picker = Callable[[Any], Sequence[Any]]

_NUMBERS = {float, int, bool, np.float64, type(None)}
_FEW_ROWS = 32  # up to here, a data frame gives its rows faster than its columns


class PlainTables:
    """Gives what Schema's general path would, or None. It leaves every error to that path."""

    def __init__(self, columns: Sequence[Column], named: bool, codes: MissingCodes) -> None:
        used = [column for column in columns if column.used]
        self._columns, self._named, self._width = tuple(columns), named, len(columns)
        self._positions = [position for position, column in enumerate(columns) if column.used]
        self._by_name, self._by_position = _picker([c.name for c in used]), _picker(self._positions)
        self._numeric = all(column.kind == "number" for column in used)
        self._patterns = [_patterns(column) for column in used]
        self._codes = codes if codes.numbers else None
        hides_one_hot = not self._numeric and bool({0, 1} & set(codes.numbers))
        self._takes_rows = not hides_one_hot and all(column.kind != "seconds" for column in used)

    def matrix(self, X: Any) -> Floats | None:
        try:
            x = self._of_array(X) if type(X) is np.ndarray else self._of_rows(X)
        except (KeyError, ValueError, TypeError, OverflowError, StopIteration):
            return None
        if x is not None and self._codes is not None:
            x = self._codes.blank(x)
        return None if x is None or 1 in np.isinf(x).tobytes() else x  # the quickest `any` for one row

    def _of_array(self, X: Array) -> Floats | None:
        if not self._numeric or X.ndim != 2 or X.shape[1] != self._width or X.dtype.kind not in NUMERIC:
            return None
        return np.asarray(X if len(self._positions) == self._width else X.take(self._positions, 1), float)

    def _of_rows(self, X: Any) -> Floats | None:
        if type(X) is dict and not getattr(next(iter(X.values())), "ndim", 0):
            x = np.array([self._cells(X)])
            if x.ndim == 3 and set(map(type, X.values())) == {list}:  # columns, not one row
                x = x[0].T
        else:
            x = np.array([self._cells(row) for row in (X if type(X) is list else _records(X))])
        return np.asarray(x, float) if self._takes_rows and x.ndim == 2 and _is_plain(x) else None

    def _cells(self, row: Any) -> Sequence[Any]:
        if type(row) is dict and self._named:
            try:
                cells = self._by_name(row)
            except KeyError:
                cells = _respelled_picker(self._columns, tuple(row))(row)
        elif type(row) in (list, tuple, np.ndarray) and len(row) == self._width:
            cells = self._by_position(row)
        else:
            raise TypeError
        if self._numeric:
            return cells
        values: list[Any] = []
        for cell, patterns in zip(cells, self._patterns, strict=True):
            values += patterns[cell] if patterns else (cell,)
        return values


def _records(frame: Any) -> list[dict[Any, Any]]:
    """The rows of a small pandas or polars frame, or else none."""
    if not hasattr(frame, "columns") or not hasattr(frame, "head") or len(frame) > _FEW_ROWS:
        return []
    if hasattr(frame, "to_dicts"):
        return list(frame.to_dicts())
    names, cells = frame.columns.tolist(), frame.to_numpy()
    if len(set(names)) < len(names) or cells.dtype.kind in "mM":
        return []
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]


def _is_plain(cells: Array) -> bool:
    """Whether numpy reads these cells as fewtab does. Python's 1_000 is no number here."""
    if cells.dtype.kind in NUMERIC:
        return True
    return (
        b"_" not in cells.tobytes() if cells.dtype.kind == "U" else _NUMBERS.issuperset(map(type, cells.flat))
    )


def _picker(keys: Sequence[Any]) -> Picker:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: (row[keys[0]],)


@lru_cache(maxsize=16)
def _respelled_picker(columns: tuple[Column, ...], keys: tuple[Any, ...]) -> Picker:
    found = by_name(columns, list(map(str, keys)), "X")
    return _picker([keys[at] for position, at in found.items() if columns[position].used])


def _patterns(column: Column) -> dict[Any, list[float]] | None:
    """The attributes for each cell that needs no interpreting."""
    if column.kind not in WORDS:
        return None
    cells = [*(column.categories or (True, False, "yes", "no", "on", "off", "true", "false")), None]
    words = np.array([None if cell is None else str(cell) for cell in cells], object)
    return dict(zip(cells, column.encode(words).tolist(), strict=True))
