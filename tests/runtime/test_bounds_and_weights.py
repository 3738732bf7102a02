import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fewtab


def purity(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    return x, (92 + 6 * x[:, 0] + rng.normal(0, 3, rows)).clip(0, 100)


def test_bounded_intervals_keep_their_coverage_and_a_width():
    held = []
    for seed in range(15):
        q, truth = purity(200, 100 + seed)
        mean, low, high = (
            fewtab.Regressor(bounds=(0, 100)).fit(*purity(15, seed)).predict_with_interval([*q, [9, 0]])
        )
        assert ((low >= 0) & (low <= mean) & (mean <= high) & (high <= 100) & (low < high)).all()
        held.append(np.mean((low[:-1] <= truth) & (truth <= high[:-1])))
    assert 0.86 < np.mean(held) < 0.96


def test_bounds_by_name_leave_other_responses_alone_and_are_saved(tmp_path):
    x, q = np.arange(5.0)[:, None], [[-20.0]]
    fewtab.Regressor(bounds={"Mass": (0, None)}).fit(x, {"mass": x[:, 0], "heat": x[:, 0]}).save(
        tmp_path / "t"
    )
    assert_allclose(fewtab.load(tmp_path / "t").predict(q), [[0, -20]], atol=0.2)


def test_a_response_that_never_varied_may_be_anywhere_within_its_bounds():
    model = fewtab.Regressor(bounds=(0, 1)).fit([[1], [2]], [0.5, 0.5])
    assert_array_equal(model.predict_interval([[3]]), [[0], [1]])


@pytest.mark.parametrize(
    ("bounds", "words"),
    [((0, 2), "value 3, outside"), ((5, 0), "lowest"), (7, "lowest"), ({"z": (0, 9)}, "'z'")],
)
def test_wrong_bounds_are_refused(bounds, words):
    with pytest.raises(fewtab.InputError, match=words):
        fewtab.Regressor(bounds=bounds).fit([[1], [2]], [1, 3])


def rare(seed):
    labels = np.arange(80) < 4
    return np.random.default_rng(seed).normal(size=(80, 4)) + 0.9 * labels[:, None], labels


def test_balanced_weights_find_the_rare_class():
    q = np.random.default_rng(99).normal(size=(200, 4)) + 0.9
    plain, balanced = (
        np.mean(
            [fewtab.Classifier(class_weight=weight).fit(*rare(seed)).predict(q).mean() for seed in range(5)]
        )
        for weight in (None, "balanced")
    )
    assert plain < 0.3 < 0.55 < balanced


def test_a_weight_multiplies_the_odds_and_is_saved(tmp_path):
    x, labels = rare(0)
    fewtab.Classifier(class_weight={np.True_: 7}).fit(x, labels).save(tmp_path / "t")
    plain, weighted = (
        m.predict_proba(x) for m in (fewtab.Classifier().fit(x, labels), fewtab.load(tmp_path / "t"))
    )
    assert_allclose(weighted[:, 1] / weighted[:, 0], 7 * plain[:, 1] / plain[:, 0])


@pytest.mark.parametrize("weight", ["even", {"a": 0}, {"a": "5"}, {"c": 2}, [1, 2]])
def test_wrong_weights_are_refused(weight):
    with pytest.raises(fewtab.InputError, match="class_weight"):
        fewtab.Classifier(class_weight=weight).fit([[1], [2]], ["a", "b"])


def test_the_weight_of_1_is_that_of_true():
    model = fewtab.Classifier(class_weight={0: 1, 1: 5}).fit([[1], [2], [3]], [False, False, True])
    assert model.class_weight_.tolist() == [1, 5]
