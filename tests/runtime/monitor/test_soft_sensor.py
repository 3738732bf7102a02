"""A saved predictor in `fewtab watch`, and lab values that come while it runs."""

import json
import os
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

import fewtab as package
from benchmarks.monitor.mosquitto import PROGRAM
from fewtab.service.soft import past

SENSORS = ["flow", "vibration"]


def sensors(rows):
    return [{name: row[name] for name in SENSORS} for row in rows]


def viscosity(rows):
    return [round(10 * row["flow"] + row["vibration"] ** 2, 2) for row in rows]


def as_json(rows):
    return [row | {"time": str(row["time"])} for row in rows]


@pytest.fixture
def task(tmp_path, new_pump):
    rows = new_pump(1).rows(6)
    package.Regressor().fit(sensors(rows), {"viscosity": viscosity(rows)}).save(tmp_path / "task.fewtab")
    return tmp_path / "task.fewtab"


def expected(task, query, labelled=(), values=()):
    regressor = package.load(task)
    if labelled:
        regressor.partial_fit(sensors(labelled), {"viscosity": values})
    return pytest.approx(np.ravel(regressor.predict_with_interval(sensors([query]))).tolist())


def answer(record):
    return [record[key] for key in ("value", "low", "high")]


def of_kind(records, kind):
    return [record for record in records if record["event"] == kind]


def test_each_reading_gets_a_prediction_beside_the_monitor(fewtab, write_log, pump, task):
    rows = pump.rows(60, True) + pump.rows(3, True, vibration=90)
    rows[1]["flow"], rows[2]["flow"] = "ERR", -999
    records = fewtab("watch", write_log(rows), "--predictor", task, "--dry-run", "--learn", 50).records
    predictions = of_kind(records, "prediction")
    assert [(each["row"], each["for"]) for each in predictions] == [
        (at, row["time"].isoformat()) for at, row in enumerate(rows, 1)
    ]
    assert answer(predictions[0]) == expected(task, rows[0])
    for at in (1, 2):
        assert predictions[at]["missing"] == ["flow"]
        assert answer(predictions[at]) == expected(task, rows[at] | {"flow": None})
    assert (predictions[-1]["state"], predictions[-1]["far_outside"][-1]) == ("alarm", "vibration")


def test_a_classifier_predicts_without_a_monitor(fewtab, write_log, pump, tmp_path):
    package.Classifier().fit({"flow": [20, 21, 40, 41]}, {"grade": ["A", "A", "B", "B"]}).save(
        tmp_path / "task"
    )
    log = write_log(pump.rows(450, flow=-10) + pump.rows(1, flow=10))
    records = fewtab("watch", log, "--predictor", tmp_path / "task", "--predict-only", "--dry-run").records
    assert [record["value"] for record in records] == ["A"] * 450 + ["B"]
    assert records[-1]["probabilities"]["B"] > 0.5


def test_predictors_of_several_targets_and_of_classes_take_lab_values(fewtab, write_log, pump, tmp_path):
    rows = [row | {"recipe": "ABC"[at % 3]} for at, row in enumerate(pump.rows(20, True))]
    fitted = [
        row | {"ph": row["flow"] / 4, "brix": row["current"], "good": row["flow"] > 30} for row in rows[:9]
    ]
    fitted[0]["good"], fitted[1]["good"], arguments = True, False, ["--dry-run", "--predict-only"]
    for targets in ("ph,brix", "good"):
        task, columns = tmp_path / f"{targets}.fewtab", ("--use", "flow,current,recipe")
        fewtab("fit", write_log(fitted), "--target", targets, *columns, "-o", task)
        arguments += "--predictor", task
    samples = [{"ph": 7.5, "brix": "", "good": "yes"}, {"ph": "<3", "brix": 12, "good": ""}]
    lab = write_log([{"time": rows[12 + at]["time"]} | each for at, each in enumerate(samples)], "lab.csv")
    result = fewtab("watch", write_log(rows), "--lab", lab, *arguments)
    assert [(each["target"], each["result"]) for each in of_kind(result.records, "lab")] == [
        ("ph", "taken"),
        ("good", "taken"),
        ("brix", "taken"),
    ]
    assert "'<3' is not a number" in result.stderr
    assert [each["target"] for each in result.records[-3:]] == ["ph", "brix", "good"]
    assert len(result.records[-1]["probabilities"]) == 2


