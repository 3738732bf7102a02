"""From a row's evidence to the chance that a healthy row looks as strange."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.detector.score import Evidence, Scorer
from fewtab.detector.subsets import evenly_spaced, held_out_blocks
from fewtab.model.distribution import half_width, surprise

_LEVELS = np.concatenate([np.arange(0, 10, 0.1), np.geomspace(10, 690, 40)])  # -log(rate)
_ANCHOR = 2  # ranks are trusted up to the second highest value
_PRIOR_GAPS = 4  # the calibrated tail counts for so many gaps between held-out values
_MARGIN = 0.03  # a row that repeats a learned one stays below the values that it ties with
LEAST_ROWS = 5  # fewer healthy rows give no p-value below what their ranks can
_MOST_HELD_OUT = 500  # of each block
_MOST_FOR_RESIDUAL, _FOR_NEW_FAULTS = 0.5, 0.3  # shares of the false-alarm rate


class Calibration(NamedTuple):
    """What every export fits to a bundle's weights, and stores in its manifest."""

    leniency: float  # refits have fewer rows, so a new row passes their scores this many times less often
    tail: float  # the usual scale of the highest scores
    score_drift: float  # the allowance for each unit of `blocks.drift`, on the score
    residual_drift: float  # and on the largest residual


class Threshold:
    """Ranks as far as they reach; then an exponential tail, whose uncertain scale is integrated out."""

    def __init__(self, held_out: Floats, calibration: Calibration, allowance: float = 0.0) -> None:
        highest, count = np.sort(held_out)[::-1], len(held_out)
        log_ranks = np.log((count + 1) * calibration.leniency) - _LEVELS
        within = np.interp(np.maximum(log_ranks, np.log(_ANCHOR)), np.log(np.arange(1, count + 1)), highest)
        gaps = min(int(1.5 * np.sqrt(count)), count - 1)
        total = np.sum(highest[:gaps] - highest[gaps]) + _PRIOR_GAPS * calibration.tail
        beyond = total * np.expm1(np.maximum(np.log(_ANCHOR) - log_ranks, 0) / (gaps + _PRIOR_GAPS))
        self._values = within + beyond + _MARGIN + (allowance + 1e-6) * np.sqrt(_LEVELS)

    def p_values(self, values: Floats) -> Floats:
        p: Floats = np.exp(-np.interp(values, self._values, _LEVELS))
        return p


def held_out_evidence(x: Floats, learn: Callable[[Floats], Scorer]) -> Evidence:
    """Each block of the healthy rows, scored by a refit on the others."""
    splits = list(held_out_blocks(x)) or [(x, x)]
    found = [learn(others).evidence(evenly_spaced(block, _MOST_HELD_OUT)) for others, block in splits]
    return Evidence(*map(np.concatenate, zip(*found, strict=True)))


class PValues:
    """Tests the score, and up to two more statistics, each with its share of the false-alarm rate.

    Rows that drift need a generous threshold on the score, so the largest residual is tested too: it stays
    small while a machine moves along its relations. Labelled faults raise the threshold on the score, so the
    score without them is tested too.
    """

    def __init__(self, held_out: Evidence, drift: float, calibration: Calibration) -> None:
        usual = np.maximum(np.quantile(held_out.residuals, 0.95, axis=0) / half_width(0.95), 1)

        def largest_residual(evidence: Evidence) -> Floats:
            return surprise((evidence.residuals / usual).max(1)) / 2

        for_residual = min(drift, _MOST_FOR_RESIDUAL)
        for_novelty = (1 - for_residual) * _FOR_NEW_FAULTS * bool(held_out.likeness.any())
        tests: list[tuple[Callable[[Evidence], Floats], float, float]] = [
            (attrgetter("score"), 1 - for_residual - for_novelty, calibration.score_drift),
            (attrgetter("novelty"), for_novelty, calibration.score_drift),
            (largest_residual, for_residual, calibration.residual_drift),
        ]
        self._tests = [
            (statistic, share, Threshold(statistic(held_out), calibration, allowance * drift))
            for statistic, share, allowance in tests
            if share
        ]
        rows = len(held_out.novelty)
        self._least_p = 0 if rows >= LEAST_ROWS else 1 / (rows + 1)

    def p_values(self, evidence: Evidence) -> Floats:
        p = np.ones(len(evidence.novelty))
        for statistic, share, threshold in self._tests:
            p = np.minimum(p, threshold.p_values(statistic(evidence)) / share)
        return np.maximum(p, self._least_p)
