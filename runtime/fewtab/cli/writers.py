"""Tables on standard output, as CSV or JSON Lines."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.console import listed, printable, write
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

# A spreadsheet runs a cell that starts like this, unless it is a signed number or only dashes.
_FORMULA = re.compile(
    rb"\0(?:[=@\t\r]|[-+](?!(?:[.,]?\d[\d., ']*+(?:e[-+]?\d+|%)?|-*|inf|infinity|nan)\0))", re.IGNORECASE
)
_NEEDS_QUOTES = re.compile(rb'[,"\n\r]')
_JSON_LITERALS = re.compile(rb"(?:(?:-?(?:[1-9]\d*+|0)(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null)\0)*+")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


class TableWriter:
    """Each call to `write` takes columns of equal length. The first also writes the header."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._header: list[str] = []

    def write(self, columns: Mapping[str, Output]) -> None:
        cells = [self._spelled(column) for column in columns.values()]
        if self._as_json:
            keys = (_json_string(name).replace("%", "%%") + ": %s" for name in columns)
            line = ("{" + ", ".join(keys) + "}\n").encode()
            write(b"".join([line % row for row in zip(*cells, strict=True)]))
        else:
            self._write_header(list(columns))
            write(b"\n".join([*map(b",".join, zip(*cells, strict=True)), b""]))

    def _write_header(self, names: list[str]) -> None:
        if not self._header:
            self._header = names
            write(b",".join(_csv_cells(Texts.of(names).values.tolist())) + b"\n")
        elif names != self._header:
            late = listed(name for name in names if name not in self._header)
            raise InputError(f"The query gains {late} too late for the CSV header. Pass --json to keep all.")

    def _spelled(self, column: Output) -> list[bytes]:
        if isinstance(column, Texts):
            cells = column.values.tolist()
            return _json_cells(cells, column.is_text) if self._as_json else _csv_cells(cells)
        values = np.where(np.isinf(column.values), np.nan, column.values) if self._as_json else column.values
        text = (b"%%.%dg," % column.digits * len(values)) % tuple(values.tolist())
        return text.replace(b"nan", b"null" if self._as_json else b"").split(b",")[:-1]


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
    write(printable(json.dumps(_plain(record), ensure_ascii=False, default=str)) + "\n")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cells(cells: list[bytes]) -> list[bytes]:
    everything = b"\0" + b"\0".join(cells) + b"\0"
    if _FORMULA.search(everything):
        cells = [b"'" + cell if _FORMULA.match(b"\0%s\0" % cell) else cell for cell in cells]
    if any(mark in everything for mark in b',"\n\r'):
        cells = [
            b'"%s"' % cell.replace(b'"', b'""') if _NEEDS_QUOTES.search(cell) else cell for cell in cells
        ]
    return cells


def _json_cells(cells: list[bytes], is_text: bool) -> list[bytes]:
    """Among numbers, what JSON can hold as written stays so: 1.50 is a number, and 007 a string."""
    if not is_text and _JSON_LITERALS.fullmatch(b"\0".join([*cells, b""])):
        return cells
    spelled = {text: _json_cell(text, is_text) for text in set(cells)}
    return [spelled[text] for text in cells]


def _json_cell(text: bytes, is_text: bool) -> bytes:
    if not text or (not is_text and _JSON_LITERALS.fullmatch(text + b"\0")):
        return text or b"null"
    return _json_string(text.decode()).encode()
