"""What a frozen monitor is checked on: its own healthy rows, with faults, gaps and stops written in."""

import copy

import numpy as np

from fewtab import Monitor
from fewtab.arrays import Floats
from fewtab.monitor.intake import COMPARISONS
from fewtab.names import Names
from fewtab.scaling import Scale
from fewtab_export.freezing import columns
from fewtab_export.freezing.frozen import Trial
from fewtab_export.freezing.rules import Rules
from fewtab_export.freezing.verdicts import NOBODY

PART = 40  # readings
MARGIN, SPARED = 0.02, 0.02  # of the score; of the readings


def held_still(monitor: Monitor) -> Monitor:
    """A copy that learns no more rows, and is as a frozen monitor is at its start."""
    still = copy.deepcopy(monitor)
    judge, still.state, still.journal.rows = still.judge, "normal", 0
    assert judge is not None
    for mode in judge.modes.all.values():
        vars(mode)["learn"] = lambda x: None
        mode.stepper.forget()
    judge.modes.select(judge.modes.id)
    judge.far_run, judge.seen[:], judge.absences.runs[:], judge.allowance.doubt[:] = 0, np.nan, 0, 0
    still.journal.open.clear()
    still.reporter.clear()
    return still


def _answers(monitor: Monitor, rules: Rules, rows: Floats) -> Floats:
    """What a frozen monitor should answer to these rows."""
    still, names, answers = held_still(monitor), [column.name for column in rules.columns], []
    assert still.learned is not None
    for row in columns.table(still.learned.schema, rules.columns, rows):
        reading = still.update(row)
        blamed = Names(names).find(reading.sensors[0]) if still.reporter.trouble else NOBODY
        answers.append((reading.alarm, reading.score, blamed))
    return np.array(answers, np.float64)


def monitor_trial(monitor: Monitor, rules: Rules) -> Trial:
    rows = _readings(monitor, rules)
    answers = _answers(monitor, rules, rows)
    return Trial(rows, answers, MARGIN * (0.1 + answers) * [0, 1, 0], SPARED)


def _readings(monitor: Monitor, rules: Rules) -> Floats:
    assert monitor.learned is not None and monitor.judge is not None
    schema, rng = monitor.learned.schema, np.random.default_rng(0)
    learned, *taught = (mode.rows for mode in monitor.judge.modes.all.values())
    learned = learned[~np.isnan(learned).all(1)]
    parts = [learned[np.arange(10 * PART) % len(learned)], *(rows[-PART:] for rows in taught)]
    healthy = columns.positions(schema, np.vstack(parts))
    rows = np.full((len(healthy), len(rules.columns)), np.nan)
    rows[:, rules.used] = healthy
    scale, part = Scale(rows), [slice(at * PART, (at + 1) * PART) for at in range(10)]
    numbers = [at for at in rules.used[monitor.learned.is_sensor] if rules.columns[at].kind == "number"]
    for when, size in ((1, 4), (3, np.linspace(0, -6, PART)), (5, 300)) if numbers else ():
        at = rng.choice(numbers)
        rows[part[when], at] += size * scale.spread[at]
    rows[part[4]][rng.random(rows[part[4]].shape) < 0.3] = np.nan
    rows[part[7]][:5] = np.nan
    for at, ends in rules.limits.items():
        rows[part[8]][rng.integers(PART, size=2), at] = np.nan_to_num(
            np.add(ends, [-1, 1]), posinf=0, neginf=0
        )
    for at, (sign, wanted) in rules.conditions.items():
        other = [columns.OTHER] if rules.columns[at].categories else [wanted - 1, wanted + 1]
        *_, rows[:, at] = stopped, *_ = sorted([wanted, *other], key=lambda v: COMPARISONS[sign](v, wanted))
        rows[part[5]][-10:, at] = stopped
    return rows
