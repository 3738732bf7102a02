"""A frozen monitor's verdicts: `Judge.read` and `Reporter.report`, without their branches and events."""

import copy
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from fewtab import Monitor
from fewtab.monitor import allowance, certain, judge, reporter
from fewtab.monitor.findings import SIZE, TROUBLE, URGENT
from fewtab_export.freezing.memory import Memory
from fewtab_export.freezing.network import Network

NOBODY = -1.0  # is blamed
KINDS = ("alarm", "drift")


class Finding(NamedTuple):
    """`blamed` is an attribute."""

    score: Any
    is_urgent: Any
    blamed: Any
    may_have_settled: Any


def no_trouble() -> dict[str, Any]:
    """The memory of a monitor in which no alarm or drift is under way."""
    fields = asdict(reporter.Debounce()) | {"blamed": NOBODY}
    return {f"{kind} {field}": value for kind in KINDS for field, value in fields.items()}


class Verdicts:
    def __init__(self, monitor: Monitor, network: Network) -> None:
        assert monitor.judge is not None
        self._judge, self._network = monitor.judge, network
        self._tolerance, self._drift_limit = float(monitor.tolerance), float(monitor.drift_limit)
        sensors = len(self._judge.watched)
        self.first = no_trouble() | vars(self._judge.allowance)
        self.first |= {"turn": 0, "far_run": 0, "absent_for": np.zeros(sensors)}
        self.first["excess"] = np.ones((len(network.modes), sensors))

    def find(self, memory: Memory, x: Any, known: Any) -> Finding:
        """The network's finding, unless a sensor is far outside all that was learned."""
        found, watched = self._weigh(memory), self._judge.watched
        known, limit = known[watched], self._drift_limit * self._tolerance
        absent_for = memory["absent_for"] = np.where(known, 0, memory["absent_for"] + 1)
        missing = (absent_for > self._judge.absences.longest) | (absent_for.min() >= certain.BLIND)
        bounds = [certain.Bounds(mode, self._judge.schema, limit) for mode in self._network.modes]
        now = np.stack([each.excess(x, watched) for each in bounds]).astype(np.float32)
        memory["excess"] = np.where(known, now, np.where(missing, 1, memory["excess"]))
        excess = self._network.current(memory["excess"][at] for at in range(len(bounds)))
        most = excess.max()
        run = memory["far_run"] = np.where(most > 1, memory["far_run"] + ((excess > 1) & known).any(), 0)
        is_far = (run >= certain.FAR_READINGS) | (most > certain.VERY_FAR)
        score = np.where(is_far, most * (1 + self._drift_limit / judge.SPREADS_PER_POINT), 0)
        blamed = np.where(is_far, np.asarray(watched, like=x)[excess.argmax()], found.blamed)
        return Finding(
            np.maximum(found.score, score), found.is_urgent | is_far, blamed, found.may_have_settled
        )

    def _weigh(self, memory: Memory) -> Finding:
        network, margins = self._network, self._allowance(memory)
        trouble, sizes = network.findings[:, TROUBLE], network.findings[:, SIZE]
        steadiness = network.current(mode.baseline.steadiness.astype(np.float32) for mode in network.modes)
        gain = steadiness * np.interp(sizes, judge.PLAIN_SIZE, judge.PLAIN_GAIN)
        gain = np.where(network.overall[TROUBLE] > -judge.PLAIN_GAIN[-1], gain, 0)
        is_calm = _suspicion(network.overall[TROUBLE] + gain.max()) <= judge.HOLD * min(self._tolerance, 1)
        each, worn = trouble + gain - margins.for_alarm(), trouble - margins.for_drift()
        odds = np.logaddexp.reduce(each)
        each = np.where(odds > 0, each, worn)
        named = each >= np.minimum(each.max() - judge.NEAR_THE_WORST, judge.LIKELY)
        worst = np.where(named, sizes + np.minimum(each - judge.LIKELY, 0), -np.inf).argmax()
        in_alarm, in_drift, above = memory["alarm on"], memory["drift on"], judge.URGENT_ABOVE
        needed = np.where(in_drift, np.float32(above["drift"]), above[None])
        urgency = np.where(named, network.findings[:, URGENT], -np.inf).max()
        settled = ~is_calm & (margins.doubt[worst] > allowance.MOST_FOR_DRIFT)
        may_drift = ~in_alarm & (in_drift | settled)
        is_urgent = (urgency > np.where(in_alarm, above["alarm"], needed)) & ~(may_drift & (odds <= 0))
        final: Any = np.where(is_urgent, odds, np.logaddexp.reduce(worn))
        size = np.maximum(np.expm1(sizes[worst].clip(0, 30)), network.off_by[worst] - judge.BY_CHANCE)
        score = _suspicion(final) + (final / judge.SURE).clip(0, 1) * (0.1 + size / judge.SPREADS_PER_POINT)
        return Finding(
            np.where(is_calm, _suspicion(odds), score) / self._tolerance, is_urgent & ~is_calm, worst, settled
        )

    def report(self, memory: Memory, found: Finding, breach: Any, blamed: Any) -> dict[str, Any]:
        """`breach` is the limits' score, or 0. `blamed` is the column to blame in trouble."""
        was_alarm, was_drift = memory["alarm on"], memory["drift on"]
        is_certain, score = was_alarm | (breach > 0), np.maximum(found.score, breach)
        usual = np.where(memory["drift usual"] > 0, memory["drift usual"], found.score)
        pace = np.minimum(memory["drift troubled"] + 1, reporter.SETTLING)
        memory.change(
            ~is_certain, {"drift usual": np.where(was_drift, usual + (found.score - usual) / pace, 0)}
        )
        leap = np.where(found.may_have_settled, np.float32(reporter.LEAP), reporter.SUDDEN)
        is_old = was_drift & (memory["drift troubled"] > reporter.SETTLING)
        is_sudden = is_old & (found.score > leap * np.maximum(usual, reporter.AT_ONCE))
        memory.update(_debounced(memory, "alarm", score * (is_certain | found.is_urgent | is_sudden), blamed))
        alarm = memory["alarm on"]
        for_drift = np.where(was_alarm & found.may_have_settled, reporter.AT_ONCE, found.score)
        memory.change(~alarm, _debounced(memory, "drift", for_drift, blamed))
        drift = memory["drift on"]
        memory.change(~alarm & drift & (memory["drift quiet"] == 0), {"drift pause": reporter.DRIFT_HOLD})
        self._adapt(memory, alarm | drift, np.where(alarm, ~was_alarm, drift & ~was_drift))
        blamed = np.where(alarm, memory["alarm blamed"], np.where(drift, memory["drift blamed"], NOBODY))
        return {"alarm": alarm, "score": score, "blamed": blamed}

    def _adapt(self, memory: Memory, in_trouble: Any, has_begun: Any) -> None:
        """`Judge.accept` and `Judge.reject`, as far as they move the allowance."""
        findings, is_due = self._network.findings, memory["turn"] == 0
        at_onset, in_health = self._allowance(memory), self._allowance(memory)
        at_onset.note_onset()
        in_health.note_health(findings)
        memory.change(has_begun, vars(at_onset))
        memory.change(is_due & ~in_trouble, vars(in_health))
        smoothness = self._network.current(
            m.baseline.smoothness.astype(np.float32) for m in self._network.modes
        )
        troubled = self._allowance(memory)
        troubled.note_trouble(findings, smoothness)
        memory.change(is_due & in_trouble, {"doubt": troubled.doubt})

    def _allowance(self, memory: Memory) -> Any:
        margins = copy.copy(self._judge.allowance)
        vars(margins).update({name: memory[name] for name in vars(margins)})
        return margins


