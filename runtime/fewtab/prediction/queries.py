"""Where `predict` gets its task and its queries: a saved task, a support table, or one file with both."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fewtab
from fewtab.arrays import Floats, Indices
from fewtab.console import listed
from fewtab.errors import InputError
from fewtab.estimator import Estimator
from fewtab.names import as_list, fold, split_names
from fewtab.options import refuse
from fewtab.prediction.advice import delay_in_words
from fewtab.prediction.fitting import (
    Fitted,
    columns_used,
    fit_targets,
    footer_left_out,
    is_lab_file,
    unused_log,
)
from fewtab.prediction.targets import Request, empty_targets, find_columns
from fewtab.reading import Columns, Options, needing, read_chunks, read_table
from fewtab.schema import Encoded, as_frame
from fewtab.sensors.times import clock_column

SLICE = 20_000  # rows of a log that are answered at once


class Query(NamedTuple):
    """Some rows, and what each estimator takes for them: the same rows, or the readings before them."""

    table: Columns
    inputs: list[Any]


Job = tuple[Fitted, Iterator[Query]]


def as_queries(fitted: Fitted, chunks: Iterable[Columns]) -> Iterator[Query]:
    if not any(map(_is_delayed, fitted.estimators)):
        yield from (Query(chunk, [chunk] * len(fitted.estimators)) for chunk in chunks)
        return
    inputs = matrices(fitted, log := whole(chunks))
    for start in range(0, max(log.rows, 1), SLICE):
        rows = slice(start, start + SLICE)
        yield Query(log.take(rows), [Encoded(x[rows]) for x in inputs])


def matrices(fitted: Fitted, table: Columns) -> list[Floats]:
    """For each estimator. A delayed target is predicted for each row's own time, from the rows before."""
    is_delayed = any(map(_is_delayed, fitted.estimators))
    if is_delayed and (not table.rows or clock_column(as_frame(table), None) is None):
        is_delayed = False
        if table.rows and fitted.estimators[0].delay_:
            fitted.notes.append(
                f"{table.source} has no times, so each prediction is for that long after its row."
            )
    return [each.delayed(table).x if is_delayed else each.schema_.matrix(table) for each in fitted.estimators]


def _is_delayed(estimator: Any) -> bool:
    return estimator.kind != "Detector" and bool(estimator.is_joined_)


def whole(chunks: Iterable[Columns]) -> Columns:
    first, *others = chunks
    return (Columns.join([first, *others]) if others else first).take(slice(None))


def from_saved(path: str, query: str | None, request: Request, reading: Options) -> Job:
    fitted, chunks = saved_task(path, query, request, reading)
    return fitted, as_queries(fitted, chunks)


def saved_task(
    path: str, query: str | None, request: Request, reading: Options
) -> tuple[Fitted, Iterator[Columns]]:
    estimator = fewtab.load(path, request.model)
    if not isinstance(estimator, Estimator):
        raise InputError(f"{path} is a monitor's state. Run: fewtab watch FILE --state {path}")
    if query is None:
        raise InputError(
            f"{path} is a saved task. Name the table to predict after it, or - for standard input."
        )
    targets = [] if estimator.kind == "Detector" else estimator.responses_.names
    if not set(map(fold, split_names(request.targets))) <= set(map(fold, split_names(targets))):
        raise InputError(f"{path} predicts {listed(targets) or 'anomalies'}. Leave out --target.")
    refuse(
        f"to {path}, which remembers how it was fitted",
        task=request.task,
        **request.settings,
        **{**request.choices, "missing": None},
    )
    missing = [*as_list(estimator.missing), *request.choices.get("missing", ())]
    notes = columns_used(estimator.schema_, len(estimator.support_.x))
    notes += [delay_in_words(estimator)] if _is_delayed(estimator) else []
    return Fitted([estimator], notes), read_chunks(
        query, missing, **needing(reading, estimator.schema_.names)
    )


def from_two_tables(support: str, query: str, request: Request, reading: Options) -> Job:
    if support == query == "-":
        raise InputError("Standard input can be only one of the two tables. Name it once if it holds both.")
    missing = request.choices.get("missing", ())
    table = read_table(support, missing, defer=True, **reading)
    attributes = [name for name, cells in table.items() if cells.dtype.kind != "M"]
    chunks: Iterable[Columns] = read_chunks(query, missing, **needing(reading, attributes))
    chunks = chain([first := next(iter(chunks))], chunks)
    log = whole(chunks) if is_lab_file(table, first, request) else None
    fitted = fit_targets(table, request, log)
    fitted.notes.extend(footer_left_out(table) + ([] if log else unused_log(table, first, request)))
    return fitted, as_queries(fitted, chunks if log is None else [log])


def from_one_table(path: str, request: Request, reading: Options) -> Job:
    """Rows with an empty target are the queries. A file is read twice, so that only its support is held."""
    missing = request.choices.get("missing", ())
    chunks: Iterable[Columns] = read_chunks(path, missing, **reading)
    if "delay" in request.settings:
        fitted = fit_targets(log := whole(chunks), request)
        return fitted, as_queries(fitted, [log])
    held = None if path != "-" and Path(path).is_file() else list(chunks)
    support, rows, total = _rows_with_a_target(held or chunks, request)
    fitted = fit_targets(support, request)
    labelled = rows[~empty_targets(support, request).any(1)]
    targets = find_columns(support, request.targets, "--target")
    if len(labelled) == total:
        raise InputError(
            f"{support.source} has a value of {listed(targets)} in every row, so there is nothing to "
            "predict. Leave it empty in the rows to predict, or name a second table."
        )
    dropped = targets if len(targets) == 1 else []  # of several, a query may hold some
    return fitted, as_queries(
        fitted, _other_rows(held or read_chunks(path, missing, **reading), labelled, dropped)
    )


def _rows_with_a_target(chunks: Iterable[Columns], request: Request) -> tuple[Columns, Indices, int]:
    """Those rows, their positions, and the number of all rows."""
    pieces, rows, total = [], [], 0
    for chunk in chunks:
        marked = np.zeros(chunk.rows, bool)
        for name in find_columns(chunk, request.targets, "--target"):
            marked |= chunk.labels(name).astype(bool)
        pieces.append(chunk.take(marked))
        rows.append(total + np.flatnonzero(marked))
        total += chunk.rows
    return Columns.join(pieces), np.concatenate(rows), total


def _other_rows(chunks: Iterable[Columns], skipped: Indices, dropped: list[str]) -> Iterator[Columns]:
    start = 0
    for chunk in chunks:
        wanted = ~np.isin(start + np.arange(chunk.rows), skipped)
        yield chunk.select(name for name in chunk if name not in dropped).take(wanted)
        start += chunk.rows
