"""The process's delay: the one at which the sensors explain the lab values best.

Each delay is judged by the Bayesian evidence for ridge regressions: on each sensor alone, and on all of
them and their squares. A short delay is taken to be likelier than a long one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.lab.past import Past, waits
from fewtab.scaling import z_scores

LONGEST_STEPS, LONGEST_SHARE = 200, 0.2  # the search reaches so many rows back, within this share of the log
SIGNALS = np.array([0.3, 3, 30, 300, 1e4])  # the ratios of signal to noise that are tried
WORK, CANDIDATES, CLOSER_LOOKS = 1e8, (40, 400), 12  # large tasks try fewer delays, before looking closer
MOST_ROWS, MOST_RESPONSES, FARTHEST = 400, 8, 5.0
FENCE = 3  # interquartile ranges past the quartiles, so that a mistyped value cannot choose the delay
LIKELY = 0.05, 0.95


class Delay(NamedTuple):
    """In seconds. It probably lies from `low` to `high`, of the delays up to `longest` that were tried."""

    seconds: float
    low: float
    high: float
    longest: float


class DelaySearch:
    """`responses` has each target as (samples, K): numbers or one-hot classes, and NaN for no value."""

    def __init__(self, past: Past, seconds: Floats, responses: Sequence[Floats]) -> None:
        self._past, self._seconds, self._responses = past, seconds, responses[:MOST_RESPONSES]
        self._step = waits(past.seconds, 0.5)
        reach = max(LONGEST_STEPS * self._step, waits(np.sort(seconds[~np.isnan(seconds)]), 0.5))
        self._most = int(min(reach, LONGEST_SHARE * np.ptp(past.seconds)) / self._step) if self._step else 0

    def find(self, samples: Indices) -> Delay:
        """From the samples at these positions alone."""
        samples = samples[:: -(-len(samples) // MOST_ROWS)]
        size = len(samples), 2 * self._past.x.shape[1]
        count = int(np.clip(WORK / (size[0] * size[1] * min(size)), *CANDIDATES))
        steps = (
            np.arange(self._most + 1) if self._most < count else np.geomspace(1, self._most + 1, count) - 1
        )
        odds, targets = dict[int, float](), list(self._targets(samples))
        while untried := {round(step) for step in steps.tolist()} - odds.keys():
            for step in untried:
                x = self._past.matrix(self._seconds[samples] - step * self._step)
                z = z_scores(x).clip(-FARTHEST, FARTHEST)
                odds[step] = sum(_log_evidence(z[known], forms) for known, forms in targets) - np.log1p(step)
            tried = np.array(sorted(odds))
            density = np.array([odds[step] for step in tried])
            best = int(density.argmax())
            steps = np.linspace(tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)], CLOSER_LOOKS)
        mass = (np.exp(density - density[best]) * np.diff(tried, append=tried[-1] + 1)).cumsum()
        low, high = tried[mass.searchsorted(np.multiply(LIKELY, mass[-1]))]
        ends = tried[best], min(low, tried[best]), max(high, tried[best]), self._most
        return Delay(*(float(end * self._step) for end in ends))

    def _targets(self, samples: Indices) -> Iterator[tuple[Bools, list[Floats]]]:
        """For each response that varies, which of the samples have it, and its forms."""
        for response in self._responses:
            known = ~np.isnan(response[samples, 0])
            if known.sum() > 2 and np.ptp(y := response[samples[known]], axis=0).any():
                yield known, _forms(y)


def _forms(y: Floats) -> list[Floats]:
    """Centred, of length 1: the values, and for numbers their ranks too, which a skew cannot bend."""
    forms = [y]
    if y.shape[1] == 1:
        ordered = np.sort(y[:, 0])
        below = (ordered.searchsorted(y) + ordered.searchsorted(y, "right")) / (2 * len(y))
        low, high = ordered[[len(y) // 4, -1 - len(y) // 4]]
        reach = FENCE * (high - low) or np.inf
        forms = [y.clip(low - reach, high + reach), np.log(below / (1 - below))]
    return [(form - form.mean(0)) / np.linalg.norm(form - form.mean(0)) for form in forms]


def _log_evidence(z: Floats, forms: list[Floats]) -> float:
    """Beside that of no relation at all. The noise's size is integrated out."""
    features = np.hstack([z, z * z / 3])
    features -= features.mean(0)
    directions, sizes, _ = np.linalg.svd(features / z.shape[1] ** 0.5, full_matrices=False)
    alone = features[:, : z.shape[1]]
    lengths = np.linalg.norm(alone, axis=0)

    def evidence(y: Floats, basis: Floats, size: Floats, axis: tuple[int, ...]) -> Floats:
        gain = SIGNALS[:, None] * size * size
        left = 1 - (np.square(basis.T @ y).sum(1) * gain / (1 + gain)).sum(axis)
        log: Floats = -(len(y) - 1) * np.log(left.clip(1e-12)) - np.log1p(gain).sum(axis)
        return np.asarray(np.logaddexp.reduce(log.ravel() / 2) - np.log(log.size))

    models = (directions, sizes, (1,)), (alone / (lengths + 1e-12), lengths, ())
    return float(np.logaddexp.reduce([evidence(y, *model) for y in forms for model in models]))
