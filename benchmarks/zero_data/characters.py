"""Characters: the error on the 15 pairs of 6 new classes, against the number of training classes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import torch

from benchmarks.tables import markdown
from benchmarks.zero_data.classes import NEW_CLASSES, alphadigits, split
from benchmarks.zero_data.models import MODELS
from benchmarks.zero_data.study import Study, percent
from fewtab.arrays import Floats
from fewtab.plotting import figure
from fewtab_train.zero_data.learning import learn
from fewtab_train.zero_data.metrics import pair_error
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.settings import DEFAULTS


def pair_errors(problem: Problem, model: str, classes: int, seed: int) -> list[float]:
    """Between the two classes of a pair; and with the training classes as answers too, uncorrected."""
    old, new = split(problem, seed)
    seen, unseen = problem.of_tasks(old[:classes]), problem.of_tasks(new)
    scores = MODELS[model](seen)(unseen.x, np.vstack([unseen.descriptions, seen.descriptions]))
    among_new, best_old = scores[:, :NEW_CLASSES], scores[:, NEW_CLASSES:].max(1, keepdims=True)
    with_old = np.where(unseen.targets == 1, among_new, np.maximum(among_new, best_old))
    return [pair_error(among_new, unseen.targets), pair_error(with_old, unseen.targets)]


def joint_accuracies(problem: Problem, seed: int) -> list[float]:
    """Among all classes, on rows of new ones and on unseen rows of old ones: corrected, then uncorrected."""
    old, new = split(problem, seed)
    of_new, held = np.isin(problem.codes, new), np.random.default_rng(seed).random(len(problem.x)) < 0.2
    model, _ = learn(problem.of_rows(~held).of_tasks(old), "nonlinear", asdict(DEFAULTS["nonlinear"]))
    accuracies = []
    for calibration in model.rule.calibration, torch.tensor([[1.0, 0.0], [1.0, 0.0]]):
        model.rule.calibration = calibration
        right = model.score(problem.x, problem.descriptions).argmax(1) == problem.codes
        accuracies += [right[of_new].mean(), right[held & ~of_new].mean()]
    return accuracies


def plot(study: Study, sizes: Sequence[int], curves: Mapping[str, Floats]) -> None:
    """Each curve is (sizes, 2)."""
    with figure(study.output / "zero-shot-characters.png", 8, 3.2) as drawing:
        titles = "Between the two new classes", "With training classes allowed, uncorrected"
        for column, (axes, title) in enumerate(zip(drawing.subplots(1, 2), titles, strict=True)):
            for model, errors in curves.items():
                axes.plot(
                    sizes, 100 * errors[:, column], "--" if "SVM" in model else "-", marker=".", label=model
                )
            axes.set(title=title, xlabel="training classes", ylabel="error, %", xticks=sizes, ylim=(0, None))
        drawing.axes[1].legend(loc="lower left")


def main(arguments: Sequence[str] | None = None) -> None:
    study = Study.from_arguments(__doc__, arguments)
    forms = alphadigits(study)
    most = len(forms["Pixels, 7x5"].descriptions) - NEW_CLASSES
    sizes = [*range(4, most - 3, 4), most]

    def errors(form: str, model: str, classes: int) -> Floats:
        return study.over_splits(
            f"{form}, {model}, {classes}", partial(pair_errors, forms[form], model, classes)
        )

    rows = ([model, *(percent(errors(form, model, most)[:, 0]) for form in forms)] for model in MODELS)
    print(markdown([f"Pair error, %, with {most} training classes", *forms], rows))
    plot(study, sizes, {m: np.array([errors("Pixels, 7x5", m, n).mean(0) for n in sizes]) for m in MODELS})
    joint = {
        form: study.over_splits(f"{form}, joint", partial(joint_accuracies, forms[form])) for form in forms
    }
    header = ["Accuracy, %, among all classes", "New, corrected", "Old, corrected", "New, raw", "Old, raw"]
    print(markdown(header, ([form, *map(percent, figures.T)] for form, figures in joint.items())))


if __name__ == "__main__":
    main()
