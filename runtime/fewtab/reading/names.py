"""The names of columns, in every format."""

from collections import Counter
from collections.abc import Iterable

from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS
from fewtab.reading.cells import clean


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
