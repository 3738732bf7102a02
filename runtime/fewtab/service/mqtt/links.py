"""The brokers that a run reads from and publishes to. Usually they are one."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from fewtab.monitor.events import Record
from fewtab.reading import LineReader
from fewtab.service.mqtt.assembly import Numeric
from fewtab.service.mqtt.broker import Address, Broker, is_broker
from fewtab.service.mqtt.publisher import Publisher, own_topics
from fewtab.service.mqtt.subscription import Pace, Subscription


@dataclass
class Links:
    """`publish` is a topic on the source's broker, or a broker's URL. `usual_topic` stands in for none."""

    source: str
    usual_topic: str
    tell: Callable[[str], None]
    topic: Sequence[str] = ()
    max_age: float | None = None
    publish: str = ""
    heartbeat: float = 30.0
    ca_file: Path | None = None
    _brokers: dict[Address, Broker] = field(default_factory=dict)

    def _broker(self, url: str) -> Broker:
        address = Address.parse(url)[0]
        if address not in self._brokers:
            self._brokers[address] = Broker(address, self.ca_file, self.tell)
        return self._brokers[address]

    def _own_topic(self) -> str:
        named = Address.parse(self.publish)[1] if is_broker(self.publish) else self.publish
        return named.rstrip("/") or self.usual_topic

    def subscription(self, every: float | None, reader: LineReader, numeric: Numeric) -> Subscription:
        topics = [topic for topic in (Address.parse(self.source)[1], *self.topic) if topic]
        own, pace = own_topics(self._own_topic()), Pace.of(topics, every, self.max_age)
        return Subscription(self._broker(self.source), topics, own, pace, reader, numeric)

    def publisher(self, unsent: Sequence[Record]) -> Publisher | None:
        url = next(filter(is_broker, (self.publish, self.source)), None)
        return Publisher(self._broker(url), self._own_topic(), self.heartbeat, unsent) if url else None

    def connect(self, stack: ExitStack) -> None:
        for broker in self._brokers.values():
            broker.connect()
            stack.callback(broker.close)