@pytest.mark.parametrize("delay", [0, 45])
def test_a_lab_value_meets_its_reading_and_counts_from_its_own_time(
    fewtab, write_log, pump, task, state, monkeypatch, delay
):
    monkeypatch.setattr(package, "load", lambda *given, load=package.load: with_delay(load(*given), delay))
    rows, before = pump.rows(40, True), task.read_bytes()
    sampled, paired = rows[20]["time"] + timedelta(seconds=3), rows[15 + (delay == 0) * 5]
    lab = write_log(
        [{"sampled": sampled, "Viscosity": 900}, {"sampled": datetime(2024, 1, 1), "Viscosity": 1}], "lab.csv"
    )
    result = fewtab(
        "watch", write_log(rows), "--predictor", task, "--lab", lab, "--state", state, "--predict-only"
    )
    predictions, (taken,) = of_kind(result.records, "prediction"), of_kind(result.records, "lab")[-1:]
    assert (taken["result"], taken["reading"]) == ("taken", paired["time"].isoformat())
    assert "viscosity=1.0 at 2024-01-01T00:00:00 is refused" in result.stderr
    assert predictions[20]["for"] == (rows[20]["time"] + timedelta(seconds=delay)).isoformat()
    assert answer(predictions[20]) == expected(task, rows[20])
    assert answer(predictions[22]) == expected(task, rows[22], [paired], [900])
    assert task.read_bytes() == before


def with_delay(loaded, delay):
    loaded.delay_ = float(delay)
    return loaded


def test_lab_values_and_the_readings_that_they_need_survive_a_kill(fewtab, watch, pump, task, state):
    arguments, rows = ("--predictor", task, "--state", state, "--silence", "1h"), pump.rows(40, True)
    process = watch(*arguments)
    process.send(as_json(rows[:30]))
    process.records.until(row=30)
    assert "is taken" in fewtab("teach", state, "--lab", "viscosity=9000", "--at", rows[5]["time"]).stderr
    assert "replaces" in fewtab("teach", state, "--lab", "viscosity=900", "--at", rows[5]["time"]).stderr
    assert (
        "is kept until" in fewtab("teach", state, "--lab", "viscosity=650", "--at", rows[32]["time"]).stderr
    )
    for value, at, message in [
        ("viscosity=high", rows[6]["time"], "not a number"),
        ("viscosity=-999", rows[6]["time"], "no reading"),
        ("viscosty=700", rows[6]["time"], "Closest: 'viscosity'"),
        ("viscosity=700", "2024-01-01", "No reading is kept"),
    ]:
        assert message in fewtab("teach", state, "--lab", value, "--at", at, status=2).stderr
    fewtab("teach", state, "--lab", "viscosity=1")
    assert "taken back" in fewtab("teach", state, "--lab", "viscosity=", "--at", rows[29]["time"]).stderr
    process.send(as_json(rows[30:31]))
    assert answer(process.records.until(event="prediction")[-1]) == expected(task, rows[30], [rows[5]], [900])
    process.kill()
    process.wait()
    fewtab("teach", state, "--lab", "viscosity=750", "--at", rows[30]["time"])
    process = watch(*arguments)
    process.send(as_json(rows[31:]))
    last = process.records.until(event="prediction", time=rows[-1]["time"].isoformat())[-1]
    assert answer(last) == expected(task, rows[-1], [rows[5], rows[30], rows[32]], [900, 750, 650])


@pytest.mark.parametrize("readings_are_local", [False, True])
def test_local_times_and_utc_are_matched(watch, write_log, pump, task, state, readings_are_local):
    zone, now = timezone(timedelta(hours=5)), datetime.now(UTC).replace(microsecond=0)
    times = [now - timedelta(seconds=10 * ago) for ago in range(20, 0, -1)]
    local, utc = [f"{each.astimezone(zone):%F %T}" for each in times], [f"{each:%FT%TZ}" for each in times]
    readings, samples = (local, utc) if readings_are_local else (utc, local)
    lab = write_log([{"time": "2025-01-01 00:00:00", "viscosity": ""}], "lab.csv")
    process = watch("--predictor", task, "--state", state, "--lab", lab, env=os.environ | {"TZ": "XXX-5"})
    process.send([row | {"time": time} for row, time in zip(pump.rows(20), readings, strict=True)])
    process.records.until(row=20)
    write_log([{"time": samples[3], "viscosity": 900}], "lab.csv", "a")
    assert process.records.until(event="lab")[-1]["reading"] == readings[3][:19].replace(" ", "T")


