"""Freezes the tasks that answer each row by itself, by tracing the runtime's own code."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from fewtab import Classifier, Detector, Regressor
from fewtab.arrays import Floats
from fewtab.estimator import Estimator
from fewtab.scaling import Scale
from fewtab.supervised import Supervised
from fewtab_export.freezing import columns
from fewtab_export.freezing.frozen import Frozen, Trial
from fewtab_export.tracing import Trace

TRIAL_ROWS = 200
MARGIN = 2e-3  # of a response's spread, or of a probability; float32 sums differ with their order


def freeze_regressor(task: Regressor, coverage: float) -> Frozen:
    has_intervals = task.bundle_.offers("intervals")
    names, parts = task.responses_.names, ("prediction", "low", "high") if has_intervals else ("prediction",)

    def answer(task: Regressor, X: Any) -> dict[str, Any]:
        found = task.predict_with_interval(X, coverage) if has_intervals else [task.predict(X)]
        return dict(zip(parts, found, strict=True))

    def margins(answers: Floats) -> Floats:
        scale = Scale(np.array(task.responses_.cells * len(parts)).T)
        return np.asarray(MARGIN * (scale.spread + np.abs(answers - scale.centre)))

    outputs = [name if part == "prediction" else f"{name} {part}" for part in parts for name in names]
    facts = {"responses": names, **({"coverage": coverage} if has_intervals else {})}
    return _freeze(task, answer, margins, outputs, facts)


def freeze_classifier(task: Classifier) -> Frozen:
    def listed(results: Any) -> Any:
        return [results] if task.responses_.bare else results

    def answer(task: Classifier, X: Any) -> dict[str, Any]:
        return {"probabilities": np.hstack(listed(task.predict_proba(X)))}

    names, classes = task.responses_.names, [list(map(str, each)) for each in listed(task.classes_)]
    outputs = [
        label if len(names) == 1 else f"{name}={label}"
        for name, labels in zip(names, classes, strict=True)
        for label in labels
    ]
    return _freeze(
        task, answer, lambda _: np.array(MARGIN), outputs, {"responses": names, "classes": classes}
    )


def freeze_detector(task: Detector) -> Frozen:
    outputs, rate = ["anomaly", "score", "p_value"], task.false_alarm_rate

    def answer(task: Detector, X: Any) -> dict[str, Any]:
        return dict(zip(outputs, (task.predict(X), task.anomaly_score(X), task.p_value(X)), strict=True))

    def margins(answers: Floats) -> Floats:
        (_, score, p), share = answers.T, 10 * MARGIN
        return np.column_stack([np.abs(p - rate) <= share * p, share * (1 + score), share * p + 1e-6])

    return _freeze(task, answer, margins, outputs, {"false_alarm_rate": rate})


def _freeze(
    task: Estimator,
    answer: Callable[[Any, Any], dict[str, Any]],
    margins: Callable[[Floats], Floats],
    outputs: list[str],
    facts: dict[str, Any],
) -> Frozen:
    """`answer` is traced through a twin of the task that takes the schema's matrix in place of a table."""
    schema, trace, twin = task.schema_, Trace(), object.__new__(type(task))
    columns.refuse_recordings(schema)
    vars(twin).update(vars(task), schema_=SimpleNamespace(matrix=lambda matrix: matrix))
    x = trace.input("x", np.float64, (1, len(schema.used)))
    known = np.isfinite(x)
    for code in schema.cells.missing.numbers:
        known &= ~(x == code)
    has_gap, trace.may_hold_nan = (~known).any(1, keepdims=True), False
    traced = answer(twin, columns.attributes(schema, np.where(known, x, 0.0)))
    answers = {name: np.where(has_gap, np.nan, np.column_stack([part])) for name, part in traced.items()}
    facts |= {"delay": task.delay_} if isinstance(task, Supervised) and task.delay_ else {}
    rows = _trial_rows(task)
    expected = np.column_stack(list(answer(task, columns.table(schema, schema.used, rows)).values()))
    rows[0, -1] = expected[0] = np.nan
    trial = Trial(rows, expected, margins(expected))
    return Frozen(task.kind, trace.model(answers, "rows"), schema.used, outputs, facts, trial)


@np.errstate(over="ignore")
def _trial_rows(task: Estimator) -> Floats:
    """The task's own rows, then mixtures of their cells, and then those with cells outside its range."""
    support, rng = columns.positions(task.schema_, task.support_.x), np.random.default_rng(0)
    rows = support[rng.integers(len(support), size=TRIAL_ROWS)]
    for column, cells, own in zip(task.schema_.used, rows.T, support.T, strict=True):
        given = own[~np.isnan(own)]
        mixed = np.isnan(cells) | (np.arange(TRIAL_ROWS) >= TRIAL_ROWS // 3)
        cells[mixed] = rng.choice(given, mixed.sum())
        outside = (rng.random(TRIAL_ROWS) < 0.3) & (np.arange(TRIAL_ROWS) >= 2 * TRIAL_ROWS // 3)
        if column.categories:
            cells[outside] = columns.OTHER
        elif column.kind == "number":
            moved = cells + (np.ptp(given) or 1.0) * rng.normal(size=TRIAL_ROWS)
            cells[:] = np.where(outside & np.isfinite(moved), moved, cells)
    return rows
