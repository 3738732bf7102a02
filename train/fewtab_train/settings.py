"""Reads, checks and writes tables of settings, as a recipe file holds them."""

import inspect
import json
import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from fewtab.errors import InputError

T = TypeVar("T")
Settings = dict[str, Any]

RECIPE_KEYS = ("architecture", "validation_share", "network", "episodes", "schedule")
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", dict: "a table"}


def read_settings(path: Path | None, overrides: Mapping[str, Any]) -> Settings:
    """A TOML file's content, with `overrides` such as {"schedule.steps": 5} in place of its own values."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    for name, value in overrides.items():
        section, _, key = name.rpartition(".")
        table = settings.setdefault(section, {}) if section else settings
        if not isinstance(table, dict):
            raise InputError(f"Cannot set {name}: '{section}' is not a table of the recipe.")
        table[key] = value
    return settings


def checked(defaults: Mapping[str, Any], given: Mapping[str, Any], section: str) -> Settings:
    """`defaults`, updated by settings that have their names and types."""
    place = f"The recipe's [{section}]" if section else "The recipe"
    settings = dict(defaults)
    for key, value in given.items():
        if key not in defaults:
            choices = ", ".join(get_close_matches(key, defaults, n=1) or defaults)
            raise InputError(f"{place} has no setting '{key}'. Try: {choices}.")
        kind = type(defaults[key])
        settings[key] = float(value) if (kind, type(value)) == (float, int) else value
        if kind in KINDS and type(settings[key]) is not kind:
            raise InputError(f"{place} has {key} = {value!r}, which must be {KINDS[kind]}.")
        if kind in (int, float) and not 0 <= value < math.inf:
            raise InputError(f"{place} has {key} = {value!r}, which must be finite and not negative.")
    return settings


def configured(defaults: T, given: Mapping[str, Any], section: str) -> T:
    """A copy of the dataclass `defaults` with the settings `given`."""
    return replace(defaults, **checked(vars(defaults), given, section))  # type: ignore[type-var]


def network_settings(network_class: Callable[..., Any], given: Mapping[str, Any]) -> Settings:
    """Every setting of a network, so that a checkpoint does not depend on the constructor's defaults."""
    parameters = inspect.signature(network_class).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    return checked(defaults, given, "network")


def recipe_text(about: Mapping[str, Any]) -> str:
    """The recipe within a checkpoint's `about`, as TOML, whose plain values are written as JSON's are."""
    lines = []
    for name in filter(about.__contains__, RECIPE_KEYS):
        if isinstance(about[name], Mapping):
            lines += [
                "",
                f"[{name}]",
                *(f"{key} = {json.dumps(value)}" for key, value in about[name].items()),
            ]
        else:
            lines.append(f"{name} = {json.dumps(about[name])}")
    return "\n".join(lines) + "\n"
