"""The episodes that a monitor is trained on: a healthy stretch, and then a stream with faults in it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from fewtab.arrays import Bools, Floats
from fewtab.errors import InputError
from fewtab.monitor.stretch import Stretch
from fewtab_train.machines.drivers import between, lagged, wander
from fewtab_train.machines.faults import Faults
from fewtab_train.machines.healthy import Machine, housekeeping, measured
from fewtab_train.networks.monitor import MonitorNetwork, Stream, observe
from fewtab_train.networks.monitor.channels import Healthy
from fewtab_train.table import Table

LEARNED = (10, 200), (200, 3000), (3000, 12_000)  # rows of a short, a usual and a long healthy stretch
REVISITS = (0, 23, 59, 127)  # a machine is trained on again so many steps later, since drawing it is slow
VALIDATION_DRAWS = 60
STRIDES = (1, 2, 3, 4, 6, 8, 10, 14, 20, 36)  # readings from one that is judged to the next
_SHORT_GAP = 30  # readings
_FINER = 0.4  # times the share `altered`: logs that are interpolated
_AFTERMATH = 50  # readings after a recorded fault that count as neither healthy nor faulty


@dataclass(frozen=True)
class StreamMix:
    """The [episodes] table of a monitor's recipe."""

    generated: float = 0.65  # the share of generated machines; all are, when there is no log
    switching: float = 0.12  # the share of those that switch on and off, and have few sensors and a long past
    altered: float = 0.5  # the share of logs whose sensors are mixed, slowed or run backwards
    written_faults: float = 0.85  # the share of streams that get faults written into them
    max_rows: int = 12_000  # of a healthy stretch
    max_attributes: int = 56
    looks: int = 144  # the readings of a stream that are judged, evenly spaced
    machines: int = 4  # new ones at each step


class Episode(NamedTuple):
    """Sensors (I, rows). `recorded` (T,) is 1 in a log's own faults, and NaN where nothing is known."""

    faults: Faults
    values: Floats
    sensors: Bools
    recorded: Floats


