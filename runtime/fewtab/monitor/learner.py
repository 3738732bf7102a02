"""Gathering a stream's first readings, until there are enough to learn from."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np

from fewtab.cells import USUAL_CODES, Codes, MissingCodes, is_gap, parse_number, stands_far
from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS
from fewtab.monitor.rows import BLOCK, LEAST_ROWS, most_rows
from fewtab.names import as_list, fold
from fewtab.sensors.times import span_seconds

Amount = int | str | timedelta


class LearningError(InputError):
    """The readings so far cannot be learned from, and further ones will not change that."""


@contextmanager
def fatal() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise LearningError(str(error)) from error


def read_amount(learn: Amount) -> tuple[int, float]:
    """The rows and the seconds that learning needs."""
    if not str(learn).isdecimal():
        return LEAST_ROWS, span_seconds(learn if isinstance(learn, timedelta) else str(learn))
    if int(str(learn)) < LEAST_ROWS:
        raise InputError(f"learn= (--learn) is {learn}. A monitor needs at least {LEAST_ROWS} rows.")
    return int(str(learn)), 0.0


@dataclass
class Learner:
    """Past a limit, it keeps every `stride`th block of readings. `numeric` counts numbers less words."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    times: list[float | None] = field(default_factory=list)
    named: bool = True
    seen: int = 0
    seconds: float = 0.0
    stride: int = 1
    numeric: dict[str, int] = field(default_factory=dict)

    def add(self, row: Any, time: float | None, settings: Mapping[str, Any]) -> dict[str, str]:
        """Gives the text of the cells that are no reading, which are kept as gaps."""
        named, codes = hasattr(row, "keys"), MissingCodes(settings["missing"])
        pairs = dict(row).items() if named else enumerate(row)
        cells = {str(key): _plain(cell, codes) for key, cell in pairs}
        self._check(cells, named)
        measured = _measured([name for name, cell in cells.items() if cell is not None], settings)
        bad = [name for name in measured if self._is_bad(name, cells[name], settings["real"])]
        unreadable = {
            name: f"{cells[name]:g}" if isinstance(cells[name], float) else str(cells[name])[:60]
            for name in bad
        }
        cells |= {name: None for name, cell in cells.items() if name in bad or cell in (math.inf, -math.inf)}
        for name in (name for name in measured if name not in bad):
            self.numeric[name] = self.numeric.get(name, 0) + (-1 if isinstance(cells[name], str) else 1)
        if not self.seen // BLOCK % self.stride:
            self.rows.append(cells)
            self.times.append(time)
        self.named, self.seen = named, self.seen + 1
        if len(self.rows) > most_rows(len(cells)) + BLOCK:
            kept = [at for at in range(len(self.rows)) if not at // BLOCK % 2]
            self.rows, self.times = [self.rows[at] for at in kept], [self.times[at] for at in kept]
            self.stride *= 2
        return unreadable

    def _check(self, cells: dict[str, Any], named: bool) -> None:
        if not cells or (self.rows and not (named and self.named) and cells.keys() != self.rows[0].keys()):
            raise InputError(f"The reading has {len(cells)} cells, and is not laid out like those before it.")
        if len(self.numeric) + sum(name not in self.numeric for name in cells) > MAX_COLUMNS:
            raise InputError(
                f"The readings have had over {MAX_COLUMNS:,} columns. Choose some with use= (--use)."
            )

    def _is_bad(self, name: str, cell: Any, real: Codes) -> bool:
        if isinstance(cell, str):
            return self.numeric.get(name, 0) >= LEAST_ROWS and not _spells_one_number(cell)
        return math.isinf(cell) or (cell in USUAL_CODES and cell in self._error_codes(name, real, cell))

    def _error_codes(self, name: str, real: Codes, *more: float) -> set[float]:
        """The usual codes in a column that stand far from its other values, or beside none."""
        values = [*(cell for row in self.rows if isinstance(cell := row.get(name), float)), *more]
        codes = USUAL_CODES.intersection(values).difference(MissingCodes(real).numbers)
        others = np.array([value for value in values if value not in codes])
        return {code for code in codes if stands_far(code, others) or (not len(others) and code <= -999)}

    def count_time(self, intervals: Sequence[float]) -> None:
        """The last interval was spent running. The very first may be a clock that was set, so it waits."""
        self.seconds += intervals[-1] * (len(intervals) > 1) + min(intervals) * (len(intervals) == 2)

    def has(self, learn: Amount) -> bool:
        rows, seconds = read_amount(learn)
        if seconds and self.seen >= BLOCK and self.times.count(None) == len(self.times):
            raise InputError("The readings have no times, so learn= (--learn) must be a number of rows.")
        return self.seen >= rows and self.seconds >= seconds

    def table(self, settings: Mapping[str, Any]) -> list[Any]:
        """The rows, without the words and codes that came before their columns were known well enough."""
        numbers = Counter(name for row in self.rows for name, cell in row.items() if isinstance(cell, float))
        numeric = [name for name in self.numeric if self.numeric[name] > 0 or numbers[name] >= LEAST_ROWS]
        codes = {name: self._error_codes(name, settings["real"]) for name in numeric}

        def is_bad(name: str, cell: Any) -> bool:
            return name in codes and (
                not _spells_one_number(cell) if isinstance(cell, str) else cell in codes[name]
            )

        rows = [
            {name: None if is_bad(name, cell) else cell for name, cell in row.items()} for row in self.rows
        ]
        return rows if self.named else [list(row.values()) for row in rows]


def _spells_one_number(text: str) -> bool:
    """1,234 spells two."""
    numbers = {parse_number(text), parse_number(text, ",") if "," in text else None} - {None}
    return len(numbers) == 1 and numbers.isdisjoint((math.inf, -math.inf))


def _measured(names: list[str], settings: Mapping[str, Any]) -> list[str]:
    """Leaves out the columns in which the user allows words among numbers."""
    free = {fold(name) for name in (*as_list(settings["ignore"]), *as_list(settings["categorical"]))}
    use = {fold(name) for name in as_list(settings["use"])}
    return [name for name in names if fold(name) not in free and (not use or fold(name) in use)]


def _plain(cell: Any, codes: MissingCodes) -> float | str | None:
    """A cell as JSON can hold it."""
    if isinstance(cell, list | tuple | dict):
        raise InputError(f"A cell holds a {type(cell).__name__}. Give it one value.")
    return None if is_gap(cell) else float(cell) if isinstance(cell, Real) else codes.word(str(cell))
