"""A trained model of the model indexation view: a rule, with the scaling around it."""

from typing import NamedTuple

import numpy as np
import torch

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.zero_shot.scorer import Units
from fewtab_train.zero_data.costs import Binary, Softmax, Squared
from fewtab_train.zero_data.lindisc import fit_linear, fit_nonlinear
from fewtab_train.zero_data.lingen import fit_lingen
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.rule import Rule
from fewtab_train.zero_data.settings import DEFAULTS, SUITED, Settings


class Model(NamedTuple):
    rule: Rule
    rows: Units
    descriptions: Units
    targets: Units  # of one column, which holds every known target

    def score(self, q: Floats, descriptions: Floats) -> Floats:
        """(M, T), from raw units."""
        scaled = map(torch.from_numpy, (self.rows.apply(q), self.descriptions.apply(descriptions)))
        return self.targets.restore(self.rule(*scaled).numpy())


def fit(problem: Problem, architecture: str = "nonlinear", settings: Settings | None = None) -> Model:
    """Train on every task of `problem`, with no search and no calibration."""
    if architecture not in SUITED[problem.kind]:
        raise InputError(f"{architecture} cannot learn {problem.kind}. Choose nonlinear or lindisc-0-1.")
    settings = settings or DEFAULTS[architecture]
    rows, tasks, unit = Units.of(problem.x), Units.of(problem.descriptions), Units(np.zeros(1), np.ones(1))
    if problem.kind == "values":
        unit = Units.of(problem.targets.reshape(-1, 1))
    x, d = torch.from_numpy(rows.apply(problem.x)), torch.from_numpy(tasks.apply(problem.descriptions))
    y = torch.from_numpy((problem.targets - unit.centre) * unit.gain).float()
    if architecture == "lingen":
        rule = fit_lingen(x, d, y, settings)
    elif architecture == "lindisc-1-vs-all":
        rule = fit_linear(x, d, Softmax(y), settings)
    else:
        cost = Squared(y) if problem.kind == "values" else Binary(y)
        if architecture == "lindisc-0-1":
            rule = fit_linear(x, d, cost, settings)
        else:
            rule = fit_nonlinear(x, d, cost, settings, problem.examples)
    return Model(rule, rows, tasks, unit)
