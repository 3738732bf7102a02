"""Hard limits, and alarms that get worse."""

from decimal import Decimal

import numpy as np
import pytest

from fewtab import Monitor


@pytest.fixture
def limited(pump):
    limits = {"oil": np.array([0, 85.0]), "water": (None, 40)}
    return Monitor(ignore=list(limits), limits=limits).fit(pump.rows(400, oil=50, water=20))


def events(monitor, rows):
    return [event for row in rows for event in monitor.update(row).events]


@pytest.mark.parametrize("cell", [99.5, "99.5", "99,5", Decimal("99.5"), np.array(99.5)])
def test_a_limit_reads_any_spelling_of_a_number(limited, pump, cell):
    assert limited.update(pump.rows(1, water=20)[0] | {"oil": cell}).details[0].observed == 99.5


@pytest.mark.parametrize("first", [{"oil": 90, "water": 20}, {"oil": 50, "water": 45}])
def test_a_second_limit_is_announced_at_once(limited, pump, first):
    update = events(limited, pump.rows(2, **first) + pump.rows(1, oil=90, water=45))[-1]
    assert (update["event"], sorted(update["sensors"])) == ("update", ["oil", "water"])


def test_a_limit_alarm_says_when_it_gets_worse(limited, pump):
    seen = events(limited, pump.rows(200, water=20, oil=np.linspace(86, 1081, 200)))
    assert seen[-1]["details"][0]["observed"] > 700
    assert 2 < len(seen) < 8


def test_a_leap_or_a_far_sensor_is_announced_at_once(monitor, pump):
    events(monitor, pump.rows(10, vibration=8))
    assert events(monitor, pump.rows(1, vibration=900))[0]["details"][0]["observed"] > 900
    assert "temperature" in events(monitor, pump.rows(3, vibration=900, temperature=200))[0]["sensors"]


def test_rows_beyond_a_limit_are_not_learned(pump):
    monitor = Monitor(limits={"flow": (None, 50)}).fit(pump.rows(300) + pump.rows(99, flow=40))
    assert monitor.describe()["learned"]["rows"] == 300


def test_a_limited_column_is_found_or_missed_like_a_sensor(fewtab, write_log, limited, pump, state):
    limited.save(state)
    nested = [{f"data.{name}": cell for name, cell in row.items()} for row in pump.rows(2, oil=99, water=20)]
    assert fewtab("watch", write_log(nested), "--state", state).records[0]["sensors"] == ["oil"]
    log = write_log(pump.rows(2, water=20))
    assert "no column 'oil'" in fewtab("watch", log, "--state", state, status=2).stderr
    assert "no column 'oil'" in fewtab("watch", log, "--dry-run", "--limit", "oil=..85", status=2).stderr
