"""Regressor's surface, and the numeric cases that have broken other libraries."""

from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score

from fewtab import FewtabError, InputError, Regressor
from fewtab.identity import Notice
from fewtab.limits import MAX_RESPONSES

RNG = np.random.default_rng(0)
X, Q = RNG.normal(size=(30, 3)), RNG.uniform(-1, 1, (20, 3))


def law(x):
    return 10 + 3 * x[:, 0] - 2 * x[:, 1]


Y = law(X) + RNG.normal(0, 0.05, len(X))


def named(x):
    return dict(zip("abc", x.T, strict=True))


@pytest.fixture(scope="module")
def fitted():
    return Regressor().fit(named(X), Y)


def test_it_learns_a_plane_and_its_intervals_hold_it(fitted):
    low, high = fitted.predict_interval(Q, coverage=0.99)
    assert_allclose(fitted.predict(Q), law(Q), atol=0.3)
    assert np.all((low < law(Q)) & (law(Q) < high) & (high - low < 3))
    assert np.all(fitted.predict_interval(Q, coverage=0.5)[1] < high)


@pytest.mark.parametrize(
    ("y", "shape"),
    [
        (Y.tolist(), ()),
        (pd.Series(Y), ()),
        (pl.Series(Y), ()),
        (Y.astype(str), ()),
        (Y[:, None], (1,)),
        ({"y": Y}, (1,)),
        (pd.DataFrame({"y": Y, "z": Y}), (2,)),
        ([[value, value] for value in Y], (2,)),
    ],
)
def test_predictions_are_shaped_like_y(y, shape):
    regressor = Regressor().fit(X, y)
    assert regressor.predict(Q).shape == regressor.predict_interval(Q)[0].shape == (len(Q), *shape)
    assert regressor.predict(Q[:0]).shape == regressor.predict([]).shape == (0, *shape)
    assert_allclose(regressor.predict(Q).reshape(len(Q), -1)[:, 0], law(Q), atol=0.3)


def test_several_responses_with_gaps():
    y = np.c_[Y, 5 * X[:, 2]]
    y[:12, 0] = y[10:20, 1] = np.nan
    assert_allclose(Regressor().fit(X, y).predict(Q), np.c_[law(Q), 5 * Q[:, 2]], atol=0.5)


def test_a_missing_code_in_the_response_is_refused_or_drops_its_row():
    y = np.r_[-999, Y[1:]]
    with pytest.raises(InputError, match=r"y, row 0 .* holds -999"):
        Regressor().fit(X, y)
    assert_array_equal(Regressor(missing=-999).fit(X, y).predict(Q), Regressor().fit(X[1:], Y[1:]).predict(Q))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        (Y[1:], "X has 30 rows and y has 29"),
        (["hot"] * 30, "use Classifier"),
        (Y + np.inf, "row 0 .* is infinite"),
        ({"a": Y, "b": Y * np.nan}, "'b' has no values"),
        (np.ones((30, 0)), "y has no values"),
        (np.ones((30, MAX_RESPONSES + 1)), "the limit is"),
    ],
)
@pytest.mark.parametrize("before", [False, True])
def test_a_bad_response_is_refused_and_the_task_stays(y, message, before):
    regressor = Regressor().fit(X, Y) if before else Regressor()
    state = dict(vars(regressor))
    with pytest.raises(InputError, match=message):
        regressor.fit(X + 1, y)
    assert vars(regressor) == state


def test_errors_of_use(fitted):
    with pytest.raises(FewtabError, match="not fitted"):
        Regressor().predict(Q)
    with pytest.raises(InputError, match="between 0 and 1"):
        fitted.predict_interval(Q, coverage=90)
    with pytest.raises(InputError, match="'paper' has no 'intervals'"):
        Regressor("paper").fit(X, Y).predict_interval(Q)


def test_the_task_keeps_its_own_copy_of_the_rows():
    x, y = X.copy(), Y.copy()
    regressor = Regressor().fit(x[:20], y[:20])
    x[:20] = y[:20] = 0
    assert_array_equal(regressor.partial_fit(x[20:], y[20:]).predict(Q), Regressor().fit(X, Y).predict(Q))