@pytest.mark.parametrize("follow", [[], ["--follow"]])
def test_old_local_readings_are_not_taken_for_utc(watch, write_log, pump, task, state, follow):
    now = datetime.now(timezone(timedelta(hours=1))).replace(microsecond=0, tzinfo=None)
    rows = [row | {"time": now - timedelta(minutes=150 - at)} for at, row in enumerate(pump.rows(150))]
    lab = write_log([{"time": rows[130]["time"], "viscosity": 900}], "lab.csv")
    arguments = write_log(rows), *follow, "--predictor", task, "--state", state, "--lab", lab
    process = watch(*arguments, env=os.environ | {"TZ": "XXX-1"})
    assert process.records.until(event="lab")[-1]["reading"] == rows[130]["time"].isoformat()


def test_live_predictions_are_those_of_predict_across_gaps(fewtab, write_log, pump, tmp_path):
    rows, task = pump.rows(60, True), tmp_path / "task.fewtab"
    samples = [{"time": rows[at + 2]["time"], "viscosity": rows[at]["flow"] / 3} for at in range(5, 55, 4)]
    for at in (21, 25, *range(30, 38)):
        rows[at]["flow"] = ""
    log, lab = write_log(rows), write_log(samples, "lab.csv")
    fewtab("fit", lab, log, "--target", "viscosity", "--delay", "20s", "-o", task)
    offline = [each["viscosity"] for each in fewtab("predict", task, log, "--json").records]
    live = fewtab("watch", log, "--predictor", task, "--lab", lab, "--dry-run").records
    assert not of_kind(live, "lab")
    predictions = of_kind(live, "prediction")
    assert [each["value"] for each in predictions[:-2]] == pytest.approx(offline[2:])
    assert [at for at, each in enumerate(predictions) if "missing" in each] == list(range(33, 38))


def test_a_new_state_does_not_look_ahead_in_the_readings_of_a_removed_one(
    fewtab, write_log, pump, task, state
):
    rows = pump.rows(20, True)
    lab = write_log([{"time": rows[10]["time"], "viscosity": 900}], "lab.csv")
    arguments = "watch", write_log(rows), "--predictor", task, "--lab", lab, "--state", state
    first = fewtab(*arguments).records
    state.unlink()
    assert fewtab(*arguments).records == first


def test_a_value_that_cannot_be_learned_stops_nothing(fewtab, write_log, pump, task, state):
    rows = pump.rows(20, True)

    def run(most, *values):
        regressor = package.Regressor(bounds=(0, most))
        regressor.fit(sensors(rows[:6]), {"viscosity": viscosity(rows[:6])}).save(task)
        lab = write_log([{"time": rows[10]["time"], "viscosity": value} for value in values], "lab.csv")
        return fewtab("watch", write_log(rows), "--predictor", task, "--lab", lab, "--state", state)

    assert [each["value"] for each in of_kind(run(2000, 800, 1500).records, "lab")] == [1500]
    assert not of_kind(run(2000, 800, 1500).records, "lab")
    mistyped = run(2000, 15000)
    assert "is refused" in mistyped.stderr
    assert answer(mistyped.records[-1]) == expected(task, rows[-1], [rows[10]], [1500])
    assert answer(run(1000, 1500).records[-1]) == expected(task, rows[-1])


@pytest.mark.parametrize(
    ("hours", "sampled", "outcome"),
    [(1, "2025-01-02", "refused"), (1, "2025-01-02 00:00", "taken"), (24, "2025-01-02", "taken")],
)
def test_a_date_alone_needs_a_daily_log(fewtab, write_log, pump, task, hours, sampled, outcome):
    times = [datetime(2025, 1, 1) + timedelta(hours=at * hours) for at in range(30)]
    log = write_log([row | {"time": time} for row, time in zip(pump.rows(30), times, strict=True)])
    lab = write_log([{"time": sampled, "viscosity": 900}], "lab.csv")
    result = fewtab("watch", log, "--predictor", task, "--lab", lab, "--dry-run")
    assert [each["result"] for each in of_kind(result.records, "lab")] == [outcome]


