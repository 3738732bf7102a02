"""Which of a table's columns is its time, and which way its rows run."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.errors import InputError
from fewtab.names import fold
from fewtab.reading.table import Columns, Report
from fewtab.reading.times import match_time, seconds_of_day
from fewtab.reading.vocabulary import part_named, words
from fewtab.timelines import SAMPLED, UNIX, counted_seconds, is_falling, moving, unix_seconds

JUST_TIME = r"(time( ?stamp)?|zeit|uhrzeit|heure|hora)( m?s| sec)?"
LEAST_STEPS, STRAY_STEPS = 4, 10  # a log's time moves on so often, and so many times as often as it goes back
NEWEST_FIRST = "newest first, and turned over wherever the order counts"


def time_columns(table: Columns) -> list[str]:
    """Those with dates, a stray word or a doubt notwithstanding, and then those with Unix time."""
    dated, counted = [], []
    calendar = table.report.calendar
    for name, cells in table.items():
        if name in calendar.parts and name not in calendar.found:
            continue
        if cells.dtype.kind == "M" or (cells.dtype == object and _starts_with_a_time(cells)):
            dated.append(name)
        elif cells.dtype.kind == "f" and part_named(name) in ("time", "date") and (cells[:5] > UNIX[0]).any():
            counted.append(name)
    return dated + counted


def _starts_with_a_time(cells: Array) -> bool:
    return any(isinstance(cell, str) and cell[-1:] and match_time(cell) for cell in cells[:2])


def time_column(table: Columns) -> str | None:
    names = time_columns(table)
    if len(names) < 2:
        return next(iter(names), None)
    cells = {name: table[name][:SAMPLED].tolist() or [None] for name in names}
    names.sort(key=lambda name: _seems_fixed(name, cells[name][0]))
    return moving({name: len({*cells[name]}) for name in names})


class Clocks:
    """Chooses among the times in a stream's rows, by how often each has changed so far."""

    def __init__(self) -> None:
        self._last: dict[str, Any] = {}
        self._variety = Counter[str]()

    def choose(self, cells: Mapping[str, Any]) -> str | None:
        """None unless there are several."""
        times = {name: cell for name, cell in cells.items() if _is_time(name, cell)}
        if len(times) < 2:
            return None
        self._variety.update(name for name, cell in times.items() if self._last.get(name) != cell)
        self._last = times
        likeliest = sorted(times, key=lambda name: _seems_fixed(name, times[name]))
        return moving({name: self._variety[name] for name in likeliest})


def _is_time(name: str, cell: Any) -> bool:
    is_unix = isinstance(cell, float) and cell > UNIX[0] and part_named(name) in ("time", "date")
    return is_unix or isinstance(cell, datetime)


def _seems_fixed(name: str, cell: Any) -> bool:
    """For the first rows, in which nothing has moved yet."""
    is_day = isinstance(cell, datetime) and cell.time() == time()
    return is_day or re.search(r"\b(start|stop|end|since|boot|created)", words(name)) is not None


def seconds_in(table: Columns, name: str) -> Floats:
    """Since 1970, or as they are if the column counts from some other start. NaN where there is no time."""
    if table[name].dtype.kind == "M" or (table[name].dtype == object and _starts_with_a_time(table[name])):
        return unix_seconds(table.times(name).values)
    return counted_seconds(table.numbers(name).values)


def is_newest_first(table: Columns) -> bool:
    try:
        return is_falling(seconds_in(table, name) if (name := time_column(table)) else _undated_times(table))
    except InputError:  # ambiguous dates, which whoever uses them is told of
        return False


def is_log(table: Columns) -> bool:
    """Whether the rows have times that keep moving one way."""
    try:
        steps = np.diff(seconds_in(table, name)) if (name := time_column(table)) else np.empty(0)
    except InputError:  # ambiguous dates
        return False
    fewer, more = sorted((np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))
    return bool(more >= LEAST_STEPS and more > STRAY_STEPS * fewer)


def _undated_times(table: Columns) -> Floats:
    """Times of day, or numbers from any start, in a column that is called the time and nothing more."""
    name = next((name for name in table if re.fullmatch(JUST_TIME, words(name))), None)
    if name is None or table[name].dtype != object:
        return table[name].astype(float) if name else np.empty(0)
    return seconds_of_day(table.cells(name), table.report.conventions.codes)


def describe_time(table: Columns) -> dict[str, str]:
    names, name = time_columns(table), time_column(table)
    facts = {"time": f"{name}, which moves most" if len(names) > 1 else name} if name else {}
    return facts | {"order": NEWEST_FIRST} if is_newest_first(table) else facts


def spare_parts(report: Report, named: Iterable[object]) -> set[str]:
    """The columns that went into the time, and so are no sensors, unless they are among the `named`."""
    kept = {*map(fold, named)}
    return {name for name in report.calendar.parts - report.calendar.found.keys() if fold(name) not in kept}


def as_log(table: Columns) -> Columns:
    """The table as one machine's readings, oldest first. One that may be in long format is refused."""
    if table.report.doubt:
        raise InputError(table.report.doubt)
    return in_time_order(table)


def in_time_order(table: Columns) -> Columns:
    """The table, turned over if its newest row comes first."""
    return table.take(slice(None, None, -1)) if is_newest_first(table) else table
