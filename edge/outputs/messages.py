"""What goes over a link and is not kept: an alert with its age, the state and the heartbeat."""

import contextlib
import re
import socket
from pathlib import Path

import msgspec

from edge.events import AlertKind, SourceKind, Status
from edge.outputs.journal.records import AlertRecord
from edge.settings.outputs import DeviceSettings

PROTOCOL_VERSION = 1
BOARD_SERIAL = Path("/sys/firmware/devicetree/base/serial-number")

# The hook turns NumPy's scalars into Python's.
encode = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode


class SentAlert(AlertRecord, kw_only=True):
    """An alert on MQTT or a JSON serial line. (device, boot, seq) identifies it."""

    age: float
    age_exact: bool
    live: bool


class State(Status, kw_only=True):
    """The latest status and the alerts in force, retained on MQTT."""

    alerts: tuple[AlertKind, ...]
    device: str
    boot: str
    version: int
    system_time: str


class Heartbeat(msgspec.Struct, tag_field="type", tag="heartbeat"):
    """Sent on the serial line whatever else happens. `judging` is false until status flows."""

    version: int
    device: str
    boot: str
    source: SourceKind
    judging: bool


def json_line(message: msgspec.Struct) -> bytes:
    return encode(message) + b"\n"


def device_id(settings: DeviceSettings) -> str:
    if settings.id:
        return settings.id
    name = socket.gethostname().split(".")[0][:23] or "lidwatch"
    with contextlib.suppress(OSError):
        name += "-" + BOARD_SERIAL.read_text().strip("\0\n")[-8:]
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
