"""The verdict on each reading of a running machine, and the events that it opens and closes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.monitor.alarm import ALIKE, ONSET, STILL_ALIKE, Debounce, blame, cause_of, direction, likeness
from fewtab.monitor.events import Event, EventKind, Journal, Record
from fewtab.monitor.habits import Habits
from fewtab.monitor.modes import Modes

SETTLING = 32  # readings for which an alarm's name may change, and between its later updates

State = Literal["learning", "normal", "drift", "alarm", "off"]


class Reading(NamedTuple):
    """`score` passes 1 to raise an alarm. `fault` is a taught name. `events` began, changed or ended here."""

    alarm: bool
    state: State
    score: float
    sensors: list[str]
    cause: str | None = None
    fault: str | None = None
    events: Sequence[Record] = ()


class Fault(NamedTuple):
    name: str
    signature: Floats


class Judge:
    """`names` has the user's column for each sensor of the matrix. `faults` are by the id of their event."""

    def __init__(self, modes: Modes, habits: Habits, names: list[str], journal: Journal) -> None:
        self.modes, self.habits, self.names, self.journal = modes, habits, names, journal
        self.watched = np.flatnonzero(~modes.setup.context)
        self.faults: dict[int, Fault] = {}
        self.alarm, self.unfamiliar = Debounce(), Debounce()
        self.blamed: list[str] = []

    def restart(self) -> None:
        """After a gap, only the next reading itself can keep an alarm going."""
        for mode in self.modes.all.values():
            mode.interrupt()
            mode.chart.restart()
        self.alarm = Debounce()

    def allow_taught_rests(self) -> None:
        self.habits.allow([sample[:, self.watched] for sample in self.modes.taught.values()])

    def read(self, x: Floats) -> Reading:
        self.modes.follow(x, self.alarm.on)
        self.habits.step(x[self.watched])
        score = self.modes.current.read(x)
        self._track_missing()
        drift = self._track_unfamiliar(x, score is None) or self._track_drift(x)
        if alarm := self._track_alarm(x, score):
            return Reading(True, "alarm", score or 0.0, list(self.blamed), alarm.cause, alarm.fault)
        if drift:
            return Reading(False, "drift", score or 0.0, list(drift.sensors), drift.cause)
        return Reading(False, "normal", score or 0.0, [])

    def _named(self, sensors: Indices) -> list[str]:
        return list(dict.fromkeys(self.names[sensor] for sensor in sensors.tolist()))

    def _track(self, kind: EventKind, sensors: list[str], cause: str | None = None) -> Event:
        """The open event of this kind, begun or updated as these sensors require."""
        event = self.journal.open.get(kind) or self.journal.begin(kind, sensors=list(sensors), cause=cause)
        if joined := [name for name in sensors if name not in event.sensors]:
            event.sensors += joined
            self.journal.announce(event, "update")
        return event

    def _track_missing(self) -> None:
        if np.count_nonzero(self.habits.missing):
            self._track("missing", self._named(np.flatnonzero(self.habits.missing)))
        else:
            self.journal.end("missing")

    def _track_unfamiliar(self, x: Floats, unfamiliar: bool) -> Event | None:
        if not self.unfamiliar.step(unfamiliar):
            self.journal.end("unfamiliar")
            return None
        event = self._track("unfamiliar", [], "unfamiliar conditions")
        if unfamiliar:
            event.sample.append(x.copy())
        return event

    def _track_drift(self, x: Floats) -> Event | None:
        chart = self.modes.current.chart
        if self.alarm.on:
            return self.journal.open.get("drift")
        if not np.count_nonzero(chart.drifting):
            self.journal.end("drift")
            return None
        event = self.journal.open.get("drift")
        if event is None or not (self.journal.rows - event.row) % SETTLING:
            sensors = blame(chart.baseline.reshape(3, -1), chart.drifting.reshape(3, -1))
            event = self._track("drift", self._named(sensors), "slow drift")
        event.sample.append(x.copy())
        return event

    def _track_alarm(self, x: Floats, score: float | None) -> Event | None:
        flagged = self.modes.current.chart.flagged.reshape(3, -1) & (score is not None)
        troubled = bool(np.count_nonzero(flagged) or np.count_nonzero(self.habits.stuck))
        if not self.alarm.step(troubled):
            self.journal.end("alarm")
            return None
        if troubled:
            event = self._describe_alarm(np.vstack([flagged, self.habits.stuck]))
            event.peak = max(event.peak or 0.0, round(score or 0.0, 3))
            event.sample.append(x.copy())
        return self.journal.open["alarm"]

    def _describe_alarm(self, flagged: Bools) -> Event:
        evidence = self.modes.current.chart.evidence()
        sensors = blame(evidence, flagged)
        event, age = self.journal.open.get("alarm"), self.alarm.troubled
        self.blamed, look = self._named(sensors), direction(evidence, flagged[-1], age)
        cause = cause_of(evidence[:, sensors[0]], flagged[:, sensors[0]])
        if event is None or event.signature is None:
            signature = np.array([look, look])
            facts = {"signature": signature, "cause": cause, "fault": self._recognise(signature)}
            return self.journal.begin("alarm", sensors=list(self.blamed), **facts)
        event.signature[0 if age <= ONSET else 1 :] += look
        open_question = age in (ONSET, SETTLING) or (age < SETTLING and event.fault is None)
        if open_question and (fault := self._recognise(event.signature, event.fault)) != event.fault:
            event.fault = fault
            self.journal.announce(event, "update")
        if not age % SETTLING:
            event.cause = cause
            self._track("alarm", self.blamed)
        return event

    def _recognise(self, signature: Floats, so_far: str | None = None) -> str | None:
        likenesses = [(likeness(signature, fault.signature), fault.name) for fault in self.faults.values()]
        best, name = max(likenesses, default=(0.0, ""))
        return name if best >= (STILL_ALIKE if name == so_far else ALIKE) else None
