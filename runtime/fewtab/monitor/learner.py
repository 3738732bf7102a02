"""Gathering a stream's first readings, until there are enough to learn from."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Real
from typing import Any

from fewtab.cells import MissingCodes, is_gap
from fewtab.errors import InputError
from fewtab.monitor.clock import span_seconds
from fewtab.monitor.rows import BLOCK, LEAST_ROWS, most_rows
from fewtab.names import as_list, fold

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

    def add(self, row: Any, time: float | None, settings: Mapping[str, Any]) -> None:
        named, codes = hasattr(row, "keys"), MissingCodes(settings["missing"])
        pairs = dict(row).items() if named else enumerate(row)
        cells = {str(key): _plain(cell, codes) for key, cell in pairs}
        self._check(cells, named)
        for name in _measured([name for name, cell in cells.items() if cell is not None], settings):
            self.numeric[name] = self.numeric.get(name, 0) + (-1 if isinstance(cells[name], str) else 1)
        if not self.seen // BLOCK % self.stride:
            self.rows.append(cells)
            self.times.append(time)
        self.named, self.seen = named, self.seen + 1
        if len(self.rows) > most_rows(len(cells)) + BLOCK:
            kept = [at for at in range(len(self.rows)) if not at // BLOCK % 2]
            self.rows, self.times = [self.rows[at] for at in kept], [self.times[at] for at in kept]
            self.stride *= 2

    def _check(self, cells: dict[str, Any], named: bool) -> None:
        if not cells or (self.rows and not (named and self.named) and cells.keys() != self.rows[0].keys()):
            raise InputError(f"The reading has {len(cells)} cells, and is not laid out like those before it.")
        for name, cell in cells.items():
            if cell in (math.inf, -math.inf):
                raise InputError(f"'{name}' is infinite.")
            if isinstance(cell, str) and self.holds_numbers(name):
                raise InputError(f"'{name}' holds '{cell[:60]}', which is not a number.")

    def holds_numbers(self, name: str) -> bool:
        return self.numeric.get(name, 0) >= LEAST_ROWS

    def has(self, learn: Amount) -> bool:
        rows, seconds = read_amount(learn)
        if seconds and self.seen >= BLOCK and self.times.count(None) == len(self.times):
            raise InputError("The readings have no times, so learn= (--learn) must be a number of rows.")
        return self.seen >= rows and self.seconds >= seconds

    def table(self) -> list[Any]:
        """The rows, without the stray words that came before their columns were known to hold numbers."""
        numeric = {name for name, count in self.numeric.items() if count > 0}
        rows = [
            {name: None if isinstance(cell, str) and name in numeric else cell for name, cell in row.items()}
            for row in self.rows
        ]
        return rows if self.named else [list(row.values()) for row in rows]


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
