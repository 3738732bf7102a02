"""Plainly written numbers (-12.5, 3,25 or 1.2e-3), a whole array at a time.

Converting cell by cell is up to four times slower than pandas. Here the bytes lie in a (position, cell)
matrix, so that each step is one pass of vector instructions. The results are those of `float`.
"""

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.reading.packing import Cells, byte_matrix

LONGEST = 32
POWERS = np.array([float(10**power) for power in range(23)])  # the powers of ten that float64 holds exactly


def read_plain(cells: Cells) -> tuple[Floats, Floats]:
    """The values if the decimal mark is a point, and if it is a comma. NaN where a cell is not plain."""
    width = LONGEST if cells.dtype == object else min(LONGEST, (cells.itemsize + 7) // 8 * 8)
    text = np.ascontiguousarray(byte_matrix(cells, width).T)
    place = np.arange(1, width + 1, dtype=np.uint8)[:, None]
    digit, point, comma = text - ord("0") < 10, text == ord("."), text == ord(",")
    length, mark_at, e_at = (
        _last(flags, place) for flags in (text != 0, point | comma, text | 32 == ord("e"))
    )
    minus, signed = text[0] == ord("-"), (text[0] == ord("-")) | (text[0] == ord("+"))

    known = _count(digit) + signed + (mark_at > 0)  # bytes that are in their right place
    power = np.zeros(len(cells), np.int16)
    if e_at.any():
        in_exponent = (place > e_at) & (e_at > 0)
        power, exponent_bytes = _exponent(text, digit & in_exponent, (place == e_at + 1) & in_exponent)
        known += exponent_bytes * (mark_at < e_at)
        digit &= ~in_exponent
    decimals = _count(digit & (place > mark_at)) * (mark_at > 0)
    power -= decimals
    mantissa, fits = _integer(text, digit)
    plain = (known == length) & (length < LONGEST) & digit.any(axis=0) & fits & (np.abs(power) < len(POWERS))
    plain &= (power <= 0) | (mantissa < 2**53)

    sign = np.where(plain, 1.0 - 2.0 * minus, np.nan)
    values = sign * _scale(mantissa * plain, power * plain)
    # Under the other mark, 1.234 is a thousand and more, and 1.23, 0.123 and 1234.567 are no numbers.
    first = np.where(signed, text[1], text[0])
    grouped = (decimals == 3) & (e_at == 0) & (mark_at - signed - 2 < 3) & (first != ord("0"))
    otherwise = np.where(grouped, sign * mantissa, np.nan)
    return np.where(comma.any(axis=0), otherwise, values), np.where(point.any(axis=0), otherwise, values)


def _count(flags: Bools) -> Array:
    counts: Array = flags.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


def _last(flags: Bools, place: Array) -> Array:
    """The place of each cell's last flag, counted from 1; 0 for none."""
    last: Array = (flags.view(np.uint8) * place).max(axis=0)
    return last


def _exponent(text: Array, digit: Bools, after_e: Bools) -> tuple[Array, Array]:
    """Each cell's exponent, and the number of its bytes that are not digits: 0 if it is malformed."""
    minus, plus = (((text == ord(sign)) & after_e).any(axis=0) for sign in "-+")
    digits = _count(digit)
    power = _integer(text, digit)[0].astype(np.int16)
    return np.where(minus, -power, power), ((minus | plus) + np.uint8(1)) * (digits - 1 < 3)


def _integer(text: Array, digit: Bools) -> tuple[Array, Bools]:
    """The flagged digits as one uint64, and whether they fit in it."""
    flags = digit.view(np.uint8)
    value, weight = (text - ord("0")) * flags, 1 + 9 * flags
    for dtype in (np.uint8, np.uint16, np.uint32):  # join neighbours: 2 digits, then 4, then 8
        right = weight[1::2].astype(dtype, copy=False)
        value, weight = value[::2] * right + value[1::2], weight[::2] * right
    total, fits = value[0].astype(np.uint64), np.ones(text.shape[1], bool)
    for part, shift in zip(value[1:], weight[1:], strict=True):
        fits &= total * shift.astype(np.float64) < 1e19
        total = total * shift + part
    return total, fits


def _scale(mantissa: Array, power: Array) -> Floats:
    """mantissa * 10 ** power, rounded once."""
    rounded, divisor = mantissa.astype(np.float64), POWERS[np.maximum(-power, 0)]
    quotient: Floats = rounded / divisor
    if rounded.max() >= 2**53:  # add what rounding the mantissa and the quotient lost (Dekker's product)
        (q1, q2), (d1, d2), product = _halves(quotient), _halves(divisor), quotient * divisor
        error = q1 * d1 - product + q1 * d2 + q2 * d1 + q2 * d2
        quotient += (
            rounded - product - error + (mantissa - rounded.astype(np.uint64)).view(np.int64)
        ) / divisor
    return quotient * POWERS[np.maximum(power, 0)] if power.max() > 0 else quotient


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2**27 + 1)
    high = spread - (spread - values)
    return high, values - high
