"""Reading tables as people save them."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError
from fewtab.reading.cells import is_missing, parse_boolean, parse_number
from fewtab.reading.options import Missing, Options

__all__ = [
    "Columns", "LineReader", "Missing", "Options", "Row", "is_missing", "parse_boolean", "parse_number",
    "read_cells", "read_chunks", "read_numbers", "read_table", "read_times",
]  # fmt: skip


def read_numbers(
    texts: Sequence[str | None], missing: Missing = (), *, name: str = ""
) -> tuple[Floats, Bools]:
    codes = [missing] if isinstance(missing, str | float | int) else missing
    numbers = [np.nan if t is None or is_missing(t) or t in codes else parse_number(t) for t in texts]
    values = np.array(numbers, float)
    values[np.isin(values, np.array([parse_number(str(code)) for code in codes], float))] = np.nan
    return values, np.array([number is None for number in numbers], bool)


def read_times(texts: Sequence[str | None], missing: Missing = (), *, name: str = "") -> tuple[Array, Bools]:
    values, stray = np.full(len(texts), "NaT", "M8[us]"), np.zeros(len(texts), bool)
    for row, text in enumerate(texts):
        try:
            values[row] = "NaT" if text is None or is_missing(text) else text
        except ValueError:
            stray[row] = True
    return values, stray


def read_cells(texts: Sequence[str | None], missing: Missing = (), *, name: str = "") -> Array:
    for read in read_numbers, read_times:
        values, stray = read(texts, missing)
        if not stray.any():
            return values
    flags = [parse_boolean(text or "") for text in texts]
    if None not in flags:
        return np.array(flags)
    return np.array([None if t is None or is_missing(t, label=True) else t.strip() for t in texts], object)


@dataclass
class Report:
    def describe(self) -> dict[str, str]:
        return {"format": "text"}


class Columns(dict[str, Array]):
    def __init__(self, source: str, texts: dict[str, list[str]], lines: Array, missing: Missing) -> None:
        super().__init__({name: read_cells(cells, missing) for name, cells in texts.items()})
        self.source, self.lines, self.rows, self.report = source, lines, len(lines), Report()
        self.doubts: dict[str, str] = {}
        self._texts, self._missing = texts, missing

    def where(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"

    def text(self, name: str) -> list[str]:
        return self._texts[name]

    def labels(self, name: str) -> Array:
        return np.array([None if is_missing(t, label=True) else t for t in self.text(name)], object)

    def numbers(self, name: str) -> tuple[Floats, Bools]:
        return read_numbers(self.text(name), self._missing)

    def times(self, name: str) -> tuple[Array, Bools]:
        return read_times(self.text(name), self._missing)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.doubts:
                raise InputError(self.doubts[name])

    def take(self, rows: Array | slice) -> "Columns":
        texts = {name: np.array(cells, object)[rows].tolist() for name, cells in self._texts.items()}
        return Columns(self.source, texts, self.lines[rows], self._missing)

    def select(self, names: Iterable[str]) -> "Columns":
        return Columns(self.source, {name: self._texts[name] for name in names}, self.lines, self._missing)


def read_table(
    path: str | PathLike[str], missing: Missing = (), *, defer: bool = False, **options: Unpack[Options]
) -> Columns:
    lines = (sys.stdin.read() if path == "-" else Path(path).read_text("utf-8-sig")).splitlines()
    names, *rows = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
    texts = {name: [row[at].strip() for row in rows] for at, name in enumerate(names)}
    return Columns(str(path), texts, np.arange(len(rows)) + 2, missing)


def read_chunks(
    path: str | PathLike[str], missing: Missing = (), **options: Unpack[Options]
) -> Iterator[Columns]:
    yield read_table(path, missing, **options)


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]
    problem: str | None = None


class LineReader:
    def __init__(self, source: str, missing: Missing = (), **options: Unpack[Options]) -> None:
        self.source, self._missing, self._rest, self._line = source, missing, b"", 0
        self.doubts: dict[str, str] = {}
        self._names: list[str] = []

    def feed(self, data: bytes) -> list[Row]:
        *lines, self._rest = (self._rest + data).split(b"\n")
        rows = []
        for line in lines:
            self._line += 1
            text = line.decode().strip()
            cells = text.split(max(",;\t", key=text.count))
            if not self._names:
                self._names = cells
            elif len(cells) != len(self._names):
                rows.append(Row(self._line, {}, f"{self.source}, line {self._line} has {len(cells)} cells."))
            else:
                values = [read_cells([cell], self._missing).tolist()[0] for cell in cells]
                rows.append(Row(self._line, dict(zip(self._names, values, strict=True))))
        return rows

    def flush(self) -> list[Row]:
        return []

    def close(self) -> list[Row]:
        return self.feed(b"\n") if self._rest else []
