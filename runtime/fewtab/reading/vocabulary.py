"""The words by which logs name the parts of a record. The cells must bear out what a name suggests."""

import re
from functools import lru_cache
from typing import Literal

from fewtab.names import fold

Part = Literal[
    "time", "date", "tag", "source", "id", "value", "state", "unit", "quality", "status", "valid", "faulty"
]

_BETWEEN_WORDS = re.compile(
    r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z][a-z])(?=[A-Z][a-z])|(?:(?<=[a-z])|(?<=[A-Z]{2}))(?=[A-Z][a-z]{2})"
)
_NAMED = r"( ?(name|id|path|key|no|index|type))?"
_TYPES = r"raw|real|float|double|int|integer|long|num|numeric|number|string|str|bool|boolean"
_PARTS: dict[Part, str] = {
    "date": r"(.* )?(date|datum|fecha|datetime|excel|serial (day|time))( .*)?",
    "time": r"t|ts|t stamp|epoch|unix"
    r"|(.* )?(time ?(stamp|string)?|zeit(stempel|punkt)?|uhrzeit|heure|hora)( .*)?",
    "tag": r"((.* )?(tag|variable|signal|channel|sensor|metric|entity|topic|parameter)"
    rf"|var|ch|item|(data ?)?point|field|node|param|measurand|register|series|messstelle|kanal){_NAMED}"
    r"|value ?(id|name)",
    "source": rf"(measurement|device|host|machine|asset|equipment|station|site|location|source){_NAMED}",
    "id": r"id|(display )?name|n|key|k|path|address|alias",
    "value": rf"((v|var|tag|process|present|current|measured|sensor|data|point|metric|{_TYPES}) ?)?val(ue)?"
    rf"|value ({_TYPES})|v[bs]?|pv|reading|payload|(mess|ist)?wert|valeur|valore?",
    "state": r"state|result|data",
    "unit": r"(eng(ineering)? ?)?units?( of measure(ment)?)?|uom|einheit",
    "quality": r"qc?|(.* )?(quality|qualität|qualité|calidad)( ?(code|detail|flag|id))?|data ?integrity",
    "status": r"status( ?code)?|flags?",
    "valid": r"(is )?(valid|validity|good|ok|gültig)",
    "faulty": r"(is )?(questionable|bad|invalid|stale)",
}


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """'TagName' and 'tag_name' give 'tag name', and 'DailyYield (kWh)' gives 'daily yield kwh'."""
    return fold(_BETWEEN_WORDS.sub(" ", name))


@lru_cache(maxsize=4096)
def part_named(name: str) -> Part | None:
    """What a column or a key of this name would hold. Of a nested name, the last level counts."""
    last = words(name.rpartition(".")[2])
    return next((part for part, pattern in _PARTS.items() if re.fullmatch(pattern, last)), None)
