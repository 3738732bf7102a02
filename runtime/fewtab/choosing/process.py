"""A Matérn process with a length for each attribute (Rasmussen and Williams, 2006, chapter 5)."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.choosing.places import squared_distances

LENGTHS = (0.25, 0.4, 0.65, 1.0, 1.6, 2.6, 4.0)
NOISES = (1e-6, 1e-4, 1e-3, 1e-2, 0.05, 0.2, 1.0)
LEEWAY = 1.0  # the prior's spread of each log length, around the best one that all attributes share
STEPS, FIRST_STEP = 15, 0.3


class Process(NamedTuple):
    """`noise` is a share of `variance`. `evidence` is a log, less a constant."""

    evidence: float
    lengths: Floats
    noise: float
    variance: float

    def kernel(self, a: Floats, b: Floats) -> Floats:
        return _matern(a / self.lengths, b / self.lengths)[0]


def likeliest_process(points: Floats, y: Floats) -> Process:
    """The best on a grid, from which each length then climbs the evidence by Rprop."""
    best = start = _on_grid(points, y)
    origin = np.log(np.r_[start.lengths, start.noise])
    logs, steps, last = origin, np.full(len(origin), FIRST_STEP), np.zeros(len(origin))
    for _ in range(STEPS):
        process, gradient = _with_gradient(points, y, np.exp(logs[:-1]), np.exp(logs[-1]))
        away = np.r_[(logs - origin)[:-1] / LEEWAY, 0]
        if (evidence := process.evidence - away @ away / 2) > best.evidence:
            best = process._replace(evidence=evidence)
        way = np.sign((gradient - away / LEEWAY).round(6))
        steps, last = steps * np.where(way * last < 0, 0.5, 1.2), way
        logs = logs + way * steps
        logs[-1] = logs[-1].clip(*np.log([NOISES[0], NOISES[-1]]))
    return best


def _on_grid(points: Floats, y: Floats) -> Process:
    tried = []
    for length in LENGTHS:
        sizes, directions = np.linalg.eigh(_matern(points / length, points / length)[0])
        for noise in NOISES:
            variance = float(np.mean((y @ directions) ** 2 / (sizes + noise)))
            evidence = -(len(y) * np.log(variance) + np.log(sizes + noise).sum()) / 2  # Eq. 5.8
            tried.append(Process(evidence, np.full(points.shape[1], length), noise, variance))
    return max(tried, key=lambda process: process.evidence)


def _with_gradient(points: Floats, y: Floats, lengths: Floats, noise: float) -> tuple[Process, Floats]:
    """The evidence's gradient is for the logs of the lengths, and last for that of the noise (Eq. 5.9)."""
    z = points / lengths
    kernel, fall = _matern(z, z)
    kernel += noise * np.eye(len(y))
    alpha = (inverse := np.linalg.inv(kernel)) @ y
    variance = float(alpha @ y / len(y))
    evidence = -(len(y) * np.log(variance) + np.linalg.slogdet(kernel)[1]) / 2
    by_kernel = np.outer(alpha, alpha) / variance - inverse
    by_length = (by_kernel * fall).sum(1) @ (z * z) - ((by_kernel * fall) @ z * z).sum(0)
    return Process(evidence, lengths, noise, variance), np.r_[by_length, noise * by_kernel.trace() / 2]


def _matern(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The kernel, and how fast it falls with half the squared distance."""
    distance = np.sqrt(5 * squared_distances(a, b))
    decay = np.exp(-distance)
    return (1 + distance + distance * distance / 3) * decay, 5 / 3 * (1 + distance) * decay
