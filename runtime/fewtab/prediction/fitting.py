"""From a table and its target columns to fitted estimators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import fewtab
from fewtab.console import counted, listed
from fewtab.errors import InputError
from fewtab.lab.join import no_sensors
from fewtab.names import Names, fold, named_columns
from fewtab.options import refuse
from fewtab.prediction.advice import delay_in_words, hints
from fewtab.prediction.targets import (
    Request,
    class_labels,
    could_be_either,
    find_columns,
    holds_classes,
    labelled_rows,
    listed_names,
    own_targets,
    taken_as,
)
from fewtab.reading import Columns
from fewtab.reading.chronology import spare_parts, time_columns
from fewtab.recordings.finding import recording_columns
from fewtab.schema import Schema, as_frame
from fewtab.sensors.times import clock_column


class Fitted(NamedTuple):
    """One estimator, or a regressor and a classifier, and what the user should be told about them."""

    estimators: list[Any]
    notes: list[str]


def fit_targets(table: Columns, request: Request, log: Columns | None = None) -> Fitted:
    """With a `log`, the table holds lab values and the log the sensors. With a delay, it may be its own."""
    names, support = find_columns(table, request.targets, "--target"), labelled_rows(table, request)
    classes = [name for name in names if holds_classes(support, name, request)]
    numbers = [name for name in names if name not in classes]
    given, log = dict(request.settings), table if log is None and "delay" in request.settings else log
    delay = given.pop("delay", None)
    x, choices = set_aside(support if log is None else log, names, request.choices, support)

    def fitted(kind: Any, y: Any, setting: str) -> Any:
        estimator = kind(request.model, **choices, **{setting: given.pop(setting, None)})
        return estimator.fit(x, y) if log is None else estimator.fit_log(x, support, y, delay)

    estimators = [fitted(fewtab.Regressor, support.select(numbers), "bounds")] if numbers else []
    if classes:
        labels = {name: class_labels(support, name, request) for name in classes}
        estimators.append(fitted(fewtab.Classifier, labels, "class_weight"))
    refuse(f"to {'numbers' if numbers else 'classes'}, which '{names[0]}' is taken as", **given)
    if np.isnan(estimators[0].support_.x).all():
        raise InputError(
            f"{table.source}: the rows with a value of {listed(names)} are empty otherwise, so there is "
            "nothing to learn from. If the sensors are in other rows, join them by time with --delay auto."
        )
    notes = columns_used(estimators[0].schema_, len(estimators[0].support_.x))
    notes += [delay_in_words(each) for each in estimators if each.join_]
    notes += [f"'{name}' is in {support.unit(name)}." for name in numbers if support.unit(name)]
    if request.task is None:
        notes += [taken_as(name, name in classes) for name in names if could_be_either(support[name])]
    for name, labels in zip(classes, estimators[-1].classes_ if classes else (), strict=True):
        notes.append(f"'{name}' has {counted(len(labels), 'class')}: {listed(labels)}.")
    return Fitted(estimators, notes + [hint for each in estimators for hint in hints(each, support)])


def fit_one_task(table: Columns, request: Request, log: Columns | None = None) -> tuple[Any, list[str]]:
    """An estimator that can be saved, and the notes about it."""
    (estimator, *others), notes = fit_targets(table, request, log)
    if others:
        numbers, classes = (listed(each.responses_.names) for each in (estimator, *others))
        raise InputError(
            f"A saved task predicts numbers ({numbers}) or classes ({classes}), not both. "
            "Fit one for each, or choose with --task."
        )
    if len(estimator.responses_.names) == 1:  # so that `fewtab.load(...).predict` gives one dimension
        estimator.responses_ = estimator.responses_._replace(bare=True, named=False)
    return estimator, notes


def fit_watcher(
    kind: Any, table: Columns, label: str | None, choices: dict[str, Any], **settings: Any
) -> Any:
    """A Detector or a Monitor, from a table whose column `label` marks the faulty rows."""
    labels = find_columns(table, [label] if label else [], "--label")
    x, chosen = set_aside(table, labels, choices)
    spare = spare_parts(table.report, named_columns(settings | chosen))
    x = x.select(name for name in x if name not in spare)
    return kind(**settings, **chosen).fit(x, table.select(labels) if labels else None)


def set_aside(
    table: Columns, answers: Sequence[str], choices: Mapping[str, Any], lab: Columns | None = None
) -> tuple[Columns, dict[str, Any]]:
    """The table and the choices of columns without `answers`, which must never be learned from.

    The choices may also name columns that only the `lab` has.
    """
    settings, absent = dict(choices), set(map(fold, lab or ())) - set(map(fold, table))
    for key in sorted(settings.keys() & {"use", "ignore", "categorical"}):
        names = [
            name for name in listed_names(choices[key], table) if key == "use" or fold(name) not in absent
        ]
        features = [name for name in names if _may_be_feature(name, table, choices)]
        columns = find_columns(table, (name for name in names if name not in features), f"--{key}")
        settings[key] = [name for name in columns if name not in answers] + features
    if set(table) <= set(answers) or settings.get("use") == []:
        raise InputError(f"{table.source} has no column to learn from besides '{answers[0]}'.")
    return table.select(name for name in table if name not in answers), settings


def _may_be_feature(name: str, table: Columns, choices: Mapping[str, Any]) -> bool:
    """A name that only the estimator can find, once it has measured the recordings."""
    is_absent = Names(list(table), table.source).find(name) is None
    return is_absent and bool("sample_rate" in choices or recording_columns(as_frame(table)))


def is_lab_file(table: Columns, other: Columns, request: Request) -> bool:
    """Whether the other table is a log with the sensors, and this one has only times and targets to offer.

    Both may have remarks, row numbers and constants. With a delay, any column that is new makes it so.
    """
    if not (new := _new_readings(table, other, request)) or "delay" in request.settings:
        return bool(new)
    if None in (clock_column(as_frame(each), None) for each in (table, other) if each.rows):
        return False
    theirs = set(map(fold, other)) - set(map(fold, own_targets(other, request)))
    shared = _readings(table, [name for name in table if fold(name) in theirs])
    shared = [name for name in shared if table.rows < 3 or len(set(table.text(name))) > 1]
    return not (_measured(table, shared) if _measured(other, new) else shared)


def unused_log(table: Columns, other: Columns, request: Request) -> list[str]:
    """A note for tables that were not joined, though the other is a log with more to offer."""
    new = _new_readings(table, other, request) if time_columns(table) and time_columns(other) else []
    if not _measured(other, new):
        return []
    return [
        f"Only {other.source} has {listed(new)}. To learn from it as the sensors' log, pass --delay auto."
    ]


def _new_readings(table: Columns, other: Columns, request: Request) -> list[str]:
    known = {*map(fold, table), *map(fold, own_targets(other, request))}
    return _readings(other, [name for name in other if fold(name) not in known])


def _readings(table: Columns, names: list[str]) -> list[str]:
    """Those of the columns that neither tell the time nor count the rows."""
    part = table.select(names)
    spare = {*time_columns(part), *no_sensors(part, as_frame(part)), *table.report.calendar.parts}
    return [name for name in names if name not in spare]


def _measured(table: Columns, names: list[str]) -> bool:
    has_numbers = any(table[name].dtype != object or name in table.doubts for name in names)
    return has_numbers or bool(names and recording_columns(as_frame(table.select(names))))


def with_logs(tables: Iterable[Columns], request: Request) -> Iterator[tuple[Columns, Columns | None]]:
    """Each table of targets, and the table after it if that is its log."""
    waiting = None
    for table in tables:
        if (
            waiting is not None
            and _may_follow(waiting, table, request)
            and is_lab_file(waiting, table, request)
        ):
            yield waiting, table
            waiting = None
            continue
        if waiting is not None:
            yield waiting, None
        waiting = table
    if waiting is not None:
        yield waiting, None


def _may_follow(lab: Columns, log: Columns, request: Request) -> bool:
    """A table with the targets is a task of its own, unless the one before has nothing to learn from."""
    others = [name for name in lab if name not in own_targets(lab, request)]
    return not own_targets(log, request) or not _measured(lab, _readings(lab, others))


def columns_used(schema: Schema, rows: int) -> list[str]:
    names = [name for name in schema.names if name not in schema.features]
    names += [each.name for each in schema.recordings]
    notes = [f"Using {counted(rows, 'row')} and {counted(len(names), 'column')}: {listed(names)}."]
    notes += [f"'{each.name}' holds recordings of {each.in_words()}." for each in schema.recordings]
    if schema.left_out:
        notes.append(f"Not used: {listed(f'{name} ({why})' for name, why in schema.left_out.items())}.")
    return notes


def footer_left_out(table: Columns) -> list[str]:
    lines = f"from {table.report.unit} {table.report.footer[0]} on" if table.report.footer else ""
    return [f"Left out as a footer: {table.source}, {lines}."] if lines else []
