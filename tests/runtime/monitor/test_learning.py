import pickle
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewtab
from fewtab import Monitor
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.monitor.events import HISTORY

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(("learn", "rows"), [(120, 120), ("20m", 121), (timedelta(hours=0.5), 181)])
def test_it_learns_from_the_first_readings_and_says_what(pump, learn, rows):
    monitor = Monitor(learn=learn)
    readings = list(map(monitor.update, pump.rows(200, timed=True, valve=1.0)))
    assert [reading.state for reading in readings] == ["learning"] * rows + ["normal"] * (200 - rows)
    (learned,) = readings[rows - 1].events
    assert (learned["rows"], learned["from"], learned["constant"]) == (rows, "2025-01-01T00:00:10", ["valve"])


def test_a_stream_teaches_it_the_same_as_fit(pump):
    rows = pump.rows(150)
    streamed = Monitor(learn=100)
    scores = [streamed.update(list(row.values())).score for row in rows][100:]
    fitted = Monitor().fit(pd.DataFrame(rows[:100]))
    assert [fitted.update(row).score for _, row in pd.DataFrame(rows[100:]).iterrows()] == pytest.approx(
        scores
    )


def test_a_long_span_is_learned_in_bounded_memory(pump, monkeypatch):
    monkeypatch.setattr("fewtab.monitor.rows.MOST_ROWS", 1024)
    monitor = Monitor(learn="11h")
    for row in pump.rows(4000, timed=True):
        monitor.update(row)
        assert len(monitor.learner.rows) <= 1200
    assert monitor.state == "normal"
    assert monitor.describe()["learned"]["to"] > "2025-01-01T09"


def test_rows_labelled_faulty_are_left_out(pump):
    rows = pump.rows(200) + pump.rows(100, vibration=6) + pump.rows(200)
    monitor = Monitor().fit(rows, ["ok"] * 200 + ["rattle"] * 100 + ["ok"] * 200)
    assert list(map(monitor.update, pump.rows(10, vibration=6)))[-1].alarm


def test_clocks_and_counters_are_no_sensors(pump):
    monitor = Monitor().fit(pump.rows(100, ts=1.7e12 + 1000 * np.arange(100), seq=np.arange(100)))
    learned = monitor.describe()["learned"]
    assert (set(learned["left_out"]), learned["from"]) == ({"ts", "seq"}, "2023-11-14T22:13:20")


def test_a_meter_that_only_rises_is_no_sensor(pump):
    flow = pump.rng.uniform(size=100)
    monitor = Monitor().fit(pump.rows(100, meter_kWh=flow.cumsum(), total_flow=flow))
    assert set(monitor.describe()["learned"]["left_out"]) == {"meter_kWh"}


