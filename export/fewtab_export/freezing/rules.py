"""The columns that a frozen monitor reads, and the user's rules on them: `limits` and `only_when`."""

from typing import Any

import numpy as np

from fewtab import Monitor
from fewtab.cells import USUAL_CODES, MissingCodes, stands_far
from fewtab.monitor import intake
from fewtab.monitor.certain import LIMITS_NAME, Limits
from fewtab.monitor.reporter import AT_ONCE
from fewtab.names import Names
from fewtab_export.freezing import columns
from fewtab_export.freezing.frozen import FreezingError


class Rules:
    """`columns` are those that the monitor uses or has a rule for. `used` are the places of the former."""

    def __init__(self, monitor: Monitor) -> None:
        assert monitor.learned is not None and monitor.judge is not None
        schema, names = monitor.learned.schema, Names(monitor.learned.columns, "The machine")
        ends = Limits(monitor.limits, monitor.missing).ends
        limits = {names.position(name, LIMITS_NAME): pair for name, pair in ends.items()}
        wanted = {
            names.position(str(name), "only_when= names"): v for name, v in (monitor.only_when or {}).items()
        }
        places = sorted({*schema.positions, *limits, *wanted})
        self.columns = [schema.columns[place] for place in places]
        self.used = np.searchsorted(places, schema.positions)
        self.limits = {places.index(place): pair for place, pair in limits.items()}
        self.conditions = {places.index(p): self._condition(places.index(p), v) for p, v in wanted.items()}
        if worded := [self.columns[at].name for at in self.limits if self.columns[at].categories]:
            raise FreezingError(f"'{worded[0]}' has limits and categories. Freeze it with only one of these.")
        codes = [list(schema.cells.missing.numbers) for _ in places]
        usual = sorted(USUAL_CODES - {*MissingCodes(monitor.real).numbers})
        for at, cells in zip(
            self.used, columns.positions(schema, monitor.judge.modes.all[0].rows).T, strict=True
        ):
            if not self.columns[at].categories:
                codes[at] += [code for code in usual if stands_far(code, cells[~np.isnan(cells)])]
        self._codes = sorted({code for own in codes for code in own})
        self._is_code = np.array([[code in own for code in self._codes] for own in codes], bool)

    def _condition(self, at: int, value: Any) -> tuple[str, float]:
        """A comparison with a number. A word becomes the column's one category."""
        found = intake._COMPARISON.fullmatch(value.strip()) if isinstance(value, str) else None
        sign, value = found.groups() if found else ("==", value)
        if self.columns[at].categories:
            meanings = list(map(intake._meaning, self.columns[at].categories))
            if sign not in ("==", "!=") or intake._meaning(value) not in meanings:
                raise FreezingError(
                    f"only_when= must compare '{self.columns[at].name}' with one of its categories."
                )
            return sign, meanings.index(intake._meaning(value))
        if isinstance(wanted := intake._meaning(value), float):
            return sign, wanted
        self.columns[at] = self.columns[at]._replace(categories=(str(value),))
        return sign, 0

    def known(self, x: Any) -> Any:
        """A logger's code for 'no reading' is a gap in each column in which it cannot be a true value."""
        if not self._codes:
            return np.isfinite(x)
        return np.isfinite(x) & ~((x[:, None] == np.array(self._codes)) & self._is_code).any(1)

    def breach(self, x: Any, known: Any) -> tuple[Any, Any]:
        """The limits' score, or 0, and the first column that is past one."""
        score: Any = np.float32(0)
        blamed = score
        for at, (low, high) in reversed(self.limits.items()):
            is_past, limit = known[at] & ((x[at] < low) | (x[at] > high)), np.where(x[at] < low, low, high)
            excess = np.minimum(abs(x[at] - limit) / np.where(limit == 0, 1, abs(limit)), 1e6)
            score = np.maximum(score, np.where(is_past, AT_ONCE * (1 + excess), 0).astype(np.float32))
            blamed = np.where(is_past, at, blamed)
        return score, blamed

    def is_running(self, x: Any, before: Any) -> Any:
        """`Gate.is_open`."""
        running: Any = np.True_
        for at, (sign, wanted) in self.conditions.items():
            holds = ~(x[at] == wanted) if sign == "!=" else intake.COMPARISONS[sign](x[at], wanted)
            is_unknown = np.isnan(x[at]) | (~holds & (x[at] == np.array(sorted(USUAL_CODES))).any())
            running = running & np.where(is_unknown, before, holds)
        return running
