"""Where lab values come from: a table that is read again whenever it changes, or a message."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from fewtab.errors import FewtabError, InputError
from fewtab.lab.clock import Clock
from fewtab.names import Names, fold
from fewtab.reading import Columns, LineReader, Options, read_table
from fewtab.reading.vocabulary import part_named
from fewtab.service.machine import Machine
from fewtab.service.machines import Machines
from fewtab.service.mqtt.channel import Message
from fewtab.service.mqtt.payloads import Payloads
from fewtab.service.soft.predictor import Predictor
from fewtab.service.soft.sensors import LabValue
from fewtab.service.soft.times import read_time, zone_written

FILE_SECONDS = 0.5  # between looks at the file


class LabFile:
    """A row for each sample: its time, any of the targets, and for a gateway the column `by`."""

    def __init__(self, path: Path, by: str | None, options: Options, tell: Callable[[str], None]) -> None:
        self.path, self._by, self._tell = path, by, tell
        self._options = Options(dates=options.get("dates"), censored=options.get("censored"), tags="none")
        self._seen: object = None
        self.columns: list[str] = []
        self._values: dict[str, list[LabValue]] = {}  # by machine, of every column
        self._given: dict[str, list[LabValue]] = {}
        self.refresh()

    def refresh(self) -> None:
        """After an error, the values stay as they were until it changes."""
        status = self.path.stat() if self.path.exists() else None
        if status is None or self._seen == (seen := (status.st_mtime_ns, status.st_size)):
            return
        self._seen = seen
        table = read_table(self.path, defer=True, **self._options)
        self.columns, machines = list(table), [""] * table.rows
        if self._by:
            position = Names(self.columns, table.source).position(self._by, "names each sample's machine")
            machines = table.text(self.columns[position])
        clock = Clock(table, table.source) if table.rows else None
        times = clock.seconds.tolist() if clock else []
        if untimed := [row for row, moment in enumerate(times) if moment != moment]:
            more = f", nor have {len(untimed) - 1:,} more rows" * (len(untimed) > 1)
            self._tell(f"{table.where(untimed[0])} has no time{more}. Such a row is left out.")
        self._values, zones = {}, list(map(zone_written, table.text(clock.name), times)) if clock else []
        latest = {  # a later row corrects one of the same time
            (machine, name, moment): LabValue(name, text, moment, zone)
            for name in table
            for machine, text, moment, zone in zip(machines, _texts(table, name), times, zones, strict=True)
            if text and moment == moment
        }
        for (machine, *_), value in latest.items():
            self._values.setdefault(machine, []).append(value)

    def require(self, targets: Sequence[str]) -> None:
        names = Names(self.columns, str(self.path))
        if all(names.find(target) is None for target in targets):
            raise names.absent(targets[0], "a predictor has for its target")

    def news(self, machine: str, targets: Sequence[str]) -> list[LabValue]:
        """The machine's values that are new or changed since it last asked."""
        values, given = self._values.get(machine), self._given.get(machine, [])
        if values is None or values is given:
            return []
        self._given[machine], known, wanted = values, set(given), {*map(fold, targets)}
        return [value for value in values if fold(value.target) in wanted and value not in known]


def _texts(table: Columns, name: str) -> list[str | None]:
    """Numbers are spelled anew, since their decimal mark was found from the whole file."""
    if table[name].dtype.kind != "f" or table.is_boolean(name):
        return list(table.labels(name))
    return [repr(number).removesuffix(".0") if number == number else None for number in table[name].tolist()]


def values_in(message: Message, targets: Sequence[str]) -> list[LabValue]:
    """From {"viscosity": 412, "time": "2025-03-01T08:00:00Z"}, or from a lone value of the only target."""
    values = []
    for part in Payloads(LineReader("MQTT"), len(message.topic)).read(message.topic, message.payload):
        texts = {series[-1]: text for series, text in part.texts.items()}
        clock = next((name for name in texts if part_named(name) in ("time", "date")), None)
        moment, zone = read_time(texts.pop(clock) if clock else None)
        if len(texts) == len(targets) == 1 and message.topic.endswith(next(iter(texts))):
            texts = dict(zip(targets, texts.values(), strict=True))
        found = {name: text for name, text in texts.items() if fold(name) in map(fold, targets)}
        if not found:
            raise InputError(f"The lab value on '{message.topic}' names none of: {', '.join(targets)}.")
        if moment is not None or not message.is_retained:  # nobody knows how old a retained one is
            values += [LabValue(name, text, moment, zone) for name, text in found.items()]
    return values


class Lab:
    """Passes each new value in a file, or in a list of messages, to its machine."""

    def __init__(self, machines: Machines, file: LabFile | None, messages: list[tuple[str, Message]]) -> None:
        self._machines, self._file, self._messages, self._due = machines, file, messages, 0.0
        self._tell = machines.outputs.tell
        if file:
            settings = machines.settings, *machines.overrides.values()
            paths = dict.fromkeys(path for each in settings for path in each.predictors)
            file.require([target for path in paths for target in Predictor(path).targets])
        machines.for_each(self._offer)  # at once, so that a replay meets each value at its time

    def deliver(self) -> None:
        while self._messages:
            try:
                self._deliver_message(*self._messages.pop(0))
            except InputError as error:
                self._tell(f"A lab value was not taken. {error}")
        if self._file and time.monotonic() >= self._due:
            self._due = time.monotonic() + FILE_SECONDS
            self._deliver_file(self._file)

    def _deliver_message(self, name: str, message: Message) -> None:
        machine = self._machines.open.get(name)
        if not (machine and machine.soft):
            raise InputError(f"It came on '{message.topic}', for no machine that has a predictor.")
        machine.take_lab(values_in(message, machine.soft.targets), are_old=message.is_retained)

    def _deliver_file(self, file: LabFile) -> None:
        try:
            file.refresh()
        except (FewtabError, OSError) as error:
            self._tell(f"No new lab value is taken until {file.path} is mended. {error}")
        for machine in self._machines.open.values():
            self._offer(machine)

    def _offer(self, machine: Machine) -> None:
        if self._file and machine.soft:
            machine.take_lab(self._file.news(machine.name, machine.soft.targets), not machine.readings)
