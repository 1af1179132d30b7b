"""The layout of a recording: a plain tar of PNG pictures, each named for its time and light.

Members are only ever appended, so whatever was written before a power cut can be read.
"""

import re
import tarfile
import time

import msgspec

from edge.events import SourceKind
from edge.frames import Frame, Light

FORMAT_VERSION = 1

HEADER_NAME = "lidwatch-recording.json"
"""The first member. A tar begins with that name, which makes it the file's signature too."""
FAULT_NAME = "fault.txt"
"""The camera's fault from the next frame on; empty once it has cleared."""
END_NAME = "end.json"
"""The last member of a recording that was closed in good order."""

FRAME_NAME = re.compile(
    rf"frames/(?P<index>[0-9]+)_(?P<t>-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?)"
    rf"_(?P<light>{'|'.join(Light)})\.png"
)


class Version(msgspec.Struct):
    """The one field that every format version's header has."""

    format: int


class Header(Version):
    software: str
    source: SourceKind


class End(msgspec.Struct):
    frames: int
    dropped: int
    """Frames that the camera gave and the disk had no time for."""


def frame_name(frame: Frame) -> str:
    # A float's repr reads back as the very same float.
    return f"frames/{frame.index:09d}_{float(frame.t)!r}_{frame.light}.png"


def padded(size: int) -> int:
    return -(-size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE


def member(name: str, contents: bytes) -> bytes:
    """One tar member. TarFile would keep a list of them all, which grows with the drive."""
    info = tarfile.TarInfo(name)
    info.size, info.mtime = len(contents), int(time.time())
    return info.tobuf(tarfile.USTAR_FORMAT) + contents.ljust(padded(len(contents)), b"\0")
