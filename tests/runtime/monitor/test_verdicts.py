from datetime import datetime, timedelta

import numpy as np
import pytest

from fewtab import Monitor


def run(monitor, rows):
    return list(map(monitor.update, rows))


def alarms(readings):
    return [reading.alarm for reading in readings]


def events(readings, kind):
    return [event for reading in readings for event in reading.events if event["event"] == kind]


def test_a_healthy_machine_raises_no_alarm(monitor, pump):
    assert not any(alarms(run(monitor, pump.rows(3000))))


@pytest.mark.parametrize(
    ("sensor", "offset", "delay", "cause"),
    [
        ("vibration", 1.6, 60, "shift"),  # too small to see in any one reading
        ("pressure", 0.8, 10, "broken relation"),  # well within its own range
        ("flow", -1e9, 0, "shift"),
    ],
)
def test_a_lasting_fault_is_one_alarm_that_clears_with_it(monitor, pump, sensor, offset, delay, cause):
    run(monitor, pump.rows(100))
    faulty = run(monitor, pump.rows(1500, **{sensor: offset}))
    assert all(alarms(faulty[delay:]))
    (event,) = events(faulty, "alarm")
    assert event["sensors"][0] == faulty[-1].sensors[0] == sensor
    assert faulty[-1].cause == cause
    after = run(monitor, pump.rows(300))
    assert not any(alarms(after[70:]))
    assert event["id"] in [cleared["id"] for cleared in events(after, "cleared")]


def test_a_step_in_a_wandering_sensor_is_an_alarm_at_once_and_never_normal_while_it_lasts(monitor, pump):
    run(monitor, pump.rows(100))
    faulty = run(monitor, pump.rows(1500, temperature=8))
    assert all(alarms(faulty[:100]))
    assert {(reading.state, *reading.sensors[:1]) for reading in faulty[100:]} == {
        ("alarm", "temperature"),
        ("drift", "temperature"),
    }
    assert monitor.describe()["learned"]["rows_since"] == 0
    assert all(alarms(run(monitor, pump.rows(50, temperature=60)))[5:])
    assert run(monitor, pump.rows(500))[-1].state == "normal"


@pytest.mark.parametrize("seed", range(6))
def test_a_large_step_in_a_steady_sensor_is_always_an_alarm(pump, seed):
    pump = type(pump)(seed)
    monitor = Monitor().fit(pump.rows(200))
    for _ in range(3):
        run(monitor, pump.rows(70))
        assert all(alarms(run(monitor, pump.rows(40, vibration=9)))[12:])


def test_a_spike_is_brief_and_does_not_blind_the_monitor(monitor, pump):
    readings = run(monitor, pump.rows(60, vibration=[0] * 10 + [1e300] + [0] * 49))
    assert readings[10].sensors == ["vibration"]
    assert np.isfinite(readings[10].score)
    assert not any(alarms(readings[:10] + readings[30:]))
    assert run(monitor, pump.rows(90, vibration=2))[-1].alarm


def test_more_noise_is_seen(monitor, pump):
    readings = run(monitor, pump.rows(300, vibration=3 * pump.rng.normal(size=300)))
    assert np.mean(alarms(readings)) > 0.85
    assert readings[-1].sensors == ["vibration"]


def test_an_intermittent_fault_does_not_flicker(monitor, pump):
    readings = run(monitor, pump.rows(600, vibration=15 * (np.arange(600) % 20 == 0)))
    assert len(events(readings, "alarm")) == 2


def test_a_second_fault_is_announced_during_the_first(monitor, pump):
    run(monitor, pump.rows(50, vibration=8))
    (update,) = events(run(monitor, pump.rows(70, vibration=8, pressure=1.5)), "update")
    assert update["sensors"] == ["pressure", "vibration"]