def _suspicion(odds: Any) -> Any:
    return np.exp(np.minimum(odds, 0) / judge.ODDS_PER_FOLD)


def _debounced(memory: Memory, kind: str, score: Any, blamed: Any) -> dict[str, Any]:
    """`Reporter._is_on` and `Debounce.step`."""
    fields = ("on", "troubled", "quiet", "pause", "warned", "blamed")
    on, troubled, quiet, pause, warned, before = (memory[f"{kind} {field}"] for field in fields)
    evidence = np.where(on, score > judge.HOLD, (score >= reporter.AT_ONCE) | ((score > 1) & warned))
    begins, is_recent = evidence & ~on, quiet < reporter.RELAPSE
    pause = np.where(begins, (quiet + reporter.MOST_HOLD) * is_recent, pause)
    troubled = np.where(begins, 0, troubled) + evidence
    quiet = np.where(evidence, 0, quiet + (on | is_recent))
    hold = np.minimum(reporter.LEAST_HOLD + reporter.HOLD_SHARE * troubled, reporter.MOST_HOLD)
    on = evidence | (on & (quiet <= np.maximum(hold, pause)))
    values = on, troubled, quiet, pause, score > 1, np.where(evidence, blamed, before)
    return {f"{kind} {field}": value for field, value in zip(fields, values, strict=True)}
