"""Time to score rows for 3 new classes of the worked example, beside PyTorch and scikit-learn's SVM."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.svm import SVC

from benchmarks.speed import seconds
from benchmarks.tables import markdown
from examples.zero_shot.new_faults import NEW, SEEN, SIGNS, describe, record, write_tables
from fewtab import ZeroShot, read_table
from fewtab.arrays import Floats
from fewtab_export.zero_shot import export_zero_shot
from fewtab_train.zero_data.input_space import InputSpace
from fewtab_train.zero_data.learning import learn
from fewtab_train.zero_data.tables import read_problem
from fewtab_train.zero_data.training import checkpoint_of

ROWS = (1, 1000)


def scorers(folder: Path) -> dict[str, Callable[[Floats], object]]:
    write_tables(folder, {"rows": record(SEEN, 25, seed=0), "faults": describe(SEEN)})
    tables = read_problem(read_table(folder / "rows.csv"), read_table(folder / "faults.csv"), None, {})
    new = np.array([describe(NEW)[sign] for sign in SIGNS], float).T
    found: dict[str, Callable[[Floats], object]] = {}
    for architecture in "lingen", "nonlinear":
        model, trial = learn(tables.problem, architecture)
        export_zero_shot(checkpoint_of(tables, model, trial), folder / architecture)
        zero_shot = ZeroShot(folder / architecture)
        found[f"{architecture}: `Tasks.score`"] = zero_shot.describe(new).score
        found[f"{architecture}: `ZeroShot.score`"] = partial(zero_shot.score, descriptions=new)
        found[f"{architecture}: PyTorch"] = partial(model.score, descriptions=new)
    svm = InputSpace(SVC()).fit(tables.problem)
    return found | {"scikit-learn's `SVC`": partial(svm.score, descriptions=new)}


def microseconds(score: Callable[[Floats], object], rows: int) -> str:
    q = np.column_stack([*record(NEW, rows, seed=1).values()][:-1])[:rows]
    return f"{1e6 * seconds(partial(score, q), budget=0.1):,.0f}"


def main() -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        found = scorers(Path(folder))
    rows = ([name, *(microseconds(score, count) for count in ROWS)] for name, score in found.items())
    print(markdown(["Microseconds for so many rows", *map(str, ROWS)], rows))


if __name__ == "__main__":
    main()
