"""A table's error against the number of labelled rows, for models and baselines on the same random splits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.console import counted, listed, tell
from fewtab.errors import InputError
from fewtab.evaluation import baselines
from fewtab.evaluation.fit_check import root_mean_square
from fewtab.identity import table_digest
from fewtab.labels import Classes
from fewtab.model.bundle import Bundle
from fewtab.model.task import ClassificationTask, RegressionTask
from fewtab.prediction.fitting import Request, fit_targets, footer_left_out
from fewtab.reading import Columns
from fewtab.scaling import Scale

FEWEST_QUERIES, MOST_QUERIES = 5, 200


class LearningCurves(NamedTuple):
    metric: str
    sizes: list[int]
    errors: dict[str, Floats]  # by method: (sizes,), the mean over the splits


def usable_sizes(y: Array, sizes: Sequence[int]) -> list[int]:
    """Those that leave rows to test on and, where y holds class codes, have a row for every class."""
    fewest = 2 if y.dtype.kind == "f" else max(2, y.max() + 1)
    return [size for size in sorted(set(sizes)) if fewest <= size <= len(y) - FEWEST_QUERIES]


def learning_curves(
    bundles: Mapping[str, Bundle], x: Floats, y: Array, sizes: list[int], splits: int, seed: int
) -> LearningCurves:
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
    return LearningCurves("RMSE" if numeric else "error rate", sizes, dict(errors))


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


def table_tasks(
    table: Columns, request: Request, bundles: Mapping[str, Bundle], sizes: Sequence[int]
) -> Iterator[tuple[str, Floats, Array, list[int]]]:
    """For each target: its name, its labelled rows as `predict` would read them, and the sizes they allow."""
    estimators, notes = fit_targets(table, request)
    for estimator in estimators:
        for bundle in bundles.values():
            bundle.require(estimator.capability)
        for name, cells in zip(estimator.responses_.names, estimator.responses_.cells, strict=True):
            y = Classes(name, cells).codes(cells) if cells.dtype == object else cells
            known = y >= 0 if cells.dtype == object else ~np.isnan(y)
            if not (usable := usable_sizes(y[known], sizes)):
                raise InputError(
                    f"{table.source} has {counted(known.sum(), 'row')} with a value of '{name}'. No size in "
                    f"--rows ({listed(sizes)}) leaves {FEWEST_QUERIES} to test on and holds every class."
                )
            yield name, estimator.support_.x[known], y[known], usable
    for name, bundle in bundles.items():
        if table_digest(table) in bundle.manifest.get("training_tables", ()):
            notes.append(f"'{name}' was trained on this table, so its figures flatter it.")
    tell("\n".join([*(f"{table.source}: {note}" for note in notes), *footer_left_out(table)]))
