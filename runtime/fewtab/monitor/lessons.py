"""Teaching a monitor what a past event was, and taking that back."""

import numpy as np

from fewtab.errors import InputError
from fewtab.monitor.events import Event
from fewtab.monitor.judge import Judge
from fewtab.monitor.reporter import TEACHABLE, Fault, Reporter

MOST_FAULTS = 200


def teach_normal(judge: Judge, reporter: Reporter, event: Event) -> None:
    if not event.sample:
        why = (
            "its readings are no longer kept" if event.kind in TEACHABLE else f"it is of kind '{event.kind}'"
        )
        raise InputError(f"Event {event.id} cannot be taught as normal: {why}.")
    judge.modes.add(event.id, np.array(event.sample))
    _drop_fault(reporter, event.id)
    if event.end_row is None:  # the machine is in that mode now
        judge.modes.select(event.id)
        reporter.clear()


def teach_fault(judge: Judge, reporter: Reporter, event: Event, name: str) -> None:
    if event.signature is None:
        raise InputError(f"Event {event.id} cannot be taught as a fault: only alarms since learning can.")
    if not name.strip():
        raise InputError("A fault needs a name.")
    if len(reporter.faults.keys() - {event.id}) >= MOST_FAULTS:
        raise InputError(f"A monitor holds up to {MOST_FAULTS} taught faults. Undo one.")
    undo(judge, reporter, event.id)
    event.fault = name.strip()
    reporter.faults[event.id] = Fault(event.fault, event.signature.copy())


def undo(judge: Judge, reporter: Reporter, id: int) -> None:
    if id in judge.modes.taught:
        judge.modes.remove(id)
    _drop_fault(reporter, id)


def _drop_fault(reporter: Reporter, id: int) -> None:
    if reporter.faults.pop(id, None):
        for event in reporter.journal.events:
            if event.id == id:
                event.fault = None
