"""The machines as the page shows them. Call these on the gateway's thread."""

import time
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.monitor.events import Event, Record
from fewtab.monitor.reporter import TEACHABLE
from fewtab.monitor.shown import look_of
from fewtab.service import overview
from fewtab.service.feeder import Judged
from fewtab.service.gateway import Gateway
from fewtab.service.machine import Machine

RECENT, RECENT_CELLS = 180, 5000  # readings that are kept of each machine, and fewer of a wide one
MOST_ROWS, MOST_CHARTS = 200, 24
TREND_SECONDS = 0.02  # for each machine, between two looks at the trends of all


class Recent:
    """A machine's latest readings, laid out as the points of its monitor's trend."""

    def __init__(self, machine: Machine) -> None:
        self._monitor, self._judge, self._count = machine.monitor, machine.monitor.judge, 0
        self._looks = np.empty((0, 0))

    def add(self, judged: Judged) -> None:
        judge, journal = self._monitor.judge, self._monitor.journal
        if judge is None or judged.reading.state not in ("normal", "drift", "alarm"):
            return
        look = look_of(judge).ravel()
        if judge is not self._judge or not self._count:
            self._judge, self._count = judge, 0
            self._looks = np.empty((min(max(RECENT_CELLS // len(look), 20), RECENT), 2 + len(look)))
        row = self._looks[self._count % len(self._looks)]
        row[:2], row[2:] = (journal.rows, np.nan if journal.time is None else journal.time), look
        self._count += 1

    def points(self) -> tuple[Floats, Floats, Floats] | None:
        if not self._count or self._judge is not self._monitor.judge:
            return None
        looks = np.roll(self._looks[: self._count], -self._count, 0)
        return looks[:, 0], looks[:, 1], np.array(np.split(looks[:, 2:], 3, 1))


class Views:
    """`title` names the plant, or a run's only machine."""

    def __init__(self, gateway: Gateway, title: str) -> None:
        self.gateway, self.title = gateway, title
        self.recent: dict[str, Recent] = {}
        self._trends: dict[str, Record] = {}
        self._trends_due = 0.0
        gateway.machines.for_each(self._follow)

    def _follow(self, machine: Machine) -> None:
        self.recent[machine.name] = Recent(machine)
        if not machine.settings.predict_only:
            machine.observers.append(self.recent[machine.name].add)

    def plant(self, search: str) -> Record:
        """The worst of the machines whose names hold that text."""
        machines = self.gateway.machines.open.values()
        if time.monotonic() >= self._trends_due:
            self._trends = {machine.name: overview.trend(machine.monitor) for machine in machines}
            self._trends_due = time.monotonic() + TREND_SECONDS * len(machines)
        found = [
            self._summary(each) for each in machines if search.lower() in (each.name or self.title).lower()
        ]
        counts, skips = self.gateway.status()["machines"], self.gateway.skips
        return {
            "title": self.title,
            "counts": [[state, counts[state]] for state in overview.STATES if state in counts],
            "machines": overview.worst_first(found)[:MOST_ROWS],
            "more": max(len(found) - MOST_ROWS, 0),
            "skipped": {"count": skips.count, "why": skips.why},
        }

    def _summary(self, machine: Machine) -> Record:
        monitor, status = machine.monitor, machine.status()
        state = status["state"]
        facts = {"machine": machine.name or self.title, "state": state, **overview.standing(monitor)}
        if state in ("failed", "unreadable"):
            facts["cause"] = status["cause"]
        if state == "learning":
            facts["learning"] = f"{monitor.learner.seen:,} readings so far, of {monitor.learn}"
        return facts | self._trends.get(machine.name, {}) | {"predictions": status.get("predictions", {})}

    def find(self, name: str) -> Machine:
        machines = self.gateway.machines
        if (machine := machines.open.get(name if machines.are_many else "")) is None:
            raise InputError(f"There is no machine '{name}'.")
        return machine

    def machine(self, name: str, whole_life: bool) -> Record:
        machine = self.find(name)
        monitor, summary = machine.monitor, self._summary(machine)
        events = [self._event(machine, event) for event in reversed(monitor.journal.events)]
        summary |= {"events": events, "readings": monitor.journal.rows, "charts": []}
        points = monitor.judge and (monitor.judge.trend if whole_life else self.recent[machine.name]).points()
        if not (monitor.judge and points and len(points[0])):
            return summary
        rows, times, series = points
        names, blamed = monitor.judge.sensor_names, summary["sensors"]
        order = sorted(range(len(names)), key=lambda at: (*blamed, names[at]).index(names[at]))
        charts = [{"name": names[at], "series": _listed(series[:, :, at])} for at in order[:MOST_CHARTS]]
        more = len(names) - len(charts)
        return summary | {"rows": _listed(rows), "times": _listed(times), "charts": charts, "more": more}

    def _event(self, machine: Machine, event: Event) -> Record:
        monitor = machine.monitor
        return event.summary() | {
            "acknowledged": event.id in monitor.attached.get("acknowledged", ()),
            "taught": event.id in monitor.lessons,
            "may_acknowledge": event.kind in overview.TROUBLES,
            "may_be_normal": event.kind in TEACHABLE and bool(event.sample),
            "may_be_named": event.signature is not None,
        }


def _listed(values: Floats) -> Any:
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
