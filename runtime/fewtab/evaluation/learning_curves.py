"""A table's error against the number of labelled rows, for models and baselines on the same splits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.console import counted, listed, tell, with_progress
from fewtab.errors import InputError
from fewtab.evaluation import baselines
from fewtab.evaluation.fit_check import root_mean_square
from fewtab.identity import table_digest
from fewtab.labels import Classes
from fewtab.model.bundle import Bundle
from fewtab.model.task import ClassificationTask, RegressionTask
from fewtab.options import COVERAGE
from fewtab.prediction.fitting import fit_targets, footer_left_out
from fewtab.prediction.targets import Request, labelled_rows
from fewtab.reading import Columns
from fewtab.reading.chronology import is_log, seconds_in, time_column
from fewtab.scaling import Scale
from fewtab.supervised import Supervised

FEWEST_QUERIES, MOST_QUERIES = 5, 200
CUTS = 0.25, 0.75  # the shares of a log between which its splits are made


class Task(NamedTuple):
    """One target's labelled rows, oldest first if they are `in_time`. y holds floats, or class codes 0..K-1.

    `x` gives all their attributes, having looked at the labels of the given rows alone.
    """

    name: str
    x: Callable[[Indices], Floats]
    y: Array
    sizes: list[int]
    in_time: bool


class LearningCurves(NamedTuple):
    metric: str
    sizes: list[int]
    errors: dict[str, Floats]  # by method: (sizes,), the mean over the splits
    held: dict[str, Floats]  # by model: the share of the values that its intervals held
    in_time: bool


def usable_sizes(y: Array, sizes: Sequence[int]) -> list[int]:
    """Those that leave rows to test on and, where y holds class codes, have a row for every class."""
    fewest = 2 if y.dtype.kind == "f" else max(2, y.max() + 1)
    return [size for size in sorted(set(sizes)) if fewest <= size <= len(y) - FEWEST_QUERIES]


def learning_curves(bundles: Mapping[str, Bundle], task: Task, splits: int, seed: int) -> LearningCurves:
    """A split has one set of queries, and nested supports."""
    y, sizes, numeric = task.y, task.sizes, task.y.dtype.kind == "f"
    errors, held = (defaultdict[str, Floats](lambda: np.zeros(len(sizes))) for _ in range(2))
    drawn = list(_splits(task, splits, np.random.default_rng(seed)))
    for order, queries in with_progress(f"Evaluating {task.name}", drawn):
        for at, size in enumerate(sizes):
            x = task.x(rows := order[:size])
            predict = _predict_numbers if numeric else _predict_classes
            for method, answers in predict(bundles, x[rows], y[rows], x[queries]).items():
                if answers.ndim > 1:
                    answers, low, high = answers
                    held[method][at] += np.mean((low <= y[queries]) & (y[queries] <= high)) / splits
                error = root_mean_square(answers - y[queries]) if numeric else np.mean(answers != y[queries])
                errors[method][at] += error / splits
    return LearningCurves("RMSE" if numeric else "error rate", sizes, dict(errors), dict(held), task.in_time)


def _splits(task: Task, count: int, rng: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    """The order in which rows join the support, and the queries. In time, they lie either side of a cut."""
    rows, largest = len(task.y), max(task.sizes)
    cuts = (rows * np.linspace(*CUTS, 2 * count + 1)[1::2]).clip(largest, rows - FEWEST_QUERIES).astype(int)
    for cut in cuts if task.in_time else [rows] * count:
        order = rng.permutation(cut) if task.y.dtype.kind == "f" else _each_class_first(task.y[:cut], rng)
        queries = cut + rng.permutation(rows - cut) if task.in_time else order[largest:]
        yield order[:largest].copy(), queries[:MOST_QUERIES].copy()


def _each_class_first(codes: Indices, rng: np.random.Generator) -> Indices:
    order = rng.permutation(len(codes))
    firsts = np.unique(codes[order], return_index=True)[1]
    return np.concatenate([order[firsts], np.delete(order, firsts)])


def _predict_numbers(bundles: Mapping[str, Bundle], x: Floats, y: Floats, q: Floats) -> dict[str, Array]:
    """Each method's predictions (M,), or with their intervals' ends (3, M)."""
    answers = {}
    for name, bundle in bundles.items():
        task = RegressionTask(bundle, x, y[:, None])
        answers[name] = np.array(task.interval(q, COVERAGE) if bundle.offers("intervals") else task.mean(q))
    scale = Scale(y[:, None])
    for name, scaled in _run(baselines.REGRESSION, x, scale.standardise(y[:, None]), q).items():
        answers[name] = scaled * scale.spread + scale.centre
    return {name: values[..., 0] for name, values in answers.items()}


def _predict_classes(bundles: Mapping[str, Bundle], x: Floats, codes: Indices, q: Floats) -> dict[str, Array]:
    present, codes = np.unique(codes, return_inverse=True)
    K = len(present)
    scores = {
        name: ClassificationTask(bundle, x, codes, K).probabilities(q) for name, bundle in bundles.items()
    }
    scores |= _run(baselines.CLASSIFICATION, x, np.eye(K)[codes], q)
    return {name: present[values.argmax(1)] for name, values in scores.items()}


def _run(methods: Mapping[str, baselines.Baseline], x: Floats, y: Floats, q: Floats) -> dict[str, Floats]:
    """Baselines get attributes standardised on the support, with its mean in the gaps."""
    scale = Scale(x)
    x, q = (np.nan_to_num(scale.standardise(rows)) for rows in (x, q))
    return {name: method(x, y, q) for name, method in methods.items()}


def table_tasks(
    table: Columns,
    log: Columns | None,
    request: Request,
    bundles: Mapping[str, Bundle],
    sizes: Sequence[int],
    order: str | None,
) -> Iterator[Task]:
    """Each target's rows, as `predict` would read them. `order` is "time" or "random"; a log's is "time"."""
    estimators, notes = fit_targets(table, request, log)
    for estimator in estimators:
        for bundle in bundles.values():
            bundle.require(estimator.capability)
        in_time = order == "time" if order else bool(estimator.join_) or is_log(table)
        oldest_first = _oldest_first(estimator, labelled_rows(table, request)) if in_time else None
        for name, cells in zip(estimator.responses_.names, estimator.responses_.cells, strict=True):
            y = Classes(name, cells).codes(cells) if cells.dtype == object else cells
            known = y >= 0 if cells.dtype == object else ~np.isnan(y)
            if not (usable := usable_sizes(y[known], sizes)):
                raise InputError(
                    f"{table.source} has {counted(known.sum(), 'row')} with a value of '{name}'. No size in "
                    f"--rows ({listed(sizes)}) leaves {FEWEST_QUERIES} to test on and holds every class."
                )
            rows = np.flatnonzero(known) if oldest_first is None else oldest_first[known[oldest_first]]
            yield Task(name, partial(_attributes, estimator, rows), y[rows], usable, in_time)
    for name, bundle in bundles.items():
        if table_digest(table) in bundle.manifest.get("training_tables", ()):
            notes.append(f"'{name}' was trained on this table, so its figures flatter it.")
    tell("\n".join([*(f"{table.source}: {note}" for note in notes), *footer_left_out(table)]))


def _oldest_first(estimator: Supervised, support: Columns) -> Indices:
    """Rows without a time column are taken to be in order already."""
    if join := estimator.join_:
        return join.seconds[join.covered].argsort(kind="stable")
    name = time_column(support)
    return seconds_in(support, name).argsort(kind="stable") if name else np.arange(support.rows)


def _attributes(estimator: Supervised, rows: Indices, chosen: Indices) -> Floats:
    return estimator.matrix_from(rows[chosen])[rows]
