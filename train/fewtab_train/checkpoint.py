"""Checkpoints: plain dictionaries with a format version, which load with `weights_only=True`.

Each holds `weights`, and `about` to say what was trained. A `last.pt` also holds what resuming needs.
"""

import io
import pickle
from pathlib import Path
from typing import Any

import torch

import fewtab_models
from fewtab.errors import InputError
from fewtab.storage import is_saved, replace_atomically
from fewtab_train.migrations import migrated

FORMAT_VERSION = 2
BEST, LAST = "best.pt", "last.pt"

Checkpoint = dict[str, Any]


def save_checkpoint(path: Path, content: Checkpoint) -> None:
    whole = io.BytesIO()  # torch would turn a full disk into an error of its own
    torch.save({"format_version": FORMAT_VERSION, **content}, whole)
    with replace_atomically(path) as file:
        file.write(whole.getbuffer())


def load_checkpoint(path: Path) -> Checkpoint:
    if is_saved(path):
        raise InputError(
            f"{path} is a saved task, not a training run's checkpoint. For an ONNX file or C, run: "
            f"fewtab freeze {path} -o NAME.onnx"
        )
    try:
        content: Checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        newer = content["format_version"] > FORMAT_VERSION
        content = migrated(content)
    except (OSError, RuntimeError, EOFError, LookupError, TypeError, ValueError, pickle.PickleError) as error:
        raise InputError(f"{path} is damaged, or is not a fewtab checkpoint.") from error
    if newer:
        raise InputError(f"{path} has format version {content['format_version']}. Upgrade fewtab to read it.")
    return content


def find_checkpoint(source: str) -> Path:
    """`source` if it is a file, or else the best checkpoint of the run or the shipped model of that name."""
    shipped = [fewtab_models.folder(source) / BEST] if source in fewtab_models.NAMES else []
    for path in filter(Path.is_file, [Path(source), Path(source, BEST), *shipped]):
        return path
    names = ", ".join(fewtab_models.NAMES)
    raise InputError(f"'{source}' is neither a shipped model ({names}) nor a run's folder with a {BEST}.")
