"""The estimators inside scikit-learn's tools, and under its own checks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fewtab import Classifier, Regressor

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "c"])
TASKS = [(Regressor, 2 * X["a"] + X["b"]), (Classifier, np.where(X["a"] > 0, "high", "low"))]


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_estimator_checks_pass_without_exception(kind):
    results = check_estimator(kind(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(("kind", "y"), TASKS)
def test_cross_validating_a_pipeline(kind, y):
    assert cross_val_score(make_pipeline(StandardScaler(), kind()), X, y, cv=3).mean() > 0.8


@pytest.mark.parametrize(("kind", "y"), TASKS)
def test_a_grid_search_finds_the_column_to_ignore(kind, y):
    search = GridSearchCV(kind(), {"ignore": ["a", "c"]}, cv=3).fit(X, y)
    assert search.best_params_ == {"ignore": "c"}
    assert search.feature_names_in_.tolist() == ["a", "b", "c"]


def test_clone_keeps_the_settings_and_drops_the_task():
    copy = clone(Regressor("paper", missing=[-200]).fit(X, X["a"]))
    assert repr(copy) == "Regressor(model='paper', missing=[-200])"
    assert not hasattr(copy, "schema_")
    assert is_regressor(copy)
    assert is_classifier(Classifier())
