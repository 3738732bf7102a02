"""Against a real mosquitto, started on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
pytestmark = pytest.mark.skipif(
    not MOSQUITTO, reason="mosquitto is not installed (apt-get install mosquitto)"
)


class Mosquitto:
    """Keeps its sessions over a restart."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.folder, self.port = folder, free.getsockname()[1]
        self.url, self.process = f"mqtt://127.0.0.1:{self.port}", None

    def start(self, *settings):
        settings = settings or ["allow_anonymous true"]
        lines = ["user root", f"listener {self.port} 127.0.0.1", "persistence true", *settings]
        (self.folder / "mosquitto.conf").write_text("\n".join([*lines, ""]))
        self.process = subprocess.Popen([MOSQUITTO, "-c", "mosquitto.conf"], cwd=self.folder)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.02)
        raise AssertionError("mosquitto did not start")

    def stop(self):
        self.process.terminate()
        self.process.wait()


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
        client.on_message = lambda _client, _data, message: client.records.put(json.loads(message.payload))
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


def test_events_a_heartbeat_and_a_last_will(broker, listen, watch, pump, tmp_path):
    broker.start()
    client = listen("fewtab/pump/+")
    process = watch(
        f"{broker.url}/plant", "--state", tmp_path / "pump.fewtab", "--learn", 150, "--heartbeat", 0.3
    )
    client.records.until(state="waiting")
    client.publish("plant", "{broken", 1)
    for row in pump.rows(150) + pump.rows(10, vibration=12):
        client.publish("plant", json.dumps({"motor": row}), 1)
    assert client.records.until(event="alarm")[-1]["sensors"] == ["motor.vibration"]
    for _ in range(2):
        client.records.until(state="alarm", readings=160, malformed=1)
    process.kill()
    client.records.until(state="offline")
    assert listen("fewtab/pump/status").records.get(timeout=30) == {"state": "offline"}


def test_rows_are_assembled_from_topics_other_than_its_own(broker, listen, watch, monitor, pump, tmp_path):
    broker.start()
    monitor.save(tmp_path / "pump.fewtab")
    client = listen("plant/watch/status")
    arguments = "--every", "0.2s", "--max-age", "1h", "--publish", "plant/watch", "--each"
    process = watch(f"{broker.url}/plant/#", "--state", tmp_path / "pump.fewtab", *arguments)
    client.records.until(state="waiting")
    for name, value in pump.rows(1)[0].items():
        client.publish(f"plant/{name}", str(value), 1)
    assert process.records.until(event="reading")[-1]["state"] == "normal"
    client.publish("plant/pressure", "10.5", 1)  # only the held values show that this is wrong
    assert process.records.until(event="alarm")[-1]["sensors"] == ["pressure"]
    client.records.until(state="alarm")
    process.send_signal(signal.SIGTERM)
    assert client.records.until(state="stopped")[-1]["malformed"] == 0
    assert process.wait() == 0


@pytest.mark.parametrize("killed", [False, True])
def test_events_wait_for_a_broker_that_went_away(broker, listen, watch, monitor, pump, tmp_path, killed):
    broker.start()
    monitor.save(tmp_path / "pump.fewtab")
    client = listen("out/#")
    arguments = "--state", tmp_path / "pump.fewtab", "--publish", f"{broker.url}/out"
    process = watch(*arguments, stderr=subprocess.PIPE)
    client.records.until(state="waiting")
    broker.stop()
    next(line for line in process.stderr if "Lost the connection" in line)
    process.send(pump.rows(10, flow=9) + pump.rows(40))
    written = process.records.until(event="cleared")
    if killed:
        process.kill()
        process.wait()
    broker.start()
    if killed:
        watch(*arguments)
    assert [record for record in client.records.until(event="cleared") if "event" in record][:2] == written


def test_the_status_is_not_normal_without_a_sensor_or_after_a_failed_save(
    broker, listen, watch, monitor, pump, tmp_path
):
    broker.start()
    (folder := tmp_path / "states").mkdir()
    monitor.save(folder / "pump.fewtab")
    client = listen("out/status")
    process = watch("--state", folder / "pump.fewtab", "--publish", f"{broker.url}/out")
    client.records.until(state="waiting")
    shutil.rmtree(folder)
    process.send([row | {"flow": None} for row in pump.rows(30)])
    client.records.until(state="missing", sensors=["flow"])
    process.send_signal(signal.SIGTERM)
    client.records.until(state="stopped")
    assert process.wait() == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_is_verified_and_credentials_come_from_the_environment(
    broker, fewtab, watch, tmp_path, monkeypatch
):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for command in (f"{make} {names}", "mosquitto_passwd -c -b users pump s3cret"):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    broker.start("certfile ca.pem", "keyfile key.pem", "password_file users")
    url, trust = f"mqtts://127.0.0.1:{broker.port}/plant", ("--ca-file", tmp_path / "ca.pem", "--dry-run")
    assert "Cannot trust" in fewtab("watch", url, "--dry-run", status=2).stderr
    assert "Cannot trust" in fewtab("watch", url.replace("127.0.0.1", "localhost"), *trust, status=2).stderr
    assert "FEWTAB_MQTT_PASSWORD" in fewtab("watch", url, *trust, status=2).stderr
    assert "s3cret" not in fewtab("watch", url.replace("//", "//pump:s3cret@"), *trust, status=2).stderr
    monkeypatch.setenv("FEWTAB_MQTT_USERNAME", "pump")
    monkeypatch.setenv("FEWTAB_MQTT_PASSWORD", "s3cret")
    watch(url, *trust, "--silence", "0.1s").records.until(event="silence")
