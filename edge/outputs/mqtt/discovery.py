"""Home Assistant's MQTT discovery messages."""

from collections.abc import Iterator

from edge import __version__
from edge.events import AlertKind
from edge.outputs.messages import encode

_WORDS = {"state": "Driver", "watching": "Watching", "picture": "Picture", "driver_id": "Driver ID"}
_SHARES = {"perclos": "PERCLOS", "drowsiness": "Drowsiness", "coverage": "Coverage"}
_SPEED = {"unit_of_measurement": "km/h", "device_class": "speed"}
_PERCENT = {"unit_of_measurement": "%", "state_class": "measurement"}


def discovery_messages(device: str) -> Iterator[tuple[str, bytes]]:
    """Each entity's topic and configuration. All read the retained state, never an old alert."""
    unit = f"lidwatch_{device}"
    shared = {
        "state_topic": f"lidwatch/{device}/state",
        "availability_topic": f"lidwatch/{device}/availability",
        "availability_template": "{{ 'online' if value == 'online' else 'offline' }}",
        "device": {"identifiers": [unit], "name": f"lidwatch {device}", "sw_version": __version__},
    }
    for component, key, name, value, traits in _entities():
        own = {"unique_id": f"{unit}_{key}", "name": name, "value_template": "{{ " + value + " }}"}
        yield f"homeassistant/{component}/{unit}/{key}/config", encode(own | traits | shared)


def _entities() -> Iterator[tuple[str, str, str, str, dict[str, str]]]:
    for key, name in _WORDS.items():
        yield "sensor", key, name, f"value_json.get('{key}')", {}
    yield "sensor", "speed_kmh", "Speed", "value_json.get('speed_kmh')", _SPEED
    for key, name in _SHARES.items():
        percent = f"None if value_json.{key} is none else (value_json.{key} * 100) | round(1)"
        yield "sensor", key, name, percent, _PERCENT
    for kind in AlertKind:
        name = kind.replace("_", " ").capitalize()
        in_force = f"'ON' if '{kind}' in value_json.alerts else 'OFF'"
        yield "binary_sensor", kind, name, in_force, {"device_class": "problem"}
