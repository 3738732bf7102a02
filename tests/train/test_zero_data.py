from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from fewtab import read_table
from fewtab.errors import InputError
from fewtab_train.zero_data import held_out
from fewtab_train.zero_data.input_space import SVM, InputSpace
from fewtab_train.zero_data.learning import learn
from fewtab_train.zero_data.lingen import gaussian_rule
from fewtab_train.zero_data.metrics import auroc, pair_error, unexplained
from fewtab_train.zero_data.model import fit
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.settings import DEFAULTS, SUITED
from fewtab_train.zero_data.tables import read_problem
from fewtab_train.zero_data.training import train_zero_data

OLD, NEW = np.arange(14), np.arange(14, 20)


def classes(width=4, quirk=0.0, rows=12):
    rng = np.random.default_rng(0)
    descriptions, codes = rng.normal(size=(20, width)), np.repeat(np.arange(20), rows)
    means = descriptions @ rng.normal(size=(width, 8)) + quirk * rng.normal(size=(20, 8))
    return Problem.of_classes(means[codes] + 0.7 * rng.normal(size=(len(codes), 8)), codes, descriptions)


def matrix(kind, curved=False):
    rng = np.random.default_rng(0)
    x, descriptions = rng.normal(size=(80, 2)), rng.normal(size=(20, 2))
    values = (x**2 - 1 if curved else x) @ descriptions.T
    targets = 1.0 * (values > 0) if kind == "relevance" else 1e3 + 50 * values
    return Problem(x, descriptions, np.where(rng.random(values.shape) < 0.3, np.nan, targets), kind)


def error_on_new(problem, model):
    new = problem.of_tasks(NEW)
    measure = {"classes": pair_error, "relevance": lambda *a: 1 - auroc(*a).mean(), "values": unexplained}
    return measure[problem.kind](model.score(new.x, new.descriptions), new.targets)


def test_the_rule_is_twice_the_log_posterior_of_bayes():
    torch.manual_seed(0)
    A, variances, descriptions, x = (
        torch.randn(5, 3),
        torch.rand(5) + 0.5,
        torch.randn(4, 3),
        torch.randn(9, 5),
    )
    likelihoods = torch.distributions.Normal(descriptions @ A.T, variances.sqrt()).log_prob(x[:, None]).sum(2)
    scores = gaussian_rule(A, variances, descriptions)(x, descriptions)
    assert torch.allclose((scores / 2).log_softmax(1), likelihoods.log_softmax(1), atol=1e-4)


@pytest.mark.parametrize(("kind", "architecture"), [(k, a) for k in SUITED for a in SUITED[k]])
def test_each_model_generalises_to_new_tasks(kind, architecture):
    problem = classes() if kind == "classes" else matrix(kind)
    assert error_on_new(problem, fit(problem.of_tasks(OLD), architecture)) < 0.15


def test_only_the_nonlinear_model_learns_a_curved_rule_and_it_is_then_chosen():
    problem = matrix("relevance", curved=True)
    model, trial = learn(problem.of_tasks(OLD), fixed={"ridge": 1e-3, "task_sharpness": 0.25})
    assert trial.architecture == "nonlinear"
    assert error_on_new(problem, model) < 0.1
    assert error_on_new(problem, fit(problem.of_tasks(OLD), "lindisc-0-1")) > 0.3


def test_a_description_that_is_an_example_gives_one_shot_learning():
    rng = np.random.default_rng(0)
    means, codes = rng.normal(size=(20, 60)), np.repeat(np.arange(20), 10)
    x, examples = means[codes] + rng.normal(size=(200, 60)), means + rng.normal(size=means.shape)
    problem = Problem.of_classes(x, codes, examples, examples=True)
    assert error_on_new(problem, fit(problem.of_tasks(OLD))) < 0.03
    assert error_on_new(problem, fit(replace(problem, examples=False).of_tasks(OLD))) > 0.1


