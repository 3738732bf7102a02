"""A column of text as one array of UTF-8 bytes, which numpy can work on without a Python object per cell."""

from collections.abc import Iterable

import numpy as np

from fewtab.arrays import Array, Indices
from fewtab.reading.cells import clean

Cells = Array  # fixed-width bytes; bytes objects if a cell is wider than WIDEST, so that it costs only itself
WIDEST = 64


def pack(texts: Iterable[str]) -> Cells:
    return pack_bytes([text.strip().encode(errors="replace") for text in texts])


def pack_bytes(cells: list[bytes]) -> Cells:
    width = max(map(len, cells), default=0)
    return np.array(cells, f"S{width or 1}" if width <= WIDEST else object)


def distinct(cells: Cells) -> tuple[list[str], Indices]:
    """The different texts, cleaned, and for each cell the index of its own."""
    changes = np.ones(len(cells), bool)
    changes[1:] = cells[1:] != cells[:-1]
    runs = cells[changes].tolist()
    index = {cell: at for at, cell in enumerate(dict.fromkeys(runs))}
    codes = np.fromiter(map(index.__getitem__, runs), np.intp, len(runs))
    return [clean(cell.decode()) for cell in index], codes[changes.cumsum() - 1]


def byte_matrix(cells: Cells, width: int) -> Array:
    """(cells, width) bytes, cut or padded with zeros."""
    return np.ascontiguousarray(cells, f"S{width}").view(np.uint8).reshape(len(cells), width)
