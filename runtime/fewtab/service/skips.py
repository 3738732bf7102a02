"""Lines and messages that could not be used."""

from collections import deque
from collections.abc import Callable

TOLD = 100  # that are each reported; after them, one in this many


class Skips:
    """Counts them, and reports each cause once. `in_a_row` is for the caller to reset."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._told = tell, deque[str](maxlen=TOLD)
        self.count = self.in_a_row = 0
        self.why = ""

    def add(self, why: str) -> None:
        self.count, self.in_a_row, self.why = self.count + 1, self.in_a_row + 1, why
        if why not in self._told and (len(self._told) < TOLD or not self.count % TOLD):
            self._told.append(why)
            self._tell(f"Skipped ({self.count:,} so far): {why}")
