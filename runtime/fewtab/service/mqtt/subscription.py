"""Readings from MQTT topics, each passed to its machine's channel."""

import heapq
import queue
import time
from collections.abc import Callable, Sequence
from typing import Any

from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.reading import LineReader, Options, Row, needing
from fewtab.service.mqtt.broker import Broker
from fewtab.service.mqtt.channel import Channel, Message, Pace
from fewtab.service.mqtt.routing import PLACEHOLDER, Topics, by_value
from fewtab.service.settings import FIRST_PATIENCE, Settings
from fewtab.service.streams import MACHINE, Feed

INBOX, INBOX_BYTES = 500_000, 200_000_000  # the messages that may wait while the monitors are busy
BATCH = 100  # messages in one poll
BACKLOG_SECONDS = 1.0  # after a connection, in which messages may be those that the broker kept


class Subscription:
    """Make it before the broker connects. Messages on a topic that `is_own` are passed over.

    `admit` is called for a machine that has no feed yet. Messages on the `lab` topic gather in `labs`.
    """

    live = True
    count: int | None = None
    admit: Callable[[str], object]

    def __init__(
        self,
        broker: Broker,
        topics: Sequence[str],
        is_own: Callable[[str], object],
        options: Options,
        by: str | None = None,
        lab: str | None = None,
    ) -> None:
        is_named = not by and any(PLACEHOLDER in topic for topic in topics)
        self._topics, self._is_many = Topics(topics, is_named), is_named or bool(by)
        self._lab = Topics([lab], self._is_many) if lab else None
        self._filters = self._topics.filters + (self._lab.filters if self._lab else [])
        self.name, self._broker, self._is_own = ", ".join(topics), broker, is_own
        self._options, self._by = options, by
        self._channels: dict[str, Channel] = {}
        self._due: list[tuple[float, str]] = []  # a heap, of the channels that have begun a row
        self._inbox: queue.SimpleQueue[Message | InputError] = queue.SimpleQueue()
        self._bytes_in = self._bytes_out = self.dropped = self._reported = 0
        self._backlog_until, self._heard = 0.0, time.monotonic()
        self.lost: list[str] = []
        self.labs: list[tuple[str, Message]] = []  # with their machines; whoever takes one removes it
        broker.prepare.append(self._listen)
        broker.when_connected.append(self._subscribe)

    def feed(self, machine: str, settings: Settings, missing: Codes, needs: Sequence[str]) -> Feed:
        topics = self._topics.given
        reader = LineReader("MQTT", missing, **needing(self._options, needs))
        channel = Channel(topics, Pace.of(topics, settings.every, settings.max_age), reader, self._by)
        self._channels[machine] = channel
        return channel

    def _listen(self, client: Any) -> None:
        client.on_message, client.on_subscribe = self._on_message, self._on_subscribe

    def _subscribe(self, session_kept: bool) -> None:
        self._backlog_until = time.monotonic() + BACKLOG_SECONDS * session_kept
        self._broker.client.subscribe([(topic, 1) for topic in self._filters])

    def _on_subscribe(self, _client: Any, _data: Any, _mid: int, reasons: Any, _properties: Any) -> None:
        for topic, reason in zip(self._filters, reasons, strict=False):
            if reason.is_failure:
                self._inbox.put(
                    InputError(f"{self._broker.address} refuses the subscription to '{topic}': {reason}.")
                )

    def _on_message(self, _client: Any, _data: Any, message: Any) -> None:
        topic, payload, moment = message.topic, message.payload, message.timestamp
        if not payload or self._is_own(topic):
            return
        if self._inbox.qsize() >= INBOX or self._bytes_in - self._bytes_out > INBOX_BYTES:
            self.dropped += 1
            return
        self._bytes_in += len(payload)
        self._inbox.put(Message(topic, payload, message.retain, moment, moment < self._backlog_until))

    @property
    def is_behind(self) -> bool:
        return self._heard < max(time.monotonic() - FIRST_PATIENCE, self._backlog_until)

    def heard_until(self) -> float:
        return self._heard

    def poll(self, timeout: float) -> list[Row]:
        if dropped := self.dropped - self._reported:
            self._reported += dropped
            self.lost.append(f"{dropped} messages came faster than they could be read.")
        wait, rows = min(self._due[0][0] - time.monotonic(), timeout) if self._due else timeout, list[Row]()
        for _ in range(BATCH):
            try:
                message, wait = self._inbox.get(wait > 0, max(wait, 0)), 0
            except queue.Empty:
                return rows + self._rows_due(time.monotonic())
            if isinstance(message, InputError):
                raise message
            self._bytes_out += len(message.payload)
            rows += self._rows_due(message.moment)
            try:
                rows += self._take(message)
            except InputError as error:
                rows.append(Row(0, {}, str(error)))
        return rows

    def _rows_due(self, moment: float) -> list[Row]:
        self._heard, rows = moment, []
        while self._due and self._due[0][0] <= moment:
            due, machine = heapq.heappop(self._due)
            if self._channels[machine].due == due:
                rows += self._named(machine, self._channels[machine].finish(due))
        return rows

    def _take(self, message: Message) -> list[Row]:
        if self._lab and (machine := self._lab.machine(message.topic)) is not None:
            self.labs.append((machine, message))
            return []
        if self._by:
            shares = by_value(self._by, message.topic, message.payload).items()
            return [
                row for name, share in shares for row in self._pass(name, message._replace(payload=share))
            ]
        machine = self._topics.machine(message.topic) if self._is_many else ""
        return [] if machine is None else self._pass(machine, message)

    def _pass(self, machine: str, message: Message) -> list[Row]:
        if machine not in self._channels:
            self.admit(machine)
        channel = self._channels[machine]
        due, rows = channel.due, channel.take(message)
        if channel.due is not None and channel.due != due:
            heapq.heappush(self._due, (channel.due, machine))
        return self._named(machine, rows)

    def _named(self, machine: str, rows: list[Row]) -> list[Row]:
        for row in rows if machine else ():
            row.cells[MACHINE] = machine
        return rows

    def judged(self, row: Row) -> None:
        """The broker keeps the place."""

    def bookmark(self) -> dict[str, Any]:
        return {}
