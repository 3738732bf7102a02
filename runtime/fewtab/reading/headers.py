"""Which row holds the names, and where the data begins."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS
from fewtab.reading.cells import clean, parse_number
from fewtab.reading.kinds import VALUE, WORD, is_prose, is_remark, is_units
from fewtab.reading.profile import Profile

TALLEST = 6  # rows of group names, names, units and the like


class HeaderDoubtError(Exception):
    """The row at this index may or may not be the header."""


def find_header(profile: Profile) -> int | None:
    """The index of the row that holds the names, if any does."""
    if not profile.typed:
        return _top_of_words(profile)
    top = _first_member(profile)
    for at in reversed(range(top)):
        if profile.is_data(at):
            top = at
        elif profile.could_be_header(at):
            return _best_of_stack(profile, at)
    return top if _is_names(profile, top) else None


def first_data(profile: Profile, header: int | None) -> int:
    """The index of the first row of data: below the titles if there is no header, else below the units."""
    for at in range(0 if header is None else header + 1, len(profile.rows)):
        if profile.is_data(at) and not (header is not None and _is_text_units(profile, at)):
            return at
        cells, kinds = profile.rows[at], profile.kinds[at]
        broken = VALUE in kinds or (len(cells) < profile.least and not is_prose(cells[0]))
        broken = broken and not (is_remark(cells) or is_units(cells) or profile.could_be_header(at))
        if header is not None and (broken or _resembles_data(profile, at)):
            return at
    return len(profile.rows)


def second_header(profile: Profile, first: int) -> int | None:
    """A row of new names among the data, with more data below it."""
    for at in range(first + 1, profile.members[-1]):
        if _is_full_of_names(profile, at) and profile.rows[at] not in profile.rows[:first]:
            return at
    return None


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


def _top_of_words(profile: Profile) -> int:
    """In a table of words alone the first full row is the header, unless all of it comes again below."""
    rows = profile.rows
    top = next((at for at in range(len(rows)) if profile.could_be_header(at)), profile.members[0])
    below = [row for row in rows[top + 1 :] if len(row) == len(rows[top])]
    again = [any(row[at] == cell for row in below if row != rows[top]) for at, cell in enumerate(rows[top])]
    if all(again):
        raise HeaderDoubtError(top)
    return top


def _first_member(profile: Profile) -> int:
    """Passes over a lone number or date in the titles: a header follows it, and no row below is like it."""
    members, kinds = profile.members, profile.kinds
    for count, (above, below) in enumerate(pairwise(members[:4]), 1):
        unlike = not {kinds[at] for at in members[:count]} & {kinds[at] for at in members[count:]}
        between = range(above + 1, below)
        if unlike and any(
            _is_full_of_names(profile, at) and profile.rows[at] not in profile.rows[:at] for at in between
        ):
            return below
    return members[0]


def _is_full_of_names(profile: Profile, at: int) -> bool:
    if VALUE in profile.kinds[at] or profile.in_typed(profile.kinds[at]).count(WORD) < 2:
        return False
    cells = profile.rows[at]
    return (
        profile.could_be_header(at) and len({*cells} - {""}) >= len(profile.used) and not profile.recurs(at)
    )


def _best_of_stack(profile: Profile, bottom: int) -> int:
    """Names differ from one another more than the groups above them and the units below them do."""
    rows, stack = profile.rows, [bottom]
    while (above := stack[-1] - 1) >= 0 and profile.could_be_header(above) and not profile.is_data(above):
        if profile.lines[above] + 1 < profile.lines[above + 1] and not is_units(rows[above + 1]):
            break
        stack.append(above)
    full = [
        at for at in stack if len(rows[at]) >= profile.least and all(rows[at][c] for c in profile.used[1:-1])
    ]
    while len(stack) > 1 and full[-1:] != stack[:1] and full and _is_below_names(profile, stack[0]):
        full = [at for at in full if at != stack[0]]
        stack.pop(0)
    return max(stack[:TALLEST], key=lambda at: _variety(profile, at))


def _variety(profile: Profile, at: int) -> int:
    cells, width = profile.rows[at], len(profile.rows[profile.members[0]])
    words = {cell for cell, kind in zip(cells, profile.kinds[at], strict=True) if cell and kind != VALUE}
    return min(len(words), width) - (len(cells) > width + 1)


def _is_below_names(profile: Profile, at: int) -> bool:
    return is_units(profile.rows[at]) or _resembles_data(profile, at)


def _resembles_data(profile: Profile, at: int) -> bool:
    """A row with no values can still be data: categories, and a word where a number was due."""
    cells, kinds = profile.rows[at], profile.kinds[at]
    if len(cells) < profile.least or is_units(cells) or is_remark(cells):
        return False
    return profile.recurs(at) or kinds.count(WORD) > profile.in_typed(kinds).count(WORD) == 1


def _is_text_units(profile: Profile, at: int) -> bool:
    return (
        bool(profile.typed)
        and VALUE not in profile.kinds[at]
        and is_units(profile.rows[at])
        and not profile.recurs(at)
    )


def _is_names(profile: Profile, top: int) -> bool:
    """Whether a top row that passes for data is a header with numbers for names, such as wavelengths."""
    typed = profile.in_typed(profile.kinds[top])
    if VALUE not in profile.kinds[top]:
        return WORD in profile.kinds[top]
    in_steps = _counts_up(profile.rows[top]) and not any(map(_counts_up, profile.rows[top + 1 : top + 2]))
    if WORD in typed and (in_steps or typed.startswith(WORD) or 2 * typed.count(WORD) >= len(typed)):
        return True
    if WORD in typed or in_steps:
        raise HeaderDoubtError(top)
    return False


def _counts_up(cells: list[str]) -> bool:
    """0, 1, 2 or 400, 410, 420, or many numbers that all rise or all fall."""
    numbers = [number for cell in cells if (number := parse_number(cell.replace(",", "."))) is not None]
    steps = [round(after - before, 9) for before, after in pairwise(numbers)]
    if len(steps) >= 7:
        return min(steps) > 0 or max(steps) < 0
    return len({*steps}) == 1 and (steps[0] == 1 or (len(steps) > 1 and steps[0] > 0))
