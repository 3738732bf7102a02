"""`fewtab predict`."""

from pathlib import Path
from typing import Any

import click

from fewtab import options
from fewtab.cli.results import write_results
from fewtab.console import check_output
from fewtab.errors import InputError
from fewtab.plotting import check_plot
from fewtab.prediction import queries
from fewtab.prediction.targets import Request
from fewtab.reading import Options, read_chunks
from fewtab.storage import is_saved

described = options.gathered(
    "described",
    descriptions=click.option(
        "--descriptions",
        metavar="FILE",
        help="Predict the tasks described here. SUPPORT is a zero-shot bundle.",
    ),
    examples=click.option("--examples", metavar="FILE", help="Labelled rows of the described tasks."),
    with_old=click.option("--with-old", is_flag=True, help="Answer with the training classes too."),
    rank=click.option("--rank", metavar="TASK", help="Sort the rows for this described task, best first."),
)


@click.command(short_help="Predict a table's rows from a few labelled ones, or with a saved task.")
@click.argument("support")
@click.argument("query", required=False)
@options.target
@options.task
@click.option(
    "--coverage",
    type=options.SHARE,
    default=options.COVERAGE,
    show_default=True,
    metavar="SHARE",
    help="How often an interval should hold the true value.",
)
@click.option("--explain", is_flag=True, help="Add each column's contribution to each prediction.")
@options.predicting
@options.model
@options.choices_and_rate
@options.as_json
@options.plot
@described
@options.reading
def predict(
    support: str,
    query: str | None,
    targets: tuple[str, ...],
    task: str | None,
    coverage: float,
    explain: bool,
    predicting: dict[str, Any],
    model: str | None,
    choices: dict[str, Any],
    as_json: bool,
    plot: Path | None,
    described: dict[str, Any],
    reading: Options,
) -> None:
    """Predict the rows of QUERY from SUPPORT: a few labelled rows, or a task saved by `fewtab fit`.

    Without QUERY, the rows of SUPPORT that have an empty target are predicted. The output has the query's
    own columns, then the predictions. If SUPPORT has only times and targets, QUERY is the log of the sensors.

    \b
    fewtab predict lab.csv new.csv --target viscosity
    fewtab predict samples.csv log.csv --target purity
    fewtab predict detector.fewtab today.csv
    """
    request = Request(targets, task, model, choices, predicting)
    if described:
        options.refuse(
            "with --descriptions",
            plot=plot,
            task=task,
            explain=explain,
            **predicting | choices | {"missing": None},
        )
        _predict_described(support, query, request, described, reading, as_json)
        return
    check_output(plot, support, query)
    check_plot(plot)
    if support != "-" and is_saved(support):
        job = queries.from_saved(support, query, request, reading)
    elif not targets:
        table = next(read_chunks(support, **reading))
        raise InputError(
            f"{table.source} is not a saved task, so name the column to predict with --target. "
            "To find anomalies, run 'fewtab fit' on it first."
        )
    elif query is None:
        job = queries.from_one_table(support, request, reading)
    else:
        job = queries.from_two_tables(support, query, request, reading)
    write_results(*job, coverage, explain, as_json, plot)


def _predict_described(
    first: str, second: str | None, request: Request, given: dict[str, Any], reading: Options, as_json: bool
) -> None:
    from fewtab.cli.described import predict_described

    if "descriptions" not in given:
        options.refuse("without --descriptions", **given)
    bundle, query, few_shot = (first, second, request.model) if second else (request.model, first, None)
    if bundle is None or len(request.targets) > 1:
        raise click.UsageError("--descriptions takes a zero-shot bundle, a query, and at most one --target.")
    predict_described(
        bundle,
        query,
        given["descriptions"],
        support=given.get("examples"),
        target=next(iter(request.targets), None),
        model=few_shot,
        with_old="with_old" in given,
        rank=given.get("rank"),
        missing=request.choices.get("missing", ()),
        reading=reading,
        as_json=as_json,
    )
