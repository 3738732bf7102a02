"""A connection to an MQTT broker that comes back by itself."""

import os
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from fewtab.errors import InputError, needs_extra

USERNAME, PASSWORD = "FEWTAB_MQTT_USERNAME", "FEWTAB_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 30  # seconds; the broker sends the last will after one and a half times this
ANSWER_SECONDS = 10


def is_broker(text: str | None) -> bool:
    return text is not None and text.lower().startswith(("mqtt://", "mqtts://"))


class Address(NamedTuple):
    tls: bool
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, url: str) -> tuple[Self, str]:
        """The address and the topic of mqtt://host:port/topic."""
        if "@" in url:
            raise InputError(
                f"Others can read a command line, so set {USERNAME} and {PASSWORD} instead of user@."
            )
        try:
            parts = urlsplit(url, allow_fragments=False)
            address = cls(parts.scheme == "mqtts", parts.hostname or "", parts.port or PORTS[parts.scheme])
        except ValueError as error:
            raise InputError(f"'{url}' is not like mqtt://host:1883/topic: {error}.") from error
        if not address.host:
            raise InputError(f"'{url}' names no host. Write it like mqtt://host:1883/topic.")
        return address, unquote(parts.path.removeprefix("/"))


class Broker:
    """`when_connected` are called, on the network's thread, at each connection."""

    def __init__(self, address: Address, ca_file: Path | None, tell: Callable[[str], None]) -> None:
        with needs_extra("mqtt", "MQTT"):
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion

        self.address, self._tell = address, tell
        self.when_connected: list[Callable[[], object]] = []
        self._answered, self._refusal = threading.Event(), "it did not answer as an MQTT broker"
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_connect, self.client.on_disconnect = self._on_connect, self._on_disconnect
        self.client.reconnect_delay_set(1, 10)
        if os.environ.get(USERNAME):
            self.client.username_pw_set(os.environ[USERNAME], os.environ.get(PASSWORD))
        if address.tls:
            self.client.tls_set_context(ssl.create_default_context(cafile=ca_file))
        elif ca_file:
            raise InputError("--ca-file is for TLS. Write the broker as mqtts://host.")

    def connect(self) -> None:
        """The first connection must succeed, so that a wrong address or password is not retried unseen."""
        try:
            self.client.connect(self.address.host, self.address.port, KEEPALIVE)
        except ssl.SSLCertVerificationError as error:
            advice = "If a private authority signed it, pass that authority's certificate as --ca-file."
            raise InputError(f"Cannot trust {self.address}: {error.verify_message}. {advice}") from error
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot connect to {self.address}: {error}.") from error
        self.client.loop_start()
        self._answered.wait(ANSWER_SECONDS)
        if self._refusal:
            self.close()
            raise InputError(f"Cannot connect to {self.address}: {self._refusal}.")

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        self._refusal = f"{reason}. Check {USERNAME} and {PASSWORD}" if reason.is_failure else ""
        if self._answered.is_set():
            self._tell(f"{self.address}: {self._refusal or 'connected again'}.")
        if not self._refusal:
            for call in self.when_connected:
                call()
        self._answered.set()

    def _on_disconnect(self, _client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure and not self._refusal:
            self._tell(f"Lost the connection to {self.address}. Trying again.")

    def close(self) -> None:
        self.client.disconnect()
        self.client.loop_stop()
