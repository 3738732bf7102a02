"""Giving a source's rows to a monitor, one at a time."""

import time
from typing import Any, NamedTuple

import numpy as np

from fewtab.detection.roles import is_faulty
from fewtab.errors import InputError
from fewtab.monitoring.intake import cell_of
from fewtab.monitoring.judge import Reading
from fewtab.monitoring.learner import LearningError, read_amount
from fewtab.monitoring.monitor import Monitor
from fewtab.names import fold
from fewtab.reading import Row
from fewtab.schema import as_list
from fewtab.watching.matching import matched, require
from fewtab.watching.sources import Source


class MalformedError(InputError):
    """One row cannot be used. The next may be fine."""


class Judged(NamedTuple):
    cells: dict[str, Any]
    reading: Reading
    faulty: bool


class Feeder:
    """`label` is the column that marks faulty rows. It is no sensor, and those rows are not learned from."""

    def __init__(self, monitor: Monitor, source: Source, label: str | None) -> None:
        self._monitor, self._source, self._label = monitor, source, label
        self._checked = False
        self._stamps = read_amount(monitor.learn)[1] > 0 and source.live

    def judge(self, row: Row) -> Judged | None:
        if row.problem:
            raise MalformedError(row.problem)
        self._check(row)
        cells, faulty = self._without_label(row.cells)
        monitor, learned = self._monitor, self._monitor.learned
        if faulty and not learned:
            return None
        try:
            cells = matched(cells, self._needed()) if learned else cells
            lacks_time = self._stamps and monitor.time_in(cells) is None
            return Judged(cells, monitor.update(cells, time.time() if lacks_time else None), faulty)
        except LearningError:
            raise
        except InputError as error:
            cause = str(error).removeprefix("X, row 0 (from 0), ")
            raise MalformedError(f"{self._source.name}, line {row.line}: {cause}") from error

    def _needed(self) -> tuple[str, ...]:
        learned = self._monitor.learned
        return (*(learned.schema.names if learned else ()), *map(str, self._monitor.only_when or ()))

    def _check(self, row: Row) -> None:
        """Stop at once for what would spoil every row. One ambiguous cell does not end a live run."""
        monitor, reader = self._monitor, self._source.reader
        for name, doubt in reader.doubts.items():
            learned, ignored = monitor.learned, map(fold, [*as_list(monitor.ignore), self._label])
            needed = name in (*self._needed(), learned.clock) if learned else fold(name) not in ignored
            if needed and isinstance(row.cells.get(name), str):
                raise (MalformedError if self._checked and self._source.live else InputError)(doubt)
        if not self._checked and reader.report.conventions.separator:
            named = [] if monitor.learned else [*as_list(monitor.context), *as_list(monitor.time)]
            require(row.cells, [*self._needed(), *named, *as_list(self._label)], self._source.name)
        self._checked = True

    def _without_label(self, cells: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        if self._label is None:
            return cells, False
        faulty = bool(is_faulty(np.array([cell_of(cells, self._label)], object))[0])
        return {name: cell for name, cell in cells.items() if fold(name) != fold(self._label)}, faulty
