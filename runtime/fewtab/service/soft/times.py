"""A lab writes local times, while readings may be in UTC, or the other way round."""

import math
import time
from datetime import UTC, datetime
from typing import Literal

from fewtab.cells import any_number
from fewtab.lab.clock import zone_offset
from fewtab.sensors.times import DAY, to_seconds
from fewtab.timelines import UNIX

Zone = Literal["utc", "local", "day"]  # a day is a date without a time
NEARLY_NOW = 420.0  # seconds: under half of the least difference between two zones


def zone_written(text: str, seconds: float) -> Zone:
    """Unix time, and a time with any zone, are read into UTC."""
    if not math.isnan(zone_offset(text.strip())):
        return "utc"
    return "local" if seconds % DAY or ":" in text or seconds < UNIX[0] else "day"


def read_time(text: str | None) -> tuple[float | None, Zone | None]:
    seconds = to_seconds(any_number(text) or text) if text else None
    return seconds, None if seconds is None else zone_written(text or "", seconds)


def zone_shown(seconds: float) -> Zone | None:
    """That of a reading which has just come, by this computer's clock."""
    now = time.time()
    if abs(seconds - now) < NEARLY_NOW:
        return "utc"
    return "local" if abs(seconds - converted(now, "utc", "local")) < NEARLY_NOW else None


def converted(seconds: float, zone: Zone | None, wanted: Zone | None) -> float:
    """As it is where either zone is not known."""
    if {zone, wanted} != {"utc", "local"} or not UNIX[0] <= seconds < UNIX[1]:
        return seconds
    if wanted == "utc":
        return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).timestamp()
    return datetime.fromtimestamp(seconds).replace(tzinfo=UTC).timestamp()
