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
        ("temperature", 8, 0, "shift"),  # a step in a sensor that wanders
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


def test_a_spike_is_brief_and_does_not_blind_the_monitor(monitor, pump):
    readings = run(monitor, pump.rows(30, vibration=[0] * 10 + [1e300] + [0] * 19))
    assert readings[10].sensors == ["vibration"]
    assert np.isfinite(readings[10].score)
    assert not any(alarms(readings[:10] + readings[20:]))
    assert run(monitor, pump.rows(60, vibration=2))[-1].alarm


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
    assert update["sensors"] == ["vibration", "pressure"]


@pytest.mark.parametrize("sensor", ["vibration", "flow"])
def test_slow_drift_is_reported_and_in_the_end_alarms(pump, sensor):
    monitor = Monitor(drift_limit=6).fit(pump.rows(400))
    readings = run(monitor, pump.rows(5000, **{sensor: 0.003 * np.arange(5000)}))
    assert not any(alarms(readings[:1800]))
    assert {reading.state for reading in readings[900:1800]} == {"drift"}
    assert readings[1500].sensors[0] == sensor
    assert readings[-1].alarm


def test_a_fault_is_still_seen_after_drift(monitor, pump):
    run(monitor, pump.rows(1500, vibration=np.linspace(0, 4, 1500)))
    assert run(monitor, pump.rows(20, vibration=10))[-1].alarm


def test_a_curved_relation_is_watched():
    rng = np.random.default_rng(0)
    speed = rng.uniform(-2, 2, 900)
    x = np.c_[speed, speed**2 + 0.05 * rng.normal(size=900), rng.normal(size=900)]
    monitor = Monitor().fit(x[:400])
    assert monitor.describe()["learned"]["curved"] == ["1"]
    assert not any(alarms(run(monitor, x[400:800])))
    x[800:, 1] = x[700:800, 1]  # the same values, no longer following the speed
    assert np.mean(alarms(run(monitor, x[800:]))) > 0.9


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


def test_new_context_is_unfamiliar_and_can_be_taught(pump):
    monitor = Monitor(context="outdoor").fit(weather(pump, 400, 0, 20))
    readings = run(monitor, weather(pump, 100, 40, 45, vibration=30))
    assert {(reading.alarm, reading.cause) for reading in readings} == {(False, "unfamiliar conditions")}
    monitor.teach(events(readings, "unfamiliar")[0]["id"])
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
