"""Events and a retained status on MQTT, so that a dead monitor does not look like a healthy machine."""

import json
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fewtab.errors import InputError
from fewtab.monitor.events import Record
from fewtab.sensors.times import stamp
from fewtab.service.delivery import Outbox
from fewtab.service.mqtt.broker import Broker

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessageInfo

FAREWELL_SECONDS, RETRY_SECONDS = 3, 30


def own_topics(topic: str) -> list[str]:
    return [f"{topic}/{name}" for name in ("events", "status", "readings")]


class Publisher:
    """Make it before the broker connects. An event leaves the outbox with the broker's PUBACK."""

    def __init__(self, broker: Broker, topic: str, heartbeat: float, outbox: Outbox) -> None:
        if not topic or {"+", "#"} & set(topic):
            raise InputError(f"Cannot publish to '{topic}'. Give --publish a topic without + or #.")
        self._broker, self._heartbeat, self._outbox = broker, heartbeat, outbox
        self.events, self.status, self.readings = own_topics(topic)
        self._in_flight: dict[int, Record] = {}  # by message id; the client itself resends these
        self._answers: deque[tuple[int, Any]] = deque()  # from the network's thread
        self._due, self._said, self._retry_at = 0.0, "", 0.0
        broker.prepare.append(self._prepare)
        broker.when_connected.append(self._beat_soon)

    def _prepare(self, client: Any) -> None:
        client.will_set(self.status, json.dumps({"state": "offline"}), qos=1, retain=True)
        client.on_publish = lambda _client, _data, mid, reason, _properties: self._answers.append(
            (mid, reason)
        )

    def _beat_soon(self, _session_kept: bool) -> None:
        self._due = 0.0

    def send_reading(self, record: Record) -> None:
        self._broker.client.publish(self.readings, json.dumps(record))

    def tick(self, status: Record) -> None:
        """Take the broker's answers, hand over what waits, and the status if it is due or changed."""
        self._take_answers()
        if not self._broker.client.is_connected():
            return
        if time.monotonic() >= self._retry_at and len(self._in_flight) < len(self._outbox.unsent):
            sent = set(map(id, self._in_flight.values()))
            for event in [event for event in self._outbox.unsent if id(event) not in sent]:
                self._in_flight[self._broker.client.publish(self.events, json.dumps(event), qos=1).mid] = (
                    event
                )
        if time.monotonic() >= self._due or status["state"] != self._said:
            self._beat(status)

    def _take_answers(self) -> None:
        while self._answers:
            mid, reason = self._answers.popleft()
            event = self._in_flight.pop(mid, None)
            if reason.is_failure and time.monotonic() >= self._retry_at:
                self._retry_at, topic = (
                    time.monotonic() + RETRY_SECONDS,
                    self.events if event else self.status,
                )
                self._broker.tell(
                    f"{self._broker.address} refuses messages on '{topic}': {reason}. Events are kept."
                )
            elif event and not reason.is_failure:
                self._outbox.take(self._outbox.unsent, event)

    def _beat(self, status: Record) -> "MQTTMessageInfo":
        self._due, self._said = time.monotonic() + self._heartbeat, status["state"]
        beat = status | {"time": stamp(time.time()), "heartbeat": self._heartbeat}
        return self._broker.client.publish(self.status, json.dumps(beat), qos=1, retain=True)

    def close(self, status: Record) -> None:
        """Say that the monitor stopped. The broker answers in order, so the events' answers come first."""
        self.tick(status)
        with suppress(RuntimeError):  # there is no connection
            self._beat(status | {"state": "stopped"}).wait_for_publish(FAREWELL_SECONDS)
        self._take_answers()
