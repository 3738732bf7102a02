"""Freezes a monitor as one step: from a reading and a memory to a verdict and the next memory."""

from typing import Any

import numpy as np

from fewtab import Monitor
from fewtab.monitor.allowance import EVERY
from fewtab_export.freezing import columns
from fewtab_export.freezing.frozen import FreezingError, Frozen
from fewtab_export.freezing.memory import Memory
from fewtab_export.freezing.monitor_trial import held_still, monitor_trial
from fewtab_export.freezing.network import Network
from fewtab_export.freezing.rules import Rules
from fewtab_export.freezing.verdicts import NOBODY, Verdicts, no_trouble
from fewtab_export.tracing import Trace

MOST_COLUMNS = 200  # filling gaps takes a few steps for each, and time by the cube of their number


def freeze_monitor(monitor: Monitor) -> Frozen:
    if monitor.learned is None:
        raise FreezingError("This monitor is still learning. Freeze it once it has learned.")
    schema, trace = monitor.learned.schema, Trace()
    columns.refuse_recordings(schema)
    if len(schema.owners) > MOST_COLUMNS:
        raise FreezingError(
            f"This monitor has {len(schema.owners)} columns, counting each category, and a frozen one takes "
            f"up to {MOST_COLUMNS}. Learn again with fewer, chosen by use= (--use)."
        )
    monitor = held_still(monitor)
    assert monitor.judge is not None
    rules, network = Rules(monitor), Network(trace, monitor.judge.modes)
    verdicts = Verdicts(monitor, network)
    cells = trace.input("x", np.float64, (1, len(rules.columns)))[0]
    memory = Memory(trace, network.first | verdicts.first | {"running": True})
    memory["turn"] = np.where(memory["turn"] < EVERY - 1, memory["turn"] + 1, 0)
    stopped, known = memory.copy(), rules.known(cells)
    if rules.conditions:
        network.interrupt(stopped, np.True_, memory["alarm on"])
    x = columns.attributes(schema, np.where(known, cells, 0)[rules.used])
    owners = rules.used[schema.owners]
    network.read(memory, x, known[owners], memory["alarm on"])
    found = verdicts.find(memory, x, known[owners])
    breach, breached = rules.breach(cells, known)
    blamed: Any = trace.value(owners, np.float32)[found.blamed]
    outputs = verdicts.report(memory, found, breach, np.where(breach > 0, breached, blamed))
    if rules.conditions:
        memory["running"] = stopped["running"] = running = rules.is_running(cells, memory["running"])
        memory.change(~running, stopped | no_trouble())
        idle = {"alarm": False, "score": 0, "blamed": NOBODY}
        outputs = {name: np.where(running, value, idle[name]) for name, value in outputs.items()}
    answers = {name: value.astype(np.float64)[None, None] for name, value in outputs.items()}
    model = trace.model(answers | {"next_memory": memory.packed()})
    return Frozen("Monitor", model, rules.columns, list(answers), {}, monitor_trial(monitor, rules))
