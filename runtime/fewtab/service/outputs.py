"""Where the records of all machines go: standard output, a broker, and people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fewtab.monitor.events import Record
from fewtab.service.delivery import Outbox
from fewtab.service.mqtt.publisher import Publisher

if TYPE_CHECKING:
    from fewtab.service.alerts import Alerts


@dataclass
class Outputs:
    """`error` is why standard output last failed, until it works again."""

    write: Callable[[Record], None]
    tell: Callable[[str], None]
    publisher: Publisher | None = None
    alerts: Sequence["Alerts"] = ()
    is_live: bool = False
    error: OSError | None = None

    def queue(self, outbox: Outbox, event: Record) -> None:
        outbox.add(outbox.unwritten, event)
        if self.publisher:
            outbox.add(outbox.unsent, event)
        for alerts in self.alerts:
            alerts.queue(outbox, event)

    def pass_on(self, machine: str, outbox: Outbox, record: Record) -> None:
        """For a record of one reading, which the next makes stale. It does not overtake an event."""
        if self.publisher:
            self.publisher.send(machine, record)
        if not outbox.unwritten:
            self._try_to_write(record)

    def write_waiting(self, outbox: Outbox) -> None:
        while outbox.unwritten and self._try_to_write(outbox.unwritten[0]):
            outbox.take(outbox.unwritten, outbox.unwritten[0])

    def _try_to_write(self, record: Record) -> bool:
        """A live machine is still watched while the output fails, unless its reader has gone."""
        try:
            self.write(record)
        except OSError as error:
            if isinstance(error, BrokenPipeError) or not self.is_live:
                raise
            if not self.error:
                self.tell(
                    f"Cannot write to standard output: {error.strerror}. Events are kept until it works."
                )
            self.error = error
            return False
        self.error = None
        return True