@pytest.mark.parametrize(("sensor", "seen_by"), [("vibration", 1100), ("flow", 300)])
def test_slow_wear_is_mostly_drift_first_and_in_the_end_an_alarm(new_pump, sensor, seen_by):
    firsts = []
    for pump in map(new_pump, range(5)):
        monitor = Monitor(drift_limit=6).fit(pump.rows(400))
        readings = run(monitor, pump.rows(2800, **{sensor: 0.003 * np.arange(2800)}))
        firsts.append(next(reading for reading in readings[:seen_by] if reading.state != "normal"))
        assert all(alarms(readings[2600:]))
    assert {first.sensors[0] for first in firsts} == {sensor}
    assert [(first.state, first.cause) for first in firsts].count(("drift", "slow drift")) >= 3


@pytest.mark.parametrize("rows", [2000, 40_000])
def test_a_reading_far_outside_is_an_alarm_however_slowly_it_got_there(rows):
    rng = np.random.default_rng(0)
    days = np.arange(6000 + rows) / 24
    oil = 20 + 12 * np.sin(days / 20) + 4 * np.sin(days * 2 * np.pi) + rng.normal(0, 0.5, len(days))
    oil[6000:] += np.linspace(0, 90, rows)
    monitor = Monitor().fit({"oil": oil[:6000]})
    readings = [monitor.update({"oil": value}) for value in oil[6000:].tolist()]
    assert all(reading.alarm for reading, value in zip(readings, oil[6000:], strict=True) if value > 90)


def test_learning_on_does_not_absorb_very_slow_wear(monitor, pump):
    readings = run(monitor, pump.rows(20_000, vibration=np.linspace(0, 4, 20_000)))
    assert {reading.state for reading in readings[-2000:]} <= {"drift", "alarm"}


def test_it_goes_on_learning_from_healthy_running_only(monitor, pump):
    run(monitor, pump.rows(1500, vibration=6))
    assert monitor.describe()["learned"]["rows_since"] == 0
    run(monitor, pump.rows(1500))
    assert monitor.describe()["learned"]["rows_since"] > 500


def thermostat(rng, on, off, rows):
    spells = rng.gamma(40, np.tile([on, off], rows) / 40).round().astype(int)
    running = np.tile([1, 0], rows).repeat(spells)[:rows]
    return running * rng.normal(1200, 15, rows)


@pytest.mark.parametrize(
    ("on", "off"), [(0, 1e4), (1e4, 0), (42, 8), (5, 10)], ids=["dead", "on", "duty", "starts"]
)
def test_a_changed_cycle_is_an_alarm(on, off):
    rng = np.random.default_rng(3)
    healthy = thermostat(rng, 17, 33, 3000)
    monitor = Monitor().fit({"power": healthy[:2200]})
    assert not any(alarms(run(monitor, [{"power": value} for value in healthy[2200:]])))
    assert all(alarms(run(monitor, [{"power": value} for value in thermostat(rng, on, off, 800)]))[300:])


def test_a_new_load_is_no_fault_while_the_sensors_agree():
    rng, row = np.random.default_rng(0), np.arange(2000)
    load = np.sin(row / 11) + 1.5 * (row > 900)
    x = load[:, None] * [1, 2, -1, 0.5] + 0.08 * rng.normal(size=(2000, 4))
    monitor = Monitor().fit(x[:400])
    assert {reading.state for reading in run(monitor, x[400:1900])} == {"normal"}
    assert run(monitor, x[1900:] + np.array([0, 0, 1, 0]))[-1].sensors[0] == "2"


def test_days_weekends_and_seasons_are_no_fault():
    rng, days = np.random.default_rng(0), np.arange(24 * 300) / 24
    outdoor = 10 - 9 * np.cos(days / 58) + 3 * np.sin(2 * np.pi * days) + rng.normal(size=300).repeat(24)
    load = (1 + np.sin(2 * np.pi * days)) * np.where(days % 7 < 5, 1, 0.3) + rng.normal(0, 0.1, len(days))
    x = np.c_[outdoor, load, 2 * load, outdoor + 8 * load] + rng.normal(0, 0.05, (len(days), 4))
    assert np.mean([reading.state != "normal" for reading in run(Monitor().fit(x[:1400]), x[1400:])]) < 0.01


