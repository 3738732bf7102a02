"""The commands on logs and messages as plants write them. Each must find what the plain log gives."""

import json
import signal

import pytest

import fewtab as package
from fewtab.errors import InputError
from fewtab.reading import LineReader
from fewtab.service.mqtt.assembly import Assembler, shared_levels

HEADER = "Timestamp,TagName,Value,Quality\n"


@pytest.fixture
def rows(pump):
    return pump.rows(220, timed=True) + pump.rows(20, timed=True, vibration=100)


def records(rows):
    return [f"{row['time']},{tag},{row[tag]},192\n" for row in rows for tag in row if tag != "time"]


def table(rows, time="{0}", names="time", unit=""):
    sensors = [name for name in rows[0] if name != "time"]
    lines = [
        ",".join([time.format(row["time"]), *(f"{row[name]}{unit}" for name in sensors)]) for row in rows
    ]
    return "\n".join([",".join([names, *sensors]), *lines, ""])


FORMS = {
    "long": lambda rows: HEADER + "".join(records(rows)),
    "tag after tag": lambda rows: (
        HEADER + "".join(sorted(records(rows), key=lambda line: line.split(",")[1]))
    ),
    "newest first": lambda rows: table(rows[::-1]),
    "two columns": lambda rows: table(rows, "{:%d.%m.%Y,%T}", "Date,Time"),
    "five columns": lambda rows: table(rows, "{:%Y,%m,%d,%H,%M,%S}", "year,month,day,hour,minute,second"),
    "fixed times": lambda rows: table(rows, "2024-01-01 08:00,2026-01-01 08:00,{}", "a,b,c"),
    "units": lambda rows: table(rows, unit=" mV"),
}


def first_alarm(result):
    alarm = next(record for record in result.records if record["event"] == "alarm")
    return alarm["time"], alarm["sensors"]


@pytest.fixture
def save(tmp_path):
    def save(text, name="log.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", FORMS)
def test_a_replay_learns_for_a_span_and_finds_the_fault(fewtab, save, rows, form):
    result = fewtab("watch", save(FORMS[form](rows)), "--dry-run", "--learn", "30m")
    assert (result.records[0]["event"], result.records[0]["to"]) == ("learned", "2025-01-01T00:30:10")
    assert {*result.records[0]["sensors"]} == rows[0].keys() - {"time"}
    assert first_alarm(result) == (rows[220]["time"].isoformat(), ["vibration"])


@pytest.mark.parametrize("form", FORMS)
def test_a_history_prepares_a_state(fewtab, save, rows, state, form):
    fewtab("fit", save(FORMS[form](rows[:200])), "--monitor", "-o", state)
    learned = package.load(state).describe()["learned"]
    assert (learned["from"], learned["to"]) == ("2025-01-01T00:00:10", "2025-01-01T00:33:20")
    assert {*learned["sensors"]} == rows[0].keys() - {"time"}
    result = fewtab("watch", save(FORMS[form](rows[200:])), "--state", state)
    assert first_alarm(result) == (rows[220]["time"].isoformat(), ["vibration"])


def test_python_turns_a_history_over(rows):
    learned = package.Monitor().fit(rows[199::-1]).describe()["learned"]
    assert (learned["from"], learned["to"]) == ("2025-01-01T00:00:10", "2025-01-01T00:33:20")


@pytest.mark.parametrize("form", ["tag after tag", "newest first"])
def test_a_whole_log_may_come_through_a_pipe(watch, rows, form):
    process = watch("--dry-run", "--learn", 200)
    process.stdin.write(FORMS[form](rows))
    process.stdin.close()
    assert process.records.until(event="alarm")[-1]["row"] == 221


def test_a_pipe_that_stays_open_is_judged(watch, rows):
    process = watch("--dry-run", "--learn", 200)
    print(FORMS["long"](rows[:221]), end="", file=process.stdin, flush=True)
    assert process.records.until(event="alarm")[-1]["row"] == 221


