"""A table's error against the number of labelled rows, for models and baselines on the same random splits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.bundle import Bundle
from fewtab.evaluation import baselines
from fewtab.evaluation.fit_check import root_mean_square
from fewtab.scaling import Scale
from fewtab.task import ClassificationTask, RegressionTask

FEWEST_QUERIES, MOST_QUERIES = 5, 200


class Curves(NamedTuple):
    metric: str
    sizes: list[int]
    errors: dict[str, Floats]  # by method: (sizes,), the mean over the splits


def usable_sizes(y: Array, sizes: Sequence[int]) -> list[int]:
    """Those that leave rows to test on and, where y holds class codes, have a row for every class."""
    fewest = 2 if y.dtype.kind == "f" else max(2, y.max() + 1)
    return [size for size in sorted(set(sizes)) if fewest <= size <= len(y) - FEWEST_QUERIES]


def learning_curves(
    bundles: Mapping[str, Bundle], x: Floats, y: Array, sizes: list[int], splits: int, seed: int
) -> Curves:
    """y holds floats, or class codes 0..K-1. A split has one set of queries, and nested supports."""
    numeric, rng = y.dtype.kind == "f", np.random.default_rng(seed)
    errors: dict[str, Floats] = defaultdict(lambda: np.zeros(len(sizes)))
    for _ in range(splits):
        order = rng.permutation(len(y)) if numeric else _each_class_first(y, rng)
        queries = order[max(sizes) :][:MOST_QUERIES]
        for at, size in enumerate(sizes):
            predict = _predict_numbers if numeric else _predict_classes
            for method, answers in predict(bundles, x[order[:size]], y[order[:size]], x[queries]).items():
                error = root_mean_square(answers - y[queries]) if numeric else np.mean(answers != y[queries])
                errors[method][at] += error / splits
    return Curves("RMSE" if numeric else "error rate", sizes, dict(errors))


def _each_class_first(codes: Indices, rng: np.random.Generator) -> Indices:
    order = rng.permutation(len(codes))
    firsts = np.unique(codes[order], return_index=True)[1]
    return np.concatenate([order[firsts], np.delete(order, firsts)])


def _predict_numbers(bundles: Mapping[str, Bundle], x: Floats, y: Floats, q: Floats) -> dict[str, Array]:
    answers = {name: RegressionTask(bundle, x, y[:, None]).mean(q) for name, bundle in bundles.items()}
    scale = Scale(y[:, None])
    for name, scaled in _run(baselines.REGRESSION, x, scale.standardise(y[:, None]), q).items():
        answers[name] = scaled * scale.spread + scale.centre
    return {name: values[:, 0] for name, values in answers.items()}


def _predict_classes(bundles: Mapping[str, Bundle], x: Floats, codes: Indices, q: Floats) -> dict[str, Array]:
    K = int(codes.max()) + 1
    scores = {
        name: ClassificationTask(bundle, x, codes, K).probabilities(q) for name, bundle in bundles.items()
    }
    scores |= _run(baselines.CLASSIFICATION, x, np.eye(K)[codes], q)
    return {name: values.argmax(1) for name, values in scores.items()}


def _run(methods: Mapping[str, baselines.Baseline], x: Floats, y: Floats, q: Floats) -> dict[str, Floats]:
    """Baselines get attributes standardised on the support, with its mean in the gaps."""
    scale = Scale(x)
    x, q = (np.nan_to_num(scale.standardise(rows)) for rows in (x, q))
    return {name: method(x, y, q) for name, method in methods.items()}
