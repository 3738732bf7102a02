"""Every form that X and y may take, turned into a Frame."""

import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from fewtab.arrays import Array
from fewtab.errors import InputError
from fewtab.names import fold
from fewtab.schema.frame import Frame

FORMS = "a 2-D array, a list of rows, a mapping of columns, a list of dicts or a data frame"


def as_frame(table: Any, source: str = "X") -> Frame:
    if isinstance(table, Frame):
        return table
    if isinstance(table, np.ndarray):
        return _from_array(table, source)
    if isinstance(table, Mapping):
        return _from_mapping(table, source)
    if hasattr(table, "toarray"):
        raise InputError(f"{source} is sparse, which is not supported. Pass {source}.toarray().")
    if hasattr(table, "columns") and hasattr(table, "__len__"):
        return _from_data_frame(table, source)
    if hasattr(table, "keys") and {type(key) for key in table.keys()} == {str}:  # noqa: SIM118
        return _from_records([dict(table)], source)  # a row of pandas or sqlite3
    if hasattr(table, "__array__"):
        return _from_array(np.asarray(table), source)
    if _is_single(table):
        hint = " Read a file with fewtab.read_table." if isinstance(table, str) else ""
        raise InputError(f"{source} must be {FORMS}, not {type(table).__name__}.{hint}")
    return _from_rows(list(table), source)


def as_response_frame(y: Any, source: str = "y") -> tuple[Frame, bool]:
    """Like `as_frame`, but y may be one bare column. Also tells whether it was."""
    if not isinstance(y, Mapping) and not getattr(y, "shape", None):
        y = np.atleast_1d(np.asarray(y)) if hasattr(y, "__array__") else [y] if _is_single(y) else list(y)
    if isinstance(y, list):
        bare = all(map(_is_single, y))
    else:
        bare = len(getattr(y, "shape", ())) == 1 and not getattr(y.dtype, "names", None)
    if not bare:
        return as_frame(y, source), False
    return Frame(source, [str(getattr(y, "name", None) or source)], [y], len(y)), True


def _is_single(value: object) -> bool:
    return isinstance(value, str | bytes | np.generic) or not isinstance(value, Iterable)


def _is_column(value: object) -> bool:
    """A dict or a set is not one: its keys are not cells, and have no order."""
    return not _is_single(value) and not isinstance(value, Mapping | set) and getattr(value, "ndim", 1) > 0


def _from_array(array: Array, source: str) -> Frame:
    if array.dtype.names and array.ndim == 1:
        return Frame(source, array.dtype.names, [array[name] for name in array.dtype.names], len(array))
    if array.ndim != 2:
        raise _not_two_dimensional(source, array.shape)
    masked = hasattr(array, "filled")
    return Frame(source, None, list(array.T) if masked else np.asarray(array).T, len(array))


def _not_two_dimensional(source: str, shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"{source} must have rows and columns, but its shape is {shape}. "
        "Reshape your data: [row] for one row, or reshape(-1, 1) for one column."
    )


def _from_mapping(table: Mapping[Any, Any], source: str) -> Frame:
    reading = sys.modules.get("fewtab.reading")
    if reading and isinstance(table, reading.Columns) and {*map(len, table.values())} == {table.rows}:
        from fewtab.schema.file_frame import FileFrame

        return FileFrame(table)
    names, columns = list(map(str, table)), list(table.values())
    if not any(map(_is_column, columns)):
        return Frame(source, names, [[cell] for cell in columns], 1)
    columns = [[c] if not _is_column(c) else c if hasattr(c, "__array__") else list(c) for c in columns]
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            raise InputError(
                f"The columns of {source} differ in length: '{names[0]}' has {len(columns[0])} cells "
                f"and '{name}' has {len(column)}."
            )
    return Frame(source, names, columns, len(columns[0]))


def _from_data_frame(table: Any, source: str) -> Frame:
    labels = list(getattr(table, "column_names", None) or table.columns)
    by_position = hasattr(table, "items")  # pandas, whose labels may repeat
    columns = [column for _, column in table.items()] if by_position else [table[label] for label in labels]
    return Frame(source, list(map(str, labels)), columns, len(table))


def _from_rows(rows: list[Any], source: str) -> Frame:
    if rows and all(isinstance(row, Mapping) for row in rows):
        return _from_records(rows, source)
    if any(map(_is_single, rows)):
        raise _not_two_dimensional(source, (len(rows),))
    if rows and all(hasattr(row, "keys") for row in rows):  # rows of pandas or sqlite3
        return _from_records([dict(row) for row in rows], source)
    for number, row in enumerate(rows):
        if hasattr(row, "keys"):
            raise InputError(f"{source}, row {number} (from 0) has named cells, and other rows have not.")
        if not _is_column(row) or not isinstance(row, Sized):
            raise InputError(f"{source}, row {number} (from 0) is a {type(row).__name__}. Make it a list.")
        if len(row) != len(rows[0]):
            raise InputError(f"{source}, row {number} (from 0) has {len(row)} cells, not {len(rows[0])}.")
    names = getattr(rows[0], "_fields", None) if rows else None
    return Frame(source, names, list(zip(*rows, strict=True)), len(rows))


def _from_records(rows: Sequence[Mapping[Any, Any]], source: str) -> Frame:
    """A key that a row lacks is a gap there. Spellings of a key that never share a row are one column."""
    keys = dict.fromkeys(key for row in rows for key in row)
    first: dict[str, Any] = {}
    columns: dict[Any, list[Any]] = {}
    for key in keys:
        twin = first.setdefault(fold(key), key)
        if twin == key or any(key in row and twin in row for row in rows):
            columns[key] = [row.get(key) for row in rows]
        else:
            columns[twin] = [row.get(key, cell) for row, cell in zip(rows, columns[twin], strict=True)]
    return Frame(source, list(map(str, columns)), list(columns.values()), len(rows))
