"""A frozen monitor's network: `Modes.follow` and `Stepper.read`, without their branches."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fewtab.monitor.modes import FITS, SWITCH, Modes
from fewtab.monitor.stepper import NEXT, RECENT
from fewtab.monitor.stretch import CHANGE_REACH, REACH, Stretch
from fewtab_export.freezing.frozen import FreezingError
from fewtab_export.freezing.memory import Memory
from fewtab_export.tracing import Trace


class Network:
    """After `read`, `findings` and `overall` are the network's, and `off_by` is `Stepper.off_by`."""

    def __init__(self, trace: Trace, modes: Modes) -> None:
        self._trace, self._predictor, self.modes = trace, modes.bundle.predictor, list(modes.all.values())
        self._states = [modes.bundle.encoder.run(mode.stepper.stretch.support()) for mode in self.modes]
        if len({tuple(tensor.shape for tensor in state.values()) for state in self._states}) > 1:
            raise FreezingError(
                "This monitor has taught modes, and learned too few rows to freeze them alike. "
                "Let it learn from 100 rows or more, and teach them again."
            )
        self._remembered = [name.removeprefix(NEXT) for name in self._predictor.outputs if NEXT in name]
        self._mode: Any = list(modes.all).index(modes.id)
        columns = len(modes.current.stepper.spread)
        self.first = {name: self._states[self._mode][name] for name in self._remembered} | {
            "previous": np.zeros(columns),
            "was_known": np.zeros(columns, bool),
            "follows_a_break": True,
        }
        if len(self.modes) > 1:
            self.first |= {"mode": self._mode, "leads": np.zeros(len(self.modes))}

    def current(self, values: Iterable[Any]) -> Any:
        """Of one value for each mode, that of the machine's mode."""
        first, *others = values
        return self._trace.value(np.stack([first, *others]))[self._mode] if others else first

    def interrupt(self, memory: Memory, when: Any, forgets: Any) -> None:
        memory.change(when, {"was_known": False, "follows_a_break": True})
        memory.change(forgets, {name: self._state(name) for name in self._remembered})

    def read(self, memory: Memory, x: Any, known: Any, in_alarm: Any) -> None:
        if len(self.modes) > 1:
            self._follow(memory, x, known, in_alarm)
        stretches = [mode.stepper.stretch for mode in self.modes]
        covariance = self.current(map(_covariance, stretches))
        z = _filled(self.current(each.standardise(x) for each in stretches), known, covariance)
        z = z.astype(np.float32)
        recent, pace = memory[RECENT], self.current((1 - s.roughness).astype(np.float32) for s in stretches)
        moved = recent + (z.clip(-CHANGE_REACH, CHANGE_REACH)[:, None] - recent) * pace[:, None]
        memory.change(memory["follows_a_break"], {RECENT: moved})
        step = np.where(known & memory["was_known"], z - memory["previous"], 0)
        reading = {"x": z[:, None], "x_step": step[:, None], "x_known": known.astype(np.float32)[:, None]}
        state = {name: self._state(name) for name in self._states[0]}
        outputs = self._trace.run(self._predictor, state | memory | reading)
        memory.update({name: outputs[NEXT + name] for name in self._remembered})
        memory.update(previous=z, was_known=known, follows_a_break=np.False_)
        self.findings, self.overall = outputs["findings"], outputs["overall"]
        self.off_by = abs(outputs["deviation"] / state["spread"][:, 0])

    def _state(self, name: str) -> Any:
        return self.current(state[name] for state in self._states)

    def _follow(self, memory: Memory, x: Any, known: Any, in_alarm: Any) -> None:
        baselines = [mode.baseline for mode in self.modes]
        stretches: Sequence[Stretch] = [baseline.stretch for baseline in baselines]
        covariances = np.stack(list(map(_covariance, stretches)))
        z = _filled(np.stack([each.standardise(x) for each in stretches]), known, covariances)
        precisions, volumes = map(np.array, zip(*(baseline._density for baseline in baselines), strict=True))
        misfits = np.vecdot((z[:, None] @ precisions)[:, 0], z) / 2 + volumes
        rival = misfits[memory["mode"].astype(np.int64)]
        fitting = np.array([baseline.usual_misfit + FITS for baseline in baselines])
        leads = np.maximum(
            memory["leads"] + np.where(in_alarm, np.minimum(rival, fitting), rival) - misfits, 0
        )
        switches = leads.max() > SWITCH
        self._mode = np.where(switches, leads.argmax(), memory["mode"].astype(np.int64))
        memory.update(mode=self._mode, leads=np.where(switches, 0, leads))
        self.interrupt(memory, switches, switches)


def _covariance(stretch: Stretch) -> Any:
    return np.linalg.inv(stretch.linear.precision)


def _filled(z: Any, known: Any, covariance: Any) -> Any:
    """`Stretch.complete` for rows (..., I). A graph cannot solve, so the known cells are taken in turn.

    Given the cells so far, `rest` holds the covariance, and in its last row the mean less z.
    """
    z = np.where(known, z, 0)
    rest, weights = np.concatenate([covariance, -z[..., None, :]], -2), known.astype(np.float64)
    for at in range(z.shape[-1]):
        own = slice(at, at + 1)
        row = rest[..., own, :]
        rest = rest - rest[..., own] * (row * (weights[own] / row[..., own]))
    return np.where(known, z, rest[..., -1, :].clip(-REACH, REACH))
