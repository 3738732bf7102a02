"""What the text of one cell means."""

MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a"])
BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


def is_missing(text: str, *, label: bool = False) -> bool:
    return text.strip().lower() in MISSING - ({"none", "-"} if label else set())


def parse_boolean(text: str) -> bool | None:
    return BOOLEANS.get(text.strip().lower())


def parse_number(text: str, decimal: str = ".") -> float | None:
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None
