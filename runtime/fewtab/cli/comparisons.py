"""`fewtab evaluate --detect` and `--monitor`: models side by side, machine by machine."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fewtab.cli.writers import write_rows
from fewtab.console import counted, listed, tell
from fewtab.evaluation.detectors import Comparison, Difference, compare
from fewtab.evaluation.monitors import compare_monitors, differences
from fewtab.plotting.accuracy import draw_comparison
from fewtab.reading import Columns

MONITOR_FIGURES = {
    "in_alarm": "healthy time in alarm",
    "in_drift": "healthy time in drift",
    "caught": "faults caught",
    "auroc": "AUROC",
    "trials_caught": "written faults caught",
}


def show_detectors(
    models: Sequence[str],
    logs: Iterable[Columns],
    label: str | None,
    settings: dict[str, Any],
    as_json: bool,
    plot: Path | None,
) -> None:
    comparison = compare(models, ((log.source, log) for log in logs), label or "label", **settings)
    rows = (
        {"log": machine.name, "model": model, **figures._asdict()}
        for machine in comparison.machines
        for model, figures in zip(comparison.models, machine.figures, strict=True)
    )
    write_rows(rows, as_json)
    tell("\n".join(_findings(comparison)))
    if plot:
        draw_comparison(plot, comparison)


def show_monitors(
    models: Sequence[str], logs: Iterable[Columns], label: str | None, settings: dict[str, Any], as_json: bool
) -> None:
    replays = compare_monitors(models, logs, label, **settings)
    rows = [
        {"log": log, "model": model, **replay._asdict()}
        for log, each in replays.items()
        for model, replay in zip(models, each, strict=True)
    ]
    write_rows(rows, as_json)
    for at, model in enumerate(models):
        means = {
            name: [v for each in replays.values() if (v := getattr(each[at], name)) == v]
            for name in MONITOR_FIGURES
        }
        figures = ", ".join(
            f"{MONITOR_FIGURES[name]} {np.mean(values):.3f}" for name, values in means.items() if values
        )
        tell(f"{model}, over {counted(len(replays), 'log')}: {figures}.")
        if seen := [log for log, each in replays.items() if each[at].trained_on]:
            tell(f"{model} was trained on {listed(seen)}, so its figures flatter it.")
    for name, title in MONITOR_FIGURES.items():
        for difference in differences(models, replays.values(), name):
            tell(f"{difference.model} against {models[0]}: {_size(difference, title)}")


def _findings(comparison: Comparison) -> Iterator[str]:
    for name, reason in comparison.skipped.items():
        yield f"Skipped {name}: {reason}."
    logs = counted(len(comparison.machines), "log")
    for at, model in enumerate(comparison.models):
        area, false_alarms, caught, _ = np.mean([machine.figures[at] for machine in comparison.machines], 0)
        yield f"{model}, over {logs}: AUROC {area:.3f}, {caught:.1%} caught, {false_alarms:.1%} false alarms."
        if seen := [machine.name for machine in comparison.machines if machine.figures[at].trained_on]:
            yield f"{model} was trained on {listed(seen)}, so its figures flatter it."
    for difference in comparison.differences:
        yield f"{difference.model} against {comparison.models[0]}: {difference.verdict}. {_size(difference)}"


def _size(difference: Difference, title: str = "AUROC") -> str:
    if not math.isfinite(difference.low):
        return f"{title} {difference.mean:+.3f}; an interval takes two logs."
    return f"{title} {difference.mean:+.3f} (95% interval {difference.low:+.3f} to {difference.high:+.3f})."
