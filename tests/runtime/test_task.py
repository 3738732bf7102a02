"""The numeric core under the estimators: scaling, gaps, extrapolation and supports past the row limit."""

import numpy as np
import pytest
from scipy import stats

from fewtab import Classifier, Regressor
from fewtab.model import distribution, gaps, regions, solve
from fewtab.model.bundle import open_bundle
from fewtab.model.task import ClassificationTask, RegressionTask
from fewtab.scaling import Scale


@pytest.mark.parametrize("unit, offset", [(1, 0), (1e-9, 0), (1, 1.7e9), (1e300, 0), (1e-300, 0)])
def test_scaling_removes_any_unit(unit, offset):
    column = np.array([[0.0], [1], [np.nan], [2], [7]])
    values = column * unit + offset
    expected = (column - np.nanmean(column)) / np.nanstd(column)
    np.testing.assert_allclose(Scale(values).standardise(values), expected, atol=1e-6)


def test_rounding_noise_and_empty_columns_do_not_vary():
    scale = Scale(np.array([[0.1 + 0.2, np.nan, 1.7e12], [0.3, np.nan, 1.7e12 + 1]]))
    assert scale.varies.tolist() == [False, False, True]
    assert scale.standardise(np.array([[5.0, 5.0, 1.7e12]])).tolist() == [[0, 0, -1]]


def test_gaps_are_filled_by_the_gaussian_conditional():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(5, 5))
    covariance, rows = root @ root.T + np.eye(5), rng.normal(size=(40, 5))
    rows[rng.random(rows.shape) < 0.4] = np.nan
    filled, variance = gaps.fill(rows[None], np.linalg.inv(covariance)[None])
    for row, got, doubt in zip(rows, filled[0], variance[0], strict=True):
        gap = np.isnan(row)
        gain = covariance[gap][:, ~gap] @ np.linalg.inv(covariance[~gap][:, ~gap])
        np.testing.assert_allclose(got[gap], gain @ row[~gap], atol=1e-9)
        np.testing.assert_allclose(
            doubt[gap], np.diag(covariance[gap][:, gap] - gain @ covariance[~gap][:, gap])
        )
        assert (got[~gap] == row[~gap]).all() and not doubt[~gap].any()


def test_the_student_formulae_match_scipy():
    t = stats.t(distribution.DEGREES)
    for coverage in (0.01, 0.5, 0.9, 0.9999):
        assert distribution.half_width(coverage) == pytest.approx(t.ppf(0.5 + coverage / 2))
    residuals = np.array([0, 0.5, -3, 1e6])
    np.testing.assert_allclose(
        distribution.surprise(residuals), t.logpdf(0) - t.logpdf(residuals), atol=1e-12
    )


@pytest.mark.parametrize("columns", [1, 4])
def test_an_exact_plane_is_followed_to_any_distance(columns):
    rng = np.random.default_rng(columns)
    x, slopes = rng.normal(size=(12, columns)), rng.uniform(1, 3, columns)
    q = np.outer([3, 100, -1e6], np.ones(columns))
    mean, low, high = Regressor().fit(x, x @ slopes + 5).predict_with_interval(q)
    np.testing.assert_allclose(mean, q @ slopes + 5, rtol=0.01)
    assert (low < q @ slopes + 5).all() and (q @ slopes + 5 < high).all()


def test_a_wild_query_widens_a_noisy_fit_and_does_not_drag_it_along():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 2))
    mean, low, high = Regressor().fit(x, x[:, 0] + rng.normal(size=20)).predict_with_interval([[1e6, 0]])
    assert abs(mean[0]) < 100 and high[0] - low[0] > 200  # the root of the distance, or more


def test_past_the_reach_of_the_scaling_the_interval_is_unbounded():
    x = np.arange(10.0)[:, None]
    mean, low, high = Regressor().fit(x, 2 * x[:, 0]).predict_with_interval([[1e300]])
    assert np.isfinite(mean[0]) and (low[0], high[0]) == (-np.inf, np.inf)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [12, 300])
def test_a_huge_response_stays_finite_at_a_far_query(rows):
    x = np.arange(rows)[:, None]
    regressor = Regressor().fit(x, 1e300 * x[:, 0])
    mean, low, high = regressor.predict_with_interval([[1e300]])
    assert np.isfinite([mean, regressor.predict([[1e300]])]).all() and (low[0], high[0]) == (-np.inf, np.inf)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_of_tied_classes_the_first_wins_in_any_order_of_rows(model):
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(20, 3)).repeat(3, 0), np.tile(["a", "b", "c"], 20)
    for order in (rng.permutation(60) for _ in range(4)):
        assert set(Classifier(model).fit(x[order], labels[order]).predict(x)) == {"a"}


