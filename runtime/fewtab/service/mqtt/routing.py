"""Which machine a message is from: by a level of its topic, or by one of its own values."""

import json
import re
from collections.abc import Sequence

from fewtab.errors import InputError
from fewtab.limits import MAX_LINE_LENGTH
from fewtab.names import fold
from fewtab.reading import flatten
from fewtab.reading.messages import read_pairs, read_point

PLACEHOLDER = "{machine}"
_FILTER = re.compile(r"((\+|[^+#/]*)/)*(\+|#|[^+#/]*)")


class Topics:
    """Topic filters, in which PLACEHOLDER may stand for the level that names the machine."""

    def __init__(self, topics: Sequence[str], name_machines: bool) -> None:
        if not topics or not all(map(_FILTER.fullmatch, topics)):
            raise InputError("Name the topics to read, like mqtt://host/plant/pump or mqtt://host/plant/+.")
        for topic in topics:
            if not topic.split("/").count(PLACEHOLDER) == topic.count(PLACEHOLDER) == name_machines:
                raise InputError(
                    f"'{topic}' must have {PLACEHOLDER} once, as a whole level, like plant/{PLACEHOLDER}/#."
                    if name_machines
                    else f"'{topic}' has {PLACEHOLDER}, which is for a gateway of many machines."
                )
        self.given, self.filters = topics, [topic.replace(PLACEHOLDER, "+") for topic in topics]
        self._pattern = re.compile("|".join(map(_pattern, topics)), re.DOTALL)

    def machine(self, topic: str) -> str | None:
        """None if the topic is none of these, and empty if they name no machine."""
        found = self._pattern.fullmatch(topic)
        return found and (found[found.lastindex] if found.lastindex else "")


def _pattern(topic: str) -> str:
    wildcards = {"+": "[^/]*", PLACEHOLDER: "([^/]*)", "#": ".*"}
    levels = re.sub(r"^\$share/[^/]+/", "", topic).split("/")
    return "/".join(wildcards.get(level) or re.escape(level) for level in levels).replace("/.*", "(?:/.*)?")


def by_value(column: str, topic: str, payload: bytes) -> dict[str, bytes]:
    """Each machine's share of a message. Line protocol may have lines of several."""
    text, shares = (
        payload[:MAX_LINE_LENGTH].decode(errors="replace").strip("\0 \t\r\n"),
        dict[str, list[str]](),
    )
    lines = [line for line in text.splitlines() if line.strip() and line[0] != "#"]
    if lines and text[0] != "{" and len(payload) <= MAX_LINE_LENGTH and all(map(read_point, lines)):
        for line in lines:
            tag = re.search(rf'(?i)[, ]{re.escape(column)}=(?:"([^"]*)"|((?:[^\s,\\]|\\.)+))', line)
            name = re.sub(r"\\([ ,=])", r"\1", tag[1] or tag[2] or "") if tag else ""
            shares.setdefault(name, []).append(line)
        named = {name: "\n".join(share).encode() for name, share in shares.items()}
    else:
        cells = _cells(text)
        key = min((key for key in cells if is_column(key, column)), key=len, default=None)  # not flow.unit
        named = {cells[key].strip() if key and isinstance(cells[key], str) else "": payload}
    if "" in named:
        raise InputError(f"A message on '{topic}' has no '{column}', which --by names.")
    return named


def is_column(name: str, column: str) -> bool:
    """Also where it is nested, as in tags.machine."""
    return f".{fold(name)}".endswith(f".{fold(column)}")


def _cells(text: str) -> dict[str, str]:
    if not text.startswith("{"):
        return read_pairs(";".join(text.splitlines())) or {}
    try:
        return flatten(json.loads(text, parse_float=str, parse_int=str))
    except (ValueError, RecursionError):
        return {}
