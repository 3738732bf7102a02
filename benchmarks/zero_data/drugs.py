"""Drug ranking: KIBA's molecules for proteins held out in 7 folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.tables import markdown
from benchmarks.zero_data.models import MODELS, Score
from benchmarks.zero_data.study import Study
from fewtab.arrays import Array, Bools, Floats
from fewtab_train.zero_data.metrics import auroc
from fewtab_train.zero_data.model import fit
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.settings import DEFAULTS

FOLDS = 7
FEATURES = {"physchem": "Descriptors", "morgan512": "Fingerprints"}
SHARPNESS = {"physchem": 8.0, "morgan512": 0.5}  # chosen on held-out proteins of Metz et al. (2011)

Method = tuple[Problem, Callable[[Problem], Score]]  # what it learns from, and how


def lift_area(scores: Floats, active: Floats) -> float:
    """The share of actives in the top k over their share in all, averaged over k. Ties share evenly."""
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    found = np.repeat(np.bincount(level, active) / sizes, sizes).cumsum()
    return float((found / np.arange(1, len(found) + 1)).mean() / active.mean())


def problems(data: Mapping[str, Array], features: str) -> tuple[Problem, Problem]:
    """With activity as the target, and with the affinity that it is a threshold of."""
    x, proteins = data[features].astype(float), data["dipeptide400"].astype(float)
    active = np.where(data["active"] < 0, np.nan, data["active"])
    return Problem(x, proteins, active, "relevance"), Problem(
        x, proteins, data["affinity"].astype(float), "values"
    )


def methods(data: Mapping[str, Array], features: str) -> dict[str, Method]:
    activity, affinity = problems(data, features)

    def nonlinear(problem: Problem) -> Score:
        return fit(
            problem, "nonlinear", replace(DEFAULTS["nonlinear"], row_sharpness=SHARPNESS[features])
        ).score

    def blind(problem: Problem) -> Problem:
        return replace(problem, descriptions=np.zeros((len(problem.descriptions), 1)))

    return {
        **{name: (activity, MODELS[name]) for name in ("LinDisc 0-1", "SVM, Gaussian", "SVM, degree 2")},
        "Non-linear LinDisc 0-1": (activity, nonlinear),
        "the same without descriptions": (blind(activity), nonlinear),
        "Non-linear, on affinities": (affinity, nonlinear),
        "the same on affinities without descriptions": (blind(affinity), nonlinear),
    }


def areas(scores: Floats, active: Floats) -> list[float]:
    """The lift area and the AUROC of each protein that has actives and inactives, one after the other."""
    both = (active == 0).any(0) & (active == 1).any(0)
    scores, active = scores[:, both], active[:, both]
    lifts = [lift_area(s[a >= 0], a[a >= 0]) for s, a in zip(scores.T, active.T, strict=True)]
    return [*np.column_stack([lifts, auroc(scores, active)]).ravel()]


def held_out(method: Method, active: Floats, new: Bools) -> list[float]:
    problem, train = method
    return areas(train(problem.of_tasks(~new))(problem.x, problem.descriptions[new]), active[:, new])


def mean_activity(active: Floats, new: Bools) -> list[float]:
    """A molecule that no training protein was measured with gets the overall share."""
    old = active[:, ~new]
    counts = (old >= 0).sum(1)
    shares = np.where(counts, np.nansum(old, 1) / np.maximum(counts, 1), np.nanmean(old))
    return areas(np.repeat(shares[:, None], new.sum(), 1), active[:, new])


def main(arguments: Sequence[str] | None = None) -> None:
    study = Study.from_arguments(__doc__, arguments)
    data = study.load("kiba")
    groups, active = data["sequence_group"], problems(data, "physchem")[0].targets
    fold = np.random.default_rng(study.seeds[0]).permutation(groups.max() + 1)[groups] % FOLDS

    def cells(name: str, measure: Callable[[Bools], list[float]]) -> list[str]:
        folds = range(FOLDS if study.data else 1)
        found = [study.remember(f"{name}, {study.seeds[0]}, {k}", partial(measure, fold == k)) for k in folds]
        return [f"{area:.3f}" for area in np.concatenate(found).reshape(-1, 2).mean(0)]

    rows = {"Mean activity": 2 * cells("mean activity", partial(mean_activity, active))}
    for features in FEATURES:
        for name, method in methods(data, features).items():
            rows.setdefault(name, []).extend(cells(f"{features}, {name}", partial(held_out, method, active)))
    header = [f"{kind}: {area}" for kind in FEATURES.values() for area in ("lift area", "AUROC")]
    print(markdown(["KIBA", *header], ([name, *row] for name, row in rows.items())))


if __name__ == "__main__":
    main()
