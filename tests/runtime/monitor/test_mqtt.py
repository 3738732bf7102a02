"""Against a real mosquitto, started on loopback."""

import json
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fewtab as package
from benchmarks.monitor.mosquitto import PROGRAM

pytestmark = pytest.mark.skipif(not PROGRAM, reason="mosquitto is not installed (apt-get install mosquitto)")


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
    assert process.records.until(event="alarm")[-1]["sensors"][0] == "pressure"
    client.records.until(state="alarm")
    process.send_signal(signal.SIGTERM)
    assert client.records.until(state="stopped")[-1]["malformed"] == 0
    assert process.wait() == 0


def test_a_message_may_be_a_recording(broker, listen, watch, tmp_path):
    broker.start()
    client, rng = listen("fewtab/pump/+"), np.random.default_rng(0)
    watch(
        f"{broker.url}/vibration", "--state", tmp_path / "pump.fewtab", "--learn", 60, "--sample-rate", 8000
    )
    client.records.until(state="waiting")
    for whine in [0] * 60 + [2] * 10:
        samples = rng.normal(size=512) + whine * np.sin(2 * np.pi * 2500 / 8000 * np.arange(512))
        client.publish("vibration", json.dumps(samples.round(3).tolist()), 1)
    assert client.records.until(event="alarm")[-1]["sensors"][0] == "vibration 2-3 kHz"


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


def test_events_outlive_a_broker_that_hangs_before_a_power_cut(
    broker, listen, watch, monitor, pump, tmp_path
):
    broker.start()
    monitor.save(tmp_path / "pump.fewtab")
    arguments = "--state", tmp_path / "pump.fewtab", "--publish", f"{broker.url}/out"
    client, process = listen("out/status"), watch(*arguments)
    client.records.until(state="waiting")
    broker.process.send_signal(signal.SIGSTOP)
    process.send(pump.rows(10, flow=9) + pump.rows(40))
    written = process.records.until(event="cleared")
    for victim in (process, broker.process):
        victim.kill()
        victim.wait()
    broker.start()
    client = listen("out/events")
    watch(*arguments)
    assert client.records.until(event="cleared") == written


def test_readings_wait_at_the_broker_for_a_monitor_that_is_away(
    broker, listen, watch, monitor, pump, tmp_path
):
    broker.start()
    monitor.save(tmp_path / "pump.fewtab")
    arguments = f"{broker.url}/plant", "--state", tmp_path / "pump.fewtab", "--heartbeat", 0.2
    client, process = listen("fewtab/pump/status"), watch(*arguments)
    client.records.until(state="waiting")
    client.publish("plant", json.dumps(pump.rows(1)[0]), 1)
    client.records.until(readings=1)
    process.terminate()
    process.wait()
    for row in pump.rows(80) + pump.rows(20, vibration=12):
        client.publish("plant", json.dumps(row), 1).wait_for_publish()
    watch(*arguments)
    client.records.until(readings=101, state="alarm")


def test_an_old_connection_cannot_overwrite_the_status_later(broker, listen, watch, monitor, pump, tmp_path):
    """A frozen process stands for a device that lost power, whose connection the broker still holds."""
    broker.start()
    arguments = "--state", tmp_path / "pump.fewtab", "--publish", f"{broker.url}/out", "--heartbeat", 0.2
    monitor.save(tmp_path / "pump.fewtab")
    client, old = listen("out/status"), watch(*arguments)
    client.records.until(state="waiting")
    old.send_signal(signal.SIGSTOP)
    (tmp_path / ".pump.fewtab.lock").unlink()
    watch(*arguments).send(pump.rows(10, flow=9))
    client.records.until(state="alarm")
    old.kill()
    old.wait()
    assert {client.records.get(timeout=30)["state"] for _ in range(4)} == {"alarm"}


def test_a_refused_publish_is_reported_and_its_event_kept(broker, watch, monitor, pump, tmp_path):
    (tmp_path / "rules").write_text("topic readwrite out/status\n")
    broker.start("allow_anonymous true", "acl_file rules")
    monitor.save(state := tmp_path / "pump.fewtab")
    process = watch("--state", state, "--publish", f"{broker.url}/out", stderr=subprocess.PIPE)
    process.send(pump.rows(10, flow=9))
    next(line for line in process.stderr if "refuses messages on 'out/events'" in line)
    process.terminate()
    process.wait()
    assert package.load(state).attached["unsent"][0]["event"] == "alarm"


def test_a_refused_subscription_ends_the_run(broker, fewtab, tmp_path):
    access = {"defaultACLAccess": {"publishClientSend": True, "subscribe": False}}
    (tmp_path / "access.json").write_text(json.dumps(access))
    name, prefix = "mosquitto_dynamic_security.so", Path(PROGRAM).parents[1]
    plugins = [*prefix.glob(f"lib*/{name}"), *prefix.glob(f"lib/*/{name}")]
    broker.start("allow_anonymous true", f"plugin {plugins[0]}", "plugin_opt_config_file access.json")
    result = fewtab("watch", f"{broker.url}/plant", "--dry-run", status=2)
    assert "refuses the subscription to 'plant'" in result.stderr


def test_the_sources_password_goes_to_no_other_broker(broker, watch, monkeypatch):
    broker.start()
    monkeypatch.setenv("FEWTAB_MQTT_USERNAME", "pump")
    monkeypatch.setenv("FEWTAB_MQTT_PASSWORD", "s3cret")
    monkeypatch.setenv("FEWTAB_PUBLISH_USERNAME", "reporter")
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.settimeout(60)
        publish = f"mqtt://127.0.0.1:{other.getsockname()[1]}/out"
        watch(f"{broker.url}/plant", "--state", broker.folder / "pump.fewtab", "--publish", publish)
        with other.accept()[0] as connection:
            greeting = connection.recv(4096)
    assert b"reporter" in greeting
    assert b"s3cret" not in greeting


@pytest.mark.parametrize(
    "messages",
    [
        lambda row: ["pump " + ",".join(f"{name}={value}" for name, value in row.items())],
        lambda row: [f"pump {name}={value}" for name, value in row.items()],
        lambda row: [json.dumps({"tag": name, "value": value}) for name, value in row.items()],
        lambda row: [json.dumps({"values": [{"id": name, "v": value} for name, value in row.items()]})],
    ],
)
def test_messages_that_name_their_values_make_a_row_for_each_reading(
    broker, listen, watch, monitor, pump, state, messages
):
    broker.start()
    monitor.save(state)
    client = listen("fewtab/pump/status")
    process = watch(f"{broker.url}/plant", "--state", state, "--heartbeat", 0.3)
    client.records.until(state="waiting")
    for row in pump.rows(20) + pump.rows(1, vibration=30):
        for message in messages(row):
            client.publish("plant", message, 1)
    (alarm,) = process.records.until(event="alarm")
    assert (alarm["row"], alarm["sensors"]) == (21, ["vibration"])


def test_binary_messages_are_reported_once(broker, listen, watch, state):
    broker.start()
    client = listen("fewtab/pump/status")
    process = watch(f"{broker.url}/spBv1.0/#", "--state", state, "--heartbeat", 0.3, stderr=subprocess.PIPE)
    client.records.until(state="waiting")
    for count in range(250):
        client.publish(f"spBv1.0/plant/DDATA/edge{count % 3}", b"\x08\x01\x18" + bytes([count]), 1)
    client.records.until(state="unreadable", malformed=250)
    process.terminate()
    assert process.stderr.read().count("Sparkplug B") == 1