def test_a_followed_log_is_judged_once_through_a_restart_and_a_rotation(watch, save, rows, state):
    start = f"{HEADER}{rows[0]['time']},setpoint,5,192\n"
    path, options = (
        save(start + "".join(records(rows[:210]))),
        ["--follow", "--each", "--learn", 200, "--state", state],
    )
    process = watch(path, *options)
    process.records.until(event="reading", row=210)
    process.send_signal(signal.SIGTERM)
    process.wait(30)
    path.write_text(start + "".join(records(rows[:215])))
    process = watch(path, *options)
    assert [record["row"] for record in process.records.until(row=215)] == [211, 212, 213, 214, 215]
    path.rename(path.with_suffix(".csv.1"))
    save(HEADER + "".join(records(rows[215:222])))
    seen = process.records.until(event="alarm")
    assert (seen[-1]["row"], {record["event"] for record in seen}) == (221, {"reading", "alarm"})


def test_a_log_that_grows_at_the_top_cannot_be_followed(fewtab, save, rows):
    result = fewtab("watch", save(FORMS["newest first"](rows)), "--dry-run", "--follow", status=2)
    assert "newest row first" in result.stderr


def test_doubt_stops_a_monitor(fewtab, save, rows, state):
    path = save(
        "time,line,heat\n" + "".join(f"{row['time']},{at},{row['flow']}\n" for row in rows for at in "AB")
    )
    assert "--tags 'line'" in fewtab("watch", path, "--dry-run", status=2).stderr
    assert "--tags 'line'" in fewtab("fit", path, "--monitor", "-o", state, status=2).stderr
    assert fewtab("watch", path, "--dry-run", "--learn", 99, "--tags", "line").records[0]["sensors"] == [
        "A",
        "B",
    ]


def test_a_state_that_learned_the_rows_as_they_are_still_reads_them(fewtab, save, rows, state):
    path = save(FORMS["long"](rows))
    fewtab("fit", path, "--monitor", "--tags", "none", "-o", state)
    assert "Read 1,200 readings" in fewtab("watch", path, "--state", state).stderr


@pytest.mark.parametrize("learn", [["watch", "--learn", 200, "--state"], ["fit", "--monitor", "-o"]])
def test_a_state_keeps_its_units(fewtab, save, rows, state, learn):
    fewtab(learn[0], save(table(rows[:200], unit=" mV")), *learn[1:], state)
    in_volts = [{name: cell if name == "time" else cell / 1000 for name, cell in row.items()} for row in rows]
    result = fewtab("watch", save(table(in_volts[200:], unit=" V")), "--state", state)
    assert first_alarm(result) == (rows[220]["time"].isoformat(), ["vibration"])


def test_a_state_that_learned_bare_numbers_takes_no_unit(fewtab, save, rows, state):
    fewtab("watch", save(table(rows[:200])), "--learn", "150", "--state", state)
    result = fewtab("watch", save(table(rows[200:220], unit=" kV"), "later.csv"), "--state", state)
    assert "kV" in str(result.records)


def test_serial_dates_that_turn_into_times_are_no_silence(rows):
    cells = [{name: cell for name, cell in row.items() if name != "time"} for row in rows[:220]]
    monitor = package.Monitor(learn=150)
    times = [*(45730 + at / 1440 for at in range(200)), *(1741922400 + 60 * at for at in range(19)), 1.8e9]
    events = [
        event for row, time in zip(cells, times, strict=True) for event in monitor.update(row, time).events
    ]
    assert [event["row"] for event in events if event["event"] == "silence"] == [220]


def row_after(topics, *messages, now=0):
    assembler = Assembler(LineReader("MQTT"), shared_levels([topics]), 10)
    for topic, payload in messages:
        for part in assembler.read(
            topic, payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        ):
            assembler.hold(part, 0)
    return assembler.row(now)


