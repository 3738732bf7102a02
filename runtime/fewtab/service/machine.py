"""One machine of a run: its monitor, its predictors, its events and its state on disk."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fewtab.errors import InputError
from fewtab.monitor.clock import LEAST_GAP, Clock
from fewtab.monitor.events import Record
from fewtab.monitor.learner import LearningError
from fewtab.monitor.monitor import Monitor
from fewtab.monitor.reporter import Reading
from fewtab.names import as_list, named_columns
from fewtab.reading import Row
from fewtab.sensors.times import stamp
from fewtab.service.delivery import Outbox
from fewtab.service.feeder import Feeder, Judged, MalformedError
from fewtab.service.outputs import Outputs
from fewtab.service.settings import FIRST_PATIENCE, Settings
from fewtab.service.skips import Skips
from fewtab.service.state_file import SavePace
from fewtab.service.streams import MACHINE, Source
from fewtab.service.teaching import Lesson, teach_running
from fewtab.storage import WriteError

if TYPE_CHECKING:
    from fewtab.service.soft.sensors import LabValue, SoftSensors

UNREADABLE = 3  # lines in a row that are skipped, or lack the only_when column, before an event says so
OUTBOX_SECONDS, FULL_DISK_SECONDS = 1.0, 60.0  # between saves of the outbox, and after one has failed
RETRY_SECONDS = 30.0  # for which a machine that has failed passes over its rows


class Machine:
    """A run's only machine has no `name`, and its errors end the run. One of many keeps them to itself.

    Unless it `is_kept`, nothing is saved at `state`. `observers` see every judged row.
    """

    def __init__(
        self, name: str, monitor: Monitor, state: Path, is_kept: bool, settings: Settings, outputs: Outputs
    ) -> None:
        self.name, self.monitor, self.state, self.is_kept = name, monitor, state, is_kept
        self.settings, self._outputs = settings, outputs
        self.outbox, self.skips = Outbox(monitor, state if is_kept else None), Skips(self.tell)
        self.observers: list[Callable[[Judged], None]] = []
        self.readings, self.states = 0, Counter[str]()  # in this run, and those in each state
        self.latest = Reading(False, monitor.state, 0.0, [])
        self.predictions: dict[str, Record] = {}  # for the latest reading, by target
        self.failure, self.retry_at = "", 0.0
        self._saves, self._saves_resume, self._arrivals = SavePace(), 0.0, Clock()
        self._counted = self._unknown = 0  # readings when rows last came; and in a row without only_when
        self._place: int = is_kept * monitor.attached.get("bookmark", {}).get("count", 0)  # in a shared file
        monitor.attached["predictors"] = [str(path.absolute()) for path in settings.predictors]
        monitor.attached["predicts only"] = settings.predict_only
        self.soft: SoftSensors | None = None
        self._open_predictors()

    def _open_predictors(self) -> None:
        if self.settings.predictors:
            from fewtab.service.soft.sensors import SoftSensors

            self.soft = SoftSensors(self.monitor, self.state, self.soft.held if self.soft else None)

    def tell(self, message: str) -> None:
        self._outputs.tell(f"{self.name}: {message}" if self.name else message)

    @property
    def needs(self) -> list[str]:
        """The columns that its reader must not rearrange away."""
        learned = self.monitor.learned.schema.names if self.monitor.learned else []
        inputs = [column.name for column in self.soft.columns] if self.soft else []
        return [*learned, *named_columns(self.monitor.get_params() | {"ignore": ()}), *inputs]

    def connect(self, source: Source) -> None:
        feed = source.feed(self.name, self.settings, as_list(self.monitor.missing), self.needs)
        self._source, self._feed, self._started = source, feed, time.monotonic()
        self._feeder = Feeder(self.monitor, feed, self.settings.label, self.soft.columns if self.soft else ())
        if self.soft:
            self._saves.note(eventful=True)  # `teach` finds the predictors in the state

    def take(self, row: Row) -> None:
        source, judged = self._source, None
        if self.failure and time.monotonic() < self.retry_at:
            self.skips.count += 1
        elif source.count is None or source.count >= self._place:
            judged = self._judge(row)
        source.judged(row)
        if judged:
            self._report(judged)
        if source.count and not self._place:  # so that a restart reads the file from here at the latest
            self._place = source.count
            self._saves.force()
            self._save_what_is_due(urgent=False)

    def _judge(self, row: Row) -> Judged | None:
        if self.name:
            row = row._replace(cells={name: cell for name, cell in row.cells.items() if name != MACHINE})
        try:
            judged = self._feeder.judge(row, self.settings.predict_only)
        except MalformedError as error:
            self.skips.add(str(error))
        except Exception as error:
            if not self.name:
                raise
            if isinstance(error, LearningError):
                self.fail(error)
            else:
                self.skips.add(in_words(error))
        else:
            self.skips.in_a_row, self.failure = 0, ""
            if "failed" in self.monitor.journal.open:
                self.monitor.journal.end("failed")
            return judged
        return None

    def _predict(self, soft: "SoftSensors", judged: Judged) -> None:
        when, state = self.monitor.journal.time, judged.reading.state
        when, self.predictions = time.time() if when is None and self._source.live else when, {}
        try:
            records = [] if state == "off" else soft.predict(judged.cells, when, self.settings.coverage)
        except InputError as error:
            self.skips.add(f"No prediction for a reading. {error}")
            return
        for record in records:
            self._pass_on("prediction", record | {"state": state})
            self.predictions[record.pop("target")] = record
        self._report_lab(soft.settle(), are_old=self.readings == 1)

    def fail(self, error: Exception) -> None:
        """Nothing is watched until a later row can be judged."""
        is_known = bool(self.failure)
        self.failure, self.retry_at = in_words(error), time.monotonic() + RETRY_SECONDS
        if not is_known:
            self.tell(f"Not watched: {self.failure}")
            self.emit(self.monitor.announce("failed", lasting=True, cause=self.failure))

    def _report(self, judged: Judged) -> None:
        self.readings, self.latest = self.readings + 1, judged.reading
        self.states[judged.reading.state] += 1
        for observe in self.observers:
            observe(judged)
        self._saves.note(eventful=False)
        self.emit([*judged.reading.events, *self.monitor.journal.collect(judged.reading.state)])
        self._unknown = (self._unknown + 1) * bool(self.monitor.gate.unknown)
        if self._unknown == UNREADABLE:
            self.emit(self.monitor.announce("unknown", sensors=list(self.monitor.gate.unknown)))
        if self.settings.each:
            self._pass_on("reading", self._verdict())
        if self.soft:
            self._predict(self.soft, judged)

    def _pass_on(self, kind: str, facts: Record) -> None:
        journal = self.monitor.journal
        record = self._complete({"event": kind, "row": journal.rows, "time": stamp(journal.time), **facts})
        self._outputs.pass_on(self.name, self.outbox, record)

    def take_lab(self, values: Sequence["LabValue"], are_old: bool = False) -> None:
        """Values that `are_old` were in the lab's file at the start, and make no event unless they count."""
        if self.soft and values:
            self._report_lab(self.soft.add(values), are_old)

    def _report_lab(self, outcomes: list[Record], are_old: bool = False) -> None:
        if not outcomes:
            return
        from fewtab.service.soft.sensors import outcome_in_words

        if refused := [each for each in outcomes if each["result"] == "refused"]:
            self.tell(
                outcome_in_words(refused[-1]) + f" So are {len(refused) - 1:,} more." * (len(refused) > 1)
            )
        for outcome in outcomes:
            if outcome["result"] != "known" and not (are_old and outcome["result"] in ("refused", "waiting")):
                self.monitor.journal.note("lab", **outcome)
        self._saves.force()
        self._save_what_is_due(urgent=True)
        self.emit(self.monitor.journal.collect(self.monitor.state))

    def emit(self, events: Sequence[Record]) -> None:
        """Saves first, so that no crash loses an event, and whoever has seen one can teach it."""
        if not events:
            return
        for event in events:
            self._outputs.queue(self.outbox, self._complete(event))
        self._saves.note(eventful=True)
        self._save_what_is_due(urgent=self._outputs.is_live)
        self._outputs.write_waiting(self.outbox)

    def _complete(self, record: Record) -> Record:
        if record["time"] is None and self._outputs.is_live:
            record = record | {"time": stamp(time.time())}
        if self.settings.predict_only or self.failure:
            record = {name: value for name, value in record.items() if name != "state"}
        return {"event": record["event"], "machine": self.name} | record if self.name else record

    def after_rows(self, heard: float) -> None:
        """Some rows have come, by this time on the monotonic clock."""
        if self.skips.in_a_row >= UNREADABLE:
            self.emit(self.monitor.announce("unreadable", lasting=True, cause=self.skips.why))
        if self.readings > self._counted:
            self._counted = self.readings
            self._arrivals.tick(heard)
            if self.soft and self._source.live and not self._source.is_behind:
                self.soft.find_zone()

    def look_around(self, heard: float) -> None:
        waited = heard - (self._arrivals.last or self._started)
        may_be_silent = (
            self._source.live and not self.failure and waited > (self.settings.silence or LEAST_GAP)
        )
        if may_be_silent and waited > self._patience():
            self.emit(self.monitor.silence(time.time()))
        if (self._source.count or 0) > self._place:  # an idle machine's bookmark must move on too
            self._saves.note(eventful=False)
        self._outputs.write_waiting(self.outbox)
        self._save_what_is_due(urgent=False)

    def _patience(self) -> float:
        known = [clock.patience for clock in (self._arrivals, self.monitor.clock) if clock.patience]
        return self.settings.silence or max(known, default=FIRST_PATIENCE)

    def teach(self, lesson: Lesson, name: str) -> str:
        save = self._save if self.is_kept else lambda _draft: None
        done = teach_running(self.monitor, self.state, save, lesson, name)
        self.tell(done)
        self.retry_at = 0.0
        if lesson.action == "lab":
            self._open_predictors()
        self.emit(self.monitor.journal.collect(self.monitor.state))
        return done

    def _save_what_is_due(self, urgent: bool) -> None:
        """The state at its own pace, and the small outbox at once for a new event, or else soon."""
        now = time.monotonic()
        try:
            if self.is_kept and self._saves.due():
                self._save()
            elif self.is_kept and self.outbox.changed and (urgent or now >= self._saves_resume):
                self._saves_resume = now + OUTBOX_SECONDS
                self.outbox.save_queues()
        except WriteError as error:  # a full disk is no reason to stop watching
            self._saves_resume = now + FULL_DISK_SECONDS
            self.tell(str(error))

    def _save(self, draft: Monitor | None = None) -> None:
        attached, count = (draft or self.monitor).attached, self._source.count
        if (count is None or count >= self._place) and (bookmark := self._source.bookmark()):
            attached["bookmark"], self._place = bookmark, self._place and (count or 0)
        units = self._feed.reader.report.conventions.units.columns
        if any(units.values()):
            attached["units"] = {name: unit for name, unit in units.items() if unit}
        self.outbox.save_state(draft)

    def _verdict(self) -> Record:
        details = [detail._asdict() for detail in self.latest.details] or None
        facts = self.latest._asdict() | {"score": round(self.latest.score, 3), "details": details}
        return {name: value for name, value in facts.items() if name != "events" and value is not None}

    def condition(self) -> str:
        """`normal` only while every sensor is watched."""
        events, state = self.monitor.journal.open, self.latest.state
        if self.failure:
            return "failed"
        if self.skips.in_a_row >= (UNREADABLE if self.readings else 1):
            return "unreadable"
        if "silence" in events:
            return "silent"
        if not self.readings:
            return "waiting"
        if self.settings.predict_only:
            return "predicting"
        if state != "alarm" and self.monitor.gate.unknown:
            return "unknown"
        return "missing" if state == "normal" and "missing" in events else state

    def status(self) -> Record:
        state, journal = self.condition(), self.monitor.journal
        status = self._verdict() | {"state": state, "readings": journal.rows, "malformed": self.skips.count}
        if state in ("unknown", "missing"):
            status["sensors"] = list(self.monitor.gate.unknown or journal.open["missing"].sensors)
        if state in ("failed", "unreadable"):
            status["cause"] = self.failure or self.skips.why
        if self.predictions and state not in ("failed", "unreadable", "silent"):
            status["predictions"] = self.predictions
        return {"machine": self.name} | status if self.name else status

    def close(self) -> None:
        if self.outbox.dropped:
            self.tell(f"The outbox was full, and gave up {self.outbox.dropped:,} of its oldest events.")
        if self.is_kept and (self.monitor.journal.rows or self.monitor.journal.events):
            self._save()


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
