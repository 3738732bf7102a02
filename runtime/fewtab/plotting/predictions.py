"""Predictions, row by row: one panel for each target."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.plotting import BLUE, GREY, MOST_PANELS, ORANGE, RED, figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 1000
MOST_NAMED_CLASSES = MOST_CONTRIBUTIONS = 10


class Panel(NamedTuple):
    """The curves of "numbers" are 'predicted', 'actual' and perhaps 'low' and 'high'; those of "classes" are
    each class's probability; those of "alarms" are 'score' and 'anomaly'; those of "contributions" are
    each column's."""

    kind: str
    name: str
    curves: Mapping[str, Floats]


def draw_predictions(path: Path, panels: Sequence[Panel], coverage: float) -> None:
    panels = panels[:MOST_PANELS]
    with figure(path, 9, 0.5 + 2.8 * len(panels)) as drawing:
        for axes, panel in zip(drawing.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
            if panel.kind == "contributions":
                _contributions(axes, panel)
                continue
            count = len(next(iter(panel.curves.values())))
            step = max(1, -(-count // MOST_ROWS))
            rows = np.arange(0, count, step)
            if panel.kind == "numbers":
                _numbers(axes, rows, panel, coverage)
            elif panel.kind == "classes":
                _classes(axes, rows, step, panel)
            else:
                _alarms(axes, rows, panel)
            axes.set_xlabel("query row" if step == 1 else f"query row (one in {step:,} is drawn)")
            axes.locator_params("x", integer=True)


def _legend(axes: "Axes") -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _numbers(axes: "Axes", rows: Indices, panel: Panel, coverage: float) -> None:
    curves = {name: values[rows] for name, values in panel.curves.items()}
    size = 4 if len(rows) <= 200 else 1.5
    if "low" in curves and np.isfinite(curves["low"]).any():
        label = f"{100 * coverage:g}% interval"
        axes.vlines(
            rows + 1, curves["low"], curves["high"], BLUE, alpha=0.3, linewidth=size / 1.5, label=label
        )
    axes.plot(rows + 1, curves["predicted"], "o", color=BLUE, markersize=size, label="predicted")
    if np.isfinite(curves["actual"]).any():
        axes.plot(rows + 1, curves["actual"], "x", color=ORANGE, markersize=size + 1, label="actual")
    axes.set_ylabel(panel.name)
    _legend(axes)


def _classes(axes: "Axes", rows: Indices, step: int, panel: Panel) -> None:
    edges, below = np.append(rows, len(rows) * step) + 0.5, np.zeros(len(rows))
    for name, values in panel.curves.items() if len(rows) else ():
        axes.stairs(below + values[rows], edges, baseline=below, fill=True, label=name)
        below = below + values[rows]
    axes.set(ylabel=f"probability of {panel.name}", ylim=(0, 1), xmargin=0)
    if len(rows) and len(panel.curves) <= MOST_NAMED_CLASSES:
        _legend(axes)


def _contributions(axes: "Axes", panel: Panel) -> None:
    """A bar for each column of one row. Of several rows, a dot for each. The largest are at the top."""
    shares = np.array(list(panel.curves.values()))
    shares = shares[:, ~np.isnan(shares[0])]
    shown = np.abs(shares).sum(1).argsort()[-MOST_CONTRIBUTIONS:]
    shares, heights = shares[shown, :: max(1, -(-shares.shape[1] // MOST_ROWS))], np.arange(len(shown))
    colours = np.where(shares.ravel() > 0, ORANGE, BLUE).tolist()
    if shares.shape[1] == 1:
        axes.barh(heights, shares[:, 0], color=colours)
    else:
        spread = heights[:, None] + np.linspace(-0.25, 0.25, shares.shape[1])
        axes.scatter(shares.ravel(), spread.ravel(), 12 if shares.shape[1] <= 200 else 3, colours)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(heights, [list(panel.curves)[at] for at in shown])
    axes.set_xlabel(f"contribution to {panel.name}")


def _alarms(axes: "Axes", rows: Indices, panel: Panel) -> None:
    """Where rows are left out, the highest of each stretch is drawn, so that no alarm is hidden."""
    score, anomaly = (np.maximum.reduceat(panel.curves[name], rows) for name in ("score", "anomaly"))
    axes.plot(rows + 1, score, color=GREY, linewidth=1, label="score")
    axes.plot(rows[anomaly > 0] + 1, score[anomaly > 0], "o", color=RED, markersize=3, label="anomaly")
    axes.set_ylabel("anomaly score")
    _legend(axes)
