"""From the options of `fewtab train` to one of its kinds of run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from fewtab.errors import InputError
from fewtab_train.checkpoint import find_checkpoint, load_checkpoint
from fewtab_train.history import History
from fewtab_train.ranks import from_first_rank, tell_once
from fewtab_train.recipe import build_recipe
from fewtab_train.settings import Settings
from fewtab_train.sources import GENERATED, Sources
from fewtab_train.sources.selection import Selection
from fewtab_train.training import train_network

Given = Mapping[str, Any]


def network_run(given: Given, settings: Settings, run: Path, device: torch.device) -> None:
    if given["label"] and given["target"]:
        raise InputError("Give --label, to train on a fleet's healthy rows, or --target, but not both.")
    start = load_checkpoint(find_checkpoint(given["start"])) if given["start"] else None
    recipe = build_recipe(settings, start, fleet=given["label"] is not None)
    monitor = recipe.architecture == "monitor"
    if monitor and given["target"]:
        raise InputError("--target does not apply to a monitor. --label names a column that marks faults.")
    selection = Selection(given["target"], given["label"], **given["choices"], whole_logs=monitor)
    sources = Sources(selection, *(given[name] for name in ("reading", "holdout", "families", "timeout")))
    tables = from_first_rank(lambda: sources.read(given["sources"]))
    tell_once(_outcome(train_network(tables, GENERATED in given["sources"], recipe, start, run, device)))


def zero_data_run(given: Given, settings: Settings, run: Path) -> None:
    from fewtab_train.zero_data.training import train_zero_data  # imports scikit-learn

    if any(given[name] for name in ("start", "label", "holdout", "families")):
        raise InputError("--from, --label, --holdout and --families do not apply with --descriptions.")
    columns = {name: given[name] for name in ("target", "choices", "reading")}
    train_zero_data(given["sources"], str(given["descriptions"]), run, recipe=settings, **columns)


def _outcome(history: History) -> str:
    first, best, step = history.validation[0], history.validation[history.best], history.steps[history.best]
    outcome = (
        f"The validation loss fell from {first:.4f} to {best:.4f}, at step {step:,}."
        if step
        else f"The validation loss never fell below its first {first:.4f}, so the starting weights are kept."
    )
    skipped = f" Steps skipped, as their loss was not finite: {history.skipped}." if history.skipped else ""
    return outcome + skipped
