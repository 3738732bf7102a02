"""How near the best of a pool 30 experiments come: python -m benchmarks.soft_sensor.optimum"""

import time
import warnings
from collections.abc import Callable

import numpy as np
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from benchmarks.tables import markdown
from fewtab import Regressor
from fewtab.arrays import Floats

POOL, FIRST, RUNS, SEEDS = 2000, 5, 30, 12

# Hartmann's functions, as in Dixon and Szego (1978): the depths, widths and places of four valleys.
DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
WIDTHS = {
    3: [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    6: [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ],
}
PLACES = {
    3: [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
    6: [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
}

Chooser = Callable[[Floats, Floats, Floats], int]


def branin(unit: Floats) -> Floats:
    a, b = 15 * unit[:, 0] - 5, 15 * unit[:, 1]
    valley = b - 5.1 * a * a / (4 * np.pi**2) + 5 * a / np.pi - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


def hartmann(unit: Floats) -> Floats:
    distances = np.array(WIDTHS[unit.shape[1]]) * (unit[:, None] - np.array(PLACES[unit.shape[1]]) / 1e4) ** 2
    return np.asarray(-np.exp(-distances.sum(2)) @ DEPTHS)


def gaussian_process(x: Floats, y: Floats, pool: Floats) -> int:
    kernel = 1.0 * kernels.Matern(np.ones(x.shape[1]), (0.03, 30), nu=2.5) + kernels.WhiteKernel(
        1e-4, (1e-8, 1)
    )
    mean, spread = GaussianProcessRegressor(kernel, normalize_y=True).fit(x, y).predict(pool, return_std=True)
    z = (y.min() - mean) / spread
    return int(np.argmax(spread * (z * norm.cdf(z) + norm.pdf(z))))


CHOOSERS: dict[str, Chooser] = {
    "fewtab": lambda x, y, pool: int(Regressor().fit(x, y).suggest(pool, minimise=True)[0]),
    "scikit-learn": gaussian_process,
    "random": lambda x, y, pool: 0,
}


def regret(choose: Chooser, surface: Callable[[Floats], Floats], columns: int, seed: int) -> float:
    x = np.random.default_rng(seed).random((POOL, columns))
    y, tried = surface(x), list(range(FIRST))
    while len(tried) < RUNS:
        left = np.delete(np.arange(POOL), tried)
        tried.append(left[choose(x[tried], y[tried], x[left])])
    return float(y[tried].min() - y.min())


def main() -> None:
    warnings.simplefilter("ignore")
    surfaces, rows = {"Branin": (branin, 2), "Hartmann 3": (hartmann, 3), "Hartmann 6": (hartmann, 6)}, []
    for name, choose in CHOOSERS.items():
        start = time.process_time()
        means = [
            np.mean([regret(choose, *each, seed) for seed in range(SEEDS)]) for each in surfaces.values()
        ]
        each_choice = (time.process_time() - start) / (len(surfaces) * SEEDS * (RUNS - FIRST))
        rows.append([name, *(f"{mean:.3f}" for mean in means), f"{1000 * each_choice:.0f}"])
    print(markdown(["Mean regret", *surfaces, "ms a choice"], rows))


if __name__ == "__main__":
    main()