class Streams:
    """Every choice comes from the generator that `draw` is given. Each family is drawn as often."""

    def __init__(self, logs: Sequence[Table], mix: StreamMix) -> None:
        for log in logs:
            if len(log.values) < 2 * mix.looks:
                raise InputError(
                    f"{log.name} gives {len(log.values)} rows to draw from, and it takes {2 * mix.looks}."
                )
        self._mix = mix
        self._families = [
            [log for log in logs if log.family == name] for name in sorted({log.family for log in logs})
        ]

    def draw(self, rng: Generator) -> list[Stream]:
        return [to_stream(self.episode(rng), self._mix.looks) for _ in range(self._mix.machines)]

    def validation(self, device: torch.device) -> Callable[[MonitorNetwork], float]:
        """The loss on fixed streams."""
        rng = np.random.default_rng([0, 1])
        batches = [[stream.to(device) for stream in self.draw(rng)] for _ in range(VALIDATION_DRAWS)]
        return lambda network: float(np.mean([network.loss(batch).item() for batch in batches]))

    def episode(self, rng: Generator) -> Episode:
        mix = self._mix
        columns = int(between(rng, 1, 13) if rng.random() < 0.86 else between(rng, 13, 57))
        columns = min(columns, mix.max_attributes)
        learned = int(between(rng, *LEARNED[rng.choice(3, p=[0.1, 0.84, 0.06])]))
        learned = min(learned, mix.max_rows, max(40_000 // columns, 500))
        rows = mix.looks * int(rng.choice(STRIDES[: -2 if columns > 20 else -1 if columns > 6 else None]))
        with warnings.catch_warnings(action="ignore"):  # of columns that are empty
            if self._families and rng.random() >= mix.generated:
                family = self._families[rng.integers(len(self._families))]
                if episode := self._recorded(rng, family[rng.integers(len(family))], learned, rows, columns):
                    return episode
            return self._generated(rng, learned, rows, columns)

    def _generated(self, rng: Generator, learned: int, rows: int, columns: int) -> Episode:
        mix, kind = self._mix, ""
        if rng.random() < mix.switching:
            kind, columns = "cycling", min(int(between(rng, 1, 3.5)), columns)
            learned = min(int(between(rng, 1000, 9000)), mix.max_rows)
            rows = mix.looks * int(rng.choice(STRIDES[-4:]))
        machine = Machine(rng, learned + rows, learned, columns, kind)
        faults = Faults(rng, machine.values, learned, self._live(rng, machine.values[:, :learned]), machine)
        extra, sensors = [], [True] * columns
        if machine.has_context:
            for cause in machine.causes[: rng.integers(1, 3)]:
                extra.append(
                    lagged(cause, between(rng, 0.2, 3))
                    + between(rng, 0.005, 0.3) * wander(rng, len(cause), 2)
                )
                sensors.append(False)
        while rng.random() < 0.18:
            extra.append(housekeeping(rng, machine.rows, learned))
            sensors.append(rng.random() < 0.8)
        values = np.vstack(
            [
                faults.values
                if machine.is_tidy and rng.random() < 0.5
                else measured(rng, faults.values, learned),
                *extra,
            ]
        )
        if rng.random() < 0.16:
            gaps = _gaps(rng, *values.shape)
            values[gaps & ~gaps.all(0)] = np.nan
        return Episode(faults, values, np.array(sensors), np.zeros(rows))

    def _recorded(self, rng: Generator, log: Table, learned: int, rows: int, columns: int) -> Episode | None:
        if rng.random() < _FINER * self._mix.altered:
            log = _interpolated(rng, log, learned + rows)
        every = int(rng.choice([1, 1, 1, 2, 3, 6]))
        every = every if len(log.values) > every * (learned + rows) else 1
        total = len(log.values) // every
        learned = min(learned, total // 2)
        rows = min(rows, total - learned)
        start = int(rng.integers(total - learned - rows + 1)) * every
        span = slice(start, start + (learned + rows) * every)
        chosen = rng.permutation(log.values.shape[1])[:columns]
        values = log.values[span, chosen].T.reshape(len(chosen), -1, every)
        values = values.mean(2) if rng.random() < 0.5 else values[..., 0].copy()
        assert log.faulty is not None
        faulty = np.asarray(log.faulty[span].reshape(-1, every).any(1))
        if rng.random() < self._mix.altered:
            values = _altered(rng, values)
            values, faulty = (values[:, ::-1], faulty[::-1]) if rng.random() < 0.4 else (values, faulty)
        values = values * rng.choice([-1, 1], (len(chosen), 1))
        values[:, :learned][:, faulty[:learned]] = np.nan
        too_few = np.isfinite(values[:, learned:]).any(0).sum() < self._mix.looks
        if too_few or np.isfinite(values[:, :learned]).sum(1).min() < max(learned // 4, 5):
            return None
        near = maximum_filter1d(faulty, _AFTERMATH, origin=_AFTERMATH // 2 - 5)
        shown = len(chosen) >= 0.6 * log.values.shape[1]  # or the sensors at fault may have been left out
        recorded = np.where(faulty & shown, 1, np.where(near, np.nan, 0))[learned:]
        faults = Faults(rng, values, learned, self._live(rng, values[:, :learned]), None)
        return Episode(faults, faults.values, np.ones(len(chosen), bool), recorded)

    def _live(self, rng: Generator, before: Floats) -> np.ndarray:
        moving = np.count_nonzero(np.abs(np.diff(before)) > 0, axis=1) > before.shape[1] / 50
        return np.flatnonzero(moving & (rng.random() < self._mix.written_faults))


def _interpolated(rng: Generator, log: Table, rows: int) -> Table:
    """Some of a log at a finer pace, joined by straight lines as a historian joins its samples."""
    times = np.arange(rows) / between(rng, 2, 16)
    times = times[times < len(log.values) - 1]
    times += rng.uniform(0, len(log.values) - 1 - times[-1])
    before, share = times.astype(np.intp), times[:, None] % 1
    values = log.values[before] + share * (log.values[before + 1] - log.values[before])
    assert log.faulty is not None
    return replace(log, values=values, faulty=log.faulty[before] | log.faulty[before + 1])


def _altered(rng: Generator, values: Floats) -> Floats:
    """Other sensors that the same machine might have had."""
    z = (values - np.nanmean(values, 1, keepdims=True)) / (np.nanstd(values, 1, keepdims=True) + 1e-12)
    altered: Floats = z.copy()
    for sensor in np.flatnonzero((rng.random(len(z)) < 0.5) & (np.nanstd(z, 1) > 0)):
        mixed = z[sensor] + rng.normal(0, 0.6) * z[rng.integers(len(z))] * (rng.random() < 0.5)
        slowed = lagged(np.nan_to_num(mixed), between(rng, 1, 20) if rng.random() < 0.4 else 1)
        noise = between(rng, 0.005, 0.5) * slowed.std() * wander(rng, len(slowed), between(rng, 0.3, 5))
        altered[sensor] = np.where(np.isnan(mixed), np.nan, slowed + noise * (rng.random() < 0.6))
    return altered


def _gaps(rng: Generator, columns: int, rows: int) -> Bools:
    gaps = rng.random((columns, rows)) < between(rng, 0.002, 0.5) * (rng.random((columns, 1)) < 0.5)
    if rng.random() < 0.5:  # some sensors are logged at a slower pace
        gaps = (np.arange(rows) % int(between(rng, 2, 20)) > 0) & (rng.random((columns, 1)) < 0.5)
    start = int(rng.integers(rows // 2, rows))
    gaps[rng.integers(columns), start : start + int(between(rng, 10, 1000))] = True
    return gaps


def _as_last_seen(trouble: Floats, known: Bools) -> Floats:
    """In a short gap a sensor is as it was last seen. Where that is no longer true, it is not scored."""
    rows = np.arange(known.shape[1])
    last = np.maximum.accumulate(rows * known, 1)
    seen = np.where(rows - last < _SHORT_GAP, np.take_along_axis(trouble, last, 1), 0)
    return np.where(seen == trouble, trouble, np.nan)


@torch.no_grad()
def to_stream(episode: Episode, looks: int) -> Stream:
    """What the network sees of an episode, and should say."""
    faults, truth, learned = episode.faults, episode.faults.truth, episode.faults.learned
    stretch = Stretch(episode.values[:, :learned].T, episode.sensors)
    judged = np.flatnonzero(np.isfinite(episode.values[:, learned:]).any(0))
    stride = max(len(judged) // looks, 1)
    judged = judged[: looks * stride]
    readings = stretch.readings(episode.values[:, learned:].T)
    x, step, is_known = (torch.from_numpy(cells[: len(judged)]) for cells in readings.values())
    healthy = Healthy(**{name: torch.from_numpy(cells) for name, cells in stretch.support().items()})
    state, features, residuals = observe(healthy, x, step, is_known, stride)

    at, count = judged[stride - 1 :: stride], len(truth.trouble)
    known = np.isfinite(episode.values[:count, learned:][:, at])
    unit = (stretch.spread * state["spread"][:, 0].numpy())[:count, None]
    effect = np.nan_to_num(faults.stream - faults.healthy[:, learned:]) / unit
    size = np.log1p(np.sqrt(uniform_filter1d(effect.clip(-1e4, 1e4) ** 2, 15, origin=7).clip(0)))
    trouble = _as_last_seen(truth.trouble, np.isfinite(episode.values[:count, learned:]))[:, at]
    recorded = episode.recorded[at]
    machine = np.where((trouble == 1).any(0), 1, np.where(recorded == 0, trouble.max(0), recorded))
    blamed = np.array([np.where((trouble == 1) | (recorded == 0), trouble, np.nan), truth.urgent[:, at]])
    details = np.where(
        known,
        [size[:, at], np.log(truth.age[:, at]), truth.cause[:, at], effect[:, at].clip(-1e5, 1e5)],
        np.nan,
    )
    others = ((0, 0), (0, len(episode.sensors) - count), (0, 0))
    parts = (
        np.c_[machine, truth.weight[at]],
        np.pad(blamed, others).T,
        np.pad(details, others, constant_values=np.nan).T,
    )
    labels = [torch.from_numpy(np.ascontiguousarray(part, np.float32)) for part in parts]
    return Stream(state["facts"], healthy.sensors, features, residuals / state["spread"], stride, *labels)
