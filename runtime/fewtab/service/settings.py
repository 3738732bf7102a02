"""How one machine is watched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewtab.options import COVERAGE

FIRST_PATIENCE = 60.0  # seconds without a reading that are borne before their pace is known


@dataclass(frozen=True)
class Settings:
    """`monitor` has those of `Monitor` that were given. The others are named as the options of `watch`."""

    monitor: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    label: str | None = None
    each: bool = False
    silence: float | None = None
    every: float | None = None
    max_age: float | None = None
    predictors: Sequence[Path] = ()
    predict_only: bool = False
    coverage: float = COVERAGE
