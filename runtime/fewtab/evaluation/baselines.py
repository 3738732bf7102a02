"""The usual baselines, in numpy.

Each takes standardised support attributes (N, I), responses (N, J) and queries (M, I), and returns (M, J).
Classes are one-hot responses, and the largest output is the answer.
"""

from collections.abc import Callable

import numpy as np

from fewtab.arrays import Bools, Floats, Indices

Baseline = Callable[[Floats, Floats, Floats], Floats]

PENALTIES = np.logspace(-2, 3, 11)
GRADIENT_STEPS = 200
NEIGHBOURS = 3
TREES, CANDIDATES = 100, 24


def mean(x: Floats, y: Floats, q: Floats) -> Floats:
    return np.tile(y.mean(0), (len(q), 1))


def ridge(x: Floats, y: Floats, q: Floats) -> Floats:
    """Ridge regression, with the penalty that has the least leave-one-out error."""
    u, s, vt = np.linalg.svd(x, full_matrices=False)
    centred = y - y.mean(0)

    def left_out_error(penalty: float) -> float:
        shrunk = u * (s**2 / (s**2 + penalty))
        leverage = (shrunk * u).sum(1, keepdims=True) + 1 / len(x)
        return float(np.square((centred - shrunk @ (u.T @ centred)) / (1 - leverage)).sum())

    penalty = min(PENALTIES, key=left_out_error)
    return np.asarray(y.mean(0) + q @ (vt.T * (s / (s**2 + penalty))) @ (u.T @ centred))


def logistic(x: Floats, y: Floats, q: Floats) -> Floats:
    """Logits of a multinomial logistic regression with a unit penalty, by accelerated gradient descent."""
    x, q = (np.column_stack([rows, np.ones(len(rows))]) for rows in (x, q))
    penalised = np.arange(x.shape[1])[:, None] < x.shape[1] - 1
    rate = 1 / (np.linalg.norm(x, 2) ** 2 / 2 + 1)
    weights = ahead = np.zeros((x.shape[1], y.shape[1]))
    for step in range(GRADIENT_STEPS):
        logits = x @ ahead
        odds = np.exp(logits - logits.max(1, keepdims=True))
        gradient = x.T @ (odds / odds.sum(1, keepdims=True) - y) + penalised * ahead
        weights, previous = ahead - rate * gradient, weights
        ahead = weights + step / (step + 3) * (weights - previous)
    return q @ weights


def nearest_neighbours(x: Floats, y: Floats, q: Floats) -> Floats:
    """The nearest rows' responses, weighted by the inverse of their distance."""
    squared = np.square(q).sum(1)[:, None] - 2 * q @ x.T + np.square(x).sum(1)  # (M, N)
    nearest = squared.argsort(1)[:, :NEIGHBOURS]
    weights = np.take_along_axis(squared, nearest, 1).clip(1e-12) ** -0.5
    return np.asarray((weights[..., None] * y[nearest]).sum(1) / weights.sum(1, keepdims=True))


def extra_trees(x: Floats, y: Floats, q: Floats) -> Floats:
    """Extremely randomised trees (Geurts et al., 2006), all grown together, one level at a time."""
    rng, points, y_mean = np.random.default_rng(0), np.vstack([x, q]), y.mean(0)
    nodes = np.repeat(np.arange(TREES)[:, None], len(points), 1)  # (trees, N + M): where each row is
    while True:
        attribute, cut, splits = _best_cuts(x, y - y_mean, nodes[:, : len(x)], rng)
        if not splits.any():
            break
        right = splits[nodes] & (points[np.arange(len(points)), attribute[nodes]] > cut[nodes])
        nodes = (np.arange(len(splits)) + splits.cumsum() - splits)[nodes] + right
    rows, _, starts = _by_node(nodes[:, : len(x)])
    leaves = np.add.reduceat(y[rows], starts) / np.diff(starts, append=len(rows))[:, None]
    return np.asarray(leaves[nodes[:, len(x) :]].mean(0))


def _best_cuts(
    x: Floats, y: Floats, nodes: Indices, rng: np.random.Generator
) -> tuple[Indices, Floats, Bools]:
    """For each node, the best of one random cut in each candidate attribute, and whether it splits."""
    rows, node, starts = _by_node(nodes)
    each, I = np.arange(len(starts)), x.shape[1]
    first = rng.integers(I, size=(len(starts), 1))
    candidates = rng.permutation(I)[(first + np.arange(min(I, CANDIDATES))) % I]  # (nodes, candidates)
    values = x[rows[:, None], candidates[node]]
    cuts = rng.uniform(np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts))
    right = values > cuts[node]
    gains = np.zeros(cuts.shape)
    for side in right, ~right:
        counts = np.add.reduceat(side, starts, dtype=int)
        squares = sum(np.add.reduceat(side * response[rows, None], starts) ** 2 for response in y.T)
        gains += np.where(counts > 0, squares / counts.clip(1), -np.inf)
    best = gains.argmax(1)
    return candidates[each, best], cuts[each, best], np.isfinite(gains[each, best])


def _by_node(nodes: Indices) -> tuple[Indices, Indices, Indices]:
    """Every tree's support rows sorted by node, the node of each, and where each node starts."""
    order = nodes.argsort(axis=None)
    node = nodes.ravel()[order]
    return order % nodes.shape[1], node, np.flatnonzero(np.diff(node, prepend=-1))


REGRESSION: dict[str, Baseline] = {
    "mean": mean,
    "ridge": ridge,
    "nearest_neighbours": nearest_neighbours,
    "extra_trees": extra_trees,
}
CLASSIFICATION: dict[str, Baseline] = {
    "majority": mean,
    "logistic": logistic,
    "nearest_neighbours": nearest_neighbours,
    "extra_trees": extra_trees,
}
