"""Frozen tasks on an emulated Cortex-M4 and under Node. `make test-frozen` runs these."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmarks.detection.speed import readings
from benchmarks.freezing.cortex_m4 import run_on_cortex_m4
from fewtab import Classifier, Detector, Monitor, Regressor
from fewtab_export.freezing.writing import write_frozen

SCRIPT = Path(__file__).parents[3] / "examples/frozen/run.mjs"
X, Y = np.split(readings(400, 9), [8], 1)
TASKS = {
    "regressor": lambda: Regressor().fit(X[:20], Y[:20]),
    "classifier": lambda: Classifier().fit(X[:20], Y[:20] > 0),
    "detector": lambda: Detector().fit(X[:20]),
    "monitor": lambda: Monitor(limits={0: (-20, 20)}).fit(X),
}
MOST_FLASH_AND_STACK = {"regressor": (64_000, 16_000), "monitor": (256_000, 64_000)}


@pytest.mark.parametrize("kind", TASKS)
def test_on_a_cortex_m4(kind, tmp_path):
    frozen, _, flash, stack = write_frozen(TASKS[kind](), tmp_path / "task.c")
    run = run_on_cortex_m4(tmp_path, frozen.trial.rows, bool(frozen.memory))
    frozen.trial.check(run.answers, frozen.outputs, "Cortex-M4's C")
    assert run.flash == pytest.approx(flash, rel=0.1)
    assert 0.7 * stack < run.stack <= stack
    assert np.less_equal((run.flash, run.stack), MOST_FLASH_AND_STACK.get(kind, np.inf)).all()


@pytest.mark.parametrize("kind", TASKS)
def test_under_node(kind, tmp_path):
    frozen = write_frozen(TASKS[kind](), tmp_path / "task.onnx").frozen
    lines = "".join(",".join(map(repr, row)) + "\n" for row in frozen.trial.rows.tolist())
    answers = subprocess.check_output(["node", SCRIPT, "task.onnx"], input=lines, text=True)
    frozen.trial.check(np.loadtxt(answers.splitlines(), delimiter=","), frozen.outputs, "file under Node")
