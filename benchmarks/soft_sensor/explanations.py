"""Contributions beside exact Shapley values: python -m benchmarks.soft_sensor.explanations"""

import math
import time
from collections.abc import Callable
from itertools import product

import numpy as np

from benchmarks.tables import markdown
from fewtab import Regressor
from fewtab.arrays import Floats

ROWS, QUERIES = 40, 20


def exact_shapley(predict: Callable[[Floats], Floats], support: Floats, query: Floats) -> Floats:
    """By the definition, from every subset of the columns."""
    columns = len(query)
    subsets = np.array(list(product([False, True], repeat=columns)))
    worth = predict(np.where(subsets[:, None], query, support).reshape(-1, columns)).reshape(len(subsets), -1)
    weights = np.array([1 / (columns * math.comb(columns - 1, size)) for size in range(columns)] + [0])
    sizes = subsets.sum(1, keepdims=True)
    return np.asarray(worth.mean(1) @ np.where(subsets, weights[sizes - 1], -weights[sizes]))


def main() -> None:
    rows = []
    for columns in (3, 5, 8, 12):
        x, q = np.split(np.random.default_rng(columns).normal(size=(ROWS + QUERIES, columns)), [ROWS])
        model = Regressor().fit(x, 2 * np.tanh(x.sum(1) / columns**0.5) + x[:, 0] * x[:, 1] + np.abs(x[:, 2]))
        start = time.process_time()
        found = model.explain(q).contributions
        middle = time.process_time()
        exact = np.array([exact_shapley(model.predict, x, row) for row in q])
        times = (
            f"{1000 * seconds / QUERIES:.1f}" for seconds in (middle - start, time.process_time() - middle)
        )
        rows.append([columns, f"{np.linalg.norm(found - exact) / np.linalg.norm(exact):.1%}", *times])
    print(markdown(["Columns", "Error", "`explain`, ms a row", "Exact, ms a row"], rows))


if __name__ == "__main__":
    main()
