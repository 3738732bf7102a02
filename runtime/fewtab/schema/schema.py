"""The columns that a task was fitted on, and the way from any table to its numeric matrix."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.schema import matching
from fewtab.schema.cell_reader import CellReader
from fewtab.schema.column import LEFT_OUT, WORDS, Column
from fewtab.schema.forms import as_frame
from fewtab.schema.frame import NUMERIC, ONE_ROW, Frame
from fewtab.schema.plain import PlainTables


class Encoded:
    """Rows that are the matrix of some `attributes` already. Every method that takes queries takes these."""

    def __init__(self, x: Floats, attributes: Sequence[str] | None = None) -> None:
        self.x, self.attributes = x, attributes

    @property
    def is_empty(self) -> Bools:
        """Which rows have no value at all."""
        return np.asarray(np.isnan(self.x).all(1))


class Schema:
    """`columns` lists every column of the support. Those of an unnamed table are called '0', '1', ...

    The matrix has one attribute for each column in `used`, or one for each of its categories.
    A subclass in `fewtab.recordings` adds `features` to the columns. Of those, `strengths` are amplitudes.
    """

    recordings: Sequence[Any] = ()
    features: frozenset[str] = frozenset()
    strengths: frozenset[str] = frozenset()

    def __init__(self, columns: Sequence[Column], named: bool, missing: Codes) -> None:
        self.columns, self.named, self.cells = columns, named, CellReader(missing)
        self.positions = [position for position, column in enumerate(columns) if column.used]
        self.used = [columns[position] for position in self.positions]
        self.names = [column.name for column in self.used]

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are not used, each with its reason."""
        return {column.name: LEFT_OUT[column.kind] for column in self.columns if not column.used}

    @property
    def first_attributes(self) -> Indices:
        """For each used column, where its attributes begin in the matrix."""
        return np.searchsorted(self.owners, np.arange(len(self.used)))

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

    @cached_property
    def _plain(self) -> PlainTables:
        return PlainTables(self.columns, self.named, self.cells.missing)

    def matrix(self, X: Any) -> Floats:
        """X in any form as (M, I) float64, with NaN for gaps. It may be X itself, so do not write to it."""
        if type(X) is Encoded:
            if X.attributes not in (None, self.attributes):
                raise InputError("These rows were made for a task with other columns. Use its own `delayed`.")
            return X.x
        if (x := self._plain.matrix(X)) is not None:
            return x
        is_row = hasattr(X, "iloc") and X.shape == (len(self.columns),)  # of pandas, whatever its labels
        return self._any_matrix(as_frame([X] if is_row else X))

    def row(self, row: Any) -> Floats:
        """One row (a 1-D array, a list or a mapping) as (I,)."""
        rows = row[None] if type(row) is np.ndarray else [row]
        x = self._plain.matrix(rows)
        vector: Floats = (self._any_matrix(as_frame(rows, ONE_ROW)) if x is None else x)[0]
        return vector

    def _any_matrix(self, frame: Frame) -> Floats:
        if not frame.rows and not frame.names:
            return np.empty((0, len(self.owners)))
        found = self.locate(frame)
        if frame.block is not None and all(column.kind == "number" for column in self.used):
            return self.cells.block(frame, np.array([found[position] for position in self.positions]))
        return self.encode([self._read_query(frame, found[p], self.columns[p]) for p in self.positions])

    def _read_query(self, frame: Frame, position: int, column: Column) -> Array:
        if column.kind == "boolean" and frame.array(position).dtype.kind in NUMERIC:
            return self.cells.numbers(frame, position)
        return self.read(frame, position, column)

    def read(self, frame: Frame, position: int, column: Column) -> Array:
        """The cells at `position` of the frame, read as `column` was."""
        if column.kind in WORDS:
            return self.cells.words(frame, position)
        if column.unit:
            return self.cells.quantities(frame, position, column.unit)
        frame.refuse_unit(position)
        return (self.cells.seconds if column.kind == "seconds" else self.cells.numbers)(frame, position)

    def encode(self, cells: Sequence[Array]) -> Floats:
        """The matrix, from the cells of each used column."""
        parts = [column.encode(part) for column, part in zip(self.used, cells, strict=True)]
        return np.ascontiguousarray(np.concatenate(parts, axis=1))

    def locate(self, frame: Frame) -> dict[int, int]:
        """Where the frame has each of `columns`, by position."""
        count = len(frame.names) - frame.added * self.columns[-1].used
        try:
            if self.named and frame.named:
                return matching.by_name(self.columns, frame.names, frame.source)
            return matching.by_position(self.columns, count, frame.source)
        except InputError as error:
            raise InputError(f"{error}{frame.remark}") from None

    @property
    def inputs(self) -> list[Column]:
        """The columns that the support came with."""
        return [column for column in self.columns if column.name not in self.features]

    def frame(self, X: Any) -> Frame:
        """X as `locate` takes it."""
        return as_frame(X)

    def spelled_out(self, chosen: matching.Chosen) -> matching.Chosen:
        """A setting's columns, as `columns` has them."""
        return chosen

    def shown(self, name: str, attribute: Any) -> Any:
        """A value from the matrix, in the unit of its column."""
        return attribute

    def to_json(self) -> dict[str, Any]:
        columns = [column._asdict() for column in self.columns]
        return {"columns": columns, "named": self.named, "missing": list(map(str, self.cells.missing.listed))}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        columns = [Column(**c | {"categories": tuple(c["categories"])}) for c in data["columns"]]
        return cls(columns, data["named"], data["missing"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, (self.columns, self.named, self.cells.missing.listed)
