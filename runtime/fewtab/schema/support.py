"""The attributes of the support rows, kept as read, so that rows can be added and the schema learned anew."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS
from fewtab.names import Names
from fewtab.schema.cells import Cells
from fewtab.schema.codes import Codes, as_list, read_codes, refuse_unnamed_codes
from fewtab.schema.column import LEFT_OUT, Column, describe
from fewtab.schema.forms import as_frame
from fewtab.schema.frame import Frame
from fewtab.schema.responses import gaps
from fewtab.schema.schema import Schema

Chosen = str | int | Iterable[str | int] | None


class Choices(NamedTuple):
    """What the user says about the columns. See docs/python.md."""

    use: Chosen = None
    ignore: Chosen = ()
    categorical: Chosen = ()
    missing: Codes = ()
    real: Codes = ()


class Support:
    """`x` is the schema's matrix. `cells` has each column as numbers or words, or None if it is not kept."""

    def __init__(self, schema: Schema, cells: Sequence[Array | None], x: Floats | None = None) -> None:
        self.schema, self.cells = schema, cells
        self.x = schema.encode([np.asarray(cells[p]) for p in schema.positions]) if x is None else x

    @classmethod
    def learn(cls, X: Any, choices: Choices) -> Self:
        frame = as_frame(X)
        _check_size(frame)
        reader, picks = Cells(read_codes(choices.missing)), _Picks(frame.names, frame.source, choices)
        if frame.block is not None and not any(picks.sets):
            x = reader.block(frame, range(len(frame.names)))
            if not np.count_nonzero(np.isnan(x[0])):  # so no column is empty
                refuse_unnamed_codes(x, read_codes(choices.real), frame.cell)
                columns = [Column(name, "number") for name in frame.names]
                return cls(Schema(columns, frame.named, reader.missing), list(x.T), x)
        read = [_read_column(frame, position, reader, picks) for position in range(len(frame.names))]
        return cls._checked(read, frame, frame.named, reader, choices, frame.cell)

    def extended(self, X: Any, choices: Choices) -> Self:
        """The support that `learn` gives for the old rows and those of X together."""
        frame, schema, before = as_frame(X), self.schema, len(self.x)
        found = schema.locate(frame)
        picks = _Picks([column.name for column in schema.columns], frame.source, choices)
        read: list[tuple[Column, Array | None]] = []
        for position, (column, old) in enumerate(zip(schema.columns, self.cells, strict=True)):
            if old is None:
                read.append((column, None))
                continue
            if position not in found:
                new = gaps(frame.rows, old)
            elif column.kind != "empty":
                new = schema.read(frame, found[position], column)
            else:
                new = _read_cells(frame, found[position], schema.cells)
                old = gaps(before, new)
            cells = np.concatenate([old, new])
            insist = picks.insists(position) or (column.used and column.kind != "category")
            read.append((column if column.kind == "seconds" else describe(column.name, cells, insist), cells))

        def cell(row: int, position: int) -> str:
            place = frame.place(row - before) if row >= before else f"Support row {row} (from 0)"
            return f"{place}, column '{schema.columns[position].name}'"

        return self._checked(read, frame, schema.named, schema.cells, choices, cell)

    @classmethod
    def _checked(
        cls,
        read: list[tuple[Column, Array | None]],
        frame: Frame,
        named: bool,
        reader: Cells,
        choices: Choices,
        cell: Callable[[int, int], str],
    ) -> Self:
        columns, cells = [column for column, _ in read], [part for _, part in read]
        if not any(column.used for column in columns):  # poor columns are better than none
            columns = [c if part is None else describe(c.name, part, insist=True) for c, part in read]
        schema = Schema(columns, named, reader.missing)
        _check_schema(schema, frame.source)
        support = cls(schema, cells)
        numbers = np.where(
            [schema.used[owner].kind == "number" for owner in schema.owners], support.x, np.nan
        )
        refuse_unnamed_codes(
            numbers, read_codes(choices.real), lambda row, at: cell(row, schema.positions[schema.owners[at]])
        )
        return support


class _Picks:
    """The positions of the columns that the user's choices name."""

    def __init__(self, names: Sequence[str], source: str, choices: Choices) -> None:
        self.use = column_positions(choices.use, names, source, "use= (--use) names")
        self.ignore = column_positions(choices.ignore, names, source, "ignore= (--ignore) names")
        self.categorical = column_positions(choices.categorical, names, source, "categorical= names")
        self.sets = self.use, self.ignore, self.categorical

    def insists(self, position: int) -> bool:
        return position in self.use or position in self.categorical


def column_positions(chosen: Chosen, names: Sequence[str], source: str, need: str) -> set[int]:
    """The columns that a setting names, each by its name or its position."""
    wanted = as_list(chosen)
    if not wanted:
        return set()
    index = Names(names, source)
    by_position = [isinstance(w, int | np.integer) and 0 <= w < len(names) for w in wanted]
    return {
        int(name) if counted and index.find(name) is None else index.position(name, need)
        for name, counted in zip(wanted, by_position, strict=True)
    }


def _read_column(frame: Frame, position: int, reader: Cells, picks: _Picks) -> tuple[Column, Array | None]:
    name = frame.names[position]
    if position in picks.ignore or (picks.use and position not in picks.use):
        return Column(name, "ignored"), None
    if position in picks.categorical:
        cells = reader.words(frame, position)
    elif not frame.holds_times(position):
        cells = _read_cells(frame, position, reader)
    elif position in picks.use:
        return Column(name, "seconds"), reader.seconds(frame, position)
    else:
        return Column(name, "timestamp"), None
    column = describe(name, cells, insist=False)
    return describe(name, cells, picks.insists(position)) if column.kind == "text" else column, cells


def _read_cells(frame: Frame, position: int, reader: Cells) -> Array:
    declared = frame.type_name(position).startswith(("categor", "enum"))
    return reader.words(frame, position) if declared else reader.numbers_or_words(frame, position)


def _check_size(frame: Frame) -> None:
    if not frame.rows or not frame.names:
        raise InputError(
            f"{frame.source} has {frame.rows} row(s) and {len(frame.names)} feature(s) "
            f"(shape=({frame.rows}, {len(frame.names)})) while a minimum of 1 is required of each."
        )
    if len(frame.names) > MAX_COLUMNS:
        raise InputError(
            f"{frame.source} has {len(frame.names):,} columns, and the limit is {MAX_COLUMNS:,}."
        )


def _check_schema(schema: Schema, source: str) -> None:
    if not schema.used:
        reasons = "; ".join(f"'{column.name}' is {LEFT_OUT[column.kind]}" for column in schema.columns[:5])
        raise InputError(f"{source} has no column to learn from: {reasons}. Choose some with use= (--use).")
    if len(set(schema.names)) < len(schema.names):
        twice = next(name for name in schema.names if schema.names.count(name) > 1)
        raise InputError(f"{source} has several columns called '{twice}'. Rename one.")
    if len(schema.owners) > MAX_COLUMNS:
        raise InputError(
            f"{source} has {len(schema.owners):,} columns once each category has its own, and the limit is "
            f"{MAX_COLUMNS:,}. Choose some with use= (--use)."
        )
