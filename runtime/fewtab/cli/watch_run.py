"""Putting a run of `fewtab watch` together from its options."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from fewtab.cli.watch_config import MONITORING, RUNNING, Overrides
from fewtab.cli.watch_words import farewell, merged_machines, write_event
from fewtab.cli.writers import write_record
from fewtab.console import check_output, counted, listed, tell
from fewtab.errors import InputError
from fewtab.monitor.monitor import Monitor
from fewtab.names import as_list, fold
from fewtab.options import refuse
from fewtab.plotting import check_plot
from fewtab.reading import LineReader, Options, needing
from fewtab.service.by_column import ByColumn
from fewtab.service.feeder import Judged
from fewtab.service.following import GrowingFile, SharedFile
from fewtab.service.gateway import Gateway
from fewtab.service.machine import Machine
from fewtab.service.machines import MOST_MACHINES, Machines
from fewtab.service.mqtt.broker import Address, is_broker
from fewtab.service.mqtt.links import Links
from fewtab.service.mqtt.routing import PLACEHOLDER
from fewtab.service.mqtt.subscription import Subscription
from fewtab.service.outputs import Outputs
from fewtab.service.replay import Tally, Trace
from fewtab.service.settings import Settings
from fewtab.service.state_file import owning, owning_folder
from fewtab.service.streams import NewReader, Source, Stream

ALERT_SECONDS = 60.0
HINT_AT = 5  # the reading whose columns are looked at for several machines


@dataclass
class Watch:
    source: str
    state: Path | None
    by: str | None
    max_machines: int | None
    overrides: Overrides
    http: str | None
    alerts: bool
    alert_every: float | None
    predictors: tuple[Path, ...]
    predict_only: bool
    coverage: float | None
    lab: Path | None
    learn: str | None
    follow: bool
    each: bool
    silence: float | None
    every: float | None
    max_age: float | None
    block: str | None
    dry_run: bool
    label: str | None
    plot: Path | None
    context: tuple[str, ...]
    model: str | None
    watching: dict[str, Any]
    mqtt: dict[str, Any]
    choices: dict[str, Any]
    reading: Options

    @property
    def are_many(self) -> bool:
        topics = (
            [Address.parse(self.source)[1], *self.mqtt.get("topic", ())] if is_broker(self.source) else []
        )
        return bool(self.by) or any(PLACEHOLDER in topic for topic in topics)

    @property
    def title(self) -> str:
        if self.are_many:
            return (self.state and self.state.resolve().name) or "plant"
        return self.state.stem if self.state else "monitor"

    @property
    def has_predictors(self) -> bool:
        return bool(self.predictors) or any(own.get("predictors") for own in self.overrides.values())

    def run(self) -> None:
        self._check()
        tallies, traces = defaultdict[str, Tally](partial(Tally, self.every)), list[Trace]()
        with ExitStack() as stack:
            if self.http:
                from fewtab.service.page.server import listen, serving, url_of
                from fewtab.service.page.views import Views

                listener = stack.enter_context(listen(self.http))
            machines = self._machines(stack)
            source = self._connect(machines, stack)
            gateway = Gateway(machines, source)
            self._take_lab_values(gateway)
            machines.for_each(partial(self._observe, tallies, traces))
            if self.http:
                stack.enter_context(serving(listener, Views(gateway, self.title)))
                tell(f"The page is at {url_of(listener)}")
            lingering = partial(tell, f"{source.name} has ended. The page stays until Ctrl-C.")
            gateway.run(lingering if self.http and not source.live else None)
        tell(farewell(gateway))
        for name, tally in tallies.items():
            write_record(tally.totals() | ({"machine": name} if name else {}))
        if self.plot:
            from fewtab.plotting.monitoring import draw_watch

            draw_watch(self.plot, *traces)
        failed = [machine.name for machine in machines.open.values() if machine.failure]
        if failed and not source.live:
            raise InputError(f"Not watched, for the reasons above: {listed(failed)}.")

    def _check(self) -> None:
        if not (self.state or self.dry_run):
            place = "FOLDER to keep the monitors" if self.are_many else "FILE to keep the monitor"
            raise click.UsageError(f"Give --state {place} in, or --dry-run.")
        if self.follow and (self.source == "-" or is_broker(self.source)):
            raise click.UsageError("--follow is for a file. A pipe or a broker is followed anyway.")
        if self.mqtt and not (is_broker(self.source) or is_broker(self.mqtt.get("publish"))):
            option = next(iter(self.mqtt)).replace("_", "-")
            raise click.UsageError(f"--{option} needs a broker: mqtt://HOST/TOPIC as SOURCE or --publish.")
        lab_topic, many = self.mqtt.get("lab_topic"), f"Put {PLACEHOLDER} in the topic, or give --by"
        if is_broker(self.source):
            refuse("to MQTT, where each message brings a whole recording", block=self.block)
        else:
            refuse("unless SOURCE is a broker", max_age=self.max_age, lab_topic=lab_topic)
        if self.are_many:
            refuse("to many machines", plot=self.plot, block=self.block)
        else:
            refuse(f"to one machine. {many}", max_machines=self.max_machines)
            if self.overrides:
                raise click.UsageError(f"--config has tables for machines, and there is only one. {many}.")
        if self.state and self.state.exists() and self.state.is_dir() != self.are_many:
            need = "is a file, and many machines need a folder" if self.are_many else f"is a folder. {many}"
            raise click.UsageError(f"--state {self.state} {need}.")
        if not self.has_predictors:
            given = {"predict_only": self.predict_only, "coverage": self.coverage, "lab": self.lab}
            refuse("without --predictor", **given, lab_topic=lab_topic)
        if self.predict_only and not self.are_many:
            refuse(
                "to --predict-only", **self.watching | {"time": None}, learn=self.learn, context=self.context
            )
        if not self.alerts:
            refuse("without --alerts", alert_every=self.alert_every)
        check_output(self.state, self.source, self.lab, *self.predictors)
        check_output(self.plot, self.source, self.state, self.lab, *self.predictors)
        check_plot(self.plot)

    def _settings(self, own: dict[str, Any]) -> Settings:
        given = vars(self) | self.watching | self.choices | own
        given["predict_only"] = given["predict_only"] and given["predictors"] != ()
        given["ignore"] = tuple(
            name for name in given.get("ignore") or () if fold(name) != fold(self.by or "")
        )
        monitor = {name: given[name] for name in MONITORING if given.get(name)}
        return Settings(monitor, label=self.label, **{name: given[name] for name in RUNNING if given[name]})

    def _machines(self, stack: ExitStack) -> Machines:
        outputs, scratch = Outputs(write_event, tell), None
        if self.alerts:
            from fewtab.service.alerts import Alerts

            alerts = Alerts.from_environment(self.alert_every or ALERT_SECONDS, self.title, tell)
            outputs.alerts = [] if self.dry_run else alerts
        if self.dry_run and self.has_predictors:
            from tempfile import TemporaryDirectory

            scratch = Path(stack.enter_context(TemporaryDirectory()))
        overrides = {name: self._settings(own) for name, own in self.overrides.items()}
        machines = Machines(
            self.state,
            self.are_many,
            self.dry_run,
            scratch,
            outputs,
            self._settings({}),
            overrides,
            self.max_machines or MOST_MACHINES,
        )
        if self.state and not self.dry_run:
            if self.are_many:
                self.state.mkdir(exist_ok=True)
            stack.enter_context((owning_folder if self.are_many else owning)(self.state))
        return machines

    def _connect(self, machines: Machines, stack: ExitStack) -> Source:
        """Many states take a while to open, so their messages are let in first."""
        links = Links(
            self.source, None if self.dry_run else self.state, f"fewtab/{self.title}", tell, **self.mqtt
        )
        source: Source
        if is_broker(self.source):
            source = links.subscription(self.reading, self.by, self.are_many)
            source.admit = machines.admit
        if not (is_broker(self.source) and self.are_many):
            self._open(machines)
        if not is_broker(self.source):
            source = self._stream(machines)
        machines.outputs.publisher = None if self.dry_run else links.publisher(self.title)
        links.connect(stack)
        if is_broker(self.source) and self.are_many:
            self._open(machines)
        machines.connect(source)
        return source

    def _open(self, machines: Machines) -> None:
        machines.open_saved()
        if resumed := [machine for machine in machines.open.values() if machine.monitor.learned]:
            how = f"with {counted(len(resumed), 'machine')}"
            how = how if self.are_many else f"after {counted(resumed[0].monitor.journal.rows, 'reading')}"
            tell(f"Resuming from {self.state}, {how}.")

    def _stream(self, machines: Machines) -> Source:
        opened = list(machines.open.values())
        needs = dict.fromkeys([*as_list(self.by), *(name for machine in opened for name in machine.needs)])
        options = needing(self.reading, list(needs))
        marks = [machine.monitor.attached.get("bookmark", {}) for machine in opened if not self.dry_run]
        if self.by:
            missing, reader = self.choices.get("missing", ()), partial(ByColumn, self.by)
            if self.follow:
                return SharedFile(self.source, missing, options, marks, reader)
            return Stream(self.source, missing, options, reader)
        monitor = opened[0].monitor
        if self.follow:
            return GrowingFile(
                self.source, as_list(monitor.missing), options, dict(*marks), self._reader(monitor)
            )
        return Stream(self.source, as_list(monitor.missing), options, self._reader(monitor))

    def _reader(self, monitor: Monitor) -> NewReader:
        if monitor.sample_rate is None:
            refuse("without --sample-rate", block=self.block)
            return LineReader
        from fewtab.service.raw.block_reader import BlockReader
        from fewtab.service.raw.cutter import Cutter

        is_live = self.follow or self.source == "-" or not Path(self.source).is_file()
        return partial(BlockReader, partial(Cutter, monitor, self.block, self.label, is_live))

    def _take_lab_values(self, gateway: Gateway) -> None:
        if self.lab or "lab_topic" in self.mqtt:
            from fewtab.service.soft.lab import Lab, LabFile

            by = (self.by or "machine") if self.are_many else None
            file = LabFile(self.lab, by, self.reading, tell) if self.lab else None
            messages = gateway.source.labs if isinstance(gateway.source, Subscription) else []
            gateway.chores.append(Lab(gateway.machines, file, messages).deliver)

    def _observe(self, tallies: dict[str, Tally], traces: list[Trace], machine: Machine) -> None:
        def count(row: Judged) -> None:
            tallies[machine.name].add(row.reading, machine.monitor.journal.time, row.faulty)

        def hint(row: Judged) -> None:
            if machine.readings == HINT_AT and (merged := merged_machines(list(row.cells))):
                tell(merged)

        if self.label:
            machine.observers.append(count)
        if self.plot:
            traces.append(Trace(machine.monitor))
            machine.observers.append(traces[0].add)
        if is_broker(self.source) and not self.are_many and {"+", "#"} & {*self.source}:
            machine.observers.append(hint)
