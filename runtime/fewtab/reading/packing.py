"""A column of text as one array of UTF-8 bytes, which numpy can work on without a Python object per cell."""

from collections.abc import Iterable, Iterator

import numpy as np

from fewtab.arrays import Array, Indices
from fewtab.reading.cells import clean

Cells = Array  # fixed-width bytes; bytes objects if a cell is wider than WIDEST, so that it costs only itself
Text = list[Cells]  # a column in the pieces in which it was read: joining them would double the memory

WIDEST = 64
BATCH = 65_536  # cells: few enough for the processor's cache
SAMPLE = 1000  # so many cells without a repeat mark a column of ids


def pack(texts: Iterable[str]) -> Cells:
    return pack_bytes([text.strip().encode(errors="replace") for text in texts])


def pack_bytes(cells: list[bytes]) -> Cells:
    width = max(map(len, cells), default=0)
    return np.array(cells, f"S{width or 1}" if width <= WIDEST else object)


def joined(text: Text) -> Cells:
    return text[0] if len(text) == 1 else np.concatenate(text)


def batches(text: Text) -> Iterator[Cells]:
    """The cells in order, about BATCH at a time. There is always a first batch."""
    start = size = 0
    for end, piece in enumerate(text, 1):
        size += len(piece)
        if 2 * size > BATCH or end == len(text):
            cells = joined(text[start:end])
            yield from (cells[at : at + BATCH] for at in range(0, size or 1, BATCH))
            start, size = end, 0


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
