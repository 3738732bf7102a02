"""For maintainers: `python -m fewtab_export.ship RUN NAME` installs a run as a shipped model."""

import json
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch

import fewtab_models
from fewtab.console import tell
from fewtab.model.bundle import Bundle, open_bundle
from fewtab.model.task import ClassificationTask, RegressionTask
from fewtab_export.bundles import replace_files
from fewtab_export.examples import Sizes, random_task
from fewtab_export.few_shot import export_few_shot
from fewtab_export.monitor import export_monitor, random_machine, steps
from fewtab_train.checkpoint import BEST, find_checkpoint, load_checkpoint
from fewtab_train.networks import trained_network
from fewtab_train.networks.base import Network
from fewtab_train.networks.monitor import MonitorNetwork
from fewtab_train.recorder import RECIPE
from fewtab_train.settings import recipe_text

REFERENCE = "reference.json"
REFERENCE_SIZES = (Sizes(1, 1, 1, 1, 1), Sizes(12, 4, 2, 1, 5), Sizes(9, 3, 1, 3, 4))


@click.command()
@click.argument("run")
@click.argument("name", type=click.Choice(fewtab_models.NAMES))
def ship(run: str, name: str) -> None:
    """Export RUN into the shipped model NAME, with its checkpoint, recipe and reference outputs."""
    install(find_checkpoint(run), fewtab_models.folder(name))
    tell(f"Installed {fewtab_models.folder(name)}. Bring its card, README.md, up to date.")


def install(path: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(scratch)
        weights = path.read_bytes()  # once: a run that is still training replaces the file
        (staged / BEST).write_bytes(weights)
        checkpoint = load_checkpoint(staged / BEST)
        is_monitor, network = checkpoint["about"]["architecture"] == "monitor", trained_network(checkpoint)
        (export_monitor if is_monitor else export_few_shot)(checkpoint, staged / "bundle")
        files = {file.name: file.read_bytes() for file in (staged / "bundle").iterdir()}
        reference = (
            _stream_case(network)
            if is_monitor
            else {
                "graphs": [_pytorch_case(network, sizes) for sizes in REFERENCE_SIZES],
                "tasks": _runtime_case(open_bundle(staged / "bundle")),
            }
        )
    texts = {RECIPE: recipe_text(checkpoint["about"]), REFERENCE: json.dumps(reference) + "\n"}
    replace_files(folder, {**files, BEST: weights, **{name: text.encode() for name, text in texts.items()}})


@torch.no_grad()
def _pytorch_case(network: Network, sizes: Sizes) -> dict[str, Any]:
    """The graphs' inputs, and what PyTorch makes of them."""
    support, queries = random_task(sizes)
    parts = {"inputs": support._asdict() | queries._asdict(), "outputs": network(support, queries)}
    return {
        part: {name: tensor.tolist() for name, tensor in tensors.items()} for part, tensors in parts.items()
    }


def _runtime_case(bundle: Bundle) -> dict[str, Any]:
    """Rows in raw units, with gaps as null, and the runtime's answers. These pin the scaling too."""
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(20, 3)) * [1, 50, 0.01] + [0, 1e6, 3]).round(4)
    y = (2 * rows[:15, :1] + np.sin(rows[:15, 1:2] / 50)).round(4)
    codes = np.digitize(y[:, 0], np.quantile(y, [1 / 3, 2 / 3]))
    rows[3, 1] = rows[19, 0] = np.nan
    x, q = rows[:15], rows[15:]
    answers = {
        "mean": RegressionTask(bundle, x, y).mean(q),
        "probabilities": ClassificationTask(bundle, x, codes, 3).probabilities(q),
    }
    arrays = {"x": x, "y": y, "codes": codes, "q": q, **answers}
    return _with_nulls(arrays)


def _stream_case(network: MonitorNetwork) -> dict[str, Any]:
    """A healthy stretch and later readings in raw units, and what PyTorch makes of each reading."""
    stretch, rows = random_machine(60, 4, 12)
    outputs = [found for _, found in steps(network, stretch, rows)]
    answers = {name: torch.stack([found[name] for found in outputs]).numpy() for name in outputs[0]}
    return _with_nulls({"healthy": stretch.rows, "sensors": stretch.sensors, "readings": rows, **answers})


def _with_nulls(arrays: dict[str, Any]) -> dict[str, Any]:
    return {name: np.where(np.isnan(array), np.array(None), array).tolist() for name, array in arrays.items()}


if __name__ == "__main__":
    ship()
