"""From the held-out values of a statistic to its threshold at any false-alarm rate."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats

_LEVELS = np.concatenate([np.arange(0, 10, 0.1), np.geomspace(10, 690, 40)])  # -log(rate)
_ANCHOR = 2  # ranks are trusted up to the second highest value
_PRIOR_GAPS = 4  # the calibrated tail counts for so many gaps between held-out values
_MARGIN = 0.03  # a row that repeats a learned one stays below the values that it ties with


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
