"""The rows whose labels lower the whole pool's doubt most (Cohn, Ghahramani and Jordan, 1996).

The doubt is the variance of a Gaussian process with a fixed kernel, so the first rows need no model.
A fitted one says in which rows it is unsure.
"""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.choosing.places import Predict, distinct_rows, places, some_of, squared_distances

LINEAR, SQUARED_LENGTH, CONSTANT, NOISE = 0.5, 0.4, 1.0, 0.5  # of the kernel; chosen on the training tables
RANKED = 0.3  # the share of a coordinate that is a rank, so that a long tail does not take every label
GAP_NOISE = 4.0  # a row's label says less the more cells it lacks
MOST_CANDIDATES, MOST_KNOWN, MOST_PICKS = 1500, 500, 250  # in one round


def informative_rows(pool: Floats, labelled: Floats, count: int, doubt: Predict | None = None) -> Indices:
    """Positions in the pool, the most useful first. `doubt` gives each row's weight."""
    chosen = np.empty(0, np.intp)
    while len(chosen) < count:
        left, known = np.delete(np.arange(len(pool)), chosen), np.vstack([labelled, pool[chosen]])
        first, copies = distinct_rows(pool[left] if len(chosen) else pool, known)
        sample, known = some_of(len(first), MOST_CANDIDATES), known[some_of(len(known), MOST_KNOWN)]
        candidates = left[first[sample]]
        weights = copies[sample].astype(np.float64) * (doubt(pool[candidates]) if doubt else 1.0)
        picks = min(count - len(chosen), len(candidates), MOST_PICKS)
        x = np.vstack([known, pool[candidates]])
        noise = NOISE + GAP_NOISE * np.isnan(x).mean(1)
        chosen = np.r_[chosen, candidates[_greedy(places(x, RANKED), noise, weights, picks)]]
    return chosen


def _greedy(points: Floats, noise: Floats, weights: Floats, picks: int) -> list[int]:
    """The last points, which have `weights`, are the candidates. Those before them are labelled."""
    kernel = LINEAR * points @ points.T + CONSTANT
    kernel += (1 - LINEAR) / (1 + squared_distances(points, points) / SQUARED_LENGTH)
    N = len(points) - len(weights)
    explained = np.linalg.solve(kernel[:N, :N] + np.diag(noise[:N]), kernel[:N, N:])
    covariance, noise, chosen = kernel[N:, N:] - kernel[N:, :N] @ explained, noise[N:], list[int]()
    for _ in range(picks):
        variance = covariance.diagonal() + noise
        gains = np.einsum("ij,ij,j->i", covariance, covariance, weights) / variance
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    return chosen
