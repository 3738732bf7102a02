"""The machines of a run, each opened from its state or begun afresh."""

import ctypes
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fewtab.errors import InputError
from fewtab.monitor.learner import read_amount
from fewtab.monitor.monitor import Monitor
from fewtab.service.folder import check_name, state_of, states_in
from fewtab.service.machine import Machine
from fewtab.service.outputs import Outputs
from fewtab.service.settings import Settings
from fewtab.service.state_file import open_monitor
from fewtab.service.streams import Source
from fewtab.service.teaching import Lesson, teach_at_rest

MOST_MACHINES = 2000
MMAP_THRESHOLD, LARGE_BLOCK = -3, 1 << 20  # glibc's number for that setting, and bytes


@dataclass
class Machines:
    """`state` is the only machine's file, or the folder of many. A dry run may write to `scratch`."""

    state: Path | None
    are_many: bool
    is_dry: bool
    scratch: Path | None
    outputs: Outputs
    settings: Settings
    overrides: Mapping[str, Settings] = field(default_factory=dict)
    most: int = MOST_MACHINES
    _when_opened: list[Callable[[Machine], None]] = field(default_factory=list, init=False)
    open: dict[str, Machine] = field(default_factory=dict, init=False)
    _source: Source | None = field(default=None, init=False)
    _unopened: set[str] = field(default_factory=set, init=False)  # for which a failed machine stands in

    def __post_init__(self) -> None:
        """A setting that would fail any machine ends the run before it starts."""
        if self.are_many:
            for name in self.overrides:
                check_name(name)
            for settings in (self.settings, *self.overrides.values()):
                _check(settings)
            _return_large_blocks()

    def _path(self, place: Path, name: str) -> Path:
        return state_of(place, name) if self.are_many else place

    def open_saved(self) -> None:
        """The only machine, or those in the folder and in the overrides, so that a silent one is missed."""
        if not self.are_many:
            self.admit("")
            return
        predictors = {
            path.resolve() for each in (self.settings, *self.overrides.values()) for path in each.predictors
        }
        saved = states_in(self.state) if self.state else {}
        for name, path in saved.items():
            if self.state and path != (proper := state_of(self.state, name)):
                raise InputError(f"{path} is not named as a machine's state is. Rename it to {proper.name}.")
        names = {*self.overrides, *(name for name, path in saved.items() if path.resolve() not in predictors)}
        if len(names) > self.most:
            raise InputError(
                f"There are {len(names):,} machines already. Raise --max-machines ({self.most:,})."
            )
        for name in sorted(names):
            self.admit(name)

    def connect(self, source: Source) -> None:
        self._source, self.outputs.is_live = source, source.live
        for machine in self.open.values():
            machine.connect(source)

    def for_each(self, call: Callable[[Machine], None]) -> None:
        """Call it with each machine that is open, and with each that opens later."""
        self._when_opened.append(call)
        for machine in self.open.values():
            call(machine)

    def admit(self, name: str) -> Machine:
        """The machine of that name. One that could not be opened is tried again now and then."""
        machine = self.open.get(name)
        if machine and not (name in self._unopened and time.monotonic() >= machine.retry_at):
            return machine
        if self.are_many and not machine:
            check_name(name)
            if len(self.open) >= self.most:
                raise InputError(f"A new machine is over the limit of {self.most:,}. Raise --max-machines.")
        try:
            opened = self._open(name)
        except Exception as error:
            if not self.are_many:
                raise
            opened = machine or self._add(Machine(name, Monitor(), Path(), False, Settings(), self.outputs))
            self._unopened.add(name)
            opened.fail(error)
            return opened
        self._unopened.discard(name)
        return self._add(opened)

    def _open(self, name: str) -> Machine:
        settings, saved = self.overrides.get(name, self.settings), self.state and self._path(self.state, name)
        monitor = open_monitor(saved, settings.model, settings.monitor)
        state = state_of(self.scratch, name) if self.scratch else saved or Path()
        return Machine(name, monitor, state, not self.is_dry, settings, self.outputs)

    def _add(self, machine: Machine) -> Machine:
        self.open[machine.name] = machine
        if self._source:
            machine.connect(self._source)
        for call in self._when_opened:
            call(machine)
        return machine

    def teach(self, name: str, lesson: Lesson, lesson_name: str) -> str:
        if name in self.open and name not in self._unopened:
            return self.open[name].teach(lesson, lesson_name)
        if self.is_dry or not self.state or not self._path(self.state, name).exists():
            raise InputError(f"There is no state of a machine '{name}'.")
        model = self.overrides.get(name, self.settings).model
        done = teach_at_rest(self._path(self.state, name), model, lesson, lesson_name)
        if name in self.open:
            self.open[name].retry_at = 0.0
        return done


def _check(settings: Settings) -> None:
    monitor = open_monitor(None, settings.model, settings.monitor)
    monitor.apply_settings()
    read_amount(monitor.learn)
    if settings.predictors:
        from fewtab.service.soft.predictor import Predictor

        for path in settings.predictors:
            Predictor(path)


def _return_large_blocks() -> None:
    """Learning briefly takes megabytes. On the heap, each monitor's small arrays would pin those for good."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(MMAP_THRESHOLD, LARGE_BLOCK)
