"""A gateway's folder has a state for each machine. A machine's name is text, in a path and in a topic."""

import re
from pathlib import Path
from urllib.parse import unquote

from fewtab.errors import InputError

SUFFIX = ".fewtab"
LONGEST_NAME = 200  # bytes once escaped, which leaves room for the names of the files beside a state


def escaped(name: str) -> str:
    """As one level of a topic, or the name of a file that is not hidden."""
    return re.sub(r"[%/\\+#]|^\.", lambda found: f"%{ord(found[0]):02X}", name)


def check_name(name: str) -> None:
    if not name or not name.isprintable() or len(escaped(name).encode()) > LONGEST_NAME:
        raise InputError(
            f"{name[:60]!r} cannot name a machine. Use 1 to {LONGEST_NAME} bytes of printable text."
        )


def state_of(folder: Path, name: str) -> Path:
    return folder / f"{escaped(name)}{SUFFIX}"


def machine_of(file: str) -> str:
    return unquote(file.removesuffix(SUFFIX))


def states_in(folder: Path) -> dict[str, Path]:
    """By the names of their machines."""
    paths = sorted(folder.glob(f"[!.]*{SUFFIX}"))
    return {machine_of(path.name): path for path in paths}
