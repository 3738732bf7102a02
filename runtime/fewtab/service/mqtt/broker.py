"""A connection to an MQTT broker that comes back by itself."""

import os
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from fewtab.errors import InputError, needs_extra

SOURCE_LOGIN, PUBLISH_LOGIN = "FEWTAB_MQTT", "FEWTAB_PUBLISH"
SESSION_SECONDS = 3600  # for which the broker keeps readings for a monitor that is away
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 30  # seconds; the broker sends the last will after one and a half times this
ANSWER_SECONDS = 10
MOST_UNANSWERED = 65_535  # messages that the broker may send ahead, so that its own short queue stays empty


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
                f"Others can read a command line. Set {SOURCE_LOGIN}_USERNAME and _PASSWORD, not user@."
            )
        try:
            parts = urlsplit(url, allow_fragments=False)
            address = cls(parts.scheme == "mqtts", parts.hostname or "", parts.port or PORTS[parts.scheme])
        except ValueError as error:
            raise InputError(f"'{url}' is not like mqtt://host:1883/topic: {error}.") from error
        if not address.host:
            raise InputError(f"'{url}' names no host. Write it like mqtt://host:1883/topic.")
        return address, unquote(parts.path.removeprefix("/"))


class Login(NamedTuple):
    """`variables` starts the names of the two in the environment, and `option` gave the CA file."""

    variables: str
    ca_file: Path | None
    option: str


class Broker:
    """With a `client_id`, the broker keeps the session while the connection is away.

    `when_connected` are called, on the network's thread, at each connection, with whether it kept one.
    """

    def __init__(
        self, address: Address, login: Login, client_id: str | None, tell: Callable[[str], None]
    ) -> None:
        with needs_extra("mqtt", "MQTT"):
            import paho.mqtt.client  # noqa: F401
        if login.ca_file and not address.tls:
            raise InputError(f"{login.option} is for TLS. Write the broker as mqtts://host.")
        self.address, self.tell, self._login, self._id = address, tell, login, client_id
        self.when_connected: list[Callable[[bool], object]] = []
        self.prepare: list[Callable[[Any], object]] = []  # called with the client, before it connects

    def connect(self) -> None:
        """The first connection must succeed, so that a wrong address or password is not retried unseen.

        Only MQTT 5 says when a publish is refused, so 3.1.1 is for the brokers that have nothing newer.
        """
        for version in (5, 4):
            self._try(version)
            if not self._refusal:
                return
            self.close()
            if not self._is_too_old:
                break
        raise InputError(f"Cannot connect to {self.address}: {self._refusal}.")

    def _try(self, version: int) -> None:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
        from paho.mqtt.packettypes import PacketTypes
        from paho.mqtt.properties import Properties

        self._answered, self._refusal, self._is_too_old = (
            threading.Event(),
            "it did not answer as an MQTT broker",
            True,
        )
        lasting, options = self._id is not None, dict[str, Any]()
        if version == 5:
            options = {"clean_start": not lasting, "properties": Properties(PacketTypes.CONNECT)}  # type: ignore[no-untyped-call]
            options["properties"].SessionExpiryInterval = SESSION_SECONDS * lasting
            options["properties"].ReceiveMaximum = MOST_UNANSWERED
        clean = None if version == 5 else not lasting
        client = self.client = Client(
            CallbackAPIVersion.VERSION2, self._id or "", clean, protocol=MQTTProtocolVersion(version)
        )
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.reconnect_delay_set(1, 10)
        if username := os.environ.get(f"{self._login.variables}_USERNAME"):
            client.username_pw_set(username, os.environ.get(f"{self._login.variables}_PASSWORD"))
        for prepare in self.prepare:
            prepare(client)
        try:
            if self.address.tls:
                client.tls_set_context(ssl.create_default_context(cafile=self._login.ca_file))
            client.connect(self.address.host, self.address.port, KEEPALIVE, **options)
        except ssl.SSLCertVerificationError as error:
            advice = f"If a private authority signed it, pass its certificate as {self._login.option}."
            raise InputError(f"Cannot trust {self.address}: {error.verify_message}. {advice}") from error
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot connect to {self.address}: {error}.") from error
        client.loop_start()
        self._answered.wait(ANSWER_SECONDS)

    def _on_connect(self, _client: Any, _data: Any, flags: Any, reason: Any, _properties: Any) -> None:
        names, self._is_too_old = self._login.variables, reason == "Unsupported protocol version"
        self._refusal = f"{reason}. Check {names}_USERNAME and {names}_PASSWORD" if reason.is_failure else ""
        if self._answered.is_set():
            self.tell(f"{self.address}: {self._refusal or 'connected again'}.")
        if not self._refusal:
            for call in self.when_connected:
                call(flags.session_present)
        self._answered.set()

    def _on_disconnect(self, _client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure and not self._refusal:
            self.tell(f"Lost the connection to {self.address}. Trying again.")
        self._answered.set()  # an old broker may just hang up on MQTT 5

    def close(self) -> None:
        self.client.disconnect()
        self.client.loop_stop()
