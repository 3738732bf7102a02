"""Figures 7 and 8: train on one table, and score on each of the others."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import SubFigure

from benchmarks.iwata_kumagai.episodes import Episodes
from benchmarks.iwata_kumagai.networks import mean_loss, schedule
from benchmarks.iwata_kumagai.study import Study
from benchmarks.tables import markdown
from fewtab.arrays import Floats
from fewtab.plotting import BLUE, figure
from fewtab_train.loop import fit
from fewtab_train.networks.paper import PaperNetwork

EPISODES_A_STEP = 32
MOST_COLUMNS = 6  # a wider scatter matrix is unreadable


def pairs(study: Study) -> Iterator[str]:
    """Figures 7 and 8: which single training table helps which target."""
    narrow = {study.families[k]: k for k, table in enumerate(study.tables) if table.shape[1] <= MOST_COLUMNS}
    chosen = sorted(np.random.default_rng(0).permutation(list(narrow.values()))[: study.budget.pair_tables])
    names = [Path(study.names[table]).stem for table in chosen]
    errors = np.array([_errors_after(study, table)[chosen] for table in chosen])  # (training, target)
    np.fill_diagonal(errors, np.nan)
    _draw_errors(errors, names, study.folder / "paper-pairs.png")

    target = int(np.nanstd(errors, 0).argmax())  # where the choice of training table matters most
    ranked = errors[:, target].argsort()[:-1]
    with figure(study.folder / "paper-scatter.png", 9, 4.6) as drawing:
        grid = drawing.add_gridspec(2, 4)
        _draw_scatter(
            drawing.add_subfigure(grid[0, 0]), study.tables[chosen[target]], f"Target: {names[target]}"
        )
        for (row, column), k in zip(product((0, 1), (1, 2, 3)), [*ranked[:3], *ranked[-3:]], strict=False):
            title = f"{names[k]}: {errors[k, target]:.2f}"
            _draw_scatter(drawing.add_subfigure(grid[row, column]), study.tables[chosen[k]], title)

    rows = (
        [name, names[np.nanargmin(column)], f"{np.nanmin(column):.3f}", f"{np.nanmax(column):.3f}"]
        for name, column in zip(names, errors.T, strict=True)
    )
    yield markdown(["Target", "Best training table", "Its MSE", "The worst table's MSE"], rows)


def _errors_after(study: Study, table: int) -> Floats:
    """The error on every table, after training and validating on this one alone."""
    steps = study.budget.pair_steps

    def measure() -> list[float]:
        torch.manual_seed(table)
        network, episodes = PaperNetwork(), Episodes([study.tables[table]] * EPISODES_A_STEP)
        validators = [mean_loss([study.episodes(other, False)]) for other in range(len(study.tables))]
        fit(network, episodes.for_training, validators[table], schedule(steps, table))
        return [validate(network) for validate in validators]

    return study.remember(f"pairs-{steps}-{table}", measure)


def _draw_errors(errors: Floats, names: list[str], path: Path) -> None:
    with figure(path, 6.4, 5.2) as drawing:
        axes = drawing.subplots()
        cells = axes.imshow(errors, cmap="coolwarm", vmin=0.4, vmax=1.6)  # 1 is the error of predicting 0
        drawing.colorbar(cells, label="MSE", extend="max")
        axes.set_xticks(range(len(names)), names, rotation=50, ha="right")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="Target table", ylabel="Training table")


def _draw_scatter(panel: SubFigure, table: Floats, title: str) -> None:
    """A scatter matrix in one pair of axes, with each pair of columns in a unit square."""
    axes, count = panel.subplots(), table.shape[1]
    places = np.arange(count) + 0.1 + 0.8 * (table - table.min(0)) / np.ptp(table, axis=0).clip(1e-9)
    axes.scatter(places.repeat(count, 1), np.tile(places, count), s=2, color=BLUE, lw=0)
    axes.set(title=title, xticks=range(count + 1), yticks=range(count + 1), aspect="equal")
    axes.tick_params(length=0, labelbottom=False, labelleft=False)
    axes.grid()
