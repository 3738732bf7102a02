"""Whether kills and broker outages lose an event or a lesson: python -m benchmarks.monitor.kills

A log grows, and is rotated, while a service follows it. At random moments the service gets SIGKILL, or the
broker stops, or the broker hangs and then the service is killed. Every fault in the log must arrive as an
alarm, and every event in the state must arrive too, on standard output and through the broker.
"""

import json
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import click
import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.monitor.mosquitto import Mosquitto
from fewtab import Monitor
from fewtab.errors import InputError
from fewtab.monitor.events import Record
from fewtab.service.state_file import load_monitor
from fewtab.service.teaching import Lesson, deliver

NAMES = ["flow", "pressure", "current", "vibration"]
PERIOD, FAULT = 120, 15  # readings from one fault to the next, and in each
PACE = 0.01  # seconds between readings


class Plant(threading.Thread):
    """Writes the log. `faults` are the rows at which one began."""

    def __init__(self, log: Path) -> None:
        super().__init__(daemon=True)
        self.log, self.rows, self.faults, self.running = log, 0, list[int](), True
        self.rng = np.random.default_rng(0)
        log.write_text(",".join(NAMES) + "\n")

    def run(self) -> None:
        while self.running or self.rows % PERIOD != PERIOD // 3:
            phase, row = self.rows % PERIOD - PERIOD // 2, self.rng.normal(size=len(NAMES))
            row[len(self.faults + [0] * (phase == 0)) % len(NAMES)] += 40 * (0 <= phase < FAULT)
            self.rows += 1
            self.faults += [self.rows] * (phase == 0)
            if not self.rows % 1000:
                self.log.rename(f"{self.log}.{self.rows}")
            with self.log.open("a") as file:
                print(*row.round(4), sep=",", file=file)
            time.sleep(PACE)


class Service:
    def __init__(self, folder: Path, broker: Mosquitto) -> None:
        self.state, self.output = folder / "plant.fewtab", folder / "events.jsonl"
        self._options = [
            folder / "log.csv",
            "--follow",
            "--state",
            self.state,
            "--publish",
            f"{broker.url}/out",
        ]

    def start(self) -> None:
        command = [sys.executable, "-m", "fewtab", "watch", *map(str, self._options)]
        with self.output.open("a") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)

    def stop(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.wait()

    def written(self) -> list[Record]:
        return list(map(json.loads, self.output.read_text().splitlines()))


class Teacher(threading.Thread):
    """Names the latest alarm, again and again. `taught` are the lessons that were confirmed."""

    def __init__(self, state: Path, heard: list[Record]) -> None:
        super().__init__(daemon=True)
        self.state, self.heard, self.taught, self.running = state, heard, set[int](), True

    def run(self) -> None:
        while self.running:
            time.sleep(2)
            for id in [record["id"] for record in self.heard if record["event"] == "alarm"][-1:]:
                try:
                    deliver(self.state, Lesson("teach", id, f"fault {id}"))
                    self.taught.add(id)
                except InputError as error:
                    print(f"refused: {error}")


def listen(broker: Mosquitto, heard: list[Record]) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)
    client.on_message = lambda _client, _data, message: heard.append(json.loads(message.payload))
    client.reconnect_delay_set(1, 1)
    client.connect("127.0.0.1", broker.port)
    client.subscribe("out/events", 1)
    client.loop_start()
    return client


def disturb(service: Service, broker: Mosquitto, kind: str, rng: random.Random) -> None:
    if kind == "outage":
        broker.stop()
    elif kind == "hang":
        broker.process.send_signal(signal.SIGSTOP)
    time.sleep(rng.uniform(0, 1.5) * (kind != "kill"))
    if kind != "outage" or rng.random() < 0.5:
        service.stop(signal.SIGKILL)
    if kind == "outage":
        broker.start()
    broker.process.send_signal(signal.SIGCONT)


def report(where: str, records: list[Record], faults: list[int], wanted: set[tuple[int, str]]) -> int:
    rows = {record["row"] for record in records if record["event"] == "alarm"}
    missed = sum(rows.isdisjoint(range(start, start + FAULT)) for start in faults)
    lost = len(wanted - {(record["id"], record["event"]) for record in records})
    repeats = len(records) - len({(record["id"], record["event"], record["row"]) for record in records})
    print(
        f"{where}: lost {missed} of {len(faults)} faults, {lost} of {len(wanted)} events; {repeats} repeats"
    )
    return missed + lost


@click.command()
@click.option("--rounds", default=200, show_default=True, help="Kills and outages.")
@click.option("--seed", default=0, show_default=True)
def main(rounds: int, seed: int) -> None:
    rng, heard, wanted = random.Random(seed), list[Record](), set[tuple[int, str]]()
    with tempfile.TemporaryDirectory() as name:
        broker, plant = Mosquitto(Path(name)), Plant(Path(name, "log.csv"))
        service = Service(Path(name), broker)
        healthy = [dict(zip(NAMES, row, strict=True)) for row in plant.rng.normal(size=(400, len(NAMES)))]
        Monitor().fit(healthy).save(service.state)
        broker.start()
        client, teacher = listen(broker, heard), Teacher(service.state, heard)
        service.start()
        plant.start()
        teacher.start()

        def note_events() -> Monitor:
            monitor = load_monitor(service.state)
            wanted.update((event.id, event.kind) for event in monitor.journal.events)
            wanted.update(
                (event.id, "cleared")
                for event in monitor.journal.events
                if event.end_row and event.kind == "alarm"
            )
            return monitor

        kinds = rng.choices(["kill", "outage", "hang"], [6, 2, 2], k=rounds)
        for kind in kinds:
            time.sleep(rng.uniform(0.2, 2))
            disturb(service, broker, kind, rng)
            note_events()
            if service.process.poll() is not None:
                service.start()
        plant.running = teacher.running = False
        plant.join()
        teacher.join()
        for _ in range(2):  # the first may be a service that found no broker
            time.sleep(5)
            service.stop(signal.SIGTERM)
            service.start()
        service.stop(signal.SIGKILL)
        monitor = note_events()
        client.loop_stop()
        broker.stop()
        print(", ".join(f"{kinds.count(kind)} x {kind}" for kind in sorted({*kinds})))
        print(f"readings: {plant.rows} written, {monitor.journal.rows} judged")
        lost = report("standard output", service.written(), plant.faults, wanted)
        lost += report("broker", heard, plant.faults, wanted)
        forgotten = len(teacher.taught - {*monitor.lessons})
        print(f"lessons: {forgotten} of {len(teacher.taught)} lost")
        sys.exit(bool(lost or forgotten or plant.rows != monitor.journal.rows))


if __name__ == "__main__":
    main()
