"""From zero shots to a few: the accuracy among 6 new classes as labelled rows of them arrive."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from benchmarks.tables import markdown
from benchmarks.zero_data.classes import NEW_CLASSES, alphadigits, letters, split
from benchmarks.zero_data.study import Study
from fewtab.arrays import Floats
from fewtab.model.bundle import open_bundle
from fewtab.model.task import ClassificationTask
from fewtab.plotting import BLUE, GREY, ORANGE, figure
from fewtab.zero_shot.examples import ClassExamples
from fewtab_train.zero_data.learning import learn
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.settings import DEFAULTS

SHOTS = (0, 1, 2, 4, 8, 16)
METHODS = {"description": GREY, "few-shot": ORANGE, "together": BLUE}


def described_scores(problem: Problem, seed: int) -> list[float]:
    """The calibrated scores of the new classes' rows, flattened. They outlive a change of few-shot model."""
    old, new = map(problem.of_tasks, split(problem, seed))
    model, _ = learn(old, "nonlinear", asdict(DEFAULTS["nonlinear"]))
    return [*model.score(new.x, new.descriptions).ravel()]


def accuracies(study: Study, name: str, problem: Problem, seed: int) -> list[float]:
    """(SHOTS, METHODS), flattened. Every size is scored on the same rows."""
    new, bundle, rng = problem.of_tasks(split(problem, seed)[1]), open_bundle(), np.random.default_rng(seed)
    scores = study.remember(f"{name}, scores, {seed}", partial(described_scores, problem, seed))
    scores, codes = scores.reshape(-1, NEW_CLASSES), new.codes
    pool = np.array(
        [rng.permutation(np.flatnonzero(codes == code))[: max(SHOTS)] for code in range(NEW_CLASSES)]
    )
    queries = np.setdiff1d(np.arange(len(codes)), pool)
    found = []
    for shots in SHOTS:
        rows, few, together = pool[:, :shots].ravel(), np.zeros_like(scores[queries]), scores[queries]
        if shots:
            few = ClassificationTask(bundle, new.x[rows], codes[rows], NEW_CLASSES).probabilities(
                new.x[queries]
            )
            ClassExamples(bundle, new.x[rows], new.targets[rows], scores[rows]).revise(
                new.x[queries], together
            )
        found += [(each.argmax(1) == codes[queries]).mean() for each in (scores[queries], few, together)]
    return found


def plot(study: Study, results: Mapping[str, Floats]) -> None:
    with figure(study.output / "zero-shot-shots.png", 8, 2.8) as drawing:
        panels = drawing.subplots(1, len(results), sharey=True)
        for axes, (name, means) in zip(panels, results.items(), strict=True):
            for curve, (method, colour) in zip(means.T, METHODS.items(), strict=True):
                axes.plot(list(map(str, SHOTS)), 100 * curve, marker=".", color=colour, label=method)
            axes.set(title=name, xlabel="labelled rows a class")
        panels[0].set(ylabel="accuracy, %")
        panels[0].legend(loc="lower right")


def main(arguments: Sequence[str] | None = None) -> None:
    study = Study.from_arguments(__doc__, arguments)
    forms, results = alphadigits(study), {}
    problems = {
        "UCI letters, 7x5": letters(study),
        **{name: forms[name] for name in ("Pixels, 7x5", "Edges, 20x16")},
    }
    for name, problem in problems.items():
        found = study.over_splits(
            f"{name}, {open_bundle().identity[:8]}", partial(accuracies, study, name, problem)
        )
        results[name] = found.mean(0).reshape(len(SHOTS), len(METHODS))
    rows = (
        [f"{name}: {method}", *(f"{100 * value:.1f}" for value in curve)]
        for name, means in results.items()
        for method, curve in zip(METHODS, means.T, strict=True)
    )
    print(markdown(["Accuracy, %, with so many rows a class", *map(str, SHOTS)], rows))
    plot(study, results)


if __name__ == "__main__":
    main()
