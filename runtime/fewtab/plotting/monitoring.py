"""The sensors, the score and the alarms of a run."""

from pathlib import Path

import numpy as np

from fewtab.plotting import BLUE, GREY, ORANGE, RED, figure
from fewtab.service.trace import Trace

MOST_SENSORS = 10
SHADES = {"learning": BLUE, "drift": ORANGE, "alarm": RED, "off": GREY}


def plot_watch(path: Path, trace: Trace) -> None:
    series = list(trace.series().items())[:MOST_SENSORS]
    rows, states = (
        [point.row for point in trace.points],
        np.array([point.state for point in trace.points], str),
    )
    with figure(path, 9, 1.6 + 0.8 * len(series)) as drawing:
        *upper, lowest = panels = drawing.subplots(len(series) + 1, sharex=True, squeeze=False)[:, 0]
        for panel, (name, values) in zip(upper, series, strict=True):
            panel.plot(rows, values, color="black", linewidth=0.5)
            panel.set_ylabel(name, rotation=0, ha="right", va="center")
        lowest.plot(rows, [point.score or np.nan for point in trace.points], color="black", linewidth=0.5)
        lowest.axhline(1, color=RED, linewidth=0.8, linestyle="--")
        lowest.set(yscale="log", xlabel="reading")
        lowest.yaxis.set_major_formatter("{x:g}")
        lowest.minorticks_off()
        lowest.set_ylabel("score", rotation=0, ha="right", va="center")
        for panel in panels:
            band = {"step": "mid", "linewidth": 0, "transform": panel.get_xaxis_transform()}
            for state in [state for state in SHADES if state in states]:
                panel.fill_between(
                    rows, 0, 1, states == state, color=SHADES[state], alpha=0.2, label=state, **band
                )
        if any(faulty := [point.faulty for point in trace.points]):
            lowest.fill_between(rows, 0, 0.08, faulty, color="black", label="labelled fault", **band)
        drawing.align_ylabels()
        drawing.legend(*lowest.get_legend_handles_labels(), loc="outside upper center", ncols=5)
