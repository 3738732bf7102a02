"""The input space view: an ordinary scikit-learn estimator learns from the pairs [x, d(z)]."""

from typing import Any, Literal, Self

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.errors import needs_extra
from fewtab.zero_shot.scorer import Units
from fewtab_train.zero_data.problem import Problem

with needs_extra("train", "The input space view"):
    from sklearn.base import BaseEstimator, clone
    from sklearn.metrics import pairwise_kernels
    from sklearn.svm import SVC

PAIRS_AT_ONCE = 4096


class InputSpace:
    """`estimator` is a classifier, or a regressor for real values. It sees at most `most_pairs` pairs."""

    def __init__(self, estimator: Any, most_pairs: int = 4000, seed: int = 0) -> None:
        self.estimator, self.most_pairs, self.seed = estimator, most_pairs, seed

    def fit(self, problem: Problem) -> Self:
        self._rows, self._tasks = Units.of(problem.x), Units.of(problem.descriptions)
        rows, tasks = np.unravel_index(self._sample(problem), problem.targets.shape)
        pairs = np.hstack([self._rows.apply(problem.x[rows]), self._tasks.apply(problem.descriptions)[tasks]])
        self.estimator_ = clone(self.estimator).fit(pairs, problem.targets[rows, tasks])
        return self

    def score(self, q: Floats, descriptions: Floats) -> Floats:
        """(M, T), from raw units."""
        x, d = self._rows.apply(q), self._tasks.apply(descriptions)
        cells = np.arange(len(x) * len(d))
        parts = np.array_split(cells, len(cells) // PAIRS_AT_ONCE + 1)
        scores = [self._decide(np.hstack([x[part // len(d)], d[part % len(d)]])) for part in parts]
        return np.concatenate(scores, dtype=float).reshape(len(x), len(d))

    def _sample(self, problem: Problem) -> Array:
        """Known cells at random. Ones are rare, so they may fill a third of the sample before any zero."""
        targets = problem.targets.ravel()
        cells = np.random.default_rng(self.seed).permutation(np.flatnonzero(~np.isnan(targets)))
        if problem.kind != "values":
            ones = targets[cells] == 1
            first = ones & (ones.cumsum() <= self.most_pairs // 3)
            cells = np.concatenate([cells[first], cells[~ones], cells[ones & ~first]])
        return cells[: self.most_pairs]

    def _decide(self, pairs: Array) -> Any:
        if hasattr(self.estimator_, "decision_function"):
            return self.estimator_.decision_function(pairs)
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(pairs)[:, 1]
        return self.estimator_.predict(pairs)


class SVM(BaseEstimator):  # type: ignore[misc]
    """An SVM whose kernel is computed as a matrix product, many times faster than libsvm computes it."""

    def __init__(self, kernel: Literal["rbf", "poly"] = "rbf", gamma: float = 0.25, C: float = 1.0) -> None:
        self.kernel, self.gamma, self.C = kernel, gamma, C

    def fit(self, pairs: Array, targets: Floats) -> Self:
        svc = SVC(kernel="precomputed", C=self.C).fit(self._kernel(pairs, pairs), targets)
        self.vectors_, self.weights_, self.offset_ = pairs[svc.support_], svc.dual_coef_[0], svc.intercept_[0]
        return self

    def decision_function(self, pairs: Array) -> Any:
        return self._kernel(pairs, self.vectors_) @ self.weights_ + self.offset_

    def _kernel(self, a: Array, b: Array) -> Any:
        """Gaussian, or the polynomial (gamma * a.b + 1)²."""
        return pairwise_kernels(a, b, self.kernel, filter_params=True, gamma=self.gamma, degree=2)
