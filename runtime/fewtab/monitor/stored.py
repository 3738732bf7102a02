"""A monitor's whole state as a JSON header and named arrays, and back.

The learning rows and taught readings are stored, and all that follows from them is worked out again.
"""

from collections.abc import Mapping
from dataclasses import asdict, fields
from datetime import timedelta
from typing import Any

import numpy as np

from fewtab.arrays import Array
from fewtab.errors import InputError
from fewtab.identity import model_record, reopen_model
from fewtab.model.bundle import Model, open_bundle
from fewtab.monitor.alarm import Debounce
from fewtab.monitor.clock import Clock
from fewtab.monitor.events import Event, Journal
from fewtab.monitor.habits import Habits
from fewtab.monitor.history import Learned, make_judge
from fewtab.monitor.judge import Fault, Judge
from fewtab.monitor.learner import Learner
from fewtab.names import as_list
from fewtab.schema import Schema

VERSION = 1
LISTS = ("context", "use", "ignore", "categorical", "missing", "real")

Header = dict[str, Any]
Arrays = dict[str, Array]


def plain_settings(monitor: Any) -> Header:
    settings = monitor.get_params()
    del settings["model"]
    if isinstance(monitor.learn, timedelta):
        settings["learn"] = f"{monitor.learn.total_seconds():f}s"
    only_when = {str(name): value for name, value in (monitor.only_when or {}).items()}
    return settings | {name: as_list(settings[name]) for name in LISTS} | {"only_when": only_when}


def pack(monitor: Any) -> tuple[Header, Arrays]:
    journal, learned, judge = monitor.journal, monitor.learned, monitor.judge
    arrays: Arrays = {}
    for event in journal.events:
        if event.sample:
            arrays[f"sample/{event.id}"] = np.array(event.sample)
        if event.signature is not None:
            arrays[f"signature/{event.id}"] = event.signature
    header: Header = {
        "version": VERSION,
        "model": model_record(judge.modes.setup.bundle if judge else open_bundle(monitor.model)),
        "settings": plain_settings(monitor),
        "state": monitor.state,
        "journal": {"rows": journal.rows, "next_id": journal.next_id},
        "events": [event.facts() for event in journal.events],
        "clock": {"last": monitor.clock.last, "intervals": list(monitor.clock.intervals)},
        "learner": asdict(monitor.learner),
        "lessons": list(monitor.lessons),
        **monitor.attached,
    }
    if learned and judge:
        facts = {field.name: getattr(learned, field.name) for field in fields(learned)}
        header |= {
            "learned": facts | {"schema": learned.schema.to_json()},
            "judge": _pack_judge(judge, arrays),
        }
    return header, arrays


def _pack_judge(judge: Judge, arrays: Arrays) -> Header:
    modes = judge.modes
    arrays |= {"rows": modes.all[0].rows, "leads": modes.leads, **_prefixed("habits", judge.habits.state())}
    arrays |= {f"taught/{id}": sample for id, sample in modes.taught.items()}
    arrays |= {f"fault/{id}": fault.signature for id, fault in judge.faults.items()}
    for id, mode in modes.all.items():
        arrays |= _prefixed(f"mode {id}", mode.state())
    return {
        "mode": modes.id,
        "faults": {str(id): fault.name for id, fault in judge.faults.items()},
        "alarm": asdict(judge.alarm),
        "unfamiliar": asdict(judge.unfamiliar),
        "blamed": judge.blamed,
    }


def unpack(monitor: Any, header: Mapping[str, Any], arrays: Mapping[str, Array], model: Model) -> None:
    if header["version"] > VERSION:
        raise InputError(
            f"The monitor has version {header['version']}, which this fewtab cannot read. Upgrade."
        )
    bundle = reopen_model(header["model"], model)
    events = [Event(**facts) for facts in header["events"]]
    for event in events:
        event.sample.extend(arrays.get(f"sample/{event.id}", ()))
        event.signature = arrays.get(f"signature/{event.id}")
    monitor.model, monitor.state = bundle.source, header["state"]
    monitor.journal, monitor.clock = Journal(events, **header["journal"]), Clock(**header["clock"])
    monitor.learner = Learner(**header["learner"])
    monitor.lessons = header["lessons"]
    monitor.attached = {key: header[key] for key in ("bookmark", "unsent") if key in header}
    if "learned" in header:
        monitor.learned = Learned(
            **header["learned"] | {"schema": Schema.from_json(header["learned"]["schema"])}
        )
        habits = Habits.restored(_within("habits", arrays))
        monitor.judge = make_judge(bundle, monitor.learned, arrays["rows"], habits, monitor.journal)
        _unpack_judge(monitor.judge, header["judge"], arrays)


def _unpack_judge(judge: Judge, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    for id, sample in _within("taught", arrays).items():
        judge.modes.add(int(id), sample)
    for number, mode in judge.modes.all.items():
        mode.restore(_within(f"mode {number}", arrays))
    judge.modes.select(header["mode"])
    judge.modes.leads = arrays["leads"]
    judge.allow_taught_rests()
    judge.faults = {int(id): Fault(name, arrays[f"fault/{id}"]) for id, name in header["faults"].items()}
    judge.alarm, judge.unfamiliar = Debounce(**header["alarm"]), Debounce(**header["unfamiliar"])
    judge.blamed = header["blamed"]


def _prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _within(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    return {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
