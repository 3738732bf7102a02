"""Section 4.1: lines, sine curves and their sums, with Figures 3 and 4."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from benchmarks.iwata_kumagai.episodes import make_batch
from benchmarks.iwata_kumagai.networks import mean_loss, schedule
from benchmarks.tables import markdown
from fewtab.arrays import Array, Floats, Indices
from fewtab.plotting import figure
from fewtab_train.batch import Batch
from fewtab_train.loop import fit
from fewtab_train.networks.losses import squared_error
from fewtab_train.networks.paper import PaperNetwork

KINDS = ("y = wx", "y = sin(x + 3w)", "y = w1 x1 + sin(x2 + 3 w2)")
ROLES = {"x of a line": "red", "x of a sine": "green", "x1 of a sum": "blue", "x2 of a sum": "magenta"}
LINE, SINE, SUM = range(3)
SUPPORT_ROWS, QUERY_ROWS, TASKS_A_STEP = 5, 27, 256


class Tasks:
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self.kinds = np.arange(count) % len(KINDS)
        self.w = rng.uniform(-1, 1, (count, 2))

    def draw(self, rng: np.random.Generator) -> Batch:
        return self.episodes(rng, rng.choice(len(self.kinds), TASKS_A_STEP, replace=False))

    def episodes(self, rng: np.random.Generator, chosen: Indices | slice = slice(None)) -> Batch:
        """Fresh rows of each task. Only sums use the second attribute."""
        kinds, (w1, w2) = self.kinds[chosen, None], self.w[chosen].T[..., None]
        x1, x2 = rng.uniform(-3, 3, (2, len(kinds), SUPPORT_ROWS + QUERY_ROWS))
        y = np.choose(kinds, [w1 * x1, np.sin(x1 + 3 * w1), w1 * x1 + np.sin(x2 + 3 * w2)])
        support, queries = np.split(np.stack([y, x1, x2], -1), [SUPPORT_ROWS], 1)
        attributes = np.hstack([np.ones_like(kinds, bool), kinds == SUM])
        return make_batch(support, queries, attributes, np.ones(queries.shape[:2], bool), classify=False)


def synthetic(folder: Path, steps: int) -> Iterator[str]:
    rng = np.random.default_rng(0)
    training, validation, targets = (Tasks(count, rng) for count in (10_000, 30, 300))
    torch.manual_seed(0)
    network, validate = PaperNetwork(), mean_loss([validation.episodes(rng) for _ in range(10)])
    fit(network, training.draw, validate, schedule(steps, seed=0), run=folder / f"synthetic-{steps}")

    batch = targets.episodes(rng)
    state = network.requires_grad_(False).encode(batch.support)
    predicted = network.predict(state, batch.queries)["mean"]
    used = batch.support.x_mask[:, 0].numpy() == 1
    vectors, roles = state["attribute_vectors"][:, 0].numpy()[used], (targets.kinds[:, None] + [0, 1])[used]
    _draw_predictions(batch, predicted[:, 0, 0].numpy(), folder / "paper-synthetic.png")
    _draw_vectors(vectors, roles, folder / "paper-attribute-vectors.png")

    support_mean = batch.support.y.mean(-2, keepdim=True)
    errors = [squared_error(answer, batch).numpy() for answer in (predicted, support_mean)]
    rows = ([kind, *(f"{e[targets.kinds == k].mean():.3f}" for e in errors)] for k, kind in enumerate(KINDS))
    yield markdown(["100 target tasks of", "MSE", "MSE of the support's mean"], rows)
    nearest = NearestNeighbors(n_neighbors=1).fit(vectors).kneighbors()[1][:, 0]
    yield f"Vectors whose nearest neighbour has the same role: {np.mean(roles[nearest] == roles):.0%}"


def _draw_predictions(batch: Batch, predicted: Floats, path: Path) -> None:
    """The first two target tasks of each kind."""
    x, y = batch.support.x.mT.numpy(), batch.support.y[:, 0, :, 0].numpy()
    q, truth = batch.queries.q.numpy(), batch.truth[:, 0, 0].numpy()
    with figure(path, 8, 4.8) as drawing:
        for task, kind in enumerate([LINE, SINE, SUM] * 2):
            axes = drawing.add_subplot(2, 3, task + 1, projection="3d" if kind == SUM else None)
            shown = slice(2 if kind == SUM else 1)
            axes.plot(*x[task, shown], y[task], "ro", label="support")
            axes.plot(*q[task, shown], truth[task], "bx", label="truth")
            axes.plot(*q[task, shown], predicted[task], "g^", label="predicted", markerfacecolor="none")
            axes.set_title(KINDS[kind])
        drawing.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _draw_vectors(vectors: Array, roles: Indices, path: Path) -> None:
    points = TSNE(random_state=0).fit_transform(vectors)
    with figure(path, 5, 3.4) as drawing:
        axes = drawing.subplots()
        for role, (name, colour) in enumerate(ROLES.items()):
            axes.plot(*points[roles == role].T, ".", markersize=5, color=colour, label=name)
        axes.set(xticks=[], yticks=[], title="t-SNE of the target tasks' attribute vectors")
        drawing.legend(loc="outside right center")
