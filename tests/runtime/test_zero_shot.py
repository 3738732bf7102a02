"""ZeroShot and `fewtab predict --descriptions`, on the example's bundle, which also pins the format."""

import csv
import io
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import fewtab
from examples.zero_shot import new_faults
from examples.zero_shot.new_faults import BUNDLE, NEW, SEEN, SENSORS, SIGNS, describe, record, write_tables
from fewtab.cli import main
from fewtab.errors import InputError

DESCRIBED, READINGS = describe(NEW), record(NEW, 60, seed=1)
VECTORS = np.array([DESCRIBED[sign] for sign in SIGNS], float).T
X = np.column_stack([READINGS[sensor] for sensor in SENSORS])


@pytest.fixture(scope="module")
def model():
    return fewtab.ZeroShot(BUNDLE)


def accuracy(answers, readings=READINGS):
    return np.mean(answers == readings["fault"])


def test_faults_never_seen_are_named(model):
    assert (model.kind, model.target, model.old_tasks) == ("classes", "fault", list(SEEN))
    assert model.score(X, VECTORS).shape == (180, 3)
    assert accuracy(model.classify(READINGS, DESCRIBED)) > 0.9
    assert np.allclose(model.predict_proba(X, VECTORS).sum(1), 1)


def test_new_and_old_classes_are_both_answered(model):
    of_old = record(SEEN, 20, seed=2)
    assert model.describe(DESCRIBED, with_old=True).names.tolist() == [*NEW, *SEEN]
    assert accuracy(model.classify(READINGS, DESCRIBED, with_old=True)) > 0.5
    assert accuracy(model.classify(of_old, DESCRIBED, with_old=True), of_old) > 0.5


@pytest.mark.parametrize("with_old", [False, True])
def test_old_classes_are_recognised_however_they_are_given(model, with_old):
    expected = model.score(X, DESCRIBED, with_old=True)
    assert np.allclose(model.score(X, describe(NEW | SEEN), with_old=with_old), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (VECTORS.tolist(), range(3)),
        (pd.DataFrame(VECTORS, columns=SIGNS), range(3)),
        (dict(zip(NEW, VECTORS, strict=True)), NEW),
        (dict(zip((7, 8, 9), VECTORS.tolist(), strict=True)), (7, 8, 9)),
        ({name: {sign: sign in has for sign in SIGNS[::-1]} for name, has in NEW.items()}, NEW),
        (pd.DataFrame(DESCRIBED).iloc[:, ::-1], NEW),
        (pd.DataFrame(DESCRIBED).set_index("fault"), NEW),
        (pd.DataFrame(DESCRIBED).rename(columns={"fault": "id"}).assign(notes="a note"), NEW),
        (pd.DataFrame(DESCRIBED).to_dict("records"), NEW),
        (pl.DataFrame(DESCRIBED), NEW),
    ],
)
def test_descriptions_take_any_form(model, given, names):
    tasks = model.describe(given)
    assert tasks.names.tolist() == list(names)
    assert np.allclose(tasks.score(X), model.score(X, VECTORS))


def test_a_score_depends_only_on_its_own_row_and_task(model):
    many = np.tile(X, (3, 1))
    assert np.allclose(model.score(many, VECTORS)[-1, 2], model.score(X[-1:], VECTORS[2:]), atol=1e-4)


def test_gaps_far_rows_and_no_rows_give_finite_answers(model):
    assert np.isfinite(model.predict_proba([[np.nan] * 6, [1e300] * 6], [[np.nan, 1, 0, 0, 0, 1e200]])).all()
    assert model.score(X[:0], VECTORS).shape == (0, 3)


def test_rank_puts_each_tasks_rows_first(model):
    order = model.rank(X, VECTORS)
    assert (np.sort(order, 0) == np.arange(180)[:, None]).all()
    assert (READINGS["fault"][order[:20]] == list(NEW)).all()


def test_it_may_be_pickled_and_shared_between_threads(model):
    tasks = pickle.loads(pickle.dumps(model)).describe(VECTORS)
    with ThreadPoolExecutor(4) as pool:
        assert np.allclose(
            np.vstack([*pool.map(tasks.score, X[:, None])]), model.score(X, VECTORS), atol=1e-4
        )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (VECTORS[:, :5], "width of 5.*width 6"),
        (np.column_stack([VECTORS, VECTORS[:, 0]]), "width of 7.*width 6"),
        ({"leak": [1, 0]}, "'leak' has a width of 2"),
        ({name: cells for name, cells in DESCRIBED.items() if name != "rubs"}, "no column 'rubs'"),
        (DESCRIBED | {"smokes": [0, 1, 0]}, "wider.*'smokes'"),
        (VECTORS[[0, 1, 0]], "duplicate descriptions: '0' and '2'"),
        (DESCRIBED | {"fault": ["a", "b", "a"]}, "'a' twice"),
        ({"leak": [None] * 6}, "empty description for 'leak'"),
        (describe({"wobble": ("shakes",)}), "duplicate descriptions: 'wobble' and 'unbalance'"),
        (VECTORS[:0], "no rows"),
        ({}, "no rows"),
    ],
)
def test_bad_descriptions_are_refused(model, given, message):
    with pytest.raises(InputError, match=message):
        model.score(X, given, with_old=True)


