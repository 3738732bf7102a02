"""Codes that loggers write for "no reading": those that the user names, and the usual ones."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.names import fold

Code = float | str
Codes = Code | Iterable[Code] | None

USUAL = (
    *(-200, -999, -9999, -99999, -999999, -999.9, -999.99, -999.25, -9999.9, -9999.99, -99.9, -99.99),
    *(-6999, -7999, -32767, -32768, 999.9, 9999, 9999.9, 99999, 999999, 32767, 65535),
)


def as_list(value: Any) -> list[Any]:
    """A setting that takes several values may be given just one, or None."""
    if value is None or type(value) in (tuple, list):
        return list(value or ())
    return [value] if isinstance(value, str | dict) or not isinstance(value, Iterable) else list(value)


def meaning(text: str) -> Code:
    """What a cell's text stands for, whatever its spelling: '1.0' is 1, and 'Red ' is 'red'."""
    from fewtab.reading import parse_number

    number = parse_number(text)
    return fold(text) if number is None else number


def truth(text: str | None) -> bool | None:
    """Yes, true and 1 are True; no, false and 0 are False; anything else is None."""
    from fewtab.reading import parse_boolean

    if text is None:
        return None
    return value == 1 if (value := meaning(text)) in (0, 1) else parse_boolean(text)


def read_codes(codes: Codes) -> list[Code]:
    values = (meaning(code) if isinstance(code, str) else _number(code) for code in as_list(codes))
    return [value for value in values if value == value]


def _number(code: Any) -> float:
    try:
        return float(code)
    except TypeError:
        raise InputError(f"A code must be a number or a word, not {code!r}.") from None


def as_stored(codes: Iterable[Code]) -> Floats:
    """The numeric codes, sorted, each also as float32 rounds it."""
    numbers = [code for code in codes if not isinstance(code, str)]
    return np.array(sorted({*numbers, *(float(np.float32(n)) for n in numbers if abs(n) < 1e38)}), np.float64)


def blank(values: Floats, codes: Floats) -> Floats:
    """`values` with NaN in place of the codes."""
    for code in codes.tolist():
        if np.count_nonzero(found := values == code):
            values = np.where(found, np.nan, values)
    return values


_USUAL = as_stored(USUAL)


def refuse_unnamed_codes(x: Floats, real: Codes, cell: Callable[[int, int], str]) -> None:
    """Refuse a column of x (N, I) in which a usual code stands far from every other value."""
    found = _USUAL.take(_USUAL.searchsorted(x), mode="clip") == x
    if not np.count_nonzero(found):
        return
    found &= ~np.isin(x, as_stored(read_codes(real)))
    for column in np.flatnonzero(found.any(0)).tolist():
        values = x[:, column]
        others = values[~found[:, column] & ~np.isnan(values)]
        for code in np.unique(values[found[:, column]]).tolist():
            if _stands_far(code, others):
                raise InputError(
                    f"{cell(int(np.argmax(values == code)), column)} holds {code:g}, a usual code for 'no "
                    f"reading', far from the column's other values ({others.min():g} to {others.max():g}). "
                    f"If it is missing, pass missing=[{code:g}] (--missing {code:g}); "
                    f"if it is real, pass real=[{code:g}] (--real {code:g})."
                )


def _stands_far(code: float, others: Floats) -> bool:
    if not others.size:
        return False
    low, high = float(others.min()), float(others.max())
    gap, span = max(low - code, code - high), high - low
    steps = np.diff(np.unique(others))
    if gap < 0.75 * abs(code) or (steps.size and gap <= steps.min()):  # as in -200, 0, 200, 400
        return False
    distinct = steps.size + 1
    if code > 0 or code > high:  # honest columns have long tails upwards, most of all if they are mostly 0
        return distinct >= 3 and gap > 20 * span and bool(np.median(others) != 0)
    return gap > 2 * span or (low >= 0 and distinct >= 4)