def test_partial_fit_matches_names_and_takes_single_rows():
    regressor = Regressor().partial_fit(named(X[:-1]), {"y": Y[:-1], "z": -Y[:-1]})
    with pytest.raises(InputError, match="y has no column 'z'"):
        regressor.partial_fit(named(X[-1]), {"y": 1})
    regressor.partial_fit(named(X[-1]), {"Z": -Y[-1], "y": Y[-1]})
    assert_array_equal(regressor.predict(Q), Regressor().fit(X, np.c_[Y, -Y]).predict(Q))


def test_score_is_r_squared_over_the_known_rows(fitted):
    truth, weights = law(Q) + Q[:, 2], np.arange(len(Q))
    assert fitted.score(Q, truth, weights) == pytest.approx(
        r2_score(truth, fitted.predict(Q), sample_weight=weights)
    )
    assert fitted.score(Q, [None, *truth[1:]]) == pytest.approx(fitted.score(Q[1:], truth[1:]))


@pytest.mark.parametrize("model", ["default", "paper"])
def test_latent_vectors_follow_their_columns(model):
    regressor, turned = (Regressor(model).fit(x, np.c_[Y, Y**2]) for x in (X, X[:, ::-1]))
    assert regressor.attribute_vectors_.shape == (2, 3, regressor.response_vectors_.shape[-1])
    assert_allclose(regressor.attribute_vectors_, turned.attribute_vectors_[:, ::-1], atol=1e-2)
    assert not np.allclose(regressor.attribute_vectors_, turned.attribute_vectors_, atol=1e-2)


def test_leave_one_out_never_sees_the_row_that_it_predicts():
    held = Regressor().fit(X[:8], [None, *Y[1:8]]).leave_one_out()
    assert np.isnan(held.predicted[0, 0])
    assert held.predicted[1, 0] == Regressor().fit(X[2:8], Y[2:8]).predict(X[1:2])[0]
    assert held.baseline[1, 0] == pytest.approx(Y[2:8].mean())
    assert np.isnan(Regressor().fit(X[:1], Y[:1]).leave_one_out().predicted).all()


def test_leave_one_out_of_a_large_support_uses_folds():
    x = np.random.default_rng(1).normal(size=(100, 3))
    held, others = Regressor().fit(x, law(x)).leave_one_out(), np.arange(100) % 10 > 0
    assert_array_equal(held.predicted[::10, 0], Regressor().fit(x[others], law(x)[others]).predict(x[::10]))


def test_far_outside_marks_far_numbers_and_unseen_categories():
    regressor = Regressor().fit({"a": range(10), "k": ["x", "y"] * 5}, range(10))
    queries = {"a": [5, 12, 19, -1e300, None, 5], "k": ["x", "y", "x", "x", None, "z"]}
    assert regressor.far_outside(queries).tolist() == [False, False, True, True, False, True]
    assert regressor.far_columns(queries)[-1].tolist() == [False, True]


def test_a_constant_response_of_5000_in_float32():
    regressor = Regressor().fit(X.astype(np.float32), np.full(len(X), 5000, np.float32))
    assert_array_equal(regressor.predict(Q), 5000)
    assert_array_equal(regressor.predict_interval(Q[:1]), [[-np.inf], [np.inf]])


def test_one_support_row():
    assert_array_equal(Regressor().fit(X[:1], [7.25]).predict(Q), 7.25)


def test_a_column_that_is_empty_in_the_support_changes_nothing(fitted):
    regressor = Regressor().fit(np.c_[X, np.full(len(X), np.nan)], Y)
    assert_array_equal(regressor.predict(np.c_[Q, Q[:, 0] * 1e6]), fitted.predict(Q))


def test_with_only_empty_columns_the_prediction_is_central():
    with pytest.warns(Notice, match="empty otherwise"):
        model = Regressor().fit([[None]] * 5, [1, 2, 3, 4, 5])
    assert model.predict([[8]])[0] == pytest.approx(3, abs=0.5)


def test_gaps_that_appear_only_in_queries_widen_the_interval(fitted):
    mean, low, high = fitted.predict_with_interval([[0, 0.5, 0], [None, 0.5, 0]])
    assert mean[1] == pytest.approx(9, abs=1.5)
    assert high[1] - low[1] > 3 * (high[0] - low[0])


