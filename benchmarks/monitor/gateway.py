"""One gateway on one core and a real mosquitto: memory, readings lost, and a `kill -9`.

python -m benchmarks.monitor.gateway --machines 500
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import click
import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.monitor.machine import readings
from benchmarks.monitor.mosquitto import Mosquitto
from fewtab import Monitor

SENSORS = [f"sensor {number}" for number in range(8)]
AGES, NEW_SHARE, NEW_LEARN = 25, 10, 40  # ages of the saved states; one machine in so many is new, and learns
FAULT, FAULT_SECONDS, PATIENCE = 3.0, 10, 600


def save_states(folder: Path, names: list[str], oldest: int, rng: np.random.Generator) -> None:
    """Monitors of all ages up to `oldest` readings, since an older one takes more memory and time."""
    history = readings(400, len(SENSORS), rng)
    monitor = Monitor().fit(dict(zip(SENSORS, history.T, strict=True)))
    for age in range(AGES):
        for row in readings(oldest // AGES, len(SENSORS), rng):
            monitor.update(row)
        monitor.save(folder / "template")
        for name in names[age::AGES]:
            shutil.copy(folder / "template", folder / f"{name}.fewtab")


class Gateway:
    """`fewtab watch` with its page, pinned to one core."""

    def __init__(self, broker: Mosquitto, machines: int) -> None:
        command = [sys.executable, "-m", "fewtab", "watch", f"{broker.url}/plant/{{machine}}", "--http", "0"]
        command += ["--state", "plant", "--learn", str(NEW_LEARN), "--max-machines", str(machines)]
        self._events, said = broker.folder / "events", broker.folder / "said"
        with self._events.open("w") as output, said.open("w") as errors:
            self.process = subprocess.Popen(command, cwd=broker.folder, stdout=output, stderr=errors)
        os.sched_setaffinity(self.process.pid, {max(os.sched_getaffinity(0))})
        self._said = said

    @property
    def url(self) -> str | None:
        """None until all its states are open."""
        if self.process.poll() is not None:
            raise click.ClickException(self._said.read_text())
        return next(
            (line.split()[-1] for line in self._said.read_text().splitlines() if "page is" in line), None
        )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        """Returns the readings that it judged."""
        self.process.terminate()
        self.process.wait()
        return int(self._said.read_text().rpartition("Read ")[2].split()[0].replace(",", ""))

    def get(self, path: str) -> str:
        with urllib.request.urlopen(f"{self.url}{path}") as response:
            return str(response.read().decode())

    def readings(self) -> int:
        families = text_string_to_metric_families(self.get("metrics"))
        return int(
            sum(s.value for family in families if family.name == "fewtab_readings" for s in family.samples)
        )

    def machines_with(self, event: str) -> set[str]:
        records = map(json.loads, self._events.read_text().splitlines())
        return {record["machine"] for record in records if record["event"] == event}

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def wait_for(self, count: int) -> int:
        """The readings that it has judged, once they are so many or have stopped rising."""
        before, judged = -1, self.readings()
        while before < judged < count:
            time.sleep(2)
            before, judged = judged, self.readings()
        return judged


class Plant:
    """Each machine sends a JSON message a second at QoS 1, evenly spread over that second."""

    def __init__(self, broker: Mosquitto, names: list[str], rng: np.random.Generator) -> None:
        self._names, self._rng, self.sent = names, rng, 0
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.max_inflight_messages_set(0)
        self._client.connect("127.0.0.1", broker.port)
        self._client.loop_start()

    def send_for_a_second(self, offset: float = 0.0) -> None:
        start, rows = time.monotonic(), readings(len(self._names), len(SENSORS), self._rng)
        now = {"time": datetime.now(UTC).isoformat(timespec="milliseconds")}
        rows[:, 0] += offset
        for at, (name, row) in enumerate(zip(self._names, rows.round(4).tolist(), strict=True), 1):
            self._client.publish(f"plant/{name}", json.dumps(now | dict(zip(SENSORS, row, strict=True))), 1)
            if not at % 10 or at == len(rows):
                time.sleep(max(start + at / len(rows) - time.monotonic(), 0))
        self.sent += len(rows)


def run_steadily(gateway: Gateway, plant: Plant, seconds: int) -> None:
    while not gateway.url:
        time.sleep(0.2)
    before, used, start = gateway.readings(), gateway.processor_seconds(), time.monotonic()
    click.echo(f"Opening the states took {used:.1f} s of processor time.")
    with subprocess.Popen([sys.executable, "-c", VISITOR, str(gateway.url)]) as visitor:
        for _ in range(seconds):
            plant.send_for_a_second()
        visitor.terminate()
    took = time.monotonic() - start
    behind = plant.sent - (gateway.readings() - before)
    judged, used = gateway.wait_for(before + plant.sent) - before, gateway.processor_seconds() - used
    click.echo(
        f"Sent {plant.sent:,} readings in {took:.0f} s. Lost {plant.sent - judged:,}. "
        f"{behind:,} were waiting at the end. {used / judged * 1e6:.0f} us each, or {used / seconds:.0%} of "
        f"a core. Peak {gateway.peak_megabytes():.0f} MB. "
        f"{len(gateway.machines_with('learned'))} new machines learned."
    )


def run_after_a_kill(gateway: Gateway, plant: Plant, machines: int) -> None:
    """The plant sends throughout, and then every machine has a fault."""
    start, plant.sent = time.monotonic(), 0
    while not gateway.url and time.monotonic() < start + PATIENCE:
        plant.send_for_a_second()
    opened = time.monotonic() - start
    for _ in range(FAULT_SECONDS):
        plant.send_for_a_second(FAULT)
    gateway.wait_for(sys.maxsize)
    peak = gateway.peak_megabytes()
    lost = plant.sent - gateway.stop()
    click.echo(
        f"After kill -9 it was back in {opened:.0f} s. {len(gateway.machines_with('alarm')):,} of "
        f"{machines:,} machines raised their alarm, and {len(gateway.machines_with('learned'))} learned "
        f"again. Of {plant.sent:,} readings sent since the kill it lost {lost:,}. Peak {peak:.0f} MB."
    )


# An open page, and a Prometheus that scrapes every 16 s.
VISITOR = """
import itertools, sys, time, urllib.request
for turn in itertools.count():
    for path in ["api/plant", "api/machine?name=m0"] + ["metrics"] * (turn % 8 == 0):
        urllib.request.urlopen(sys.argv[1] + path).read()
    time.sleep(2)
"""


@click.command(help=__doc__)
@click.option("--machines", default=500, show_default=True)
@click.option("--seconds", default=90, show_default=True, help="Of steady running.")
@click.option(
    "--oldest", default=20_000, show_default=True, help="Readings that the oldest state has judged."
)
def main(machines: int, seconds: int, oldest: int) -> None:
    rng, names = np.random.default_rng(0), [f"m{number}" for number in range(machines)]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        (states := Path(folder, "plant")).mkdir()
        save_states(states, names[: machines - machines // NEW_SHARE], oldest, rng)
        broker = Mosquitto(Path(folder))
        broker.start("allow_anonymous true", "max_queued_messages 100000")
        stack.callback(broker.stop)
        plant, gateway = Plant(broker, names, rng), Gateway(broker, machines)
        stack.callback(gateway.kill)
        run_steadily(gateway, plant, seconds)
        gateway.kill()
        gateway = Gateway(broker, machines)
        stack.callback(gateway.kill)
        run_after_a_kill(gateway, plant, machines)


if __name__ == "__main__":
    main()
