"""From a row's evidence to the chance that a healthy row looks as strange."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np

from fewtab.arrays import Floats
from fewtab.detection.blocks import held_out_blocks
from fewtab.detection.sampling import evenly_spaced
from fewtab.detection.score import Evidence, Scorer
from fewtab.detection.threshold import Calibration, Threshold
from fewtab.student import half_width, surprise

LEAST_ROWS = 5  # fewer healthy rows give no p-value below what their ranks can
_MOST_HELD_OUT = 500  # of each block
_MOST_FOR_RESIDUAL, _FOR_NEW_FAULTS = 0.5, 0.3  # shares of the false-alarm rate


def held_out_evidence(x: Floats, learn: Callable[[Floats], Scorer]) -> Evidence:
    """Each block of the healthy rows, scored by a refit on the others."""
    splits = list(held_out_blocks(x)) or [(x, x)]
    found = [learn(others).evidence(evenly_spaced(block, _MOST_HELD_OUT)) for others, block in splits]
    return Evidence(*map(np.concatenate, zip(*found, strict=True)))


class Alarm:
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
            np.minimum(p, threshold.p_values(statistic(evidence)) / share, out=p)
        return np.maximum(p, self._least_p)
