"""The loop of `fewtab watch`."""

import signal
import time
from collections import Counter, deque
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
from fewtab.service.delivery import Outbox
from fewtab.service.feeder import Feeder, Judged, MalformedError
from fewtab.service.mqtt.publisher import Publisher
from fewtab.service.state_file import SavePace
from fewtab.service.streams import Source
from fewtab.service.teaching import answer_lessons
from fewtab.storage import WriteError

POLL_SECONDS = 0.2
FIRST_PATIENCE = 60.0  # seconds of silence that are borne before the pace of the readings is known
UNREADABLE = 3  # lines in a row that are skipped, or lack the only_when column, before an event says so
OUTBOX_SECONDS, FULL_DISK_SECONDS = 1.0, 60.0  # between saves of the outbox, and after one has failed
TOLD = 100  # malformed lines that are each reported; after them, one in this many


@dataclass
class Session:
    """`state` is None for a dry run. `observers` see every judged row."""

    monitor: Monitor
    source: Source
    write: Callable[[Record], None]
    tell: Callable[[str], None]
    outbox: Outbox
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
        self._arrivals, self._started = Clock(), time.monotonic()
        self._latest = Reading(False, self.monitor.state, 0.0, [])
        self._stopping, self._lessons_due, self._saves_resume = False, 0.0, 0.0
        self._skipped = self._unknown = 0  # lines in a row
        self._why_skipped = ""
        self._told: deque[str] = deque(maxlen=TOLD)  # the same cause is given once
        self._output_error: OSError | None = None

    def run(self) -> None:
        """Until the source ends or a signal comes. The state is saved however it ends."""
        try:
            with _on_signals(self._stop):
                self._write_waiting()
                while not self._stopping and (rows := self.source.poll(POLL_SECONDS)) is not None:
                    self._take(rows)
                    self._look_around()
        finally:
            self._close()
        if self._output_error:
            raise self._output_error
        if not (self.readings or self._stopping):
            raise InputError(f"{self.source.name} ended without a reading that could be used.")

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _take(self, rows: list[Row]) -> None:
        before = self.readings
        while self.source.lost:
            self.tell(reason := self.source.lost.pop(0))
            self._emit(self.monitor.announce("lost", reason=reason))
        for row in rows:
            try:
                judged, self._skipped = self._feeder.judge(row), 0
            except MalformedError as error:
                judged = None
                self._skip(str(error))
            self.source.judged(row)
            if judged:
                self._report(judged)
        if self._skipped >= UNREADABLE:
            self._emit(self.monitor.announce("unreadable", lasting=True, cause=self._why_skipped))
        if self.readings > before:
            self._arrivals.tick(time.monotonic())

    def _skip(self, why: str) -> None:
        self.malformed, self._skipped, self._why_skipped = self.malformed + 1, self._skipped + 1, why
        if why not in self._told and (len(self._told) < TOLD or not self.malformed % TOLD):
            self._told.append(why)
            self.tell(f"Skipped ({self.malformed:,} so far): {why}")

    def _report(self, judged: Judged) -> None:
        self.readings, self._latest = self.readings + 1, judged.reading
        self.states[judged.reading.state] += 1
        for observe in self.observers:
            observe(judged)
        self._saves.note(eventful=False)
        self._emit(judged.reading.events)
        self._unknown = (self._unknown + 1) * bool(self.monitor.gate.unknown)
        if self._unknown == UNREADABLE:
            self._emit(self.monitor.announce("unknown", sensors=list(self.monitor.gate.unknown)))
        if self.each:
            journal = self.monitor.journal
            record = self._timed(
                {"event": "reading", "row": journal.rows, "time": stamp(journal.time), **self._verdict()}
            )
            if self.publisher:
                self.publisher.send_reading(record)
            if not self.outbox.unwritten:
                self._try_to_write(record)

    def _emit(self, events: Sequence[Record]) -> None:
        """Saves first, so that no crash loses an event, and whoever has seen one can teach it."""
        if not events:
            return
        for record in map(self._timed, events):
            self.outbox.add(self.outbox.unwritten, record)
            if self.publisher:
                self.outbox.add(self.outbox.unsent, record)
        self._saves.note(eventful=True)
        self._save_what_is_due(urgent=self.source.live)
        self._write_waiting()

    def _timed(self, record: Record) -> Record:
        return (
            record | {"time": stamp(time.time())} if record["time"] is None and self.source.live else record
        )

    def _write_waiting(self) -> None:
        while self.outbox.unwritten and self._try_to_write(self.outbox.unwritten[0]):
            self.outbox.take(self.outbox.unwritten, self.outbox.unwritten[0])

    def _try_to_write(self, record: Record) -> bool:
        """A live machine is still watched while the output fails, unless its reader has gone."""
        try:
            self.write(record)
        except OSError as error:
            if isinstance(error, BrokenPipeError) or not self.source.live:
                raise
            if not self._output_error:
                self.tell(
                    f"Cannot write to standard output: {error.strerror}. Events are kept until it works."
                )
            self._output_error = error
            return False
        self._output_error = None
        return True

    def _look_around(self) -> None:
        now = time.monotonic()
        if self.source.live and now - (self._arrivals.last or self._started) > self._patience():
            self._emit(self.monitor.silence(time.time()))
        if self.state and now >= self._lessons_due:
            self._lessons_due = now + POLL_SECONDS
            for done in answer_lessons(self.state, self.monitor, self._save):
                self.tell(done)
        self._write_waiting()
        if self.publisher:
            self.publisher.tick(self.status())
        self._save_what_is_due(urgent=False)

    def _patience(self) -> float:
        known = [clock.patience for clock in (self._arrivals, self.monitor.clock) if clock.patience]
        return self.silence or max(known, default=FIRST_PATIENCE)

    def _save_what_is_due(self, urgent: bool) -> None:
        """The state at its own pace, and the small outbox at once for a new event, or else soon."""
        now = time.monotonic()
        try:
            if self.state and self._saves.due():
                self._save()
            elif self.state and self.outbox.changed and (urgent or now >= self._saves_resume):
                self._saves_resume = now + OUTBOX_SECONDS
                self.outbox.save_queues()
        except WriteError as error:  # a full disk is no reason to stop watching
            self._saves_resume = now + FULL_DISK_SECONDS
            self.tell(str(error))

    def _save(self, draft: Monitor | None = None) -> None:
        if bookmark := self.source.bookmark():
            self.monitor.attached["bookmark"] = bookmark
        units = self.source.reader.report.conventions.units.columns
        if any(units.values()):
            self.monitor.attached["units"] = {name: unit for name, unit in units.items() if unit}
        self.outbox.save_state(draft)

    def _verdict(self) -> Record:
        details = [detail._asdict() for detail in self._latest.details] or None
        facts = self._latest._asdict() | {"score": round(self._latest.score, 3), "details": details}
        return {name: value for name, value in facts.items() if name != "events" and value is not None}

    def status(self) -> Record:
        """`normal` only while every sensor is watched."""
        status = self._verdict() | {"readings": self.monitor.journal.rows, "malformed": self.malformed}
        events = self.monitor.journal.open
        if self._skipped >= (UNREADABLE if self.readings else 1):
            return status | {"state": "unreadable"}
        if "silence" in events:
            return status | {"state": "silent"}
        if not self.readings:
            return status | {"state": "waiting"}
        if status["state"] != "alarm" and self.monitor.gate.unknown:
            return status | {"state": "unknown", "sensors": list(self.monitor.gate.unknown)}
        if status["state"] == "normal" and "missing" in events:
            return status | {"state": "missing", "sensors": events["missing"].sensors}
        return status

    def _close(self) -> None:
        """The broker hears first, so that a failed save cannot leave a healthy status behind."""
        if self.publisher:
            self.publisher.close(self.status())
        if self.outbox.dropped:
            self.tell(f"The outbox was full, and gave up {self.outbox.dropped:,} of its oldest events.")
        if self.state and (self.monitor.journal.rows or self.monitor.journal.events):
            self._save()


@contextmanager
def _on_signals(handler: Callable[..., None]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