@pytest.mark.parametrize(
    "payloads, cells",
    [
        ([b"m,host=a flow=1.5,n=2i 1740787200"], {"time": 1740787200, "flow": 1.5, "n": 2}),
        ([b"m,id=a flow=1\nm,id=b flow=2"], {"m.a.flow": 1, "m.b.flow": 2}),
        ([b"T=20.5;H=50\0"], {"T": 20.5, "H": 50}),
        ([b"<T=20.5,H=50>"], {"T": 20.5, "H": 50}),
        ([b"Mar 14 06:00:00 gw pump[12]: T=20.5 H=50"], {"T": 20.5, "H": 50}),
        ([[{"type": "a", "v": 1}, {"type": "b", "v": 2}], [{"type": "b", "v": 3}]], {"a": 1, "b": 3}),
        ([[{"addr": 7, "v": 1}, {"addr": 8, "v": 2}], [{"addr": 8, "v": 3}]], {"7": 1, "8": 3}),
        (
            [
                [{"id": "a", "v": 1, "raw": 10}, {"id": "b", "v": 2, "raw": 20}],
                [{"id": "b", "v": 3, "raw": 30}],
            ],
            {"a.v": 1, "a.raw": 10, "b.v": 3, "b.raw": 30},
        ),
        ([{"mode": "auto", "value": 1}, {"mode": "hand", "value": 2}], {"mode": "hand", "pump": 2}),
        ([b"985 W", b"1.02 kW"], {"pump": 1020}),
        ([b"30.5,7.1,55"], {"pump.0": 30.5, "pump.1": 7.1, "pump.2": 55}),
        ([b"Error: no answer"], {"pump": "Error: no answer"}),
        ([{"value": 1, "quality": 192}], {"pump": 1}),
        ([{"value": 1, "quality": 192}, {"value": 0, "quality": 24}], {"pump": None}),
        ([{"V": 230, "Q": 12, "I": 3}], {"V": 230, "Q": 12, "I": 3}),
        ([{"tag": "a", "value": 1}], {"tag": "a", "pump": 1}),
        ([{"tag": "a", "value": 1}, {"tag": "b", "value": 2}], {"a": 1, "b": 2}),
        (
            [[{"id": "a", "v": 1}, {"id": "b", "v": 2}], [{"id": "b", "v": 0, "q": False}]],
            {"a": 1, "b": None},
        ),
    ],
)
def test_payloads(payloads, cells):
    assert row_after("pump", *(("pump", payload) for payload in payloads)) == cells


def test_a_tag_that_was_in_every_message_is_missing_before_it_is_held():
    assembler, seen = Assembler(LineReader("MQTT"), 1, 10), []
    for row in range(34):
        message = [{"id": tag, "v": row} for tag in ("ab" if row < 30 else "b")]
        assembler.hold(*assembler.read("pump", json.dumps(message).encode()), 0)
        seen.append(assembler.row(0)["a"])
    assert seen == [*range(30), None, None, None, 29]


def test_a_change_is_held_past_the_age_of_other_values():
    messages = ("plant/motor", [{"id": "on", "v": True}]), ("plant/flow", 30)
    assert row_after("plant/#", *messages, now=3600) == {"motor.on": True}


@pytest.mark.parametrize(
    "topic, payload, cause",
    [
        ("spBv1.0/plant/DDATA/edge/pump", b"\x08\x80\xd4\x12\x0f\n\x04flow", "Sparkplug B"),
        ("pump", b"\xa1\x64flow\xfa\x41\xf4\x00\x01", "binary"),
        ("pump", b"H\xe1\xf4A", "binary"),
        ("pump", b"CJDY2aXZMhIRCgRmbG93GJDY2aXZMiAJZc3M9EE=", "Base64"),
        ("pump", b"<flow>30</flow>", "XML"),
    ],
)
def test_a_payload_that_cannot_be_read_says_why(topic, payload, cause):
    with pytest.raises(InputError, match=cause):
        row_after("#", (topic, payload))


def test_a_long_table_from_python_is_not_taken_for_one_sensor(rows):
    long = [
        {"time": row["time"], "tag": tag, "value": row[tag]} for row in rows for tag in row if tag != "time"
    ]
    with pytest.raises(InputError, match="a row for each sensor and time, named in 'tag'"):
        package.Monitor().fit(long)
    assert package.Monitor(use="value").fit(long).describe()["learned"]["sensors"] == ["value"]


def test_sensors_that_are_only_named_like_tags_or_labels_are_watched(rows):
    for names in (("signal", "value"), ("failure %", "flow")):
        table = [dict(zip(names, (row["pressure"], row["flow"]), strict=True)) for row in rows]
        assert package.Monitor().fit(table).describe()["learned"]["sensors"] == list(names)
