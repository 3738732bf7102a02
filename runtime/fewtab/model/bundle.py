"""A bundle: an encoder, a predictor and the manifest that describes them. See docs/bundle.md."""

# ruff: noqa: PTH113, PTH118, PTH123  # importing pathlib would add 3% to the time to a first prediction

import hashlib
import json
import os
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import fewtab_models
from fewtab.errors import InputError
from fewtab.model.graph import Graph

FORMAT_VERSION = 1
MANIFEST, ENCODER, PREDICTOR = "manifest.json", "encoder.onnx", "predictor.onnx"

Model = str | os.PathLike[str] | None


class Bundle:
    """A verified bundle. `source` is its shipped name or its absolute folder."""

    def __init__(self, source: str, manifest: Mapping[str, Any], encoder: bytes, predictor: bytes) -> None:
        self.source, self.manifest = source, manifest
        self.identity = identity_of(manifest)
        self.encoder, self.predictor = Graph(encoder), Graph(predictor, runs_often=True)

    @cached_property
    def large_encoder(self) -> Graph:
        """For large supports. One block for all of a run's temporaries is faster, but fragments the heap."""
        return Graph(self.encoder.serialised, in_one_block=False)

    @property
    def shipped(self) -> bool:
        return self.source in fewtab_models.NAMES

    def offers(self, capability: str) -> bool:
        return capability in self.manifest["capabilities"]

    def require(self, capability: str) -> None:
        if not self.offers(capability):
            offered = ", ".join(self.manifest["capabilities"])
            raise InputError(
                f"The model '{self.source}' has no '{capability}' capability. It has: {offered}."
            )


def identity_of(manifest: Mapping[str, Any]) -> str:
    """The SHA-256 of everything else in the manifest, and so of the graphs too."""
    content = {key: value for key, value in manifest.items() if key != "identity"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def open_bundle(model: Model | Bundle = None) -> Bundle:
    """Open a shipped model by name, or a bundle by its folder. A process loads each bundle once."""
    if isinstance(model, Bundle):
        return model
    if not isinstance(model, str | os.PathLike | None):
        raise InputError(f"model must be a shipped name or a folder, not {type(model).__name__}.")
    if model is None or model in fewtab_models.NAMES:
        return _shipped(str(model or "default"))
    if not os.path.isfile(os.path.join(model, MANIFEST)):
        names = ", ".join(fewtab_models.NAMES)
        raise InputError(f"'{model}' is neither a shipped model ({names}) nor a folder with a {MANIFEST}.")
    folder = os.path.realpath(model)
    return _load(folder, *_read(folder))


@lru_cache
def _shipped(name: str) -> Bundle:
    return _load(name, *_read(os.path.join(fewtab_models.__path__[0], name)))


def _read(folder: str) -> list[bytes]:
    def content(name: str) -> bytes:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read()

    try:
        return [content(name) for name in (MANIFEST, ENCODER, PREDICTOR)]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


@lru_cache(maxsize=8)
def _load(source: str, manifest_text: bytes, encoder: bytes, predictor: bytes) -> Bundle:
    def damaged(name: str) -> InputError:
        return InputError(f"{name} of the model '{source}' is truncated or altered. Copy or export it again.")

    try:
        manifest = json.loads(manifest_text)
        newer = manifest["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(MANIFEST) from error
    if newer:
        raise InputError(
            f"The model '{source}' has format version {manifest['format_version']}, and this fewtab "
            f"reads up to {FORMAT_VERSION}. Upgrade fewtab."
        )
    if manifest.get("identity") != identity_of(manifest):
        raise damaged(MANIFEST)
    for name, graph in ((ENCODER, encoder), (PREDICTOR, predictor)):
        if hashlib.sha256(graph).hexdigest() != manifest["sha256"][name]:
            raise damaged(name)
    return Bundle(source, manifest, encoder, predictor)
