"""Faults, written into a healthy stream: of single sensors, of several, and of a machine's hidden drivers."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from fewtab.arrays import Floats, Indices
from fewtab.monitor.findings import CAUSES
from fewtab_train.machines.drivers import between, lagged, wander
from fewtab_train.machines.healthy import Machine

SHIFT, RELATION, NOISE, STUCK, WEAR, CYCLE = map(CAUSES.index, CAUSES)
KINDS = {
    "shift": 5,
    "ramp": 4,
    "noise": 2.2,
    "stuck": 2,
    "gain": 1,
    "swing": 1.5,
    "spikes": 1,
    "wear": 3,
    "adrift": 1.5,
}
WORN = 7.0, 12.0  # in standard deviations: wear may be an alarm from the first, and must be from the second
FORESIGHT = 300  # wear that will pass the second within so many readings is an alarm from half of the first
HASTE, HASTE_READINGS = 2.0, 12  # a fault's first readings weigh so much more, since delay costs
SEEN = 7.0  # standard errors that a fault must have added up to before an alarm is asked for
ROOM = 5.0  # a gradual fault is up to so much larger in a sensor that wandered, or it would pass for that
RETURNING = 0.15  # the share of faults that come back
USUAL_LENGTH = 150  # a longer fault's readings each weigh less


@dataclass
class Truth:
    """Of a stream's sensors (I, T). NaN is not scored."""

    trouble: Floats
    urgent: Floats
    cause: Floats
    age: Floats
    weight: Floats  # (T,)

    @classmethod
    def healthy(cls, sensors: int, rows: int) -> "Truth":
        urgent, cause, age = np.full((3, sensors, rows), np.nan)
        return cls(np.zeros((sensors, rows)), urgent, cause, age, np.ones(rows))

    def mark(self, sensor: int, span: slice, cause: int, strength: Floats, aftermath: int = 4) -> None:
        """`strength` is 0 to 1 over the span. Readings below a quarter could be called either way."""
        self.trouble[sensor, span] = np.where(
            (strength >= 0.25) | (self.trouble[sensor, span] == 1), 1, np.nan
        )
        self.urgent[sensor, span] = 1
        self.cause[sensor, span], self.age[sensor, span] = cause, np.arange(1, len(strength) + 1)
        self.trouble[sensor, span.stop : span.stop + aftermath] = np.nan
        haste = 1 + HASTE * np.exp(-np.arange(len(strength)) / HASTE_READINGS) * (cause != WEAR)
        self.weight[span] = min((USUAL_LENGTH / len(strength)) ** 0.25, 1.5) * haste


