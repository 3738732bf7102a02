"""Numbers as text, a column at a time. Python's own formatting would take longer than predicting them."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats

DIGITS = 7
_EXACT_DIGITS = 15  # what survives scaling in float64
_REACH = 280  # the largest exponent that can be scaled away
_PREFIXES = np.array([b"", b"0.", b"0.0", b"0.00", b"0.000"])
_SUFFIXES = np.array([b"e%+03d" % exponent for exponent in range(-_REACH - 1, _REACH + 2)])


class Figures(NamedTuple):
    """A column of computed numbers, written to so many significant digits."""

    values: Floats
    digits: int = DIGITS


def byte_rows(cells: Array) -> Array:
    """Fixed-width bytes (M,) as a matrix (M, width), padded with zero bytes."""
    return np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), cells.itemsize)


def spell(values: Floats, digits: int, nan: bytes) -> Array:
    """A row of bytes for each number, as %g writes it once the zero bytes are dropped."""
    size = np.abs(values)
    usual = (size > 10.0**-_REACH) & (size < 10.0**_REACH) & (digits <= _EXACT_DIGITS)
    rows = _spell_usual(np.where(usual, values, 1.0), digits)
    if not usual.all():
        others = [b"%.*g" % (digits, value) if value == value else nan for value in values[~usual].tolist()]
        rows[~usual] = byte_rows(np.array(others, f"S{rows.shape[1]}"))
    return rows


def _spell_usual(values: Floats, digits: int) -> Array:
    exponent = np.floor(np.log10(np.abs(values))).astype(np.intp)
    whole = np.rint(np.abs(values) * 10.0 ** (digits - 1 - exponent)).astype(np.int64)
    carried = whole >= 10**digits
    whole[carried] //= 10
    exponent += carried
    scientific = (exponent < -4) | (exponent >= digits)
    point = np.where(scientific, 0, exponent).astype(np.int8)  # the digit that the decimal point follows

    body = np.zeros((2 * digits, len(values)), np.uint8)  # each digit, and room for a point after it
    significant = np.zeros(len(values), bool)  # whether a later digit is not 0
    for place in reversed(range(digits)):
        body[2 * place + 1] = (significant & (point == place)) * np.uint8(ord("."))
        rest = whole // 10
        digit, whole = (whole - 10 * rest).astype(np.uint8), rest
        significant |= digit > 0
        body[2 * place] = (digit + ord("0")) * (significant | (place <= point))

    sign = (values < 0) * np.uint8(ord("-"))
    prefix = _PREFIXES[(-point).clip(0)]
    suffix = np.where(scientific, _SUFFIXES[exponent + _REACH + 1], b"")
    return np.hstack([sign[:, None], byte_rows(prefix), body[:-1].T, byte_rows(suffix)])
