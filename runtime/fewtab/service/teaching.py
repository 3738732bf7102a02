"""Lessons for a state file. While `watch` owns it, they go through small files beside it."""

import copy
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from fewtab.errors import FewtabError, InputError
from fewtab.model.bundle import Model
from fewtab.monitor.monitor import Monitor
from fewtab.service.state_file import BusyError, beside, load_monitor, owning
from fewtab.storage import replace_atomically

PATIENCE_SECONDS = 120
_REQUEST = re.compile(r"\.(.+)\.[0-9a-f]{8}\.lesson")


class Lesson(NamedTuple):
    """`values` are lab values by their targets, of a sample that was taken `at` that time."""

    action: Literal["teach", "undo", "relearn", "acknowledge", "lab"]
    event: int | None = None
    fault: str | None = None
    values: dict[str, str] | None = None
    at: str | None = None

    def apply(self, monitor: Monitor, state: Path) -> str:
        """Returns what was done, in words."""
        if self.action == "relearn":
            monitor.relearn()
            return "The monitor will learn afresh from the next readings."
        if self.action == "lab":
            return self._give_values(monitor, state)
        if self.action == "undo" or self.event is None:
            return f"What was taught about event {monitor.undo(self.event)} is undone."
        if self.action == "acknowledge":
            ids = {*monitor.attached.get("acknowledged", ()), monitor.journal.find(self.event).id}
            monitor.attached["acknowledged"] = [
                event.id for event in monitor.journal.events if event.id in ids
            ]
            return f"Event {self.event} is acknowledged."
        monitor.teach(self.event, self.fault)
        if self.fault is None:
            return f"Event {self.event} is now a normal way for the machine to run."
        return f"Alarms like event {self.event} will be called '{self.fault}'."

    def _give_values(self, monitor: Monitor, state: Path) -> str:
        from fewtab.service.soft.sensors import LabValue, SoftSensors, outcome_in_words
        from fewtab.service.soft.times import read_time

        values = [
            LabValue(target, value, *read_time(self.at)) for target, value in (self.values or {}).items()
        ]
        outcomes = SoftSensors(monitor, state).add(values)
        for outcome in outcomes:
            if outcome["result"] == "refused":
                raise InputError(outcome_in_words(outcome))
            monitor.journal.note("lab", **outcome)
        return " ".join(map(outcome_in_words, outcomes)) or "That changes no lab value."


def deliver(state: Path, lesson: Lesson, model: Model = None) -> str:
    """Apply a lesson to the state, or have the running `watch` do so."""
    request = beside(state, f"{os.urandom(4).hex()}.lesson")
    reply, deadline, sent = request.with_suffix(".reply"), time.monotonic() + PATIENCE_SECONDS, False
    try:
        while time.monotonic() < deadline:
            with suppress(BusyError), owning(state):
                if not reply.exists():
                    request.unlink(missing_ok=True)
                    return teach_at_rest(state, model, lesson, request.name)
            if reply.exists():
                return _read_reply(reply)
            if not sent:
                sent = _write(request, lesson._asdict())
            time.sleep(0.05)
        raise InputError(f"The `fewtab watch` that owns {state} does not answer. Nothing was taught.")
    finally:
        request.unlink(missing_ok=True)
        reply.unlink(missing_ok=True)


def teach_at_rest(state: Path, model: Model, lesson: Lesson, name: str) -> str:
    monitor = load_monitor(state, model)
    if already := _already_done(name, monitor):
        return already
    done = lesson.apply(monitor, state)
    monitor.save(state)
    return done


def teach_running(
    monitor: Monitor, state: Path, save: Callable[[Monitor], object], lesson: Lesson, name: str
) -> str:
    """Apply a lesson only once a copy has been saved with it. `name` tells it from all other lessons."""
    if already := _already_done(name, monitor):
        return already
    draft = copy.deepcopy(monitor)
    draft.attached["lesson"] = [name, lesson.apply(draft, state)]
    save(draft)
    monitor.attached["lesson"] = draft.attached["lesson"]
    return lesson.apply(monitor, state)


def _already_done(name: str, monitor: Monitor) -> str | None:
    """A `watch` may have saved the lesson, and been killed before it could answer."""
    last, done = monitor.attached.get("lesson") or (None, None)
    return done if last == name else None


def _read_reply(reply: Path) -> str:
    answer = json.loads(reply.read_text())
    if "error" in answer:
        raise InputError(answer["error"])
    return str(answer["done"])


def _write(path: Path, content: object) -> bool:
    with replace_atomically(path) as file:
        file.write(json.dumps(content).encode())
    return True


def waiting_lessons(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each request in the folder, after the name of the state that it is for."""
    with suppress(OSError):
        for name in sorted(name for name in os.listdir(folder) if name.endswith(".lesson")):  # noqa: PTH208
            if found := _REQUEST.fullmatch(name):
                yield found[1], folder / name


def answer_lesson(request: Path, teach: Callable[[Lesson, str], str]) -> None:
    with suppress(OSError):  # its teacher gave up just now, or cannot be answered
        try:
            answer = {"done": teach(Lesson(**json.loads(request.read_text())), request.name)}
        except (FewtabError, ValueError, TypeError) as error:
            answer = {"error": f"{error} Nothing was taught."}
        try:
            _write(request.with_suffix(".reply"), answer)
        finally:
            request.unlink()
