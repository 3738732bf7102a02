"""`fewtab train ROWS --descriptions FILE`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fewtab.console import listed, tell
from fewtab.errors import InputError
from fewtab.reading import Options, read_table
from fewtab_train.checkpoint import BEST, Checkpoint, load_checkpoint, save_checkpoint
from fewtab_train.schedule import Schedule
from fewtab_train.settings import checked, configured
from fewtab_train.zero_data.held_out import MEASURES
from fewtab_train.zero_data.learning import Trial, learn
from fewtab_train.zero_data.model import Model
from fewtab_train.zero_data.settings import DEFAULTS
from fewtab_train.zero_data.tables import Tables, read_problem

NEAR_CHANCE = {"classes": 0.4, "relevance": 0.4, "values": 0.9}


def train_zero_data(
    sources: Sequence[str],
    descriptions: str,
    run: Path,
    *,
    target: str | None,
    choices: Mapping[str, Any],
    reading: Options,
    recipe: Mapping[str, Any],
) -> None:
    """Learn from one table of rows, and leave the checkpoint in `run`."""
    if len(sources) != 1:
        raise InputError(f"With --descriptions, give one table of rows, not {len(sources)}.")
    architecture, fixed, seed = _read_recipe(recipe)
    files = [
        read_table(path, choices.get("missing", ()), defer=True, **reading)
        for path in (*sources, descriptions)
    ]
    tables = read_problem(files[0], files[1], target, choices)
    _check_run(run, tables)
    _introduce(tables)
    measure = MEASURES[tables.problem.kind]
    model, best = learn(
        tables.problem, architecture, fixed, seed, lambda t: tell(f"{measure} {t.error:.4f}: {t}")
    )
    run.mkdir(parents=True, exist_ok=True)
    save_checkpoint(run / BEST, checkpoint_of(tables, model, best))
    tell(f"Chose {best}. On held-out tasks, its {measure} is {best.error:.4f}.")
    if not best.error < NEAR_CHANCE[tables.problem.kind]:
        tell(
            "Warning: that is little better than chance. The descriptions may say too little about the rows."
        )


def checkpoint_of(tables: Tables, model: Model, trial: Trial) -> Checkpoint:
    descriptions = np.where(np.isnan(tables.problem.descriptions), None, tables.problem.descriptions)  # type: ignore[call-overload]
    zero_shot = {
        "kind": tables.problem.kind,
        "target": tables.target,
        "name_column": tables.name_column,
        "rows": tables.rows.to_json(),
        "descriptions": tables.descriptions.to_json(),
        "units": {name: getattr(model, name).to_json() for name in ("rows", "descriptions", "targets")},
        "tasks": dict(zip(tables.tasks, descriptions.tolist(), strict=True)),
    }
    about = {
        "architecture": trial.architecture,
        "network": asdict(trial.settings),
        "training_tables": _digests(tables),
        "zero_shot": zero_shot,
    }
    return {"about": about, "weights": model.rule.state_dict(), "validation": trial.error}


def _read_recipe(recipe: Mapping[str, Any]) -> tuple[str | None, dict[str, float], int]:
    given = checked({"architecture": "", "network": {}, "schedule": {}}, recipe, "")
    if given["architecture"] not in ("", *DEFAULTS):
        raise InputError(
            f"'{given['architecture']}' is not a zero-shot architecture. Try: {listed(DEFAULTS)}."
        )
    if others := given["schedule"].keys() - {"seed"}:
        tell(f"A zero-shot model is solved for directly, so these have no effect: {listed(sorted(others))}.")
    settings = checked(asdict(DEFAULTS["nonlinear"]), given["network"], "network")
    seed = configured(Schedule(), given["schedule"], "schedule").seed
    return given["architecture"] or None, {name: settings[name] for name in given["network"]}, seed


def _digests(tables: Tables) -> list[str]:
    problem = tables.problem
    contents = problem.x.tobytes() + problem.targets.tobytes(), problem.descriptions.tobytes()
    return [hashlib.sha256(content).hexdigest() for content in contents]


def _check_run(run: Path, tables: Tables) -> None:
    if (run / BEST).exists() and load_checkpoint(run / BEST)["about"].get("training_tables") != _digests(
        tables
    ):
        raise InputError(f"{run} holds a run on other tables, so it was left alone. Choose another folder.")


def _introduce(tables: Tables) -> None:
    problem = tables.problem
    tell(f"Learning {problem.kind} from {len(problem.x):,} rows and {len(tables.tasks):,} tasks.")
    for what, schema in ("Row", tables.rows), ("Description", tables.descriptions):
        tell(f"{what} columns: {listed(schema.names)}.")
        if schema.left_out:
            tell(f"Not used: {listed(f'{name} ({why})' for name, why in schema.left_out.items())}.")
    if tables.unused:
        tell(f"Described, but without rows, so left for prediction: {listed(tables.unused)}.")
