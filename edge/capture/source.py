"""What every source of frames offers."""

import os
import re
from collections.abc import Iterator
from typing import Self

from edge.capture.pixel_shape import NO_STRETCH
from edge.events import SourceKind
from edge.feedback import CaptureHint
from edge.frames import Frame

SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")
WEBCAM = re.compile(r"\d{1,2}|/dev/video\d+|/dev/v4l/.+")
ADDRESS_SIGNS = re.compile(r"[@:;=?]|//|^\W*(rtsp|http)", re.IGNORECASE)
SCHEME = re.compile(r"\s*[a-z]{3,5}:?//|\s*(rtsp|http)s?:?/?", re.IGNORECASE)
# A password can pass for a port, or for the start of a name that follows an @.
_IP = r"(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\])(?::\d{1,5})?"
_NAME = r"[a-z][\w-]*(?:\.[a-z][\w-]*)*(?::(?:8?554|80|808\d|443))?"
HOST = re.compile(rf"(?:(?:[^/?#]*@)?({_IP})|({_NAME}))(?:[/?#][^@]*)?", re.IGNORECASE)
TYPED_ADDRESS = re.compile(r"""[^\s'"(]*(@|//|\?\w+=)[^\s'"]*?(?=\)?([\s'"]|$))""")


def is_stream(name: str) -> bool:
    return name.lower().startswith(SCHEMES)


def source_kind(name: str) -> SourceKind:
    if name == "sim":
        return "sim"
    return "camera" if name == "camera" or WEBCAM.fullmatch(name) or is_stream(name) else "file"


def public_name(name: str) -> str:
    """A source's name for logs, alerts and pages. A password can be anywhere in an address, and a
    mistyped address can look like nearly anything."""
    if not ADDRESS_SIGNS.search(name) or os.path.lexists(name):
        return name
    scheme = found[0] if (found := SCHEME.match(name)) else ""
    host = HOST.fullmatch(name, len(scheme))
    return scheme + (host[1] or host[2] if host else "...")


def without_passwords(message: str) -> str:
    """For a message that repeats what was typed, such as an unexpected argument."""
    return TYPED_ADDRESS.sub(lambda word: public_name(word[0]), message)


class FrameSource:
    """Opening and iterating raise InputError or HardwareError. Closing twice is harmless."""

    frame_count: int | None = None
    """About how many frames there are, if it has an end."""
    stretch = NO_STRETCH
    """What was done to the source's own pictures to make their pixels square."""

    def __iter__(self) -> Iterator[Frame]:
        """A source defines either this or `watch`."""
        return (frame for frame in self.watch() if isinstance(frame, Frame))

    def watch(self) -> Iterator[Frame | float]:
        """The frames; and from a source that outlasts an outage, the time while none comes."""
        return iter(self)

    def steer(self, hint: CaptureHint) -> None:
        """Called after each frame is judged, before the next is asked for."""

    def fault(self) -> str | None:
        """A hardware fault that does not stop the frames, such as a dead ring."""
        return None

    def close(self) -> None:
        """Put the lights out and let go of the device or file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
