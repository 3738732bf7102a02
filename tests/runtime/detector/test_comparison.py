"""Comparing models on logs in time order."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from fewtab import read_table
from fewtab.errors import InputError
from fewtab.evaluation.detectors import Difference, auroc, compare, mean_with_interval, windows
from fewtab.identity import table_digest
from fewtab.model.bundle import open_bundle


@pytest.fixture
def log(pump, tmp_path):
    def write(name, faults):
        frame = pd.DataFrame(pump(100)).assign(state="ok")
        frame.loc[100 - faults :, ["vibration", "state"]] = 9.0, "loose"
        frame.to_csv(tmp_path / name, index=False)
        return name, read_table(tmp_path / name)

    return write


def test_a_model_is_no_different_from_itself_and_a_log_without_faults_is_skipped(log, monkeypatch):
    logs = [log("a.csv", 10), log("b.csv", 20), log("quiet.csv", 0)]
    monkeypatch.setitem(open_bundle().manifest, "training_tables", [table_digest(logs[1][1])])
    comparison = compare(["default", None], logs, "State", rows=20)
    assert list(comparison.skipped) == ["quiet.csv"]
    assert [machine.figures[0].trained_on for machine in comparison.machines] == [False, True]
    assert all(
        machine.figures[0].auroc > 0.99 and machine.figures[0].caught > 0.9 for machine in comparison.machines
    )
    assert comparison.differences == [Difference("default", 0, 0, 0)]
    assert comparison.differences[0].verdict == "no clear difference"


def test_with_no_usable_log_the_reason_is_given(log):
    with pytest.raises(InputError, match=r"quiet\.csv: it needs 80 healthy rows"):
        compare(["default"], [log("quiet.csv", 0)], "state")


def test_a_named_column_may_be_absent_from_some_logs_but_not_from_all(log):
    name, full = log("a.csv", 10)
    logs = [(name, full), ("b.csv", full.select(["flow", "vibration", "state"]))]
    assert len(compare(["default"], logs, "state", rows=80, context="power").machines) == 2
    with pytest.raises(InputError, match="no column 'powr'"):
        compare(["default"], logs, "state", context="powr")


def test_only_later_rows_are_scored_and_no_fault_is_learned():
    faulty = np.random.default_rng(0).random(600) < 0.1
    found = windows(faulty, 30)
    assert len(found) == 3
    for window in found:
        assert not faulty[np.r_[window.learned, window.healthy]].any()
        assert faulty[window.faulty].all()
        assert window.learned.max() < min(window.healthy.min(), window.faulty.min())


@pytest.mark.parametrize("count", [2, 3, 16, 200])
def test_the_interval_is_students(count):
    values = np.random.default_rng(count).normal(size=count)
    exact = tuple(stats.ttest_1samp(values, 0).confidence_interval())
    assert mean_with_interval(values)[1:] == pytest.approx(exact, abs=0.002 * np.ptp(exact))


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [([0.3], "no clear difference"), ([0.1, 0.12, 0.11], "better"), ([-0.1, -0.12, -0.11], "worse")],
)
def test_verdicts(gains, verdict):
    assert Difference("fleet", *mean_with_interval(np.array(gains))).verdict == verdict


def test_auroc_counts_a_tie_as_half():
    scores = np.random.default_rng(0).integers(5, size=60).astype(float)
    assert auroc(scores[:40], scores[40:]) == pytest.approx(roc_auc_score(np.arange(60) >= 40, scores))
