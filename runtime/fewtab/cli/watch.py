"""fewtab watch"""

from pathlib import Path
from typing import Any

import click

from fewtab import options


def seconds(_context: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    """A span such as 10m. A bare number is seconds."""
    from fewtab.sensors.times import span_seconds

    return None if value is None else span_seconds(f"{value}s" if value[-1:].isdigit() else value)


mqtt = options.gathered(
    "mqtt",
    topic=click.option("--topic", multiple=True, metavar="FILTER", help="MQTT: one more topic to read."),
    max_age=click.option(
        "--max-age",
        callback=seconds,
        metavar="SPAN",
        help="MQTT: hold a value this long [10 x --every, or 60s].",
    ),
    publish=click.option(
        "--publish",
        metavar="TOPIC|URL",
        help="MQTT: where events and status go [fewtab/ and the state's name].",
    ),
    heartbeat=click.option(
        "--heartbeat", callback=seconds, metavar="SPAN", help="MQTT: time between statuses [30s]."
    ),
    ca_file=click.option(
        "--ca-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="MQTT: the authority that signed an mqtts:// broker's certificate.",
    ),
    publish_ca_file=click.option(
        "--publish-ca-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="MQTT: the same, for a second broker in --publish.",
    ),
    client_id=click.option(
        "--client-id", metavar="ID", help="MQTT: the lasting session's name [from the device and the state]."
    ),
)


@click.command()
@click.argument("source", default="-")
@click.option("--state", type=options.OUTPUT_FILE, help="Where the monitor is kept. It is made if need be.")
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
    """Watch a machine's readings, and write a JSON line for each event.

    SOURCE is CSV or JSON Lines in a file or on standard input, or mqtt://HOST/TOPIC (mqtts:// for TLS; set
    FEWTAB_MQTT_USERNAME and FEWTAB_MQTT_PASSWORD to log in). A new monitor learns from the first readings,
    which must be healthy. With --dry-run and --label, a log is replayed and the results are totalled.

    \b
        fewtab watch pump.csv --state pump.fewtab
        fewtab watch 'mqtt://localhost/pump/#' --every 1s --learn 2h --state pump.fewtab
    """
    from fewtab.cli.watch_run import Watch

    Watch(**arguments).run()
