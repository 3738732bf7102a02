"""The responses of the support rows, and the stored form of any column."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array
from fewtab.errors import InputError
from fewtab.limits import MAX_RESPONSES
from fewtab.names import Names
from fewtab.schema.frame import Frame
from fewtab.schema.matching import FITTED_ON


class Responses(NamedTuple):
    """The columns of y; none if there was no y. `bare`: y had one dimension, and so will predictions."""

    names: list[str]
    cells: list[Array]
    bare: bool
    named: bool

    @staticmethod
    def check_size(frame: Frame, rows: int) -> None:
        if frame.rows != rows:
            raise InputError(f"X has {rows} rows and y has {frame.rows}. They must be the same rows.")
        if len(frame.names) > MAX_RESPONSES:
            raise InputError(f"y has {len(frame.names):,} columns, and the limit is {MAX_RESPONSES:,}.")

    def match(self, other: "Responses") -> list[Array]:
        """The other's columns in the order of these."""
        if self.named and other.named:
            names = Names(other.names, "y")
            return [other.cells[names.position(name, FITTED_ON)] for name in self.names]
        if len(other.names) != len(self.names):
            raise InputError(f"y has {len(other.names)} column(s), but the task has {len(self.names)}.")
        return other.cells

    def extended(self, more: "Responses", before: int, added: int) -> "Responses":
        """These `before` rows and `added` more. Rows that came with no y have gaps."""
        if not self.names:
            return more._replace(cells=[np.concatenate([gaps(before, new), new]) for new in more.cells])
        parts = self.match(more) if more.names else [gaps(added, old) for old in self.cells]
        return self._replace(cells=[np.concatenate(pair) for pair in zip(self.cells, parts, strict=True)])


def gaps(rows: int, like: Array) -> Array:
    return np.full(rows, None if like.dtype == object else np.nan)


def store_columns(columns: Sequence[Array | None], prefix: str, arrays: dict[str, Array]) -> list[Any]:
    """Columns for JSON. Numbers go into `arrays` and leave their name; other cells are listed."""
    packed: list[Any] = []
    for position, cells in enumerate(columns):
        if cells is None or cells.dtype == object:
            packed.append(None if cells is None else [_pack_cell(cell) for cell in cells])
        else:
            arrays[f"{prefix}{position}"] = cells
            packed.append(f"{prefix}{position}")
    return packed


def restore_columns(packed: Sequence[Any], arrays: Mapping[str, Array]) -> list[Array | None]:
    return [
        np.fromiter(map(_unpack_cell, cells), object) if isinstance(cells, list) else arrays.get(cells)
        for cells in packed
    ]


# Labels that JSON has no type for are stored as {type: text}. A datetime is also a date, so it comes first.
_TAGGED: dict[str, tuple[type, Any, Any]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def _pack_cell(cell: object) -> object:
    return next(
        ({tag: write(cell)} for tag, (kind, write, _) in _TAGGED.items() if isinstance(cell, kind)), cell
    )


def _unpack_cell(cell: Any) -> object:
    if not isinstance(cell, dict):
        return cell
    ((tag, text),) = cell.items()
    return _TAGGED[tag][2](text)
