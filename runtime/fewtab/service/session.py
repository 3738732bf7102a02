"""The loop of `fewtab watch`."""

import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fewtab.errors import InputError
from fewtab.monitor.clock import Clock, stamp
from fewtab.monitor.events import Record
from fewtab.monitor.monitor import Monitor
from fewtab.monitor.reporter import Reading
from fewtab.reading import Row
from fewtab.service.feeder import Feeder, Judged, MalformedError
from fewtab.service.mqtt.publisher import Publisher
from fewtab.service.state_file import Progress, SavePace
from fewtab.service.streams import Source
from fewtab.service.teaching import answer_lessons
from fewtab.storage import WriteError

POLL_SECONDS = 0.2
FIRST_PATIENCE = 60.0  # seconds of silence that are borne before the pace of the readings is known
TOLD = 100  # malformed lines that are each reported; after them, one in this many


@dataclass
class Session:
    """`state` is None for a dry run. `observers` see every judged row."""

    monitor: Monitor
    source: Source
    write: Callable[[Record], None]
    tell: Callable[[str], None]
    state: Path | None = None
    publisher: Publisher | None = None
    label: str | None = None
    each: bool = False
    silence: float | None = None
    observers: list[Callable[[Judged], None]] = field(default_factory=list)
    readings: int = field(default=0, init=False)
    states: Counter[str] = field(default_factory=Counter, init=False)  # the readings in each
    malformed: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self._feeder, self._saves = Feeder(self.monitor, self.source, self.label), SavePace()
        self.progress = Progress(self.monitor)
        self._arrivals, self._started = Clock(), time.monotonic()
        self._latest = Reading(False, self.monitor.state, 0.0, [])
        self._stopping, self._lessons_due = False, 0.0

    def run(self) -> None:
        """Until the source ends or a signal comes. The state is saved however it ends."""
        try:
            with _on_signals(self._stop):
                while not self._stopping and (rows := self.source.poll(POLL_SECONDS)) is not None:
                    self._take(rows)
                    self._look_around()
        finally:
            self._close()
        if not (self.readings or self._stopping):
            raise InputError(f"{self.source.name} ended without a reading that could be used.")

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _take(self, rows: list[Row]) -> None:
        before = self.readings
        for row in rows:
            try:
                judged = self._feeder.judge(row)
            except MalformedError as error:
                judged, self.malformed = None, self.malformed + 1
                if self.malformed <= TOLD or not self.malformed % TOLD:
                    self.tell(f"Skipped ({self.malformed:,} so far): {error}")
            self.progress.bookmark |= self.source.bookmark(row.line)
            if judged:
                self._report(judged)
        if self.readings > before:
            self._arrivals.tick(time.monotonic())

    def _report(self, judged: Judged) -> None:
        self.readings, self._latest = self.readings + 1, judged.reading
        self.states[judged.reading.state] += 1
        for observe in self.observers:
            observe(judged)
        self._emit(judged.reading.events)
        if self.each:
            journal = self.monitor.journal
            place = {"row": journal.rows, "time": stamp(journal.time)}
            self.write(self._published({"event": "reading", **place, **self._verdict()}))

    def _emit(self, events: Sequence[Record]) -> None:
        """Saves first, so that whoever has seen an event can teach it, even after a crash."""
        self._saves.note(bool(events))
        if records := list(map(self._published, events)):
            self._save_if_due()
        for record in records:
            self.write(record)

    def _published(self, record: Record) -> Record:
        if record["time"] is None and self.source.live:
            record["time"] = stamp(time.time())
        if self.publisher:
            self.publisher.send(record)
        return record

    def _look_around(self) -> None:
        now = time.monotonic()
        silent = self.source.live and now - (self._arrivals.last or self._started) > self._patience()
        if silent and (events := self.monitor.silence(time.time())):
            self._emit(events)
        if self.state and now >= self._lessons_due:
            self._lessons_due = now + POLL_SECONDS
            for done in answer_lessons(self.state, self.monitor):
                self.tell(done)
        if self.publisher:
            self.publisher.tick(self._status())
            if self.progress.outbox and not self.publisher.unsent():  # or a crash would repeat them
                self._saves.note(eventful=True)
        self._save_if_due()

    def _patience(self) -> float:
        known = [clock.patience for clock in (self._arrivals, self.monitor.clock) if clock.patience]
        return self.silence or max(known, default=FIRST_PATIENCE)

    def _save_if_due(self) -> None:
        if self.state and self._saves.due():
            try:
                self._save(self.state)
            except WriteError as error:  # a full disk is no reason to stop watching
                self.tell(str(error))

    def _save(self, state: Path) -> None:
        if self.publisher:
            self.progress.outbox[:] = self.publisher.unsent()
        self.monitor.save(state)

    def _verdict(self) -> Record:
        details = [detail._asdict() for detail in self._latest.details] or None
        facts = self._latest._asdict() | {"score": round(self._latest.score, 3), "details": details}
        return {name: value for name, value in facts.items() if name != "events" and value is not None}

    def _status(self) -> Record:
        status = self._verdict() | {"readings": self.monitor.journal.rows, "malformed": self.malformed}
        if "silence" in self.monitor.journal.open:
            return status | {"state": "silent"}
        if not self.readings:
            return status | {"state": "waiting"}
        if status["state"] == "normal" and (missing := self.monitor.journal.open.get("missing")):
            return status | {"state": "missing", "sensors": missing.sensors}
        return status

    def _close(self) -> None:
        """The broker hears first, so that a failed save cannot leave a healthy status behind."""
        if self.publisher:
            self.publisher.close(self._status())
        if self.state and (self.monitor.journal.rows or self.monitor.journal.events):
            self._save(self.state)


@contextmanager
def _on_signals(handler: Callable[..., None]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
