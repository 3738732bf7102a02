"""Saved tasks: atomic writes, damaged files, and the model that a task was fitted with."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fewtab
import fewtab_models
from fewtab import storage
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.model.bundle import MANIFEST, identity_of

X = {
    "time": [f"2024-01-0{day}" for day in range(1, 9)],
    "flow": [1, 2, 3, -200, 5, 6, 7, 8],
    "mode": ["auto", "hand"] * 4,
    "open": [True, True, False, False] * 2,
    "crew": ["Ann", "Ann", "Bo", "Bo"] * 2,
}
Y = [10, 20, 30, 40, 50, 60, 70, 80]
STORED = Path(__file__).with_name("stored")


@pytest.fixture
def path(tmp_path):
    fewtab.Regressor(missing={-200}, ignore="crew").fit(X, {"power": Y}).save(tmp_path / "pump.fewtab")
    return tmp_path / "pump.fewtab"


def own_bundle(folder, note):
    shutil.copytree(fewtab_models.folder("default"), folder, dirs_exist_ok=True)
    manifest = json.loads((folder / MANIFEST).read_text()) | {"note": note}
    (folder / MANIFEST).write_text(json.dumps(manifest | {"identity": identity_of(manifest)}))
    return folder


def test_a_task_remembers_its_settings_and_can_go_on_learning(path):
    task = fewtab.load(path)
    assert (task.missing, task.ignore, task.responses_.names) == ((-200,), "crew", ["power"])
    assert_array_equal(*(task.predict({"flow": gap, "mode": "auto", "open": True}) for gap in (-200, None)))
    assert len(task.partial_fit(X, Y).support_.x) == 16


def test_ignored_columns_are_not_stored(path):
    assert b"auto" in path.read_bytes()
    assert b"Ann" not in path.read_bytes()


def test_a_truncation_or_an_altered_byte_is_noticed(path):
    content = path.read_bytes()
    for at in [*range(12), *range(12, len(content), 31), len(content) - 1]:
        for damaged in content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"truncated or altered|not a saved"):
                fewtab.load(path)


def test_a_newer_format_or_kind_asks_for_an_upgrade(path):
    path.write_bytes(path.read_bytes().replace(b"fewtab 1 ", b"fewtab 3 "))
    with pytest.raises(InputError, match=r"format version 3.*Upgrade"):
        fewtab.load(path)
    storage.save(path, "Forecaster", {}, {})
    with pytest.raises(InputError, match=r"'Forecaster'.*Upgrade"):
        fewtab.load(path)


def test_other_files_are_told_apart(path):
    table = path.with_suffix(".csv")
    table.write_text("a,b\n")
    assert [storage.is_saved(each) for each in (path, table, path.parent, "absent")] == [True] + [False] * 3
    with pytest.raises(InputError, match="Cannot read absent"):
        fewtab.load("absent")


@pytest.mark.parametrize("name", ["regressor", "classifier"])
def test_tasks_of_format_1_open_under_a_later_model_with_a_notice(name):
    with pytest.warns(Notice, match="encoded again"):
        task = fewtab.load(STORED / f"{name}-1.fewtab")
    y = Y if name == "regressor" else ["low"] * 4 + ["high"] * 4
    fresh = type(task)(missing=-200, ignore="crew").fit(X, y)
    assert_allclose(task.support_.x, fresh.support_.x)
    assert_array_equal(task.predict(X), fresh.predict(X))


def test_a_task_of_format_2_keeps_its_bounds_and_delay():
    with warnings.catch_warnings(action="ignore", category=Notice):  # under a later model
        task = fewtab.load(STORED / "regressor-2.fewtab")
    assert (task.delay_, len(task.support_.x)) == (2400, 29)
    assert task.predict_interval({"feed": 30, "reflux": 4, "temperature": 70, "pressure": 1.2})[1] <= 100


def test_an_own_bundle_may_move_but_is_never_replaced(tmp_path):
    path, folder = tmp_path / "task", own_bundle(tmp_path / "fleet", "first")
    task = fewtab.Regressor(folder, missing=-200).fit(X, Y)
    task.save(path)
    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"fitted with the model .*fleet.*model="):
        fewtab.load(path)
    for model in None, "default":
        own_bundle(folder, "second")
        with pytest.raises(InputError, match="is another"):
            fewtab.load(path, model)
    assert_array_equal(fewtab.load(path, moved).predict(X), task.predict(X))


KILLED = """
import os, signal, sys
from fewtab.storage import replace_atomically
with replace_atomically(sys.argv[1]) as file:
    file.write(b"half")
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_kill_while_writing_leaves_the_old_file(path):
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == before


def test_a_full_disk_leaves_the_old_file_and_no_other(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(fewtab.FewtabError, match=r"Cannot write .*pump\.fewtab: No space"):
        storage.save(path, "Regressor", {}, {"x": np.ones(3)})
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(path):
    link = path.with_name("link")
    link.symlink_to(path)
    path.chmod(0o600)
    with storage.replace_atomically(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with storage.replace_atomically(tmp_path / "pipe") as file:
        file.write(b"new")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


def test_what_is_not_a_path_is_refused():
    for use in fewtab.load, fewtab.Regressor().fit([[1]], [1]).save:
        with pytest.raises(InputError, match="The path must be text or a Path, not NoneType"):
            use(None)


def test_durations_as_labels_are_not_saved_as_plain_numbers(tmp_path):
    classifier = fewtab.Classifier().fit([[1], [2]], np.array([1, 2], "m8[ns]"))
    with pytest.raises(InputError, match="Cannot save"):
        classifier.save(tmp_path / "task")
