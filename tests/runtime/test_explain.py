import numpy as np
import pytest
from numpy.testing import assert_allclose

import fewtab
from benchmarks.soft_sensor.explanations import exact_shapley
from fewtab import contributions


def task(columns, rows=24):
    x = np.random.default_rng(columns).normal(size=(rows + 3, columns))
    return x[:rows], (np.tanh(x.sum(1)) + x[:, 0] * x[:, -1])[:rows], x[rows:]


@pytest.mark.parametrize(("columns", "error"), [(1, 1e-5), (2, 1e-5), (4, 1e-5), (7, 0.03)])
def test_contributions_are_shapley_values(columns, error):
    x, y, q = task(columns)
    model = fewtab.Regressor().fit(x, y)
    why, exact = model.explain(q), np.array([exact_shapley(model.predict, x, row) for row in q])
    assert np.linalg.norm(why.contributions - exact) <= error * np.linalg.norm(exact)
    assert why.base == pytest.approx(model.predict(x).mean())


def test_they_add_up_with_words_gaps_bounds_and_several_responses():
    x, y, _ = task(2, rows=90)
    table = {"heat": x[:, 0], "oven": np.where(x[:, 1] > 0, "old", "new")}
    model = fewtab.Regressor(bounds={"b": (0, None)}).fit(table, {"a": y, "b": np.exp(x[:, 0])})
    q = {"heat": [-9.0, None, 1.0], "oven": ["old", "new", "unseen"]}
    why = model.explain(q)
    assert (why.columns, why.contributions.shape) == (["heat", "oven"], (3, 2, 2))
    assert_allclose(why.base + why.contributions.sum(1), model.predict(q), atol=1e-4)


def test_a_classifier_explains_each_probability():
    x, _, q = task(3, rows=60)
    model = fewtab.Classifier(class_weight="balanced").fit(x, np.digitize(x[:, 1], [-0.5, 1]))
    why = model.explain(q)
    assert_allclose(why.base + why.contributions.sum(1), model.predict_proba(q), atol=1e-4)
    sizes = np.abs(why.contributions).sum((0, 2))
    assert sizes[1] > 5 * max(sizes[0], sizes[2])


def test_order_other_queries_and_chunks_do_not_matter(monkeypatch):
    x, y, q = task(9, rows=100)
    whole = fewtab.Regressor().fit(x, y).explain(q).contributions
    monkeypatch.setattr(contributions, "CELLS", 500)
    turned = fewtab.Regressor().fit(x[::-1, ::-1] * 3 + 1, y[::-1]).explain(q[1:, ::-1] * 3 + 1)
    assert_allclose(turned.contributions[:, ::-1], whole[1:], atol=1e-3)
