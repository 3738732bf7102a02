"""The shipped models. Each folder holds a bundle, its checkpoint, recipe, card and reference outputs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

NAMES = ("default", "paper", "monitor")


def folder(name: str) -> "Path":
    from pathlib import Path  # the runtime imports this package, and does without pathlib

    return Path(__file__).with_name(name)
