"""A generated pump, and the real command run on it."""

import csv
import json
import queue
import subprocess
import sys
import threading
import time
from datetime import datetime, timedelta

import numpy as np
import pytest
from click.testing import CliRunner
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.monitor.mosquitto import Mosquitto
from fewtab import Monitor
from fewtab.cli import main

WAIT_SECONDS = 60


class Pump:
    """Flow, pressure and current follow one load. Vibration is noise, and the temperature wanders."""

    def __init__(self, seed=0):
        self.rng, self.load, self.warmth, self.count = np.random.default_rng(seed), 0.0, 0.0, 0

    def rows(self, count, timed=False, **offsets):
        """An offset is a number or one for each row. It may also name a new column."""
        rows = [self._row(timed) for _ in range(count)]
        for name, offset in offsets.items():
            for row, value in zip(rows, np.broadcast_to(offset, count).tolist(), strict=True):
                row[name] = row.get(name, 0) + value
        return rows

    def _row(self, timed):
        noise = self.rng.normal(size=7).tolist()
        self.load, self.warmth = 0.8 * self.load + 0.6 * noise[0], 0.99 * self.warmth + 0.14 * noise[1]
        self.count += 1
        when = {"time": datetime(2025, 1, 1) + timedelta(seconds=10 * self.count)} if timed else {}
        return when | {
            "flow": 30 + self.load + 0.1 * noise[2],
            "pressure": 8 - self.load + 0.1 * noise[3],
            "current": 12 + self.load + 0.1 * noise[4],
            "vibration": 20 + noise[5],
            "temperature": 60 + self.warmth + 0.05 * noise[6],
        }


@pytest.fixture
def pump():
    return Pump()


@pytest.fixture
def new_pump():
    return Pump


@pytest.fixture
def monitor(pump):
    return Monitor().fit(pump.rows(400))


@pytest.fixture
def state(tmp_path):
    return tmp_path / "pump.fewtab"


@pytest.fixture
def write_log(tmp_path):
    def write(rows, name="log.csv", mode="w", **dialect):
        with (tmp_path / name).open(mode, newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), **dialect)
            if mode == "w":
                writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def fewtab():
    """Runs a command in this process. The result also has its JSON lines, as `records`."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


class Records(queue.Queue):
    def until(self, **wanted):
        """The records up to and including the first that has these values."""
        seen, deadline = [self.get(timeout=WAIT_SECONDS)], time.monotonic() + WAIT_SECONDS
        while not wanted.items() <= seen[-1].items():
            assert time.monotonic() < deadline, f"No {wanted}. The last record: {seen[-1]}"
            seen.append(self.get(timeout=WAIT_SECONDS))
        return seen


@pytest.fixture
def new_records():
    return Records


@pytest.fixture
def watch():
    """Starts `fewtab watch` as a process, whose JSON lines arrive in `records`."""
    processes = []

    def start(*arguments, **settings):
        command = [sys.executable, "-m", "fewtab", "watch", *map(str, arguments)]
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **settings
        )
        process.records = Records()
        process.send = lambda rows: print(*map(json.dumps, rows), sep="\n", file=process.stdin, flush=True)
        lines = map(process.records.put, map(json.loads, process.stdout))
        threading.Thread(target=list, args=[lines], daemon=True).start()
        processes.append(process)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def listen(broker, new_records):
    """A client whose `records` get what is published on a topic, even while it is away."""
    clients = []

    def connect(topic):
        client = Client(CallbackAPIVersion.VERSION2, f"test{len(clients)}", clean_session=False)
        client.records, subscribed = new_records(), threading.Event()
        client.topics = []

        def receive(_client, _data, message):
            client.topics.append(message.topic)
            client.records.put(json.loads(message.payload))

        client.on_message = receive
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", broker.port)
        client.subscribe(topic, 1)
        client.loop_start()
        clients.append(client)
        assert subscribed.wait(30)
        return client

    yield connect
    for client in clients:
        client.disconnect()
        client.loop_stop()
