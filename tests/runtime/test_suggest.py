import numpy as np
import pandas as pd
import pytest

import fewtab
from benchmarks.soft_sensor.optimum import branin

RNG = np.random.default_rng(0)
POOL = RNG.normal(size=(200, 4))
TRUTH = POOL @ [2, -1, 1, 0.5] + np.sin(2 * POOL[:, 0])


def test_the_first_rows_come_one_from_each_cluster():
    centres = np.array([[0, 0], [10, 0], [0, 10], [10, 10]])
    cluster = np.arange(400) % 4
    chosen = fewtab.Classifier().suggest(centres[cluster] + RNG.normal(size=(400, 2)) * 0.3, 4)
    assert sorted(cluster[chosen]) == [0, 1, 2, 3]


def test_chosen_rows_teach_more_than_random_ones():
    def error(rows):
        return np.mean((fewtab.Regressor().fit(POOL[rows], TRUTH[rows]).predict(POOL) - TRUTH) ** 2)

    random = np.mean([error(np.random.default_rng(seed).permutation(200)[:8]) for seed in range(10)])
    assert error(fewtab.Regressor().suggest(POOL, 8)) < 0.7 * random


def test_a_classifier_asks_near_its_boundary():
    x = np.linspace(-1, 1, 201)[:, None]
    known = x[[0, 20, 40, 60, 140, 160, 180, 200]]
    chosen = fewtab.Classifier().fit(known, known[:, 0] > 0).suggest(x, 2)
    assert np.abs(x[chosen]).max() < 0.3


@pytest.mark.parametrize("goal", [{}, {"maximise": True}])
def test_units_and_the_order_of_rows_and_columns_do_not_matter(goal):
    order, other = RNG.permutation(200), POOL[:, ::-1] * [1e-9, 1, 1e3, 1] + [0, 0, 1.7e9, 5]
    one = fewtab.Regressor().fit(POOL[:9], TRUTH[:9]).suggest(POOL, 3, **goal)
    two = fewtab.Regressor().fit(other[8::-1], 7 * TRUTH[8::-1] + 1).suggest(other[order], 3, **goal)
    assert one.tolist() == order[two].tolist()


@pytest.mark.parametrize("goal", [{}, {"minimise": True}])
def test_labelled_repeated_and_empty_rows_come_last_or_never(goal):
    pool = np.vstack([POOL[:8], POOL[5:8], np.full((1, 4), np.nan)])
    model = fewtab.Regressor().fit(POOL[:5], TRUTH[:5])
    chosen = model.suggest(pool, 11, **goal)
    assert sorted(chosen[:3]) == [5, 6, 7]
    assert sorted(chosen) == list(range(11))
    with pytest.raises(fewtab.InputError, match="up to 11"):
        model.suggest(pool, 12, **goal)


def test_a_frame_with_words_and_ids_needs_no_fit_and_leaves_none():
    pool = pd.DataFrame(
        {"id": [f"B-{at}" for at in range(60)], "oven": list("abc") * 20, "heat": POOL[:60, 0]}
    )
    model = fewtab.Regressor()
    assert set(pool["oven"][model.suggest(pool, 3)]) == set("abc")
    assert not model.__sklearn_is_fitted__()


def test_more_rows_than_one_round_takes_are_all_different():
    assert len(set(fewtab.Regressor().suggest(RNG.normal(size=(400, 2)), 300))) == 300


@pytest.mark.parametrize("batch", [1, 5])
def test_experiments_find_a_valley_of_branin(batch):
    x = np.random.default_rng(1).random((600, 2))
    y, tried = branin(x), fewtab.Regressor().suggest(x, 5, minimise=True).tolist()
    while len(tried) < 30:
        tried += fewtab.Regressor().fit(x[tried], y[tried]).suggest(x, batch, minimise=True).tolist()
    assert len(set(tried)) == 30
    assert y[tried].min() <= np.sort(y)[2]  # which random rows reach one time in seven


def test_the_goal_names_one_of_several_responses():
    model = fewtab.Regressor().fit(POOL[:20], {"up": TRUTH[:20], "down": -TRUTH[:20]})
    assert TRUTH[model.suggest(POOL, maximise="up")] > np.quantile(TRUTH, 0.95)
    assert TRUTH[model.suggest(POOL, maximise="down")] < np.quantile(TRUTH, 0.05)
    with pytest.raises(fewtab.InputError, match="Name the response"):
        model.suggest(POOL, maximise=True)


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("y", [[1.0], [2.0, 2.0, 2.0], [1e300, -1e300, 0.0, 5.0]])
def test_degenerate_tasks_still_get_rows(model, y):
    fitted = fewtab.Regressor(model).fit(POOL[: len(y)], y)
    assert len(set(fitted.suggest(POOL, 3, maximise=model == "default"))) == 3
