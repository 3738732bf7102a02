"""The machines in Prometheus's terms. Call `metrics` on the gateway's thread."""

from collections.abc import Iterator

import numpy as np
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from fewtab.service.machine import Machine
from fewtab.service.page.views import Views

# Each has the label `machine`, and then these.
MEASURES = {
    "state": ("1 for the state that the machine is in", "state"),
    "alarm": ("1 while the machine is in alarm",),
    "score": ("The latest reading's score, which passes 1 in trouble",),
    "sensor_deviation": ("A sensor's latest value less the expected one, in spreads", "sensor"),
    "prediction": ("The latest prediction of a number", "target"),
    "prediction_low": ("The low end of its interval", "target"),
    "prediction_high": ("The high end of its interval", "target"),
    "waiting_events": ("Events that an output has not taken yet", "output"),
    "readings_total": ("Readings in the machine's life",),
    "skipped_total": ("Lines and messages that could not be used",),
}


class Snapshot(list[Metric]):
    """What prometheus-client takes for a registry."""

    def collect(self) -> list[Metric]:
        return self


def metrics(views: Views) -> Snapshot:
    families = {
        name: (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(
            f"fewtab_{name}", meaning, labels=["machine", *labels]
        )
        for name, (meaning, *labels) in MEASURES.items()
    }
    for machine in views.gateway.machines.open.values():
        for name, value, *labels in _measures(machine, views):
            texts = (
                each.encode(errors="backslashreplace") for each in (machine.name or views.title, *labels)
            )
            families[name].add_metric([text.decode() for text in texts], value)
    unnamed = views.gateway.skips.count
    return Snapshot(
        [
            *families.values(),
            CounterMetricFamily("fewtab_unassigned", "Lines and messages of no machine", unnamed),
        ]
    )


def _measures(machine: Machine, views: Views) -> Iterator[tuple[str, float, *tuple[str, ...]]]:
    """What a machine no longer tells, such as the score of a silent one, is left out."""
    status, outbox, judge = machine.status(), machine.outbox, machine.monitor.judge
    yield "state", 1, status["state"]
    yield "alarm", "alarm" in machine.monitor.journal.open
    yield "readings_total", status["readings"]
    yield "skipped_total", status["malformed"]
    yield "waiting_events", len(outbox.unwritten), "stdout"
    yield "waiting_events", len(outbox.unsent), "mqtt"
    yield "waiting_events", sum(map(len, outbox.unalerted.values())), "alerts"
    if status["state"] in ("normal", "missing", "drift", "alarm"):
        yield "score", status["score"]
        if judge and (points := views.recent[machine.name].points()):
            observed, expected, spread = points[2][:, -1]
            with np.errstate(all="ignore"):
                deviations = ((observed - expected) / spread).tolist()
            yield from (
                ("sensor_deviation", *pair) for pair in zip(deviations, judge.sensor_names, strict=True)
            )
    for target, prediction in status.get("predictions", {}).items():
        for name, key in ("prediction", "value"), ("prediction_low", "low"), ("prediction_high", "high"):
            if isinstance(prediction.get(key), float):
                yield name, prediction[key], target
