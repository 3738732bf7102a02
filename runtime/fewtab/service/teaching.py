"""Lessons for a state file. While `watch` owns it, they go through small files beside it."""

import glob
import json
import os
import time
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
                    return _apply_alone(state, lesson, model)
            if reply.exists():
                return _read_reply(reply)
            if not sent:
                sent = _write(request, lesson._asdict())
            time.sleep(0.05)
        raise InputError(f"The `fewtab watch` that owns {state} does not answer. Nothing was taught.")
    finally:
        request.unlink(missing_ok=True)
        reply.unlink(missing_ok=True)


def _apply_alone(state: Path, lesson: Lesson, model: Model) -> str:
    monitor = load_monitor(state, model)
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


def answer_lessons(state: Path, monitor: Monitor) -> list[str]:
    """Apply and save the lessons that wait beside the state. Returns what was done."""
    pattern, done = beside(state, ""), []
    for request in sorted(pattern.parent.glob(f"{glob.escape(pattern.name)}????????.lesson")):
        with suppress(FileNotFoundError):  # its teacher gave up just now
            text = request.read_text()
            request.unlink()
            try:
                message = Lesson(**json.loads(text)).apply(monitor)
                monitor.save(state)
            except (FewtabError, ValueError, TypeError) as error:
                _write(request.with_suffix(".reply"), {"error": str(error)})
            else:
                _write(request.with_suffix(".reply"), {"done": message})
                done.append(message)
    return done