@pytest.mark.parametrize("architecture", DEFAULTS)
def test_units_and_the_order_of_rows_do_not_matter(architecture):
    problem = classes()
    x, descriptions = problem.x * 10.0 ** np.arange(-4, 4) + 1e4, 1e-9 * problem.descriptions
    other = replace(problem, x=x, descriptions=descriptions).of_rows(np.arange(len(x))[::-1])
    expected = fit(problem, architecture).score(problem.x, problem.descriptions)
    actual = fit(other, architecture).score(x, descriptions)
    assert np.corrcoef(actual.ravel(), expected.ravel())[0, 1] > 0.995  # L-BFGS amplifies rounding


@pytest.mark.parametrize(
    ("problem", "estimator"),
    [
        (classes(), SVM("rbf")),
        (classes(), SVM("poly")),
        (matrix("relevance"), ExtraTreesClassifier(20, random_state=0)),
        (matrix("values"), ExtraTreesRegressor(20, random_state=0)),
    ],
)
def test_any_estimator_learns_from_pairs(problem, estimator):
    assert error_on_new(problem, InputSpace(estimator, 800).fit(problem.of_tasks(OLD))) < (
        0.4 if problem.kind == "values" else 0.2
    )


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_the_svm_is_libsvms(kernel):
    problem = classes()
    ours, theirs = (
        InputSpace(svm, 300).fit(problem).score(problem.x[:9], problem.descriptions)
        for svm in (SVM(kernel, gamma=0.3), SVC(kernel=kernel, gamma=0.3, degree=2, coef0=1))
    )
    assert np.allclose(ours, theirs, atol=0.02)


def test_the_metrics_count_ties_as_half():
    rng = np.random.default_rng(0)
    scores, targets = rng.integers(4, size=(50, 1)).astype(float), rng.integers(2, size=(50, 1)).astype(float)
    assert auroc(scores, targets) == pytest.approx([roc_auc_score(targets, scores)])
    assert pair_error(np.array([[1.0, 1, 0], [0, 1, 2]]), np.eye(3)[:2]) == (0.5 + 1) / 4


def test_a_round_never_trains_on_its_hidden_tasks_or_rows(monkeypatch):
    seen = []
    monkeypatch.setattr(held_out, "fit", lambda problem, *rest: seen.append(problem) or fit(problem, *rest))
    validation = held_out.HeldOut(classes(), seed=0)
    rounds, problem = validation.rounds("lingen", DEFAULTS["lingen"]), validation.problem
    assert sum(each.new_tasks for each in rounds).tolist() == [1] * 20
    for trained, (_, new_tasks, new_rows) in zip(seen, rounds, strict=True):
        assert not np.isin(problem.descriptions[new_tasks], trained.descriptions).any()
        assert not np.isin(problem.x[new_rows | new_tasks[problem.codes]], trained.x).any()


def test_calibration_corrects_the_bias_towards_old_classes():
    problem = classes(width=8, quirk=1.0, rows=20)
    old, new = problem.of_tasks(OLD), problem.of_tasks(NEW)

    def taken_for_old(model):
        return np.isin(model.score(new.x, problem.descriptions).argmax(1), OLD).mean()

    calibrated, _ = learn(old, "nonlinear", vars(DEFAULTS["nonlinear"]))
    assert taken_for_old(calibrated) < taken_for_old(fit(old)) - 0.1
    assert (calibrated.score(old.x, problem.descriptions).argmax(1) == old.codes).mean() > 0.8


def test_the_smallest_problem_trains():
    problem = classes(rows=1).of_tasks(np.arange(4))
    assert np.isfinite(learn(problem)[0].score(problem.x, problem.descriptions)).all()


DESCRIPTIONS = "name,a,b\np,0,0\nq,0,1\nr,1,0\ns,1,1\n"
ROWS = "x,y,name\n1,2,p\n2,1,q\n3,5,r\n4,4,s\n"


def files(folder, rows, descriptions):
    (folder / "rows.csv").write_text(rows)
    (folder / "tasks.csv").write_text(descriptions)
    return str(folder / "rows.csv"), str(folder / "tasks.csv")


def tables(folder, rows=ROWS, descriptions=DESCRIPTIONS, target=None, **choices):
    return read_problem(*map(read_table, files(folder, rows, descriptions)), target, choices)


