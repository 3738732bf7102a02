"""The loop of `fewtab watch`. One machine is the simple case of many."""

import math
import queue
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from fewtab.errors import InputError
from fewtab.monitor.events import Record
from fewtab.monitor.monitor import Monitor
from fewtab.reading import Row
from fewtab.sensors.times import stamp
from fewtab.service.delivery import Outbox
from fewtab.service.folder import machine_of
from fewtab.service.machines import Machines
from fewtab.service.mqtt.publisher import Reporting
from fewtab.service.skips import Skips
from fewtab.service.streams import MACHINE, Source
from fewtab.service.teaching import answer_lesson, waiting_lessons
from fewtab.storage import WriteError

if TYPE_CHECKING:
    from concurrent.futures import Future

POLL_SECONDS = 0.2
ROUND_SECONDS = (
    0.0005  # for each machine, between two rounds of all. So they take a bounded share of the time.
)
DRAIN_SECONDS, ANSWER_SECONDS = 10.0, 60.0

T = TypeVar("T")


class Gateway:
    """Everything happens on the thread that calls `run`. Other threads `ask` it.

    The gateway's own outbox and skips are for what belongs to none of many machines.
    `chores` are called before each poll.
    """

    name = ""

    def __init__(self, machines: Machines, source: Source) -> None:
        self.machines, self.source, self._outputs = machines, source, machines.outputs
        self.outbox, self.skips = Outbox(Monitor(), None), Skips(self._outputs.tell)
        self.chores: list[Callable[[], None]] = []
        self._questions: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._stopping, self._round_due = False, 0.0

    def run(self, linger: Callable[[], None] | None = None) -> None:
        """Until the source ends or a signal comes. The states are saved however it ends.

        With `linger`, it is called at the source's end, and questions are answered until a signal.
        """
        try:
            with _on_signals(self._stop):
                self._look_around()
                while not self._stopping and (rows := self.source.poll(POLL_SECONDS)) is not None:
                    self._take(rows)
                    self._look_around()
                self._drain()
                if linger and not self._stopping:
                    linger()
                while linger and not self._stopping:
                    time.sleep(POLL_SECONDS / 4)
                    self._look_around(has_ended=True)
        finally:
            self._close()
        if self._outputs.error:
            raise self._outputs.error
        if not (self._stopping or any(machine.readings for machine in self.machines.open.values())):
            raise InputError(f"{self.source.name} ended without a reading that could be used.")

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _drain(self) -> None:
        """Messages that the broker has handed over exist nowhere else."""
        stopped = time.monotonic()
        while self.source.heard_until() < stopped and time.monotonic() < stopped + DRAIN_SECONDS:
            self._take(self.source.poll(0) or [])
            self._look_around()

    def ask(self, question: Callable[[], T]) -> T:
        from concurrent.futures import Future  # slow to import

        answer: Future[T] = Future()
        self._questions.put((question, answer))
        try:
            return answer.result(ANSWER_SECONDS)
        finally:
            answer.cancel()

    def _answer(self) -> None:
        for _ in range(self._questions.qsize()):
            question, answer = self._questions.get()
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(question())
                except Exception as error:
                    answer.set_exception(error)

    def _take(self, rows: list[Row]) -> None:
        while self.source.lost:
            self._report_loss(self.source.lost.pop(0))
        fed = {}
        for row in rows:
            try:
                machine = self.machines.admit(self._name_in(row))
            except InputError as error:
                self.skips.add(str(error))
                self.source.judged(row)
            else:
                fed[machine.name] = machine
                machine.take(row)
        heard = self.source.heard_until()
        for machine in fed.values():
            machine.after_rows(heard)
            if self._outputs.publisher:
                self._outputs.publisher.tick(machine)

    def _name_in(self, row: Row) -> str:
        name: str = row.cells.get(MACHINE, "") if self.machines.are_many else ""
        if self.machines.are_many and not name:
            raise InputError(row.problem or f"{self.source.name}, line {row.line} names no machine.")
        return name

    def _report_loss(self, reason: str) -> None:
        self._outputs.tell(reason)
        if self.machines.are_many:
            self._outputs.queue(self.outbox, {"event": "lost", "time": stamp(time.time()), "reason": reason})
        else:
            only = self.machines.open[""]
            only.emit(only.monitor.announce("lost", reason=reason))

    def _look_around(self, has_ended: bool = False) -> None:
        for chore in self.chores:
            chore()
        self._answer()
        if time.monotonic() < self._round_due:
            return
        machines, publisher, heard = (
            self.machines.open.values(),
            self._outputs.publisher,
            self.source.heard_until(),
        )
        self._answer_lessons()
        for machine in machines:
            machine.look_around(-math.inf if has_ended else heard)
        self._outputs.write_waiting(self.outbox)
        if publisher:
            for each in self._reporting():
                publisher.tick(each)
        for alerts in self._outputs.alerts:
            alerts.tick([machine.outbox for machine in machines])
        self._round_due = time.monotonic() + max(POLL_SECONDS / 2, len(machines) * ROUND_SECONDS)

    def _answer_lessons(self) -> None:
        state = self.machines.state and self.machines.state.resolve()
        if state is None or self.machines.is_dry:
            return
        for file, request in waiting_lessons(state if self.machines.are_many else state.parent):
            if self.machines.are_many or file == state.name:
                name = machine_of(file) if self.machines.are_many else ""
                answer_lesson(request, partial(self.machines.teach, name))

    def _reporting(self) -> list[Reporting]:
        machines: list[Reporting] = [*self.machines.open.values()]
        return [*machines, self] if self.machines.are_many else machines

    def condition(self) -> str:
        return "running"

    def status(self) -> Record:
        machines = self.machines.open.values()
        return {
            "state": self.condition(),
            "machines": dict(Counter(machine.condition() for machine in machines)),
            "readings": sum(machine.readings for machine in machines),
            "malformed": self.skips.count + sum(machine.skips.count for machine in machines),
        }

    def _close(self) -> None:
        """The broker hears first, so that a failed save cannot leave a healthy status behind."""
        machines, errors = self.machines.open.values(), []
        if self._outputs.publisher:
            self._outputs.publisher.close(self._reporting())
        for alerts in self._outputs.alerts:
            alerts.close([machine.outbox for machine in machines])
        for machine in machines:
            try:
                machine.close()
            except WriteError as error:
                errors.append(error)
        if errors:
            raise errors[0]


@contextmanager
def _on_signals(handler: Callable[..., None]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
