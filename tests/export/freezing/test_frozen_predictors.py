"""A frozen regressor, classifier or detector answers as the task does, on rows that freeze did not try."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewtab import Classifier, Detector, Regressor

rng = np.random.default_rng(1)
X, Q = rng.normal(size=(20, 4)), 2 * rng.normal(size=(50, 4))
Y = np.exp(X[:, 0]) + np.sin(X[:, 1]) + 0.2 * rng.normal(size=20)
MODES = ["auto", "manual", "off"]


def intervals(task, queries, coverage=0.9):
    return np.column_stack(task.predict_with_interval(queries, coverage))


def test_a_regressor_keeps_its_bounds_and_takes_any_coverage(frozen):
    task = Regressor(bounds=(Y.min(), None)).fit(X, Y)
    answers = frozen(task, Q, "--coverage", "0.8")
    assert_allclose(answers, intervals(task, Q, 0.8), atol=1e-4)
    assert answers.min() == Y.min()


def test_units_do_not_matter(frozen):
    unit, zero = np.array([1e-9, 1, 1e200, 5]), np.array([0, 1.7e9, 0, -3])
    task = Regressor().fit(X * unit + zero, Y * 1e-12)
    assert_allclose(frozen(task, Q * unit + zero) * 1e12, intervals(Regressor().fit(X, Y), Q), atol=1e-3)


def test_a_category_is_its_position_and_a_gap_gives_nan(frozen):
    def table(x, modes):
        return {"load": x[:, 0], "mode": modes, "note": [None] * len(x), "open": x[:, 1] > 0}

    codes = np.arange(20) % 3
    task = Regressor(missing=-1234).fit(table(X, [MODES[code] for code in codes]), Y + 3 * codes)
    rows = np.column_stack([Q[:8, 0], [0, 1, 2, -1, np.nan, 0, 0, 0], Q[:8, 1] > 0])
    rows[5:, 0] = np.nan, np.inf, -1234
    answers = frozen(task, rows)
    assert_allclose(answers[:4], intervals(task, table(Q[:4], [*MODES, "new"])), atol=1e-4)
    assert np.isnan(answers[4:]).all()


def test_a_time_is_in_seconds_since_1970(frozen):
    times = np.datetime64("2025-01-01", "s") + 3600 * np.arange(20)
    task = Regressor(use="time").fit({"time": times}, np.sort(Y))
    assert_allclose(
        frozen(task, times[:, None].astype(np.int64)), intervals(task, {"time": times}), atol=1e-4
    )


def test_related_and_constant_responses(frozen):
    y = np.column_stack([np.where(np.arange(20) < 7, Y, np.nan), 2 * Y + 1, np.full(20, 4.0)])
    task = Regressor().fit(X, y)
    answers = frozen(task, Q, outputs=9)
    assert_allclose(answers, intervals(task, Q), atol=1e-3)
    assert (answers[:, [2, 5, 8]] == [4, -np.inf, np.inf]).all()
    assert np.abs(answers[:, 0] - Regressor().fit(X[:7], Y[:7]).predict(Q)).max() > 0.1


def test_one_row_of_one_column(frozen):
    assert frozen(Regressor().fit([[2.0]], [7.0]), [[2.0], [1e300]]).tolist() == [[7, -np.inf, np.inf]] * 2


def test_a_model_without_intervals_gives_only_predictions(frozen):
    task = Regressor("paper").fit(X, Y)
    assert_allclose(frozen(task, Q, outputs=1)[:, 0], task.predict(Q), atol=1e-4)


def test_a_classifier_keeps_its_weights_and_its_label_columns(frozen):
    labels = {"grade": np.array(["a", "b", "c"])[np.digitize(Y, [0.5, 2])], "high": X[:, 2] > 0.8}
    task = Classifier(class_weight="balanced").fit(X, labels)
    assert_allclose(frozen(task, Q, outputs=5), np.hstack(task.predict_proba(Q)), atol=1e-4)


def test_a_detector_with_a_category(frozen):
    codes, rows = np.arange(20) % 2, [[0.1, 0], [3, 1], [3, 0], [0, -1]]
    task = Detector().fit({"load": 0.1 * X[:, 0] + 3 * codes, "mode": [MODES[code] for code in codes]})
    expected = task.anomaly_score([[load, MODES[code]] for load, code in rows])
    assert_allclose(frozen(task, rows)[:, 1], expected, rtol=1e-3)


def test_a_wide_detector(frozen):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 70)) + rng.normal(0, 0.1, (40, 70))
    task = Detector().fit(x[:20])
    assert_allclose(frozen(task, x[20:])[:, 1], task.anomaly_score(x[20:]), rtol=1e-6)


@pytest.mark.parametrize("labelled", [False, True])
def test_a_detector(frozen, labelled):
    rng = np.random.default_rng(2)
    load = rng.normal(size=40)
    load[: 20 * labelled] += 1.5  # a log that drifts is tested in a further way
    x = np.column_stack([load, 2 * load, -load, np.ones(40)]) + rng.normal(0, [0.1, 0.1, 0.1, 0], (40, 4))
    faulty = labelled & (np.arange(40) % 13 == 5)
    x[faulty, 1] += 3
    task, queries = (
        Detector(context=[0] * labelled).fit(x, faulty),
        np.vstack([x * np.array([1, 1.02, 1, 1]), Q]),
    )
    answers = frozen(task, queries)
    expected = np.column_stack([task.predict(queries), task.anomaly_score(queries), task.p_value(queries)])
    assert_allclose(answers, expected, rtol=1e-2)
    assert 0 < answers[:, 0].mean() < 1
