"""The office's requests and the unit's answers, each one JSON object on MQTT.

Requests have a topic tree of their own, so that the broker can let a unit write all of
lidwatch/<device>/ and still keep it from commanding itself or another unit. They are retained,
which is how they reach a truck that was offline.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

from edge.settings.outputs import OFFICES_MOST_MUTE_KMH

REQUEST_ROOT = "lidwatch-to"
MAX_REQUEST_BYTES = 2000
PIECE_BYTES = 16_000
"""Small, because an alert may have to wait for the piece that is on its way."""
MAX_PIECES = 1000
LOCAL = "local"
"""The name of the settings in the unit's own file."""

# The least and the greatest that the office may set. None of them can silence the alarm.
BOUNDS = {
    "microsleep_s": (0.8, 2.0),
    "sleep_s": (2.0, 5.0),
    "unresponsive_s": (4.0, 10.0),
    "long_glance_s": (2.0, 6.0),
    "glances_s": (7.0, 15.0),
    "escalate_s": (1.0, 6.0),
    "mute_below_kmh": (0.0, OFFICES_MOST_MUTE_KMH),
    "volume": (0.3, 1.0),
}

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,40}\Z")]
Boot = Annotated[str, Meta(pattern=r"^[0-9a-f]{1,32}\Z")]
Seconds = Annotated[float, Meta(ge=0, le=1e10)]


class Message(msgspec.Struct, tag_field="type", omit_defaults=True, frozen=True):
    pass


class SettingsChange(Message, tag="change_settings", frozen=True):
    """On lidwatch-to/<device>/settings. It replaces the last change, and adds to the unit's file.

    So with no `values`, the unit goes back to its own file.
    """

    name: Name
    values: dict[str, float]


class SettingsAnswer(Message, tag="settings", frozen=True):
    """Retained on lidwatch/<device>/settings."""

    device: str
    name: Name
    """The change that this answers."""
    in_force: Name
    values: dict[str, float]
    """Every setting that the office may change, as it now stands."""
    refused: str | None = None
    """The reason, if the change was refused."""


class ClipRequest(Message, tag="send_clip", frozen=True):
    """On lidwatch-to/<device>/clip/<id>. `boot` and `t` are those of the alert's start."""

    id: Name
    boot: Boot
    t: Seconds


class ClipPiece(Message, tag="clip", frozen=True):
    """On lidwatch/<device>/clip. Join the `data` of pieces 0 to `count` - 1 for the WebM file."""

    device: str
    id: Name
    boot: Boot
    start: Seconds
    end: Seconds
    """The `t` of the clip's first and last picture."""
    index: Annotated[int, Meta(ge=0, lt=MAX_PIECES)]
    count: Annotated[int, Meta(ge=1, le=MAX_PIECES)]
    data: Annotated[bytes, Meta(max_length=PIECE_BYTES)]


class NoClip(Message, tag="no_clip", frozen=True):
    """On lidwatch/<device>/clip, in place of the pieces."""

    device: str
    id: Name
    reason: str


Request = SettingsChange | ClipRequest
Answer = SettingsAnswer | ClipPiece | NoClip

decode_request = msgspec.json.Decoder(Request).decode
decode_answer = msgspec.json.Decoder(Answer).decode
"""Both raise msgspec.DecodeError or UnicodeDecodeError for anything else."""


def request_topic(device: str, request: Request) -> str:
    leaf = "settings" if isinstance(request, SettingsChange) else f"clip/{request.id}"
    return f"{REQUEST_ROOT}/{device}/{leaf}"


def out_of_bounds(values: dict[str, float]) -> str | None:
    """Why every unit would refuse these values. A unit's own file may give it further reasons."""
    for name, value in values.items():
        if name not in BOUNDS:
            return f"the office cannot change {name[:40]!r}; it can change {', '.join(BOUNDS)}"
        least, greatest = BOUNDS[name]
        if not least <= value <= greatest:
            return f"{name} must be from {least:g} to {greatest:g}, not {value:g}"
    return None
