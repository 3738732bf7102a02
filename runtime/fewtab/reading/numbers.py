"""A column of text as numbers, under both decimal marks."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Bools
from fewtab.reading.cells import Codes, parse_number
from fewtab.reading.digits import read_plain
from fewtab.reading.packing import Text, batches, distinct

FEW = 64  # below this, cell by cell is faster


class Reading(NamedTuple):
    """One way to read a column."""

    values: Array
    stray: Bools  # cells that are neither a value nor missing


def number_readings(text: Text, codes: Codes) -> dict[str, Reading]:
    """The column under each decimal mark."""
    rows, start = sum(map(len, text)), 0
    readings = {mark: Reading(np.empty(rows), np.empty(rows, bool)) for mark in ".,"}
    for cells in batches(text):
        place, start = slice(start, start + len(cells)), start + len(cells)
        point, comma = (reading.values[place] for reading in readings.values())
        point[:], comma[:] = read_plain(cells) if len(cells) >= FEW else (np.nan, np.nan)
        filled = np.ones(len(cells), bool)
        if len(rest := np.flatnonzero(np.isnan(point) & np.isnan(comma))):
            texts, index = distinct(cells[rest])
            filled[rest] = ~codes.gaps(texts)[index]
            point[rest] = np.array([parse_number(cell, ".") for cell in texts], float)[index]
            comma[rest] = np.array([parse_number(cell, ",") for cell in texts], float)[index]
        for values, stray in readings.values():
            stray[place] = np.isnan(values[place]) & filled
            if codes.numbers:
                values[place][np.isin(values[place], codes.numbers)] = np.nan
    return readings
