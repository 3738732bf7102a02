"""The estimator that watches a running machine."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from fewtab.arrays import Array
from fewtab.cells import USUAL_CODES, Codes
from fewtab.errors import InputError
from fewtab.estimator import Parameters
from fewtab.model.bundle import Model
from fewtab.monitor import lessons, stored
from fewtab.monitor.certain import LIMITS_NAME, Breach, Limits
from fewtab.monitor.clock import Clock
from fewtab.monitor.events import EventKind, Journal, Record
from fewtab.monitor.explaining import explained
from fewtab.monitor.history import (
    Learned,
    check_early,
    check_settings,
    learn_history,
    make_judge,
)
from fewtab.monitor.intake import Gate, cell_of
from fewtab.monitor.judge import Judge
from fewtab.monitor.learner import Amount, Learner, fatal
from fewtab.monitor.reporter import Reading, Reporter, State
from fewtab.monitor.screening import Screen
from fewtab.monitor.stepper import monitor_bundle
from fewtab.names import Names
from fewtab.recordings import SampleRate
from fewtab.recordings.finding import is_recording, refuse_rules_for
from fewtab.recordings.support import are_at_rate, settings_for_reading
from fewtab.schema import Chosen, as_frame
from fewtab.sensors.times import clock_column, to_seconds

if TYPE_CHECKING:
    from fewtab.recordings.recording import Recording
    from fewtab.storage import Location


class Monitor(Parameters):
    """Judges readings in time order, looking only backwards, in constant time and memory.

    `fit` learns from a healthy history. Without it, the first `learn` readings (a number, or a span such as
    '2h') are learned from. `context` columns are never blamed. Readings count only while each column of
    `only_when` has its value, or passes its comparison. A column outside its `limits` is always an alarm, and
    so is drift past `drift_limit` standard deviations. `tolerance` divides the score. `sample_rate` is that
    of any recordings. See docs/monitor.md.

        >>> monitor = Monitor().fit(healthy)
        >>> reading = monitor.update({"flow": 21.0, "pressure": 2.9, "current": 7.4})
        >>> reading.state, reading.sensors
        ('alarm', ['flow'])
    """

    def __init__(
        self,
        model: Model = None,
        *,
        context: Chosen = (),
        only_when: Mapping[Any, Any] | None = None,
        limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
        time: str | int | None = None,
        learn: Amount = 400,
        tolerance: float = 1.0,
        drift_limit: float = 15.0,
        use: Chosen = None,
        ignore: Chosen = (),
        categorical: Chosen = (),
        missing: Codes = (),
        real: Codes = (),
        sample_rate: SampleRate = None,
    ) -> None:
        self.model, self.context, self.only_when, self.time = model, context, only_when, time
        self.learn, self.tolerance, self.drift_limit = learn, tolerance, drift_limit
        self.use, self.ignore, self.categorical = use, ignore, categorical
        self.missing, self.real, self.limits, self.sample_rate = missing, real, limits, sample_rate
        self._reset()

    def _reset(self) -> None:
        self.state: State = "learning"
        self.journal, self.clock, self.learner = Journal([]), Clock(), Learner()
        self.reporter = Reporter(self.journal, self.clock)
        self.gate = Gate(None)
        self._applied: object = None  # the judge and the settings that `apply_settings` last saw
        self.learned: Learned | None = None
        self.judge: Judge | None = None
        self.recordings: list[Recording] = []  # the columns that hold them, as found so far
        self.lessons: list[int] = []  # event ids, in the order taught
        self.newcomers: list[str] = []  # the columns that first had a number after learning
        self.attached: dict[str, Any] = {}  # a caller's own JSON, which is saved with the state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from rows in time order, leaving out those that y marks as faulty. All else is forgotten."""
        history = learn_history(X, y, self.get_params())
        judge = make_judge(monitor_bundle(self.model), *history)
        self._reset()
        self.learned, self.judge, self.state = history[0], judge, "normal"
        self.recordings = list(history[0].schema.recordings)
        self.clock.intervals.extend(history[0].intervals)
        return self

    def update(self, row: Any, time: Any = None) -> Reading:
        """Judge the next reading. One that raises InputError leaves no trace."""
        if isinstance(row, str) or not hasattr(row, "__len__"):
            raise InputError(f"A reading must be a list, an array or a mapping, not {type(row).__name__}.")
        if self._applied != self._changeable():
            self.apply_settings()
        if self.recordings or self.learned is None:
            row = self.measured(row)
        now = self._own_time(row) if time is None else to_seconds(time)
        names = self.learned.columns if self.learned else ()
        if self.only_when and not self.gate.is_open(row, names, self.state != "off"):
            return self._report(self._pause(now))
        breaches = self._limits.breaches(row, names) if self.limits else ()
        if self.learned is None or self.judge is None:
            return self._report(self._gather(row, now, breaches))
        x, unreadable = self._screen.numbers(row)
        for hold in self.learned.holds:
            hold.fill(x)
        if self._advance(now):
            self.reporter.restart(self.judge)
        if found := self._screen.newcomers(row, self.newcomers):
            self.newcomers += found
            self.journal.note("unwatched", sensors=found)
        self.judge.read(x, self.reporter.trouble)
        return self._report(self.reporter.report(self.judge, breaches, unreadable))

    def count(self, row: Any, time: Any = None) -> Reading:
        """Count a reading and keep its time, without judging it or learning from it."""
        self._advance(self._own_time(row) if time is None else to_seconds(time))
        return Reading(False, self.state, 0.0, [], events=self.journal.collect(self.state))

    def measured(self, row: Any) -> Any:
        """A reading with features in place of its recordings. `update` takes it either way."""
        cells = row.values() if isinstance(row, Mapping) else row
        is_new = not self.learned and (self.sample_rate is not None or any(map(is_recording, cells)))
        if not (self.recordings or is_new):
            return row
        from fewtab.recordings.readings import measure_reading

        names = [column.name for column in self.learned.schema.inputs] if self.learned else None
        return measure_reading(row, names, self.recordings, self.get_params())

    def apply_settings(self) -> None:
        """Check and take up the settings that change with no learning lost. `update` does so itself."""
        with fatal():
            check_settings(self.get_params())
            refuse_rules_for(self.recordings, self.get_params())
            if self.recordings and not self.learned and not are_at_rate(self.recordings, self.sample_rate):
                self.learner, self.recordings = Learner(), []  # their bands had the wrong names
            self._limits = Limits(self.limits, self.missing)
            if self.gate.conditions != dict(self.only_when or {}):
                self.gate = Gate(self.only_when)
            if self.learned:
                for name in self._limits.ends:
                    Names(self.learned.columns, "The machine").position(name, LIMITS_NAME)
        if self.learned and self.judge:
            self.judge.adjust(float(self.tolerance), float(self.drift_limit))
            self._screen = Screen(self.learned, self.judge.modes.all[0].rows, self.get_params())
        self._applied = self._changeable()

    def _changeable(self) -> tuple[Any, ...]:
        return self.judge, self.tolerance, self.drift_limit, repr(self.limits), repr(self.only_when)

    def _own_time(self, row: Any) -> float | None:
        """A bad time does not drop the reading."""
        cell = self.time_in(row)
        try:
            return to_seconds(cell)
        except InputError:
            return None

    def time_in(self, row: Any) -> Any:
        """The cell with a row's own time, if it has one."""
        if self.learned:
            return self.learned.clock and cell_of(row, self.learned.clock, self.learned.columns)
        frame = as_frame([row])
        position = clock_column(frame, self.time)
        return None if position is None else cell_of(row, frame.names[position])

    def _advance(self, now: float | None, running: bool = True) -> bool:
        """Count a reading, and tell whether it follows a break."""
        journal, gap = self.journal, self.clock.tick(now)
        journal.rows, journal.time = journal.rows + 1, now
        if gap > 0 and "silence" not in journal.open:
            journal.note("silence", seconds=round(gap, 3))
        if journal.open:
            journal.end("silence")
            journal.end("unreadable")
            if running:
                journal.end("off")
        return bool(gap) or self.state == "off"

    def _pause(self, now: float | None) -> Reading:
        self._advance(now, running=False)
        if "off" not in self.journal.open:
            self._end_events()
            self.journal.begin("off")
        return Reading(False, "off", 0.0, [])

    def _end_events(self) -> None:
        for kind in list(self.journal.open):
            self.journal.end(kind)
        self.reporter.restart(self.judge)
        self.reporter.clear()

    def _gather(self, row: Any, now: float | None, breaches: Sequence[Breach]) -> Reading:
        """A reading beyond a hard limit is an alarm even now, and is not learned from."""
        with fatal():
            settings = settings_for_reading(self.get_params(), self.recordings, row)
            if not self.learner.seen:
                check_early(as_frame([row]).names, settings)
        is_sound = all(breach.observed in USUAL_CODES for breach in breaches)  # or else the learner will tell
        unreadable = self.learner.add(row, now, settings) if is_sound else {}
        last = self.clock.last
        if not self._advance(now) and now is not None and last is not None and now > last:
            self.learner.count_time(self.clock.intervals)
        reading = self.reporter.report(None, breaches, unreadable)
        with fatal():
            if self.learner.has(self.learn):
                self._finish_learning(settings)
        return reading

    def _finish_learning(self, settings: Mapping[str, Any]) -> None:
        rows = self.learner.table(settings)
        history = learn_history(rows, None, self.get_params(), self.learner.times, self.recordings)
        self.judge = make_judge(monitor_bundle(self.model), *history)
        self.learned, self.learner = history[0], Learner()
        self.journal.note("learned", **self._what_was_learned())

    def _report(self, reading: Reading) -> Reading:
        self.state = reading.state
        events = self.journal.collect(self.state)
        if self.recordings and self.learned and reading.details:
            reading, events = explained(reading, events, self.learned.schema)
        return reading._replace(events=events) if events else reading

    def silence(self, time: Any = None) -> list[Record]:
        """Say that readings have stopped coming. The next `update` ends the event."""
        if "silence" not in self.journal.open:
            self.journal.time = to_seconds(time)
            self.journal.begin("silence")
            self.reporter.restart(self.judge)
        return self.journal.collect(self.state)

    def announce(self, kind: EventKind, lasting: bool = False, **details: Any) -> list[Record]:
        """Add an event about the source of the readings. The next `update` ends one that is `lasting`."""
        if not lasting:
            self.journal.note(kind, **details)
        elif kind not in self.journal.open:
            self.journal.begin(kind, **details)
        return self.journal.collect(self.state)

    def teach(self, event: int, fault: str | None = None) -> None:
        """Mark a past event as a named fault or, without a name, as a normal way to run."""
        found = self.journal.find(event)
        if self.judge is None:
            raise InputError("The monitor is still learning, so there is nothing to teach yet.")
        if fault is None:
            lessons.teach_normal(self.judge, self.reporter, found)
        else:
            lessons.teach_fault(self.judge, self.reporter, found, fault)
        self.lessons = [*(id for id in self.lessons if id != event), event]

    def undo(self, event: int | None = None) -> int:
        """Take back what was taught about an event, by default the last. Returns its id."""
        if self.judge is None or not self.lessons or event not in (None, *self.lessons):
            raise InputError(f"Nothing has been taught{'' if event is None else f' about event {event}'}.")
        id = self.lessons[-1] if event is None else event
        lessons.undo(self.judge, self.reporter, id)
        self.lessons.remove(id)
        return id

    def relearn(self) -> None:
        """Forget what was learned and taught, and learn from the next readings. The history stays."""
        self._end_events()
        for event in self.journal.events:
            event.sample.clear()
            event.signature = None
        self.learned = self.judge = None
        self.recordings = []
        self.reporter = Reporter(self.journal, self.clock)
        self.learner, self.lessons, self.newcomers, self.state = Learner(), [], [], "learning"

    def _what_was_learned(self) -> Record:
        return self.learned.summary(self.judge) if self.learned and self.judge else {}

    def describe(self) -> Record:
        """What was learned and taught, and the history of events, as JSON can hold it."""
        faults = self.reporter.faults
        return {
            "state": self.state,
            "readings": self.journal.rows,
            "learned": self._what_was_learned() or {"rows": self.learner.seen, "of": str(self.learn)},
            "taught": [
                {"event": id, "as": faults[id].name if id in faults else "normal"} for id in self.lessons
            ],
            "events": [event.summary() for event in self.journal.events],
        }

    def save(self, path: "Location") -> None:
        """Write the whole state to one file, atomically. `fewtab.load` opens it."""
        from fewtab import storage

        storage.save(path, "Monitor", *stored.pack(self))

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: Mapping[str, Array], model: Model = None) -> Self:
        monitor = cls(**header["settings"])
        stored.unpack(monitor, header, arrays, model)
        return monitor

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_saved, stored.pack(self)
