"""Plainly written numbers (-12.5, 3,25 or 1.2e-3), a whole array at a time.

Converting cell by cell is up to four times slower than pandas. Here the bytes lie in a (position, cell)
matrix, so that each step is one pass of vector instructions. The results are those of `float`.
"""

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.reading.packing import Cells, byte_matrix

LONGEST = 32
PLACES = np.arange(1, LONGEST + 1, dtype=np.uint8)[:, None]
POWERS = np.array([float(10**power) for power in range(23)])  # the powers of ten that float64 holds exactly


def read_plain(cells: Cells) -> tuple[Floats, Floats]:
    """The values if the decimal mark is a point, and if it is a comma. NaN where a cell is not plain."""
    width = LONGEST if cells.dtype == object else min(LONGEST, cells.itemsize)
    text = np.empty((width + -width % 4, len(cells)), np.uint8)
    text[:width], text[width:] = byte_matrix(cells, width).T, 0
    figures = text - ord("0")
    digit = figures < 10
    length = _last(text != 0)
    mark_at = _last(text | 2 == ord("."))  # a comma differs from a point in that bit
    minus = text[0] == ord("-")
    signed = minus | (text[0] == ord("+"))

    power, well_formed, in_full = np.zeros(len(cells), np.int16), length < LONGEST, np.True_
    if np.count_nonzero(text.max(axis=0) > ord("9")) > len(cells) / 100:  # a few are quicker to leave out
        e_at = _last(text | 32 == ord("e"))
        power, taken = _take_exponent(text, digit, e_at)
        in_full = e_at == 0
        well_formed &= in_full | ((e_at + taken == length) & (taken > 0) & (mark_at < e_at))
        length -= (taken + 1) * ~in_full
    digits, decimals = _count(digit), (length - mark_at) * (mark_at > 0)
    power -= decimals
    reach = max(4, (int(length.max()) + 3) // 4 * 4)
    mantissa = _integer(figures[:reach], digit[:reach])
    plain = well_formed & (digits + signed + (mark_at > 0) == length)
    plain &= (digits > 0) & _fits(figures, digit, digits)
    plain &= (np.abs(power) < len(POWERS)) & ((power <= 0) | (mantissa < 2**53))
    values = _scale(mantissa * plain, power * plain) * (1 - 2 * minus.view(np.int8))
    values[~plain] = np.nan

    # Under the other mark, 1.234 is a thousand and more, and 1.23, 0.123 and 1234.567 are no numbers.
    leading_zero = (text[0] == ord("0")) | (signed & (text[1] == ord("0")))
    grouped = (decimals == 3) & in_full & (digits - 4 < 3) & ~leading_zero
    has_comma = (text == ord(",")).any(axis=0)
    return _unless(has_comma, values, grouped), _unless((mark_at > 0) & ~has_comma, values, grouped)


def _unless(other_mark: Bools, values: Floats, grouped: Bools) -> Floats:
    if not other_mark.any():
        return values
    thousands = np.where(grouped, np.rint(values * 1000), np.nan) if grouped.any() else np.nan
    return np.where(other_mark, thousands, values)


def _count(flags: Bools) -> Array:
    counts: Array = flags.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


def _last(flags: Bools) -> Array:
    """The place of each cell's last flag, counted from 1; 0 for none."""
    last: Array = (flags.view(np.uint8) * PLACES[: len(flags)]).max(axis=0)
    return last


def _take_exponent(text: Array, digit: Bools, e_at: Array) -> tuple[Array, Array]:
    """Each cell's exponent, and the bytes after its "e": 0 unless it has one to three digits.

    These digits lose their flag, which leaves those of the mantissa.
    """
    power, (digits, plus, minus) = np.zeros(len(e_at), np.int16), np.zeros((3, len(e_at)), np.uint8)
    last_before = e_at - 1  # with no "e" this wraps round to 255, so that nothing comes after it
    for place in range(int(last_before.min()) + 1, len(text)):
        minus += (place == e_at) & (text[place] == ord("-"))
        plus += (place == e_at) & (text[place] == ord("+"))
        taken = digit[place] & (place > last_before)
        power += taken * (9 * power + (text[place] - ord("0")))
        digits += taken
        digit[place] ^= taken
    return power * (1 - 2 * minus.view(np.int8)), (digits + plus + minus) * (digits - 1 < 3)


def _integer(figures: Array, digit: Bools) -> Array:
    """The flagged figures as one uint64."""
    value: Array = figures * digit.view(np.uint8)
    weight: Array = 1 + 9 * digit.view(np.uint8)
    for dtype in (np.uint8, np.uint16, np.uint32):  # join neighbours: 2 digits, then 4, then 8
        if len(value) % 2 == 0:
            right: Array = weight[1::2].astype(dtype, copy=False)
            joined = value[::2] * right
            joined += value[1::2]
            value, weight = joined, weight[::2] * right
    total: Array = value[0].astype(np.uint64)
    for part, shift in zip(value[1:], weight[1:], strict=True):
        total *= shift
        total += part
    return total


def _fits(figures: Array, digit: Bools, digits: Array) -> Bools:
    """Whether a uint64 holds the digits. Leading zeros take no room."""
    fits: Bools = digits < 20
    if len(long := np.flatnonzero(~fits)):
        begun = np.logical_or.accumulate(digit[:, long] & (figures[:, long] > 0))
        fits[long] = _count(digit[:, long] & begun) < 20
    return fits


def _scale(mantissa: Array, power: Array) -> Floats:
    """mantissa * 10 ** power, rounded once."""
    rounded = mantissa.astype(np.float64)
    if not power.any():
        return rounded
    divisor = POWERS.take(-power, mode="clip")
    quotient: Floats = rounded / divisor
    if rounded.max() >= 2**53:  # add what rounding the mantissa and the quotient lost (Dekker's product)
        (q1, q2), (d1, d2), product = _halves(quotient), _halves(divisor), quotient * divisor
        error = q1 * d1 - product + q1 * d2 + q2 * d1 + q2 * d2
        quotient += (
            rounded - product - error + (mantissa - rounded.astype(np.uint64)).view(np.int64)
        ) / divisor
    return quotient * POWERS.take(power, mode="clip") if power.max() > 0 else quotient


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2**27 + 1)
    high = spread - (spread - values)
    return high, values - high
