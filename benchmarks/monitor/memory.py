"""Memory, time and the state's size over a million readings, with a fault in every 2,000:

python -m benchmarks.monitor.memory
"""

import gc
import resource
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from benchmarks.monitor.machine import readings
from fewtab import Monitor

SENSORS, SPELL, FAULT, SETTLED = 8, 2000, 150, 100


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000, show_default=True)
def main(rows: int) -> None:
    rng = np.random.default_rng(0)
    monitor, spells = Monitor().fit(readings(400, SENSORS, rng)), rows // SPELL
    print("  readings   peak MB   objects   us each  state, kB  caught  false alarms")
    caught = false_alarms = 0
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, "state")
        for spell in range(1, spells + 1):
            x = readings(SPELL, SENSORS, rng)
            x[:FAULT, spell % SENSORS] += 1
            start = time.process_time()
            alarms = np.array([monitor.update(row).alarm for row in x])
            each = (time.process_time() - start) / SPELL * 1e6
            caught += bool(alarms[:FAULT].any())
            false_alarms += int((np.diff(alarms[FAULT + SETTLED :].astype(int), prepend=0) > 0).sum())
            if not spell % max(spells // 5, 1):
                monitor.save(state)
                gc.collect()
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                size = state.stat().st_size / 1e3
                costs = f"{peak:>10.1f}{sys.getallocatedblocks():>10,}{each:>10.0f}{size:>11.0f}"
                print(f"{spell * SPELL:>10,}{costs}{caught:>8}{false_alarms:>14}")


if __name__ == "__main__":
    main()
