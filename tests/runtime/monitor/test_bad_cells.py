"""One bad cell costs one cell, and `normal` means watched."""

import json
import tracemalloc
from datetime import datetime

import numpy as np
import pytest

from fewtab import Monitor

BAD = ["ERR", "I/O Timeout", "unavailable", "inf", np.inf, -999, 65535]


def events(readings):
    return [event for reading in readings for event in reading.events]


@pytest.mark.parametrize("cell", BAD)
def test_the_other_sensors_are_still_watched(monitor, pump, cell):
    quiet = [monitor.update(row | {"flow": cell}) for row in pump.rows(30)]
    assert [(event["event"], event["sensors"]) for event in events(quiet)] == [("missing", ["flow"])]
    loud = [monitor.update(row | {"flow": cell}) for row in pump.rows(10, vibration=12)]
    assert (loud[-1].alarm, loud[-1].sensors) == (True, ["vibration"])


@pytest.mark.parametrize("at", [0, 3, 100])
@pytest.mark.parametrize("cell", BAD)
def test_learning_goes_on(pump, cell, at):
    rows, monitor = pump.rows(200), Monitor(learn=200)
    rows[at]["flow"] = cell
    learned = events(map(monitor.update, rows))[-1]
    assert (learned["event"], learned["rows"], learned["sensors"]) == ("learned", 200, list(rows[0]))
    assert list(map(monitor.update, pump.rows(20, flow=2)))[-1].sensors[0] == "flow"


def test_a_date_in_a_sensor_is_a_bad_cell(monitor, pump):
    assert monitor.update(pump.rows(1)[0] | {"flow": datetime(2025, 1, 1)}).events[0]["event"] == "missing"


def test_readings_without_any_sensor_are_soon_missing(fewtab, write_log, monitor, pump, state):
    monitor.save(state)
    rows = pump.rows(9, True) + [dict.fromkeys(row, "") | {"time": row["time"]} for row in pump.rows(3, True)]
    result = fewtab("watch", write_log(rows), "--state", state)
    assert [(record["event"], record["row"]) for record in result.records] == [("missing", 12)]
    assert "State: missing" in result.stderr


@pytest.mark.parametrize("cell", [-999, "ERR"])
def test_a_bad_only_when_cell_does_not_switch_the_machine_off(fewtab, write_log, pump, state, cell):
    Monitor(only_when={"on": 1}).fit(pump.rows(400, on=1)).save(state)
    rows = pump.rows(9, on=1) + [row | {"on": cell} for row in pump.rows(9, flow=50)]
    records = fewtab("watch", write_log(rows), "--state", state).records
    assert [record["event"] for record in records] == ["alarm", "unknown"]


def test_a_code_that_is_real_is_judged(pump):
    monitor = Monitor(real=-999).fit(pump.rows(400))
    assert monitor.update(pump.rows(1)[0] | {"flow": -999}).alarm


def test_a_bad_time_does_not_drop_the_reading(fewtab, write_log, pump, state):
    rows = pump.rows(250, True) + [row | {"time": "not set"} for row in pump.rows(10, True, vibration=12)]
    result = fewtab("watch", write_log(rows), "--state", state, "--learn", 200)
    assert [record["event"] for record in result.records] == ["learned", "alarm"]
    assert "Read 260 readings." in result.stderr


@pytest.mark.parametrize("label", ["Total", "Average:"])
def test_a_summary_row_is_no_reading(fewtab, write_log, pump, label):
    rows = [*pump.rows(250, True), pump.rows(1, True, flow=7000)[0] | {"time": label}]
    result = fewtab("watch", write_log(rows), "--dry-run", "--learn", 200)
    assert [record["event"] for record in result.records] == ["learned"]
    assert "line 252 sums up other rows" in result.stderr


@pytest.mark.parametrize("unset", [1, 2, 30])
def test_a_clock_that_is_set_after_boot_does_not_end_learning(pump, unset):
    rows, monitor = pump.rows(200, True), Monitor(learn="30m")
    for row in rows[:unset]:
        row["time"] = datetime(1970, 1, 1) + (row["time"] - datetime(2025, 1, 1))
    assert [monitor.update(row).state for row in rows].count("learning") in (181, 182, 183)


def test_a_sensor_that_first_appears_after_learning_gets_one_event(monitor, pump):
    (event,) = events(map(monitor.update, pump.rows(20, oil=50)))
    assert (event["event"], event["sensors"]) == ("unwatched", ["oil"])


def test_lines_that_are_all_skipped_are_an_event(watch, monitor, pump, state):
    monitor.save(state)
    process = watch("--state", state)
    process.send(pump.rows(5) + [{"other": 1}] * 3)
    assert "none of the monitor's columns" in process.records.until(event="unreadable")[-1]["cause"]
    process.send(pump.rows(1))
    process.records.until(event="cleared", was="unreadable")


def test_an_only_when_column_that_never_comes_is_an_event(watch, pump, state):
    Monitor(only_when={"on": 1}).fit(pump.rows(400, on=1)).save(state)
    process = watch("--state", state)
    process.send(pump.rows(3))
    assert process.records.until(event="unknown")[-1]["sensors"] == ["on"]


def test_rare_keys_take_little_memory_to_learn(fewtab, pump, state, tmp_path):
    rows = [row | {f"note{at}": 1.0 + at} for at, row in enumerate(pump.rows(410))]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    tracemalloc.start()
    learned = fewtab("watch", tmp_path / "log.jsonl", "--state", state).records[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert learned["sensors"] == list(pump.rows(1)[0])
    assert peak < 100e6


def test_the_largest_numbers_are_alarms_and_can_be_drawn(fewtab, write_log, pump, state, tmp_path):
    rows = pump.rows(420) + [row | {"flow": sign * 1.7e308} for sign in (1, -1) for row in pump.rows(20)]
    records = fewtab("watch", write_log(rows), "--state", state, "--plot", tmp_path / "run.png").records
    fewtab("inspect", state, "--json", "--plot", tmp_path / "trend.png")
    assert [record["sensors"][0] for record in records if record["event"] == "alarm"] == ["flow"]
    assert (tmp_path / "run.png").stat().st_size and (tmp_path / "trend.png").stat().st_size
