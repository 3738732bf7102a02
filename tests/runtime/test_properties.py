"""The properties that hold for every estimator, on seeded random tasks."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fewtab

SEEDS = range(4)


class Kind(NamedTuple):
    """`answers` gives every output, one row for each query, in units that the responses' are compared in."""

    name: str
    model: str

    def fit(self, x, y):
        estimator = getattr(fewtab, self.name)(model=self.model)
        if self.name == "Detector":
            return estimator.fit(x)
        return estimator.fit(x, y if self.name == "Regressor" else np.digitize(y[:, 0], [-0.4, 0.4]))

    def answers(self, estimator, q):
        if self.name == "Classifier":
            return estimator.predict_proba(q)
        if self.name == "Detector":
            return np.arcsinh(estimator.anomaly_score(q))[:, None]
        return np.hstack(
            estimator.predict_with_interval(q) if self.model == "default" else [estimator.predict(q)]
        )

    def __call__(self, x, y, q):
        return self.answers(self.fit(x, y), q)


KINDS = [Kind(name, model) for name in ("Regressor", "Classifier") for model in ("default", "paper")]
KINDS.append(Kind("Detector", "default"))
every_kind = pytest.mark.parametrize("kind", KINDS, ids="-".join)
every_seed = pytest.mark.parametrize("seed", SEEDS)


def task(seed):
    """Rows, two responses and queries. Odd seeds have ties and gaps, and seed 2 has almost no noise."""
    rng = np.random.default_rng(seed)
    rows, columns = [(20, 8), (7, 3), (64, 4), (90, 12)][seed]
    x = rng.normal(size=(rows + 9, columns)) @ rng.normal(size=(columns, columns)) / columns**0.5
    y = np.c_[x[:, 0] - x[:, 1], np.sin(x[:, 2])] + rng.normal(0, 1e-5 if seed == 2 else 0.2, (len(x), 2))
    if seed % 2:
        x[:, 0] = x[:, 0] > 0
        x[rng.random(x.shape) < 0.1] = np.nan
        y[1, 1] = np.nan
    return x[:rows], y[:rows], x[rows:], rng


def assert_same(actual, expected):
    assert_allclose(actual, expected, rtol=2e-3, atol=2e-3)  # the graphs' inputs are float32


@every_kind
@every_seed
def test_the_order_of_rows_and_columns_does_not_matter(kind, seed):
    x, y, q, rng = task(seed)
    rows, columns = rng.permutation(len(x)), rng.permutation(x.shape[1])
    assert_same(kind(x[rows][:, columns], y[rows], q[:, columns]), kind(x, y, q))


@pytest.mark.parametrize("model", ["default", "paper"])
@every_seed
def test_the_order_of_responses_and_classes_only_orders_the_outputs(model, seed):
    x, y, q, _ = task(seed)
    regressor, classifier = fewtab.Regressor(model), fewtab.Classifier(model)
    assert_same(regressor.fit(x, y[:, ::-1]).predict(q)[:, ::-1], regressor.fit(x, y).predict(q))
    codes = np.digitize(y[:, 0], [-0.4, 0.4])
    assert_same(
        classifier.fit(x, -codes).predict_proba(q)[:, ::-1], classifier.fit(x, codes).predict_proba(q)
    )


@every_kind
def test_past_the_exact_solve_the_same_input_gives_the_same_result(kind):
    x = np.random.default_rng(0).normal(size=(600, 3))
    assert_array_equal(kind(x, x[:, :2] ** 2 - 1, x[:5] + 1), kind(x, x[:, :2] ** 2 - 1, x[:5] + 1))


@every_kind
@every_seed
def test_the_units_of_attributes_do_not_matter(kind, seed):
    x, y, q, _ = task(seed)
    scale, shift = np.resize([60, 1e-9, 1e12], x.shape[1]), np.resize([1.7e9, 0, -3e12], x.shape[1])
    assert_same(kind(x * scale + shift, y, q * scale + shift), kind(x, y, q))


@pytest.mark.parametrize("kind", KINDS[:2], ids="-".join)
@pytest.mark.parametrize(("scale", "shift"), [(60, 1.7e9), (1e-9, 0), (1e200, -1e200)])
def test_the_units_of_responses_do_not_matter(kind, scale, shift):
    x, y, q, _ = task(1)
    assert_same((kind(x, y * scale + shift, q) - shift) / scale, kind(x, y, q))


@every_kind
@every_seed
def test_a_query_does_not_depend_on_the_others(kind, seed):
    x, y, q, rng = task(seed)
    estimator = kind.fit(x, y)
    alone = np.vstack([kind.answers(estimator, row[None]) for row in q])
    crowd = np.r_[rng.normal(0, 1e6, (1200, x.shape[1])), q]
    assert_allclose(kind.answers(estimator, crowd)[-len(q) :], alone, rtol=1e-4, atol=1e-4)


