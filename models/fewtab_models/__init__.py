"""The shipped models. Each folder holds a bundle, its checkpoint, recipe, card and reference outputs."""

from pathlib import Path

NAMES = ("default", "paper")


def folder(name: str) -> Path:
    return Path(__file__).with_name(name)