def test_words_that_the_settings_allow_are_no_errors_while_learning(pump):
    rows = [
        row | dict.fromkeys(["gear", "note"], [1, 2, "N"][at // 10 % 3])
        for at, row in enumerate(pump.rows(99))
    ]
    rows[50]["flow"], rows[60]["flow"] = "err", ""
    monitor = Monitor(learn=90, missing="ERR", categorical="gear", ignore="note")
    assert list(map(monitor.update, rows))[-1].state == "normal"
    assert monitor.describe()["learned"]["rows"] == 90


@pytest.mark.parametrize("shape", [(5, 1), (5, 40), (60, 3)])
def test_small_and_gappy_tables_give_finite_scores(shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape)
    x[:, 1:][rng.random(x[:, 1:].shape) < 0.3] = np.nan
    monitor = Monitor().fit(np.c_[x, x[:, 0], np.ones(len(x))])
    for row in [np.r_[x[0], x[0, 0], 1], np.full(shape[1] + 2, np.nan)]:
        reading = monitor.update(row)
        assert np.isfinite(reading.score)
        assert not reading.alarm
    assert monitor.update(np.full(shape[1] + 2, 1e6)).alarm


@pytest.mark.parametrize(
    ("settings", "extra", "message"),
    [
        ({"context": "outside"}, {}, "no column 'outside'"),
        ({"only_when": {"on": 1}}, {"on": 0}, "0 healthy row"),
        ({"tolerance": 0}, {}, "positive number"),
        ({"limits": {"oil": (0, 1)}}, {}, "no column 'oil'"),
        ({"limits": {"flow": (2, 1)}}, {}, "lowest and the highest"),
        ({"limits": {"flow": 85}}, {}, "lowest and the highest"),
        ({"only_when": {"flow": ">high"}}, {}, "not a number"),
        ({"model": "paper"}, {}, "no 'monitor' capability"),
        ({}, {"anomaly": 0}, "answer key"),
    ],
)
def test_bad_settings_are_refused(pump, settings, extra, message):
    with pytest.raises(InputError, match=message):
        Monitor(**settings).fit(pump.rows(50, **extra))


def test_an_answer_key_is_refused_before_any_learning(pump):
    with pytest.raises(InputError, match="answer key"):
        Monitor(learn="7d").update(pump.rows(1, fault=0)[0])


@pytest.mark.parametrize("rows", [20, 100])
def test_a_refused_reading_leaves_no_trace(pump, rows):
    monitor = Monitor(learn=50)
    for row in pump.rows(rows):
        monitor.update(row)
    before = pickle.dumps(monitor)
    with pytest.raises(InputError, match="list"):
        monitor.update(row | {"flow": [1, 2]})
    assert pickle.dumps(monitor) == before


@pytest.mark.parametrize("stop", [50, 130, 180, 260, 520, 700])
def test_a_saved_monitor_carries_on_exactly(pump, tmp_path, stop):
    rows = [*pump.rows(150, True), *pump.rows(60, True, flow=2), *pump.rows(700, True)]
    monitor = Monitor(learn=100)
    for row in rows[:stop]:
        monitor.update(row)
    monitor.save(tmp_path / "pump.fewtab")
    copies = fewtab.load(tmp_path / "pump.fewtab"), pickle.loads(pickle.dumps(monitor))
    for row in rows[stop:]:
        assert monitor.update(row) == copies[0].update(row) == copies[1].update(row)


@pytest.mark.filterwarnings("ignore::fewtab.identity.Notice")
def test_a_state_of_the_first_release_opens(pump):
    """It learned `Pump`, and was taught vibration + 8 as 'rattle' and pressure + 3 as normal."""
    monitor = fewtab.load(STORED / "monitor-1.fewtab")
    assert not any(monitor.update(row).alarm for row in pump.rows(30) + pump.rows(30, pressure=3))
    assert list(map(monitor.update, pump.rows(30) + pump.rows(30, vibration=8)))[-1].fault == "rattle"


def test_a_released_state_keeps_its_alarm_its_lessons_and_the_services_progress(pump):
    """It learned `Pump` with its own bundle, was taught pressure + 2, and is in alarm on vibration + 9."""
    with pytest.warns(Notice, match="from fewtab 0.1.0"):
        monitor = fewtab.load(STORED / "monitor-1-in-alarm.fewtab")
    assert (monitor.context, monitor.only_when, monitor.tolerance) == (["current"], {"on": 1}, 1.1)
    assert monitor.attached == {
        "bookmark": {"line": 111, "bytes": 900, "head": 12345},
        "unsent": [{"event": "alarm", "id": 2}],
    }
    assert [event["kind"] for event in monitor.describe()["events"]] == ["alarm", "alarm", "unfamiliar"]
    readings = list(map(monitor.update, pump.rows(20, on=1, vibration=9)))
    assert all(reading.alarm for reading in readings)
    assert "alarm" not in [event["event"] for reading in readings for event in reading.events]
    assert (
        list(map(monitor.update, pump.rows(100, on=1) + pump.rows(30, on=1, pressure=2)))[-1].fault == "leak"
    )


@pytest.mark.filterwarnings("ignore::fewtab.identity.Notice")
def test_a_released_state_that_was_still_learning_carries_on(pump):
    monitor = fewtab.load(STORED / "monitor-1-learning.fewtab")
    assert [monitor.update(row).state for row in pump.rows(45)] == ["learning"] * 40 + ["normal"] * 5


@pytest.mark.filterwarnings("ignore::fewtab.identity.Notice")
def test_a_state_of_version_2_opens(pump):
    """It learned `Pump` and went on learning, with a limit on flow, and had the same two lessons."""
    monitor = fewtab.load(STORED / "monitor-2.fewtab")
    assert monitor.describe()["learned"]["rows_since"] > 0
    assert len(monitor.judge.trend.points()[0]) > 50
    assert not any(monitor.update(row).alarm for row in pump.rows(30) + pump.rows(30, pressure=3))
    assert list(map(monitor.update, pump.rows(30) + pump.rows(30, vibration=8)))[-1].fault == "rattle"
    assert monitor.update(pump.rows(1, flow=20)[0]).cause == "limit"


def test_a_released_few_shot_bundle_is_still_accepted(pump):
    with pytest.warns(Notice, match="shipped 'monitor' watches"):
        monitor = Monitor("default").fit(pump.rows(400))
    assert list(map(monitor.update, pump.rows(20, vibration=8)))[-1].sensors == ["vibration"]


def test_the_state_stops_growing(pump, monkeypatch):
    monkeypatch.setattr("fewtab.monitor.rows.MOST_ROWS", 1024)
    monitor, sizes = Monitor().fit(pump.rows(400)), []
    for _ in range(6):
        for row in pump.rows(2000):
            monitor.update(row)
        sizes.append(len(pickle.dumps(monitor)))
    assert max(sizes[3:]) < 1.3 * max(sizes[:3])


def test_the_history_is_bounded_and_keeps_alarms_over_routine_events(pump):
    monitor = Monitor(only_when={"on": 1}).fit(pump.rows(400, on=1))
    for row in pump.rows(5, on=1, flow=9) + pump.rows(600, on=np.arange(600) % 2):
        monitor.update(row)
    history = monitor.describe()["events"]
    assert (len(history), history[0]["kind"]) == (HISTORY, "alarm")
    assert history[-1]["id"] > 300
