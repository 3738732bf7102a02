"""`fewtab fit`."""

import os
from pathlib import Path
from typing import Any

import click

import fewtab
from fewtab import options
from fewtab.cli.fit_report import Findings, report_detector, report_monitor, report_predictor
from fewtab.cli.writers import write_record
from fewtab.console import check_output, tell
from fewtab.errors import InputError
from fewtab.plotting import check_plot
from fewtab.prediction.fitting import (
    fit_one_task,
    fit_watcher,
    footer_left_out,
)
from fewtab.prediction.targets import Request, labelled_rows
from fewtab.reading import Columns, Options, as_log, in_time_order, read_table
from fewtab.storage import check_replaceable, is_saved


@click.command(short_help="Save a task: a predictor, an anomaly detector or a monitor.")
@click.argument("support")
@click.argument("log", required=False)
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help="The file to save the task in.")
@click.option("--overwrite", is_flag=True, help="Replace a monitor's state, or a task of another kind.")
@options.target
@options.task
@options.predicting
@options.label
@options.context
@options.false_alarm_rate
@click.option(
    "--monitor", is_flag=True, help="Prepare a state for `fewtab watch` from a history in time order."
)
@options.watching
@options.model
@options.choices_and_rate
@click.option("--json", "as_json", is_flag=True, help="Also write the report to standard output, as JSON.")
@options.plot
@options.reading
def fit(
    support: str,
    log: str | None,
    output: Path,
    overwrite: bool,
    targets: tuple[str, ...],
    task: str | None,
    predicting: dict[str, Any],
    label: str | None,
    context: tuple[str, ...],
    false_alarm_rate: float | None,
    monitor: bool,
    watching: dict[str, Any],
    model: str | None,
    choices: dict[str, Any],
    as_json: bool,
    plot: Path | None,
    reading: Options,
) -> None:
    """Learn from the rows of SUPPORT, save the task, and say how good it is.

    With --target it predicts that column. Without, it detects rows unlike the healthy ones of SUPPORT.
    With a LOG of the sensors, SUPPORT needs only the times and the targets.

    \b
    fewtab fit lab.csv --target viscosity -o viscosity.fewtab
    fewtab fit samples.csv log.csv --target purity -o purity.fewtab
    fewtab fit healthy.csv -o detector.fewtab
    """
    rate = {} if false_alarm_rate is None else {"false_alarm_rate": false_alarm_rate}
    if targets:
        options.refuse("with --target", label=label, context=context, monitor=monitor, **rate, **watching)
    elif log:
        raise click.UsageError(
            "A second table is the log for lab values, so name their column with --target."
        )
    elif monitor:
        options.refuse("with --monitor", task=task, plot=plot, **rate, **predicting)
    else:
        options.refuse("to a detector", task=task, plot=plot, **watching, **predicting)
    _check_outputs([support, log], output, plot)
    table = read_table(support, choices.get("missing", ()), defer=True, **reading)
    if targets:
        sensors = read_table(log, choices.get("missing", ()), defer=True, **reading) if log else None
        estimator, report = _fit_predictor(
            table, sensors, Request(targets, task, model, choices, predicting), plot
        )
    elif monitor:
        estimator = fit_watcher(
            fewtab.Monitor, as_log(table), label, choices, context=context, model=model, **watching
        )
        report = report_monitor(estimator)
    else:
        table = in_time_order(table)
        estimator = fit_watcher(fewtab.Detector, table, label, choices, context=context, model=model, **rate)
        report = report_detector(estimator, table)
    _save(estimator, output, overwrite)
    tell("\n".join([*report.lines, *footer_left_out(table), f"Saved {output}."]))
    if as_json:
        write_record({"file": str(output), "kind": type(estimator).__name__, **report.facts})


def _check_outputs(inputs: list[str | None], output: Path, plot: Path | None) -> None:
    check_output(output, *inputs)
    check_output(plot, *inputs)
    check_plot(plot)
    if plot and plot.resolve() == output.resolve():
        raise InputError(f"--output and --plot both name {output}. Give each its own file.")
    if output.is_file() and output.stat().st_size and not is_saved(output):
        raise InputError(
            f"{output} exists and is not a saved task, so it was left alone. Choose another name."
        )


def _save(estimator: Any, output: Path, overwrite: bool) -> None:
    if not overwrite:
        check_replaceable(output, type(estimator).__name__)
    if not is_saved(output) or os.name != "posix":
        estimator.save(output)
        return
    from fewtab.service.state_file import owning

    with owning(output):  # a running watch would soon write its own state over this one
        estimator.save(output)


def _fit_predictor(
    table: Columns, log: Columns | None, request: Request, plot: Path | None
) -> tuple[Any, Findings]:
    estimator, notes = fit_one_task(table, request, log)
    report = report_predictor(estimator, labelled_rows(table, request), plot)
    return estimator, report._replace(lines=notes + report.lines)
