"""Writing files so that a kill or a power cut loses nothing, and the file format of saved tasks.

A saved task is a line with the format version and the SHA-256 of the rest, a line of JSON, and then
the arrays in numpy's .npy format. See docs/saved-tasks.md.
"""

import glob
import hashlib
import io
import json
import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fewtab.arrays import Array
from fewtab.errors import FewtabError, InputError

FORMAT_VERSION = 2  # the latest. A task that needs nothing of it is written as 1, which any release opens.
ABANDONED_SECONDS = 600
MAGIC = b"\x89fewtab "

Location = str | os.PathLike[str]


class WriteError(FewtabError, OSError):
    """A file could not be written. What it held before is untouched."""


class Saved(NamedTuple):
    kind: str
    header: dict[str, Any]
    arrays: dict[str, Array]


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The path must be text or a Path, not {type(path).__name__}.")
    return Path(path)


@contextmanager
def replace_atomically(path: Location) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path`, durably, once the block ends without an error."""
    target = _as_path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe
            with target.open("wb") as file:
                yield file
        else:
            with _replacement(target.resolve()) as file:
                yield file
    except OSError as error:
        if isinstance(error, FewtabError | BrokenPipeError):
            raise
        raise WriteError(f"Cannot write {path}: {error.strerror or error}.") from error


def clear_drafts(target: Path, owned: bool) -> None:
    """Remove what a killed writer left beside `target`, at once if no other may write it now."""
    for draft in target.parent.glob(f".{glob.escape(target.name[:50])}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            if (owned and len(target.name) < 50) or time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()


@contextmanager
def _replacement(target: Path) -> Iterator[BinaryIO]:
    clear_drafts(target, owned=False)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # the rename is durable once its folder is
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def save(
    path: Location, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Array], version: int = 1
) -> None:
    body = io.BytesIO()
    body.write(json.dumps({"kind": kind, "header": header, "arrays": list(arrays)}, default=_plain).encode())
    body.write(b"\n")
    for array in arrays.values():
        np.save(body, array, allow_pickle=False)
    digest = hashlib.sha256(body.getbuffer()).hexdigest()
    with replace_atomically(path) as file:
        file.write(MAGIC + f"{version} {digest}\n".encode())
        file.write(body.getbuffer())


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind != "m":  # that would lose its unit
        return value.tolist()
    raise InputError(f"Cannot save {value!r}: a saved task holds only numbers, text, booleans and dates.")


def is_saved(path: Location) -> bool:
    """Whether `path` is a file that `save` wrote, whole or not."""
    if not Path(path).is_file() or not os.access(path, os.R_OK):
        return False
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def check_replaceable(path: Path, kind: str) -> None:
    """Only a task of the same kind is replaced unasked. A monitor's state cannot be made again."""
    old = read(path).kind if is_saved(path) else None
    if old == "Monitor" or old not in (None, kind):
        held = "a monitor's state, with its history and lessons" if old == "Monitor" else f"a {old}"
        raise InputError(f"{path} holds {held}. Choose another name, or pass --overwrite.")


def read(path: Location) -> Saved:
    try:
        with _as_path(path).open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError(f"{path} is not a saved fewtab task, or its start is damaged.")
            version, _, digest = file.readline(100).removesuffix(b"\n").partition(b" ")
            content = file.read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if version.isdigit() and int(version) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {int(version)}, and this fewtab reads up to {FORMAT_VERSION}. "
            "Upgrade fewtab."
        )
    if version not in (b"1", b"2") or digest != hashlib.sha256(content).hexdigest().encode():
        raise InputError(f"{path} is truncated or altered. Restore it from a copy, or fit the task again.")
    body = io.BytesIO(content)
    index = json.loads(body.readline())
    arrays = {name: np.load(body, allow_pickle=False) for name in index["arrays"]}
    return Saved(index["kind"], index["header"], arrays)
