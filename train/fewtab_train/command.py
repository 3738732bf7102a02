"""`fewtab train`."""

import tomllib
from pathlib import Path
from typing import Any

import click

from fewtab import options
from fewtab.errors import needs_extra
from fewtab_train.settings import read_settings

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def _assignments(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> dict[str, Any]:
    found = {}
    for assignment in values:
        key, equals, text = map(str.strip, assignment.partition("="))
        if not equals:
            raise click.BadParameter(f"'{assignment}' is not like schedule.learning_rate=0.001.")
        try:
            found[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            found[key] = text  # a word needs no quotes
    return found


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("-o", "--output", "run", required=True, type=FOLDER, metavar="RUN", help="The run's folder.")
@click.option("--from", "start", metavar="NAME|RUN", help="Fine-tune a shipped model or an earlier run.")
@click.option("--recipe", type=FILE, help="A TOML file of settings. The next four options override it.")
@click.option(
    "--architecture",
    metavar="NAME",
    help="kernel (default), paper or monitor. Zero-shot: nonlinear, lingen, lindisc-1-vs-all or lindisc-0-1.",
)
@click.option("--steps", type=click.IntRange(1), help="How many batches to train on.")
@click.option("--seed", type=click.IntRange(0, 2**32), help="Decides the first weights and every episode.")
@click.option(
    "--set", "changes", multiple=True, callback=_assignments, metavar="KEY=VALUE", help="Any recipe setting."
)
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", help="Where to train.")
@click.option("--target", metavar="COLUMN", help="The response. Without it, any column may be one.")
@click.option("--label", metavar="COLUMN", help="Train on a fleet's logs, whose faulty rows this marks.")
@click.option("--holdout", multiple=True, metavar="GLOB", help="Files to keep out of the run altogether.")
@click.option(
    "--families", type=FILE, help="A table of name and family. Validation holds out whole families."
)
@click.option("--descriptions", type=FILE, help="Train a zero-shot model on the tasks that this describes.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=120,
    help="Seconds to wait for OpenML.",
)
@options.choices
@options.reading
def train(run: Path, device: str, **given: Any) -> None:
    """Meta-train a model on SOURCES. Repeat the command to resume it.

    A source is a table, a folder of tables, the word "generated", or OpenML: "openml" (small numeric
    tables), "openml:rows=20..1000,columns=2..50" or "openml:61,561".
    """
    with needs_extra("train", "fewtab train"):
        from fewtab_train.ranks import joined, tell_once
        from fewtab_train.runs import network_run, zero_data_run

    named = {"architecture": given["architecture"]} | {f"schedule.{n}": given[n] for n in ("steps", "seed")}
    overrides = given["changes"] | {key: value for key, value in named.items() if value is not None}
    settings = read_settings(given["recipe"], overrides)
    with joined(device) as chosen:
        if given["descriptions"]:
            zero_data_run(given, settings, run)
        else:
            network_run(given, settings, run, chosen)
        tell_once(f"Next: fewtab export {run} -o BUNDLE")
