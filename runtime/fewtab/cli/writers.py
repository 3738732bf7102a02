"""Tables on standard output, as CSV or JSON Lines.

Each column becomes a matrix of bytes, padded with zeros. Side by side, less the zeros, they are the lines.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.console import listed, write
from fewtab.errors import InputError

DIGITS = 7


class Figures(NamedTuple):
    """A column of computed numbers, written to so many significant digits."""

    values: Floats
    digits: int = DIGITS


class Texts(NamedTuple):
    """UTF-8 bytes. Unless they are text, JSON gets the numbers and booleans among them without quotes."""

    values: Array
    is_text: bool

    @classmethod
    def of(cls, texts: Sequence[str], is_text: bool = True) -> "Texts":
        return cls(np.fromiter(map(str.encode, texts), object, len(texts)), is_text)


Output = Figures | Texts

BLOCK_BYTES = 1 << 22  # so that one long cell does not pad a whole chunk
# A spreadsheet runs a cell that starts with one of these, unless it is a signed number or only dashes.
_FORMULA_STARTS = np.frombuffer(b"=+-@\t\r", np.uint8)
_HARMLESS = re.compile(rb"[-+](?:[.,]?\d[\d., ']*(?:e[-+]?\d+|%)?|-*|inf|infinity|nan)", re.IGNORECASE)
_JSON_LITERALS = re.compile(rb"(?:(?:-?(?:[1-9]\d*+|0)(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null)\0++)*+")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


class TableWriter:
    """Each call to `write` takes columns of equal length. The first also writes the header."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._header: list[str] = []

    def write(self, columns: Mapping[str, Output]) -> None:
        if not self._as_json:
            self._write_header(list(columns))
        parts = list(columns.values())
        step = max(1, BLOCK_BYTES // sum(map(_width, parts)))
        for start in range(0, len(parts[0].values), step):
            write(
                self._lines(list(columns), [self._block(part, slice(start, start + step)) for part in parts])
            )

    def _write_header(self, names: list[str]) -> None:
        if not self._header:
            self._header = names
            write(b",".join(_csv_cells(Texts.of(names).values.astype("S")).tolist()) + b"\n")
        elif names != self._header:
            late = listed(name for name in names if name not in self._header)
            raise InputError(f"The query gains {late} too late for the CSV header. Pass --json to keep all.")

    def _block(self, part: Output, rows: slice) -> Array:
        if isinstance(part, Texts):
            cells = part.values[rows].astype("S")
            return byte_rows(_json_cells(cells, part.is_text) if self._as_json else _csv_cells(cells))
        values = np.asarray(part.values[rows], np.float64)
        if self._as_json:
            return spell(np.where(np.isfinite(values), values, np.nan), part.digits, b"null")
        return spell(values, part.digits, b"")

    def _lines(self, names: list[str], blocks: list[Array]) -> bytes:
        if self._as_json:
            joints = [
                *(f"{', ' if at else '{'}{_json_string(name)}: " for at, name in enumerate(names)),
                "}\n",
            ]
        else:
            joints = ["", *"," * (len(names) - 1), "\n"]
        gaps = [np.tile(np.frombuffer(joint.encode(), np.uint8), (len(blocks[0]), 1)) for joint in joints]
        pieces = [piece for pair in zip(gaps, blocks, strict=False) for piece in pair]
        return np.hstack([*pieces, gaps[-1]]).tobytes().translate(None, b"\0")


def write_rows(rows: Iterable[Mapping[str, Any]], as_json: bool) -> None:
    """A small table of measurements, to four digits. A key that a row lacks is an empty cell."""
    rows = list(rows)

    def cell(value: object) -> str:
        if isinstance(value, float):
            return str(float(f"{value:.4g}")) if math.isfinite(value) else ""
        return str(value).lower() if isinstance(value, bool) else str(value)

    def column(values: list[object]) -> Texts:
        return Texts.of(list(map(cell, values)), is_text=all(isinstance(value, str) for value in values))

    names = dict.fromkeys(name for row in rows for name in row)
    TableWriter(as_json).write({name: column([row.get(name, "") for row in rows]) for name in names})


def write_record(record: Mapping[str, Any]) -> None:
    """One line of strict JSON, flushed at once. A number that is not finite becomes null."""
    write(json.dumps(_plain(record), ensure_ascii=False, default=str) + "\n")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _width(part: Output) -> int:
    if isinstance(part, Figures):
        return 2 * part.digits
    cells = part.values
    return 1 + (max(map(len, cells.tolist()), default=0) if cells.dtype == object else cells.itemsize)


def _csv_cells(cells: Array) -> Array:
    risky = np.isin(byte_rows(cells)[:, 0], _FORMULA_STARTS)
    risky[risky] = np.strings.rstrip(cells[risky], b"0123456789.,") != b"-"  # spares most numbers the pattern
    risky[risky] = [not _HARMLESS.fullmatch(cell) for cell in cells[risky].tolist()]
    if risky.any():
        cells = np.where(risky, b"'" + cells, cells)
    everything = cells.tobytes()
    found = [np.strings.find(cells, mark) >= 0 for mark in (b",", b'"', b"\n", b"\r") if mark in everything]
    if not found:
        return cells
    doubled = np.strings.replace(cells, b'"', b'""') if b'"' in everything else cells
    return np.where(np.any(found, 0), b'"' + doubled + b'"', cells)


def _json_cells(cells: Array, is_text: bool) -> Array:
    """Among numbers, what JSON can hold as written stays so: 1.50 is a number, and 007 a string."""
    filled = np.where(cells == b"", b"null", cells)
    if not is_text and _JSON_LITERALS.fullmatch(filled.astype(f"S{filled.itemsize + 1}").tobytes()):
        return filled
    texts = cells.tolist()
    spelled = {text: _json_cell(text, is_text) for text in set(texts)}
    return np.array(list(map(spelled.get, texts)), "S")


def _json_cell(text: bytes, is_text: bool) -> bytes:
    if not text or (not is_text and _JSON_LITERALS.fullmatch(text + b"\0")):
        return text or b"null"
    return _json_string(text.decode()).encode()


def byte_rows(cells: Array) -> Array:
    """Fixed-width bytes (M,) as a matrix (M, width), padded with zero bytes."""
    return np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), cells.itemsize)


def spell(values: Floats, digits: int, nan: bytes) -> Array:
    """A row of bytes for each number, as %g writes it."""
    text = (b"%%.%dg," % digits * len(values)) % tuple(values.tolist())
    return byte_rows(np.array(text.replace(b"nan", nan).split(b",")[:-1], "S"))
