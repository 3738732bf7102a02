"""`fewtab demo --http`: generated pumps, piped into the real `fewtab watch`."""

import itertools
import os
import threading
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import numpy as np

from fewtab.arrays import Array
from fewtab.cli import demo_data
from fewtab.cli.watch import watch
from fewtab.console import tell

PUMPS = ("boiler feed", "coolant", "cooling tower", "dosing", "transfer", "washdown")
WORN, CLOGGED = "coolant", "transfer"
PAST, AT_A_TIME = 1000, 5000  # readings of each pump: from before the start, and generated together
WEAR_FROM, WEAR_READINGS, WEAR = 550, 2000, 1.0  # the vibration rises steadily by this much
CLOG_FROM, CLOG_READINGS, CLOG_EVERY = PAST + 15, 120, 600


def run_plant(address: str) -> None:
    tell(
        f"Six generated pumps send a reading each second. The bearing of '{WORN}' is wearing, "
        f"and '{CLOGGED}' will clog in {CLOG_FROM - PAST} seconds. Ctrl-C ends the demo."
    )
    reading, writing = os.pipe()
    threading.Thread(target=_send_readings, args=[writing], daemon=True).start()
    with TemporaryDirectory() as folder, os.fdopen(reading):
        arguments = [f"/dev/fd/{reading}", "--by", "machine", "--state", f"{folder}/demo", "--http", address]
        watch.main([*arguments, "--silence", "1m"], standalone_mode=False)


def _send_readings(pipe: int) -> None:
    start = int(time.time()) - PAST
    with suppress(BrokenPipeError), os.fdopen(pipe, "w") as output:
        for first in itertools.count(0, AT_A_TIME):
            logs = {name: _log(name, first) for name in PUMPS}
            if not first:
                print("machine", "time", *logs[WORN], sep=",", file=output)
            for row, second in enumerate(range(start + first, start + first + AT_A_TIME)):
                time.sleep(max(second - time.time(), 0))
                for name, log in logs.items():
                    print(name, second, *(cells[row] for cells in log.values()), sep=",", file=output)
                output.flush()


def _log(name: str, first: int) -> dict[str, Array]:
    log, row = demo_data.pump(AT_A_TIME, seed=first + PUMPS.index(name)), first + np.arange(AT_A_TIME)
    if name == WORN:
        log["vibration"] = (log["vibration"] + WEAR * np.clip((row - WEAR_FROM) / WEAR_READINGS, 0, 1)).round(
            2
        )
    if name == CLOGGED:
        is_clogged = (row >= CLOG_FROM) & ((row - CLOG_FROM) % CLOG_EVERY < CLOG_READINGS)
        log["flow"] = (log["flow"] * np.where(is_clogged, 0.88, 1)).round(2)
    return {column: cells for column, cells in log.items() if column != "time"}
