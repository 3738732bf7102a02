"""Delimited text as records of cells: any CSV through the csv module, and regular blocks through numpy."""

import csv
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Indices
from fewtab.errors import InputError
from fewtab.limits import MAX_CELL_LENGTH
from fewtab.reading.packing import WIDEST, Cells, pack_bytes

NO_SEPARATOR = "\0"  # of a file with one column
NEWLINE, QUOTE = ord("\n"), ord('"')


class Record(NamedTuple):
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


def split_records(text: str, separator: str, source: str, first_line: int = 1) -> Iterator[Record]:
    """The records that hold anything, with their cells stripped."""
    lines = tidy(text, separator).split("\n")  # the last is empty: only an open quote takes it in
    delimiter = "\x1f" if separator == NO_SEPARATOR else separator
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if cells and reader.line_num == len(lines):
                raise OpenQuoteError(source, first_line + start)
            if reader.line_num > start + 1:  # a line break in a cell, or a stray quote that swallows rows?
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            if any(stripped := [cell.strip() for cell in cells]):
                yield Record(first_line + start, stripped)
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f"{source}, line {first_line + start} has a quote that is not closed, or a cell longer than "
            f"the limit of {MAX_CELL_LENGTH:,} characters. Correct that line."
        ) from None


def split_regular(text: str, separator: str) -> list[Cells] | None:
    """The columns, if each line is one record, all of one width and with no quote inside a cell."""
    raw = tidy(text, separator).encode(errors="replace")
    data = np.frombuffer(raw + b"\1" * WIDEST, np.uint8)
    newlines = data == NEWLINE
    breaks = newlines | (data == ord(separator)) if separator != NO_SEPARATOR else newlines.copy()
    if has_quotes := b'"' in raw:
        breaks &= ~np.logical_xor.accumulate(data == QUOTE)
    ends, rows = np.flatnonzero(breaks), int(np.count_nonzero(newlines))
    width = len(ends) // max(rows, 1)
    if not width or len(ends) != rows * width or not newlines[ends[width - 1 :: width]].all():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    if has_quotes:
        quoted = (data[starts] == QUOTE) & (data[ends - 1] == QUOTE)
        if 2 * np.count_nonzero(quoted) != np.count_nonzero(data == QUOTE):
            return None
        starts, ends = starts + quoted, ends - quoted
    lengths = ends - starts
    if lengths.max() > MAX_CELL_LENGTH:
        return None
    columns = [_gather(raw, data, starts[at::width], lengths[at::width].copy()) for at in range(width)]
    is_padded = any(space in raw for space in b" \t" if space != ord(separator))
    return list(map(_strip, columns)) if is_padded else columns


def _gather(raw: bytes, data: Array, starts: Indices, lengths: Indices) -> Cells:
    width = int(lengths.max()) or 1
    if width > WIDEST:
        spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
        return pack_bytes([raw[start:end].strip() for start, end in spans])
    windows: Array = np.ndarray(len(raw), f"S{width}", data, strides=(1,))  # one starts at every byte
    cells: Cells = windows[starts]
    if lengths.min() < width:
        cells.view(np.uint8)[:] *= _masks(width).take(lengths).view(np.uint8)
    return cells


@cache
def _masks(width: int) -> Cells:
    """Mask n keeps n bytes."""
    return np.tri(width + 1, width, -1, np.uint8).view(f"S{width}").ravel()


def _strip(cells: Cells) -> Cells:
    has_spaces = cells.dtype != object and (cells.view(np.uint8) - 1 < ord(" ")).any()
    return np.strings.strip(cells) if has_spaces else cells
