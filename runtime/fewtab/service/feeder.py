"""Giving a source's rows to a monitor, one at a time and under the names that it knows."""

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fewtab.errors import InputError
from fewtab.monitor.intake import cell_of
from fewtab.monitor.learner import LearningError, read_amount
from fewtab.monitor.monitor import Monitor
from fewtab.monitor.reporter import Reading
from fewtab.names import Names, as_list, fold, named_columns
from fewtab.reading import Row
from fewtab.reading.chronology import Clocks, spare_parts
from fewtab.schema import Column
from fewtab.sensors.roles import is_faulty
from fewtab.service.streams import Feed

KINDS = 2048  # of row, whose names are remembered: a gateway's machines may each have their own


class MalformedError(InputError):
    """One row cannot be used. The next may be fine."""


class Judged(NamedTuple):
    cells: dict[str, Any]
    reading: Reading
    faulty: bool


class Feeder:
    """`label` is the column that marks faulty rows. It is no sensor, and those rows are not learned from.

    `inputs` are the columns of any predictors.
    """

    def __init__(
        self, monitor: Monitor, source: Feed, label: str | None, inputs: Sequence[Column] = ()
    ) -> None:
        self._monitor, self._source, self._label, self._inputs = monitor, source, label, inputs
        self._checked, self._clocks = False, Clocks()
        self._share_units()
        self._kept = named_columns(monitor.get_params()) + as_list(monitor.learned and monitor.learned.clock)
        self._ruled = tuple(map(str, (*(monitor.only_when or ()), *(monitor.limits or ()))))
        self._stamps = read_amount(monitor.learn)[1] > 0 and source.live

    def _share_units(self) -> None:
        """The reader converts to the units that the monitor learned in, and leaves its categories as text."""
        monitor, units = self._monitor, self._source.reader.report.conventions.units
        used = monitor.learned.schema.used if monitor.learned else ()
        units.columns |= dict.fromkeys(map(str, as_list(monitor.categorical)), "")
        units.columns |= {column.name: column.unit for column in (*self._inputs, *used)}
        units.columns |= monitor.attached.get("units", {})

    def judge(self, row: Row, counts_only: bool = False) -> Judged | None:
        if row.problem:
            raise MalformedError(row.problem)
        row = self._measured(row)
        self._check(row)
        cells, faulty = self._without_label(self._without_parts(row.cells))
        monitor, learned = self._monitor, self._monitor.learned
        if faulty and not learned:
            return None
        try:
            if counts_only:
                return Judged(cells, monitor.count(cells, self._time(cells)), faulty)
            cells = matched(cells, self._needed()) if learned else cells
            return Judged(cells, monitor.update(cells, self._time(cells)), faulty)
        except LearningError:
            raise
        except InputError as error:
            raise MalformedError(f"{self._source.name}, line {row.line}: {error}") from error

    def _time(self, cells: dict[str, Any]) -> Any:
        """Where the monitor could not find it alone: among several while it learns, or in a row with none."""
        monitor = self._monitor
        if not monitor.learned and monitor.time is None and (name := self._clocks.choose(cells)):
            return cells[name]
        return time.time() if self._stamps and monitor.time_in(cells) is None else None

    def _measured(self, row: Row) -> Row:
        """With the features of its recordings, which are what the monitor's names and limits speak of."""
        if self._monitor.learned and not self._monitor.recordings:
            return row
        try:
            return row._replace(cells=self._monitor.measured(row.cells))
        except InputError as error:
            raise MalformedError(f"{self._source.name}, line {row.line}: {error}") from error

    def _needed(self) -> tuple[str, ...]:
        learned = self._monitor.learned
        return _joined(tuple(learned.schema.names) if learned else (), self._ruled)

    def _check(self, row: Row) -> None:
        """Stop at once for what would spoil every row. Later in a live run, a doubtful cell is bad."""
        monitor, reader = self._monitor, self._source.reader
        for name, doubt in reader.doubts.items():
            learned, ignored = monitor.learned, map(fold, [*as_list(monitor.ignore), self._label])
            needed = name in (*self._needed(), learned.clock) if learned else fold(name) not in ignored
            needed = needed or any(fold(name) == fold(column.name) for column in self._inputs)
            if needed and isinstance(row.cells.get(name), str) and not (self._checked and self._source.live):
                raise InputError(doubt)
        if reader.report.doubt:
            raise InputError(reader.report.doubt)
        is_partial = reader.arranger.has_rearranged and self._source.live  # further tags may come
        if not self._checked and reader.report.conventions.separator and not is_partial:
            named = [] if monitor.learned else [*as_list(monitor.context), *as_list(monitor.time)]
            require(row.cells, [*self._needed(), *named, *as_list(self._label)], self._source.name)
            require(row.cells, [column.name for column in self._inputs], self._source.name, "a predictor")
        self._checked = True

    def _without_parts(self, cells: dict[str, Any]) -> dict[str, Any]:
        report = self._source.reader.report
        if not report.calendar.parts:
            return cells
        spare = spare_parts(report, [*self._kept, *self._needed(), *(column.name for column in self._inputs)])
        return {name: cell for name, cell in cells.items() if name not in spare}

    def _without_label(self, cells: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        if self._label is None:
            return cells, False
        faulty = bool(is_faulty(np.array([cell_of(cells, self._label)], object))[0])
        return {name: cell for name, cell in cells.items() if fold(name) != fold(self._label)}, faulty


def matched(cells: dict[str, Any], wanted: tuple[str, ...], user: str = "the monitor") -> dict[str, Any]:
    """The cells under the wanted names, with a gap where a partial row lacks one."""
    keys = _keys(tuple(cells), wanted)
    if not any(keys):
        raise InputError(f"It has none of {user}'s columns, such as '{wanted[0]}'.")
    if keys == wanted:
        return cells
    others = {key: cell for key, cell in cells.items() if key not in keys}
    return others | {name: cells[key] if key else None for name, key in zip(wanted, keys, strict=True)}


def require(cells: dict[str, Any], wanted: Sequence[str], source: str, user: str = "the monitor") -> None:
    """For a table, whose rows all have the same columns."""
    for name, key in zip(wanted, _keys(tuple(cells), tuple(wanted)), strict=True):
        if not key:
            spare = [key for key in cells if key not in wanted]
            raise Names(spare or list(cells), source).absent(name, f"{user} needs")


@lru_cache(KINDS)
def _joined(sensors: tuple[str, ...], ruled: tuple[str, ...]) -> tuple[str, ...]:
    """The sensors, and then the other columns that a setting names."""
    return (*sensors, *(name for name in dict.fromkeys(ruled) if fold(name) not in map(fold, sensors)))


@lru_cache(KINDS)
def _keys(keys: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str | None, ...]:
    """A name also matches the one key that ends in it, so 'flow' from a history finds 'data.flow'."""
    names, spare = Names(keys), [key for key in keys if key not in wanted]

    def find(name: str) -> str | None:
        if (position := names.find(name)) is not None and keys[position] in (name, *spare):
            return keys[position]
        nested = [key for key in spare if fold(key).endswith(f".{fold(name)}")]
        return nested[0] if len(nested) == 1 else None

    return tuple(map(find, wanted))
