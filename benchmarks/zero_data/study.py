"""What the experiments share: their command line, their data, and results kept for resuming."""

import argparse
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.zero_data.generated import GENERATORS
from fewtab.arrays import Array, Floats
from fewtab.storage import replace_atomically


@dataclass(frozen=True)
class Study:
    data: Path | None  # None is the quick mode, on small generated data
    output: Path
    seeds: range  # of the class splits

    @classmethod
    def from_arguments(cls, description: str | None, arguments: Sequence[str] | None) -> "Study":
        parser = argparse.ArgumentParser(description=description)
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("data", nargs="?", type=Path, help="the folder of .npz files")
        source.add_argument("--quick", action="store_true", help="one split of small generated data")
        parser.add_argument(
            "-o", "--output", type=Path, default=Path("runs/zero_data"), help="results, pictures"
        )
        parser.add_argument("--splits", type=int, default=20)
        parser.add_argument("--first-seed", type=int, default=0, help="the defaults were chosen from 1000 on")
        given = parser.parse_args(arguments)
        given.output.mkdir(parents=True, exist_ok=True)
        splits = 1 if given.quick else given.splits
        return cls(given.data, given.output, range(given.first_seed, given.first_seed + splits))

    def load(self, name: str) -> Mapping[str, Array]:
        return dict(np.load(self.data / f"{name}.npz")) if self.data else GENERATORS[name]()

    def remember(self, name: str, measure: Callable[[], Sequence[float]]) -> Floats:
        """Measure something, unless an earlier run on the same folder of data did."""
        source = hashlib.sha256(str(self.data and self.data.resolve()).encode()).hexdigest()[:8]
        path = self.output / source / f"{name}.json"
        if not path.exists():
            text = json.dumps(list(measure()))
            path.parent.mkdir(exist_ok=True)
            with replace_atomically(path) as file:
                file.write(text.encode())
        return np.array(json.loads(path.read_text()))

    def over_splits(self, name: str, measure: Callable[[int], Sequence[float]]) -> Floats:
        """(splits, figures)."""
        return np.array([self.remember(f"{name}, {seed}", partial(measure, seed)) for seed in self.seeds])


def percent(figures: Floats) -> str:
    """The mean over the splits and its standard error."""
    error = f" ± {100 * figures.std(ddof=1) / len(figures) ** 0.5:.1f}" if len(figures) > 1 else ""
    return f"{100 * figures.mean():.1f}{error}"
