"""A recording as a source: the same pixels, times and lights that the live run saw."""

import io
import logging
import math
import os
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import cv2
import msgspec
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from edge.capture import recording_format as layout
from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import MAX_SIDE, Frame, Light, Pixels, check_size

log = logging.getLogger(__name__)

MAX_MEMBER_BYTES = MAX_SIDE * MAX_SIDE * 9 // 8
"""Room for the largest frame, even if it is pure noise."""
MAX_NOTE_BYTES = 100_000

PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
CLOSING_BYTES = 4 * tarfile.BLOCKSIZE
"""The end member's two blocks, and the two empty ones that close a tar."""


class _BrokenError(Exception):
    """From here on the file is missing or is not what was written."""


def is_recording(path: Path) -> bool:
    """Judged by the file's first bytes, whatever it is called."""
    signature = layout.HEADER_NAME.encode() + b"\0"
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


class Recording(FrameSource):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._fault: str | None = None
        self._file = path.open("rb")
        try:
            self._check_header()
            self._first_frame_at = self._file.tell()
            self._end = self._read_end()
        except InputError:
            self.close()
            raise
        if self._end:
            self.frame_count = self._end.frames
            if self._end.dropped:
                log.warning("%s: %d frames were lost while recording", path, self._end.dropped)

    def __iter__(self) -> Iterator[Frame]:
        self._file.seek(self._first_frame_at)
        self._fault = None
        count, last_t = 0, -math.inf
        try:
            while True:
                name, contents = self._read_member(MAX_MEMBER_BYTES)
                if name == layout.END_NAME:
                    return
                if name == layout.FAULT_NAME:
                    self._fault = contents[:MAX_NOTE_BYTES].decode(errors="replace") or None
                elif name.startswith("frames/"):
                    frame = self._decode_frame(name, contents)
                    if not last_t < frame.t < math.inf:
                        raise InputError(f"{self._path}: time does not advance at {name}")
                    count, last_t = count + 1, frame.t
                    yield frame
        except _BrokenError:
            if self._end:
                raise InputError(f"{self._path}: damaged after {count} frames") from None
            if not count:
                raise InputError(f"{self._path}: cut short before its first frame") from None
            log.warning("%s: cut short after %d frames, at %.2f s", self._path, count, last_t)

    def fault(self) -> str | None:
        return self._fault

    def close(self) -> None:
        self._file.close()

    def _check_header(self) -> None:
        try:
            _, contents = self._read_member(MAX_NOTE_BYTES)
            version = msgspec.json.decode(contents, type=layout.Version).format
        except (_BrokenError, ValueError, RecursionError):
            raise InputError(f"{self._path}: the recording's header is damaged") from None
        if version > layout.FORMAT_VERSION:
            raise InputError(f"{self._path}: recording format {version} is newer; upgrade lidwatch")

    def _read_end(self) -> layout.End | None:
        self._file.seek(max(0, self._file.seek(0, os.SEEK_END) - CLOSING_BYTES))
        try:
            name, contents = self._read_member(tarfile.BLOCKSIZE)
            if name != layout.END_NAME:
                return None
            return msgspec.json.decode(contents, type=layout.End)
        except (_BrokenError, InputError, ValueError):
            return None

    def _read_member(self, limit: int) -> tuple[str, bytes]:
        try:
            info = tarfile.TarInfo.frombuf(self._file.read(tarfile.BLOCKSIZE), "ascii", "replace")
            if not 0 <= info.size <= limit:
                raise InputError(
                    f"{self._path}: {info.name!r} claims {info.size} bytes; the limit is {limit}"
                )
            contents = self._file.read(layout.padded(info.size))
        except tarfile.HeaderError:
            raise _BrokenError from None
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from error
        if len(contents) < info.size:
            raise _BrokenError
        return info.name, contents[: info.size]

    def _decode_frame(self, name: str, png: bytes) -> Frame:
        label = layout.FRAME_NAME.fullmatch(name)
        if not label or not png.endswith(PNG_END):
            raise _BrokenError
        try:  # OpenCV would only complain of a wrong checksum, on standard error.
            (image := PngImageFile(io.BytesIO(png))).verify()
        except (OSError, SyntaxError, ValueError):
            raise _BrokenError from None
        check_size(self._path, *image.size)
        if image.mode != "L":
            raise InputError(f"{self._path}: {name} is not 8-bit grey")
        pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
        if pixels is None:
            raise _BrokenError
        return Frame(
            cast(Pixels, pixels), float(label["t"]), int(label["index"]), Light(label["light"])
        )
