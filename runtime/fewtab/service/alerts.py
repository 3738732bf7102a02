"""Alerts that reach a person, through apprise. Their addresses hold secrets, and are never shown."""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from fewtab.console import counted, listed, printable
from fewtab.errors import InputError, needs_extra
from fewtab.monitor.events import Record
from fewtab.service.delivery import Outbox

VARIABLE = "FEWTAB_ALERT_URLS"
GATHER_SECONDS = 2.0  # for which the first event waits for others
LONGEST_RETRY = 30.0  # seconds
SHOWN_SENSORS, SHOWN_EVENTS, SHOWN_LETTERS = 3, 10, 300
# The events that are worth an alert, worst first.
SAYINGS = {
    "alarm": "is in alarm",
    "failed": "is not being watched",
    "drift": "is drifting",
    "silence": "has gone silent",
    "unreadable": "sends readings that cannot be read",
    "missing": "has no value from a sensor",
    "cleared": "is out of its alarm",
}

Waiting = list[tuple[Outbox, Record]]


def sentence(record: Record, machine: str) -> str:
    """pump-3 is in alarm at 2025-03-01 08:00:10: flow is 27.1 where 30.2 is expected."""
    fault = f" ({record['fault']})" if record.get("fault") else ""
    when = f" at {record['time'][:19].replace('T', ' ')}" if isinstance(record["time"], str) else ""
    is_limit = record.get("cause") == "limit"
    sensors = [_in_words(each, is_limit and not at) for at, each in enumerate(record.get("details", ()))]
    why = listed(sensors or record.get("sensors", ()), SHOWN_SENSORS) or record.get("cause", "")
    text = f"{record.get('machine', machine)} {SAYINGS[record['event']]}{fault}{when}"
    return printable(" ".join(f"{text}: {why[:SHOWN_LETTERS]}".split())).rstrip(":.") + "."


def _in_words(detail: Record, is_limit: bool) -> str:
    observed, expected = _shown(detail["observed"]), _shown(detail.get("expected"))
    if "expected" not in detail:
        return f"{detail['name']} reads {observed}"
    against = f"its limit is {expected}" if is_limit else f"{expected} is expected"
    return f"{detail['name']} is {observed} where {against}"


def _shown(value: Any) -> str:
    return (
        f"{float(f'{value:.5g}'):.15g}" if isinstance(value, float) else "missing" if value is None else value
    )


def summary(records: Sequence[Record], machine: str) -> tuple[str, str]:
    """The title and the body of one message. A machine has its latest event of each kind, in their order."""
    latest = {(record.get("machine", machine), record["event"]): at for at, record in enumerate(records)}
    worst = sorted(latest, key=lambda key: list(SAYINGS).index(key[1]))
    names = {name: None for name, _ in worst}
    shown = [name for name, _ in worst[:SHOWN_EVENTS]]
    told = sorted(worst[:SHOWN_EVENTS], key=lambda key: (shown.index(key[0]), latest[key]))
    lines = [sentence(records[latest[key]], machine) for key in told]
    if len(records) == 1:
        return f"fewtab: {shown[0]} {SAYINGS[records[0]['event']]}", lines[0]
    if rest := Counter(record["event"] for record in records) - Counter(kind for _, kind in told):
        lines.append(
            f"And {rest.total():,} more: {listed(f'{count:,} {kind}' for kind, count in rest.items())}."
        )
    return f"fewtab: {counted(len(records), 'event')} on {counted(len(names), 'machine')}", "\n".join(lines)


class Alerts:
    """One address. It sends on a thread of its own, so that a slow server holds up nothing else.

    After a message it waits `pause` seconds, and the next sums up all that came meanwhile.
    """

    def __init__(self, place: int, url: str, pause: float, machine: str, tell: Callable[[str], None]) -> None:
        with needs_extra("alerts", "--alerts"):
            import apprise
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
        self._apprise, self._name = apprise.Apprise(), f"address {place} in {VARIABLE}"
        if not self._apprise.add(url):
            raise InputError(f"Cannot use {self._name}. Write it as apprise does, like ntfys://HOST/TOPIC.")
        self._key, self._pause, self._machine, self._tell = str(place), pause, machine, tell
        self._thread = ThreadPoolExecutor(1)
        self._sending: tuple[Future[Any], Waiting] | None = None
        self._due: float | None = None
        self._rests_until, self._failures = 0.0, 0

    @classmethod
    def from_environment(cls, pause: float, machine: str, tell: Callable[[str], None]) -> list["Alerts"]:
        if not (urls := os.environ.get(VARIABLE, "").split()):
            raise InputError(f"--alerts needs addresses. Set {VARIABLE}, with a space between any two.")
        return [cls(place, url, pause, machine, tell) for place, url in enumerate(urls, 1)]

    def queue(self, outbox: Outbox, event: Record) -> None:
        """Leaves out the ends of events other than alarms, and gaps that are already over."""
        if event["event"] in SAYINGS and event.get("was", "alarm") == "alarm" and "seconds" not in event:
            outbox.add(outbox.unalerted.setdefault(self._key, []), event)

    def tick(self, outboxes: Sequence[Outbox]) -> None:
        now = time.monotonic()
        if self._sending and self._sending[0].done():
            self._finish()
        if self._sending or now < self._rests_until - GATHER_SECONDS:
            return
        if self._due is None and any(outbox.unalerted.get(self._key) for outbox in outboxes):
            self._due = now + min(GATHER_SECONDS, self._pause)
        elif self._due is not None and now >= max(self._due, self._rests_until):
            self._send(outboxes)

    def close(self, outboxes: Sequence[Outbox]) -> None:
        """What waits is sent now, unless the address is failing."""
        self._finish()
        if not self._failures:
            self._send(outboxes)
            self._finish()

    def _send(self, outboxes: Sequence[Outbox]) -> None:
        self._due = None
        if waiting := [(box, record) for box in outboxes for record in box.unalerted.get(self._key, ())]:
            title, body = summary([record for _, record in waiting], self._machine)
            kinds = {record["event"] for _, record in waiting}
            kind = "failure" if "alarm" in kinds else "success" if kinds == {"cleared"} else "warning"
            body = body.encode(errors="backslashreplace").decode()  # or one bad name would stop every alert
            self._sending = self._thread.submit(self._apprise.notify, body, title, kind, "text"), waiting

    def _finish(self) -> None:
        if not self._sending:
            return
        (result, waiting), self._sending = self._sending, None
        if not result.exception() and result.result():
            self._failures, self._rests_until = 0, time.monotonic() + self._pause
            for outbox, record in waiting:
                outbox.take(outbox.unalerted[self._key], record)
            return
        if not self._failures:
            self._tell(f"Cannot send an alert to {self._name}. Its events are kept, and tried again.")
        self._failures += 1
        self._rests_until = time.monotonic() + min(self._failures**2, LONGEST_RETRY)
