"""Many machines on a real mosquitto."""

import json
import re
import subprocess

import jinja2
import pytest

import fewtab as package
from benchmarks.monitor.mosquitto import PROGRAM
from fewtab.reading import LineReader
from fewtab.reading.json_lines import Bare
from fewtab.service.mqtt.cell_types import Typing

pytestmark = pytest.mark.skipif(not PROGRAM, reason="mosquitto is not installed (apt-get install mosquitto)")


@pytest.fixture
def folder(tmp_path, monitor):
    (tmp_path / "plant").mkdir()
    for name in ("a", "b"):
        monitor.save(tmp_path / "plant" / f"{name}.fewtab")
    return tmp_path / "plant"


def test_a_topic_level_names_the_machine_and_all_carry_on_after_a_kill(broker, listen, watch, pump, folder):
    broker.start()
    client, own = listen("fewtab/plant/b/#"), listen("fewtab/plant/status")
    arguments = f"{broker.url}/site/{{machine}}", "--state", folder, "--learn", 50, "--heartbeat", 0.2
    process = watch(*arguments)
    client.records.until(state="waiting")
    for row in pump.rows(60):
        for name in ("a", "b", "new one"):
            client.publish(f"site/{name}", json.dumps(row), 1)
        client.publish("site/noisy", b"\x08\x01\x18", 1)
    client.publish("site/b", json.dumps(pump.rows(1, vibration=30)[0]), 1)
    assert client.records.until(event="alarm")[-1].items() >= {"machine": "b", "row": 61}.items()
    own.records.until(machines={"normal": 2, "alarm": 1, "unreadable": 1})
    process.kill()
    own.records.until(state="offline")
    for name in ("a", "new one"):
        client.publish(f"site/{name}", json.dumps(pump.rows(1, flow=90)[0]), 1)
    process = watch(*arguments)
    process.records.until(machine="a", event="alarm")
    assert process.records.until(machine="new one", event="alarm")[-1]["row"] == 51  # saved as it learned
    process.terminate()
    client.records.until(state="stopped")
    own.records.until(state="stopped")


def test_each_machines_rows_are_assembled_from_its_own_topics(broker, listen, watch, pump, folder):
    broker.start()
    client = listen("fewtab/plant/status")
    process = watch(f"{broker.url}/site/{{machine}}/#", "--state", folder, "--every", 0.4, "--each")
    client.records.until(state="running")
    for name, value in pump.rows(1)[0].items():
        client.publish(f"site/a/{name}", str(value), 1)
        client.publish(f"site/b/{name}", str(value + 50 * (name == "current")), 1)
    records = process.records.until(machine="b", event="alarm")
    assert records[-1]["sensors"][0] == "current"
    assert {record["state"] for record in records if record["machine"] == "a"} == {"normal"}


@pytest.mark.parametrize(
    "message",
    [
        lambda rows: [json.dumps({"tags": {"machine": name}} | row) for name, row in rows.items()],
        lambda rows: [
            "\n".join(
                f"pump,machine={name} " + ",".join(f"{key}={value}" for key, value in row.items())
                for name, row in rows.items()
            )
        ],
    ],
)
def test_a_value_names_the_machine_and_is_no_wildcard(broker, listen, watch, monitor, pump, folder, message):
    broker.start()
    monitor.save(folder / "x%2F%23.fewtab")
    client = listen("fewtab/plant/x%2F%23/+")
    process = watch(f"{broker.url}/site", "--by", "machine", "--state", folder)
    client.records.until(state="waiting")
    for offset in [0] * 10 + [30]:
        for text in message({"a": pump.rows(1)[0], "x/#": pump.rows(1, vibration=offset)[0]}):
            client.publish("site", text, 1)
    assert client.records.until(event="alarm")[-1].items() >= {"machine": "x/#", "row": 11}.items()
    assert [record["event"] for record in process.records.until(event="alarm")] == ["alarm"]


