"""How good a fit is, from its own rows: the leave-one-out error, and the rows that look wrong."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.classifier import Classifier, HeldOutClasses
from fewtab.console import with_progress
from fewtab.model.distribution import half_width
from fewtab.regressor import HeldOutNumbers, Regressor
from fewtab.sensors.strays import Suspect
from fewtab.supervised import Follow, Supervised

FALSE_SUSPICION = 0.005  # of naming a sound row, if the intervals held so far out. Real tails are heavier.
UNLIKELY_LABEL = 0.05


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
    folds = estimator.fold_count(rows := len(estimator.support_.x))
    method = "leave-one-out" if folds == rows else f"{folds}-fold"
    follow: Follow = partial(with_progress, "Checking the fit on held-out rows")
    if isinstance(estimator, Classifier):
        pairs = zip(names, estimator.leave_one_out(follow), strict=True)
        return [_classes(name, method, held) for name, held in pairs]
    assert isinstance(estimator, Regressor)
    together = estimator.leave_one_out(follow)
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
