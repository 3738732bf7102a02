"""What `fewtab watch` says on standard error."""

from fewtab.cli.writers import write_record
from fewtab.console import counted, listed, tell
from fewtab.monitor.events import Record
from fewtab.service.gateway import Gateway
from fewtab.service.machine import Machine


def write_event(record: Record) -> None:
    write_record(record)
    if record["event"] == "learned":
        tell(": ".join(filter(None, [record.get("machine"), learned_in_words(record)])))


def learned_in_words(learned: Record) -> str:
    span = f", {learned['from']} to {learned['to']}" if learned["from"] is not None else ""
    parts = {
        "Recordings": [f"{name} ({facts})" for name, facts in learned.get("recordings", {}).items()],
        "Sensors": learned["sensors"],
        "Context": learned["context"],
        "Constant": learned["constant"],
        "Left out": learned["left_out"],
    }
    lists = "".join(f" {title}: {listed(names)}." for title, names in parts.items() if names)
    return f"Learned from {counted(learned['rows'], 'reading')}{span}.{lists}"


def merged_machines(sensors: list[str]) -> str | None:
    """A hint, where a wildcard has brought the same sensors under several names."""
    groups: dict[str, set[str]] = {}
    for name in sensors:
        first, _, rest = name.partition(".")
        groups.setdefault(first, set()).add(rest)
    alike = [name for name, own in groups.items() if len(own) > 1 and [*groups.values()].count(own) > 1]
    if not alike:
        return None
    return (
        f"{listed(alike, 3)} have the same sensors, and are watched as one machine. If they are several, "
        "write {machine} in place of their level in the topic."
    )


def farewell(gateway: Gateway) -> str:
    machines, status = gateway.machines.open, gateway.status()
    skipped = f", skipped {counted(status['malformed'], 'malformed line')}" if status["malformed"] else ""
    waiting = sum(len(machine.outbox.unsent) for machine in machines.values())
    unsent = f" The state keeps {counted(waiting, 'event')} for the broker." if waiting else ""
    if gateway.machines.are_many:
        states = listed(f"{count:,} {state}" for state, count in status["machines"].items())
        standing = f" {counted(len(machines), 'machine')}: {states or 'none'}."
    else:
        standing = _standing(machines[""])
    return f"Read {counted(status['readings'], 'reading')}{skipped}.{standing}{unsent}"


def _standing(machine: Machine) -> str:
    monitor, states = machine.monitor, machine.states
    if machine.settings.predict_only:
        return ""
    state = (
        machine.condition()
        if monitor.learned
        else f"learning, with {monitor.learner.seen} of {monitor.learn}"
    )
    judged = sum(states[name] for name in ("normal", "drift", "alarm")) * bool(monitor.learned)
    alarm, drift = (states[name] / max(judged, 1) for name in ("alarm", "drift"))
    shares = f" Of those judged, {alarm:.1%} were in alarm and {drift:.1%} in drift." if judged else ""
    return f"{shares} State: {state}."
