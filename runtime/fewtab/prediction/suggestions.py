"""From a pool of rows in a file, and the labels so far, to the rows to label next."""

from typing import Any, NamedTuple

import numpy as np

import fewtab
from fewtab.arrays import Indices
from fewtab.cells import refuse_unnamed_codes
from fewtab.console import counted, listed
from fewtab.errors import InputError
from fewtab.prediction import queries
from fewtab.prediction.fitting import Fitted, fit_targets, is_lab_file, set_aside, unused_log
from fewtab.prediction.queries import Query
from fewtab.prediction.targets import Request, empty_targets, find_columns, own_targets
from fewtab.reading import Columns, Options, read_table
from fewtab.schema import Encoded
from fewtab.storage import is_saved
from fewtab.supervised import Supervised


class Suggestions(NamedTuple):
    """The estimator is not fitted if there are no labels yet."""

    query: Query
    estimator: Any
    notes: list[str]


def suggested_rows(
    pool: str, labelled: str | None, request: Request, count: int, goal: str | None, reading: Options
) -> Suggestions:
    """`goal` is "maximise", "minimise" or None. With several targets, it is the first one's."""
    request = request._replace(
        task=request.task or ("regression" if goal and not is_saved(labelled or "") else None)
    )
    fitted, table, open_rows = _task_and_pool(pool, labelled, request, reading)
    if fitted is None:
        targets = own_targets(table, request)
        attributes, choices = set_aside(table, targets, request.choices)
        estimator = fewtab.Regressor(request.model, **choices)
        rows = table.take(estimator.suggest(attributes, count))
        note = f"No labels yet, so the choice is spread over the pool's {counted(table.rows, 'row')}."
        if not (labelled or targets):
            note += " If it has some, name their column with --target."
        return Suggestions(
            Query(rows.select(name for name in rows if name not in targets), []), estimator, [note]
        )
    estimator = fitted.estimators[0]
    if not isinstance(estimator, Supervised) or (goal and estimator.kind != "Regressor"):
        raise InputError(f"The task is a {estimator.kind}, which cannot {goal or 'choose rows to label'}.")
    schema = estimator.schema_
    refuse_unnamed_codes(  # such a row would be the first choice
        schema.matrix(table),
        estimator.real,
        lambda row, at: f"{table.where(row)}, column '{schema.names[schema.owners[at]]}'",
    )
    x = queries.matrices(fitted, table)[0]
    wish = {goal: estimator.responses_.names[0]} if goal else {}
    chosen = np.arange(len(x))[open_rows][estimator.suggest(Encoded(x[open_rows]), count, **wish)]
    rows = table.take(chosen)
    rows = rows.select(name for name in rows if name not in own_targets(table, request))
    return Suggestions(Query(rows, [Encoded(x[chosen])]), estimator, fitted.notes)


def _task_and_pool(
    pool: str, labelled: str | None, request: Request, reading: Options
) -> tuple[Fitted | None, Columns, Indices | slice]:
    """The task if there are labels, the pool, and which of its rows may be chosen."""
    missing, every = request.choices.get("missing", ()), slice(None)
    if labelled and is_saved(labelled):
        saved, chunks = queries.saved_task(labelled, pool, request, reading)
        return saved, queries.whole(chunks), every
    if labelled and not request.targets:
        raise InputError(f"Name the column of {labelled} that has the labels with --target.")
    if pool == labelled == "-":
        raise InputError("Standard input can be only one of the two tables. Name it once if it holds both.")
    table = read_table(pool, missing, defer=True, **reading)
    known = read_table(labelled, missing, defer=True, **reading) if labelled else table
    if not request.targets or (not labelled and not own_targets(table, request)):
        return None, table, every
    if (is_empty := empty_targets(known, request)).all():
        return None, table, every
    if not labelled and not is_empty.any():
        raise InputError(f"Every row of {table.source} has its labels, so there is none to choose.")
    log = table if labelled and is_lab_file(known, table, request) else None
    notes = [] if log else unused_log(known, table, request)
    if log is None and len(find_columns(known, table)) == len(table):  # such as remarks, and other results
        kept = find_columns(known, [*table, *request.targets, *request.choices.get("use", ())])
        if spare := [name for name in known if name not in kept]:
            ignore = [*request.choices.get("ignore", ()), *spare]
            request = request._replace(choices={**request.choices, "ignore": ignore})
            notes.append(f"{table.source} has no {listed(spare)}, so the choice is made without.")
    fitted = fit_targets(known, request, log)
    fitted.notes.extend(notes)
    return fitted, table, every if labelled else np.flatnonzero(is_empty.any(1))
