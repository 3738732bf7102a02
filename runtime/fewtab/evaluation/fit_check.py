"""How good a fit is, from its own rows: the leave-one-out error, and the rows that look wrong."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.classifier import Classifier, HeldOutClasses
from fewtab.model.distribution import half_width
from fewtab.regressor import HeldOutNumbers, Regressor
from fewtab.schema import Support
from fewtab.supervised import FOLDS, MAX_REFITS, Supervised

FALSE_SUSPICION = 0.005  # of naming a sound row, if the intervals held so far out. Real tails are heavier.
UNLIKELY_LABEL = 0.05
STRAY_GAP = 8  # in ranges of the column's other values
FEWEST_OTHERS = 4  # distinct values that it takes to call one more a stray


class Suspect(NamedTuple):
    row: int
    column: str
    reason: str


class FitCheck(NamedTuple):
    """One target. `error` and `baseline_error` are NaN where there is no other row to predict from."""

    target: str
    method: str
    metric: str
    error: float
    baseline: str
    baseline_error: float
    suspects: list[Suspect]
    held_out: HeldOutNumbers | HeldOutClasses


def check_fit(estimator: Supervised) -> list[FitCheck]:
    names = estimator.responses_.names
    method = "leave-one-out" if len(estimator.support_.x) <= MAX_REFITS else f"{FOLDS}-fold"
    if isinstance(estimator, Classifier):
        return [
            _classes(name, method, held) for name, held in zip(names, estimator.leave_one_out(), strict=True)
        ]
    assert isinstance(estimator, Regressor)
    together = estimator.leave_one_out()
    each = [HeldOutNumbers(*(part[:, at] for part in together)) for at in range(len(names))]
    return [_numbers(name, method, held) for name, held in zip(names, each, strict=True)]


def root_mean_square(errors: Floats) -> float:
    """Over the errors that are not NaN, of any size."""
    known = errors[~np.isnan(errors)]
    return float(np.hypot.reduce(np.abs(known)) / np.sqrt(len(known))) if len(known) else np.nan


def _numbers(name: str, method: str, held: HeldOutNumbers) -> FitCheck:
    errors = held.observed - held.predicted
    limit = half_width(1 - FALSE_SUSPICION / len(errors)) * held.spread
    suspects = [
        Suspect(
            row, name, f"is {held.observed[row]:.10g}, and the other rows suggest {held.predicted[row]:.5g}"
        )
        for row in np.flatnonzero(np.abs(errors) > limit).tolist()
    ]
    baseline = root_mean_square(held.observed - held.baseline)
    return FitCheck(name, method, "RMSE", root_mean_square(errors), "the mean", baseline, suspects, held)


def _classes(name: str, method: str, held: HeldOutClasses) -> FitCheck:
    rows = np.flatnonzero(~np.isnan(held.probabilities[:, 0]))
    truth, guesses = held.observed[rows], held.probabilities[rows].argmax(1)
    counts = np.bincount(truth, minlength=len(held.classes))
    unlikely = (held.probabilities[rows, truth] < UNLIKELY_LABEL) & (truth != guesses) & (counts[truth] > 2)
    suspects = [
        Suspect(
            int(row), name, f"is '{held.classes[own]}', and the other rows suggest '{held.classes[guess]}'"
        )
        for row, own, guess in zip(rows[unlikely], truth[unlikely], guesses[unlikely], strict=True)
    ]
    # Left out in turn, the rows of balanced classes would always be outvoted, so the baseline sees them all.
    error, baseline = (
        ((truth != guesses).mean(), 1 - counts.max() / len(rows)) if len(rows) else (np.nan, np.nan)
    )
    return FitCheck(name, method, "error rate", error, "the commonest class", baseline, suspects, held)


def stray_cells(support: Support, excused: Sequence[int] | Indices = ()) -> Iterator[Suspect]:
    """Single numbers far from the rest of their column, such as a slipped decimal point."""
    for column, cells in zip(support.schema.columns, support.cells, strict=True):
        if column.kind != "number" or cells is None:
            continue
        rows = np.setdiff1d(np.flatnonzero(~np.isnan(cells)), excused)
        rows = rows[cells[rows].argsort()]
        for row, rest in ((rows[0], rows[1:]), (rows[-1], rows[:-1])) if len(rows) else ():
            others = np.unique(cells[rest])
            if len(others) < FEWEST_OTHERS:
                continue
            low, high = float(others[0]), float(others[-1])
            if max(low - cells[row], cells[row] - high) / STRAY_GAP > high - low:
                reason = f"is {cells[row]:.10g}, and the other rows lie between {low:.10g} and {high:.10g}"
                yield Suspect(int(row), column.name, reason)
