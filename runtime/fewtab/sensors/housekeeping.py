"""Columns that tell of the logger or the calendar, and not of the machine.

A name alone decides nothing: the values must fit it too, and sometimes the columns around it.
"""

from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Literal

import numpy as np

from fewtab.arrays import Floats
from fewtab.reading.vocabulary import words
from fewtab.sensors import vocabulary as terms
from fewtab.sensors.vocabulary import ends_with, has, is_just

Role = Literal["meter", "calendar part", "battery gauge", "link quality", "software version"]

RESET_TO = 0.3  # a meter that falls has been reset, to under this share of its reading
RISES_FOR_EACH_RESET = 4
MOST_MOVES = 0.2  # the share of its steps in which a gauge, or yesterday's total, may move
LEAST_STEPS, LEAST_VARIATION, MOST_MISFIT = 50, 0.01, 0.3  # by which one column is known to add up another
LEAST_RISES = 1 / 3  # the share of its steps in which it must rise
WAVER = 10  # percentage points
CELL_VOLTS = 0.8, 6.5  # of what powers a wireless sensor. A machine's own battery has more.


def is_housekeeping_name(name: str) -> bool:
    """Whether the name alone suggests it, for a column whose values are yet to come."""
    is_calendar = any(is_just(name, part) for part in terms.CALENDAR)
    return (
        is_calendar
        or _is_gauge_name(name)
        or has(name, terms.LINK)
        or ends_with(name, terms.STANDING_METER | terms.VERSION)
    )


def housekeeping(names: Sequence[str], numbers: Sequence[Floats | None]) -> dict[int, Role]:
    """The role of each column that has one, by position. `numbers` has None for one of words or flags."""
    columns = dict(enumerate(numbers))
    found = {at: _by_name(names[at], _known(columns[at]), names) for at in columns if not names[at].isdigit()}
    roles = {at: role for at, role in found.items() if role}
    if kinds := {*roles.values()}:
        found = {at: _by_company(names[at], _known(columns[at]), kinds) for at in columns if at not in roles}
        roles |= {at: role for at, role in found.items() if role}
    sums = (at for at in _running_sums(columns) if not ends_with(names[at], terms.NEVER_SUMMED))
    return roles | dict.fromkeys(sums, "meter")


def _by_name(name: str, values: Floats | None, names: Sequence[str]) -> Role | None:
    if any(
        is_just(name, part) and _are_whole_within(values, 0, most) for part, most in terms.CALENDAR.items()
    ):
        return "calendar part"
    if _is_gauge_name(name):
        return "battery gauge" if _is_gauge(name, values) and not _is_battery_watched(names) else None
    if has(name, terms.LINK) and not has(name, terms.MEASURED) and _are_within(values, -150, 255):
        return "link quality"
    if ends_with(name, terms.VERSION) and (values is None or _seldom_moves(values)):
        return "software version"
    return "meter" if values is not None and _is_meter(name, values) else None


def _by_company(name: str, values: Floats | None, roles: set[Role]) -> Role | None:
    """Names that mean housekeeping only beside other such columns."""
    if values is None or not len(values):
        return None
    if "calendar part" in roles and is_just(name, terms.SHORT_CALENDAR) and _runs_like_a_clock(values):
        return "calendar part"
    if "battery gauge" in roles and is_just(name, terms.VOLTAGE) and _is_one_cell(values):
        return "battery gauge"
    return "link quality" if "link quality" in roles and ends_with(name, terms.BESIDE_LINK) else None


def _is_meter(name: str, values: Floats) -> bool:
    if not has(name, terms.METER) or ends_with(name, terms.NEVER_SUMMED):
        return False
    if has(name, terms.PAST_TOTAL) and _seldom_moves(values):
        return True
    steps = np.diff(values)
    if not steps.any():
        return ends_with(name, terms.STANDING_METER)
    may_be_load = has(name, terms.MEASURED | {"flow"}) and not ends_with(name, terms.STANDING_METER)
    return _only_adds(values) or (bool((steps >= 0).all()) and _seldom_moves(values) and not may_be_load)


def _only_adds(values: Floats) -> bool:
    """It rises or stands still, but for resets."""
    before, after = values[:-1], values[1:]
    falls, rises = after < before, np.count_nonzero(after > before)
    are_resets = (values >= 0).all() and (after[falls] <= RESET_TO * before[falls]).all()
    return bool(are_resets and rises >= RISES_FOR_EACH_RESET * max(int(falls.sum()), 1))


def _running_sums(columns: Mapping[int, Floats | None]) -> list[int]:
    """Under any name, a column that keeps adding up another, as energy does power."""
    long = {at: values for at, values in columns.items() if values is not None and len(values) > LEAST_STEPS}
    rising = [at for at, values in long.items() if (values[1:] > values[:-1]).mean() > LEAST_RISES]
    totals = [at for at in rising if _only_adds(long[at][~np.isnan(long[at])])]
    rates = [values for at, values in long.items() if at not in totals]
    return [at for at in totals if any(_adds_up(long[at], rate) for rate in rates)]


@np.errstate(all="ignore")
def _adds_up(total: Floats, rate: Floats) -> bool:
    """Each step is near one multiple of the rate, and a constant step would fit far worse."""
    steps = np.diff(total)
    for rates in (rate[1:], rate[:-1], (rate[1:] + rate[:-1]) / 2):
        known = (steps >= 0) & ~np.isnan(rates)
        added, given = steps[known], rates[known]
        if len(added) >= LEAST_STEPS and added.std() > LEAST_VARIATION * added.mean():
            misfit = np.abs(added - given * (added.sum() / given.sum())).mean()
            if misfit < MOST_MISFIT * np.abs(added - added.mean()).mean():
                return True
    return False


def _is_gauge_name(name: str) -> bool:
    """A word for the battery, and after it only those for its charge."""
    rest = [*dropwhile(lambda word: word not in terms.BATTERY, words(name).split())]
    return bool(rest) and terms.GAUGE.issuperset(rest)


def _is_gauge(name: str, values: Floats | None) -> bool:
    """Words, the voltage of a cell or two, or a percentage that is slow, only falls, or wavers a little."""
    if values is None or not len(values) or _is_one_cell(values):
        return True
    is_slow = _seldom_moves(values) or not (np.diff(values) > 0).any()
    are_within = _are_within if has(name, terms.CHARGE) else _are_whole_within
    wavers = are_within(values, values.max() - WAVER, np.inf)
    return not has(name, terms.VOLTAGE) and _are_within(values, 0, 255) and (is_slow or wavers)


def _is_one_cell(values: Floats) -> bool:
    low, high = CELL_VOLTS
    return _are_within(values, low, high) or _are_within(values, 1000 * low, 1000 * high)


def _is_battery_watched(names: Sequence[str]) -> bool:
    """With its current or temperature logged too, a battery is part of the machine."""
    return any(has(name, terms.BATTERY) and not _is_gauge_name(name) for name in names)


def _runs_like_a_clock(values: Floats) -> bool:
    return _are_whole_within(values, 0, 60) and (_only_adds(values) or not np.diff(values).any())


def _seldom_moves(values: Floats) -> bool:
    return bool(np.count_nonzero(np.diff(values)) <= MOST_MOVES * len(values))


def _are_whole_within(values: Floats | None, low: float, high: float) -> bool:
    return values is None or (_are_within(values, low, high) and np.array_equal(values, values.round()))


def _are_within(values: Floats | None, low: float, high: float) -> bool:
    return values is None or bool(((values >= low) & (values <= high)).all())


def _known(values: Floats | None) -> Floats | None:
    return None if values is None else values[~np.isnan(values)]
