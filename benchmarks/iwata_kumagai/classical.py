"""The rivals that learn from the support rows alone, with scikit-learn's defaults unless given here."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import BayesianRidge, Lasso, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.tree import DecisionTreeClassifier

from benchmarks.iwata_kumagai.episodes import SUPPORT_ROWS
from benchmarks.iwata_kumagai.study import Study
from fewtab.arrays import Array, Floats
from fewtab_train.batch import Batch

Build = Callable[[], Any]

REGRESSORS: dict[str, Build] = {
    "Ridge": Ridge,
    "Lasso": Lasso,
    "BR": BayesianRidge,
    "KR": partial(KernelRidge, kernel="linear"),
    "GP": partial(GaussianProcessRegressor, RBF() + WhiteKernel()),
    "NN": partial(MLPRegressor, hidden_layer_sizes=(32, 32), random_state=0),
    "Mean": DummyRegressor,
}
CLASSIFIERS: dict[str, Build] = {
    "KNN": partial(KNeighborsClassifier, n_neighbors=1),  # three neighbours of three rows would be MF
    "DT": partial(DecisionTreeClassifier, random_state=0),
    "RF": partial(RandomForestClassifier, n_estimators=25, random_state=0),
    "NN": partial(MLPClassifier, hidden_layer_sizes=(32, 32), random_state=0),
    "AB": partial(AdaBoostClassifier, random_state=0),
    "NB": partial(GaussianNB, var_smoothing=1),  # or a class of one row has no variance, and never wins
    "MF": partial(DummyClassifier, strategy="most_frequent"),
}


def classical_scores(
    study: Study, name: str, classify: bool, splits: int, support_rows: int = SUPPORT_ROWS
) -> Floats:
    """The mean score over the target tables, in each split. Each table is scored only once."""
    build = (CLASSIFIERS if classify else REGRESSORS)[name]

    def score_tables() -> list[float]:
        return [
            score(build, study.episodes(table, classify, support_rows)) for table in range(len(study.tables))
        ]

    scores = study.remember(f"{name}-{classify}-rows{support_rows}", score_tables)
    return np.array([scores[study.split(split).target].mean() for split in range(splits)])


def score(build: Build, batch: Batch) -> float:
    """Accuracy or mean squared error."""
    x, q = batch.support.x.double().numpy(), batch.queries.q.mT.double().numpy()
    y, truth = batch.support.y[:, 0, :, -1].double().numpy(), batch.truth[:, 0, -1].numpy()
    predicted = np.array([_predict(build(), *episode) for episode in zip(x, y, q, strict=True)])
    return float(np.mean(predicted == truth if batch.categorical else (predicted - truth) ** 2))


def _predict(model: Any, x: Array, y: Array, q: Array) -> Array:
    if isinstance(model, AdaBoostClassifier) and not np.ptp(x, axis=0).any():
        model = CLASSIFIERS["MF"]()  # it can refuse rows that it cannot tell apart
    with warnings.catch_warnings(action="ignore"):  # three rows seldom let a fit converge
        return np.asarray(model.fit(x, y).predict(q))
