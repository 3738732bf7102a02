"""False alarms a day on LBNL's air handlers, which switch off and follow the weather:

python -m benchmarks.monitor.air_handlers FOLDER

Each log is a series of separate days, labelled as a whole. The monitor learns the first half of the healthy
days and is then shown all the others. A faulty day is caught if it has an alarm.
"""

import copy
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from fewtab import Monitor
from fewtab.monitor.judge import Reading

MINUTES = {"hvac_mzvav_2_1": 5, "hvac_mzvav_2_2": 8, "hvac_szvav": 4}  # between rows


def read_days(path: Path) -> list[pd.DataFrame]:
    log, minutes = pd.read_csv(path), MINUTES[path.stem]
    day, row = np.divmod(np.arange(len(log)), 1440 // minutes)
    log["time"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(2 * 1440 * day + minutes * row, "min")
    return [rows for _, rows in log.groupby(day)]


def settings(columns: list[str]) -> dict[str, dict[str, Any]]:
    context = ["outdoor_air_temperature", *(name for name in columns if name.endswith("set_point"))]
    running = {"only_when": {"occupancy_mode_indicator": 1}}
    return {"none": {}, "only_when": running, "only_when, context": running | {"context": context}}


def replay(monitor: Monitor, day: pd.DataFrame) -> list[Reading]:
    return list(map(monitor.update, day.to_dict("records")))


def measure(days: list[pd.DataFrame], chosen: dict[str, Any]) -> str:
    healthy = [day for day in days if day["label"].iloc[0] == "normal"]
    faulty = [day for day in days if day["label"].iloc[0] != "normal"]
    learned = len(healthy) // 2
    monitor = Monitor(ignore="label", **chosen).fit(pd.concat(healthy[:learned]))
    caught = sum(any(r.alarm for r in replay(copy.deepcopy(monitor), day)) for day in faulty)
    readings = [reading for day in healthy[learned:] for reading in replay(monitor, day)]
    alarms = sum(event["event"] == "alarm" for reading in readings for event in reading.events)
    running = [reading for reading in readings if reading.state != "off"]
    in_alarm = np.mean([reading.alarm for reading in running])
    unfamiliar = np.mean([reading.cause == "unfamiliar conditions" for reading in running])
    a_day = alarms / (len(healthy) - learned)
    return f"{learned:>8}{a_day:>14.2f}{in_alarm:>10.0%}{unfamiliar:>12.0%}{f'{caught}/{len(faulty)}':>13}"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    print(f"{'log':<16}{'settings':<20}learned  false a day  in alarm  unfamiliar  faulty days")
    for name in MINUTES:
        days = read_days(folder / f"{name}.csv")
        for title, chosen in settings(list(days[0])).items():
            print(f"{name:<16}{title:<19}{measure(days, chosen)}")


if __name__ == "__main__":
    main()
