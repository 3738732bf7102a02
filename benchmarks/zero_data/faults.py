"""Tennessee Eastman: the accuracy among 3 new faults, from their attributes, after training on 12."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.tables import markdown
from benchmarks.zero_data.classes import split
from benchmarks.zero_data.models import MODELS
from benchmarks.zero_data.study import Study, percent
from fewtab.arrays import Indices
from fewtab_train.zero_data.problem import Problem

PUBLISHED = np.array([3, 6, 9])  # the new faults of Feng and Zhao's example
STRIDE = 4  # neighbouring rows are near-copies, so training takes every fourth


def forms(study: Study) -> dict[str, Problem]:
    """An attribute says what is disturbed and not which way, so the second form drops the sign."""
    data = study.load("tep_attributes")
    readings, normal = data["X"].astype(float), data["X_normal"].astype(float)
    deviations = np.log1p(np.abs(readings - normal.mean(0)) / normal.std(0))
    rows = {"Readings": readings, "Deviations": deviations}
    return {name: Problem.of_classes(x, data["y"], data["desc"].astype(float)) for name, x in rows.items()}


def accuracy(problem: Problem, model: str, new: Indices) -> list[float]:
    old = np.setdiff1d(np.arange(len(problem.descriptions)), new)
    score = MODELS[model](problem.of_rows(np.arange(0, len(problem.x), STRIDE)).of_tasks(old))
    unseen = problem.of_tasks(new)
    return [(score(unseen.x, unseen.descriptions).argmax(1) == unseen.codes).mean()]


def main(arguments: Sequence[str] | None = None) -> None:
    study = Study.from_arguments(__doc__, arguments)
    problems = forms(study)

    def cells(form: str, model: str) -> list[str]:
        measure = partial(accuracy, problems[form], model)
        random = study.over_splits(
            f"{form}, {model}", lambda seed: measure(split(problems[form], seed, 3)[1])
        )
        return [percent(random), percent(study.remember(f"{form}, {model}", partial(measure, PUBLISHED)))]

    header = [f"{form}: {splits}" for form in problems for splits in ("random splits", "faults 4, 7, 10")]
    rows = ([model, *(cell for form in problems for cell in cells(form, model))] for model in MODELS)
    print(markdown(["Accuracy, %", *header], rows))


if __name__ == "__main__":
    main()
