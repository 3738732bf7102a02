"""Trains a few-shot network on tables, or a monitor on machines' logs."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from fewtab.console import counted, listed
from fewtab_train.checkpoint import Checkpoint
from fewtab_train.episodes import Sampler
from fewtab_train.history import History
from fewtab_train.loop import fit
from fewtab_train.machines.streams import REVISITS, StreamMix, Streams
from fewtab_train.networks import build_network
from fewtab_train.ranks import tell_once
from fewtab_train.recipe import Recipe
from fewtab_train.split import split_families, split_tables
from fewtab_train.table import Table
from fewtab_train.validation import Validation


def train_network(
    tables: Sequence[Table],
    generated: bool,
    recipe: Recipe,
    start: Checkpoint | None,
    run: Path,
    device: torch.device,
) -> History:
    """Train on `tables` and, if asked, on generated ones: from new weights, or from those of `start`."""
    mix = recipe.episodes if tables and generated else replace(recipe.episodes, generated=float(generated))
    is_monitor = isinstance(mix, StreamMix)
    training, held_out = (split_families if is_monitor else split_tables)(tables, recipe.validation_share)
    tell_once(
        _plan(training, held_out, generated, *(("log", "machines") if is_monitor else ("table", "tables")))
    )
    torch.manual_seed(recipe.schedule.seed)
    network = build_network(recipe.architecture, recipe.network, start["weights"] if start else None).to(
        device
    )
    inherited = start["about"]["training_tables"] if start else []
    about = asdict(replace(recipe, episodes=mix)) | {
        "training_tables": sorted({*inherited, *(table.digest for table in tables)}),
        "data": _fingerprint(training + held_out),
        "fine_tuned": start is not None,
    }
    if isinstance(mix, StreamMix):
        streams, validation = Streams(training, mix), Streams(held_out, mix).validation(device)
        return fit(network, streams.draw, validation, recipe.schedule, run, about, REVISITS)
    return fit(
        network, Sampler(training, mix).draw, Validation(held_out, mix, seed=0), recipe.schedule, run, about
    )


def _plan(training: list[Table], held_out: list[Table], generated: bool, real: str, made: str) -> str:
    if not training:
        return f"Training and validating on generated {made}."
    pool = counted(len(training), real) + (" and generated ones" if generated else "")
    if training[0].family == held_out[0].family:
        return f"Training on {pool}. With no other family to hold out, validating on some of the rows."
    return f"Training on {pool}. Validating on {len(held_out)} held out: {listed(t.name for t in held_out)}."


def _fingerprint(tables: Sequence[Table]) -> str:
    """Changes with anything about the tables that would change the episodes."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(table.values.tobytes() + repr((sorted(table.categorical), table.response)).encode())
    return digest.hexdigest()[:16]