def test_a_response_cannot_see_a_forbidden_attribute():
    rng = np.random.default_rng(0)
    x, q = rng.normal(size=(30, 3)), rng.normal(size=(5, 3))
    task = RegressionTask(open_bundle(), x, x, ~np.eye(3, dtype=bool))
    for before, after in zip(task.distribution(q), task.distribution(q + np.array([50, 0, 0])), strict=True):
        np.testing.assert_allclose(after[:, 0], before[:, 0], atol=1e-6)


def bumpy(rng, rows):
    x = rng.uniform(-2, 2, (rows, 4))
    return x, np.sin(2 * x[:, 0]) * np.cos(2 * x[:, 1]) + x[:, 2] * x[:, 3] / 2


def test_rows_past_the_limit_lower_the_error_and_give_one_result():
    rng = np.random.default_rng(0)
    (x, y), (q, truth) = bumpy(rng, 1500), bumpy(rng, 500)
    y = y + 0.1 * rng.normal(size=len(y))
    few, many, again = (Regressor().fit(x[:rows], y[:rows]).predict(q) for rows in (256, 1500, 1500))
    assert np.mean((many - truth) ** 2) < 0.8 * np.mean((few - truth) ** 2)
    assert (many == again).all()


def test_past_the_limit_a_gap_in_a_query_is_not_taken_for_a_high_value():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1200, 2))
    y = 3 * x[:, 0] + x[:, 1] + 0.2 * rng.normal(size=1200)
    mean, low, high = Regressor().fit(x, y).predict_with_interval([[np.nan, 0]])
    assert abs(mean[0]) < 1 and low[0] < -2 and high[0] > 2


@pytest.mark.parametrize(("classes", "least_share"), [(60, 0.5), (400, 0)])
def test_leaves_keep_every_class_and_a_common_one_stays_common(classes, least_share):
    codes = np.r_[np.zeros(30 * classes, int), np.arange(1, classes).repeat(10)]
    constant = np.zeros((len(codes), 1))
    support = regions.Rows(constant, constant, codes)
    for leaf in regions.Regions(support, np.arange(len(codes)), (256, 4), codes.take).leaves:
        assert len(leaf) == max(256, classes) and len(set(leaf)) == classes
        assert np.mean(leaf == 0) > least_share


def test_a_response_known_in_few_of_many_rows_keeps_them_all():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3))
    y = np.column_stack([x[:, 0], np.where(np.arange(600) < 8, 3 * x[:, 1], np.nan)])
    q = rng.normal(size=(20, 3))
    alone = Regressor().fit(x[:8], y[:8, 1]).predict(q)
    np.testing.assert_allclose(Regressor().fit(x, y).predict(q)[:, 1], alone, atol=1e-3)


def test_a_rare_class_survives_thousands_of_rows():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.normal(size=(9000, 2)), rng.normal(7, 0.3, size=(3, 2))])
    labels = np.r_[np.where(x[:9000, 0] > 0, "a", "b"), ["rare"] * 3]
    classifier = Classifier().fit(x, labels)
    assert classifier.predict([[7, 7], [1, 0], [-1, 0]]).tolist() == ["rare", "a", "b"]
    np.testing.assert_allclose(classifier.predict_proba(x[:50]).sum(1), 1)


def test_very_many_responses_of_very_many_columns_each_find_their_own(monkeypatch):
    monkeypatch.setattr(solve, "_ATTRIBUTE_PAIRS", 4 * 30**2)
    rng = np.random.default_rng(0)
    x, q, own = rng.normal(size=(30, 200)), rng.normal(size=(40, 200)), [7, 199, 0, 64]
    y = x[:, own] + rng.normal(0, 0.05, (30, 4))
    y[:15, 0] = x[3, 5] = np.nan
    regressor = Regressor().fit(x, y)
    mean, low, high = regressor.predict_with_interval(q)
    assert ((mean - q[:, own]) ** 2).mean(0).max() < 0.1
    assert (low < mean).all() and (mean < high).all()
    assert Regressor().fit(x[::-1, ::-1], y[::-1]).predict(q[:, ::-1]) == pytest.approx(mean, abs=1e-3)
    used = regressor.attribute_vectors_.any(-1)
    assert used.shape == (4, 200) and used[range(4), own].all() and used.sum(1).max() <= 30
    task = ClassificationTask(open_bundle(), x, np.int_(x[:, 64] > 0), 2, among=4)
    assert (task.probabilities(q).argmax(1) == (q[:, 64] > 0)).mean() > 0.8
    assert task.attribute_vectors.any(-1).sum() <= 30
