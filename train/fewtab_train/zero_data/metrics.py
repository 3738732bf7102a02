"""Measures of scores (M, T) against targets (M, T), in which NaN is unknown."""

import numpy as np

from fewtab.arrays import Floats
from fewtab.evaluation import detectors


def pair_error(scores: Floats, targets: Floats) -> float:
    """How often a row's own class loses to one rival, averaged over the rivals. Chance is 0.5."""
    own = scores[targets == 1][:, None]
    losses = (scores > own).sum(1) + ((scores == own).sum(1) - 1) / 2
    return float(losses.mean() / (scores.shape[1] - 1))


def auroc(scores: Floats, targets: Floats) -> Floats:
    """For each task that has both: the chance that a relevant row outranks an irrelevant one."""
    areas = []
    for score, target in zip(scores.T, targets.T, strict=True):
        relevant, others = score[target == 1], score[target == 0]
        if len(relevant) and len(others):
            areas.append(detectors.auroc(others, relevant))
    return np.array(areas)


def unexplained(scores: Floats, targets: Floats) -> float:
    """The mean squared error, as a share of the targets' variance."""
    return float(np.nanmean((scores - targets) ** 2) / (np.nanvar(targets) or 1.0))
