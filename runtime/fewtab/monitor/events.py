"""What has happened to a machine: events with ids, in a history of bounded size."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.sensors.times import stamp

HISTORY = 100
SAMPLE = 128  # an event keeps its latest readings, so that it can be taught
SAMPLED_CELLS = 50_000  # past this in all, the oldest events give theirs up

EventKind = Literal[
    "learned",
    "alarm",
    "drift",
    "unfamiliar",
    "off",
    "missing",
    "silence",
    "unwatched",
    "unknown",
    "unreadable",
    "lost",
    "failed",
    "lab",
]
Record = dict[str, Any]


@dataclass
class Event:
    """`row` counts readings from 1. `signature` is how an alarm looked as it began, and overall."""

    id: int
    kind: EventKind
    row: int
    time: float | None
    sensors: list[str] = field(default_factory=list)
    cause: str | None = None
    fault: str | None = None
    details: list[Record] = field(default_factory=list)  # of the sensors, as last announced
    score: float | None = None  # as last announced
    peak: float | None = None
    end_row: int | None = None
    end_time: float | None = None
    sample: deque[Floats] = field(default_factory=lambda: deque(maxlen=SAMPLE))
    signature: Floats | None = None

    def facts(self) -> Record:
        return {name: value for name, value in vars(self).items() if name not in ("sample", "signature")}

    def summary(self) -> Record:
        shown = self.facts() | {"time": stamp(self.time), "end_time": stamp(self.end_time)}
        return {name: value for name, value in shown.items() if value not in (None, [])}


class Journal:
    """At most one event of each kind is open. Each start, change and end leaves a record to collect."""

    def __init__(
        self, events: list[Event], rows: int = 0, next_id: int = 1, records: Iterable[Record] = ()
    ) -> None:
        self.events, self.rows, self.next_id = events, rows, next_id
        self.open = {event.kind: event for event in events if event.end_row is None}
        self.time: float | None = None
        self.records = list(records)  # not yet collected

    def begin(self, kind: EventKind, **facts: Any) -> Event:
        event = Event(self.next_id, kind, self.rows, self.time, **facts)
        self.next_id += 1
        self.events.append(event)
        self.open[kind] = event
        self._trim()
        self.announce(event, kind)
        return event

    def end(self, kind: EventKind) -> None:
        if event := self.open.pop(kind, None):
            event.end_row, event.end_time = self.rows, self.time
            self.announce(event, "cleared", was=kind, rows=self.rows - event.row)

    def note(self, kind: EventKind, **details: Any) -> None:
        """An event that is over as it begins."""
        event = self.begin(kind, sensors=details["sensors"] if kind in ("unwatched", "unknown") else [])
        del self.open[kind]
        event.end_row, event.end_time = self.rows, self.time
        self.records[-1] |= details

    def announce(self, event: Event, what: str, **details: Any) -> None:
        facts: Record = {"sensors": list(event.sensors), "cause": event.cause, "fault": event.fault}
        if what != "cleared":
            facts |= {"score": event.score, "details": list(event.details)}
        known = {name: value for name, value in facts.items() if value}
        place = {"row": self.rows, "time": stamp(self.time)}
        self.records.append({"event": what, "id": event.id, **place, **known, **details})

    def collect(self, state: str) -> list[Record]:
        """The records since the last call, each with the state that the machine is now in."""
        if not self.records:
            return []
        records, self.records = self.records, []
        return [record | {"state": state} for record in records]

    def find(self, id: int) -> Event:
        for event in self.events:
            if event.id == id:
                return event
        known = f"Its latest is {self.events[-1].id}" if self.events else "It has none yet"
        raise InputError(f"There is no event {id} in the history. {known}; `fewtab inspect` lists them.")

    def _trim(self) -> None:
        if len(self.events) > HISTORY:  # a machine that cycles on and off must not push out its alarms
            commonest = Counter(event.kind for event in self.events).most_common(1)[0][0]
            self.events.pop([event.kind for event in self.events].index(commonest))
        cells = 0
        for event in reversed(self.events):
            if cells > SAMPLED_CELLS and event.end_row is not None:
                event.sample.clear()
            cells += sum(map(len, event.sample))
