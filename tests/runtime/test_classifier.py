"""Classifier's surface: labels of any type, any number of classes, several columns of them."""

from datetime import date
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fewtab
from fewtab import Classifier
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.limits import MAX_CLASSES

SIDE = np.arange(12) % 2
X = np.c_[SIDE * 10, SIDE * -5] + np.random.default_rng(0).normal(size=(12, 2))
Q = [[0, 0], [10, -5]]


@pytest.mark.parametrize(
    "pair",
    [
        ["run", "idle"],
        ["None", "NA"],
        ["01", "1"],
        [7, -999],
        [True, False],
        [0.5, 2.5],
        [1, "one"],
        [2**70, 2**70 + 1],
        [b"a", b"\xff"],
        [date(2024, 1, 1), date(2023, 1, 1)],
    ],
    ids=str,
)
def test_labels_come_back_in_their_own_type_also_after_saving(pair, tmp_path):
    classifier = Classifier().fit(X, pair * 6)
    classifier.save(tmp_path / "task")
    for each in classifier, fewtab.load(tmp_path / "task"):
        assert [(type(label), label) for label in each.predict(Q).tolist()] == [(type(p), p) for p in pair]


@pytest.mark.parametrize("dtype", ["int8", "float32", "bool", "U1", "M8[D]"])
def test_an_array_of_labels_keeps_its_dtype(dtype):
    predicted = Classifier().fit(X, SIDE.astype(dtype)).predict(Q)
    assert_array_equal(predicted, np.arange(2).astype(dtype), strict=True)


@pytest.mark.parametrize("series", [list, lambda y: pd.Series(y, dtype="Int64"), pl.Series, pd.Categorical])
def test_rows_without_a_label_are_dropped_and_integers_stay_integers(series):
    classifier = Classifier().fit(X, series([None, *SIDE[1:].tolist()]))
    assert_array_equal(classifier.classes_, np.array([0, 1]), strict=True)
    assert_array_equal(classifier.predict_proba(Q), Classifier().fit(X[1:], SIDE[1:]).predict_proba(Q))


def test_any_object_can_be_a_label_but_only_plain_ones_can_be_saved(tmp_path):
    state = Enum("State", ["IDLE", "RUN"])
    classifier = Classifier().fit(X, list(state) * 6)
    assert classifier.predict(Q).tolist() == list(state)
    with pytest.raises(InputError, match="Cannot save <State"):
        classifier.save(tmp_path / "task")
    assert not list(tmp_path.iterdir())


def test_spellings_of_a_label_are_one_class():
    with pytest.warns(Notice, match="one class, 'ok'"):
        classifier = Classifier(missing="?").fit(X, ["OK", "bad ", "ok ", "?", *["ok", "bad"] * 4])
    assert classifier.classes_.tolist() == ["bad", "ok"]
    assert classifier.score([*Q, *Q], [" Ok", "BAD", "new", None]) == pytest.approx(2 / 3)


def test_one_class():
    classifier = Classifier().fit(X, ["ok"] * 12)
    assert classifier.predict(Q).tolist() == ["ok", "ok"]
    assert classifier.predict_proba(Q).tolist() == [[1], [1]]


def test_25_classes():
    rng = np.random.default_rng(0)
    centres, labels = rng.normal(size=(25, 8)), np.tile(np.arange(25), 4)
    classifier = Classifier().fit(centres[labels] + rng.normal(0, 0.1, (100, 8)), labels)
    assert_array_equal(classifier.predict(centres), np.arange(25))
    assert_allclose(classifier.predict_proba(centres).sum(1), 1)


def test_one_row_for_each_class_with_only_a_word_to_go_on():
    words = ["red", "green", "blue", "black", "white"]
    assert Classifier().fit({"colour": words}, range(5)).predict({"colour": words}).tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_several_columns_of_labels_with_gaps():
    y = {"state": [None, "run", *["idle", "run"] * 5], "gear": [*[3, 4] * 4, None, None, None, 4]}
    classifier = Classifier().fit(X, y)
    assert [classes.tolist() for classes in classifier.classes_] == [["idle", "run"], [3, 4]]
    assert [chances.shape for chances in classifier.predict_proba(Q)] == [(2, 2), (2, 2)]
    assert classifier.predict(Q).tolist() == [["idle", 3], ["run", 4]]
    assert classifier.score(Q, {"gear": [None, 3], "state": ["idle", "run"]}) == 0.5
    assert [vectors.shape[-2] for vectors in classifier.attribute_vectors_] == [2, 2]


def test_partial_fit_may_bring_a_new_class():
    classifier = Classifier().fit(X[::2], ["idle"] * 6).partial_fit(X[1::2], ["running"] * 6)
    assert classifier.predict(Q).tolist() == ["idle", "running"]


def test_leave_one_out_never_sees_the_row_that_it_predicts():
    (held,) = Classifier().fit(X, [2, None, *SIDE[2:]]).leave_one_out()
    without = Classifier().fit(X[2:], SIDE[2:]).predict_proba(X[:1])[0]
    assert_allclose(held.probabilities[0], [*without, 0], atol=1e-4)
    assert np.isnan(held.probabilities[1]).all()
    assert held.baseline[0].tolist() == [0.5, 0.5, 0]


def test_too_many_classes_or_none_are_refused():
    with pytest.raises(InputError, match=r"the limit is .* use Regressor"):
        Classifier().fit(np.ones((MAX_CLASSES + 1, 1)), np.arange(MAX_CLASSES + 1))
    with pytest.raises(InputError, match="looks continuous"):
        Classifier().fit(np.ones((50, 1)), np.linspace(0, 1, 50))
    with pytest.raises(InputError, match="has no values"):
        Classifier().fit(X, [None, ""] * 6)
