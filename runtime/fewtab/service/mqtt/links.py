"""The brokers that a run reads from and publishes to. Usually they are one."""

import hashlib
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from fewtab.reading import Options
from fewtab.service.mqtt.broker import PUBLISH_LOGIN, SOURCE_LOGIN, Address, Broker, Login, is_broker
from fewtab.service.mqtt.publisher import Publisher, own_topics
from fewtab.service.mqtt.subscription import Subscription


@dataclass
class Links:
    """`publish` is a topic on the source's broker, or a broker's URL. `usual_topic` stands in for none."""

    source: str
    state: Path | None
    usual_topic: str
    tell: Callable[[str], None]
    topic: Sequence[str] = ()
    lab_topic: str | None = None
    home_assistant: bool = False
    publish: str = ""
    heartbeat: float = 30.0
    ca_file: Path | None = None
    publish_ca_file: Path | None = None
    client_id: str | None = None
    _brokers: dict[Address, Broker] = field(default_factory=dict)

    def _broker(self, url: str) -> Broker:
        """The source's credentials and CA file go to no other broker, unless the source is no broker."""
        address = Address.parse(url)[0]
        if address not in self._brokers:
            is_second = is_broker(self.source) and address != Address.parse(self.source)[0]
            has_own = not is_broker(self.source) and (
                self.publish_ca_file or f"{PUBLISH_LOGIN}_USERNAME" in os.environ
            )
            login = Login(SOURCE_LOGIN, self.ca_file, "--ca-file")
            if is_second or has_own:
                login = Login(
                    PUBLISH_LOGIN,
                    self.publish_ca_file or (None if is_second else self.ca_file),
                    "--publish-ca-file",
                )
            self._brokers[address] = Broker(address, login, self._client_id(is_second), self.tell)
        return self._brokers[address]

    def _client_id(self, is_second: bool) -> str | None:
        """The same at each start of this service on this device. A dry run has none to displace it."""
        if self.state is None:
            return None
        device = Path("/etc/machine-id")
        parts = (
            device.is_file() and device.read_text(),
            socket.gethostname(),
            self.state.resolve(),
            self.source,
            *self.topic,
            *filter(None, [self.lab_topic]),
        )
        digest = hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()
        return (self.client_id or f"fewtab{digest[:16]}") + "p" * is_second

    def _own_topic(self) -> str:
        named = Address.parse(self.publish)[1] if is_broker(self.publish) else self.publish
        return named.rstrip("/") or self.usual_topic

    def subscription(self, options: Options, by: str | None, are_many: bool) -> Subscription:
        topics = [topic for topic in (Address.parse(self.source)[1], *self.topic) if topic]
        is_own = own_topics(self._own_topic(), are_many).fullmatch
        return Subscription(self._broker(self.source), topics, is_own, options, by, self.lab_topic)

    def publisher(self, title: str) -> Publisher | None:
        """`title` names a run's only machine."""
        url = next(filter(is_broker, (self.publish, self.source)), None)
        discovery = title if self.home_assistant else None
        return Publisher(self._broker(url), self._own_topic(), self.heartbeat, discovery) if url else None

    def connect(self, stack: ExitStack) -> None:
        for broker in self._brokers.values():
            broker.connect()
            stack.callback(broker.close)
