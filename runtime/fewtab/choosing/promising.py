"""The next experiments: the rows with the greatest expected improvement (Jones, Schonlau and Welch, 1998).

The network is the better guide on noisy tables, and a Matérn process on smooth surfaces with several
valleys. Each has its say by how well it predicts the rows that are held out.
"""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.choosing.places import distinct_rows, places, some_of
from fewtab.choosing.process import likeliest_process
from fewtab.model.bundle import Bundle
from fewtab.model.task import RegressionTask
from fewtab.scaling import Scale

FOLDS, SAY_POWER = 8, 4  # a guide's say falls as this power of its held-out squared error
MOST_KNOWN, BLOCK = 200, 2000  # rows that the guides learn from, and candidates that they judge at once


def promising_rows(bundle: Bundle, pool: Floats, x: Floats, y: Floats, count: int) -> Indices:
    """Positions in the pool that may give a lower `y`, the likeliest first. `y` must vary."""
    best_first = y.argsort(kind="stable")
    others = best_first[MOST_KNOWN // 2 :]
    kept = np.r_[best_first[: MOST_KNOWN // 2], others[some_of(len(others), MOST_KNOWN // 2)]]
    untried = distinct_rows(pool, x)[0]
    x, y = x[kept], _warped(y[kept])
    points = places(np.vstack([x, pool]), 0, RegressionTask(bundle, x, y[:, None]).mean)
    guide, points = Guide(bundle, x, points[: len(x)], y), points[len(x) :]
    blocks = np.array_split(untried, -(-len(untried) // BLOCK))
    gains = np.concatenate([guide.improvement(pool[block], points[block])[0] for block in blocks])
    ranked, chosen = untried[np.argsort(-gains, kind="stable")], list[int]()
    left = ranked[:BLOCK]
    while len(chosen) < min(count, len(untried), MOST_KNOWN // 2):
        gains, means = guide.improvement(pool[left], points[left])
        best = int(gains.argmax())
        chosen.append(row := left[best])
        guide.believe(pool[row], points[row], means[best])
        left = np.delete(left, best)
    rest = np.r_[ranked, np.delete(np.arange(len(pool)), untried)]
    return np.concatenate([chosen, rest[~np.isin(rest, chosen)]])[:count]


class Guide:
    """What the network and the process together expect of rows `x`, which lie at `points`."""

    def __init__(self, bundle: Bundle, x: Floats, points: Floats, y: Floats) -> None:
        self._bundle, self._x, self._points, self._y = bundle, x, points, y
        self._process = likeliest_process(points, y)
        self._learn()
        folds = np.arange(len(y)) % FOLDS
        network_error = sum(
            np.square(RegressionTask(bundle, x[~held], y[~held, None]).mean(x[held])[:, 0] - y[held]).sum()
            for held in (folds == fold for fold in set(folds))
        )
        process_error = np.square(self._inverse @ y / self._inverse.diagonal()).sum()
        self._process_say = 1 / (1 + (process_error / (network_error + 1e-12)) ** SAY_POWER)

    def believe(self, x: Floats, point: Floats, value: float) -> None:
        """Take a chosen row's prediction for its result, so that the next choice goes elsewhere."""
        self._x, self._points = np.vstack([self._x, x]), np.vstack([self._points, point])
        self._y = np.r_[self._y, value]
        self._learn()

    def improvement(self, x: Floats, points: Floats) -> tuple[Floats, Floats]:
        """How far each row is expected to fall below the best so far, and its prediction."""
        kernel = self._process.kernel(points, self._points)
        weights = kernel @ self._inverse
        unknown = (1 - np.vecdot(weights, kernel)).clip(1e-12)
        process = weights @ self._y, np.sqrt(self._process.variance * unknown)
        network = np.array(self._task.distribution(x))[..., 0]
        mean, spread = self._process_say * np.array(process) + (1 - self._process_say) * network
        z = (self._y.min() - mean) / spread
        root = np.hypot(z, 2)  # the closed form for Student's t with 4 degrees of freedom
        return spread * (z.clip(0) + 2 / (root * (z * z + 2 + np.abs(z) * root))), mean

    def _learn(self) -> None:
        kernel = self._process.kernel(self._points, self._points)
        self._inverse = np.linalg.inv(kernel + self._process.noise * np.eye(len(kernel)))
        self._task = RegressionTask(self._bundle, self._x, self._y[:, None])


def _warped(y: Floats) -> Floats:
    """Standardised logs of the distance from the best, so that very bad results do not blur the good."""
    above = (scaled := Scale(y[:, None]).standardise(y[:, None])) - scaled.min()
    logs = np.log(above + (np.median(above) or above.mean()))
    return Scale(logs).standardise(logs)[:, 0]
