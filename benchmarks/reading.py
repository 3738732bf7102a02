"""Time `read_table` beside `pandas.read_csv`, with the memory that chunks take:

python -m benchmarks.reading
"""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from fewtab.reading import read_chunks, read_table

DISTINCT_ROWS = 50_000  # written over and over, since formatting takes longer than reading


def samples(rows: int) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each kind of file: its name, its text and what pandas must be told about it."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(50, 30, (min(rows, DISTINCT_ROWS), 8))).add_prefix("sensor_")
    short = numbers.round(3)

    def text(frame: pd.DataFrame, **options: object) -> tuple[str, list[str]]:
        header, *lines = frame.to_csv(index=False, **options).splitlines(keepends=True)
        return header, lines * (rows // len(lines))

    def plain(frame: pd.DataFrame, **options: object) -> str:
        header, lines = text(frame, **options)
        return header + "".join(lines)

    yield "8 numbers, 3 decimals", plain(short), {}
    yield "8 numbers, 17 digits", plain(numbers), {}
    yield "8 numbers, exponents", plain(numbers, float_format="%.6e"), {}
    yield "8 integers", plain(numbers.astype(int)), {}
    yield "10% gaps", plain(short.mask(rng.random(short.shape) < 0.1)), {}
    yield "decimal commas", plain(short, sep=";", decimal=","), {"sep": ";", "decimal": ","}
    yield "all quoted, CRLF", plain(short, quoting=1, lineterminator="\r\n"), {}
    yield (
        "with a text column",
        plain(short.assign(state=rng.choice(["run", "idle", "fault"], len(short)))),
        {},
    )
    header, lines = text(short)
    times = np.datetime_as_string(np.datetime64("2024-01-01T00:00:00") + np.arange(len(lines)))
    yield "with a timestamp", f"time,{header}" + "".join(map("{},{}".format, times.tolist(), lines)), {}
    yield "with a unique id", f"id,{header}" + "".join(map("P-{},{}".format, range(len(lines)), lines)), {}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_of_chunks(path: Path) -> float:
    tracemalloc.start()
    for _ in read_chunks(path):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def main(rows: int, repeats: int) -> None:
    print(f"{f'{rows:,} rows':24}{'fewtab ms':>11}{'pandas ms':>11}{'ratio':>7}{'chunks MB':>11}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, text, options in samples(rows):
            path.write_bytes(text.encode())
            readers = partial(read_table, path), partial(pd.read_csv, path, **options)
            ours, theirs = np.min([[seconds(read) for read in readers] for _ in range(repeats)], axis=0)
            times = f"{ours * 1e3:11.1f}{theirs * 1e3:11.1f}{ours / theirs:7.2f}"
            print(f"{name:24}{times}{peak_of_chunks(path):11.1f}")


if __name__ == "__main__":
    main()