def test_classes_are_matched_by_name_and_unlabelled_rows_are_left_out(tmp_path):
    found = tables(tmp_path, "x,fault\n1, S\n2,\n3,p\n4,s\n", target="fault")
    assert (found.tasks, found.unused, found.target) == (["p", "s"], ["q", "r"], "fault")
    assert found.problem.x.ravel().tolist() == [1, 3, 4]
    assert found.problem.codes.tolist() == [1, 0, 1]


def test_names_that_differ_only_in_case_or_zeros_stay_apart(tmp_path):
    found = tables(tmp_path, "x,name\n5,A\n2,a\n3,1\n4,01\n", "name,d\na,1\nA,2\n01,3\n1,4\n")
    assert found.problem.codes.tolist() == [1, 0, 3, 2]


@pytest.mark.parametrize(
    ("cells", "kind"), [("yes,,0\n2,no,1,1", "relevance"), ("1,,0\n2,0,2.5,1", "values")]
)
def test_a_column_for_each_task_is_a_matrix_with_gaps(tmp_path, cells, kind):
    found = tables(tmp_path, f"x,p,q,r\n1,{cells}\n")
    assert (found.problem.kind, found.rows.names) == (kind, ["x"])
    assert np.array_equal(found.problem.targets[0], [1, np.nan, 0], equal_nan=True)


def test_rows_may_have_names_of_their_own(tmp_path):
    found = tables(tmp_path, "name,x,p,q\nm1,1,0,1\nm2,2,1,0\nm3,3,1,1\n")
    assert (found.problem.kind, found.rows.names) == ("relevance", ["x"])


def test_a_choice_of_columns_applies_to_the_table_that_has_them(tmp_path):
    found = tables(tmp_path, descriptions="name,a,b\np,1,0\nq,2,1\nr,3,0\ns,4,1\n", ignore=["y", "b"])
    assert (found.rows.names, found.descriptions.names, found.problem.examples) == (["x"], ["a"], False)
    assert tables(tmp_path, descriptions=DESCRIPTIONS.replace("a,b", "x,y")).problem.examples


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rows": ROWS + "5,5,t\n"}, r"line 6.*class 't', which has no description"),
        ({"descriptions": DESCRIPTIONS + "t,1,1\n"}, "duplicate descriptions: 's' and 't'"),
        ({"descriptions": DESCRIPTIONS + "s,2,1\n"}, "describes 's' twice"),
        ({"descriptions": DESCRIPTIONS + "t,,\n"}, "empty description for 't'"),
        ({"descriptions": DESCRIPTIONS + ",2,3\n"}, "line 6.*needs a name"),
        ({"descriptions": "name,text\np,it leaks oil\nq,it runs hot\n"}, "free text"),
        ({"rows": "x,fault\n1,p\n"}, "name it with --target"),
        ({"rows": "x,p,t,q\n1,0,1,1\n"}, "'t' stands among the tasks' columns.*no description"),
        ({"rows": "x,p,q\n1,1,1\n"}, "never vary"),
        ({"ignore": ["z"]}, "'z'"),
    ],
)
def test_bad_tables_are_refused(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        tables(tmp_path, **given)


def train(folder, rows=ROWS, **recipe):
    rows, descriptions = files(folder, rows, DESCRIPTIONS)
    train_zero_data([rows], descriptions, folder / "run", target=None, choices={}, reading={}, recipe=recipe)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rows": "x,name\n1,p\n2,q\n"}, "at least 4"),
        ({"architecture": "kernel"}, "not a zero-shot architecture"),
        ({"network": {"rige": 1.0}}, "ridge"),
        ({"rows": "x,p,q,r,s\n1,2,3,4,5\n2,3,4,5,6\n", "architecture": "lingen"}, "cannot learn values"),
    ],
)
def test_bad_runs_are_refused(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, **given)


def test_a_run_on_other_tables_is_left_alone(tmp_path):
    train(tmp_path, architecture="lingen")
    train(tmp_path, architecture="lingen")
    before = (tmp_path / "run/best.pt").read_bytes()
    with pytest.raises(InputError, match="left alone"):
        train(tmp_path, ROWS + "5,5,s\n", architecture="lingen")
    assert (tmp_path / "run/best.pt").read_bytes() == before
