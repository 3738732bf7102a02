"""Rows in time order: holding them out in blocks."""

from collections.abc import Iterator

import numpy as np

from fewtab.arrays import Floats

BLOCKS = 4


def held_out_blocks(x: Floats, count: int = BLOCKS) -> Iterator[tuple[Floats, Floats]]:
    """Each block of consecutive rows in turn, as (the other rows, the block). None for a single row."""
    blocks = np.array_split(x, min(count, len(x)))
    for index, block in enumerate(blocks if len(x) > 1 else ()):
        yield np.concatenate(blocks[:index] + blocks[index + 1 :]), block
