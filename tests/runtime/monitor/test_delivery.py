"""No event and no lesson is lost to a full disk or a kill."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

import fewtab as package
from fewtab.service import delivery
from fewtab.service.delivery import Outbox


def test_an_event_waits_for_an_output_that_works(fewtab, write_log, monitor, pump, state):
    monitor.save(state)
    command = [sys.executable, "-m", "fewtab", "watch", write_log(pump.rows(10, flow=9)), "--state", state]
    with Path("/dev/full").open("w") as full:
        failed = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (failed.returncode, "No space" in failed.stderr, "Traceback" in failed.stderr) == (2, True, False)
    records = fewtab("watch", write_log(pump.rows(50)), "--state", state).records
    assert [(record["event"], record["id"]) for record in records] == [("alarm", 1), ("cleared", 1)]
    assert fewtab("watch", write_log(pump.rows(50)), "--state", state).records == []


def test_the_outbox_is_kept_between_two_saves_of_the_state(monitor, pump, state):
    outbox = Outbox(monitor, state)
    outbox.save_state()
    (event,) = monitor.update(pump.rows(1, flow=500)[0]).events
    outbox.add(outbox.unsent, event)
    outbox.save_queues()
    again = package.load(state)
    assert Outbox(again, state).unsent == [event]
    assert again.update(pump.rows(1, flow=500)[0]).events[0]["id"] == event["id"] + 1


def test_a_full_outbox_gives_up_alarms_last(monitor, monkeypatch):
    monkeypatch.setattr(delivery, "MOST_WAITING", 3)
    outbox = Outbox(monitor, None)
    for id, kind in enumerate(["alarm", "off", "cleared", "off", "alarm"]):
        outbox.add(outbox.unsent, {"event": kind, "id": id})
    assert ([event["id"] for event in outbox.unsent], outbox.dropped) == ([0, 3, 4], 2)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_lesson_that_cannot_be_saved_has_no_effect(fewtab, watch, monitor, pump, state):
    monitor.save(state)
    process = watch("--state", state)
    process.send(pump.rows(60, pressure=3) + pump.rows(60))
    process.records.until(event="cleared")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
    assert "Nothing was taught" in fewtab("teach", state, "--event", 1, "--normal", status=2).stderr
    process.send(pump.rows(60, pressure=3))
    process.records.until(event="alarm", id=2)
    assert package.load(state).lessons == []


def test_the_end_of_an_alarm_by_relearning_is_delivered(fewtab, write_log, monitor, pump, state):
    monitor.save(state)
    fewtab("watch", write_log(pump.rows(10, flow=9)), "--state", state)
    fewtab("teach", state, "--relearn")
    (record,) = fewtab("watch", write_log(pump.rows(10)), "--state", state).records
    assert (record["event"], record["id"]) == ("cleared", 1)


@pytest.mark.parametrize("task", [["--monitor"], [], ["--target", "flow"]])
def test_fit_replaces_a_state_only_when_told_to(fewtab, write_log, monitor, pump, state, task):
    monitor.save(state)
    before, log = state.read_bytes(), write_log(pump.rows(100))
    assert "--overwrite" in fewtab("fit", log, *task, "-o", state, status=2).stderr
    assert state.read_bytes() == before
    fewtab("fit", log, *task, "-o", state, "--overwrite")
    assert state.read_bytes() != before


def test_fit_replaces_only_a_task_of_the_same_kind(fewtab, write_log, pump, state):
    log = write_log(pump.rows(100))
    for _ in range(2):
        fewtab("fit", log, "-o", state)
    assert "--overwrite" in fewtab("fit", log, "--target", "flow", "-o", state, status=2).stderr


def test_a_draft_that_a_kill_left_is_cleared(fewtab, write_log, monitor, pump, state):
    monitor.save(state)
    code = (
        f"import os, fewtab.storage as s\nwith s.replace_atomically({str(state)!r}): os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code])
    assert len(list(state.parent.iterdir())) == 2
    fewtab("watch", write_log(pump.rows(10)), "--state", state)
    assert {path.name for path in state.parent.iterdir()} == {"log.csv", "pump.fewtab"}


def test_control_characters_never_reach_the_terminal(fewtab, write_log, pump, state):
    name = "\x1b]0;oil\x07\x9b"
    log = write_log(pump.rows(200, **{name: pump.rng.normal(size=200)}) + pump.rows(9, **{name: 99}))
    watched, refused = (
        fewtab("watch", log, "--state", state, "--learn", 200),
        fewtab("fit", log, "--target", "oil", "-o", state.with_name("task"), status=2),
    )
    assert watched.records[-1]["sensors"] == [name]
    for text in (watched.stdout, watched.stderr, refused.stderr):
        assert "\\u001b]0;oil" in text
        assert not {*"\x1b\x07\x9b"} & {*text}
