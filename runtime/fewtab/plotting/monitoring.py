"""A machine's sensors against what was expected of them: over one run, and over a monitor's whole life."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.errors import InputError
from fewtab.monitor.monitor import Monitor
from fewtab.plotting import BLUE, GREY, ORANGE, RED, figure
from fewtab.service.replay import Trace
from fewtab.timelines import UNIX

MOST_SENSORS, MOST_IDS = 10, 30
BAND = 3  # spreads on each side of the expected value
DRAWABLE = 1e300  # an axis overflows near the largest float
SHADES = {"learning": BLUE, "drift": ORANGE, "alarm": RED, "off": GREY}


def draw_watch(path: Path, trace: Trace) -> None:
    series = list(trace.series().items())[:MOST_SENSORS]
    rows, times = np.array([(point.row, point.time) for point in trace.points]).reshape(-1, 2).T
    places, states = _places(rows, times), np.array([point.state for point in trace.points], str)
    with figure(path, 9, 1.8 + 0.9 * len(series)) as drawing:
        *upper, lowest = panels = drawing.subplots(len(series) + 1, sharex=True, squeeze=False)[:, 0]
        for panel, (name, values) in zip(upper, series, strict=True):
            _draw_sensor(panel, name, places, *values)
        lowest.plot(places, [point.score or np.nan for point in trace.points], color="black", linewidth=0.5)
        lowest.axhline(1, color=RED, linewidth=0.8, linestyle="--")
        lowest.set_yscale("log")
        lowest.yaxis.set_major_formatter("{x:g}")
        lowest.minorticks_off()
        lowest.set_ylabel("score", rotation=0, ha="right", va="center")
        _shade(panels, places, states)
        if any(faulty := [point.faulty for point in trace.points]):
            edge = {"step": "mid", "linewidth": 0, "transform": lowest.get_xaxis_transform()}
            lowest.fill_between(places, 0, 0.08, faulty, color="black", label="labelled fault", **edge)
        _finish(drawing, panels, rows, places, trace.began)


def draw_trend(path: Path, monitor: Monitor) -> None:
    """Each sensor's deviation from what was expected, those that have gone furthest first."""
    if monitor.judge is None or not len((points := monitor.judge.trend.points())[0]):
        raise InputError("The monitor has judged too few readings to have a trend. Run `fewtab watch` first.")
    rows, times, (observed, expected, spread) = points
    deviation, places = observed - expected, _places(rows, times)
    order = np.argsort(-np.nan_to_num(np.abs(deviation / spread)).max(0), kind="stable")[:MOST_SENSORS]
    events = [event for event in monitor.journal.events if event.kind in ("drift", "alarm")]
    with figure(path, 9, 1.2 + 0.9 * len(order)) as drawing:
        panels = drawing.subplots(len(order), sharex=True, squeeze=False)[:, 0]
        for panel, at in zip(panels, order.tolist(), strict=True):
            _draw_sensor(
                panel, monitor.judge.sensor_names[at], places, deviation[:, at], 0 * rows, spread[:, at]
            )
        states = np.full(len(rows), "normal")
        for event in sorted(events, key=lambda event: event.kind == "alarm"):
            first, last = rows.searchsorted([event.row, event.end_row or np.inf]).clip(max=len(rows) - 1)
            states[first : last + 1] = event.kind
        _shade(panels, places, states)
        drawing.supylabel("observed less expected", fontsize="medium")
        _finish(drawing, panels, rows, places, {event.row: event.id for event in events})


def _places(rows: Floats, times: Floats) -> Array:
    """Dates, where every point has one and they run forwards."""
    dated = len(times) and (times >= UNIX[0]).all() and (np.diff(times) >= 0).all()
    return (times * 1000).astype("M8[ms]") if dated else rows


def _draw_sensor(
    panel: Any, name: str, places: Array, observed: Floats, expected: Floats, spread: Floats
) -> None:
    observed, expected, spread = np.clip([observed, expected, spread], -DRAWABLE, DRAWABLE)
    ends = expected - BAND * spread, expected + BAND * spread
    panel.fill_between(places, *ends, color="#009e73", alpha=0.35, linewidth=0, label="expected")
    panel.plot(places, observed, color="black", linewidth=0.5)
    panel.set_ylabel(name, rotation=0, ha="right", va="center")


def _shade(panels: Any, places: Array, states: Array) -> None:
    for panel in panels:
        band = {"step": "mid", "linewidth": 0, "transform": panel.get_xaxis_transform(), "alpha": 0.2}
        for state in [state for state in SHADES if state in states]:
            panel.fill_between(places, 0, 1, states == state, color=SHADES[state], label=state, **band)


def _finish(drawing: Any, panels: Any, rows: Floats, places: Array, began: Mapping[int, int]) -> None:
    """The events' ids above, the axis below, and the legend."""
    dates: Any = import_module("matplotlib.dates")

    for row, id in list(began.items())[-MOST_IDS:]:
        place = places[min(int(rows.searchsorted(row)), len(rows) - 1)]
        panels[0].text(place, 1.02, f"#{id}", transform=panels[0].get_xaxis_transform(), fontsize="small")
    if places.dtype.kind == "M":
        panels[-1].xaxis.set_major_formatter(dates.ConciseDateFormatter(panels[-1].xaxis.get_major_locator()))
    else:
        panels[-1].set_xlabel("reading")
    drawing.align_ylabels()
    handles = {
        label: handle
        for panel in panels
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    drawing.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=6)
