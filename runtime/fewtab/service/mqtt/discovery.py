"""Home Assistant's MQTT discovery: each machine is a device, whose entities read its retained status."""

import hashlib
import json
from collections.abc import Iterator

from fewtab import __version__
from fewtab.monitor.events import Record

PREFIX = "homeassistant"
DISCOVERY = rf"{PREFIX}/\w+/fewtab_\w+/config"  # matches the topics of the entities
IS_ALARM = (  # 'None' is unknown, for a machine that is not being judged
    "{{ 'ON' if value_json.get('alarm') "
    "else 'OFF' if value_json.state in ['normal', 'missing', 'drift', 'off'] else 'None' }}"
)
IS_UP = "{{ 'offline' if value_json.state in ['offline', 'stopped'] else 'online' }}"
ENTITIES: dict[str, Record] = {
    "binary_sensor alarm": {"name": "Alarm", "device_class": "problem", "value_template": IS_ALARM},
    "sensor state": {"name": "State", "value_template": "{{ value_json.state }}"},
    "sensor score": {
        "name": "Score",
        "state_class": "measurement",
        "value_template": "{{ value_json.get('score') }}",
    },
    "sensor sensors": {
        "name": "Sensors at fault",
        "value_template": "{{ (value_json.get('sensors', []) | join(', '))[:250] or 'none' }}",
    },
}


def announcements(name: str, status_topic: str, will_topic: str, status: Record) -> Iterator[tuple[str, str]]:
    """Each entity's topic and payload. The user's text is hashed in ids, and escaped in templates."""
    entities, device = dict(ENTITIES), _id(status_topic)
    for target, prediction in status.get("predictions", {}).items():
        key = "".join(f"\\U{ord(letter):08x}" for letter in target)
        template = f"{{{{ value_json.get('predictions', {{}}).get('{key}', {{}}).get('value') }}}}"
        kind = {} if "probabilities" in prediction else {"state_class": "measurement"}
        entities[f"sensor {_id(target)}"] = {"name": target, "value_template": template} | kind
    shared = {
        "state_topic": status_topic,
        "availability": [
            {"topic": topic, "value_template": IS_UP} for topic in dict.fromkeys([will_topic, status_topic])
        ],
        "availability_mode": "all",
        "device": {"identifiers": [device], "name": name, "manufacturer": "fewtab"},
        "origin": {"name": "fewtab", "sw_version": __version__},
    }
    for key, entity in entities.items():
        component, own = key.split()
        id = f"{device}_{own}"
        yield f"{PREFIX}/{component}/{id}/config", json.dumps(entity | {"unique_id": id} | shared)


def _id(text: str) -> str:
    return f"fewtab_{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
