"""`fewtab inspect`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

import fewtab
import fewtab_models
from fewtab import options
from fewtab.arrays import Array
from fewtab.cli.decisions import features, recordings_and_roles, stray_lines, with_decisions
from fewtab.cli.writers import write_record
from fewtab.console import check_output, listed, printable, write
from fewtab.errors import InputError
from fewtab.reading import Columns, Options, read_table
from fewtab.reading.chronology import describe_time
from fewtab.recordings.support import learn_support
from fewtab.schema import Choices, Column
from fewtab.schema.column import LEFT_OUT
from fewtab.sensors.times import span_in_words
from fewtab.service.folder import states_in
from fewtab.storage import is_saved

Facts = dict[str, Any]
READ_AS = {"f": "number", "b": "true/false", "M": "time", "O": "text"}
SHOWN_VALUES, SHOWN_LETTERS = 4, 24
MACHINE_FACTS = (
    "machine",
    "state",
    "trend",
    "score",
    "since",
    "sensors",
    "event",
    "fault",
    "readings",
    "cause",
)


@click.command(short_help="Show how a table is read, or what a saved task or a bundle holds.")
@click.argument("file")
@options.model
@options.choices_and_rate
@click.option("--json", "as_json", is_flag=True, help="Write JSON instead of text.")
@options.plot
@options.reading
def inspect(
    file: str, model: str | None, choices: dict[str, Any], as_json: bool, plot: Path | None, reading: Options
) -> None:
    """Show how FILE is read, or what it holds.

    FILE is a table, a saved task, a monitor's state, a gateway's folder, a bundle's folder or a shipped
    model's name. For a monitor, --plot draws how far each sensor has been from its expected value.
    """
    check_output(plot, file)
    saved = fewtab.load(file, model) if file != "-" and is_saved(file) else None
    if plot:
        from fewtab.plotting.monitoring import draw_trend

        if not isinstance(saved, fewtab.Monitor):
            raise click.UsageError("--plot draws the trend in a monitor's state, and FILE is not one.")
        draw_trend(plot, saved)
    if saved:
        facts = _describe_saved(saved)
    elif (
        Path(file).is_dir() and (states := states_in(Path(file))) and not Path(file, "manifest.json").exists()
    ):
        facts = _describe_machines(states, model)
    elif Path(file).is_dir() or (file in fewtab_models.NAMES and not Path(file).exists()):
        facts = _describe_bundle(file)
    else:
        facts = _describe_table(read_table(file, choices.get("missing", ()), defer=True, **reading), choices)
    if as_json:
        write_record(facts)
    else:
        facts |= {"events": list(map(_briefly, facts["events"]))} if "events" in facts else {}
        write(printable("\n".join([*outline(facts), ""])))


def _describe_table(table: Columns, choices: dict[str, Any]) -> Facts:
    """What would stop a fit is listed and not raised, since the user is here to find it."""
    columns = [{"name": name, "read as": READ_AS[cells.dtype.kind]} for name, cells in table.items()]
    for facts, (name, cells) in zip(columns, table.items(), strict=True):
        if table.unit(name) and cells.dtype.kind == "f":
            facts["read as"] = f"number of {table.report.conventions.units.describe(name)}"
    problems = [*filter(None, [table.report.doubt]), *table.doubts.values()]
    support = None
    try:
        rate = choices.pop("sample_rate", None)
        support = learn_support(table, Choices(**choices), rate)
    except InputError as error:
        problems.append(str(error))
    else:
        uses = {column.name: _use(column) for column in support.schema.columns}
        columns = [facts | uses.get(facts["name"], {}) for facts in columns]
        problems += stray_lines(support, table)
    columns = [facts | _contents(cells) for facts, cells in zip(columns, table.values(), strict=True)]
    return {
        "file": table.source,
        **table.report.describe(),
        **describe_time(table),
        "rows": table.rows,
        "columns": with_decisions(columns, support, choices.get("use")) if support else columns,
        **(features(support) if support else {}),
        "problems": [{"message": problem} for problem in dict.fromkeys(problems)],
    }


def _describe_saved(task: Any) -> Facts:
    settings = {name: value for name, value in task.get_params().items() if name != "model" and value}
    if isinstance(task, fewtab.Monitor):
        return {"kind": "Monitor", "settings": settings, **task.describe()}
    responses = zip(task.responses_.names, task.responses_.cells, strict=True)
    columns = zip(task.schema_.columns, task.support_.cells, strict=True)
    decided = recordings_and_roles(task.support_, task.use, is_watched=task.kind == "Detector")
    return {
        "kind": task.kind,
        "model": task.bundle_.source,
        "model identity": task.bundle_.identity,
        "settings": settings,
        **({"delay": span_in_words(task.delay_)} if getattr(task, "delay_", 0) else {}),
        "rows": len(task.support_.x),
        "targets": [{"name": name, **_contents(cells)} for name, cells in responses],
        "columns": [
            {"name": column.name, **_use(column), **_contents(cells), **decided.get(column.name, {})}
            for column, cells in columns
        ],
    }


def _describe_machines(states: Mapping[str, Path], model: str | None) -> Facts:
    from fewtab.service.overview import at_rest, worst_first

    machines = worst_first(filter(None, (at_rest(name, path, model) for name, path in states.items())))
    keys = [key for key in MACHINE_FACTS if any(key in machine for machine in machines)]
    return {"kind": "gateway", "machines": [{key: each.get(key) for key in keys} for each in machines]}


def _briefly(event: Facts) -> Facts:
    """An event that fits on a line: of its details, only the worst sensor's."""
    worst = {key: value for key, value in next(iter(event.get("details", ())), {}).items() if key != "name"}
    worst = {
        key: float(f"{value:.5g}") if isinstance(value, float) and key != "since" else value
        for key, value in worst.items()
    }
    return {key: value for key, value in event.items() if key not in ("details", "score")} | worst


def _describe_bundle(model: str) -> Facts:
    from fewtab.model.bundle import open_bundle

    bundle = open_bundle(model)
    facts = {"kind": "bundle", "model": bundle.source, **bundle.manifest}
    facts["training_tables"] = len(facts.get("training_tables", ()))
    return {key: value for key, value in facts.items() if key != "calibration"}


def _use(column: Column) -> Facts:
    return {"used": f"as {column.kind}" if column.used else f"no: {LEFT_OUT[column.kind]}"}


def _contents(cells: Array | None) -> Facts:
    if cells is None:
        return {}
    if cells.dtype.kind in "fM":
        known = cells[~np.isnan(cells)]
        ends = [known.min().item(), known.max().item()] if len(known) else []
        values = " to ".join(f"{end:.12g}" if isinstance(end, float) else str(end) for end in ends)
        return {"missing": len(cells) - len(known), "values": values}
    counts = Counter(cells.tolist())
    missing = counts.pop(None, 0)
    shown = [f"{str(value)[:SHOWN_LETTERS]} ({count})" for value, count in counts.most_common()]
    return {"missing": missing, "values": listed(shown, SHOWN_VALUES)}


def outline(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in facts.items():
        title = f"{indent}{key}:"
        if value and isinstance(value, Mapping):
            yield title
            yield from outline(value, indent + "  ")
        elif value and isinstance(value, list) and isinstance(value[0], Mapping):
            yield title
            yield from (f"{indent}  {line}" for line in _table(value))
        else:
            yield f"{title} {_text(value) or 'none'}"


def _table(records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    rows = [keys, *([_text(record.get(key)) for key in keys] for record in records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else " ".join(str(value).splitlines())
