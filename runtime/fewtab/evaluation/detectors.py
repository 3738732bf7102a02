"""Compares the detectors of several models, machine by machine and in time order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.detector.detector import Detector
from fewtab.detector.subsets import evenly_spaced
from fewtab.errors import InputError
from fewtab.identity import table_digest
from fewtab.model.bundle import Bundle, Model, open_bundle
from fewtab.names import Names, as_list, fold
from fewtab.reading import Columns
from fewtab.sensors.roles import is_faulty

STARTS = 3  # a detector is fitted at the start of a log, and at so many places in all
_MOST_SCORED, _LEAST_SCORED = 400, 5  # later rows of each kind, healthy and faulty


class Scores(NamedTuple):
    auroc: float
    false_alarms: float
    caught: float
    trained_on: bool  # the model saw this very log in training


class Machine(NamedTuple):
    name: str
    figures: list[Scores]  # one for each model


class Difference(NamedTuple):
    """A model's AUROC less the first model's: the mean over the machines, and its paired 95% interval."""

    model: str
    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no clear difference"


@dataclass(frozen=True)
class Comparison:
    models: list[str]
    machines: list[Machine]
    skipped: dict[str, str]  # the logs that could not be scored, each with its reason

    @property
    def differences(self) -> list[Difference]:
        first, *others = np.array([[each.auroc for each in machine.figures] for machine in self.machines]).T
        pairs = zip(self.models[1:], others, strict=True)
        return [Difference(model, *mean_with_interval(other - first)) for model, other in pairs]


class Window(NamedTuple):
    """Consecutive healthy rows to learn from, and later rows to score."""

    learned: Indices
    healthy: Indices
    faulty: Indices


def compare(
    models: Sequence[Model], logs: Iterable[tuple[str, Columns]], label: str, rows: int = 80, **settings: Any
) -> Comparison:
    """Every model learns from the same `rows` healthy rows and scores the same later ones, with no labels.

    `settings` are a Detector's. Machines differ, so a column that they name may be absent from some logs.
    """
    bundles = [open_bundle(model) for model in models]
    machines, skipped, columns = [], {}, set[str]()
    named = {option: as_list(settings.get(option)) for option in ("context", "ignore", "categorical")}
    for name, log in logs:
        names = Names(list(log), log.source)
        labels = list(log)[names.position(label, "--label names")]
        own = settings | {
            key: [c for c in listed if names.find(c) is not None] for key, listed in named.items()
        }
        columns.update(log)
        if chosen := windows(is_faulty(log.labels(labels)), rows):
            machines.append(Machine(name, [_figures(b, log, labels, chosen, own) for b in bundles]))
        else:
            skipped[name] = f"it needs {rows} healthy rows, then {_LEAST_SCORED} healthy and as many faulty"
    for option, listed in named.items():
        for column in listed:
            if fold(column) not in map(fold, columns):
                raise Names(sorted(columns), "The set of logs").absent(column, f"--{option} names")
    if not machines:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in list(skipped.items())[:3])
        raise InputError(f"No log can be scored ({reasons}). Check '{label}', or learn from fewer rows.")
    return Comparison([str(model or "default") for model in models], machines, skipped)


def windows(faulty: Bools, rows: int) -> list[Window]:
    """Up to STARTS windows that share no learned row, in the first half of the log's healthy rows."""
    healthy, broken = np.flatnonzero(~faulty), np.flatnonzero(faulty)
    step, found = max(len(healthy) // (2 * STARTS), rows), []
    for start in range(0, len(healthy) - rows, step)[:STARTS]:
        learned, later = healthy[start : start + rows], healthy[start + rows :]
        scored = later, broken[broken > learned[-1]]
        if min(map(len, scored)) >= _LEAST_SCORED:
            found.append(Window(learned, *(evenly_spaced(kind, _MOST_SCORED) for kind in scored)))
    return found


def _figures(bundle: Bundle, log: Columns, label: str, chosen: list[Window], settings: Any) -> Scores:
    sensors, results = log.select(name for name in log if name != label), []
    for window in chosen:
        detector = Detector(model=bundle.source, **settings)
        try:
            detector.fit(sensors.take(window.learned))
        except InputError as error:
            raise InputError(f"Cannot learn {log.source}. {error}") from error
        healthy, faulty = (detector.explain(sensors.take(rows)) for rows in (window.healthy, window.faulty))
        results.append([auroc(healthy.score, faulty.score), healthy.anomaly.mean(), faulty.anomaly.mean()])
    area, false_alarms, caught = np.mean(results, 0).tolist()
    trained_on = table_digest(log) in bundle.manifest.get("training_tables", ())
    return Scores(area, false_alarms, caught, trained_on)


def auroc(healthy: Floats, faulty: Floats) -> float:
    """The chance that a faulty row scores above a healthy one, with a tie as half."""
    ranked = np.sort(healthy)
    beaten = ranked.searchsorted(faulty, "left") + ranked.searchsorted(faulty, "right")
    return float(beaten.mean() / (2 * len(ranked)))


def mean_with_interval(values: Floats) -> tuple[float, float, float]:
    """Student's 95% interval, which is unbounded for one value."""
    mean, degrees = float(values.mean()), len(values) - 1
    if not degrees:
        return mean, -np.inf, np.inf
    angles = np.linspace(0, np.pi / 2, 20_000)  # t = sqrt(degrees) tan(angle)
    mass = np.cumsum(np.cos(angles) ** (degrees - 1))
    half = float(np.tan(np.interp(0.95 * mass[-1], mass, angles)) * values.std())
    return mean, mean - half, mean + half
