"""A stream that is still being written, read by the same rules as a file."""

import math
import re
from contextlib import suppress
from typing import Any, NamedTuple, Unpack

import numpy as np

from fewtab.errors import InputError
from fewtab.limits import MAX_LINE_LENGTH
from fewtab.reading.cells import BOOLEANS
from fewtab.reading.conventions import Conventions
from fewtab.reading.decoding import Decoder, too_long
from fewtab.reading.delimited import fit_records
from fewtab.reading.json_lines import ObjectParser, is_json, objects_grid
from fewtab.reading.layout import HEAD, Layout, find_layout
from fewtab.reading.options import Missing, Options, checked
from fewtab.reading.records import Record, split_records
from fewtab.reading.table import Columns, Grid, Report

SURE = 5  # rows of data after which the layout is taken as known


class Row(NamedTuple):
    """A line's cells as float, bool, datetime, str or None, or else what is wrong with the line."""

    line: int
    cells: dict[str, Any]
    problem: str | None = None


class LineReader:
    """Takes the bytes of CSV or JSON Lines as they arrive. Each line is one row, and a bad one harms no other."""

    def __init__(self, source: str, missing: Missing = (), **options: Unpack[Options]) -> None:
        self.source, self._options = source, checked(options)
        self.report = Report(source, Conventions(missing, self._options))
        self.doubts: dict[str, str] = {}
        self._decoder = Decoder(options.get("encoding"), errors="replace")
        self._format: Layout | ObjectParser | None = None
        self._held: list[str] = []
        self._line = 1  # of the first held line

    def feed(self, data: bytes) -> list[Row]:
        """The rows that these bytes complete. The first few are held until the layout is sure."""
        self._held += self._decoder.feed(data).split("\n")[:-1]
        return self._release(SURE)

    def flush(self) -> list[Row]:
        """The held rows, if there is data among them: for when the source goes quiet."""
        return self._release(1)

    def close(self) -> list[Row]:
        """The rows that are left at the end of the stream."""
        self._held += self._decoder.feed(b"", final=True).split("\n")[:-1]
        return self._release(0)

    def _release(self, needed: int) -> list[Row]:
        if self._format is None and any(map(str.strip, self._held)):
            self._format = self._find_format(needed if len(self._held) < HEAD else 0)
        if self._format is None or not self._held:
            return []
        lines = dict(enumerate(self._held, self._line))
        self._held, self._line = [], self._line + len(lines)
        return sorted(self._rows(lines, self._format), key=lambda row: row.line)

    def _find_format(self, needed: int) -> Layout | ObjectParser | None:
        if any(map(is_json, self._held[:2])):  # the first line may have been joined half way
            return ObjectParser(self.report)
        sound = [
            line if len(line) <= MAX_LINE_LENGTH and line.count('"') % 2 == 0 else "" for line in self._held
        ]
        try:
            layout = find_layout(
                "\n".join([*sound, ""]), self.source, self.report.conventions.codes, self._options
            )
        except InputError:
            if needed and len(self._held) < SURE + (self._options.get("header") or 0):
                return None
            raise
        if layout.profile.data_rows < needed:
            return None
        self.report.conventions.separator = layout.separator
        return layout

    def _rows(self, lines: dict[int, str], form: Layout | ObjectParser) -> list[Row]:
        problems, records, objects = [], [], {}
        for line, text in lines.items():
            try:
                if len(text) > MAX_LINE_LENGTH:
                    raise too_long(self.source, line)
                if isinstance(form, Layout):
                    records += self._records(text, line, form)
                elif text.strip():
                    objects[line] = form(text, line)
            except InputError as error:
                problems.append(Row(line, {}, str(error)))
        if isinstance(form, Layout):
            return problems + self._convert(fit_records(records, form))
        by_keys: dict[
            tuple[str, ...], dict[int, dict[str, str]]
        ] = {}  # a row has only the names that it gave
        for line, cells in objects.items():
            by_keys.setdefault(tuple(cells), {})[line] = cells
        grids = (objects_grid(rows, keys, self.source) for keys, rows in by_keys.items())
        return problems + [row for grid in grids for row in self._convert(grid)]

    def _records(self, text: str, line: int, layout: Layout) -> list[Record]:
        records = (
            split_records(text + "\n", layout.separator, self.source, line) if line > layout.header else ()
        )
        return [record for record in records if line >= layout.first_line and layout.fit(record)]

    def _convert(self, grid: Grid) -> list[Row]:
        table = Columns.read(grid, self.report)
        self.doubts = {name: doubt for name, doubt in self.doubts.items() if name not in table} | table.doubts
        columns = [_values(table, name) for name in table]
        rows = zip(table.lines.tolist(), *columns, strict=True)
        return [Row(line, dict(zip(table, values, strict=True))) for line, *values in rows]


def _values(table: Columns, name: str) -> list[Any]:
    """Each cell as what it is on its own, whatever arrived together with it."""
    column = table[name]
    if column.dtype.kind == "M" or (column.dtype.kind == "f" and not np.isnan(column).any()):
        return list(column.tolist())
    labels = table.labels(name).tolist()
    values = np.array(
        [BOOLEANS.get(text.lower(), text) if text and text[1:] else text for text in labels], object
    )
    if column.dtype.kind == "f":  # numbers or booleans, with gaps
        return [
            None if math.isnan(x) else v if isinstance(v, bool) else x
            for x, v in zip(column.tolist(), values, strict=True)
        ]
    if any(text and re.search(r"\d", text) for text in labels):
        for read in (table.times, table.numbers):
            with suppress(InputError):
                parsed, stray = read(name)
                found = ~np.isnan(parsed)
                values[found] = parsed[found].astype(object)
                values[~stray & ~found & found.any()] = None
    return list(values)
