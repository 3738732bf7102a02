"""One machine's messages, gathered into rows."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from fewtab.errors import InputError
from fewtab.reading import LineReader, Row
from fewtab.reading.series import Series
from fewtab.schema import as_frame
from fewtab.sensors.times import clock_column
from fewtab.service.mqtt.assembly import Assembler, shared_levels
from fewtab.service.mqtt.payloads import Part
from fewtab.service.mqtt.routing import is_column

TIME = "time"
USUAL_PACE, HELD_TICKS, HELD_SECONDS = 1.0, 10, 60.0
GATHER_SECONDS = 1.0  # for which the next part of a row is awaited
MOST_REFUSED = 1000  # messages that wait for the row among whose messages they came


class Message(NamedTuple):
    """`moment` is its arrival, on the monotonic clock. A backlog is what the broker kept for a session."""

    topic: str
    payload: bytes
    is_retained: bool
    moment: float
    may_be_backlog: bool


class Pace(NamedTuple):
    """Seconds between rows (None for a row at each message), and for which a value or a change is held."""

    every: float | None
    max_age: float
    change_age: float

    @classmethod
    def of(cls, topics: Sequence[str], every: float | None, max_age: float | None) -> "Pace":
        several = len(topics) > 1 or bool({"+", "#"} & set("".join(topics)))
        every = every or (USUAL_PACE if several else None)
        return cls(every, max_age or (HELD_TICKS * every if every else HELD_SECONDS), max_age or math.inf)


class Channel:
    """`due` is when the row that has been begun is complete. The column `by` names the machine."""

    live = True

    def __init__(self, topics: Sequence[str], pace: Pace, reader: LineReader, by: str | None) -> None:
        self.name, self.reader, self._by = ", ".join(topics), reader, by
        self._assembler = Assembler(reader, shared_levels(topics), pace.max_age, pace.change_age)
        self._every, self._count, self._phase = pace.every, 0, 0.0
        self.due: float | None = None
        self._begun: set[str] = set()  # the topics in that row
        self._gathered: set[Series] = set()  # or its series, where there is no pace
        self._refused: list[Row] = []  # and the messages among them that could not be read
        self._layout: list[object] = []  # the last row's names and types
        self._is_timed = False  # whether such a row has a time of its own

    def take(self, message: Message) -> list[Row]:
        """The rows that it completes. A retained message is old news: it is held, and starts no row."""
        is_next = message.may_be_backlog and message.topic in self._begun and not message.is_retained
        rows = self.finish(message.moment) if is_next and self.due is not None else []
        try:
            parts = list(map(self._without_name, self._assembler.read(message.topic, message.payload)))
        except InputError as error:
            is_held = self.due is not None and len(self._refused) < MOST_REFUSED
            (self._refused if is_held else rows).append(Row(0, {}, str(error)))
            return rows
        if self._every is None and not message.is_retained:
            return [row for part in parts for row in self._gather(part, message.moment)]
        for part in parts:
            self._assembler.hold(part, message.moment)
        if message.is_retained or self._every is None:
            return rows
        self._begun.add(message.topic)
        if self.due is None:
            # Half a period after the very first message, so that ticks fall between a device's bursts.
            self._phase = self._phase or message.moment + self._every / 2
            self.due = message.moment + (self._phase - message.moment) % self._every
        return rows

    def finish(self, moment: float) -> list[Row]:
        rows, self.due, self._refused = [*self._refused, self._row(moment)], None, []
        self._begun.clear()
        self._gathered.clear()
        return rows

    def _without_name(self, part: Part) -> Part:
        if self._by is None:
            return part
        texts = {series: text for series, text in part.texts.items() if not is_column(series[-1], self._by)}
        return part._replace(texts=texts)

    def _gather(self, part: Part, moment: float) -> list[Row]:
        """Without a pace, a message is a row. Parts of one are gathered until a tag recurs, or a pause."""
        rows = self.finish(moment) if self._gathered and self._gathered & part.series else []
        self._assembler.hold(part, moment)
        if part.is_whole:
            return rows + self.finish(moment)
        self._gathered |= part.series
        self.due = moment + GATHER_SECONDS
        return rows

    def _row(self, moment: float) -> Row:
        self._count += 1
        cells = self._assembler.row(moment)
        if self._every is None and self._has_time(cells):
            return Row(self._count, cells)
        received = time.time() - (time.monotonic() - moment)
        own_time = {TIME: datetime.fromtimestamp(received, UTC).replace(tzinfo=None)}
        return Row(self._count, own_time | cells | own_time)  # first, so that it is taken as the time

    def _has_time(self, cells: dict[str, Any]) -> bool:
        layout = [*cells, *map(type, cells.values())]
        if layout != self._layout:
            self._layout, self._is_timed = layout, clock_column(as_frame([cells]), None) is not None
        return self._is_timed
