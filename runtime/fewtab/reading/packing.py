"""A column of text as one array of UTF-8 bytes, which numpy can work on without a Python object per cell."""

from collections.abc import Iterable

import numpy as np

from fewtab.arrays import Array, Indices
from fewtab.reading.cells import clean

Cells = Array  # fixed-width bytes; bytes objects if a cell is wider than WIDEST, so that it costs only itself
WIDEST = 64
SAMPLE = 1000  # so many cells without a repeat mark a column of ids


def pack(texts: Iterable[str]) -> Cells:
    return pack_bytes([text.strip().encode(errors="replace") for text in texts])


def pack_bytes(cells: list[bytes]) -> Cells:
    width = max(map(len, cells), default=0)
    return np.array(cells, f"S{width or 1}" if width <= WIDEST else object)


def distinct(cells: Cells) -> tuple[list[str], Indices]:
    """Cleaned texts, without repeats where they abound, and for each cell the index of its own."""
    changes = np.ones(len(cells), bool)
    changes[1:] = cells[1:] != cells[:-1]
    runs = cells[changes].tolist()
    index = changes.cumsum() - 1
    if len({*runs[:SAMPLE]}) < SAMPLE:
        places = {cell: at for at, cell in enumerate(dict.fromkeys(runs))}
        runs, index = list(places), np.fromiter(map(places.__getitem__, runs), np.intp, len(runs))[index]
    texts = list(map(bytes.decode, runs))
    return texts if all(map(str.isascii, texts)) else list(map(clean, texts)), index


def byte_matrix(cells: Cells, width: int) -> Array:
    """(cells, width) bytes, cut or padded with zeros."""
    return np.ascontiguousarray(cells, f"S{width}").view(np.uint8).reshape(len(cells), width)
