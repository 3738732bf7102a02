"""One command for each experiment. Run a command again to resume it, or to print its results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.iwata_kumagai import curves, pairs, synthetic, tables
from benchmarks.iwata_kumagai.study import QUICK, Budget, Study
from fewtab.errors import FewtabError
from fewtab_train.sources import Sources
from fewtab_train.table import Table

LEAST_ROWS, LEAST_FAMILIES = 10, 8

output_option = click.option(
    "-o",
    "--output",
    type=Path,
    default="runs/iwata_kumagai",
    show_default=True,
    help="For results and figures.",
)
quick_option = click.option("--quick", is_flag=True, help="A few steps, to check that it runs.")


@click.group(help=__doc__)
def main() -> None:
    torch.set_num_threads(1)


@main.command("synthetic")
@output_option
@quick_option
def run_synthetic(output: Path, quick: bool) -> None:
    """Figures 3 and 4: lines, sine curves and their sums."""
    click.echo("\n".join(synthetic.synthetic(output, (QUICK if quick else Budget()).synthetic_steps)))


def add_command(experiment: Callable[[Study], Iterator[str]]) -> None:
    @main.command(experiment.__name__.replace("_", "-"), help=experiment.__doc__)
    @click.argument("source", default="openml")
    @click.option(
        "--families", type=click.Path(exists=True, path_type=Path), help="A table of name and family."
    )
    @output_option
    @quick_option
    def run(source: str, families: Path | None, output: Path, quick: bool) -> None:
        study = Study(read_tables(source, families), output, QUICK if quick else Budget())
        click.echo("\n".join(experiment(study)))


def read_tables(source: str, families: Path | None) -> Sequence[Table]:
    """The complete rows of each table that has enough of them."""
    try:
        read = Sources(families=families).read([source])
    except FewtabError as error:
        raise click.UsageError(str(error)) from error
    complete = [replace(table, values=table.values[np.isfinite(table.values).all(1)]) for table in read]
    kept = [table for table in complete if len(table.values) >= LEAST_ROWS]
    click.echo(f"{len(kept)} of {len(read)} tables have {LEAST_ROWS} complete rows or more.", err=True)
    if len({table.family for table in kept}) < LEAST_FAMILIES:
        raise click.UsageError(f"Splitting needs {LEAST_FAMILIES} unrelated tables, and {source} has fewer.")
    return kept


add_command(tables.regression)
add_command(tables.training_time)
add_command(tables.ablation)
add_command(tables.classification)
add_command(curves.support_size)
add_command(curves.training_tables)
add_command(pairs.pairs)

if __name__ == "__main__":
    main()
