"""Figures of how good predictions are: a fit's own rows, learning curves, and detectors side by side."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewtab.classifier import HeldOutClasses
from fewtab.evaluation.fit_check import FitCheck
from fewtab.evaluation.learning_curves import LearningCurves
from fewtab.plotting import BLUE, GREY, MOST_PANELS, ORANGE, RED, figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fewtab.evaluation.detectors import Comparison

MODEL_COLOURS = (BLUE, RED, "#009e73", ORANGE, "#cc79a7")
BASELINE_STYLES = (":", "s--", "^--", "d--")


@contextmanager
def _grid(path: Path, count: int) -> Iterator[list["Axes"]]:
    count = min(count, MOST_PANELS)
    across = min(count, 3)
    down = math.ceil(count / across)
    with figure(path, 1 + 4.2 * across, 3.6 * down) as drawing:
        yield [drawing.add_subplot(down, across, at + 1) for at in range(count)]


def draw_fit(path: Path, checks: Sequence[FitCheck]) -> None:
    """Each support row as the other rows predict it."""
    with _grid(path, len(checks)) as panels:
        for axes, check in zip(panels, checks, strict=False):
            held = check.held_out
            if isinstance(held, HeldOutClasses):
                rows = np.arange(len(held.observed))
                x, y = rows + 1.0, held.probabilities[rows, held.observed]
                axes.set(xlabel="support row", ylabel="probability of its own label", ylim=(-0.03, 1.03))
                axes.locator_params("x", integer=True)
            else:
                x, y = held.observed, held.predicted
                axes.axline((float(np.nanmean(x)), float(np.nanmean(x))), slope=1, color=GREY, linewidth=1)
                axes.set(xlabel="observed", ylabel="predicted from the other rows")
            axes.plot(x, y, "o", color=BLUE, markersize=4)
            if wrong := [suspect.row for suspect in check.suspects]:
                axes.plot(x[wrong], y[wrong], "o", color=RED, label="looks wrong")
                axes.legend(frameon=True)
            axes.set_title(f"{check.target}: {check.method} {check.metric} {check.error:.3g}")


def draw_curves(path: Path, tables: Mapping[str, LearningCurves], models: Collection[str]) -> None:
    with _grid(path, len(tables)) as panels:
        for axes, (title, curves) in zip(panels, tables.items(), strict=False):
            colours, styles = cycle(MODEL_COLOURS), cycle(BASELINE_STYLES)
            for method, errors in curves.errors.items():
                if method in models:
                    axes.plot(curves.sizes, errors, "o-", color=next(colours), label=method, zorder=3)
                else:
                    axes.plot(curves.sizes, errors, next(styles), color=GREY, ms=4, lw=1, label=method)
            axes.set(title=title, xscale="log", xlabel="labelled rows", ylabel=curves.metric, ylim=(0, None))
            axes.set_xticks(curves.sizes, map(str, curves.sizes))
            axes.minorticks_off()
            axes.legend(fontsize="small")


def draw_comparison(path: Path, comparison: "Comparison") -> None:
    """A row for each machine, and a panel for each figure."""
    machines = comparison.machines
    figures = np.array([machine.figures for machine in machines])  # (machines, models, figures)
    with figure(path, 10, min(1.4 + 0.25 * len(machines), 40)) as drawing:
        panels = drawing.subplots(1, 3, sharey=True)
        for at, (axes, title) in enumerate(
            zip(panels, ("AUROC", "false alarms", "faults caught"), strict=True)
        ):
            for values, colour, mark in zip(figures[..., at].T, cycle(MODEL_COLOURS), cycle("ox+")):
                axes.plot(values, range(len(machines)), mark, color=colour)
            axes.set_title(title)
            axes.locator_params("x", nbins=5)
            axes.grid(axis="y", alpha=0.3)
        panels[0].set_yticks(range(len(machines)), [Path(machine.name).name for machine in machines])
        panels[0].set_ylim(len(machines) - 0.5, -0.5)
        drawing.legend(panels[0].lines, comparison.models, loc="outside lower center", ncols=4)