class Faults:
    """Alters the sensors (I, rows) after the first `learned`, and keeps the truth for that stream.

    `live` are those that may go wrong. With the `machine` that made them, so may its drivers.
    """

    def __init__(
        self, rng: Generator, values: Floats, learned: int, live: Indices, machine: Machine | None
    ) -> None:
        self.rng, self.learned, self.live, self.machine = rng, learned, live, machine
        self.values, self.healthy = values.copy(), values.copy()
        self.stream, self.before = self.values[:, learned:], values[:, :learned]
        self.spread = np.nanstd(self.before, 1) + 1e-12
        self.truth = Truth.healthy(*self.stream.shape)
        rows = self.stream.shape[1]
        start = 0 if rng.random() < 0.1 else int(0.8 * rows * rng.random() ** 1.5)
        if machine and machine.follows_a_load and rng.random() < 0.45:
            self._change_load(machine)
        while start < rows - 20 and len(live):
            length = rows if rng.random() < 0.2 else int(between(rng, 25, 800))
            end = self._add(slice(start, min(start + length, rows)))
            start = (
                end + int(between(rng, 150, 1500))
                if rng.random() < 0.8
                else int(rng.uniform(start, end)) + 20
            )

    def _change_load(self, machine: Machine) -> None:
        """No fault: a driver goes somewhere new, or varies less or more, and the sensors follow it."""
        rng, causes = self.rng, machine.causes.copy()
        start, is_on = self.learned + int(rng.integers(self.stream.shape[1])), np.zeros(machine.rows)
        is_on[start : start + int(between(rng, 100, 5000))] = 1
        if (driver := int(rng.random() < 0.3 or machine.kind == "cycling")) < len(causes):
            change = rng.choice([-1, 1]) * between(rng, 0.5, 4) + (between(rng, 0.1, 2) - 1) * causes[
                driver
            ] * (rng.random() < 0.4)
            causes[driver] += lagged(is_on, between(rng, 0.5, 200)) * change
            values = machine.sense(causes)
            followers = np.count_nonzero(
                np.abs(values - self.values).max(1) > 0.4 * np.abs(change).max() * self.spread
            )
            if followers >= 3 or machine.has_context:  # fewer could as well be at fault
                machine.causes, self.values[:], self.healthy[:] = causes, values, values

    def _add(self, span: slice) -> int:
        """One fault, in about this span. Gives its end."""
        rng, machine = self.rng, self.machine
        if machine and machine.thermostat:
            if rng.random() < 0.5:
                return self._change_cycle(machine, span)
            if machine.is_switched(sensor := rng.choice(self.live)) and rng.random() < 0.4:
                return self._change_draw(machine, sensor, span)
        kind = str(rng.choice(list(KINDS), p=np.array(list(KINDS.values())) / sum(KINDS.values())))
        bent = [at for at in self.live if machine and machine.is_bent(at)]
        kind = "adrift" if bent and rng.random() < 0.25 else kind
        if kind == "wear":
            span = slice(span.start, self.stream.shape[1])
        elif kind == "spikes" and rng.random() < 0.4:
            span = slice(span.start, span.start + int(rng.integers(1, 5)))
        count = 1 if rng.random() < 0.6 else int(between(rng, 1, max(len(self.live) * 0.6, 2) + 1))
        chosen = rng.choice(self.live, min(count, len(self.live)), replace=False).tolist()
        if kind == "adrift" and bent and rng.random() < 0.75:
            chosen = [rng.choice(bent)]  # which no straight line can see
        size = between(rng, 0.8, 6) if rng.random() < 0.8 else between(rng, 6, 200)
        shape, strength = self._shape(kind, span.stop - span.start)
        if (
            machine
            and not machine.follows_a_load
            and kind in ("shift", "ramp", "swing")
            and rng.random() < 0.4
        ):
            self._disturb(machine, span, min(size, 15) * shape, strength, NOISE if kind == "swing" else SHIFT)
        for sensor in chosen:
            lag = between(rng, 1, 20) if rng.random() < (0.3 if sensor == chosen[0] else 0.7) else 1
            self._spoil(sensor, span, kind, size * rng.uniform(0.6, 1.3), shape, strength, lag)
        rows = self.stream.shape[1]
        returns = int(between(rng, 1, 8)) if kind != "wear" and rng.random() < RETURNING else 0
        while returns and (start := span.stop + int(between(rng, 30, 600))) + len(shape) < rows:
            span, returns = slice(start, start + len(shape)), returns - 1
            for sensor in chosen:
                self._spoil(sensor, span, kind, size * rng.uniform(0.6, 1.3), shape, strength, 1)
        if kind == "wear" and span.stop - span.start > 300 and rng.random() < 0.5:  # the worn part then fails
            start = int(rng.integers(span.start + 150, span.stop - 30))
            late = slice(start, min(start + int(between(rng, 40, 400)), span.stop))
            kind = str(rng.choice(["shift", "shift", "noise"]))
            self._spoil(chosen[0], late, kind, between(rng, 3, 15), *self._shape(kind, late.stop - start), 1)
        return int(span.stop)

    def _shape(self, kind: str, length: int) -> tuple[Floats, Floats]:
        """How a fault of size 1 goes over time, and how far it has got."""
        rng, whole, time = self.rng, np.ones(length), np.arange(1, length + 1)
        if kind in ("ramp", "wear"):
            rise = (
                between(rng, 200, 6000)
                if kind == "wear"
                else min(length * rng.uniform(0.3, 1.3), length, 200)
            )
            strength = np.minimum(time / rise, 1 if kind == "ramp" else 30) ** rng.choice([1, 1, 1, 2])
            return 1.6 * strength, strength
        if kind == "noise":
            return 0.6 * rng.standard_normal(length), whole
        if kind == "swing":
            memory = between(rng, 2, 60)
            return np.sin(time / memory * 2) if rng.random() < 0.3 else wander(rng, length, memory), whole
        if kind == "spikes":
            return 6.0 * ((rng.random(length) < between(rng, 0.04, 0.3)) | (time == 1) | (length < 5)), whole
        if rng.random() < 0.3:
            return whole * np.exp(0.3 * wander(rng, length, between(rng, 5, 200))), whole
        return whole, whole

    def _spoil(
        self, sensor: int, span: slice, kind: str, size: float, shape: Floats, strength: Floats, lag: float
    ) -> None:
        rng, cells, before = self.rng, self.stream[sensor], self.before[sensor]
        if kind == "stuck":
            return self._stick(sensor, span)
        unexplained, residuals = self._unexplained(sensor)
        if kind == "adrift":
            return self._set_adrift(sensor, span, unexplained)
        fine = unexplained < 0.4 * self.spread[sensor] and size < 6 and rng.random() < 0.45
        size *= rng.choice([-1, 1]) * (3.5 * unexplained if fine else self.spread[sensor])
        if kind in ("ramp", "wear", "swing", "gain") or (kind == "shift" and lag > 4):
            room = ROOM if kind == "wear" else ROOM * rng.random()
            size *= 1 + room * _wandering(residuals if fine else before) ** 2
        if kind == "gain":
            shape = (cells[span] - np.nanmin(before)) / (2.5 * self.spread[sensor])
            strength = np.nan_to_num(uniform_filter1d(np.abs(np.nan_to_num(shape)), 9))
        lag = lag if kind in ("shift", "ramp", "gain") else 1
        effect = np.zeros(len(cells) - span.start + 1)
        effect[1 : len(shape) + 1] = np.nan_to_num(size * shape)
        cells[span.start :] += lagged(effect, lag)[1:]
        cause = NOISE if kind in ("noise", "swing", "spikes") else WEAR if kind == "wear" else SHIFT
        aftermath = 3 + (lag > 1) * lag * np.log1p(4 * abs(size) / unexplained)
        evidence = np.cumsum((effect[1 : len(shape) + 1] / unexplained) ** 2)
        strength = lagged(np.r_[0, strength], lag)[1:] * (evidence > SEEN**2)
        self.truth.mark(sensor, span, cause, strength, int(aftermath))
        if kind == "wear":
            worn = np.abs(size * shape)
            visible, far = (
                worn > max(1.5 * unexplained, 0.3 * self.spread[sensor]),
                worn / self.spread[sensor],
            )
            self.truth.trouble[sensor, span] = np.where(visible, 1, np.nan)
            soon = (far > WORN[0] / 2) & (far + FORESIGHT * np.diff(far, prepend=0) > WORN[1])
            is_urgent = (far > WORN[1]) | soon
            self.truth.urgent[sensor, span] = np.where(is_urgent, 1, np.where(far > WORN[0], np.nan, 0))
        elif (
            cause == SHIFT
            and unexplained < 0.5 * self.spread[sensor]
            and abs(size) < 1.3 * self.spread[sensor]
        ):
            self.truth.cause[sensor, span] = RELATION
        return None

    def _unexplained(self, sensor: int) -> tuple[float, Floats]:
        """The spread that a line through the other sensors leaves, and those residuals."""
        z = np.nan_to_num((self.before - np.nanmean(self.before, 1, keepdims=True)) / self.spread[:, None])
        precision = np.linalg.inv(z @ z.T / z.shape[1] + 0.002 * np.eye(len(z)))
        return float(self.spread[sensor] / np.sqrt(precision[sensor, sensor])), precision[sensor] @ z

    def _set_adrift(self, sensor: int, span: slice, unexplained: float) -> None:
        """The sensor reads as it did at another time, and no longer follows the others."""
        cells, machine = self.stream[sensor, span], self.machine
        noise = machine.own_spread(sensor) if machine else unexplained
        if (
            len(self.live) > 1
            and noise < 0.35 * self.spread[sensor]
            and (machine is None or machine.has_partner(sensor))
        ):
            other = np.resize(np.roll(self.before[sensor], self.rng.integers(self.learned)), len(cells))
            evidence = np.nancumsum(((other - cells) / noise) ** 2 - 2)
            cells[:] = other
            self.truth.mark(sensor, span, RELATION, (evidence > SEEN**2).astype(np.float64))

    def _stick(self, sensor: int, span: slice) -> None:
        rng, cells = self.rng, self.stream[sensor, span]
        if np.isnan(cells).all() or np.count_nonzero(np.diff(cells)) < max(len(cells) / 20, 4):
            return
        choices = (
            np.nanquantile(cells, rng.random()),
            cells[0],
            np.nanmin(self.before[sensor]) - between(rng, 0.1, 30) * self.spread[sensor],
        )
        moves = np.cumsum(np.diff(cells, prepend=np.nan) != 0)
        cells[:] = np.nan_to_num(choices[rng.choice(3, p=[0.4, 0.45, 0.15])], nan=choices[0])
        self.truth.mark(sensor, span, STUCK, moves / 16)

    def _disturb(self, machine: Machine, span: slice, effect: Floats, strength: Floats, cause: int) -> None:
        """A steady machine's hidden driver moves, and the sensors follow it as they always do."""
        causes = machine.causes.copy()
        causes[self.rng.integers(len(causes)), self.learned :][span] += self.rng.choice([-1.5, 1.5]) * effect
        change = (machine.sense(causes) - machine.sense(machine.causes))[:, self.learned :]
        self.stream[: len(change)] += change
        for sensor, size in enumerate(np.sqrt((change[:, span] ** 2).mean(1)) / self.spread[: len(change)]):
            if size > 0.3:
                self.truth.mark(sensor, span, cause, strength * (size > 1), 60)

    def _change_cycle(self, machine: Machine, span: slice) -> int:
        """It stops, never rests, or changes its runs or its rests, for the rest of the stream or a while."""
        rng, old = self.rng, machine.thermostat
        assert old is not None
        period, rows = 1 / old.pace.mean(), self.stream.shape[1]
        span = slice(span.start, min(max(span.stop, span.start + int(period * between(rng, 6, 120))), rows))
        where = slice(self.learned + span.start, self.learned + span.stop)
        new, size = old.changed(rng, where, self.learned)
        machine.thermostat, before = new, machine.sense(machine.causes)
        machine.causes[0] += 2 * (new.running() - old.running())
        change = machine.sense(machine.causes) - before
        self.values[: len(change)] += change
        self.healthy[: len(change), where.stop :] += change[:, where.stop :]
        strength = np.arange(1, span.stop - span.start + 1) / (3 * period * (1 + 2 / size**2))
        for sensor, size in enumerate(np.sqrt((change[:, where] ** 2).mean(1)) / self.spread[: len(change)]):
            if size > 0.2:
                self.truth.mark(sensor, span, CYCLE, strength * (size > 0.5), int(4 * period) + 20)
        return int(span.stop)

    def _change_draw(self, machine: Machine, sensor: int, span: slice) -> int:
        """A switched sensor reads more or less than it did while running, and the same at rest."""
        rng, cells, running = self.rng, self.stream[sensor], machine.causes[0] > 0
        before, was_running = self.before[sensor], running[: self.learned]
        if not 0.05 < was_running.mean() < 0.95:
            return int(span.start)
        span = slice(span.start, min(span.stop + int(between(rng, 50, 3000)), len(cells)))
        low, usual, high = np.quantile(before[was_running], [0.15, 0.5, 0.85])
        size = max(between(rng, 0.07, 0.6) * abs(usual - np.median(before[~was_running])), 2 * (high - low))
        running = running[self.learned :][span]
        cells[span] += rng.choice([-1, 1]) * size * running
        self.truth.mark(sensor, span, SHIFT, np.cumsum(running) / 80, 40)
        return int(span.stop)


def _wandering(values: Floats) -> float:
    """The share of the variance that lies between the fifths of a stretch."""
    values = values[np.isfinite(values)]
    means = [part.mean() for part in np.array_split(values, min(5, len(values)))]
    return min(float(np.var(means) / (values.var() + 1e-24)), 1.0)
