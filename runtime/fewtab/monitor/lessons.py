"""Teaching a judge what a past event was, and taking that back."""

import numpy as np

from fewtab.errors import InputError
from fewtab.monitor.events import Event
from fewtab.monitor.judge import Fault, Judge

MOST_FAULTS = 200
TEACHABLE = ("alarm", "drift", "unfamiliar")


def teach_normal(judge: Judge, event: Event) -> None:
    if not event.sample:
        why = (
            "its readings are no longer kept" if event.kind in TEACHABLE else f"it is of kind '{event.kind}'"
        )
        raise InputError(f"Event {event.id} cannot be taught as normal: {why}.")
    judge.modes.add(event.id, np.array(event.sample))
    _drop_fault(judge, event.id)
    judge.allow_taught_rests()
    if event.end_row is None:  # the machine is in that mode now
        judge.modes.select(event.id)
        judge.restart()


def teach_fault(judge: Judge, event: Event, name: str) -> None:
    if event.signature is None:
        raise InputError(f"Event {event.id} cannot be taught as a fault: only alarms since learning can.")
    if not name.strip():
        raise InputError("A fault needs a name.")
    if len(judge.faults.keys() - {event.id}) >= MOST_FAULTS:
        raise InputError(f"A monitor holds up to {MOST_FAULTS} taught faults. Undo one.")
    _drop_mode(judge, event.id)
    event.fault = name.strip()
    judge.faults[event.id] = Fault(event.fault, event.signature.copy())


def undo(judge: Judge, id: int) -> None:
    _drop_mode(judge, id)
    _drop_fault(judge, id)


def _drop_mode(judge: Judge, id: int) -> None:
    if id in judge.modes.taught:
        judge.modes.remove(id)
        judge.allow_taught_rests()


def _drop_fault(judge: Judge, id: int) -> None:
    if judge.faults.pop(id, None):
        for event in judge.journal.events:
            if event.id == id:
                event.fault = None
