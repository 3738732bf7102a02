"""`fewtab suggest`."""

from typing import Any

import click

from fewtab import options
from fewtab.cli.answers import answer
from fewtab.cli.results import beside_query, merged
from fewtab.cli.writers import Figures, Output, TableWriter
from fewtab.console import check_output, tell
from fewtab.prediction.suggestions import suggested_rows
from fewtab.prediction.targets import Request
from fewtab.reading import Options
from fewtab.recordings.finding import without_recordings


@click.command(short_help="Choose the rows to label next, or the next experiments.")
@click.argument("pool")
@click.option("--labelled", metavar="FILE", help="The rows that have labels so far, or a saved task.")
@options.target
@click.option("--count", type=click.IntRange(1), default=1, metavar="N", help="How many rows.  [default: 1]")
@click.option(
    "--maximise", is_flag=True, help="Propose the rows likeliest to give a higher target than any so far."
)
@click.option("--minimise", is_flag=True, help="The same, for a lower one.")
@options.task
@options.predicting
@options.model
@options.choices_and_rate
@options.as_json
@options.reading
def suggest(
    pool: str,
    labelled: str | None,
    targets: tuple[str, ...],
    count: int,
    maximise: bool,
    minimise: bool,
    task: str | None,
    predicting: dict[str, Any],
    model: str | None,
    choices: dict[str, Any],
    as_json: bool,
    reading: Options,
) -> None:
    """Write the rows of POOL whose labels will help most, the best first.

    The labels so far are in --labelled, or in POOL's own --target column. The first rows need none.

    \b
    fewtab suggest batches.csv --count 5
    fewtab suggest batches.csv --labelled lab.csv --target viscosity --count 5
    fewtab suggest settings.csv --labelled runs.csv --target yield --maximise
    """
    if maximise:
        options.refuse("with --maximise", minimise=minimise)
    check_output(None, pool, labelled)
    goal = "maximise" if maximise else "minimise" if minimise else None
    found = suggested_rows(
        pool, labelled, Request(targets, task, model, choices, predicting), count, goal, reading
    )
    rows, estimator = found.query.table, found.estimator
    answers = answer([estimator], found.query, options.COVERAGE) if estimator.__sklearn_is_fitted__() else []
    places: dict[str, Output] = {rows.report.unit: Figures(rows.lines.astype(float), 15)}
    added = merged([*(one.columns for one in answers), places], [one.panel.name for one in answers])
    if answers and estimator.schema_.recordings:
        rows = rows.select(without_recordings(rows, estimator.schema_))
    tell("\n".join(found.notes))
    TableWriter(as_json).write(beside_query(rows, added))
