"""What `fewtab freeze` writes and refuses, and the examples in the docs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import fewtab
from fewtab import Classifier, Monitor, Regressor
from fewtab_export.tracing.trace import RULES

EXAMPLES = Path(__file__).parents[3] / "examples"
AWKWARD = ['a"b\\', "*/ x /*", "line\nbreak??/", "größe %s\x019"]
rng = np.random.default_rng(0)


@pytest.fixture
def task():
    return Regressor().fit(rng.normal(size=(6, 2)), np.arange(6.0))


@pytest.fixture
def worded():
    table = {name: rng.normal(size=12) for name in AWKWARD} | {"kind": AWKWARD[:2] * 6}
    return Classifier().fit(table, AWKWARD[1:] * 4)


def test_the_onnx_file_has_standard_operators_and_describes_itself(freeze, worded):
    freeze(worded, "task.onnx")
    model = onnx.load("task.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    facts = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert [column["name"] for column in facts["columns"]] == [*AWKWARD, "kind"]
    assert facts["columns"][-1]["categories"] == list(worded.schema_.used[-1].categories)
    assert facts["outputs"] == worded.classes_.tolist()


def test_names_stay_text_and_two_tasks_link_together_without_a_heap(freeze, build, worded, task):
    freeze(worded, "one.c")
    assert re.search(r"about \d+ kB of flash and \d+ kB of stack", freeze(task, "two.c"))
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "one.h"\n#include "two.h"\n'
        "#define SHOW(list) { const char *a[] = list; for (size_t i = 0; i < sizeof a / sizeof *a; i++) "
        'printf("%s|", a[i]); }\n'
        "int main(void) { SHOW(one_COLUMN_NAMES) SHOW(one_CATEGORIES_4) SHOW(one_OUTPUT_NAMES) }\n"
    )
    build("main.c", "one.c", "two.c")
    shown = subprocess.check_output(["./a.out"]).decode().split("|")[:-1]
    assert shown == [*AWKWARD, "kind", *worded.schema_.used[-1].categories, *worded.classes_]
    assert not re.search(rb"alloc|free", subprocess.check_output(["nm", "-u", "a.out"]))


@pytest.mark.parametrize("output", ["task.onnx", "task.c"])
def test_nothing_is_written_if_the_result_differs(freeze, task, monkeypatch, output):
    monkeypatch.setitem(RULES, np.subtract, RULES[np.add])
    assert "differs from the task" in freeze(task, output, status=2)
    assert [path.name for path in Path().iterdir()] == ["task.fewtab"]


def test_a_delay_is_passed_on(freeze):
    times, flow = np.datetime64("2025-01-01", "s") + 60 * np.arange(50), rng.normal(size=50)
    task = Regressor().fit_log({"time": times, "flow": flow}, times[5::5], flow[3:-2:5], delay=120)
    assert "120 seconds after" in freeze(task, "task.c")
    assert "#define task_DELAY 120" in Path("task.h").read_text()


def test_only_its_own_files_are_replaced_unasked(freeze, task):
    Path("pump.h").write_text("/* mine */")
    assert "--overwrite" in freeze(task, "pump.c", status=2)
    assert Path("pump.h").read_text() == "/* mine */" and not Path("pump.c").exists()
    freeze(task, "pump.c", "--overwrite")
    for output in ("pump.c", "pump.onnx", "pump.onnx"):
        freeze(task, output)


def test_what_cannot_be_frozen_is_refused_with_the_reason(freeze, task, worded, monkeypatch):
    x, waves = rng.normal(size=(257, 2)), {"sound": rng.normal(size=(6, 512))}
    assert "the 256 that one solve takes" in freeze(Regressor().fit(x, x[:, 0]), "task.c", status=2)
    assert "recordings" in freeze(Regressor(sample_rate=8000).fit(waves, x[:6, 0]), "task.c", status=2)
    assert "30 MB" in freeze(
        Regressor().fit(x[:20, [0, 1] * 50], rng.normal(size=(20, 200))), "task.c", status=2
    )
    assert "still learning" in freeze(Monitor(), "task.c", status=2)
    assert ".onnx or .c" in freeze(task, "task.txt", status=2)
    assert "letters, digits or underscores" in freeze(task, "my-task.c", status=2)
    assert "does not apply to a classifier" in freeze(worded, "task.c", "--coverage", "0.5", status=2)
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "Install a C compiler" in freeze(task, "task.c", status=2)
    assert [path.name for path in Path().iterdir()] == ["task.fewtab"]


def test_freezing_does_not_import_torch(task):
    task.save("task.fewtab")
    program = "import sys; sys.modules['torch'] = None; from fewtab.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, "freeze", "task.fewtab", "-o", "task.c"], check=True)


def test_the_examples_in_c(freeze, build):
    lab = fewtab.read_table(EXAMPLES / "lab.csv")
    regressor = Regressor(ignore="viscosity").fit(lab, lab["viscosity"])
    freeze(regressor, "viscosity.c")
    build(EXAMPLES / "frozen/predict.c", "viscosity.c")
    expected = np.ravel(regressor.predict_with_interval(fewtab.read_table(EXAMPLES / "new.csv")), "F")[:3]
    assert subprocess.check_output(
        ["./a.out"], text=True
    ) == "viscosity {:.0f}, from {:.0f} to {:.0f}\n".format(*expected)
    freeze(Monitor().fit(fewtab.read_table(EXAMPLES / "pump_healthy.csv")), "pump.c")
    build(EXAMPLES / "frozen/watch.c", "pump.c")
    assert b"alarm: " in subprocess.check_output(
        ["./a.out"], input=(EXAMPLES / "pump_today.csv").read_bytes()
    )
