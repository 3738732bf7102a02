"""Delimited text as lines of cells, through the csv module."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

from fewtab.errors import InputError
from fewtab.limits import MAX_CELL_LENGTH

NO_SEPARATOR = "\x1f"  # of a file with one column


class Line(NamedTuple):
    line: int
    cells: list[str]


class OpenQuoteError(InputError):
    """The text ends inside a quoted cell, which more text may close."""

    def __init__(self, source: str, line: int) -> None:
        super().__init__(f"{source}, line {line} opens a quote that is never closed. Close or remove it.")
        self.line = line


def tidy(text: str, separator: str) -> str:
    """Where spaces separate, any run of them counts as one."""
    return "\n".join([" ".join(line.split()) for line in text.split("\n")]) if separator == " " else text


def split_records(text: str, separator: str, source: str, first_line: int = 1) -> Iterator[Line]:
    """The records that hold anything, with their cells stripped."""
    lines = tidy(text, separator).split("\n")  # the last is empty: only an open quote takes it in
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if cells and reader.line_num == len(lines):
                raise OpenQuoteError(source, first_line + start)
            if reader.line_num > start + 1:  # a line break in a cell, or a stray quote that swallows rows?
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            if any(stripped := [cell.strip() for cell in cells]):
                yield Line(first_line + start, stripped)
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f"{source}, line {first_line + start} has a quote that is not closed, or a cell longer than "
            f"the limit of {MAX_CELL_LENGTH:,} characters. Correct that line."
        ) from None
