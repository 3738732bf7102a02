"""The baselines of `fewtab evaluate`, against scikit-learn's."""

import numpy as np
import pytest
from sklearn import ensemble, linear_model, neighbors

from fewtab.evaluation import baselines
from fewtab.scaling import Scale

ROWS = np.random.default_rng(0).normal(size=(360, 5))
ROWS = Scale(ROWS[:60]).standardise(ROWS)
RESPONSE = np.sin(2 * ROWS[:, :1]) + ROWS[:, 1:2]
X, Y, QUERIES = ROWS[:60], RESPONSE[:60], ROWS[60:]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (baselines.ridge, linear_model.RidgeCV(baselines.PENALTIES)),
        (
            baselines.nearest_neighbours,
            neighbors.KNeighborsRegressor(baselines.NEIGHBOURS, weights="distance"),
        ),
    ],
)
def test_the_exact_ones_agree(ours, theirs):
    np.testing.assert_allclose(
        ours(X, Y, QUERIES).ravel(), theirs.fit(X, Y).predict(QUERIES).ravel(), atol=1e-9
    )


def test_logistic_regression_agrees():
    codes = np.digitize(Y[:, 0], [-0.5, 0.5])
    theirs = linear_model.LogisticRegression(tol=1e-8).fit(X, codes).decision_function(QUERIES)
    np.testing.assert_allclose(baselines.logistic(X, np.eye(3)[codes], QUERIES), theirs, atol=0.02)


def test_the_trees_fit_their_rows_and_are_as_accurate():
    np.testing.assert_allclose(baselines.extra_trees(X, Y, X), Y)
    theirs = ensemble.ExtraTreesRegressor(random_state=0).fit(X, Y[:, 0]).predict(QUERIES)
    errors = [
        np.std(guess - RESPONSE[60:, 0]) for guess in (baselines.extra_trees(X, Y, QUERIES)[:, 0], theirs)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.1)


@pytest.mark.parametrize("name", baselines.REGRESSION)
def test_identical_rows_give_their_mean(name):
    guess = baselines.REGRESSION[name](np.zeros((2, 1)), np.array([[1.0], [3.0]]), np.ones((1, 1)))
    np.testing.assert_allclose(guess, [[2.0]])
