"""Compares the monitors of several models: each learns a log's first healthy rows, and watches the rest."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError
from fewtab.evaluation.detectors import Difference, auroc, mean_with_interval
from fewtab.identity import table_digest
from fewtab.model.bundle import Model
from fewtab.monitor.monitor import Monitor
from fewtab.monitor.stepper import monitor_bundle
from fewtab.names import Names, as_list
from fewtab.reading import Columns
from fewtab.sensors.roles import is_faulty

LEARNED_ROWS, LEAST_WATCHED = 400, 50
MARGIN = 50  # rows: an alarm may begin so early for a fault, and so many after one are not scored
TRIAL_ROWS, MOST_TRIALS = 120, 24
TRIALS = ("shift", "ramp", "noise", "stuck")


class Replay(NamedTuple):
    """How one monitor did on one log. A figure that the log cannot give is NaN."""

    in_alarm: float  # shares of the healthy rows
    in_drift: float
    false_alarms_in_10k: float
    caught: float  # of the labelled faults
    auroc: float
    trials_caught: float  # of the faults written into the log
    trained_on: bool


def compare_monitors(
    models: Sequence[Model],
    logs: Iterable[Columns],
    label: str | None,
    rows: int = LEARNED_ROWS,
    **settings: Any,
) -> dict[str, list[Replay]]:
    """For each log, a replay with each model. A column that `settings` name may be absent from some logs."""
    return {log.source: [replay(model, log, label, rows, **settings) for model in models] for log in logs}


def differences(
    models: Sequence[str], replays: Iterable[Sequence[Replay]], figure: str
) -> Iterator[Difference]:
    """Each further model against the first, over the logs that give the figure."""
    first, *others = np.array([[getattr(each, figure) for each in log] for log in replays]).T
    for model, other in zip(models[1:], others, strict=True):
        if len(gains := (other - first)[~np.isnan(first)]):
            yield Difference(model, *mean_with_interval(gains))


def replay(model: Model, log: Columns, label: str | None, rows: int, **settings: Any) -> Replay:
    names = Names(list(log), log.source)
    column = list(log)[names.position(label, "--label names")] if label else None
    faulty = is_faulty(log.labels(column)) if column else np.zeros(log.rows, bool)
    start = int(np.searchsorted(np.cumsum(~faulty), rows)) + 1
    if start + LEAST_WATCHED > log.rows:
        raise InputError(
            f"{log.source} needs {rows} healthy rows and then {LEAST_WATCHED} more. Lower --rows."
        )
    for key in settings.keys() & {"context", "ignore", "categorical"}:
        settings[key] = [name for name in as_list(settings[key]) if names.find(name) is not None]
    table, bundle = log.select(name for name in log if name != column), monitor_bundle(model)
    monitor = Monitor(bundle.source, **settings).fit(table.take(slice(start)), faulty[:start])
    cells = {name: values[start:].tolist() for name, values in table.items()}
    stream = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    seen = table_digest(log) in bundle.manifest.get("training_tables", ())
    return _figures(*_watch(monitor, stream, faulty[start:]), faulty[start:])._replace(trained_on=seen)


def _watch(monitor: Monitor, stream: list[dict[str, Any]], faulty: Bools) -> tuple[Array, Floats, list[bool]]:
    """Each row's state and score. Now and then, a copy of the monitor is also shown a written fault."""
    rng, readings, trials = np.random.default_rng(0), [], list[tuple[slice, Bools]]()
    spacing = max(len(stream) // MOST_TRIALS, 2 * TRIAL_ROWS)
    for at, row in enumerate(stream):
        span = slice(at, at + TRIAL_ROWS)
        is_due = (
            at % spacing == MARGIN and span.stop <= len(stream) and not faulty[at - MARGIN : span.stop].any()
        )
        if is_due and (spoilt := _with_fault(monitor, stream[span], TRIALS[len(trials) % len(TRIALS)], rng)):
            trials.append(
                (span, np.array([reading.alarm for reading in map(copy.deepcopy(monitor).update, spoilt)]))
            )
        readings.append(monitor.update(row)[1:3])
    states, scores = map(np.array, zip(*readings, strict=True))
    return states, scores, [bool((alarms & (states[span] != "alarm")).any()) for span, alarms in trials]


def _with_fault(
    monitor: Monitor, rows: list[dict[str, Any]], kind: str, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """A moving sensor is shifted by 2 learned deviations, ramped to 4, given noise of 1, or held still."""
    assert monitor.judge is not None
    spreads = monitor.judge.modes.all[0].baseline.stretch.spread[monitor.judge.watched]
    moving = [
        (name, spread)
        for name, spread in zip(monitor.judge.sensor_names, spreads, strict=True)
        if len({cell for row in rows if isinstance(cell := row.get(name), float) and cell == cell})
        > len(rows) / 10
    ]
    if not moving:
        return []
    name, spread = moving[rng.integers(len(moving))]
    values, size = np.array([row[name] for row in rows], float), spread * rng.choice([-1, 1])
    changes = (
        2 * size,
        np.linspace(0, 4 * size, len(rows)),
        rng.normal(0, spread, len(rows)),
        np.nanmedian(values) - values,
    )
    return [
        row | {name: value}
        for row, value in zip(rows, (values + changes[TRIALS.index(kind)]).tolist(), strict=True)
    ]


def _figures(states: Array, scores: Floats, trials: list[bool], faulty: Bools) -> Replay:
    alarm, counts = states == "alarm", np.cumsum(faulty)
    healthy = (counts == np.r_[np.zeros(MARGIN + 1), counts][: len(counts)]) & (states != "off")
    begins = alarm & ~np.r_[False, alarm[:-1]]
    faults = np.flatnonzero(np.diff(faulty, prepend=False, append=False)).reshape(-1, 2)
    caught = [alarm[start:end].any() and begins[max(start - MARGIN, 0) : end].any() for start, end in faults]
    area = auroc(scores[healthy], scores[faulty]) if healthy.any() and faulty.any() else math.nan
    shares = alarm[healthy], states[healthy] == "drift", 10_000 * begins[healthy]
    in_alarm, in_drift, false_alarms = map(_mean, shares)
    return Replay(in_alarm, in_drift, false_alarms, _mean(caught), area, _mean(trials), False)


def _mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else math.nan
