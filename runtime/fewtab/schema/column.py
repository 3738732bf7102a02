"""What a column is, as far as the support rows tell."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.schema.codes import Code, meaning

MAX_CATEGORIES = 64  # rarer ones count as unseen

Kind = Literal["number", "category", "seconds", "timestamp", "text", "empty", "ignored"]
LEFT_OUT = {"timestamp": "a timestamp", "text": "free text or ids", "empty": "empty", "ignored": "not chosen"}


class Column(NamedTuple):
    name: str
    kind: Kind
    categories: tuple[str, ...] = ()

    @property
    def used(self) -> bool:
        return self.kind not in LEFT_OUT

    @property
    def width(self) -> int:
        return len(self.categories) or 1

    def one_hot(self, words: Array) -> Floats:
        """A gap is NaN throughout, and an unseen category is 0 throughout."""
        known = {meaning(category): code for code, category in enumerate(self.categories)}
        codes = {word: -1 if word is None else known.get(meaning(word), -2) for word in set(words.tolist())}
        patterns = np.eye(self.width + 2, self.width)
        patterns[-1] = np.nan
        return patterns[np.fromiter(map(codes.get, words.tolist()), np.intp, len(words))]


def describe(name: str, cells: Array, insist: bool) -> Column:
    """The column that holds these numbers or words. With `insist`, it is used whatever it looks like."""
    if cells.dtype != object:
        return Column(name, "empty" if not insist and np.isnan(cells).all() else "number")
    counts = _count_categories(cells.tolist())
    if not counts:
        return Column(name, "category" if insist else "empty")
    if not insist and _is_free_text(counts):
        return Column(name, "text")
    commonest = sorted(counts, key=lambda word: (-counts[word], str(meaning(word))))[:MAX_CATEGORIES]
    return Column(name, "category", tuple(sorted(commonest, key=lambda word: str(meaning(word)))))


def commonest_spelling(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda spelling: (-spellings[spelling], spelling))


def _count_categories(words: Iterable[str | None]) -> dict[str, int]:
    groups: dict[Code, Counter[str]] = {}
    for word, count in Counter(words).items():
        if word is not None:
            groups.setdefault(meaning(word), Counter())[word] = count
    return {commonest_spelling(group): group.total() for group in groups.values()}


def _is_free_text(counts: dict[str, int]) -> bool:
    """Values that hardly ever repeat, given enough rows to tell or the look of sentences or serial numbers."""
    rows = sum(counts.values())
    once = [word for word, count in counts.items() if count == 1]
    sentences = sum(len(word.split()) >= 3 for word in once)
    serials = rows >= 3 and all(word[-1:].isdigit() for word in counts)
    return sentences > rows / 3 or (len(once) > 0.8 * rows and (rows >= 5 or serials))
