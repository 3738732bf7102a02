"""A monitor's state on disk: one owner at a time, and writes at a pace that flash storage can bear."""

import fcntl
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fewtab
from fewtab.errors import InputError
from fewtab.model.bundle import Model
from fewtab.monitor.monitor import Monitor
from fewtab.monitor.stepper import monitor_bundle
from fewtab.monitor.stored import plain_settings
from fewtab.storage import clear_drafts

ROUTINE_SECONDS = 900.0  # between saves while nothing happens
EVENT_SECONDS, BURST = 120.0, 20  # events are saved at once, but in the long run no more often than this
FREE_SETTINGS = {"learn", "tolerance", "drift_limit", "limits"}  # they change with no learning lost


class BusyError(InputError):
    """Another process owns the state."""


def beside(state: Path, suffix: str) -> Path:
    state = state.resolve()
    return state.with_name(f".{state.name}.{suffix}")


def _busy(state: Path) -> BusyError:
    return BusyError(
        f"{state} is in use by another `fewtab watch`. Stop that one, or choose another --state."
    )


@contextmanager
def owning_folder(folder: Path, shared: bool = False) -> Iterator[None]:
    """A gateway owns all its states with one lock. Those who own one state each share that lock."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _busy(folder) from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def owning(state: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies, so a crash leaves nothing to clean up."""
    lock, busy = beside(state, "lock"), _busy(state)
    with owning_folder(state.absolute().parent, shared=True), lock.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(lock.stat(), os.fstat(file.fileno())):  # it changed hands meanwhile
                raise busy
        except (BlockingIOError, FileNotFoundError):
            raise busy from None
        clear_drafts(state.resolve(), owned=True)
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def load_monitor(state: Path, model: Model = None) -> Monitor:
    saved = fewtab.load(state, model)
    if not isinstance(saved, Monitor):
        advice = "Make a state with `fewtab fit --monitor`."
        if saved.kind != "Detector":
            advice = "Give it to `watch` as --predictor, and name another file as the state."
        raise InputError(f"{state} holds a {saved.kind}. {advice}")
    return saved


def open_monitor(state: Path | None, model: Model, settings: Mapping[str, Any]) -> Monitor:
    """The state's monitor with these settings, or a new one. What it has learned with cannot change."""
    if not (state and state.exists()):
        return Monitor(monitor_bundle(model).source, **settings)
    monitor = load_monitor(state, model)
    before = plain_settings(monitor.get_params())
    after = plain_settings(monitor.set_params(**settings).get_params())
    for name in settings.keys() - FREE_SETTINGS if monitor.learned else ():
        if before[name] != after[name]:
            option = f"--{name.replace('_', '-')} ({before[name] or 'none'})"
            raise InputError(
                f"{state} learned with another {option}. Leave that option out, "
                f"or first run `fewtab teach {state} --relearn`."
            )
    monitor.apply_settings()
    return monitor


class SavePace:
    """Says when a save is due."""

    def __init__(self) -> None:
        self._saved = self._paid_until = time.monotonic()
        self._changed = self._eventful = False

    def note(self, eventful: bool) -> None:
        self._changed, self._eventful = True, self._eventful or eventful

    def force(self) -> None:
        self._changed, self._saved = True, -math.inf

    def due(self) -> bool:
        now = time.monotonic()
        if self._eventful and self._paid_until < now + BURST * EVENT_SECONDS:
            self._paid_until = max(self._paid_until, now) + EVENT_SECONDS
        elif not self._changed or now < self._saved + ROUTINE_SECONDS:
            return False
        self._saved, self._changed, self._eventful = now, False, False
        return True
