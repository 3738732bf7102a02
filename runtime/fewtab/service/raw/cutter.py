"""Cutting rows of single samples into blocks, each of which is one reading."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.limits import MAX_SAMPLES
from fewtab.monitor.monitor import Monitor
from fewtab.names import as_list, fold
from fewtab.reading import Row
from fewtab.recordings.finding import LEAST_SAMPLES, is_recording, numbered_runs
from fewtab.schema import as_frame
from fewtab.sensors.times import clock_column, span_seconds, to_seconds

USUAL_SAMPLES, USUAL_SECONDS, FEWEST_SAMPLES = 4096, 2.0, 128  # of a block, unless the user says
LEAST_FALLS = 0.05  # the share of its steps in which a waveform falls. A clock or a held value hardly does.
MOST_WORDS = 0.05  # the share of a block's samples that may be words, and count as gaps
LEAST_PAUSE = 1.5  # seconds: a clock may show only whole ones
OWN_TIME = "time"


class Cutter:
    """Passes a stream of recordings through. Of any other, it gathers `size` rows into one.

    Columns that are not among the `waves` give their last value. Unless the stream is live, a block
    without a time gets the seconds since the start.
    """

    def __init__(self, monitor: Monitor, block: str | None, label: str | None, is_live: bool) -> None:
        self._monitor, self._block, self._label, self._is_live = monitor, block, label, is_live
        rates = monitor.sample_rate
        self._rate = float(max(rates.values()) if isinstance(rates, Mapping) else rates or 0)
        self.size = _block_size(block, self._rate, monitor)
        self.waves: list[str] = []
        self.averaged: list[str] = []  # the context and the conditions that move as fast
        self._pending: list[Row] = []
        self._passes = False
        self._clock: str | None = None
        self._usual_span = self._pause = np.inf  # in the clock's own unit
        self._blocks = 0

    @property
    def wanted(self) -> int:
        """The rows that would complete a block."""
        return self.size - len(self._pending)

    def take(self, rows: list[Row]) -> list[Row]:
        """The readings that these rows complete, and the rows that could not be read."""
        readings: list[Row] = []
        for at, row in enumerate(rows):
            if not self.waves and (self._passes or self._has_recordings(row)):
                held, self._pending, self._passes = [row for row in self._pending if row.cells], [], True
                return readings + held + rows[at:]
            if row.problem or self._is_no_sample(row):
                readings.append(row)
            if not self._is_no_sample(row):
                self._pending.append(row)  # a bad line is a gap
            if len(self._pending) == self.size:
                readings += self._cut()
        return readings

    def leftovers(self) -> list[Row]:
        """At the end, part of a block is dropped. That is said if there never was a whole one."""
        if self._blocks or not self._pending:
            return []
        why = (
            f"The stream has no recordings, and its {len(self._pending):,} rows are fewer than one block of "
            f"{self.size:,} samples. Lower --block, or leave out --sample-rate."
        )
        return [Row(self._pending[-1].line, {}, why)]

    def _has_recordings(self, row: Row) -> bool:
        found = any(map(is_recording, row.cells.values())) or bool(numbered_runs(tuple(row.cells)))
        if found and self._block:
            raise InputError("--block cuts a stream of single samples, and this one has whole recordings.")
        return found

    def _is_no_sample(self, row: Row) -> bool:
        """A known machine's other sensors are judged at once, whether or not its recordings come."""
        if self.waves or not self._monitor.recordings:
            return False
        numbers = {fold(name) for name, cell in row.cells.items() if isinstance(cell, float)}
        return not self._pending and numbers.isdisjoint(fold(each.name) for each in self._monitor.recordings)

    def _cut(self) -> list[Row]:
        rows, self._pending = self._pending, []
        if not (sound := [row for row in rows if row.cells]):
            return []
        if not self.waves:
            self._choose_columns(sound)
        if not self.waves:
            lines = f"lines {rows[0].line} to {rows[-1].line}"
            return [Row(rows[-1].line, {}, f"No column moves like a waveform in {lines}.")]
        if start := self._after_pause(rows):
            self._pending = rows[start:]
            return []
        for name in self.waves:
            words = [row for row in rows if isinstance(row.cells.get(name), str)]
            if len(words) > MOST_WORDS * len(rows):
                line, word = words[0].line, words[0].cells[name][:60]
                return [
                    Row(
                        rows[-1].line,
                        {},
                        f"From line {line}, '{name}' has many cells that are no number, such as '{word}'.",
                    )
                ]
        samples = {name: _numbers(rows, name) for name in (*self.waves, *self.averaged)}
        return [self.reading(sound[-1]._replace(line=rows[-1].line), samples)]

    def _choose_columns(self, rows: Sequence[Row]) -> None:
        """The waves are those that the monitor knows or its rates name, or else all that move like one."""
        monitor, ends = self._monitor, as_frame([rows[0].cells, rows[-1].cells])
        clock = clock_column(ends, monitor.time)
        self._clock = None if clock is None else ends.names[clock]
        moving = [name for name in ends.names if _moves_like_a_wave(_numbers(rows, name))]
        settings = monitor.context, monitor.only_when and list(monitor.only_when), monitor.categorical
        others = {fold(name) for names in (*settings, self._label, self._clock) for name in as_list(names)}
        named = [each.name for each in monitor.recordings]
        named += list(monitor.sample_rate) if isinstance(monitor.sample_rate, Mapping) else []
        if named:
            self.waves = [name for name in ends.names if fold(name) in map(fold, named)]
        else:
            self.waves = [name for name in moving if fold(name) not in others]
        self.averaged = [name for name in moving if name not in (*self.waves, self._clock, self._label)]

    def _after_pause(self, rows: Sequence[Row]) -> int:
        """Where the rows go on after the last break in their times, or else 0. No block may span one."""
        timed = [(at, time) for at, row in enumerate(rows) if (time := self._time_of(row)) is not None]
        steps = np.array([later - time for (_, time), (_, later) in pairwise(timed)])
        if not len(steps):
            return 0
        if np.isinf(self._pause):
            tick = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
            self._pause = max(LEAST_PAUSE, self.size * np.median(steps), 3 * tick)
        if len(breaks := np.flatnonzero(np.abs(steps) > self._pause)):
            return timed[int(breaks[-1]) + 1][0]
        self._usual_span = steps.sum()
        return 0

    def _time_of(self, row: Row) -> float | None:
        cell = row.cells.get(self._clock or "")
        return None if isinstance(cell, str) else to_seconds(cell)

    def is_unbroken(self, first: Row, last: Row) -> bool:
        """Whether a block that has these ends surely has no pause within."""
        if self._clock is None:
            return True
        start, end = self._time_of(first), self._time_of(last)
        return start is not None and end is not None and abs(end - start - self._usual_span) <= self._pause

    def reading(self, last: Row, samples: Mapping[str, Floats]) -> Row:
        """A block as one row. `samples` has the waves and the averaged columns."""
        self._blocks += 1
        samples = {name: np.where(np.isinf(values), np.nan, values) for name, values in samples.items()}
        cells: dict[str, Any] = last.cells | {name: samples[name] for name in self.waves}
        for name in self.averaged:
            known = samples[name][~np.isnan(samples[name])]
            cells[name] = float(known.mean()) if len(known) else None
        if self._clock is None and not self._is_live and OWN_TIME not in map(fold, cells):
            cells[OWN_TIME] = round(self._blocks * self.size / self._rate, 6)
        return Row(last.line, cells)


def _numbers(rows: Sequence[Row], name: str) -> Floats:
    return np.array([cell if isinstance(cell := row.cells.get(name), float) else np.nan for row in rows])


def _moves_like_a_wave(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(np.count_nonzero(known[1:] < known[:-1]) >= LEAST_FALLS * len(values))


def _block_size(block: str | None, rate: float, monitor: Monitor) -> int:
    """A monitor goes on with the length that it learned, since a shorter block has noisier features."""
    learned = next((each.samples for each in monitor.recordings), None)
    if block is None:
        return learned or int(np.clip(USUAL_SECONDS * rate, FEWEST_SAMPLES, USUAL_SAMPLES))
    size = int(block) if block.isdecimal() else round(span_seconds(block) * rate)
    if not LEAST_SAMPLES <= size <= MAX_SAMPLES:
        raise InputError(
            f"--block {block} is {size:,} samples. It must be {LEAST_SAMPLES} to {MAX_SAMPLES:,}."
        )
    if learned and not 0.9 < size / learned < 1.1:
        raise InputError(f"The monitor learned from blocks of {learned:,} samples. Leave out --block.")
    return size
