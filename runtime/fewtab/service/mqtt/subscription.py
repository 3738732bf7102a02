"""Readings from MQTT topics."""

import math
import queue
import re
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from fewtab.errors import InputError
from fewtab.reading import LineReader, Row
from fewtab.reading.series import Series
from fewtab.schema import as_frame
from fewtab.sensors.times import clock_column
from fewtab.service.mqtt.assembly import Assembler, shared_levels
from fewtab.service.mqtt.broker import Broker
from fewtab.service.mqtt.payloads import Part

TIME = "time"
INBOX = 20_000  # messages that may wait while the monitor is busy
BACKLOG_SECONDS = 1.0  # after a connection, in which messages may be those that the broker kept
USUAL_PACE, HELD_TICKS, HELD_SECONDS = 1.0, 10, 60.0
GATHER_SECONDS = 1.0  # for which the next part of a row is awaited
_FILTER = re.compile(r"((\+|[^+#/]*)/)*(\+|#|[^+#/]*)")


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


class Subscription:
    """Make it before the broker connects. Messages on the topics in `own` are passed over."""

    live = True

    def __init__(
        self,
        broker: Broker,
        topics: Sequence[str],
        own: Collection[str],
        pace: Pace,
        reader: LineReader,
    ) -> None:
        if not topics or not all(map(_FILTER.fullmatch, topics)):
            raise InputError("Name the topics to read, like mqtt://host/plant/pump or mqtt://host/plant/+.")
        self.name, self.reader = ", ".join(topics), reader
        self._assembler = Assembler(self.reader, shared_levels(topics), pace.max_age, pace.change_age)
        self._own, self._every = own, pace.every
        self._inbox: queue.Queue[Any] = queue.Queue(INBOX)
        self._count = self._dropped = self._reported = 0
        self._due: float | None = None  # when the row that has been begun is complete
        self._phase = 0.0
        self._begun: set[str] = set()  # the topics in that row
        self._gathered: set[Series] = set()  # or its series, where there is no pace
        self._refused: list[Row] = []  # and the messages among them that could not be read
        self._backlog_until = 0.0
        self.lost: list[str] = []
        self._broker, self._topics = broker, topics
        broker.prepare.append(self._listen)
        broker.when_connected.append(self._subscribe)

    def _listen(self, client: Any) -> None:
        client.on_message, client.on_subscribe = self._on_message, self._on_subscribe

    def _subscribe(self, session_kept: bool) -> None:
        self._backlog_until = time.monotonic() + BACKLOG_SECONDS * session_kept
        self._broker.client.subscribe([(topic, 1) for topic in self._topics])

    def _on_subscribe(self, _client: Any, _data: Any, _mid: int, reasons: Any, _properties: Any) -> None:
        for topic, reason in zip(self._topics, reasons, strict=False):
            if reason.is_failure:
                self._inbox.put(
                    InputError(f"{self._broker.address} refuses the subscription to '{topic}': {reason}.")
                )

    def _on_message(self, _client: Any, _data: Any, message: Any) -> None:
        if message.topic not in self._own and message.payload:
            try:
                self._inbox.put_nowait(message)
            except queue.Full:
                self._dropped += 1

    def poll(self, timeout: float) -> list[Row]:
        now, rows, message = time.monotonic(), [], None
        if dropped := self._dropped - self._reported:
            self._reported += dropped
            self.lost.append(f"{dropped} messages came faster than they could be read.")
        with suppress(queue.Empty):
            message = self._inbox.get(
                timeout=timeout if self._due is None else min(max(self._due - now, 0), timeout)
            )
        if isinstance(message, InputError):
            raise message
        moment = message.timestamp if message else time.monotonic()
        is_next = (
            message and moment < self._backlog_until and message.topic in self._begun and not message.retain
        )
        if self._due is not None and (moment >= self._due or is_next):
            rows = self._finish(min(self._due, moment))
        return rows + self._take(message) if message else rows

    def _finish(self, moment: float) -> list[Row]:
        rows, self._due, self._refused = [*self._refused, self._row(moment)], None, []
        self._begun.clear()
        self._gathered.clear()
        return rows

    def _take(self, message: Any) -> list[Row]:
        """A retained message is old news: it is held, and starts no row."""
        try:
            parts = self._assembler.read(message.topic, message.payload)
        except InputError as error:
            if self._due is None or len(self._refused) >= INBOX:
                return [Row(0, {}, str(error))]
            self._refused.append(Row(0, {}, str(error)))
            return []
        if self._every is None and not message.retain:
            return [row for part in parts for row in self._gather(part, message.timestamp)]
        for part in parts:
            self._assembler.hold(part, message.timestamp)
        if message.retain or self._every is None:
            return []
        self._begun.add(message.topic)
        if self._due is None:
            # Half a period after the very first message, so that ticks fall between a device's bursts.
            self._phase = self._phase or message.timestamp + self._every / 2
            self._due = message.timestamp + (self._phase - message.timestamp) % self._every
        return []

    def _gather(self, part: Part, moment: float) -> list[Row]:
        """Without a pace, a message is a row. Parts of one are gathered until a tag recurs, or a pause."""
        rows = [] if self._gathered.isdisjoint(part.series) else self._finish(moment)
        self._assembler.hold(part, moment)
        if part.is_whole:
            return rows + self._finish(moment)
        self._gathered |= part.series
        self._due = moment + GATHER_SECONDS
        return rows

    def _row(self, moment: float) -> Row:
        self._count += 1
        cells, received = self._assembler.row(moment), time.time() - (time.monotonic() - moment)
        own_time = {TIME: datetime.fromtimestamp(received, UTC).replace(tzinfo=None)}
        if self._every is None and clock_column(as_frame([cells]), None) is not None:
            return Row(self._count, cells)
        return Row(self._count, own_time | cells | own_time)  # first, so that it is taken as the time

    def judged(self, row: Row) -> None:
        """The broker keeps the place."""

    def bookmark(self) -> dict[str, Any]:
        return {}
