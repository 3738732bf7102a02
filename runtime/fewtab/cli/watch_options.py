"""The settings of a monitor, as options of `watch` and of `fit --monitor`."""

import click

from fewtab import options


def _conditions(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    pairs = [[part.strip() for part in value.rsplit("=", 1)] for value in values]
    if any(len(pair) < 2 or not all(pair) for pair in pairs):
        raise click.BadParameter("Write it like fan=1.")
    return {name: value for name, value in pairs} or None  # noqa: C416


def seconds(_context: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    """A span such as 10m. A bare number is seconds."""
    from fewtab.monitor.clock import span_seconds

    return None if value is None else span_seconds(f"{value}s" if value[-1:].isdigit() else value)


POSITIVE = click.FloatRange(0, min_open=True)

# Keyword arguments of `Monitor`.
monitor_options = options.gathered(
    "watching",
    only_when=click.option(
        "--only-when",
        multiple=True,
        callback=_conditions,
        metavar="COLUMN=VALUE",
        help="The machine is off, and not judged, while the column has any other value.",
    ),
    time=click.option("--time", metavar="COLUMN", help="The column with the time, where it is not plain."),
    tolerance=click.option(
        "--tolerance", type=POSITIVE, metavar="FACTOR", help="Multiplies every limit [1]."
    ),
    drift_limit=click.option(
        "--drift-limit", type=POSITIVE, metavar="SDS", help="Drift past this becomes an alarm [15]."
    ),
)
