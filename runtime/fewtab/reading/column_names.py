"""The names of columns, in every format."""

import re
from collections import Counter
from collections.abc import Iterable

from fewtab.cells import clean
from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS
from fewtab.reading.kinds import CLOCK
from fewtab.reading.profile import Profile
from fewtab.reading.records import Line

SAY_HEADER = "Give the line of the names with --header N, or --header 0 for none (header= in Python)."


def header_names(
    header: Line, written: list[str], profile: Profile, separator: str, source: str
) -> list[str]:
    """A name for each column that has a name or data. `written` is the header's line and the next row's."""
    names, needed, where = list(header.cells), profile.used[-1] + 1, f"{source}, line {header.line}"
    first = profile.members[0]
    _check_not_nested(names, profile.rows[first], where)
    if separator == " ":
        names = _aligned_names(names, written[0], profile)
    elif filled_width(names) > len(profile.rows[first]) == len(names) - names.count("") and names[0]:
        names = list(filter(None, names))  # doubled tabs line the names up
    names[0] = re.sub(r"^#+ +(?!of )", "", names[0])
    if len(names) == needed - 1 and all(line.startswith('"') for line in written):
        names.insert(0, "")  # R gives its row names no name
    if len(names) < needed or (separator == " " and len(names) > needed):
        hint = "If decimal commas split the cells, save the file with semicolons. " * (separator == ",")
        raise InputError(
            f"{where} has {len(names)} names, but line {profile.lines[first]} has {needed} cells. "
            f"{hint}{SAY_HEADER}"
        )
    return names[: max(needed, filled_width(names))]


def _aligned_names(names: list[str], line: str, profile: Profile) -> list[str]:
    """Spaces also stand after a comment's mark, inside names and inside timestamps."""
    row = profile.rows[profile.members[0]]
    if len(names) > len(row) and not names[0][:1].isalnum():
        names, line = names[1:], line.replace(names[0], "", 1)
    if len(names) > len(row):
        names = wide if len(wide := re.split(r"\s{2,}|\t", line.strip())) == len(row) else names
    elif len(names) == len(row) - 1 and profile.is_log and CLOCK.fullmatch(row[1]):
        names = [names[0], "", *names[1:]]
    return names


def _check_not_nested(names: list[str], row: list[str], where: str) -> None:
    """A spreadsheet that expects another separator takes each line for one cell, and saves it so."""
    is_quoted = len(names) == len(row) == 1 and any(
        names[0].count(mark) == row[0].count(mark) > 1 for mark in ",;\t"
    )
    if is_quoted or (names[-1].endswith(";") and row[-1].endswith(";")):
        raise InputError(
            f"{where} is a whole row in quotes, or ends in stray semicolons, as when a spreadsheet saves "
            "a table that it opened with the wrong separator. Remove these, or use the original file."
        )


def filled_width(cells: list[str]) -> int:
    return next((len(cells) - at for at, cell in enumerate(reversed(cells)) if cell), 0)


def unique_names(cells: Iterable[str], source: str) -> list[str]:
    """Nameless columns are named for their place, and a second "x" is "x_2"."""
    given = [" ".join(clean(cell).splitlines()) or f"column_{place}" for place, cell in enumerate(cells, 1)]
    check_width(len(given), source)
    taken, counts, names = set(given), Counter[str](), []
    for name in given:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
    return names


def check_width(columns: int, source: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer.")
