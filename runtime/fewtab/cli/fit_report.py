"""What `fewtab fit` says about the task that it made."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewtab.console import LISTED, counted, listed
from fewtab.evaluation.fit_check import FitCheck, check_fit
from fewtab.names import as_list
from fewtab.plotting.accuracy import draw_fit
from fewtab.prediction.fitting import columns_used
from fewtab.reading import Columns
from fewtab.reading.chronology import is_log
from fewtab.sensors.strays import Suspect, stray_cells
from fewtab.supervised import Supervised

if TYPE_CHECKING:
    from fewtab import Detector, Monitor

NOTABLE_DRIFT = 0.3


class Findings(NamedTuple):
    """The same findings for a program and for a person."""

    facts: dict[str, Any]
    lines: list[str]


def report_predictor(estimator: Supervised, support: Columns, plot: Path | None) -> Findings:
    checks, join = check_fit(estimator), estimator.join_
    support = support.take(join.covered) if join else support
    if plot:
        draw_fit(plot, checks)
    wrong = _report_suspects(
        [*stray_cells(estimator.support_), *(s for c in checks for s in c.suspects)], support
    )
    fields = "target", "method", "metric", "error", "baseline", "baseline_error"
    errors = [{field: getattr(check, field) for field in fields} for check in checks]
    facts = {"rows": support.rows, "columns": estimator.schema_.names, "targets": errors, **wrong.facts}
    lines = list(map(_error_line, checks))
    if join:
        facts["delay"] = join.found._asdict() if join.found else {"seconds": join.delay}
    if join or is_log(support):
        lines.append("Rows from later on may be predicted worse. `fewtab evaluate` tests that.")
    return Findings(facts, lines + wrong.lines)


def report_detector(detector: "Detector", support: Columns) -> Findings:
    faults, rate = int(detector.faulty_.sum()), detector.false_alarm_rate
    healthy = support.rows - faults
    learned = counted(healthy, "healthy row") + (f" and {counted(faults, 'fault')}" if faults else "")
    lines = columns_used(detector.schema_, support.rows)
    lines.append(f"A detector from {learned}, at a false-alarm rate of {rate:g}.")
    if detector.context:
        lines.append(f"Context, never blamed: {listed(as_list(detector.context))}.")
    if detector.drift_ > NOTABLE_DRIFT:
        lines.append("The rows drift over time, so the threshold is generous. A longer log would catch more.")
    wrong = _report_suspects(list(stray_cells(detector.support_, np.flatnonzero(detector.faulty_))), support)
    facts = {
        "healthy_rows": healthy,
        "faults": faults,
        "sensors": detector.sensors_,
        "false_alarm_rate": rate,
    }
    return Findings(facts | wrong.facts, lines + wrong.lines)


def report_monitor(monitor: "Monitor") -> Findings:
    from fewtab.cli.watch_words import learned_in_words

    learned = monitor.describe()["learned"]
    return Findings(learned, [learned_in_words(learned)])


def _error_line(check: FitCheck) -> str:
    if math.isnan(check.error):
        return f"{check.target}: one row is too few to measure the error."
    line = (
        f"{check.target}: the {check.method} {check.metric} is {check.error:.3g}, "
        f"against {check.baseline_error:.3g} for predicting {check.baseline}."
    )
    if check.error >= check.baseline_error > 0:
        return f"{line} That is no better: add rows, or columns that say more."
    return line


def _report_suspects(suspects: Sequence[Suspect], support: Columns) -> Findings:
    lines = [f"Looks wrong: {support.where(row)}: {column} {why}." for row, column, why in suspects[:LISTED]]
    if len(suspects) > LISTED:
        lines.append(f"{len(suspects) - LISTED} more cells look wrong. --json lists them all.")
    found = [{"line": support.lines[row], "column": column, "reason": why} for row, column, why in suspects]
    return Findings({"looks_wrong": found}, lines)
