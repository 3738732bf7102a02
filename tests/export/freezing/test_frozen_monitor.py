"""A frozen monitor judges a stream as the monitor does while it learns nothing more."""

import numpy as np
import pytest

import fewtab
from fewtab import Monitor
from fewtab.monitor.mode import Mode

NAMES = ["flow", "pressure", "current", "vibration"]


def pump(count, seed):
    rng = np.random.default_rng(seed)
    load = np.convolve(rng.normal(size=count + 7), np.ones(8) / 3, "valid")
    return np.c_[30 + load, 8 - load, 12 + load, np.full(count, 20)] + rng.normal(0, 0.1, (count, 4))


def named(rows, names=NAMES):
    return [dict(zip(names, row, strict=True)) for row in rows.tolist()]


@pytest.fixture
def agrees(frozen, monkeypatch):
    """Gives the frozen monitor's alarms, scores and blame, once they are seen to be the monitor's."""

    def check(monitor, rows, readings=None):
        answers = frozen(monitor, rows)
        monkeypatch.setattr(Mode, "learn", lambda *_: None)
        monitor, readings = fewtab.load("task.fewtab"), readings or named(rows)
        monitor.judge.modes.current.stepper.forget()
        monitor.journal.rows = 0
        expected = [monitor.update(reading) for reading in readings]
        assert answers[:, 0].tolist() == [reading.alarm for reading in expected]
        assert answers[:, 1] == pytest.approx([reading.score for reading in expected], rel=0.02)
        troubled = [at for at, reading in enumerate(expected) if reading.details]
        assert np.flatnonzero(answers[:, 2] >= 0).tolist() == troubled
        assert all(list(readings[0])[int(answers[at, 2])] == expected[at].sensors[0] for at in troubled)
        return answers.T

    return check


def test_faults_wear_gaps_and_error_codes(agrees):
    rows = pump(1500, 1)
    rows[100:140, 1] += 1.5
    rows[300:400][np.random.default_rng(0).random((100, 4)) < 0.4] = np.nan
    rows[420:425], rows[430:440, 2] = np.nan, -9999
    rows[500, 0] = 1e9
    rows[700:, 3] += np.linspace(0, 0.8, 800)
    alarm, _, blamed = agrees(Monitor().fit(named(pump(400, 0))), rows)
    assert alarm[110:140].all() and (blamed[110:140] == 1).all()
    assert not alarm[:100].any() and not alarm[300:500].any()
    assert (alarm[500], blamed[500], blamed[-1]) == (1, 0, 3)


def test_limits_hold_on_any_column_and_a_stopped_machine_raises_nothing(agrees):
    def readings(rows):
        cells = named(rows, [*NAMES, "oil", "power", "state"])
        return [row | {"state": {0: "run", -1: "stop"}.get(row["state"])} for row in cells]

    healthy, rows = (np.c_[pump(300, seed), np.tile([60, 50, 0], (300, 1))] for seed in (0, 1))
    rules = {"limits": {"oil": (None, 85), "flow": (20, 40)}, "only_when": {"power": ">20", "state": "run"}}
    monitor = Monitor(ignore="oil", **rules).fit(readings(healthy))
    rows[50, 4] = 86
    rows[100:130, :4], rows[105:130, 5], rows[110:115, 5] = 0, 3, np.nan
    rows[200:220, :4], rows[200:220, 6] = 0, -1
    alarm, _, blamed = agrees(monitor, rows, readings(rows))
    assert np.flatnonzero(alarm).tolist() == [*range(50, 55), *range(100, 105)]
    assert (blamed[50], blamed[100]) == (4, 0)


def test_taught_modes_stay_normal(agrees):
    monitor, other = Monitor().fit(named(pump(400, 0))), np.array([15, 0, 0, 5])
    events = [event for row in named(pump(80, 2) + other) for event in monitor.update(row).events]
    monitor.teach(events[0]["id"])
    for row in named(pump(40, 3) + other):
        monitor.update(row)
    rows = pump(300, 1) + other * (np.arange(300) // 100 != 1)[:, None]
    rows[250:, 2] += 2
    rows[::9, 1] = np.nan
    alarm, _, blamed = agrees(monitor, rows)
    assert not alarm[:250].any()
    assert alarm[255:].all() and blamed[-1] == 2


def test_categories_as_context(agrees):
    def readings(rows):
        return [row | {"gear": ["high", "low"][int(row["gear"])]} for row in named(rows, [*NAMES, "gear"])]

    gear = np.arange(400) // 25 % 2
    healthy, rows = (np.c_[pump(400, seed) + np.outer(gear, [0, 0, 0, 3]), gear] for seed in (0, 1))
    rows[300:, 4] = 1 - gear[300:]
    alarm, _, blamed = agrees(Monitor(context="gear").fit(readings(healthy)), rows, readings(rows))
    assert not alarm[:300].any() and alarm[310:].mean() > 0.9
    assert 4 not in blamed
