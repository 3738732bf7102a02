"""Events and a retained status on MQTT, so that a dead monitor does not look like a healthy machine."""

import json
import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from fewtab.errors import InputError
from fewtab.monitor.events import Record
from fewtab.sensors.times import stamp
from fewtab.service.delivery import Outbox
from fewtab.service.folder import escaped
from fewtab.service.mqtt.broker import Broker
from fewtab.service.mqtt.discovery import DISCOVERY, announcements

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessageInfo

FAREWELL_SECONDS, RETRY_SECONDS = 3, 30
MOST_IN_FLIGHT = 10_000  # events; a connection has 65,535 message ids


def own_topics(topic: str, are_many: bool) -> re.Pattern[str]:
    machine = "(/[^/]+)?" * are_many
    return re.compile(rf"{re.escape(topic)}{machine}/(events|status|readings|predictions)|{DISCOVERY}")


class Reporting(Protocol):
    """A machine or a gateway. One without a name publishes under the topic itself."""

    name: str
    outbox: Outbox

    def condition(self) -> str:
        """The state in its status."""

    def status(self) -> Record: ...


class Publisher:
    """Make it before the broker connects. An event leaves the outbox with the broker's PUBACK.

    With `discovery`, Home Assistant is told of each machine. That is the name for one that has none.
    """

    def __init__(self, broker: Broker, topic: str, heartbeat: float, discovery: str | None = None) -> None:
        if not topic or {"+", "#"} & set(topic):
            raise InputError(f"Cannot publish to '{topic}'. Give --publish a topic without + or #.")
        self._broker, self._topic, self._heartbeat, self._discovery = broker, topic, heartbeat, discovery
        self._in_flight: dict[int, tuple[Reporting, Record]] = {}  # by message id; the client resends these
        self._sent: set[int] = set()  # the ids of those records
        self._answers: deque[tuple[int, Any]] = deque()  # from the network's thread
        self._said: dict[str, tuple[str, float]] = {}  # each machine's last state, and when the next is due
        self._announced: dict[str, list[str]] = {}  # each machine's targets, as Home Assistant has them
        self._retry_at = 0.0
        broker.prepare.append(self._prepare)
        broker.when_connected.append(self._say_all_again)

    def _prepare(self, client: Any) -> None:
        client.will_set(self.topic("", "status"), json.dumps({"state": "offline"}), qos=1, retain=True)
        client.on_publish = lambda _client, _data, mid, reason, _properties: self._answers.append(
            (mid, reason)
        )

    def _say_all_again(self, _session_kept: bool) -> None:
        self._said, self._announced = {}, {}

    def topic(self, machine: str, kind: str) -> str:
        return f"{self._topic}/{escaped(machine)}/{kind}" if machine else f"{self._topic}/{kind}"

    def send(self, machine: str, record: Record) -> None:
        """A reading's verdict or prediction, which is not kept while the broker is away."""
        self._broker.client.publish(self.topic(machine, f"{record['event']}s"), json.dumps(record))

    def tick(self, machine: Reporting) -> None:
        """Take the broker's answers, hand over what waits, and the status if it is due or changed."""
        self._take_answers()
        if not self._broker.client.is_connected():
            return
        now = time.monotonic()
        for event in machine.outbox.unsent if now >= self._retry_at else ():
            if id(event) not in self._sent and len(self._in_flight) < MOST_IN_FLIGHT:
                sent = self._broker.client.publish(
                    self.topic(machine.name, "events"), json.dumps(event), qos=1
                )
                self._in_flight[sent.mid] = machine, event
                self._sent.add(id(event))
        said, due = self._said.get(machine.name, ("", 0.0))
        if now >= due or machine.condition() != said:
            self._beat(machine.name, machine.status())

    def _take_answers(self) -> None:
        while self._answers:
            mid, reason = self._answers.popleft()
            machine, event = self._in_flight.pop(mid, (None, None))
            self._sent.discard(id(event))
            if reason.is_failure and time.monotonic() >= self._retry_at:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                where = f"on '{self.topic(machine.name, 'events')}'" if machine else "that hold a status"
                self._broker.tell(
                    f"{self._broker.address} refuses messages {where}: {reason}. Events are kept."
                )
            elif machine and event and not reason.is_failure:
                machine.outbox.take(machine.outbox.unsent, event)

    def _beat(self, machine: str, status: Record) -> "MQTTMessageInfo":
        self._said[machine] = status["state"], time.monotonic() + self._heartbeat
        topic, targets = self.topic(machine, "status"), list(status.get("predictions", ()))
        if self._discovery and "score" in status and self._announced.get(machine) != targets:
            self._announced[machine] = targets
            for entity in announcements(machine or self._discovery, topic, self.topic("", "status"), status):
                self._broker.client.publish(*entity, qos=1, retain=True)
        beat = status | {"time": stamp(time.time()), "heartbeat": self._heartbeat}
        return self._broker.client.publish(topic, json.dumps(beat), qos=1, retain=True)

    def close(self, machines: Sequence[Reporting]) -> None:
        """Say that the monitors stopped. The broker answers in order, so the events' answers come first."""
        for machine in machines:
            self.tick(machine)
        farewells = [self._beat(each.name, each.status() | {"state": "stopped"}) for each in machines]
        with suppress(RuntimeError):  # there is no connection
            farewells[-1].wait_for_publish(FAREWELL_SECONDS + len(machines) / 500)
        self._take_answers()
