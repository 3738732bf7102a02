"""A machine's predictors, and the lab values that they have been given while it ran."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from fewtab.errors import InputError
from fewtab.monitor.events import Record
from fewtab.monitor.monitor import Monitor
from fewtab.names import Names
from fewtab.options import COVERAGE
from fewtab.sensors.times import DAY, stamp
from fewtab.service.settings import FIRST_PATIENCE
from fewtab.service.soft.past import Held, Past
from fewtab.service.soft.predictor import Cells, Predictor
from fewtab.service.soft.times import Zone, converted, zone_shown
from fewtab.service.state_file import beside

MOST_SAMPLES = 10_000  # past this, the oldest give way

Sample = dict[str, Any]  # as a LabValue, and once it is paired its reading's cells and the delay


class LabValue(NamedTuple):
    """Without a time, its sample was taken just now. An empty value takes back the one of that time."""

    target: str
    value: str
    time: float | None
    zone: Zone | None


class SoftSensors:
    """The predictors' paths and the lab values are attached to the monitor, and saved with its state.

    A lab value waits until the readings have reached its time. Each outcome is a record with a `result`.
    """

    def __init__(self, monitor: Monitor, state: Path, held: Held | None = None) -> None:
        self._monitor, self.held = monitor, held or Held()
        self.predictors = [Predictor(Path(path)) for path in monitor.attached.get("predictors", ())]
        self._of = {target: predictor for predictor in self.predictors for target in predictor.targets}
        if not self.predictors:
            raise InputError(f"{state} has no predictor to take a lab value. Run `watch` with --predictor.")
        if len(self._of) < sum(len(predictor.targets) for predictor in self.predictors):
            raise InputError("Two predictors have the same target. Give --predictor only one of them.")
        self._past = Past(beside(state, "past"), is_new="lab" not in monitor.attached)
        self.targets = list(self._of)
        self.columns = [column for predictor in self.predictors for column in predictor.columns]
        for sample in self._samples:  # a predictor that was fitted again may need other readings
            predictor = self._of.get(sample["target"])
            needs = predictor and (predictor.delay, predictor.names)
            if needs and "cells" in sample and needs != (sample["delay"], tuple(sample["cells"])):
                del sample["cells"]
        try:
            self._keep(self._samples)
        except InputError:  # or it may have other bounds
            self._keep([each for each in self._samples if not self._objection(each)])

    @property
    def _samples(self) -> list[Sample]:
        samples: list[Sample] = self._monitor.attached.get("lab", [])
        return samples

    def predict(self, cells: Cells, time: float | None, coverage: float) -> list[Record]:
        inputs = [predictor.inputs(cells) for predictor in self.predictors]
        if time is not None:
            held = self.held.fill(time, {name: cell for each in inputs for name, cell in each.items()})
            self._past.add(time, held)
            inputs = [  # as `fewtab predict` has them
                {name: held[name] for name in own} if predictor.holds_values else own
                for predictor, own in zip(self.predictors, inputs, strict=True)
            ]
        return [
            record
            for predictor, own in zip(self.predictors, inputs, strict=True)
            if any(cell is not None for cell in own.values())
            for record in predictor.predict(own, time, coverage)
        ]

    def find_zone(self) -> None:
        """For when the latest reading has just been made. An old one may seem to be of another zone."""
        zone = None if self._past.latest is None else zone_shown(self._past.latest)
        if zone and zone != self._monitor.attached.get("zone"):
            self._monitor.attached["zone"] = zone
            self._keep(self._samples)

    def add(self, values: Iterable[LabValue]) -> list[Record]:
        """A value replaces any other of its target and time."""
        samples, outcomes = {(each["target"], each["time"]): each for each in self._samples}, list[Record]()
        for value in values:
            try:
                sample = self._sample(value)
            except InputError as error:
                outcomes.append(_outcome(value._asdict(), "refused", reason=str(error)))
                continue
            key = sample["target"], sample["time"]
            if sample["value"] is None:
                outcomes += [_outcome(samples.pop(key), "withdrawn")] if key in samples else []
            elif samples.get(key, {}).get("value") != sample["value"]:
                sample = samples.get(key, {}) | sample  # a correction keeps its reading
                if reason := self._objection(sample):
                    outcomes.append(_outcome(sample, "refused", reason=reason))
                else:
                    samples[key] = sample
                    outcomes.append(_outcome(sample, "corrected" if "cells" in sample else "waiting"))
        self._keep(list(samples.values()))
        settled = self.settle()
        done = {(each["target"], each["sampled"]) for each in settled}
        return [each for each in outcomes if (each["target"], each["sampled"]) not in done] + settled

    def settle(self) -> list[Record]:
        """Pair the values whose time the readings have now reached."""
        latest = self._past.latest
        if latest is None or not self._waiting or latest < self._when(self._waiting[0]):
            return []
        due = [sample for sample in self._waiting if self._when(sample) <= latest]
        moments = [self._when(sample) - self._of[sample["target"]].delay for sample in due]
        outcomes = list(map(self._pair, due, moments, self._past.readings(moments)))
        self._keep(
            [sample for sample in self._samples if "cells" in sample or not self._is_due(sample, latest)]
        )
        return outcomes

    def _is_due(self, sample: Sample, latest: float) -> bool:
        return sample["target"] in self._of and self._when(sample) <= latest

    def _when(self, sample: Sample) -> float:
        """Its time as the readings have theirs."""
        return converted(sample["time"], sample["zone"], self._monitor.attached.get("zone"))

    def _pair(self, sample: Sample, moment: float, reading: tuple[float, Cells] | None) -> Record:
        predictor = self._of[sample["target"]]
        time, cells = reading or (-math.inf, {})
        inputs = {name: cells.get(name) for name in predictor.names}
        if moment - time > self._patience or all(cell is None for cell in inputs.values()):
            return _outcome(sample, "refused", reason="No reading is kept from the time that it goes with.")
        if reason := self._objection(sample | {"cells": inputs}):
            return _outcome(sample, "refused", reason=reason)
        if self._is_known(sample | {"cells": inputs}):
            return _outcome(sample, "known")
        if sample["zone"] == "day" and self._monitor.clock.interval < DAY:
            return _outcome(sample, "refused", reason="It has only a date. Add the time of the sample.")
        predicted = predictor.predict(inputs, time, COVERAGE)[predictor.targets.index(sample["target"])]
        sample |= {"cells": inputs, "delay": predictor.delay}
        return _outcome(sample, "taken", reading=stamp(time), predicted=predicted["value"])

    def _objection(self, sample: Sample) -> str | None:
        """Why its predictor cannot learn from a sample that has its reading."""
        predictor = self._of.get(sample["target"])
        try:
            if predictor and "cells" in sample and not self._is_known(sample):
                predictor.fitted_with([(sample["cells"], {sample["target"]: sample["value"]})])
        except InputError as error:
            return str(error)
        return None

    def _is_known(self, sample: Sample) -> bool:
        """Whether the predictor has been fitted again, on a table that has this value."""
        return self._of[sample["target"]].was_fitted_on(sample["cells"], sample["target"], sample["value"])

    def _keep(self, samples: list[Sample]) -> None:
        samples = sorted(samples, key=self._when)[-MOST_SAMPLES:]
        for predictor in self.predictors:
            rows: dict[float, tuple[Cells, dict[str, Any]]] = {}
            for each in samples:
                if "cells" in each and each["target"] in predictor.targets and not self._is_known(each):
                    rows.setdefault(each["time"], (each["cells"], {}))[1][each["target"]] = each["value"]
            predictor.learn(list(rows.values()))
        self._monitor.attached["lab"] = samples
        self._waiting = [each for each in samples if "cells" not in each and each["target"] in self._of]

    def _sample(self, value: LabValue) -> Sample:
        target = self.targets[
            Names(self.targets, "The predictor").position(value.target, "the lab value names")
        ]
        time, text = value.time, value.value.strip()
        if time is None:
            if self._past.latest is None or self._past.idle_seconds() > self._patience:
                raise InputError("No reading has come lately. Say when the sample was taken.")
            time = self._past.latest
        read = self._of[target].read_value(target, text) if text else None
        return {"target": target, "time": time, "zone": value.zone, "value": read}

    @property
    def _patience(self) -> float:
        return self._monitor.clock.patience or FIRST_PATIENCE


def _outcome(sample: Sample, result: str, **facts: Any) -> Record:
    known = {"target": sample["target"], "value": sample["value"], "sampled": stamp(sample["time"])}
    return known | {"result": result} | facts


def outcome_in_words(outcome: Record) -> str:
    results = {
        "taken": f"is taken, with the reading of {outcome.get('reading')}.",
        "waiting": "is kept until the readings have reached that time.",
        "corrected": "replaces the earlier value.",
        "withdrawn": "is taken back.",
        "known": "is among the rows that the predictor was fitted on.",
        "refused": f"is refused. {outcome.get('reason')}",
    }
    when = f" at {outcome['sampled']}" if outcome["sampled"] is not None else ""
    return f"The lab value {outcome['target']}={outcome['value']}{when} {results[outcome['result']]}"
