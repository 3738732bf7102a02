"""From verdicts to events: alarms that do not flicker, name their sensors, and say when they get worse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.monitor.baseline import unit_length
from fewtab.monitor.certain import Breach
from fewtab.monitor.clock import Clock
from fewtab.monitor.events import Event, EventKind, Journal, Record
from fewtab.monitor.judge import HOLD, Blame, Judge
from fewtab.monitor.shown import blamed_by, look_of
from fewtab.monitor.trend import EVERY
from fewtab.names import fold
from fewtab.sensors.times import stamp

LEAST_HOLD, HOLD_SHARE, MOST_HOLD = 4, 0.05, 10  # quiet readings that end an alarm, more after a long one
DRIFT_HOLD = 100  # and those that end drift, which comes and goes at first
RELAPSE = 30  # if an alarm returns within so many readings, later pauses of that length do not end it
ONSET, SETTLING = 8, 32  # readings: in the first part of a signature; between an event's updates
WORSE, LEAP = 1.5, 4.0  # an event is updated when its score has grown by this factor; at once, by this
SUDDEN = 1.35  # drift is an alarm when one reading scores this many times as much as those before
ALIKE, STILL_ALIKE = 0.85, 0.75  # the cosines of signatures at which a name is given, and kept
AT_ONCE = 2.0  # a lower score must pass 1 on two readings running. A hard limit gives at least this.

TEACHABLE = ("alarm", "drift", "unfamiliar")

State = Literal["learning", "normal", "drift", "alarm", "off"]


class Detail(NamedTuple):
    """One blamed sensor. `since` is the estimated onset: a time as events show it, or else a row."""

    name: str
    observed: Any
    expected: Any
    since: str | float | int


class Reading(NamedTuple):
    """`score` passes 1 to raise an alarm. `fault` is a taught name. `events` began, changed or ended here."""

    alarm: bool
    state: State
    score: float
    sensors: list[str]
    cause: str | None = None
    fault: str | None = None
    events: Sequence[Record] = ()
    details: Sequence[Detail] = ()
    explanation: str | None = None  # the details in words, where the machine has recordings


class Fault(NamedTuple):
    name: str
    signature: Floats  # (2, 4W) as the alarm began, and overall


@dataclass
class Debounce:
    on: bool = False
    troubled: int = 0  # readings with evidence, in this alarm
    quiet: int = RELAPSE  # readings since the last of them
    pause: int = 0
    usual: float = 0.0  # drift's recent score
    warned: bool = False  # the last score passed 1

    def step(self, evidence: bool) -> bool:
        if evidence:
            if not self.on:
                self.troubled, self.pause = 0, self.quiet + MOST_HOLD if self.quiet < RELAPSE else 0
            self.on, self.troubled, self.quiet = True, self.troubled + 1, 0
        elif self.on or self.quiet < RELAPSE:
            self.quiet += 1
            hold = max(min(LEAST_HOLD + HOLD_SHARE * self.troubled, MOST_HOLD), self.pause)
            self.on = self.on and self.quiet <= hold
        return self.on


class Reporter:
    """`faults` are the taught ones, by the id of their event. `latest` has each open event's last details."""

    def __init__(self, journal: Journal, clock: Clock) -> None:
        self.journal, self.clock = journal, clock
        self.faults: dict[int, Fault] = {}
        self.spells = {kind: Debounce() for kind in (*TEACHABLE, "missing")}
        self.latest: dict[str, list[Detail]] = {}

    @property
    def trouble(self) -> str | None:
        return "alarm" if self.spells["alarm"].on else "drift" if self.spells["drift"].on else None

    def clear(self) -> None:
        """No spell is under way any longer."""
        self.spells = {kind: Debounce() for kind in self.spells}

    def restart(self, judge: Judge | None) -> None:
        """After a break, a fault must show itself again."""
        if judge:
            judge.modes.current.stepper.interrupt()
            if self.spells["alarm"].on:
                judge.modes.current.stepper.forget()
        self.spells["alarm"] = Debounce()

    def report(
        self, judge: Judge | None, breaches: Sequence[Breach], unreadable: Mapping[str, str]
    ) -> Reading:
        """The last reading that the judge read. Without a judge, the monitor is still learning."""
        if unreadable or (judge and judge.missing) or "missing" in self.journal.open:
            self._track_missing(judge, unreadable)
            breaches = [breach for breach in breaches if fold(breach.name) not in map(fold, unreadable)]
        score = judge.score if judge else 0.0
        for breach in breaches:
            score = max(score, AT_ONCE * (1 + breach.excess))
        was_alarm = self.spells["alarm"].on
        urgent = bool(breaches) or was_alarm or bool(judge and self._is_urgent(judge))
        alarm = self._track_alarm(judge, breaches, score * urgent)
        if judge is None:
            return self._reading(alarm, score) if alarm else Reading(False, "learning", 0.0, [])
        if not self.journal.rows % EVERY:
            place = self.journal.rows, np.nan if self.journal.time is None else self.journal.time
            judge.trend.add(np.concatenate([place, look_of(judge).ravel()]))
        drift, unfamiliar = self._track_drift(judge, alarm, was_alarm), self._track_unfamiliar(judge)
        if trouble := alarm or drift:
            judge.reject(self.journal.rows, trouble.row == self.journal.rows)
        else:
            judge.accept(self.journal.rows)
        event = alarm or drift or unfamiliar
        return self._reading(event, score) if event else Reading(False, "normal", score, [])

    def _is_urgent(self, judge: Judge) -> bool:
        """Wear that suddenly gets worse is urgent too."""
        drift = self.spells["drift"]
        if not drift.on:
            drift.usual = 0.0
            return judge.is_urgent
        usual = drift.usual or judge.score
        drift.usual = usual + (judge.score - usual) / min(drift.troubled + 1, SETTLING)
        leap = LEAP if judge.may_have_settled else SUDDEN  # such a sensor's score swings widely
        return judge.is_urgent or (drift.troubled > SETTLING and judge.score > leap * max(usual, AT_ONCE))

    def _reading(self, event: Event, score: float) -> Reading:
        details, is_alarm = self.latest.get(event.kind, []), event.kind == "alarm"
        sensors = [detail.name for detail in details] or list(event.sensors)
        return Reading(
            is_alarm, "alarm" if is_alarm else "drift", score, sensors, event.cause, event.fault, (), details
        )

    def _is_on(self, kind: EventKind, score: float) -> bool:
        spell = self.spells[kind]
        evidence = score > HOLD if spell.on else score >= AT_ONCE or (score > 1 and spell.warned)
        spell.warned = score > 1
        if spell.step(evidence):
            return True
        if kind in self.journal.open:
            self.journal.end(kind)
            self.latest.pop(kind, None)
        return False

    def _track(self, kind: EventKind, sensors: list[str], **facts: Any) -> Event:
        """The open event of this kind, begun or updated as these sensors require."""
        sensors = list(dict.fromkeys(sensors))
        event = self.journal.open.get(kind) or self.journal.begin(kind, sensors=sensors, **facts)
        if joined := [name for name in sensors if name not in event.sensors]:
            event.sensors += joined
            self.journal.announce(event, "update")
        return event

    def _track_missing(self, judge: Judge | None, unreadable: Mapping[str, str]) -> None:
        """A bad cell is reported at once, and a plain gap once it is far longer than usual."""
        absent = [judge.names[column] for column in judge.missing] if judge else []
        if self._is_on("missing", AT_ONCE * bool(unreadable or absent)):
            details = [{"name": name, "observed": text} for name, text in unreadable.items()]
            self._track(
                "missing", [*unreadable, *absent], details=details, cause="bad cell" if details else None
            )

    def _track_unfamiliar(self, judge: Judge) -> Event | None:
        if not self._is_on("unfamiliar", AT_ONCE * bool(judge.strange)):
            return None
        event = self._track(
            "unfamiliar", [judge.names[column] for column in judge.strange], cause="unfamiliar conditions"
        )
        if judge.strange:
            event.sample.append(judge.x)
        return event

    def _track_drift(self, judge: Judge, alarm: Event | None, was_alarm: bool) -> Event | None:
        """An alarm that has settled at a new level goes on as drift."""
        if alarm or not self._is_on(
            "drift", AT_ONCE if was_alarm and judge.may_have_settled else judge.score
        ):
            return self.journal.open.get("drift")
        if not self.spells["drift"].quiet:
            self.spells["drift"].pause = DRIFT_HOLD
            blamed = [blame._replace(cause="slow drift") for blame in blamed_by(judge)]
            self._describe("drift", blamed, judge.score, set()).sample.append(judge.x)
        return self.journal.open["drift"]

    def _track_alarm(self, judge: Judge | None, breaches: Sequence[Breach], score: float) -> Event | None:
        if not self._is_on("alarm", score):
            return None
        if self.spells["alarm"].quiet:
            return self.journal.open["alarm"]
        blamed = [Blame(*breach, 1, "limit") for breach in breaches]
        if judge and judge.score > HOLD:
            blamed += [blame for blame in blamed_by(judge) if all(blame.name != b.name for b in breaches)]
        facts = {}
        if judge and "alarm" not in self.journal.open:
            signature = np.tile(judge.modes.current.baseline.signature(judge.x[None]), (2, 1))
            facts = {"signature": signature, "fault": self._recognise(signature)}
        certain = {breach.name for breach in breaches} | (judge.far_sensors if judge else set())
        event = self._describe("alarm", blamed, score, certain, **facts)
        if judge:
            event.sample.append(judge.x)
            self._name(event, judge)
        return event

    def _describe(
        self, kind: EventKind, blamed: list[Blame], score: float, certain: set[str], **facts: Any
    ) -> Event:
        """Begin the event, or update it: at once for a leap or a `certain` sensor, else now and then."""
        event, age = self.journal.open.get(kind), self.spells[kind].troubled
        since = {detail["name"]: detail["since"] for detail in event.details} if event else {}
        details = self.latest[kind] = [
            Detail(name, observed, expected, since[name] if name in since else self._ago(ago))
            for name, observed, expected, ago, _ in blamed
        ]
        score, sensors, cause = round(score, 3), [blame.name for blame in blamed], blamed[0].cause
        if event is None:
            shown = [detail._asdict() for detail in details]
            return self.journal.begin(
                kind, sensors=sensors, cause=cause, details=shown, score=score, peak=score, **facts
            )
        is_leap = age > ONSET // 2 and score > LEAP * (event.peak or 0.0)
        event.peak = max(event.peak or 0.0, score)
        if age <= SETTLING:  # the network is still taking the fault's measure
            event.score = event.peak
        at_once = is_leap or (cause == "limit" != event.cause) or not certain & {*sensors} <= {*event.sensors}
        if at_once or not age % SETTLING:
            event.cause, joined = cause, not {*sensors} <= {*event.sensors}
            if at_once or joined or score > WORSE * (event.score or 0.0):
                event.sensors = list(dict.fromkeys([*sensors, *event.sensors]))
                event.score = max(score, event.score or 0)
                earlier = [detail for detail in event.details if detail["name"] not in sensors]
                event.details = [*(detail._asdict() for detail in details), *earlier]
                self.journal.announce(event, "update")
        return event

    def _ago(self, readings: int) -> str | float | int:
        """When the reading came that is so many from the end."""
        journal, readings = self.journal, min(readings, self.journal.rows)
        time = None if journal.time is None else stamp(journal.time - (readings - 1) * self.clock.interval)
        return journal.rows - readings + 1 if time is None else time

    def _name(self, event: Event, judge: Judge) -> None:
        """Keep the alarm's signature up to date, and look for a taught fault like it."""
        age = self.spells["alarm"].troubled
        if age not in (ONSET // 2, ONSET, 2 * ONSET, SETTLING, 4 * SETTLING):
            return
        look = judge.modes.current.baseline.signature(np.array(event.sample))
        event.signature = np.array(
            [look if age <= ONSET or event.signature is None else event.signature[0], look]
        )
        if age <= SETTLING and (fault := self._recognise(event.signature, event.fault)) != event.fault:
            event.fault = fault
            self.journal.announce(event, "update")

    def _recognise(self, signature: Floats, so_far: str | None = None) -> str | None:
        """The taught fault most like an alarm so far, as that one began or overall."""
        likenesses = [
            (float(unit_length(signature[-1]) @ unit_length(known)), fault.name)
            for fault in self.faults.values()
            for known in fault.signature
        ]
        best, name = max(likenesses, default=(0.0, ""))
        return name if best >= (STILL_ALIKE if name == so_far else ALIKE) else None
