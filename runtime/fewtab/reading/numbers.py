"""A column of text as numbers, under both decimal marks."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Bools
from fewtab.reading.cells import Codes, parse_number
from fewtab.reading.digits import read_plain
from fewtab.reading.packing import Cells, distinct

FEW = 64  # below this, cell by cell is faster
BATCH = 16_384  # small enough for the processor's cache


class Reading(NamedTuple):
    """One way to read a column."""

    values: Array
    stray: Bools  # cells that are neither a value nor missing


def number_readings(cells: Cells, codes: Codes) -> dict[str, Reading]:
    """The column under each decimal mark."""
    point, comma = np.full((2, len(cells)), np.nan)
    if len(cells) >= FEW:
        for start in range(0, len(cells), BATCH):
            batch = slice(start, start + BATCH)
            point[batch], comma[batch] = read_plain(cells[batch])

    rest = np.flatnonzero(np.isnan(point) & np.isnan(comma))
    texts, index = distinct(cells[rest])
    filled = np.ones(len(cells), bool)
    filled[rest] = ~codes.gaps(texts)[index]
    readings = {}
    for mark, values in ((".", point), (",", comma)):
        values[rest] = np.array([parse_number(text, mark) for text in texts], float)[index]
        readings[mark] = Reading(values, np.isnan(values) & filled)
        if codes.numbers:
            values[np.isin(values, codes.numbers)] = np.nan
    return readings