DEGENERATE = {
    "one row": lambda x, y, q: (x[:1], y[:1], q),
    "one column": lambda x, y, q: (x[:, :1], y, q[:, :1]),
    "one cell": lambda x, y, q: (x[:1, :1], y[:1], q[:, :1]),
    "constant response, and so one class": lambda x, y, q: (x, y * 0 + 3, q),
    "constant columns": lambda x, y, q: (np.where(np.arange(8) < 5, 7, x), y, q),
    "only constant columns": lambda x, y, q: (x * 0, y, q),
    "an empty column": lambda x, y, q: (np.where(np.arange(8) == 2, np.nan, x), y, q),
    "duplicate rows": lambda x, y, q: (x[[0, 1, 2] * 6], y[[0, 1, 2] * 6], q),
    "duplicate rows that disagree": lambda x, y, q: (x[[0, 1] * 10], y, q),
    "empty queries": lambda x, y, q: (x, y, q * np.nan),
}


@every_kind
@pytest.mark.parametrize("spoil", DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_tasks_give_finite_and_sensible_answers(kind, spoil):
    x, y, q = spoil(*task(0)[:3])
    estimator = kind.fit(x, y)
    answers = kind.answers(estimator, q)
    if kind.name == "Regressor":
        answers, width = estimator.predict(q), np.ptp(y, axis=0)
        assert np.all((y.min(0) - 5 * width <= answers) & (answers <= y.max(0) + 5 * width))
    if kind.name == "Classifier":
        assert_allclose(answers.sum(1), 1)
    assert np.isfinite(answers).all()


@every_kind
@pytest.mark.parametrize("size", [1e6, 1e30, 1e300, -1e300])
def test_far_queries_give_finite_answers(kind, size):
    x, y, q, _ = task(0)
    answers = kind(x, y, q * size)
    if kind == ("Regressor", "default") and abs(size) > 1e6:  # so far out, an interval may be unbounded
        answers, low, high = np.hsplit(answers, 3)
        assert np.all((low < answers) & (answers < high))
    assert np.isfinite(answers).all()


@pytest.mark.parametrize("spoil", DEGENERATE.values(), ids=DEGENERATE)
def test_an_interval_has_width_and_is_unbounded_if_the_response_never_varied(spoil):
    x, y, q = spoil(*task(0)[:3])
    mean, low, high = fewtab.Regressor().fit(x, y).predict_with_interval(q)
    assert np.all((low < mean) & (mean < high))
    assert np.all(np.isinf(high - low) == (np.ptp(y, axis=0) == 0))


@every_kind
@every_seed
def test_saved_or_pickled_an_estimator_answers_as_before(kind, seed, tmp_path):
    x, y, q, _ = task(seed)
    estimator = kind.fit(x, y)
    estimator.save(tmp_path / "task")
    for copy in fewtab.load(tmp_path / "task"), pickle.loads(pickle.dumps(estimator)):
        assert type(copy) is type(estimator)
        assert_array_equal(kind.answers(copy, q), kind.answers(estimator, q))


@every_kind
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_save_that_is_cut_short_leaves_the_old_file(kind, step, tmp_path, monkeypatch):
    x, y, q, _ = task(0)
    kind.fit(x, y).save(tmp_path / "task")
    monkeypatch.setattr(os, step, lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        kind.fit(x[:9], y[:9]).save(tmp_path / "task")
    assert_array_equal(kind.answers(fewtab.load(tmp_path / "task"), q), kind(x, y, q))


@every_kind
def test_threads_can_share_an_estimator(kind):
    x, y, q, _ = task(3)
    batches = [q[start : start + size] for start in range(8) for size in (1, 1, 1, 3)] * 8
    alone, shared = kind.fit(x, y), kind.fit(x, y)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda batch: kind.answers(shared, batch), batches))
    assert_array_equal(np.vstack(answers), np.vstack([kind.answers(alone, batch) for batch in batches]))


AUDITED = """
import os, sys

def audit(event, arguments):
    if event.startswith(("socket.", "subprocess.")) or event == "os.mkdir":
        print(event)
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and ".task." not in str(arguments[0]):
        print("wrote", arguments[0])

sys.addaudithook(audit)
import fewtab

x = [[n, n * n % 7, "ab"[n % 2]] for n in range(12)]
for name, y in ("Regressor", range(12)), ("Classifier", [0, 1] * 6), ("Detector", None):
    getattr(fewtab, name)().fit(x, y).save("task")
    fewtab.load("task").predict(x)
heavy = {"torch", "onnx", "pandas", "scipy", "sklearn"}
print(*heavy & set(sys.modules), os.environ["ORT_DISABLE_TELEMETRY"])
"""


def test_the_runtime_opens_no_socket_writes_no_other_file_and_imports_nothing_heavy(tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-B", "-c", AUDITED]
    printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (printed.stdout, printed.stderr) == ("1\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["task"]
