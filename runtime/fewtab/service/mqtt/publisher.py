"""Events and a retained status on MQTT, so that a dead monitor does not look like a healthy machine."""

import json
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from fewtab.errors import InputError
from fewtab.monitor.clock import stamp
from fewtab.monitor.events import Record
from fewtab.service.mqtt.broker import Broker

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessageInfo

QUEUED = 1000  # events that wait for the broker; the oldest give way
FAREWELL_SECONDS = 3


def own_topics(topic: str) -> list[str]:
    return [f"{topic}/{name}" for name in ("events", "status", "readings")]


class Publisher:
    """Make it before the broker connects, since the last will goes with the connection."""

    def __init__(self, broker: Broker, topic: str, heartbeat: float, unsent: Iterable[Record]) -> None:
        if not topic or {"+", "#"} & set(topic):
            raise InputError(f"Cannot publish to '{topic}'. Give --publish a topic without + or #.")
        self._client, self._heartbeat = broker.client, heartbeat
        self.events, self.status, self.readings = own_topics(topic)
        self._waiting = deque(unsent, QUEUED)
        self._sent: deque[tuple[Record, MQTTMessageInfo]] = deque(maxlen=QUEUED)
        self._closed = False
        self._due, self._said = 0.0, ""
        self._client.will_set(self.status, json.dumps({"state": "offline"}), qos=1, retain=True)
        broker.when_connected.append(self._beat_soon)

    def _beat_soon(self) -> None:
        self._due = 0.0

    def send(self, record: Record) -> None:
        if record["event"] == "reading":
            self._client.publish(self.readings, json.dumps(record))
        else:
            self._waiting.append(record)

    def tick(self, status: Record) -> None:
        """Hand over what waits, and the status if it is due or changed. The client resends what is lost."""
        if not self._client.is_connected():
            return
        while self._waiting:
            event = self._waiting.popleft()
            self._sent.append((event, self._client.publish(self.events, json.dumps(event), qos=1)))
        if time.monotonic() >= self._due or status["state"] != self._said:
            self._beat(status)

    def _beat(self, status: Record) -> "MQTTMessageInfo":
        self._due, self._said = time.monotonic() + self._heartbeat, status["state"]
        beat = status | {"time": stamp(time.time()), "heartbeat": self._heartbeat}
        return self._client.publish(self.status, json.dumps(beat), qos=1, retain=True)

    def unsent(self) -> list[Record]:
        """The events that a later run must deliver. While the connection stands, this one will."""
        if self._client.is_connected() and not self._closed:
            return []
        unconfirmed = [event for event, receipt in self._sent if not _confirmed(receipt)]
        return [*unconfirmed, *self._waiting][-QUEUED:]

    def close(self, status: Record) -> None:
        """Say that the monitor stopped."""
        self.tick(status)
        with suppress(RuntimeError):  # there is no connection
            self._beat(status | {"state": "stopped"}).wait_for_publish(FAREWELL_SECONDS)
        self._closed = True


def _confirmed(receipt: "MQTTMessageInfo") -> bool:
    return not receipt.rc and receipt.is_published()
