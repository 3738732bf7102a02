"""Validation on held-out tasks: several rounds, each of which hides some tasks and some rows."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.zero_shot.examples import turns
from fewtab_train.zero_data.metrics import auroc, pair_error, unexplained
from fewtab_train.zero_data.model import fit
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.settings import Settings

ROUNDS = 5
FEWEST_TASKS = 4  # two to learn from and two to tell apart
SAMPLE_ROWS, SAMPLE_ROWS_A_CLASS = 1000, 10  # a round sees whichever is more
MEASURES = {"classes": "pair error", "relevance": "1 - AUROC", "values": "share of variance unexplained"}


class Round(NamedTuple):
    scores: Floats  # (N, T)
    new_tasks: Bools  # (T,) hidden from training
    new_rows: Bools  # (N,) hidden from training


class HeldOut:
    """The same rounds for every model that is tried, so that their errors can be compared."""

    def __init__(self, problem: Problem, seed: int) -> None:
        rng, tasks = np.random.default_rng(seed), len(problem.descriptions)
        problem = problem.of_rows(rng.permutation(len(problem.x)))
        # The classes take turns, so that the sample leaves none out.
        places = turns(problem.codes) if problem.kind == "classes" else np.arange(len(problem.x))
        rows = max(SAMPLE_ROWS, SAMPLE_ROWS_A_CLASS * tasks)
        sample = places.argsort(kind="stable")[:rows]
        self.problem, places = problem.of_rows(sample), places[sample]
        order, hidden = rng.permutation(tasks), max(2, -(-tasks // ROUNDS))
        self._splits = [
            ((order + at * tasks // ROUNDS) % tasks < hidden, (places % ROUNDS == at) & (places > 0))
            for at in range(ROUNDS)
        ]

    def rounds(self, architecture: str, settings: Settings) -> list[Round]:
        problem, rounds = self.problem, []
        for new_tasks, new_rows in self._splits:
            seen = problem.of_rows(~new_rows).of_tasks(~new_tasks)
            if len(seen.x):
                scores = fit(seen, architecture, settings).score(problem.x, problem.descriptions)
                rounds.append(Round(scores, new_tasks, new_rows))
        return rounds

    def error(self, rounds: list[Round]) -> float:
        """The kind's entry in MEASURES, on the hidden tasks. NaN if their targets cannot tell."""
        errors = []
        for scores, new_tasks, _ in rounds:
            scores, targets = scores[:, new_tasks], self.problem.targets[:, new_tasks]
            if self.problem.kind == "classes":
                errors.append(pair_error(scores[targets.any(1)], targets[targets.any(1)]))
            elif self.problem.kind == "relevance":
                errors.extend(1 - auroc(scores, targets))
            elif not np.isnan(targets).all():
                errors.append(unexplained(scores, targets))
        return float(np.mean(errors)) if errors else np.nan
