"""From a chart's flags to an alarm that does not flicker, names its sensors and knows a taught fault."""

from dataclasses import dataclass

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.monitor.chart import LEVEL, RELATION, ROUGHNESS

LEAST_HOLD, HOLD_SHARE, MOST_HOLD = 4, 0.05, 10  # quiet readings that end an alarm, more after a long one
RELAPSE = 30  # an alarm that returns within this many readings then waits out pauses of that kind
ONSET = 8  # readings that make up the first row of a signature
ALIKE, STILL_ALIKE = 0.88, 0.75  # the cosines of signatures at which a name is given, and kept
FAINT = 3.0  # a kind of channel with this much evidence has half a say in a signature


@dataclass
class Debounce:
    on: bool = False
    troubled: int = 0  # readings with evidence, in this alarm
    quiet: int = RELAPSE  # readings since the last of them
    pause: int = 0

    def step(self, evidence: bool) -> bool:
        if evidence:
            if not self.on:
                self.troubled, self.pause = 0, self.quiet + MOST_HOLD if self.quiet < RELAPSE else 0
            self.on, self.troubled, self.quiet = True, self.troubled + 1, 0
        elif self.on or self.quiet < RELAPSE:
            self.quiet += 1
            hold = max(min(LEAST_HOLD + HOLD_SHARE * self.troubled, MOST_HOLD), self.pause)
            self.on = self.on and self.quiet <= hold
        return self.on


def blame(evidence: Floats, flagged: Bools) -> Indices:
    """The sensors to name, worst first, from each channel's evidence and flag (channel kinds, W).

    A fault in one sensor spoils the prediction of its neighbours too, but never by more than its own.
    """
    size = np.abs(evidence)
    named = flagged.copy()
    named[RELATION] &= size[RELATION] >= 0.8 * (size[RELATION] * flagged[RELATION]).max()
    order = np.argsort(-size.sum(0), kind="stable")
    return order[named[:, order].any(0)]


def cause_of(evidence: Floats, flagged: Bools) -> str:
    """From the worst sensor's channels. Its flags end with whether it is stuck."""
    if flagged[-1]:
        return "stuck"
    if not (flagged[LEVEL] or flagged[RELATION]):
        return "spike or noise"
    within_range = not flagged[LEVEL] and abs(evidence[LEVEL]) < 0.7 * abs(evidence[RELATION])
    return "broken relation" if within_range else "shift"


def direction(evidence: Floats, stuck: Bools, age: int) -> Floats:
    """One reading's part in a signature: which channels are out, and which way, whatever the size."""
    kinds = evidence / (np.linalg.norm(evidence, axis=1, keepdims=True) + FAINT)
    kinds[ROUGHNESS] *= min(age / ONSET, 2)  # every sudden fault begins with a jump, so only later ones tell
    return np.concatenate([_unit(kinds.ravel()), stuck])


def likeness(signature: Floats, taught: Floats) -> float:
    """How alike an alarm so far is to a taught one, as that began or overall."""
    return max(float(_unit(signature[-1]) @ _unit(known)) for known in taught)


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.sqrt(vector @ vector)), 1e-12)
