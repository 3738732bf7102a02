"""Streams a task's answers to standard output, beside the queries' own cells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fewtab.cli.answers import answer, has_intervals, named
from fewtab.cli.writers import Output, TableWriter, Texts
from fewtab.console import counted, tell
from fewtab.names import Names, fold
from fewtab.options import refuse
from fewtab.plotting.predictions import Panel, draw_predictions
from fewtab.prediction.fitting import Fitted, footer_left_out
from fewtab.prediction.queries import Query
from fewtab.reading import Columns
from fewtab.recordings.finding import without_recordings
from fewtab.schema import Encoded


def write_results(
    fitted: Fitted, queries: Iterable[Query], coverage: float, explain: bool, as_json: bool, plot: Path | None
) -> None:
    """Notes wait for the first answers, so that a query which cannot be used gets its one line alone."""
    writer, first = TableWriter(as_json), fitted.estimators[0]
    if first.kind == "Detector":
        refuse("to a detector, which always explains its alarms", explain=explain)
    notes, kept = fitted.notes, []
    notes += _interval_notes(first, coverage)
    rows = marked = uncovered = 0
    for query, inputs in queries:
        answers = answer(fitted.estimators, Query(query, inputs), coverage, explain)
        uncovered += int(inputs[0].is_empty.sum()) if isinstance(inputs[0], Encoded) else 0
        groups, panels = [one.columns for one in answers], [one.panel for one in answers]
        if first.kind == "Detector":
            marked += int(panels[0].curves["anomaly"].sum())
        else:
            far = first.far_columns(inputs[0])
            groups.append({"far_outside": named(far, first.schema_.names)})
            marked += int(far.any(1).sum())
        while notes:
            tell(notes.pop(0))
        echoed = query.select(without_recordings(query, first.schema_)) if first.schema_.recordings else query
        writer.write(beside_query(echoed, merged(groups, [panel.name for panel in panels])))
        rows += query.rows
        if plot:
            reasons = [one.reasons for one in answers if one.reasons]
            kept.append([_with_actual(panel, query) for panel in panels] + reasons)
    for note in footer_left_out(query):
        tell(note)
    if uncovered:
        tell(f"Left empty, for want of a reading from that much earlier: {counted(uncovered, 'row')}.")
    share = f"{marked:,} of {counted(rows, 'row')}"
    if first.kind == "Detector":
        tell(f"Anomalies: {share}, at a false-alarm rate of {first.false_alarm_rate:g}.")
    elif marked:
        tell(f"Far outside the support's range: {share}. Trust those less.")
    if plot:
        draw_predictions(plot, [_joined(pieces) for pieces in zip(*kept, strict=True)], coverage)


def _interval_notes(estimator: Any, coverage: float) -> list[str]:
    if estimator.kind != "Regressor":
        return []
    if not has_intervals(estimator):
        return [f"The model '{estimator.bundle_.source}' gives no intervals."]
    return [f"The _low and _high columns bound a {100 * coverage:g}% interval."]


def _with_actual(panel: Panel, query: Columns) -> Panel:
    """A query may hold the true values, and then the plot shows them."""
    if panel.kind != "numbers":
        return panel
    at = Names(list(query), query.source).find(panel.name)
    actual = np.full(query.rows, np.nan) if at is None else query.numbers(list(query)[at])[0]
    return panel._replace(curves={**panel.curves, "actual": actual})


def _joined(pieces: Sequence[Panel]) -> Panel:
    curves = {name: np.concatenate([piece.curves[name] for piece in pieces]) for name in pieces[0].curves}
    return pieces[0]._replace(curves=curves)


def beside_query(query: Columns, added: Mapping[str, Output]) -> dict[str, Output]:
    """The query's cells as written, then `added`. A query's column gives way, and gains the suffix _input."""
    names = [name for name in query if name not in query.report.calendar.added]
    own = (Texts(query.cells(name), query.is_text(name)) for name in names)
    return {**dict(zip(_unused(names, added, "_input"), own, strict=True)), **added}


def merged(groups: Sequence[Mapping[str, Output]], targets: Sequence[str]) -> dict[str, Output]:
    """The groups in turn. The first ones start with a target each, and only that column may have its name."""
    columns: dict[str, Output] = {}
    for at, group in enumerate(groups):
        target = targets[at : at + 1]
        names = [*target, *_unused(list(group)[len(target) :], [*targets, *columns], "_")]
        columns.update(zip(names, group.values(), strict=True))
    return columns


def _unused(names: Iterable[str], taken: Iterable[str], suffix: str) -> Iterator[str]:
    """Each name, with the suffix if it is taken. Names are compared as they are read, whatever their case."""
    names, taken = list(names), set(map(fold, taken))
    used = taken | set(map(fold, names))
    for name in names:
        if fold(name) in taken:
            while fold(name) in used:
                name += suffix
            used.add(fold(name))
        yield name
