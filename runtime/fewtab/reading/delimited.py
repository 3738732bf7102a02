"""The rows of delimited text, a block at a time."""

from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np

from fewtab.arrays import Indices
from fewtab.reading.footers import footer_start
from fewtab.reading.layout import Layout, find_layout
from fewtab.reading.options import Options
from fewtab.reading.packing import Cells, pack
from fewtab.reading.records import OpenQuoteError, Record, split_records, split_regular
from fewtab.reading.table import Grid, Report

TAIL = 50  # lines held back, among which a footer is looked for


def delimited_grids(blocks: Iterator[str], report: Report, options: Options) -> Iterator[Grid]:
    text = ""
    while text.count("\n") <= TAIL + (options.get("header") or 0) and (block := next(blocks, "")):
        text += block
    layout = find_layout(text, report.source, report.conventions.codes, options)
    report.header, report.first_line = layout.header, layout.first_line
    if report.sheet is None:
        report.conventions.set_separator(layout.separator)

    line, rest = layout.first_line, text.split("\n", layout.first_line - 1)[-1]
    grid, rest, line = _leading_rows(rest, line, layout)
    for block in blocks:
        yield grid
        grid, rest, line = _leading_rows(rest + block, line, layout)
    records = list(split_records(rest, layout.separator, layout.source, line))
    end = footer_start([record.cells for record in records], layout.profile)
    report.footer = [record.line for record in records[end:]]
    yield Grid.join([grid, fit_records(records[:end], layout)])


def fit_records(records: list[Record], layout: Layout) -> Grid:
    rows = {record.line: cells for record in records if (cells := layout.fit(record))}
    columns = zip(*rows.values(), strict=True) if rows else [()] * len(layout.names)
    return _without_repeats([pack(column) for column in columns], np.array([*rows], np.intp), layout)


def _leading_rows(text: str, line: int, layout: Layout) -> tuple[Grid, str, int]:
    """The rows of all but the last lines, the text that is left, and the line at which that starts."""
    body, *tail = text.rsplit("\n", TAIL + 1)
    if len(tail) <= TAIL:
        return fit_records([], layout), text, line
    body, rest, width = body + "\n", "\n".join(tail), len(layout.names)
    columns = split_regular(body, layout.separator)
    if columns and len(columns) >= width and not any((extra != b"").any() for extra in columns[width:]):
        end = line + len(columns[0])
        return _without_repeats(columns[:width], np.arange(line, end), layout), rest, end
    records: list[Record] = []
    try:
        records.extend(split_records(body, layout.separator, layout.source, line))
    except OpenQuoteError as error:
        return fit_records(records, layout), text.split("\n", error.line - line)[-1], error.line
    return fit_records(records, layout), rest, line + body.count("\n")


def _without_repeats(columns: list[Cells], lines: Indices, layout: Layout) -> Grid:
    """Leaves out empty rows, and the header and units where they come again."""
    for cells in [[], *layout.repeatable]:
        rows = np.flatnonzero(columns[0] == "".join(cells[:1]).encode())
        for column, cell in zip(columns[1:], chain(cells[1:], repeat("")), strict=False):
            if not len(rows):
                break
            rows = rows[column[rows] == cell.encode()]
        if len(rows):
            columns, lines = [np.delete(column, rows) for column in columns], np.delete(lines, rows)
    return Grid.of(layout.names, columns, lines)
