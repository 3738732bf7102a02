"""`fewtab demo`."""

from pathlib import Path

import click
import numpy as np

import fewtab
from fewtab import options
from fewtab.cli import demo_data
from fewtab.cli.writers import write_rows
from fewtab.console import check_output, listed, tell
from fewtab.plotting import check_plot
from fewtab.plotting.predictions import Panel, draw_predictions

LABELLED, NEW, SHOWN, COVERAGE = 10, 50, 5, 0.9
HEALTHY, WATCHED, CLOGS_AT = 400, 200, 100


@click.command()
@options.as_json
@options.plot
@click.option("--http", metavar="[HOST:]PORT", help="Run a small plant instead, and serve its page there.")
def demo(as_json: bool, plot: Path | None, http: str | None) -> None:
    """See fewtab at work, offline, on generated data."""
    if http:
        from fewtab.cli.demo_plant import run_plant

        options.refuse("with --http", plot=plot, json=as_json)
        return run_plant(http)
    check_output(plot)
    check_plot(plot)
    tell("This demo runs offline, on generated data.")
    panels = [_soft_sensor(as_json), _pump(as_json)]
    tell("\nWith your own rows: fewtab predict labelled.csv new.csv --target COLUMN")
    if plot:
        draw_predictions(plot, panels, COVERAGE)
    return None


def _soft_sensor(as_json: bool) -> Panel:
    lab, new = demo_data.resin(LABELLED, seed=1), demo_data.resin(NEW, seed=2)
    measured, actual = lab.pop("viscosity"), new.pop("viscosity")
    tell(f"\n1. A soft sensor: viscosity from {listed(lab)}, learned from {LABELLED} lab measurements.\n")
    predicted, low, high = fewtab.Regressor().fit(lab, measured).predict_with_interval(new, COVERAGE)
    table = new | {"viscosity": predicted, "viscosity_low": low, "viscosity_high": high, "actual": actual}
    write_rows(({name: cells[row] for name, cells in table.items()} for row in range(SHOWN)), as_json)
    error, baseline = (np.abs(guess - actual).mean() for guess in (predicted, measured.mean()))
    inside = ((low <= actual) & (actual <= high)).sum()
    tell(
        f"\nOn {NEW} new batches the mean error is {error:.1f}, against {baseline:.1f} for the average."
        f"\nThe {COVERAGE:.0%} interval holds the actual value in {inside} of them."
    )
    return Panel("numbers", "viscosity", {"predicted": predicted, "low": low, "high": high, "actual": actual})


def _pump(as_json: bool) -> Panel:
    log = demo_data.pump(HEALTHY + WATCHED, seed=3, clogs_at=HEALTHY + CLOGS_AT)
    monitor = fewtab.Monitor().fit({name: cells[:HEALTHY] for name, cells in log.items()})
    tell(
        f"\n2. A pump, watched after {HEALTHY} healthy readings. From reading {CLOGS_AT + 1} on, a clog "
        "slowly takes 8% of its flow.\n"
    )
    rows = zip(*(cells[HEALTHY:] for cells in log.values()), strict=True)
    readings = [monitor.update(dict(zip(log, row, strict=True))) for row in rows]
    changes = (
        {"reading": at + 1, "state": now.state, "score": now.score, "sensors": "; ".join(now.sensors)}
        for at, now in enumerate(readings)
        if at == 0 or now.state != readings[at - 1].state
    )
    write_rows(changes, as_json)
    score, alarm = np.array([(reading.score, reading.alarm) for reading in readings]).T
    return Panel("alarms", "pump", {"score": score, "anomaly": alarm})
