import os
from pathlib import Path

import numpy as np
import pytest

import fewtab
from fewtab.service.state_file import owning

FIT = "fit lab.csv --target viscosity"


@pytest.mark.parametrize(
    ("support", "query", "target"),
    [("lab.csv", "new.csv", "viscosity"), ("bearings.csv", "bearings.csv", "condition")],
)
def test_a_saved_task_answers_as_the_support_does(run, support, query, target):
    assert run(f"fit {support} --target {target} --ignore temperature -o task").out == ""
    saved = run(f"predict task {query}")
    assert saved.out == run(f"predict {support} {query} --target {target} --ignore temperature").out
    assert fewtab.load("task").predict(fewtab.read_table(query)).shape == (len(saved.columns[target]),)


def test_a_task_saved_from_python_can_be_used(run, table):
    regressor = fewtab.Regressor().fit(np.arange(5.0)[:, None], [1, 3, 5, 7, 9])
    regressor.save("task")
    table("q.csv", x=[2.5])
    np.testing.assert_allclose(run("predict task q.csv").numbers("y"), regressor.predict([[2.5]]), rtol=1e-6)


def test_the_report_gives_the_leave_one_out_error_beside_the_mean(run):
    lab = fewtab.read_table("lab.csv")
    x, y = np.column_stack([lab["temperature"], lab["solids"], lab["stirring"]]), lab["viscosity"]
    others = ~np.eye(len(y), dtype=bool)
    guesses = [fewtab.Regressor().fit(x[kept], y[kept]).predict(x[~kept])[0] for kept in others]
    result = run(f"{FIT} -o task --json --plot fit.svg")
    (found,) = result.records[0]["targets"]
    assert found["error"] == pytest.approx(np.sqrt(np.mean((guesses - y) ** 2)), rel=1e-4)
    assert found["baseline_error"] == pytest.approx(y.std() * 10 / 9)
    assert f"leave-one-out RMSE is {found['error']:.3g}" in result.err
    assert "leave-one-out" in Path("fit.svg").read_text()


@pytest.mark.parametrize("column", ["x", "y"])
def test_a_slipped_decimal_point_is_named(run, table, column):
    cells = {"x": np.linspace(1, 2, 12), "y": np.linspace(10, 20, 12) + np.resize([0.2, -0.1, 0], 12)}
    cells[column][4] *= 100
    table("s.csv", **cells)
    assert f"Looks wrong: s.csv, line 6: {column} is" in run("fit s.csv --target y -o task").err


def test_a_wrong_label_is_named(run, table):
    x = np.r_[np.linspace(0, 1, 20), np.linspace(9, 10, 20)]
    table("s.csv", x=x, y=np.where((x > 5) | (np.arange(40) == 7), "high", "low"))
    report = run("fit s.csv --target y -o task --json").records[0]
    assert [cell["line"] for cell in report["looks_wrong"]] == [9]
    assert report["targets"][0]["baseline_error"] == pytest.approx(19 / 40)


def test_one_row_is_saved_without_an_error_figure(run, table):
    table("s.csv", x=[1.5], y=[2.5])
    assert "too few" in run("fit s.csv --target y -o task").err
    assert run("predict task s.csv").columns["y"] == ["2.5"]


def test_missing_codes_are_saved_and_applied_to_queries(run, refused, table):
    table("s.csv", a=[1, 2, -200, 4, 5, 6], b=[2, 1, 4, 3, 6, 5], y=np.arange(6) + 0.5)
    table("q.csv", a=[-200, ""], b=[3, 3])
    assert "--missing -200" in refused("fit s.csv --target y -o task")
    run("fit s.csv --target y -o task --missing -200")
    columns = run("predict task q.csv").columns
    assert columns["a"] == ["-200", ""]
    assert columns["y"][0] == columns["y"][1]


def test_a_detector_blames_the_sensor_and_never_the_context(run, table):
    run("fit pump_healthy.csv -o pump --context speed --false-alarm-rate 0.02")
    assert fewtab.load("pump").false_alarm_rate == 0.02
    usual = {"pressure": [2.8] * 3, "current": [7.5] * 3, "vibration": [1.2] * 3}
    table("q.csv", speed=[1450, 1450, 9000], flow=[32, 12, 32], **usual)
    result = run("predict pump q.csv --plot p.svg")
    columns = result.columns
    assert columns["anomaly"][:2] == ["false", "true"]
    assert columns["sensors"][0] == ""
    assert columns["explanation"][1].startswith("flow is 12 (expected 3")
    assert "speed" not in columns["sensors"][2]
    expected = fewtab.load("pump").p_value(fewtab.read_table("q.csv"))
    np.testing.assert_allclose(result.numbers("p_value"), expected, rtol=1e-6)
    assert "anomaly score" in Path("p.svg").read_text()


def test_a_label_marks_faults_and_is_no_sensor(run, refused, table):
    x = np.random.default_rng(0).normal(size=(2, 20))
    table("s.csv", a=x[0] + 50 * (np.arange(20) > 17), b=x[1], fault=["ok"] * 18 + ["leak"] * 2)
    assert "--label" in refused("fit s.csv -o task")
    report = run("fit s.csv -o task --label fault --json").records[0]
    assert (report["healthy_rows"], report["faults"], report["sensors"]) == (18, 2, ["a", "b"])


def test_a_monitor_is_prepared_from_history(run, refused):
    run("fit pump_healthy.csv --monitor --context speed -o state")
    facts = run("inspect state --json").records[0]
    assert (facts["kind"], facts["learned"]["rows"], facts["learned"]["context"]) == (
        "Monitor",
        200,
        ["speed"],
    )
    assert "fewtab watch" in refused("predict state pump_today.csv")
    with owning(Path("state")):
        assert "in use" in refused("fit pump_healthy.csv --monitor -o state --overwrite")


@pytest.mark.parametrize("output", ["lab.csv", "./lab.csv", "symbolic", "hard", "new.csv"])
def test_no_table_is_ever_overwritten(refused, output):
    Path("symbolic").symlink_to("lab.csv")
    os.link("lab.csv", "hard")
    before = Path(output).read_bytes()
    refused(f"{FIT} -o {output}")
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (FIT, "--output"),
        (f"{FIT} -o a.png --plot a.png", "both name"),
        (f"{FIT} -o task --label batch", "--label does not apply"),
        ("fit pump_healthy.csv -o task --only-when speed=1", "--only-when does not apply"),
        ("fit bearings.csv --target velocity,condition -o task", "not both"),
        ("predict task", "Name the table"),
        ("predict task new.csv --target solids", "predicts viscosity"),
        ("predict task new.csv --ignore solids", "--ignore does not apply"),
        ("predict cut new.csv", "truncated"),
    ],
)
def test_a_refusal_leaves_the_saved_task_alone(run, refused, command, words):
    run(f"{FIT} -o task")
    before = Path("task").read_bytes()
    Path("cut").write_bytes(before[:-9])
    assert words in refused(command)
    assert Path("task").read_bytes() == before
