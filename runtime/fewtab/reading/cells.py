"""What the text of one cell means."""

import re
import unicodedata

import numpy as np

from fewtab.arrays import Bools
from fewtab.reading.options import Missing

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


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{thousands}'\u2019 \xa0\u2009\u202f])\d{{3}}(?:(?P=group)\d{{3}})*"
    fraction = rf"(?:[{decimal}]\d*)?"
    plain = rf"(?:\d+{fraction}|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"(?:[-+] *)?(?:{plain}|{grouped}{fraction}|(?ai:inf|infinity))")


NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def clean(text: str) -> str:
    """Without padding, and with accents in their usual, composed form."""
    return unicodedata.normalize("NFC", text.strip())


def is_missing(text: str, *, label: bool = False) -> bool:
    """Whether the cell says "no value". Among labels, words such as "None" are values."""
    return text.strip().lower() in (ALWAYS_MISSING if label else MISSING)


def parse_boolean(text: str) -> bool | None:
    return BOOLEANS.get(text.strip().lower())


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number that the cell spells with this decimal mark, thousands separators allowed."""
    text = text.strip().replace("\u2212", "-")
    match = NUMBERS[decimal].fullmatch(text)
    if match is None:
        return None
    if group := match["group"]:
        text = text.replace(group, "")
    return float(text.replace(",", ".").replace(" ", ""))


class Codes:
    """The user's own spellings of missing. A number matches however it is written."""

    def __init__(self, missing: Missing) -> None:
        codes = [missing] if isinstance(missing, str) or not hasattr(missing, "__iter__") else missing
        self.words = {clean(str(code)).lower() for code in codes}
        numbers = (parse_number(word) or parse_number(word, ",") for word in self.words)
        self.numbers = [number for number in numbers if number is not None]

    def gaps(self, texts: list[str], *, label: bool = False) -> Bools:
        """Which of these clean texts are missing."""
        words = self.words | (ALWAYS_MISSING if label else MISSING)
        gaps = np.fromiter(map(words.__contains__, map(str.lower, texts)), bool, len(texts))
        if self.numbers:
            gaps |= np.array([parse_number(text) in self.numbers for text in texts], bool)
        return gaps