def test_bundles_of_the_other_kind_are_refused():
    with pytest.raises(InputError, match="no 'zero-shot' capability"):
        fewtab.ZeroShot("default")
    with pytest.raises(InputError, match="no 'regress' capability"):
        fewtab.Regressor(BUNDLE).fit(X, X[:, 0])


@pytest.mark.parametrize("shots", [1, 8])
def test_examples_and_descriptions_together_match_the_better_alone(model, shots):
    labelled, tasks = record(NEW, shots, seed=3), model.describe(DESCRIBED)
    rows = {sensor: labelled[sensor] for sensor in SENSORS}
    alone = tasks.classify(X), fewtab.Classifier().fit(rows, labelled["fault"]).predict(X)
    together = tasks.with_examples(rows, labelled["fault"]).classify(X)
    assert accuracy(together) >= max(map(accuracy, alone)) - 0.03
    assert (tasks.classify(X) == alone[0]).all()


def test_examples_overrule_wrong_descriptions(model):
    tasks, labelled = model.describe(dict(zip(NEW, VECTORS[[1, 2, 0]], strict=True))), record(NEW, 4, seed=3)
    assert accuracy(tasks.classify(X)) < 0.1
    assert accuracy(tasks.with_examples(labelled, labelled["fault"]).classify(X)) > 0.8


@pytest.mark.parametrize("rows", [[], [0], [0, 1, 60, 61]])
def test_a_class_without_examples_keeps_its_probability(model, rows):
    tasks = model.describe(DESCRIBED)
    taught = tasks.with_examples(X[rows], READINGS["fault"][rows])
    assert np.allclose(taught.predict_proba(X)[:, 2], tasks.predict_proba(X)[:, 2])


def test_bad_examples_are_refused(model):
    with pytest.raises(InputError, match=r"row 1 .*'rust', which has no description"):
        model.describe(DESCRIBED).with_examples(X[:2], ["worn seal", "rust"])
    with pytest.raises(InputError, match="2 rows and y has 1"):
        model.describe(DESCRIBED).with_examples(X[:2], ["worn seal"])


@pytest.fixture
def predict(tmp_path, monkeypatch):
    write_tables(tmp_path, {"new": DESCRIBED, "query": READINGS, "labelled": record(NEW, 2, seed=3)})
    monkeypatch.chdir(tmp_path)
    command = ["predict", str(BUNDLE), "query.csv", "--descriptions", "new.csv"]
    return lambda *options: CliRunner().invoke(main, [*command, *options])


def test_the_command_answers_as_python_does(model, predict):
    labelled = record(NEW, 2, seed=3)
    tasks = model.describe(DESCRIBED, with_old=True).with_examples(labelled, labelled["fault"])
    rows = list(csv.DictReader(io.StringIO(predict("--with-old", "--examples", "labelled.csv").stdout)))
    assert [row["fault"] for row in rows] == tasks.classify(X).tolist()
    assert [row["fault_input"] for row in rows] == READINGS["fault"].tolist()
    assert np.allclose([float(row["fault_p_sand"]) for row in rows], tasks.predict_proba(X)[:, -1], atol=1e-5)


def test_the_command_ranks(predict):
    chances = [
        json.loads(line)["fault_p_worn seal"]
        for line in predict("--rank", "worn seal", "--json").stdout.splitlines()
    ]
    assert len(chances) == 180
    assert chances == sorted(chances, reverse=True)


def test_the_command_names_the_file_with_the_bad_description(predict, tmp_path):
    (tmp_path / "new.csv").write_text("fault,shakes\nrust,1\n")
    result = predict()
    assert (result.exit_code, result.stdout) == (2, "")
    assert "new.csv has no column 'rubs'" in result.stderr


def test_the_example_runs_without_the_training_packages():
    blocked = "import sys, runpy; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'sklearn', 'pandas']))"
    code = f"{blocked}; runpy.run_path({new_faults.__file__!r}, run_name='__main__')"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    shares = [int(line.split("%")[0]) for line in output.splitlines()[1:]]
    assert len(shares) == 4
    assert min(shares) > 50