def test_status_words_and_a_battery_are_let_be(pump):
    def rows(count, **cells):
        return [
            row | {"phase": ["fill", "heat"][at // 20 % 2], "status": 561, "cell": 100} | cells
            for at, row in enumerate(pump.rows(count))
        ]

    monitor = Monitor().fit(rows(400))
    assert monitor.describe()["learned"]["left_out"] == {"phase": "a status word", "status": "a status word"}
    assert {reading.state for reading in run(monitor, rows(400, phase="rinse", status=2609, cell=99))} == {
        "normal"
    }


def test_an_event_says_what_was_seen_what_was_expected_and_since_when(pump):
    monitor = Monitor().fit(pump.rows(400, timed=True))
    healthy = run(monitor, pump.rows(100, timed=True))
    rows = pump.rows(60, timed=True, pressure=3, vibration=4)
    faulty = run(monitor, rows)
    assert healthy[-1].details == ()
    worst, other = faulty[-1].details
    assert (worst.name, other.name, worst.observed) == ("pressure", "vibration", rows[-1]["pressure"])
    assert worst.expected == pytest.approx(worst.observed - 3, abs=0.5)
    assert other.expected == pytest.approx(20, abs=1.5)
    assert abs(datetime.fromisoformat(worst.since) - rows[0]["time"]) < timedelta(seconds=100)
    (event,) = events(faulty, "alarm")
    assert event["details"][0].keys() == {"name", "observed", "expected", "since"}


def test_the_score_grows_with_the_fault_and_the_event_says_so(monitor, pump):
    spells = [run(monitor, pump.rows(70, vibration=size)) for size in (4, 16, 60, 400)]
    scores = [readings[-1].score for readings in spells]
    assert 1 < scores[0] < scores[1] < scores[2] < scores[3]
    assert all(events(readings, "update") for readings in spells[1:])
    assert len(events([reading for readings in spells for reading in readings], "alarm")) == 1


def test_the_same_fault_scores_alike_on_different_machines():
    rng, scores = np.random.default_rng(0), []
    for sensors, unit in [(1, 1e-3), (6, 1), (30, 500)]:
        x = unit * rng.normal(size=(660, sensors))
        x[600:, 0] += 8 * unit
        scores.append(run(Monitor().fit(x[:600]), x[600:])[-1].score)
    assert max(scores) < 1.5 * min(scores)


def test_a_hard_limit_is_an_alarm_at_once_even_while_learning(pump):
    monitor = Monitor(learn=100, limits={"Temperature": (None, 85), "flow": (20, None)})
    first = run(monitor, pump.rows(10) + pump.rows(3, temperature=40) + pump.rows(200))
    assert [reading.state for reading in first[9:11] + first[-1:]] == ["learning", "alarm", "normal"]
    assert (first[10].cause, first[10].details[0][::2]) == ("limit", ("Temperature", 85))
    monitor.limits["vibration"] = (None, 20.5)
    reading = monitor.update(pump.rows(1)[0] | {"vibration": 20.6})
    assert (reading.alarm, reading.sensors, reading.cause) == (True, ["vibration"], "limit")


def test_tolerance_changes_with_nothing_forgotten(monitor, pump):
    assert not any(alarms(run(monitor.set_params(tolerance=8), pump.rows(100, vibration=4))))
    assert run(monitor.set_params(tolerance=1), pump.rows(2, vibration=4))[1].alarm


@pytest.mark.parametrize(
    ("condition", "on", "off"),
    [(">20", 21, 20), (">= 20", 20, 19.5), ("<5", "4", 5), ("!=stop", "run", "Stop")],
)
def test_only_when_compares(pump, condition, on, off):
    monitor = Monitor(only_when={"power": condition}).fit([row | {"power": on} for row in pump.rows(100)])
    assert [monitor.update(pump.rows(1)[0] | {"power": cell}).state for cell in (on, off)] == [
        "normal",
        "off",
    ]


def test_a_fault_is_still_seen_after_drift(monitor, pump):
    run(monitor, pump.rows(1500, vibration=np.linspace(0, 4, 1500)))
    assert run(monitor, pump.rows(20, vibration=10))[-1].alarm


def test_a_curved_relation_is_watched():
    rng = np.random.default_rng(0)
    speed = rng.uniform(-2, 2, 900)
    x = np.c_[speed, speed**2 + 0.05 * rng.normal(size=900), rng.normal(size=900)]
    monitor = Monitor().fit(x[:400])
    assert not any(alarms(run(monitor, x[400:800])))
    x[800:, 1] = x[700:800, 1]  # the same values, no longer following the speed
    assert np.mean(alarms(run(monitor, x[800:]))) > 0.8


def test_units_do_not_matter(pump):
    x = np.array([list(row.values()) for row in pump.rows(450) + pump.rows(50, flow=1)])
    scores = [
        [reading.score for reading in run(Monitor().fit(z[:400]), z[400:])]
        for z in (x, x * [1e-9, 1, 1e12, 3, 1] + [0, 1.7e9, 0, -5, 0])
    ]
    np.testing.assert_allclose(*scores, rtol=1e-3)


def test_a_glitch_while_learning_does_not_blind_the_monitor(pump):
    monitor = Monitor().fit(pump.rows(400, vibration=5000 * (np.arange(400) == 200)))
    assert run(monitor, pump.rows(20, vibration=5))[-1].alarm


def test_tolerance_widens_the_limits(pump):
    monitor = Monitor(tolerance=8).fit(pump.rows(400))
    assert not any(alarms(run(monitor, pump.rows(100, vibration=2))))


def test_a_constant_sensor_alarms_only_when_it_moves(pump):
    monitor = Monitor().fit(pump.rows(400, valve=0.0))
    assert monitor.describe()["learned"]["constant"] == ["valve"]
    assert not any(alarms(run(monitor, pump.rows(2500, valve=0.0))))
    assert monitor.update(pump.rows(1, valve=0.01)[0]).sensors == ["valve"]


def test_a_stuck_sensor_is_judged_by_its_own_habits(pump):
    valve = np.repeat([0, 0.4, 0.7, 0.2, 0, 0.9, 0.5, 0.3], 50)
    monitor = Monitor().fit(pump.rows(400, valve=valve))
    assert not any(alarms(run(monitor, pump.rows(1800, valve=0.0) + pump.rows(150, valve=0.45))))
    frozen = run(monitor, [row | {"vibration": 20.0} for row in pump.rows(40, valve=0.45)])
    assert (frozen[-1].cause, frozen[-1].sensors) == ("stuck", ["vibration"])
    assert not run(monitor, pump.rows(30, valve=0.0))[-1].alarm


def test_a_missing_sensor_is_an_event_and_the_others_are_still_watched(monitor, pump):
    readings = run(monitor, [row | {"flow": None} for row in pump.rows(300)])
    assert not any(alarms(readings))
    assert [event["sensors"] for event in events(readings, "missing")] == [["flow"]]
    assert run(monitor, [row | {"flow": None} for row in pump.rows(40, current=1.5)])[-1].alarm


def weather(pump, count, low, high, **offsets):
    outdoor = pump.rng.uniform(low, high, count)
    return pump.rows(count, outdoor=outdoor, vibration=2 * outdoor + offsets.get("vibration", 0))


def test_context_explains_and_is_never_blamed(pump):
    monitor = Monitor(context="outdoor").fit(weather(pump, 400, 0, 20))
    assert not any(alarms(run(monitor, weather(pump, 300, 18, 20))))
    assert run(monitor, weather(pump, 40, 5, 10, vibration=4))[-1].sensors == ["vibration"]


def test_in_new_context_it_names_the_column_and_goes_on_judging(pump):
    monitor = Monitor(context="outdoor").fit(weather(pump, 400, 0, 20))
    readings = run(monitor, weather(pump, 100, 25, 35))
    assert {(r.state, r.cause, *r.sensors) for r in readings} == {
        ("drift", "unfamiliar conditions", "outdoor")
    }
    faulty = run(monitor, [row | {"pressure": row["pressure"] + 3} for row in weather(pump, 40, 25, 35)])
    assert (faulty[-1].alarm, faulty[-1].sensors[0]) == (True, "pressure")
    assert run(monitor, weather(pump, 800, 25, 35))[-1].state == "normal"  # it has learned the season


def test_new_context_can_be_taught(pump):
    monitor = Monitor(context="outdoor").fit(weather(pump, 400, 0, 20))
    monitor.teach(events(run(monitor, weather(pump, 100, 40, 45, vibration=30)), "unfamiliar")[0]["id"])
    assert run(monitor, weather(pump, 50, 40, 45, vibration=30))[-1].state == "normal"


def test_an_unseen_category_of_context_is_unfamiliar(pump):
    rows = [row | {"recipe": "ab"[at // 50 % 2] * 2} for at, row in enumerate(pump.rows(400))]
    monitor = Monitor(context="recipe").fit(rows)
    assert monitor.update(rows[-1]).state == "normal"
    assert monitor.update(rows[-1] | {"recipe": "cc"}).cause == "unfamiliar conditions"


@pytest.mark.parametrize("fitted", [True, False])
def test_a_machine_that_is_off_is_neither_learned_nor_judged(pump, fitted):
    def day():
        return [row | {"motor": "On"} for row in pump.rows(200)] + [
            row | {"motor": "off"} for row in pump.rows(100, flow=-30, vibration=-20)
        ]

    monitor = Monitor(only_when={"motor": "on"})
    monitor.fit(day() + day()) if fitted else run(monitor, day() + day())
    assert [reading.state for reading in run(monitor, day())] == ["normal"] * 200 + ["off"] * 100
    assert run(monitor, pump.rows(20, motor=1, vibration=4))[-1].alarm


def test_a_lasting_fault_is_not_absorbed_by_a_machine_that_often_stops(pump):
    monitor = Monitor(only_when={"on": 1}).fit(pump.rows(400, on=1))
    for _ in range(40):
        assert run(monitor, pump.rows(40, on=1, vibration=2.5))[-1].alarm
        monitor.update(pump.rows(1, on=0)[0])
    assert {reading.state for reading in run(monitor, pump.rows(200, on=1))} == {"normal"}


def test_a_gap_in_time_is_an_event_and_restarts_the_averages(pump):
    monitor = Monitor().fit(pump.rows(400, timed=True))
    assert run(monitor, pump.rows(100, timed=True, vibration=2))[-1].alarm
    pump.count += 359
    reading = monitor.update(pump.rows(1, timed=True)[0])
    assert reading.state == "normal"
    assert events([reading], "silence")[0]["seconds"] == 3600


@pytest.mark.parametrize(("every", "shift"), [(2, 5), (5, 6), (25, 30)])
def test_a_sensor_that_is_logged_at_a_slower_pace_is_watched_too(every, shift):
    x = np.random.default_rng(every).normal(size=(1300, 4))
    x[900:, 0] += shift
    x[np.arange(len(x)) % every > 0, 0] = np.nan
    readings = run(Monitor().fit(x[:600]), x[600:])
    assert not any(alarms(readings[:300]))
    assert all(alarms(readings[400:]))
    assert readings[-1].details[0][:2] == ("0", x[-every, 0])
