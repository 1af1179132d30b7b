"""What every source of frames offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from edge.events import SourceKind
from edge.feedback import CaptureHint
from edge.frames import Frame

SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")
WEBCAM = re.compile(r"\d{1,2}|/dev/video\d+|/dev/v4l/.+")
URL = re.compile(r"(?P<scheme>\s*\w+:/+)(?P<host>[^/?#]*)(?P<rest>.*)", re.DOTALL)


def is_stream(name: str) -> bool:
    return name.lower().startswith(SCHEMES)


def source_kind(name: str) -> SourceKind:
    if name == "sim":
        return "sim"
    return "camera" if name == "camera" or WEBCAM.fullmatch(name) or is_stream(name) else "file"


def public_name(name: str) -> str:
    """A source's name for logs, alerts and pages. Cameras take passwords anywhere in a URL."""
    if not (url := URL.fullmatch(name)):
        return name
    # With an @ further on, there is no telling the host from a part of the password.
    return url["scheme"] + ("..." if "@" in url["rest"] else url["host"].rpartition("@")[2])


class FrameSource(ABC):
    """Opening and iterating raise InputError or HardwareError. Closing twice is harmless."""

    kind: SourceKind
    frame_count: int | None = None
    """About how many frames there are, if it has an end."""

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def watch(self) -> Iterator[Frame | float]:
        """The frames; and from a source that outlasts an outage, the time while none comes."""
        return iter(self)

    def steer(self, hint: CaptureHint) -> None:  # noqa: B027 - a file cannot be steered
        """Called after each frame is judged, before the next is asked for."""

    def fault(self) -> str | None:
        """A hardware fault that does not stop the frames, such as a dead ring."""
        return None

    def close(self) -> None:  # noqa: B027
        """Put the lights out and let go of the device or file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
