"""fewtab watch"""

from pathlib import Path
from typing import Any

import click

from fewtab import options
from fewtab.cli.watch_config import read_config

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def seconds(_context: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    """A span such as 10m. A bare number is seconds."""
    from fewtab.sensors.times import span_seconds

    return None if value is None else span_seconds(f"{value}s" if value[-1:].isdigit() else value)


mqtt = options.gathered(
    "mqtt",
    topic=click.option("--topic", multiple=True, metavar="FILTER", help="MQTT: one more topic to read."),
    lab_topic=click.option("--lab-topic", metavar="FILTER", help="MQTT: where new lab values come."),
    publish=click.option(
        "--publish",
        metavar="TOPIC|URL",
        help="MQTT: where events and status go [fewtab/ and the state's name].",
    ),
    heartbeat=click.option(
        "--heartbeat", callback=seconds, metavar="SPAN", help="MQTT: time between statuses [30s]."
    ),
    home_assistant=click.option(
        "--home-assistant", is_flag=True, help="MQTT: announce each machine to Home Assistant."
    ),
    ca_file=click.option(
        "--ca-file",
        type=INPUT_FILE,
        help="MQTT: the authority that signed an mqtts:// broker's certificate.",
    ),
    publish_ca_file=click.option(
        "--publish-ca-file",
        type=INPUT_FILE,
        help="MQTT: the same, for a second broker in --publish.",
    ),
    client_id=click.option(
        "--client-id", metavar="ID", help="MQTT: the lasting session's name [from the device and the state]."
    ),
)


@click.command()
@click.argument("source", default="-")
@click.option(
    "--state",
    type=click.Path(path_type=Path),
    help="The file that keeps the monitor, or the folder for many machines. It is made if need be.",
)
@click.option("--by", metavar="COLUMN", help="Each value in this column is a machine of its own.")
@click.option("--max-machines", type=click.IntRange(1), metavar="N", help="Refuse further machines [2000].")
@click.option(
    "--config",
    "overrides",
    type=INPUT_FILE,
    is_eager=True,
    callback=read_config,
    help="A TOML file of these options, with a table for any machine.",
)
@click.option("--http", metavar="[HOST:]PORT", help="Serve a page of the machines, and /metrics.")
@click.option("--alerts", is_flag=True, help="Send alerts to the apprise URLs in FEWTAB_ALERT_URLS.")
@click.option("--alert-every", callback=seconds, metavar="SPAN", help="The least time between alerts [1m].")
@click.option(
    "--predictor", "predictors", type=INPUT_FILE, multiple=True, help="A saved task to apply to each reading."
)
@click.option("--predict-only", is_flag=True, help="With --predictor: run no monitor beside it.")
@click.option(
    "--coverage", type=options.SHARE, metavar="SHARE", help="With --predictor: of its intervals [0.9]."
)
@click.option(
    "--lab", type=INPUT_FILE, help="With --predictor: a table of lab values, read again whenever it changes."
)
@click.option("--learn", metavar="ROWS|SPAN", help="Learn from this many rows, or a span such as 2h [400].")
@click.option("--follow", "-f", is_flag=True, help="Keep reading as the file grows.")
@click.option("--each", is_flag=True, help="Write a line for each reading, as well as for each event.")
@click.option(
    "--silence", callback=seconds, metavar="SPAN", help="Report no readings for this long [by their pace]."
)
@click.option(
    "--every",
    callback=seconds,
    metavar="SPAN",
    help="Time between rows: assembled from MQTT [1s for wildcards], or in a labelled log without times.",
)
@click.option(
    "--max-age", callback=seconds, metavar="SPAN", help="MQTT: hold a value this long [10 x --every, or 60s]."
)
@click.option(
    "--block",
    metavar="SAMPLES|SPAN",
    help="With --sample-rate: cut raw samples into readings of this length [4096].",
)
@click.option("--dry-run", is_flag=True, help="Leave the state as it is, and publish nothing.")
@options.label
@options.plot
@options.context
@options.watching
@mqtt
@options.model
@options.choices_and_rate
@options.reading
def watch(**arguments: Any) -> None:
    """Watch machines' readings, and write a JSON line for each event.

    SOURCE is CSV or JSON Lines in a file or on standard input, or mqtt://HOST/TOPIC (mqtts:// for TLS; set
    FEWTAB_MQTT_USERNAME and FEWTAB_MQTT_PASSWORD to log in). A new monitor learns from the first readings,
    which must be healthy. With --dry-run and --label, a log is replayed and the results are totalled.
    With {machine} in the topic, or with --by, each machine gets its own monitor.

    \b
        fewtab watch pump.csv --state pump.fewtab
        fewtab watch 'mqtt://localhost/pump/#' --every 1s --learn 2h --state pump.fewtab
        fewtab watch 'mqtt://localhost/plant/{machine}' --state plant --http 8640
        fewtab watch log.csv --follow --predictor viscosity.fewtab --lab lab.csv --state reactor.fewtab
    """
    from fewtab.cli.watch_run import Watch

    Watch(**arguments).run()