def test_a_lab_file_is_followed_and_no_value_counts_twice(fewtab, watch, write_log, pump, state, tmp_path):
    rows, task = [{"machine": "a"} | row for row in pump.rows(30, True)], tmp_path / "task.fewtab"
    package.Regressor().fit(sensors(rows[:6]), {"viscosity": viscosity(rows[:6])}).save(task)
    samples = [{"machine": "a", "time": row["time"], "viscosity": viscosity([row])[0]} for row in rows]
    log, lab = write_log(rows[:20]), write_log(samples[:6], "lab.csv")
    arguments = (
        log,
        "--follow",
        "--by",
        "machine",
        "--state",
        tmp_path / "plant",
        "--predictor",
        task,
        "--lab",
        lab,
    )
    process = watch(*arguments)
    assert not of_kind(process.records.until(row=20), "lab")
    write_log([samples[10], samples[11] | {"machine": "b"}], "lab.csv", "a")
    process.records.until(event="lab", result="taken")
    process.kill()
    process.wait()
    write_log(rows[20:], mode="a")
    last = watch(*arguments).records.until(event="prediction", row=30)[-1]
    assert answer(last) == expected(task, rows[-1], [rows[10]], [samples[10]["viscosity"]])


@pytest.mark.skipif(not PROGRAM, reason="mosquitto is not installed")
def test_predictions_and_lab_values_travel_by_mqtt(broker, listen, watch, pump, task, tmp_path):
    broker.start()
    (config := tmp_path / "plant.toml").write_text(
        'lab-topic = "lab/{machine}"\nmachines.a.predictor = "task.fewtab"'
    )
    client, rows = listen("fewtab/plant/a/#"), pump.rows(12, True)
    watch(f"{broker.url}/site/{{machine}}", "--state", tmp_path / "plant", "--config", config)
    client.records.until(state="waiting")
    for row in as_json(rows[:11]):
        client.publish("site/a", json.dumps(row), 1)
    client.publish("lab/a", json.dumps({"viscosity": 900, "time": f"{rows[3]['time'].isoformat()}Z"}), 1)
    client.publish("lab/a", "650", 1)
    client.records.until(event="lab", value=650)
    client.publish("site/a", json.dumps(as_json(rows)[11]), 1)
    last = client.records.until(event="prediction", row=12)[-1]
    assert answer(last) == expected(task, rows[11], [rows[3], rows[10]], [900, 650])


def test_the_past_is_bounded_and_outlives_a_torn_line(tmp_path, monkeypatch):
    monkeypatch.setattr(past, "FILE_BYTES", 1600)
    kept = past.Past(tmp_path / "past")
    for second in range(1, 1000):
        kept.add(second, {"flow": second / 2})
    with (tmp_path / "past").open("ab") as file:
        file.write(b'\n1000\t{"fl')
    kept = past.Past(tmp_path / "past")
    assert kept.latest == 999
    kept.add(1001, {"flow": 0})
    assert list(kept.readings([5, 950.5, 1000, 1001])) == [
        None,
        (950, {"flow": 475}),
        (999, {"flow": 499.5}),
        (1001, {"flow": 0}),
    ]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 3300


def test_bad_requests_are_refused(fewtab, write_log, monitor, pump, task, state):
    monitor.save(state)
    log, before = write_log(pump.rows(9, True)), task.read_bytes()
    for arguments, message in [
        ([log, "--state", task], "as --predictor"),
        ([log, "--dry-run", "--predictor", state], "holds a Monitor"),
        ([log, "--dry-run", "--predictor", task, "--predictor", task], "same target"),
        ([log, "--dry-run", "--lab", log], "without --predictor"),
        (
            [write_log([{"flw": 1, "vibration": 2}] * 9, "other.csv"), "--dry-run", "--predictor", task],
            "Closest: 'flw'",
        ),
        (
            [log, "--dry-run", "--predictor", task, "--lab", write_log([{"viscosity": 1}], "a.csv")],
            "no column of times",
        ),
        ([log, "--dry-run", "--predictor", task, "--lab", log], "no column 'viscosity'"),
    ]:
        assert message in fewtab("watch", *arguments, status=2).stderr
    assert "no predictor" in fewtab("teach", state, "--lab", "viscosity=1", status=2).stderr
    assert task.read_bytes() == before