def test_a_category_first_seen_in_a_query_lies_between_the_known_ones():
    kinds = np.resize(["old", "new"], len(X))
    regressor = Regressor().fit(named(X) | {"kind": kinds}, Y + 10 * (kinds == "new"))
    predicted = regressor.predict([[0, 0, 0, kind] for kind in ("old", "other", "new")])
    assert np.all(np.abs(predicted - [10, 15, 20]) < [1, 3, 1])


def test_infinite_cells_are_refused_by_name_and_1e300_is_a_number(fitted):
    with pytest.raises(InputError, match=r"row 1 .*column 'b' is infinite"):
        fitted.predict({"a": [0, 0], "b": [0, -np.inf], "c": [0, 0]})
    huge = Regressor().fit(X * 1e300, Y * 1e300)
    assert_allclose(huge.predict(Q * 1e300) / 1e300, fitted.predict(Q), rtol=1e-4)
    assert huge.score(Q * 1e300, law(Q) * 1e300) == pytest.approx(fitted.score(Q, law(Q)), abs=1e-4)


def test_a_query_a_million_times_outside_the_range_is_marked_and_inside_its_interval(fitted):
    far = np.array([[1e6, 0, 0]])
    low, high = fitted.predict_interval(far, coverage=0.99)
    assert low < law(far) < high
    assert fitted.far_outside(far)


@pytest.mark.parametrize("library", [lambda table: pd.DataFrame(table).convert_dtypes(), pl.DataFrame])
def test_a_data_frame_of_mixed_types(library):
    count = [None if n == 4 else n % 5 for n in range(30)]
    running = [None if n == 7 else n % 3 == 0 for n in range(30)]
    frame = library(
        {
            "when": [datetime(2024, 1, 1 + n) for n in range(30)],
            "running": running,
            "count": count,
            "note": [f"checked by crew {n}" for n in range(30)],
            "site": ["east", "west"] * 15,
            "a": X[:, 0],
        }
    )
    plain = np.array([running, count, [1, 0] * 15, [0, 1] * 15, X[:, 0]], float).T
    assert_array_equal(Regressor().fit(frame, Y).predict(frame), Regressor().fit(plain, Y).predict(plain))


def test_a_row_alone_and_among_50_copies_of_itself(fitted):
    assert_allclose(fitted.predict(np.repeat(Q[:1], 50, 0)), fitted.predict(Q[:1])[0], rtol=1e-6)


def test_the_querys_columns_in_another_order(fitted):
    assert_array_equal(fitted.predict(pd.DataFrame(named(Q))[["c", "a", "b"]]), fitted.predict(Q))


def test_a_table_given_as_the_model_is_refused():
    with pytest.raises(InputError, match="model must be a shipped name or a folder, not ndarray"):
        Regressor(np.eye(2)).fit([[1], [2]], [1, 2])


def test_score_with_no_weight_is_nan_and_other_weights_are_checked():
    x, y = [[1], [2]], [1, 2]
    regressor = Regressor().fit(x, y)
    assert np.isnan(regressor.score(x, y, [0, 0]))
    for weights in [1], ["a", "b"], [1, -1], [1, np.nan]:
        with pytest.raises(InputError, match="sample_weight must hold"):
            regressor.score(x, y, weights)


def test_labelled_rows_without_any_attribute_are_refused():
    with pytest.raises(InputError, match="2 of the 2 rows with a value of 'y' are empty otherwise"):
        Regressor().fit([[1], [2], [None], [None]], [None, None, 10, 20])


def test_a_pandas_row_is_one_query():
    table = pd.DataFrame({"heat": [1.0, 2, 3, 4], "oven": list("abab")})
    model = Regressor().fit(table, [2, 4, 6, 8])
    assert model.predict(table.iloc[2, ::-1]) == pytest.approx(model.predict(table)[2:3])


def test_a_pandas_row_with_numbered_columns_is_one_query():
    table = pd.DataFrame([[1.0, 5], [2, 3], [3, 8], [4, 1]])
    for support in (table, table.to_numpy()):
        model = Regressor().fit(support, [2, 4, 6, 8])
        assert model.predict(table.iloc[2]) == pytest.approx(model.predict(table)[2:3])
        with pytest.raises(InputError, match="rows and columns"):
            model.predict(table[0])
