import shutil
from pathlib import Path

import numpy as np
import pytest

import fewtab
import fewtab_models
from fewtab.cli.demo_data import pump

EVALUATE = "evaluate history.csv --target viscosity --splits 3"


def test_the_error_falls_with_more_rows_beside_the_baselines(run):
    result = run(f"{EVALUATE} --rows 5,40,1000 --plot curve.svg")
    assert result.columns["labelled_rows"] == ["5", "40"]
    spread = fewtab.read_table("history.csv")["viscosity"].std()
    assert result.numbers("mean")[1] == pytest.approx(spread, rel=0.15)
    for method in "fewtab", "ridge", "nearest_neighbours", "extra_trees":
        few, many = result.numbers(method)
        assert many < min(few, spread / 2)
        assert method in Path("curve.svg").read_text()


def test_no_method_sees_the_rows_that_it_is_tested_on(run, table):
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    table("noise.csv", x=x, y=y)
    (record,) = run("evaluate noise.csv --target y --rows 50 --splits 3 --json").records
    assert min(record[method] for method in ("fewtab", "nearest_neighbours", "extra_trees")) > 0.8 * y.std()


def test_the_seed_chooses_the_splits_and_models_share_them(run):
    command = f"{EVALUATE} --rows 10"
    alone, paired = run(command).columns, run(f"{command} --model paper --model default").columns
    assert alone["fewtab"] == paired["default"] != paired["paper"]
    assert alone["fewtab"] != run(f"{command} --seed 1").columns["fewtab"]


def test_tables_of_classes_and_of_numbers_go_together(run, table):
    x = np.r_[np.linspace(0, 1, 20), np.linspace(9, 10, 20)]
    table("classes.csv", x=x, viscosity=np.where(x > 5, "thick", "thin"))
    numbers, classes = run(f"{EVALUATE} classes.csv --rows 8 --json").records
    assert (numbers["metric"], numbers["logistic"]) == ("RMSE", None)
    assert (classes["metric"], classes["fewtab"], classes["logistic"]) == ("error rate", 0, 0)
    assert classes["majority"] > 0.4


def test_detectors_are_compared_machine_by_machine(run, table):
    for seed, clogs_at in enumerate([60, 60, 200]):
        table(f"m{seed}.csv", **pump(120, seed, clogs_at), label=(np.arange(120) >= clogs_at) * 1)
    shutil.copytree(fewtab_models.folder("default"), "fleet")
    result = run(
        "evaluate --detect --model default --model fleet --rows 40 m0.csv m1.csv m2.csv --plot c.svg"
    )
    assert result.columns["log"] == ["m0.csv", "m0.csv", "m1.csv", "m1.csv"]
    assert result.numbers("auroc").min() > 0.7
    assert "Skipped m2.csv" in result.err
    assert "against default: no clear difference" in result.err
    assert "faults caught" in Path("c.svg").read_text()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate history.csv", "--target"),
        ("evaluate new.csv --target solids", "new.csv has 5 rows"),
        (f"{EVALUATE} --rows 1", "--rows"),
        (f"{EVALUATE} --label a", "--label does not apply"),
        (f"{EVALUATE} --plot history.csv", "overwrite"),
        ("evaluate --detect history.csv", "no column 'label'"),
    ],
)
def test_bad_input_is_refused_in_one_line(refused, command, words):
    assert words in refused(command)
