"""A column of text as numbers, under either decimal mark."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.cells import MissingCodes, parse_number
from fewtab.reading.packing import SWAP_MARKS, Converted, Packed, Text, distinct, joined


class Parsed(NamedTuple):
    """One way to read a column."""

    values: Array
    stray: Bools  # cells that are neither a value nor missing


def number_readings(text: Text, codes: MissingCodes) -> dict[str, Parsed]:
    """The column under each decimal mark, cell by cell."""
    texts, index = distinct(joined(text))
    filled = ~codes.gaps(texts)
    readings = {mark: np.array([parse_number(cell, mark) for cell in texts], float) for mark in ".,"}
    return {
        mark: Parsed(codes.blank(values)[index], (np.isnan(values) & filled)[index])
        for mark, values in readings.items()
    }


def plain_numbers(text: Text, mark: str, codes: MissingCodes) -> Floats | None:
    """The column through numpy, if every cell is missing or a number with no other mark than this."""
    try:
        return codes.blank(np.concatenate([_convert(piece, mark, codes) for piece in text]))
    except ValueError:
        return None


def _convert(piece: Packed | Converted, mark: str, codes: MissingCodes) -> Floats:
    if isinstance(piece, Converted) and piece.mark == mark:
        return piece.values
    cells = joined([piece])
    if cells.dtype == object or b"_" in cells.tobytes():  # Python's 1_000 is no number here
        raise ValueError
    filled = np.strings.isdigit(np.strings.lstrip(cells, b"+-.,").astype("S1"))
    texts, index = distinct(cells[~filled])
    filled[~filled] = ~codes.gaps(texts)[index]
    if mark == ",":
        cells = np.frombuffer(cells.tobytes().translate(SWAP_MARKS), cells.dtype)
    return np.where(filled, cells, b"nan").astype(np.float64)