def test_telegrafs_lines_make_a_row_for_each_interval(broker, listen, watch, pump, folder):
    """From OPC UA it sends a line for each node, and from Modbus one for each request."""
    broker.start()
    client = listen("fewtab/plant/status")
    process = watch(f"{broker.url}/site/{{machine}}", "--state", folder)
    client.records.until(state="running")
    for second, row in enumerate(pump.rows(10) + pump.rows(1, vibration=30), 1_750_000_000):
        fields = [f"{name}={value}" for name, value in row.items()]
        for field in fields:
            client.publish("site/a", f"opcua,machine=a {field} {second}000000000\n", 1)
        tags = "machine=b,name=plc,slave_id=1,type=holding_register"
        client.publish("site/b", f"modbus,{tags} {','.join(fields)} {second}000000000\n", 1)
    alarms = [process.records.get(timeout=30) for _ in "ab"]
    assert {(each["machine"], each["row"], *each["sensors"]) for each in alarms} == {
        (name, 11, "vibration") for name in "ab"
    }


def test_machines_that_a_wildcard_merges_are_pointed_out(broker, listen, watch, pump, state):
    broker.start()
    client = listen("fewtab/pump/status")
    process = watch(
        f"{broker.url}/site/+", "--state", state, "--every", 0.1, "--each", stderr=subprocess.PIPE
    )
    client.records.until(state="waiting")
    for row in pump.rows(5):
        for name in "ab":
            client.publish(f"site/{name}", json.dumps(row), 1)
        process.records.until(event="reading")
    process.terminate()
    assert "a, b have the same sensors" in process.stderr.read()


def test_home_assistant_finds_each_machine(broker, listen, watch, pump, folder, tmp_path):
    broker.start()
    target, rows = "{{ 7*7 }}' ñ", pump.rows(20)
    package.Regressor().fit(rows, {target: [row["flow"] for row in rows]}).save(tmp_path / "task")
    client = listen("fewtab/plant/b/status")
    watch(
        f"{broker.url}/site/{{machine}}",
        "--state",
        folder,
        "--home-assistant",
        "--predictor",
        tmp_path / "task",
    )
    waiting = client.records.until(state="waiting")[-1]
    client.publish("site/b", json.dumps(pump.rows(1, vibration=30)[0]), 1)
    alarm = client.records.until(state="alarm")[-1]
    retained = listen("homeassistant/#")
    entities = [retained.records.get(timeout=30) for _ in range(9)]
    assert all(
        re.fullmatch(r"homeassistant/(binary_)?sensor/[a-zA-Z0-9_-]+/config", t) for t in retained.topics
    )
    assert len({entity["unique_id"] for entity in entities}) == 9
    own = {entity["name"]: entity for entity in entities if entity["device"]["name"] == "b"}

    def shown(entity, status):
        return jinja2.Template(entity["value_template"], undefined=jinja2.StrictUndefined).render(
            value_json=status
        )

    assert {name: shown(entity, alarm) for name, entity in own.items()} == {
        "Alarm": "ON",
        "State": "alarm",
        "Score": str(alarm["score"]),
        "Sensors at fault": "vibration",
        target: str(alarm["predictions"][target]["value"]),
    }
    assert shown(own["Alarm"], waiting) == shown(own[target], {"state": "offline"}) == "None"
    will, status = own["Alarm"]["availability"]
    assert (will["topic"], status["topic"]) == ("fewtab/plant/status", own["Alarm"]["state_topic"])
    assert (shown(will, {"state": "offline"}), shown(status, alarm)) == ("offline", "online")


def test_the_short_cut_for_plain_cells_changes_no_cell():
    cells = [*map(Bare, ["1.5", "2", "-999", "1e999", "NaN", "", "true", "1.234"]), "ERR", "3 kW", "2,5", "7"]
    times = [
        "2025-03-01T08:00:00Z",
        "2025-03-01 08:00:01.25+02:00",
        "2025-13-45T00:00:00",
        "03/04/2025 10:00",
    ]
    messages = [{"time": time, "a": a, "b": b} for time in times for a in cells for b in cells[:4]]
    typing, reader = Typing(LineReader("MQTT", [-999])), LineReader("MQTT", [-999])
    assert list(map(typing.cells, messages)) == list(map(reader.typed, messages))
