"""Writes config/lidwatch.toml from the settings' own defaults and docstrings.

python -m tools.default_config
"""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import msgspec

from edge.settings import Settings
from edge.settings.section import Section

TARGET = Path(__file__).parents[1] / "config" / "lidwatch.toml"
HEADER = """\
# lidwatch settings. The service reads /etc/lidwatch/lidwatch.toml; restart it after a change.
#
# Each setting is shown at its default, or with an example where it is unset by default. To change
# one, take the "#" off its line. The rest then go on following each release's defaults.
"""
EXAMPLES = {
    "video_fps": 30,
    "pixel_aspect": 2.0,
    "speaker.enabled": True,
    "speaker.device": "plughw:CARD=Device",
    "speaker.sounds": {"sleep": "/etc/lidwatch/wake-up.wav"},
    "device.id": "truck-12",
    "camera.fps": 60,
    "camera.size": [640, 400],
    "camera.max_exposure_ms": 4,
    "leds.enable_pin": 23,
    "ignition.pin": 24,
    "buzzer.enabled": True,
    "buzzer.alarm_pin": 25,
    "serial.port": "/dev/serial0",
    "serial.speed_port": "/dev/ttyACM0",
    "mqtt.url": "mqtts://broker.example.com",
    "mqtt.username": "truck-12",
    "mqtt.password_file": "/etc/lidwatch/mqtt-password",
    "mqtt.ca_file": "/etc/lidwatch/ca.pem",
    "mqtt.cert_file": "/etc/lidwatch/client.pem",
    "mqtt.key_file": "/etc/lidwatch/client.key",
    "mqtt.speed_topic": "fleet/truck-12/speed",
    "mqtt.driver_topic": "fleet/truck-12/driver",
    "vehicle.can_channel": "can0",
    "vehicle.gpsd": "localhost",
    "journal.file": "/var/lib/lidwatch/journal.sqlite",
}


def field_docstrings(section: Section) -> dict[str, str]:
    body = ast.parse(inspect.getsource(type(section))).body[0].body
    return {
        field.target.id: " ".join(following.value.value.split())
        for field, following in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }


def toml(value: object) -> str:
    return json.dumps(value, separators=(", ", " = "))


def paragraphs(section: Section, prefix: str = "") -> Iterator[str]:
    notes = field_docstrings(section)
    for name, value in msgspec.structs.asdict(section).items():
        if isinstance(value, Section):
            yield f"\n[{name}]\n"
            yield from paragraphs(value, f"{name}.")
            continue
        lines = textwrap.wrap(notes[name], 100, initial_indent="# ", subsequent_indent="# ")
        if value is None or value == {}:
            lines.append(f"#{name} = {toml(EXAMPLES[prefix + name])}  # an example")
        else:
            lines.append(f"#{name} = {toml(value)}")
        yield "\n".join(lines) + "\n"


def render() -> str:
    return "\n".join([HEADER, *paragraphs(Settings())])


if __name__ == "__main__":
    TARGET.write_text(render())
