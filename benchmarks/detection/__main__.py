"""python -m benchmarks.detection shuffled|labelled|consecutive FILES..."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.detection.trials import Trial, labelled_tables, report
from fewtab.arrays import Bools, Floats
from fewtab.evaluation.detectors import windows

QUERIES = 100  # of each kind


def shuffled(name: str, x: Floats, faulty: Bools, repeat: int) -> Iterator[Trial]:
    healthy, faults = _shuffled_kinds(x, faulty, repeat)
    for rows in (5, 10, 20, 40, 80):
        yield Trial(name, rows, healthy[:rows], None, healthy[80:][:QUERIES], faults[:QUERIES])


def labelled(name: str, x: Floats, faulty: Bools, repeat: int) -> Iterator[Trial]:
    """Some faults beside 20 healthy rows. The queries hold other kinds of fault too."""
    healthy, faults = _shuffled_kinds(x, faulty, repeat)
    for shown in (0, 1, 2, 4, 8):
        rows, marked = np.concatenate([healthy[:20], faults[:shown]]), np.arange(20 + shown) >= 20
        yield Trial(name, shown, rows, marked, healthy[20:][:QUERIES], faults[8:][:QUERIES])


def consecutive(name: str, x: Floats, faulty: Bools, repeat: int) -> Iterator[Trial]:
    """The first healthy rows, and the rest of the log. Two repeats more start later in the log."""
    for rows in (20, 80, 320, 1280):
        for window in windows(faulty, rows)[repeat : repeat + 1]:
            yield Trial(name, rows, x[window.learned], None, x[window.healthy], x[window.faulty])


def _shuffled_kinds(x: Floats, faulty: Bools, seed: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(seed)
    return rng.permutation(x[~faulty]), rng.permutation(x[faulty])


SUITES = {suite.__name__: suite for suite in (shuffled, labelled, consecutive)}


@click.command()
@click.argument("suite", type=click.Choice(list(SUITES)))
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--repeats", default=1, help="Trials for each table and size.")
def main(suite: str, files: tuple[Path, ...], repeats: int) -> None:
    """Score detectors on CSV FILES whose last column marks the faults."""
    tables = labelled_tables(files)
    trials = (
        trial for table in tables for repeat in range(repeats) for trial in SUITES[suite](*table, repeat)
    )
    report(trials, "labelled faults" if suite == "labelled" else "healthy rows")


if __name__ == "__main__":
    main()
