"""The columns that a task was fitted on, and the way from any table to its numeric matrix."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.errors import InputError
from fewtab.names import Names, fold
from fewtab.schema.cells import Cells
from fewtab.schema.codes import Code, blank, read_codes
from fewtab.schema.column import LEFT_OUT, Column
from fewtab.schema.forms import as_frame
from fewtab.schema.frame import NUMERIC, Frame

FITTED_ON = "the task was fitted on"


class Schema:
    """`columns` lists every column of the support. Those of an unnamed table are called '0', '1', ...

    The matrix has one attribute for each column in `used`, or one for each of its categories.
    """

    def __init__(self, columns: Sequence[Column], named: bool, missing: Sequence[Code]) -> None:
        self.columns, self.named, self.cells = columns, named, Cells(missing)
        self.positions = [position for position, column in enumerate(columns) if column.used]
        self.used = [columns[position] for position in self.positions]
        self.names = [column.name for column in self.used]
        kinds = {column.kind for column in self.used}
        self._numeric, self._has_times = kinds == {"number"}, "seconds" in kinds

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are not used, each with its reason."""
        return {column.name: LEFT_OUT[column.kind] for column in self.columns if not column.used}

    @cached_property
    def owners(self) -> Indices:
        """For each attribute of the matrix, its column's index in `used` and `names`."""
        return np.repeat(np.arange(len(self.used)), [column.width for column in self.used])

    @property
    def attributes(self) -> list[str]:
        """The names of the matrix's attributes, such as 'flow' and 'mode=auto'."""
        return [
            name
            for column in self.used
            for name in [f"{column.name}={category}" for category in column.categories] or [column.name]
        ]

    def matrix(self, X: Any) -> Floats:
        """X in any form as (M, I) float64, with NaN for gaps. It may be X itself, so do not write to it."""
        try:
            x = self._plain_matrix(X)
        except (KeyError, ValueError, TypeError, OverflowError):
            x = None
        if x is not None:
            x = blank(x, self.cells.codes) if self.cells.missing else x
            if not np.count_nonzero(np.isinf(x)):
                return x
        return self._any_matrix(as_frame(X))

    def row(self, row: Any) -> Floats:
        """One row (a 1-D array, a list or a mapping) as (I,)."""
        x = self.matrix(row[None] if type(row) is np.ndarray else [row])
        vector: Floats = x[0]
        return vector

    def _plain_matrix(self, X: Any) -> Floats | None:
        """A short cut for numeric arrays, and for rows spelled as the support was. The rest fails here."""
        form = type(X)
        if form is np.ndarray:
            if not self._numeric or X.shape[1:] != (len(self.columns),) or X.dtype.kind not in NUMERIC:
                return None
            x = X if len(self.used) == len(self.columns) else X.take(self.positions, 1)
            return np.asarray(x, np.float64)
        if self._has_times or form not in (dict, list):
            return None
        x = np.array(
            [self._plain_row(X)] if form is dict else [self._plain_row(row) for row in X], np.float64
        )
        if x.ndim == 3 and form is dict:  # a mapping of columns
            return np.ascontiguousarray(x[0].T)
        return x if x.ndim == 2 else None

    def _plain_row(self, row: Any) -> Sequence[Any]:
        if type(row) is dict and self.named:
            cells = self._by_name(row)
        elif type(row) in (list, tuple, np.ndarray) and len(row) == len(self.columns):
            cells = self._by_position(row)
        else:
            raise TypeError
        if self._numeric:
            return cells
        pairs = zip(cells, self._patterns, strict=True)
        return [value for cell, patterns in pairs for value in (patterns[cell] if patterns else (cell,))]

    @cached_property
    def _by_name(self) -> Callable[[Any], Sequence[Any]]:
        return _picker(self.names)

    @cached_property
    def _by_position(self) -> Callable[[Any], Sequence[Any]]:
        return _picker(self.positions)

    @cached_property
    def _patterns(self) -> list[dict[str | None, list[float]] | None]:
        def of(column: Column) -> dict[str | None, list[float]]:
            words = [*column.categories, None]
            return dict(zip(words, column.one_hot(np.array(words, object)).tolist(), strict=True))

        return [of(column) if column.kind == "category" else None for column in self.used]

    def _any_matrix(self, frame: Frame) -> Floats:
        if not frame.rows and not frame.names:
            return np.empty((0, len(self.owners)))
        found = self.locate(frame)
        if frame.block is not None and self._numeric:
            return self.cells.block(frame, [found[position] for position in self.positions])
        return self.encode([self.read(frame, found[p], self.columns[p]) for p in self.positions])

    def read(self, frame: Frame, position: int, column: Column) -> Array:
        """The cells at `position` of the frame, read as `column` was."""
        if column.kind in ("category", "text"):
            return self.cells.words(frame, position)
        return (self.cells.seconds if column.kind == "seconds" else self.cells.numbers)(frame, position)

    def encode(self, cells: Sequence[Array]) -> Floats:
        """The matrix, from the cells of each used column."""
        pairs = zip(self.used, cells, strict=True)
        return np.column_stack([c.one_hot(part) if c.kind == "category" else part for c, part in pairs])

    def locate(self, frame: Frame) -> dict[int, int]:
        """Where the frame has each of `columns`, by position. Only those left out may be absent."""
        if not (self.named and frame.named):
            return self._locate_by_count(frame)
        names, own = Names(frame.names, frame.source), {column.name for column in self.columns}
        found = {}
        for position, column in enumerate(self.columns):
            at = None if column.kind in ("ignored", "timestamp") else names.find(column.name)
            if at is not None and (frame.names[at] == column.name or frame.names[at] not in own):
                found[position] = at
            elif column.used:
                spare = [name for name in frame.names if fold(name) not in map(fold, own)]
                raise Names(spare or frame.names, frame.source).absent(column.name, FITTED_ON)
        return found

    def _locate_by_count(self, frame: Frame) -> dict[int, int]:
        for positions in (range(len(self.columns)), self.positions):
            if len(frame.names) == len(positions):
                return {position: at for at, position in enumerate(positions)}
        raise InputError(
            f"{frame.source} has {len(frame.names)} columns, but {FITTED_ON} {len(self.columns)}. "
            "Without names on both sides, columns are matched by position."
        )

    def to_json(self) -> dict[str, Any]:
        columns = [column._asdict() for column in self.columns]
        return {"columns": columns, "named": self.named, "missing": list(map(str, self.cells.missing))}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        columns = [Column(c["name"], c["kind"], tuple(c["categories"])) for c in data["columns"]]
        return cls(columns, data["named"], read_codes(data["missing"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, (self.columns, self.named, self.cells.missing)


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: (row[keys[0]],)
