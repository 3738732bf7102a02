"""Writes a bundle's folder."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fewtab.errors import InputError
from fewtab.model.bundle import ENCODER, FORMAT_VERSION, MANIFEST, PREDICTOR, Bundle, identity_of
from fewtab.storage import replace_atomically


def check_destination(folder: Path) -> None:
    """A bundle goes in a new or empty folder, or in place of another bundle."""
    if not folder.exists() or all((folder / name).is_file() for name in (MANIFEST, ENCODER, PREDICTOR)):
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise InputError(f"{folder} exists and is not a bundle, so it was left alone. Choose a new folder.")


def write_bundle(folder: Path, encoder: bytes, predictor: bytes, fields: Mapping[str, Any]) -> None:
    """Write verified graphs with a manifest of `fields`, which include `architecture` and `capabilities`."""
    check_destination(folder)
    graphs = {ENCODER: encoder, PREDICTOR: predictor}
    digests = {name: hashlib.sha256(graph).hexdigest() for name, graph in graphs.items()}
    manifest = {"format_version": FORMAT_VERSION, **fields, "sha256": digests}
    if "detect" in manifest["capabilities"]:
        from fewtab_export.calibration import calibrate

        manifest["calibration"] = calibrate(Bundle(str(folder), manifest, encoder, predictor))
    manifest = json.loads(json.dumps(manifest, allow_nan=False))  # the identity is of what a reader gets
    manifest["identity"] = identity_of(manifest)
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in manifest.items())
    replace_files(folder, {MANIFEST: f"{{\n{lines}\n}}\n".encode(), **graphs})


def replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write every file in full before any replaces an old one. The folder's other files stay."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for name, content in contents.items():
            file = stack.enter_context(replace_atomically(folder / name))
            file.write(content)
            file.flush()
