"""What a user should know of a fitted predictor: the delay that it found, and settings that would help."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fewtab.console import listed
from fewtab.reading import Columns
from fewtab.sensors.times import span_in_words

RARE = 5  # a class is rare if the commonest has so many times its rows
NEARLY_ALL = 95  # values up to 100 that pass this, and have not passed 100, may well be percentages
_PERCENT = re.compile(r"%|(?i:per ?cent|pct|prozent|pourcent)")


def delay_in_words(estimator: Any) -> str:
    """For an estimator whose targets lag the sensors, or were joined to them."""
    targets, delay = listed(estimator.responses_.names), span_in_words(estimator.delay_)
    when = f"{delay} earlier" if estimator.delay_ else "the same time"
    verb = "goes" if len(estimator.responses_.names) == 1 else "go"
    line = f"{targets} {verb} with the sensors' readings of {when}."
    if not (found := estimator.join_ and estimator.join_.found):
        return line
    low, high, longest = map(span_in_words, (found.low, found.high, found.longest))
    doubt = f"probably {low} to {high}" if found.low < found.high else "with little doubt"
    return f"{line} That delay was found among those up to {longest}, {doubt}. --delay sets it."


def hints(estimator: Any, table: Columns) -> Iterator[str]:
    for name, cells in zip(estimator.responses_.names, estimator.responses_.cells, strict=True):
        if estimator.kind == "Classifier" and estimator.class_weight is None:
            counts = Counter(cell for cell in cells.tolist() if cell is not None)
            (rarest, fewest), most = counts.most_common()[-1], max(counts.values())
            if most >= RARE * fewest:
                yield (
                    f"'{rarest}' is rare in '{name}' ({fewest} to {most}), so it will seldom be predicted. "
                    "If missing it costs more than a false alarm, pass --class-weight balanced."
                )
        elif estimator.kind == "Regressor" and estimator.bounds is None:
            seems_so = np.nanmax(cells) > NEARLY_ALL or _PERCENT.search(name + table.unit(name))
            if seems_so and np.nanmin(cells) >= 0 and np.nanmax(cells) <= 100:
                yield f"If '{name}' is a percentage, --bounds 0..100 keeps its predictions possible."
