"""Fits a detector's false-alarm calibration to a bundle's weights, on generated tables and logs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fewtab.arrays import Floats
from fewtab.bundle import Bundle
from fewtab.detection.alarm import LEAST_ROWS, Alarm, held_out_evidence
from fewtab.detection.blocks import drift
from fewtab.detection.sampling import evenly_spaced
from fewtab.detection.score import Evidence, Scorer
from fewtab.detection.threshold import Calibration
from fewtab_export.calibration_logs import generate_log
from fewtab_train.generator import generate_table

TABLES, LOGS = 240, 100
_QUERIES, _LATER_ROWS = 80, 1000
_NEVER = 1e3  # an allowance that silences its test


class Trial(NamedTuple):
    """A detector's evidence on its own held-out rows, and on new healthy ones."""

    held_out: Evidence
    drift: float
    new: Evidence


def calibrate(bundle: Bundle) -> dict[str, float]:
    """Each number in turn is set so that the false alarms that it governs come to the rate asked for."""
    tables = [_table_trial(bundle, np.random.default_rng([0, seed])) for seed in range(TABLES)]
    logs = [_log_trial(bundle, np.random.default_rng([1, seed])) for seed in range(LOGS)]
    ranked = [trial for trial in tables if len(trial.held_out.novelty) >= 15]
    drifting = [trial for trial in logs if trial.drift]
    found = Calibration(leniency=1.0, tail=1.0, score_drift=0.0, residual_drift=0.0)
    found = found._replace(
        leniency=_solve(lambda v: _excess(ranked, found._replace(leniency=v), 0.12), 1.6, 1)
    )
    found = found._replace(tail=_solve(lambda v: _excess(tables, found._replace(tail=v), 0.02), 0.3, 5))
    for_score, for_residual = found._replace(residual_drift=_NEVER), found._replace(score_drift=_NEVER)
    return found._replace(
        score_drift=_solve(lambda v: _excess(drifting, for_score._replace(score_drift=v), 0.1) + 0.05, 0, 20),
        residual_drift=_solve(
            lambda v: _excess(drifting, for_residual._replace(residual_drift=v), 0.1) + 0.05, 0, 20
        ),
    )._asdict()


def _table_trial(bundle: Bundle, rng: Generator) -> Trial:
    rows = int(LEAST_ROWS * 12 ** rng.random())
    values = generate_table(rng, int(rng.integers(3, 11)), rows + _QUERIES).values
    return _trial(bundle, values[:rows], values[rows:])


def _log_trial(bundle: Bundle, rng: Generator) -> Trial:
    rows = int(30 * 8 ** rng.random())
    values = generate_log(rng, int(rng.integers(3, 8)), rows + _LATER_ROWS)
    return _trial(bundle, values[:rows], evenly_spaced(values[rows:], _QUERIES))


def _trial(bundle: Bundle, x: Floats, q: Floats) -> Trial:
    def learn(rows: Floats) -> Scorer:
        return Scorer(bundle, rows, x[:0], np.ones(x.shape[1], bool), np.arange(x.shape[1]))

    return Trial(held_out_evidence(x, learn), drift(x), learn(x).evidence(q))


def _excess(trials: Sequence[Trial], calibration: Calibration, rate: float) -> float:
    """The share of new rows that raise an alarm, less the rate asked for."""
    p = [Alarm(trial.held_out, trial.drift, calibration).p_values(trial.new) for trial in trials]
    return float(np.mean(np.array(p) <= rate)) - rate


def _solve(excess: Callable[[float], float], loose: float, strict: float) -> float:
    """Bisects for the value at which there is no excess, between one with more alarms and one with fewer."""
    for _ in range(7):
        middle = (loose + strict) / 2
        loose, strict = (middle, strict) if excess(middle) > 0 else (loose, middle)
    return round(strict, 3)
