"""A monitor's bundle at work: the healthy stretch encoded once, and then one reading at a time."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.identity import Notice
from fewtab.model.bundle import Bundle, Model, open_bundle
from fewtab.monitor.stretch import CHANGE_REACH, Stretch

SHIPPED = "monitor"
NEXT = "next_"  # an output with this prefix is the input of the rest of its name at the next reading
RECENT = "recent"  # the memory that is a running average of the readings


def monitor_bundle(model: Model) -> Bundle:
    """A few-shot bundle that detects anomalies holds no monitor, so the shipped one stands in for it."""
    bundle = open_bundle(model or SHIPPED)
    if bundle.offers("detect"):
        warnings.warn(
            f"'{model}' is a few-shot model, so the shipped '{SHIPPED}' watches in its place.", Notice, 3
        )
        return open_bundle(SHIPPED)
    bundle.require("monitor")
    return bundle


class Stepper:
    """After `read`, `findings` (I, K) and `overall` (K,) hold the network's outputs. See findings.py."""

    def __init__(self, bundle: Bundle, stretch: Stretch) -> None:
        self.stretch, predictor, columns = stretch, bundle.predictor, len(stretch.centre)
        self._state = state = bundle.encoder.run(stretch.support())
        self.spread: Floats = state["spread"][:, 0] * stretch.spread  # what nothing explains, in raw units
        self._x, self._step, self._known = inputs = np.ones((3, columns), np.float32)
        tensors = state | dict(zip(("x", "x_step", "x_known"), inputs[..., None], strict=True))
        shapes = predictor.run(tensors)
        names = [name.removeprefix(NEXT) for name in shapes if name.startswith(NEXT)]
        self._memories = [{name: state[name].copy() for name in names} for _ in range(2)]
        outputs = {name: shapes[name] for name in ("findings", "overall", "deviation")}
        self.findings, self.overall, self._deviation = outputs.values()
        self._runs = [
            predictor.bind(tensors | old, outputs | {NEXT + name: new[name] for name in names})
            for old, new in (self._memories, self._memories[::-1])
        ]
        self._turn, self._had_gaps, self._follows_a_break = 0, False, False
        self._z: Floats = np.zeros(columns)
        self._previous: Floats = np.full(columns, np.nan)

    def read(self, x: Floats) -> None:
        z = self.stretch.standardise(x)
        step = z - self._previous
        self._previous = self._z = z
        if math.isnan(step.dot(step)):
            self._known[:], self._had_gaps = z == z, True
            self._z, step = self.stretch.complete(z[None])[0], np.nan_to_num(step)
            if self._follows_a_break:
                recent = self._memories[self._turn][RECENT][:, 0]  # a smooth sensor may have moved on
                recent += (self._z.clip(-CHANGE_REACH, CHANGE_REACH) - recent) * (1 - self.stretch.roughness)
                self._follows_a_break = False
        elif self._had_gaps:
            self._known[:], self._had_gaps = 1, False
        self._x[:], self._step[:] = self._z, step
        self._runs[self._turn]()
        self._turn ^= 1

    def expected(self) -> Floats:
        """What each column should have read last, in raw units."""
        expected: Floats = (self._z - self._deviation) * self.stretch.spread + self.stretch.centre
        return expected

    def off_by(self, column: int) -> float:
        """How far the last reading was from that, in the column's unexplained spreads."""
        return abs(float(self._deviation.item(column) / self._state["spread"].item(column)))

    def interrupt(self) -> None:
        """The next reading does not follow on from the last."""
        self._previous, self._follows_a_break = np.full(len(self._x), np.nan), True

    def forget(self) -> None:
        """Go back to the memory that the healthy stretch left."""
        self.restore(self._state | {"previous": self._previous})
        self.interrupt()

    def memory(self) -> dict[str, Array]:
        return {"previous": self._previous, **self._memories[self._turn]}

    def restore(self, memory: Mapping[str, Any]) -> None:
        self._previous = memory["previous"].copy()
        for name, values in self._memories[self._turn].items():
            values[:] = memory[name]
