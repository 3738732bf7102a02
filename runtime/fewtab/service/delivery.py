"""Events stay in a saved outbox until their output has taken them, so each is delivered at least once."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewtab.monitor.events import Record
from fewtab.monitor.monitor import Monitor
from fewtab.service.state_file import beside
from fewtab.storage import replace_atomically

MOST_WAITING = 10_000  # events for one output
QUEUES = ("unwritten", "unsent", "unalerted")  # for standard output, the broker, and each address of alerts


class Outbox:
    """The queues are attached to the monitor, so that one write saves them with the state that made them.

    Between two such saves, changes go to a small file beside the state. `state` is None in a dry run.
    """

    def __init__(self, monitor: Monitor, state: Path | None) -> None:
        self._monitor, self._state = monitor, state
        saved: dict[str, Any] = monitor.attached if state else {}
        if state and (later := _read_later(state, saved.get("save"))):
            monitor.journal.next_id = max(monitor.journal.next_id, later["next_id"])  # no id is used twice
            saved |= {name: later[name] for name in QUEUES if name in later}
        self.unwritten: list[Record] = saved.setdefault("unwritten", [])
        self.unsent: list[Record] = saved.setdefault("unsent", [])
        self.unalerted: dict[str, list[Record]] = saved.setdefault("unalerted", {})
        self.changed = False  # since it was last on disk
        self.dropped = 0

    def add(self, queue: list[Record], record: Record) -> None:
        """A full queue gives up its oldest event that is no alarm."""
        queue.append(record)
        self.changed = True
        if len(queue) > MOST_WAITING:
            queue.pop(next((at for at, old in enumerate(queue) if old["event"] != "alarm"), 0))
            self.dropped += 1

    def take(self, queue: list[Record], record: Record) -> None:
        with suppress(ValueError):  # it gave way meanwhile
            queue.remove(record)
        self.changed = True

    def save_state(self, monitor: Monitor | None = None) -> None:
        """Save the monitor, or a copy of it, with the queues."""
        assert self._state is not None
        monitor, mark = monitor or self._monitor, os.urandom(8).hex()
        before = monitor.attached
        monitor.attached = before | {"save": mark}
        try:
            monitor.save(self._state)
        finally:
            monitor.attached = before
        self._monitor.attached["save"], self.changed = mark, False
        beside(self._state, "outbox").unlink(missing_ok=True)

    def save_queues(self) -> None:
        assert self._state is not None
        attached = self._monitor.attached
        later = {"after": attached.get("save"), "next_id": self._monitor.journal.next_id}
        with replace_atomically(beside(self._state, "outbox")) as file:
            file.write(json.dumps(later | {name: attached[name] for name in QUEUES}).encode())
        self.changed = False


def _read_later(state: Path, mark: str | None) -> dict[str, Any] | None:
    """What was written beside the state since the save with this mark."""
    try:
        later: dict[str, Any] = json.loads(beside(state, "outbox").read_text())
    except (FileNotFoundError, ValueError):
        return None
    return later if later["after"] == mark else None
