"""A rough look at cells, enough to tell data from the text around it."""

import re
from functools import lru_cache

from fewtab.cells import any_number, is_missing
from fewtab.reading.times import match_time

VALUE, WORD, GAP = "v", "w", "-"

ONES = str.maketrans("0123456789", "1" * 10)
CLOCK = re.compile(r"\d+:\d\d(:\d\d([.,:]\d+)?)?( ?[ap]m)?", re.IGNORECASE)
UNIT = re.compile(
    r"""[\[(].*[\])] | [-1] | (?i:deg|degrees?)[ _]?\w* | [\w^]{1,7}(/[\w^]{1,7})+
    | (?!.*\b[A-Z][a-z]{3}|[a-z]{4,}[ _]) .*[°º%‰²³^µμ\ufffd].*  # but "Temp °C" is a name
    | [kMGmunchd]?(m|g|s|l|L|A|V|W|Wh|Ah|VA|var|J|N|Nm|Pa|Hz|[oO]hms?|bar[ag]?|mol|S|B)[23]? | [CFKh]
    | (?i: sec|min|hr|rpm|psi[ag]?|pp[mbt]|pct|mph|kph|gpm|lpm|cfm|ft|in|lbs?|lux|atm|mmhg|ntu|psu|rad|v[ad]c
        | celsius|fahrenheit|kelvin|percent|text|units?|avg|smp|utc|(yy|dd|mm|hh)[-ymdhs/.: ]+
        | (milli|kilo)?(second|minute|hour|volt|amp|ampere|watt|pascal|gram|met(er|re)|lit(er|re))s? )""",
    re.VERBOSE,
)


def kinds_of(cells: list[str]) -> str:
    """A letter for each cell: VALUE, WORD or GAP."""
    return "".join([_kind(cell[:64].translate(ONES)) for cell in cells])


def shape_of(cells: list[str]) -> str:
    """The same for rows that differ only in their numbers, as "Sweep 1" and "Sweep 12" do."""
    return re.sub(r"\d+", "1", "\n".join(cells))


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    if is_missing(shape):
        return GAP
    is_number = any_number(shape) is not None
    return VALUE if is_number or is_time(shape) or shape.lower() in ("true", "false") else WORD


def is_time(cell: str) -> bool:
    """A date, a time of day, or both, perhaps with a zone's name such as EST."""
    return bool(match_time(re.sub(r" [A-Z]{2,3}T$", "", cell)) or CLOCK.fullmatch(cell))


def is_prose(cell: str) -> bool:
    """Words or decoration, and not the remains of numbers or a time."""
    return re.search(r"[^\W\d]{3}|^\D*$", cell) is not None


def is_ruler(cells: list[str]) -> bool:
    return not any(cell.strip("-=_# ") for cell in cells)


def is_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return {*filled} != {"1"} and 2 * sum(map(is_unit, filled)) > len(filled)


def is_names(cells: list[str]) -> bool:
    """Mostly words, and neither units, dashes nor codes such as "15s"."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(cell[0].isalpha() and not is_unit(cell) for cell in filled) > len(filled)


def is_unit(cell: str) -> bool:
    return len(cell) < 64 and UNIT.fullmatch(cell) is not None
