"""Which records a log itself marks as no reading."""

import re
from collections import Counter

import numpy as np

from fewtab.arrays import Array, Bools
from fewtab.cells import is_missing, parse_number, truth
from fewtab.reading.packing import Packed, distinct
from fewtab.reading.vocabulary import part_named

GOOD = r"(?i)(good|ok\b|valid|gut|gültig|bon).*"
BAD = (
    r"(?i).*(bad|uncertain|invalid|questionable|doubtful|unavailable|unknown|stale|time ?out|not ?conn"
    r"|comm\w* ?(fail|err|loss)|no ?data|schlecht|ungültig).*"
)
BAD_STATUS = rf"{BAD}|err(or)?|offline"  # as a value, these may be a machine's state
OPC_GOOD, OPC_UA_UNCERTAIN = 192, 1 << 30


def is_quality(name: str, cells: Array) -> bool:
    """By its name, or else by its commonest cell: 'Good', or OPC's 192."""
    if part_named(name) in ("quality", "valid", "faulty"):
        return True
    counts = Counter(cells[:1000].tolist())
    commonest = max(counts, key=counts.__getitem__, default=None)
    return len(counts) <= 8 and (commonest == OPC_GOOD or str(commonest).lower().startswith("good"))


class Quality:
    """One column's verdicts. Systems disagree on whether 0 is good, so the codes seen so far decide."""

    def __init__(self, name: str) -> None:
        self._part = part_named(name)
        self._counts = Counter[str]()

    def bad(self, cells: Packed) -> Bools:
        texts, index = distinct(cells)
        for text, count in zip(texts, np.bincount(index, minlength=len(texts)).tolist(), strict=True):
            if not is_missing(text) and (text in self._counts or len(self._counts) < 1000):
                self._counts[text] += count
        codes = Counter({code: n for text, n in self._counts.items() if (code := _code(text)) is not None})
        has_good_word = any(re.fullmatch(GOOD, text) for text in self._counts)
        verdicts = [not is_missing(text) and self._is_bad(text, codes, has_good_word) for text in texts]
        return np.array(verdicts, bool)[index]

    def _is_bad(self, text: str, codes: Counter[float], has_good_word: bool) -> bool:
        code, flag = _code(text), truth(text)
        if self._part in ("valid", "faulty") or (flag is not None and code is None):
            return flag is True if self._part == "faulty" else flag is not True and self._part != "status"
        if self._part == "quality" and len(text) == 1 and text.isalpha():
            return text != max(self._counts, key=lambda each: (each in ("G", "g"), self._counts[each]))
        if code is None:  # a status may also be 'warning' or 'stopped', which are readings
            is_other = self._part != "status" and has_good_word and not re.fullmatch(GOOD, text)
            return is_other or re.fullmatch(BAD_STATUS, text) is not None
        if codes[OPC_GOOD] or (codes[128] and not codes[0] > codes[128]):
            return not 128 <= code <= 255
        if self._part == "status":
            return code < 0 or code >= OPC_UA_UNCERTAIN
        return bool(codes) and code != codes.most_common(1)[0][0]


def _code(text: str) -> float | None:
    return int(text, 16) if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", text) else parse_number(text)
