"""What one cell means: whether it is missing, a number or a boolean. Every layer asks here."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.errors import InputError
from fewtab.names import as_list, fold

Code = float | str
Codes = Code | Iterable[Code] | None

ALWAYS_MISSING = (
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "+nan", "nat", "null", "\\n"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}  # spreadsheets
    | {"#wert!", "#zahl!", "#valeur!", "#nombre!", "#n/d", "#n/b"}  # and their translations
    | {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan", "-nan(ind)"}  # C on Windows
)
# These can be classes: the fault "None", the polarity "-".
DASHES = {"-" * count for count in range(1, 9)} | {"--.-", "---.-", "\u2013", "\u2014"}
MISSING = ALWAYS_MISSING | DASHES | {"none", "nil", "missing", "."}

TRUE = ("true", "yes", "on", "t", "y", "wahr", "vrai", "verdadero", "ja")
FALSE = ("false", "no", "off", "f", "n", "falsch", "faux", "falso", "nein")
BOOLEANS = dict.fromkeys(TRUE, True) | dict.fromkeys(FALSE, False)

# What loggers write for "no reading".
USUAL = (
    *(-200, -999, -9999, -99999, -999999, -999.9, -999.99, -999.25, -9999.9, -9999.99, -99.9, -99.99),
    *(-6999, -7999, -32767, -32768, 999.9, 9999, 9999.9, 99999, 999999, 32767, 65535),
)


def clean(text: str) -> str:
    """Without padding, and with accents in their usual, composed form."""
    return unicodedata.normalize("NFC", text.strip())


def is_gap(cell: object) -> bool:
    """None, NaN, NaT or pandas' NA."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def is_missing(text: str) -> bool:
    """Whether the text says "no value" in a column of numbers or times."""
    return text.strip().lower() in MISSING


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number that the cell spells with this decimal mark, thousands separators allowed."""
    text = text.strip().replace("\u2212", "-")
    match = _number_pattern(decimal).fullmatch(text)
    if match is None:
        return None
    if group := match["group"]:
        text = text.replace(group, "")
    return float(text.replace(",", ".").replace(" ", ""))


def any_number(text: str) -> float | None:
    """The number that the cell spells with a decimal point, or else with a decimal comma."""
    number = parse_number(text)
    return parse_number(text, ",") if number is None else number


@cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    thousands = ".,".replace(decimal, "")
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{thousands}'\u2019 \xa0\u2009\u202f])\d{{3}}(?:(?P=group)\d{{3}})*"
    fraction = rf"(?:[{decimal}]\d*)?"
    plain = rf"(?:\d+{fraction}|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"(?:[-+] *)?(?:{plain}|{grouped}{fraction}|(?ai:inf|infinity))")


def meaning(text: str) -> Code:
    """What a cell's text stands for, whatever its spelling: '1.0' is 1, and 'Red ' is 'red'."""
    number = parse_number(text)
    return fold(text) if number is None else number


def truth(text: str | None) -> bool | None:
    """Yes, true and 1 are True; no, false and 0 are False; anything else is None."""
    if text is None:
        return None
    return value == 1 if (value := meaning(text)) in (0, 1) else BOOLEANS.get(text.strip().lower())


def are_booleans(words: Iterable[str]) -> bool:
    """Spellings of yes and no. 'f' and 'n' side by side are two categories, not two ways to say no."""
    truths = {word: truth(word) for word in words}
    letters = [value for word, value in truths.items() if len(word) == 1 and word.isalpha()]
    return None not in truths.values() and len(set(letters)) == len(letters)


def lone_word(text: str) -> str | bool | None:
    """A word with no column around it. Marks such as "-" are gaps; "None" and letters may be classes."""
    if is_missing(text) and not text.isalpha():
        return None
    return BOOLEANS.get(text.lower(), text) if len(text) > 1 else text


class MissingCodes:
    """The user's own spellings of "no reading". A number matches however it is written or rounded."""

    def __init__(self, codes: Codes) -> None:
        self.listed = [code for code in map(_read_code, as_list(codes)) if code == code]
        self.words = {code for code in self.listed if isinstance(code, str)}
        numbers = [any_number(code) if isinstance(code, str) else code for code in self.listed]
        self.numbers = _also_in_float32([number for number in numbers if number is not None])

    def __contains__(self, cell: object) -> bool:
        return bool(self.listed) and (meaning(cell) if isinstance(cell, str) else cell) in self.listed

    def word(self, text: str | None) -> str | None:
        """A label without its padding, or None if it is missing. Words such as "None" are labels."""
        return (
            None if text is None or text.strip().lower() in ALWAYS_MISSING or text in self else text.strip()
        )

    def gaps(self, texts: list[str], *, label: bool = False) -> Bools:
        """Which of these clean texts are missing."""
        words = ALWAYS_MISSING if label else MISSING
        gaps = np.fromiter(map(words.__contains__, map(str.lower, texts)), bool, len(texts))
        return gaps | np.fromiter(map(self.__contains__, texts), bool, len(texts)) if self.listed else gaps

    def blank(self, values: Floats) -> Floats:
        """`values` with NaN in place of the codes."""
        for code in self.numbers:
            if np.count_nonzero(found := values == code):
                values = np.where(found, np.nan, values)
        return values


def _read_code(code: Any) -> Code:
    try:
        return meaning(code) if isinstance(code, str) else float(code)
    except TypeError:
        raise InputError(f"A code must be a number or a word, not {code!r}.") from None


def _also_in_float32(numbers: Iterable[float]) -> list[float]:
    return sorted({*numbers, *(float(np.float32(n)) for n in numbers if abs(n) < 1e38)})


_USUAL = np.array(_also_in_float32(USUAL))
USUAL_CODES = frozenset(_USUAL.tolist())


def refuse_unnamed_codes(x: Floats, real: Codes, cell: Callable[[int, int], str]) -> None:
    """Refuse a column of x (N, I) in which a usual code stands far from every other value."""
    found = _USUAL.take(_USUAL.searchsorted(x), mode="clip") == x
    if not np.count_nonzero(found):
        return
    found &= ~np.isin(x, MissingCodes(real).numbers)
    for column in np.flatnonzero(found.any(0)).tolist():
        values = x[:, column]
        others = values[~found[:, column] & ~np.isnan(values)]
        for code in np.unique(values[found[:, column]]).tolist():
            if stands_far(code, others):
                raise InputError(
                    f"{cell(int(np.argmax(values == code)), column)} holds {code:g}, a usual code for 'no "
                    f"reading', far from the column's other values ({others.min():g} to {others.max():g}). "
                    f"If it is missing, pass missing=[{code:g}] (--missing {code:g}); "
                    f"if it is real, pass real=[{code:g}] (--real {code:g})."
                )


def stands_far(code: float, others: Floats) -> bool:
    """Whether a usual code cannot be a true value beside these others."""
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
