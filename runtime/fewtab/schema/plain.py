"""A short cut to the matrix, in microseconds, for numeric arrays and for rows spelled as the support was."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.schema.codes import blank
from fewtab.schema.column import WORDS, Column
from fewtab.schema.frame import NUMERIC

_NUMBERS = {float, int, bool, np.float64, type(None)}
_SMALL_FRAME = 200  # rows; up to here pandas gives one array faster than it gives its columns


class PlainTables:
    """Gives what Schema's general path would, or None. It leaves every error to that path."""

    def __init__(self, columns: Sequence[Column], named: bool, codes: Floats) -> None:
        used = [column for column in columns if column.used]
        self._names, self._named, self._width = [column.name for column in columns], named, len(columns)
        self._positions = [position for position, column in enumerate(columns) if column.used]
        self._by_name, self._by_position = _picker([c.name for c in used]), _picker(self._positions)
        self._numeric = all(column.kind == "number" for column in used)
        self._patterns = [_patterns(column) for column in used]
        self._codes = codes if codes.size else None
        hides_one_hot = not self._numeric and bool({0, 1} & set(codes.tolist()))
        self._applies = not hides_one_hot and all(column.kind != "seconds" for column in used)

    def matrix(self, X: Any) -> Floats | None:
        try:
            x = self._of_array(X) if type(X) is np.ndarray else self._of_other(X)
        except (KeyError, ValueError, TypeError, OverflowError, StopIteration):
            return None
        if x is not None and self._codes is not None:
            x = blank(x, self._codes)
        return None if x is None or 1 in np.isinf(x).tobytes() else x  # the quickest `any` for one row

    def _of_array(self, X: Array) -> Floats | None:
        if not self._numeric or X.ndim != 2 or X.shape[1] != self._width or X.dtype.kind not in NUMERIC:
            return None
        return np.asarray(X if len(self._positions) == self._width else X.take(self._positions, 1), float)

    def _of_other(self, X: Any) -> Floats | None:
        if type(X) is list:
            x = np.array([self._cells(row) for row in X])
        elif type(X) is dict and not getattr(next(iter(X.values())), "ndim", 0):
            x = np.array([self._cells(X)])
            x = x[0].T if x.ndim == 3 else x  # lists of cells, and so columns
        elif hasattr(X, "iloc") and X.ndim == 2 and len(X) <= _SMALL_FRAME:
            return self._of_array(X.to_numpy()) if X.columns.tolist() == self._names else None
        else:
            return None
        plain = x.dtype.kind in NUMERIC or _NUMBERS.issuperset(map(type, x.flat))
        return np.asarray(x, float) if plain and x.ndim == 2 and self._applies else None

    def _cells(self, row: Any) -> Sequence[Any]:
        if type(row) is dict and self._named:
            cells = self._by_name(row)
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


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: (row[keys[0]],)


def _patterns(column: Column) -> dict[Any, list[float]] | None:
    """The attributes for each cell that needs no interpreting."""
    if column.kind not in WORDS:
        return None
    cells = [*(column.categories or (True, False, "yes", "no", "on", "off", "true", "false")), None]
    words = np.array([None if cell is None else str(cell) for cell in cells], object)
    return dict(zip(cells, column.encode(words).tolist(), strict=True))
