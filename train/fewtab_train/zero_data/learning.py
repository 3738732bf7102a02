"""The whole procedure: choose settings and calibrate on held-out tasks, then train on every task."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from fewtab.errors import InputError
from fewtab_train.zero_data.calibration import calibrate
from fewtab_train.zero_data.held_out import FEWEST_TASKS, HeldOut, Round
from fewtab_train.zero_data.model import Model, fit
from fewtab_train.zero_data.problem import Problem
from fewtab_train.zero_data.settings import DEFAULTS, SUITED, Settings

FACTORS = {"row_sharpness": 4.0, "ridge": 8.0, "task_sharpness": 4.0}  # of one step of the search
MOST_STEPS = 3
PROGRESS = 0.95  # a change must cut the error to this share, so that noise does not move the defaults


class Trial(NamedTuple):
    architecture: str
    settings: Settings
    error: float
    rounds: list[Round]

    def __str__(self) -> str:
        settings = (f"{name} {getattr(self.settings, name):.2g}" for name in _searched(self.architecture))
        return f"{self.architecture} ({', '.join(settings)})"


def learn(
    problem: Problem,
    architecture: str | None = None,
    fixed: Mapping[str, float] | None = None,
    seed: int = 0,
    report: Callable[[Trial], object] = lambda _: None,
) -> tuple[Model, Trial]:
    """The model and its trial. With no `architecture`, each that suits the targets is tried.

    Settings in `fixed` are not searched. `report` sees every trial.
    """
    if len(problem.descriptions) < FEWEST_TASKS:
        raise InputError(
            f"Only {len(problem.descriptions)} of the tasks have rows. Learning what descriptions mean takes "
            f"at least {FEWEST_TASKS}, and works better with dozens."
        )
    held_out, fixed = HeldOut(problem, seed), fixed or {}

    def attempt(architecture: str, settings: Settings) -> Trial:
        rounds = held_out.rounds(architecture, settings)
        trial = Trial(architecture, settings, held_out.error(rounds), rounds)
        report(trial)
        return trial

    def tuned(architecture: str) -> Trial:
        trial = attempt(architecture, replace(DEFAULTS[architecture], **fixed))
        for name in _searched(architecture):
            trial = trial if name in fixed else _search(trial, name, attempt)
        return trial

    best, *rivals = map(tuned, [architecture] if architecture else SUITED[problem.kind])
    best = min([best, *(t for t in rivals if t.error < PROGRESS * best.error)], key=lambda t: t.error)
    model = fit(problem, best.architecture, best.settings)
    model.rule.calibration = calibrate(held_out.problem, best.rounds)
    return model, best


def _searched(architecture: str) -> list[str]:
    return list(FACTORS) if architecture == "nonlinear" else ["ridge"]


def _search(start: Trial, name: str, attempt: Callable[[str, Settings], Trial]) -> Trial:
    """Step one setting down for as long as that helps, or else up."""
    best = start
    for factor in 1 / FACTORS[name], FACTORS[name]:
        for _ in range(MOST_STEPS if best is start and best.error > 0 else 0):
            settings = replace(best.settings, **{name: getattr(best.settings, name) * factor})
            trial = attempt(best.architecture, settings)
            if not trial.error < PROGRESS * best.error:
                break
            best = trial
    return best
