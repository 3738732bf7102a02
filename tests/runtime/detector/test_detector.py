"""What a detector catches, whom it blames and what it refuses."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fewtab import Detector, Monitor, load
from fewtab.errors import InputError
from fewtab.evaluation.detectors import auroc
from fewtab.identity import Notice
from fewtab.sensors.roles import is_faulty


def shifted(rows, **shifts):
    return rows | {name: rows[name] + shift for name, shift in shifts.items()}


def joined(*tables):
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def blamed(explanation):
    return [
        [explanation.sensors[at] for at in explanation.blamed(row)] for row in range(len(explanation.score))
    ]


@pytest.mark.parametrize("rows", [5, 30, 2000])
@pytest.mark.parametrize("sensor", ["flow", "vibration"])
def test_a_spike_is_caught_and_blamed_on_its_sensor_alone(pump, rows, sensor):
    explanation = Detector().fit(pump(rows)).explain(shifted(pump(20), **{sensor: 1e6}))
    assert explanation.anomaly.all()
    assert blamed(explanation) == [[sensor]] * 20


def test_expected_values_are_in_the_sensors_units_and_unspoiled_by_a_spike(pump):
    healthy, detector = pump.at(np.linspace(-1, 1, 9)), Detector().fit(pump(60))
    spiked = shifted(healthy, flow=500)
    explanation = detector.explain(spiked)
    assert_array_equal(explanation.observed, np.column_stack(list(spiked.values())))
    assert_allclose(explanation.expected[:, :3], np.column_stack(list(healthy.values()))[:, :3], rtol=0.05)
    assert_allclose(explanation.share.sum(1), 1)
    assert_array_equal(explanation.score, detector.anomaly_score(spiked))
    assert_array_equal(explanation.p_value, detector.p_value(spiked))


def test_a_broken_relation_is_caught_with_every_sensor_in_range(pump):
    broken = pump.at(np.ones(20)) | {"pressure": pump.at(-np.ones(20))["pressure"]}
    explanation = Detector().fit(pump(40)).explain(broken)
    assert explanation.anomaly.all()
    assert {names[0] for names in blamed(explanation)} == {"pressure"}


def test_a_row_between_two_operating_modes_is_caught(pump):
    detector = Detector(0.05).fit(pump.at(pump.rng.choice([-30, 30], 200) + pump.rng.normal(size=200)))
    assert detector.predict(pump.at(np.zeros(20))).mean() > 0.9


@pytest.mark.parametrize(("rows", "trusted"), [(5, False), (150, True)])
def test_a_constant_that_moves_is_caught_given_enough_rows(pump, rows, trusted):
    detector = Detector().fit(pump(rows) | {"valve": np.full(rows, 0.3)})
    explanation = detector.explain(pump.at(np.zeros(20)) | {"valve": np.full(20, 0.31)})
    assert np.median(explanation.anomaly) == trusted
    assert not trusted or blamed(explanation) == [["valve"]] * 20
    assert_array_equal(explanation.expected[:, -1], 0.3)


@pytest.mark.parametrize("sensor", ["flow", "vibration"])
def test_scores_keep_rising(pump, sensor):
    far = shifted(pump.at(np.zeros(9)), **{sensor: 10.0 ** np.array([2, 3, 4, 6, 9, 12, 20, 100, 290])})
    detector = Detector().fit(pump(20))
    assert np.all(np.diff(detector.anomaly_score(far)) > 0)
    assert np.all(np.diff(detector.p_value(far)) <= 0)
    assert detector.p_value(far).min() > 0


def test_a_missing_sensor_neither_raises_an_alarm_nor_hides_a_fault(pump):
    detector, rows = Detector(0.05).fit(pump(80)), shifted(pump(300), flow=np.nan)
    assert detector.predict(rows).mean() < 0.15
    explanation = detector.explain(shifted(rows, power=500))
    assert explanation.anomaly.mean() > 0.95
    assert not explanation.share[:, 0].any()
    assert np.corrcoef(detector.explain(rows).expected[:, 0], rows["power"])[0, 1] > 0.9


def test_context_explains_sensors_and_is_never_blamed(pump):
    def day(outdoor, offset=0):
        return shifted(pump(len(outdoor)), temperature=20 * outdoor + offset) | {"outdoor": outdoor}

    detector = Detector(context="outdoor").fit(day(pump.rng.normal(size=80)))
    assert detector.predict(day(np.linspace(4, 50, 40))).mean() < 0.1  # hotter than any day so far
    explanation = detector.explain(day(np.zeros(20), offset=20))
    assert "outdoor" not in explanation.sensors
    assert explanation.anomaly.all()
    assert blamed(explanation) == [["temperature"]] * 20


def test_a_category_is_expected_and_blamed_by_name(pump):
    load = pump.rng.normal(size=120)
    detector = Detector().fit(pump.at(load) | {"stage": np.where(load > 0, "high", "low")})
    explanation = detector.explain(pump.at(np.full(3, 1.2)) | {"stage": ["high", "low", "purge"]})
    assert explanation.expected[:, -1].tolist() == ["high"] * 3
    assert explanation.observed[:, -1].tolist() == ["high", "low", "purge"]
    assert explanation.score[0] < explanation.score[1:].min()
    assert explanation.anomaly[2]
    assert blamed(explanation)[2] == ["stage"]


def test_labelled_faults_help_and_leave_other_kinds_in_sight(pump):
    healthy, shown = pump(60), shifted(pump(6), vibration=0.3)
    plain, taught = (
        Detector().fit(healthy),
        Detector().fit(joined(healthy, shown), ["ok"] * 60 + ["worn"] * 6),
    )
    fine, worn, other = pump(200), shifted(pump(200), vibration=0.3), shifted(pump(200), power=100)
    before, after = (auroc(each.anomaly_score(fine), each.anomaly_score(worn)) for each in (plain, taught))
    assert after > before + 0.01
    assert np.all(taught.p_value(other) <= plain.p_value(other) / 0.29)
    assert taught.predict(other).mean() > 0.8


def test_added_rows_give_the_detector_of_all_rows(pump):
    healthy, faults, q = pump(20), shifted(pump(2), flow=9), pump(9)
    whole = Detector().fit(joined(healthy, faults), [0] * 20 + [1] * 2)
    assert_array_equal(Detector().fit(healthy).partial_fit(faults, [True, True]).p_value(q), whole.p_value(q))


def test_a_wide_table_keeps_its_relations():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(70, 35)).repeat(2, axis=1) + rng.normal(0, 0.01, (70, 70))
    x[60:, 6:8] = [1, -1]
    explanation = Detector().fit(x[:60]).explain(x[60:])
    assert explanation.anomaly.all()
    assert all({6, 7} >= set(explanation.blamed(row)) for row in range(10))


def test_a_wide_table_with_curves_gaps_and_a_constant_in_any_order():
    rng = np.random.default_rng(0)
    load = rng.uniform(-2, 2, (400, 35))
    x = np.column_stack([np.hstack([load, load + load**2]) + rng.normal(0, 0.03, (400, 70)), np.ones(400)])
    x[rng.random(x.shape) < 0.01] = np.nan
    detector, healthy, broken = Detector(0.05).fit(x[:100]), x[100:], x[100:].copy()
    broken[:, 40] += 1.5
    explanation = detector.explain(broken)
    assert detector.predict(healthy).mean() < 0.12 and explanation.anomaly.mean() > 0.8
    assert np.mean([explanation.blamed(row)[0] in (5, 40) for row in range(300)]) > 0.9
    reordered = Detector().fit(x[99::-1, ::-1]).anomaly_score(healthy[:, ::-1])
    assert_allclose(reordered, detector.anomaly_score(healthy), rtol=1e-6)


def test_the_order_of_many_rows_does_not_change_the_score(pump):
    x = np.column_stack(list(pump(1500).values()))
    assert_allclose(*(Detector().fit(rows).anomaly_score(x[:50] * 1.01) for rows in (x, x[::-1])), rtol=1e-3)


def test_a_sensor_that_is_seldom_logged_is_still_watched(pump):
    level = np.full(3000, np.nan)
    level[::300] = 70 + np.arange(10) % 3
    explanation = Detector().fit(pump(3000) | {"level": level}).explain(pump(2) | {"level": [71, 200]})
    assert_allclose(explanation.expected[:, -1], 71, atol=2)
    assert explanation.anomaly.tolist() == [False, True]


def test_no_rows_give_no_answers(pump):
    assert Detector().fit(pump(9)).explain(pump(0)).share.shape == (0, 5)


@pytest.mark.parametrize("name", ["label", "Anomaly", "is_fault", "Fault type", "changepoint"])
def test_an_answer_key_is_no_sensor_unless_it_is_named(pump, name):
    rows = pump(9) | {name: np.zeros(9)}
    with pytest.raises(InputError, match=f"'{name}' looks like an answer key"):
        Detector().fit(rows)
    assert name not in Detector(ignore=name).fit(rows).sensors_
    assert name in Detector(use=list(rows)).fit(rows).sensors_


def test_a_clock_is_left_out_but_a_sensor_that_rises_is_not(pump):
    rows = pump(30) | {"Time (s)": 1.7e9 + np.arange(30), "fault_current": np.arange(30.0)}
    with pytest.warns(Notice, match="is a clock"):
        detector = Detector().fit(rows)
    assert detector.sensors_[5:] == ["fault_current"]
    assert_array_equal(detector.p_value(shifted(rows, **{"Time (s)": 1e6})), detector.p_value(rows))


def test_labels_that_mean_healthy():
    healthy = [0, 0.0, False, "0", " Normal", "OK", "no_fault", "", None, np.nan]
    faulty = [1, True, -1, "2", "leak", "not ok"]
    assert is_faulty(np.array(healthy + faulty, object)).tolist() == [False] * 10 + [True] * 6


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"false_alarm_rate": 5}, None, "between 0 and 1"),
        ({"false_alarm_rate": "1%"}, None, "between 0 and 1"),
        ({"context": "flw"}, None, "Closest: 'flow'"),
        ({"context": range(5)}, None, "no sensor"),
        ({}, ["running"] * 9, "Every row is labelled as a fault"),
        ({}, np.zeros((9, 2)), "takes one"),
    ],
)
def test_bad_settings_and_labels_are_refused(pump, settings, y, message):
    with pytest.raises(InputError, match=message):
        Detector(**settings).fit(pump(9), y)


def test_too_many_sensors_are_refused():
    with pytest.raises(InputError, match="limit is 1,000"):
        Detector().fit(np.ones((5, 1001)))


def test_a_detector_of_format_1_still_opens():
    with warnings.catch_warnings(action="ignore", category=Notice):  # it may have had an earlier model
        detector = load(Path(__file__).parents[1] / "stored" / "detector-1.fewtab")
    assert (detector.false_alarm_rate, detector.sensors_) == (0.05, ["flow", "power", "mode"])
    assert detector.faulty_.tolist() == [False] * 11 + [True]
    rows = {"outdoor": [0, 0], "flow": [50, 5], "power": [900, 900], "mode": ["auto"] * 2}
    assert detector.predict(rows).tolist() == [False, True]


@pytest.mark.parametrize("name", ["uptime", "Run hours", "meter_kWh", "seq", "ENERGY.Today", "elapsed (s)"])
def test_a_detector_and_a_monitor_leave_out_the_same_counters(name):
    rng = np.random.default_rng(0)
    load = rng.normal(size=400)
    rows = {"flow": load + rng.normal(0, 0.05, 400), "power": load, "wear": np.arange(400.0) // 400}
    rows[name] = np.arange(400.0)
    old, new = ({key: cells[part] for key, cells in rows.items()} for part in (slice(200), slice(200, None)))
    with pytest.warns(Notice, match="left out"):
        detector = Detector().fit(old)
    assert (
        detector.sensors_ == Monitor().fit(old).describe()["learned"]["sensors"] == ["flow", "power", "wear"]
    )
    assert detector.predict(new).mean() < 0.05
    assert detector.predict(new | {"flow": new["flow"] + 1}).mean() > 0.9
