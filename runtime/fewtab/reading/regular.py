"""Regular lines of delimited text, through numpy: each is one record, and all have the same width."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from fewtab.arrays import Array
from fewtab.limits import MAX_CELL_LENGTH
from fewtab.reading.packing import SWAP_MARKS, WIDEST, Converted, Packed, pack
from fewtab.reading.records import tidy

PLAIN_NUMBER = re.compile(r"([-+]?\d*[.,]?\d+(e[-+]?\d+)?|nan)?", re.IGNORECASE | re.ASCII)
LONG_NUMBER = 16  # characters; Python's own conversion is three times slower past this
SPARE = 8  # bytes by which a cell may be wider than those of the sample, and still be split quickly


class RegularLines:
    """`sample` has a few cells of each column. Lines that are not regular raise ValueError."""

    def __init__(self, text: str, separator: str, sample: Sequence[Sequence[str]]) -> None:
        self._data, self._separator = tidy(text, separator).encode(errors="replace"), separator.encode()
        self._numeric = [any(cells) and all(map(PLAIN_NUMBER.fullmatch, cells)) for cells in sample]
        self._mark = "," if any("," in "".join(cells) for cells in compress(sample, self._numeric)) else "."
        self._widths = [min(max(map(len, cells)) + SPARE, WIDEST) for cells in sample]
        if b'"' in self._data and self._data.count(b'"') % 2:
            raise ValueError

    def columns(self) -> list[Packed | Converted]:
        """Those that hold plain numbers throughout are converted at once."""
        with suppress(ValueError):
            return [
                Converted(values, self._mark, partial(self._text, at)) if self._numeric[at] else values
                for at, values in enumerate(self._converted())
            ]
        return list(self._texts)

    def _text(self, position: int) -> Packed:
        return self._texts[position]

    @cached_property
    def _texts(self) -> list[Packed]:
        columns = _load(self._data, self._separator, [f"S{width}" for width in self._widths])
        return [self._whole(cells, at) for at, cells in enumerate(columns)]

    def _converted(self) -> list[Array]:
        data, separator, swap = self._data, self._separator, self._mark == ","
        if swap:
            data, separator = data.translate(SWAP_MARKS), separator.translate(SWAP_MARKS)
        if all(self._numeric) and np.mean(self._widths) > LONG_NUMBER + SPARE:
            with suppress(ValueError, DeprecationWarning):
                return _long_numbers(data, separator, len(self._widths))
        kinds = ["f8" if self._numeric[at] else f"S{width}" for at, width in enumerate(self._widths)]
        try:
            columns, has_gaps = _load(data, separator, kinds), False
        except ValueError:
            columns, has_gaps = _load(_gaps_as_nan(data, separator), separator, kinds), True
        for at in np.flatnonzero(np.logical_not(self._numeric)).tolist():
            is_altered = swap or (has_gaps and (np.strings.find(columns[at], b"nan") >= 0).any())
            columns[at] = self._text(at) if is_altered else self._whole(columns[at], at)
        return columns

    def _whole(self, cells: Array, position: int) -> Packed:
        """Without padding, and read again if numpy has cut a cell short."""
        width = int(np.strings.str_len(cells).max())
        if width == cells.itemsize:
            (texts,) = _load(self._data, self._separator, [object], usecols=position)
            if max(map(len, texts)) > MAX_CELL_LENGTH:
                raise ValueError
            cells = pack(text.encode("latin-1").decode() for text in texts)
        else:
            cells = cells.astype(f"S{width or 1}")
        content = b"".join(cells.tolist()) if cells.dtype == object else cells.tobytes()
        if b'"' in content:
            raise ValueError
        return (
            np.strings.strip(cells)
            if cells.dtype != object and (b" " in content or b"\t" in content)
            else cells
        )


def _load(data: bytes, separator: bytes, kinds: list[Any], **options: Any) -> list[Array]:
    lines = data.decode("latin-1").split("\n")[:-1]  # so that a cell of bytes is the file's UTF-8
    if not all(lines):
        raise ValueError
    fields = [(str(at), kind) for at, kind in enumerate(kinds)]
    table = np.loadtxt(lines, fields, None, separator.decode(), quotechar='"', ndmin=1, **options)
    if len(table) != len(lines):
        raise ValueError
    return [table[name] for name, _ in fields]


def _gaps_as_nan(data: bytes, separator: bytes) -> bytes:
    codes = np.frombuffer(data, np.uint8)
    ends = (codes == ord(separator)) | (codes == ord("\n"))
    gaps = np.flatnonzero(ends & np.r_[True, ends[:-1]])
    return np.insert(codes, gaps.repeat(3), np.tile(np.frombuffer(b"nan", np.uint8), len(gaps))).tobytes()


def _long_numbers(data: bytes, separator: bytes, width: int) -> list[Array]:
    """Through the C library, in extended precision. A value that would be rounded twice is read again."""
    cells = data.replace(b"\n", separator)
    ends = np.flatnonzero(np.frombuffer(cells, np.uint8) == ord(separator))
    is_last = np.frombuffer(data, np.uint8)[ends].reshape(-1, width) == ord("\n")
    if (is_last != (np.arange(width) == width - 1)).any() or any(odd in data for odd in b"xX( \t"):
        raise ValueError
    wide = np.fromstring(cells, np.longdouble, sep=separator.decode())
    with np.errstate(all="ignore"):
        values = wide.astype(np.float64)
        rest = 2 * (wide - values).astype(np.float64)
        halfway = np.flatnonzero((rest != 0) & (values + rest - values == rest)).tolist()
    values[halfway] = [float(data[ends[at - 1] + 1 if at else 0 : ends[at]]) for at in halfway]
    return list(values.reshape(is_last.shape).T)
