"""Lessons for a state file. While `watch` owns it, they go through small files beside it."""

import copy
import glob
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from fewtab.errors import FewtabError, InputError
from fewtab.model.bundle import Model
from fewtab.monitor.monitor import Monitor
from fewtab.service.state_file import BusyError, beside, load_monitor, owning
from fewtab.storage import replace_atomically

PATIENCE_SECONDS = 120


class Lesson(NamedTuple):
    action: Literal["teach", "undo", "relearn"]
    event: int | None = None
    fault: str | None = None

    def apply(self, monitor: Monitor) -> str:
        """Returns what was done, in words."""
        if self.action == "relearn":
            monitor.relearn()
            return "The monitor will learn afresh from the next readings."
        if self.action == "undo" or self.event is None:
            return f"What was taught about event {monitor.undo(self.event)} is undone."
        monitor.teach(self.event, self.fault)
        if self.fault is None:
            return f"Event {self.event} is now a normal way for the machine to run."
        return f"Alarms like event {self.event} will be called '{self.fault}'."


def deliver(state: Path, lesson: Lesson, model: Model = None) -> str:
    """Apply a lesson to the state, or have the running `watch` do so."""
    request = beside(state, f"{os.urandom(4).hex()}.lesson")
    reply, deadline, sent = request.with_suffix(".reply"), time.monotonic() + PATIENCE_SECONDS, False
    try:
        while time.monotonic() < deadline:
            with suppress(BusyError), owning(state):
                if not reply.exists():
                    return _apply_alone(state, lesson, model, request)
            if reply.exists():
                return _read_reply(reply)
            if not sent:
                sent = _write(request, lesson._asdict())
            time.sleep(0.05)
        raise InputError(f"The `fewtab watch` that owns {state} does not answer. Nothing was taught.")
    finally:
        request.unlink(missing_ok=True)
        reply.unlink(missing_ok=True)


def _apply_alone(state: Path, lesson: Lesson, model: Model, request: Path) -> str:
    monitor = load_monitor(state, model)
    if already := _already_done(request, monitor):
        return already
    request.unlink(missing_ok=True)
    done = lesson.apply(monitor)
    monitor.save(state)
    return done


def _read_reply(reply: Path) -> str:
    answer = json.loads(reply.read_text())
    if "error" in answer:
        raise InputError(answer["error"])
    return str(answer["done"])


def _write(path: Path, content: object) -> bool:
    with replace_atomically(path) as file:
        file.write(json.dumps(content).encode())
    return True


def answer_lessons(state: Path, monitor: Monitor, save: Callable[[Monitor], None]) -> list[str]:
    """Apply the lessons that wait beside the state, each only once a copy has been saved with it."""
    pattern, done = beside(state, ""), []
    for request in sorted(pattern.parent.glob(f"{glob.escape(pattern.name)}????????.lesson")):
        with suppress(OSError):  # its teacher gave up just now, or cannot be answered
            try:
                answer = {"done": _apply_once(request, monitor, save)}
                done.append(answer["done"])
            except (FewtabError, ValueError, TypeError) as error:
                answer = {"error": f"{error} Nothing was taught."}
            try:
                _write(request.with_suffix(".reply"), answer)
            finally:
                request.unlink()
    return done


def _apply_once(request: Path, monitor: Monitor, save: Callable[[Monitor], None]) -> str:
    if done := _already_done(request, monitor):
        return done
    lesson, draft, before = (
        Lesson(**json.loads(request.read_text())),
        copy.deepcopy(monitor),
        dict(monitor.attached),
    )
    monitor.attached["lesson"] = [request.name, lesson.apply(draft)]
    try:
        save(draft)
    except FewtabError:
        monitor.attached["lesson"] = before.get("lesson")
        raise
    return lesson.apply(monitor)


def _already_done(request: Path, monitor: Monitor) -> str | None:
    """A `watch` may have saved the lesson, and been killed before it could answer."""
    name, done = monitor.attached.get("lesson") or (None, None)
    return done if name == request.name else None
