import pickle

import numpy as np
import pytest

from fewtab.errors import InputError


def episode(monitor, pump, rows=80, **offsets):
    """The readings of a spell with these offsets, which healthy ones then follow."""
    readings = list(map(monitor.update, pump.rows(rows, **offsets)))
    assert not list(map(monitor.update, pump.rows(100)))[-1].alarm
    return readings


def alarm_id(readings):
    return next(event["id"] for reading in readings for event in reading.events if event["event"] == "alarm")


@pytest.mark.parametrize("mode", [{"vibration": 3}, {"flow": 12, "current": 6, "vibration": 8}])
def test_a_taught_mode_is_normal_and_hides_no_fault(monitor, pump, mode):
    id = alarm_id(episode(monitor, pump, **mode))
    monitor.teach(id)
    monitor = pickle.loads(pickle.dumps(monitor))
    for _ in range(2):
        assert not any(monitor.update(row).alarm for row in pump.rows(200, **mode) + pump.rows(100))
    assert episode(monitor, pump, **mode, pressure=1.5)[-1].sensors[0] == "pressure"
    assert episode(monitor, pump, pressure=1.5)[-1].sensors[0] == "pressure"
    assert monitor.undo() == id
    assert episode(monitor, pump, **mode)[-1].alarm


def test_a_fault_between_two_modes_is_an_alarm(monitor, pump):
    monitor.teach(alarm_id(episode(monitor, pump, vibration=7)))
    assert all(reading.alarm for reading in episode(monitor, pump, 200, vibration=3.5)[40:])


def test_teaching_a_running_alarm_ends_it(monitor, pump):
    monitor.teach(alarm_id(list(map(monitor.update, pump.rows(40, flow=5)))))
    assert not any(monitor.update(row).alarm for row in pump.rows(100, flow=5))


def test_drift_may_be_taught_as_the_new_normal(monitor, pump):
    for row in pump.rows(1000, vibration=np.linspace(0, 3, 1000)) + pump.rows(150, vibration=3):
        monitor.update(row)
    (drift,) = monitor.describe()["events"]
    monitor.teach(drift["id"])
    assert {monitor.update(row).state for row in pump.rows(300, vibration=3)} == {"normal"}


def test_a_sensor_may_be_taught_to_rest(monitor, pump):
    monitor.teach(alarm_id([monitor.update(row | {"vibration": 20.0}) for row in pump.rows(40)]))
    assert not any(monitor.update(row | {"vibration": 20.0}).alarm for row in pump.rows(100))


def test_later_alarms_of_a_taught_kind_carry_its_name(monitor, pump):
    rattle = alarm_id(episode(monitor, pump, vibration=8))
    monitor.teach(rattle, "rattle")
    monitor.teach(alarm_id(episode(monitor, pump, flow=-3, pressure=2)), "blockage")
    again = episode(monitor, pump, vibration=12)
    assert next(r for r in again if r.alarm).events[0]["fault"] == again[-1].fault == "rattle"
    assert episode(monitor, pump, flow=-4, pressure=3)[-1].fault == "blockage"
    for other in ({"vibration": -8}, {"pressure": 3}):
        assert {reading.fault for reading in episode(monitor, pump, **other)} == {None}
    monitor.undo(rattle)
    assert episode(monitor, pump, vibration=12)[-1].fault is None


def test_learning_afresh_keeps_the_history(monitor, pump):
    first = alarm_id(list(map(monitor.update, pump.rows(20, flow=5))))
    monitor.relearn()
    states = [monitor.update(row).state for row in pump.rows(450, flow=5)]
    assert states == ["learning"] * 400 + ["normal"] * 50
    assert alarm_id(list(map(monitor.update, pump.rows(20)))) > first


def test_impossible_lessons_are_refused(monitor, pump):
    (silence,) = monitor.silence()
    with pytest.raises(InputError, match="no event 7"):
        monitor.teach(7)
    with pytest.raises(InputError, match="of kind 'silence'"):
        monitor.teach(silence["id"])
    with pytest.raises(InputError, match="only alarms"):
        monitor.teach(silence["id"], "leak")
    with pytest.raises(InputError, match="Nothing has been taught"):
        monitor.undo()


def test_undo_leaves_no_memory_of_the_alarm_that_was_taught(monitor, pump):
    for row in pump.rows(50, vibration=8):
        monitor.update(row)
    monitor.teach(1)
    for row in pump.rows(100, vibration=8):
        monitor.update(row)
    monitor.undo()
    assert not any(monitor.update(row).alarm for row in pump.rows(30))
