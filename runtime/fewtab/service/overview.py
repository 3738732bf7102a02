"""Which machine is getting worse, since when, and in which sensor."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

import fewtab
from fewtab.errors import InputError
from fewtab.model.bundle import Model
from fewtab.monitor.events import Event, Record
from fewtab.monitor.monitor import Monitor

# A machine's states, worst first.
STATES = (
    *("alarm", "failed", "drift", "silent", "unreadable", "missing", "unknown"),
    *("learning", "waiting", "off", "predicting", "normal"),
)
TROUBLES = ("alarm", "failed", "drift", "unfamiliar", "silence", "unreadable", "missing")
SPANS = 32  # the parts of a machine's life. The last is compared with the latter half of the others.
LEAST_POINTS = 4  # of the monitor's trend in each part
NOTABLE, FACTOR = 1.0, 1.2  # a trend moves by this many spreads, and by this factor


def trouble(monitor: Monitor) -> Event | None:
    """The worst event that is still open."""
    return next((monitor.journal.open[kind] for kind in TROUBLES if kind in monitor.journal.open), None)


def standing(monitor: Monitor) -> Record:
    """What is wrong now. `since` is the estimated onset: a time, or a row if the readings have none."""
    if (event := trouble(monitor)) is None:
        return {"sensors": []}
    began = event.summary().get("time", event.row)
    facts = {
        "event": event.id,
        "kind": event.kind,
        "since": event.details[0].get("since", began) if event.details else began,
        "score": event.score,
        "sensors": list(event.sensors),
        "cause": event.cause,
        "fault": event.fault,
        "acknowledged": event.id in monitor.attached.get("acknowledged", ()) or None,
    }
    return {name: value for name, value in facts.items() if value is not None}


def trend(monitor: Monitor) -> Record:
    """The `course` is how many spreads the worst sensor was off, over the machine's whole life."""
    if monitor.judge is None or len((points := monitor.judge.trend.points())[0]) < 2 * LEAST_POINTS:
        return {"trend": "", "course": []}
    rows, _, (observed, expected, spread) = points
    with np.errstate(all="ignore"):
        off = np.nan_to_num((observed - expected) / spread).clip(-1e6, 1e6)
    starts = np.unique(
        np.linspace(0, len(rows), min(SPANS, len(rows) // LEAST_POINTS), endpoint=False).astype(int)
    )
    course = np.abs(np.add.reduceat(off, starts)).max(1) / np.diff(starts, append=len(rows))
    before, now, event = np.median(course[(len(course) - 1) // 2 : -1]), course[-1], trouble(monitor)
    is_new = event is not None and event.score is not None and event.row >= rows[starts[-1]]
    direction = "steady"
    if is_new or now > max(before + NOTABLE, before * FACTOR):
        direction = "worse"
    elif before > max(now + NOTABLE, now * FACTOR):
        direction = "better"
    return {"trend": direction, "course": course.round(2).tolist()}


def worst_first(machines: Iterable[Record]) -> list[Record]:
    """Each has its `machine` and `state`, with its standing and its trend. An alarm stays one in silence."""

    def place(each: Record) -> tuple[object, ...]:
        rank = min(STATES.index(word) for word in (each["state"], each.get("kind")) if word in STATES)
        return rank, -each.get("score", 0), each.get("trend") != "worse", each["machine"]

    return sorted(machines, key=place)


def at_rest(name: str, state: Path, model: Model) -> Record | None:
    """A machine as its saved state shows it. None for another kind of task."""
    try:
        monitor = fewtab.load(state, model)
    except InputError as error:
        return {"machine": name, "state": "failed", "cause": str(error)}
    if not isinstance(monitor, Monitor):
        return None
    events, facts = monitor.journal.open, standing(monitor) | trend(monitor)
    words = {"failed": "failed", "unreadable": "unreadable", "silence": "silent"}
    words |= {"missing": "missing"} if monitor.state == "normal" else {}
    usual = "predicting" if monitor.attached.get("predicts only") else monitor.state
    usual = "normal" if usual == "learning" and monitor.learned else usual  # it was saved as it learned
    word = next((word for kind, word in words.items() if kind in events), usual)
    return {"machine": name, "state": word, "readings": monitor.journal.rows} | facts
