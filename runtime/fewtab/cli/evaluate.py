"""`fewtab evaluate`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from fewtab import options
from fewtab.cli.writers import write_rows
from fewtab.console import check_output, listed, tell
from fewtab.evaluation.learning_curves import (
    LearningCurves,
    learning_curves,
    table_tasks,
)
from fewtab.model.bundle import open_bundle
from fewtab.names import split_names
from fewtab.plotting import check_plot
from fewtab.plotting.accuracy import draw_curves
from fewtab.prediction.fitting import with_logs
from fewtab.prediction.targets import Request
from fewtab.reading import Options, as_log, in_time_order, read_table

SIZES, SPLITS = (5, 10, 20, 40, 80), 20


def _sizes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(click.IntRange(2)(value, option, context) for value in split_names(values))


@click.command(short_help="Measure the error against the number of labelled rows, or compare models.")
@click.argument("tables", nargs=-1, required=True)
@options.target
@options.task
@click.option(
    "--rows",
    "sizes",
    multiple=True,
    callback=_sizes,
    metavar="COUNTS",
    help=f"Numbers of rows to learn from.  [default: {listed(SIZES)}; --detect: 80; --monitor: 400]",
)
@click.option("--splits", type=click.IntRange(1), metavar="N", help=f"How many splits.  [default: {SPLITS}]")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Chooses the splits.  [default: 0]")
@click.option(
    "--order",
    type=click.Choice(["time", "random"]),
    help="Test on later rows, or on random ones.  [default: time, for a log]",
)
@options.delay
@click.option("--detect", is_flag=True, help="Compare anomaly detectors on labelled logs in time order.")
@click.option("--monitor", is_flag=True, help="Compare monitors on logs in time order.")
@options.label
@options.context
@options.false_alarm_rate
@click.option("--model", "models", multiple=True, metavar="NAME|FOLDER", help="A model; repeat to compare.")
@options.choices_and_rate
@options.as_json
@options.plot
@options.reading
def evaluate(
    tables: tuple[str, ...],
    targets: tuple[str, ...],
    task: str | None,
    sizes: tuple[int, ...],
    splits: int | None,
    seed: int | None,
    order: str | None,
    delay: str | None,
    detect: bool,
    monitor: bool,
    label: str | None,
    context: tuple[str, ...],
    false_alarm_rate: float | None,
    models: tuple[str, ...],
    choices: dict[str, Any],
    as_json: bool,
    plot: Path | None,
    reading: Options,
) -> None:
    """Show how many labelled rows your TABLES need: the error at each number, beside the usual baselines.

    A table of lab values may be followed by the log of its sensors.
    With --detect or --monitor, each table is one machine's log, and the models are compared on them.

    \b
    fewtab evaluate history.csv --target viscosity --plot curve.png
    fewtab evaluate --detect --model default --model fleet logs/*.csv
    fewtab evaluate --monitor --model monitor --model fleet --label fault logs/*.csv
    """
    check_output(plot, *tables)
    check_plot(plot)
    read = (read_table(path, choices.get("missing", ()), defer=True, **reading) for path in tables)
    if detect or monitor:
        from fewtab.cli.comparisons import show_detectors, show_monitors

        flag = "--monitor" if monitor else "--detect"
        options.refuse(
            f"with {flag}", target=targets, task=task, splits=splits, seed=seed, order=order, delay=delay
        )
        if len(sizes) > 1:
            raise click.UsageError(f"With {flag}, --rows takes one number.")
        given = {"rows": sizes and sizes[0], "context": context, "false_alarm_rate": false_alarm_rate}
        settings = choices | {name: value for name, value in given.items() if value}
        if monitor:
            options.refuse("with --monitor", detect=detect, false_alarm_rate=false_alarm_rate, plot=plot)
            show_monitors(models or ("monitor",), map(as_log, read), label, settings, as_json)
        else:
            show_detectors(models or ("default",), map(in_time_order, read), label, settings, as_json, plot)
        return
    options.refuse(
        "without --detect or --monitor", label=label, context=context, false_alarm_rate=false_alarm_rate
    )
    if not targets:
        raise click.UsageError("Name the column to predict with --target, or pass --detect or --monitor.")
    bundles = {model: open_bundle(model) for model in models} or {"fewtab": open_bundle()}
    request = Request(targets, task, next(iter(models), None), choices, {"delay": delay} if delay else {})
    results: dict[tuple[str, str], LearningCurves] = {}
    for table, log in with_logs(read, request):
        for each in table_tasks(table, log, request, bundles, sizes or SIZES, order):
            results[table.source, each.name] = learning_curves(bundles, each, splits or SPLITS, seed or 0)
    write_rows(_rows(results), as_json)
    for (source, target), curves in results.items():
        tested = "on later rows than those learned from, " if curves.in_time else ""
        tell(f"{source}, {target}: {tested}the lowest error is from {_winners(curves)}.")
        for model, held in curves.held.items():
            shares = listed(f"{share:.0%}" for share in held)
            tell(f"The {options.COVERAGE:.0%} intervals of {model} held {shares} of its values, in turn.")
    if plot:
        draw_curves(
            plot, {f"{Path(source).name}: {name}": c for (source, name), c in results.items()}, bundles
        )


def _rows(results: Mapping[tuple[str, str], LearningCurves]) -> Iterator[dict[str, Any]]:
    for (source, target), curves in results.items():
        for at, size in enumerate(curves.sizes):
            errors = {method: errors[at] for method, errors in curves.errors.items()}
            yield {
                "table": source,
                "target": target,
                "metric": curves.metric,
                "labelled_rows": size,
                **errors,
            }


def _winners(curves: LearningCurves) -> str:
    wins: dict[str, list[int]] = {}
    for at, size in enumerate(curves.sizes):
        least = min(errors[at] for errors in curves.errors.values())
        best = " and ".join(method for method, errors in curves.errors.items() if errors[at] == least)
        wins.setdefault(best, []).append(size)
    return "; ".join(f"{best} at {listed(sizes)} rows" for best, sizes in wins.items())
