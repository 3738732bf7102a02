"""From two tables, through `fewtab train` and `fewtab export`, to ZeroShot."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner

import fewtab
from fewtab.cli import main
from fewtab.errors import InputError
from fewtab.zero_shot.scorer import Units
from fewtab_train.checkpoint import load_checkpoint
from fewtab_train.zero_data.metrics import auroc, pair_error, unexplained
from fewtab_train.zero_data.model import Model
from fewtab_train.zero_data.rule import Rule

NAMES, OLD = [f"task {number}" for number in range(16)], 12
FIXED = [f"--set=network.{each}" for each in ("ridge=0.001", "row_sharpness=0.25", "task_sharpness=0.25")]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


class Case:
    """Classes are described by an example and learned by the non-linear model; values by a linear one."""

    def __init__(self, kind, folder):
        rng = np.random.default_rng(0)
        self.kind, self.folder = kind, folder
        self.descriptions, self.x = rng.normal(size=(16, 3)), rng.normal(size=(160, 3))
        values = self.x @ self.descriptions.T
        self.targets = 1e9 + values if kind == "values" else 1.0 * (values > 0)
        if kind == "classes":
            self.x, self.targets = self.descriptions.repeat(10, 0) + self.x / 4, np.eye(16).repeat(10, 0)
            rows = pd.DataFrame(self.x, columns=[*"abc"]).assign(name=np.repeat(NAMES, 10))[: 10 * OLD]
        else:
            known = np.where(rng.random(values.shape) < 0.3, np.nan, self.targets)[:, :OLD]
            rows = pd.DataFrame(np.hstack([self.x, known]), columns=[*"xyz", *NAMES[:OLD]])
        rows.to_csv(folder / "rows.csv", index=False)
        pd.DataFrame(self.descriptions, pd.Index(NAMES, name="name"), [*"abc"]).to_csv(folder / "tasks.csv")
        architecture = "lindisc-0-1" if kind == "values" else "nonlinear"
        options = ["--descriptions", folder / "tasks.csv", "--architecture", architecture, *FIXED]
        run("train", folder / "rows.csv", *options, "-o", folder / "run")
        run("export", folder / "run", "-o", folder / "bundle")
        self.model = fewtab.ZeroShot(folder / "bundle")

    def error(self, scores, rows=slice(10 * OLD, None)):
        measure = {"classes": pair_error, "relevance": lambda *a: 1 - auroc(*a).mean(), "values": unexplained}
        return measure[self.kind](scores[rows], self.targets[rows, OLD:])


@pytest.fixture(scope="module", params=["classes", "relevance", "values"])
def case(request, tmp_path_factory):
    return Case(request.param, tmp_path_factory.mktemp(request.param))


def test_the_bundle_predicts_new_tasks(case):
    assert (case.model.kind, case.model.old_tasks) == (case.kind, NAMES[:OLD])
    assert case.error(case.model.score(case.x, case.descriptions[OLD:])) < 0.1


def test_the_bundle_matches_pytorch_where_there_is_no_torch(case):
    checkpoint = load_checkpoint(case.folder / "run/best.pt")
    units = {name: Units.from_json(u) for name, u in checkpoint["about"]["zero_shot"]["units"].items()}
    with torch.no_grad():
        expected = Model(Rule(checkpoint["weights"]), **units).score(case.x, case.descriptions)
    np.savez(case.folder / "given.npz", x=case.x, d=case.descriptions)
    code = (
        "import sys; sys.modules.update(torch=None, onnx=None); import fewtab, numpy as np;"
        "np.save('scores', fewtab.ZeroShot('bundle').score(*np.load('given.npz').values()))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=case.folder, check=True)
    assert np.abs(np.load(case.folder / "scores.npy") - expected).max() < 1e-3


def test_the_command_writes_a_column_for_each_task(case):
    output = run(
        "predict",
        case.folder / "bundle",
        case.folder / "rows.csv",
        "--descriptions",
        case.folder / "tasks.csv",
    )
    column = f"name_p_{NAMES[-1]}" if case.kind == "classes" else NAMES[-1]
    written = [float(row[column]) for row in csv.DictReader(io.StringIO(output))]
    answer = case.model.score if case.kind == "values" else case.model.predict_proba
    assert np.abs(written - answer(case.x, case.descriptions)[: len(written), -1]).max() < 1e-3


def test_examples_mend_wrong_descriptions(case):
    tasks = case.model.describe(dict(zip(NAMES[OLD:], case.descriptions[:4], strict=True)))
    if case.kind == "classes":
        x, y = case.x[10 * OLD :: 2], np.repeat(NAMES[OLD:], 5)
    else:
        x, y = case.x[:40], pd.DataFrame(case.targets[:40, OLD:], columns=NAMES[OLD:]).iloc[:, ::-1]
    assert case.error(tasks.with_examples(x, y).score(case.x)) < 0.15 < case.error(tasks.score(case.x))


def test_examples_must_be_of_described_tasks(case):
    tasks = case.model.describe({"known": case.descriptions[-1]})
    with pytest.raises(InputError, match=r"'other'.* has no description"):
        tasks.with_examples(case.x[:1], ["other"] if case.kind == "classes" else {"other": [1]})
