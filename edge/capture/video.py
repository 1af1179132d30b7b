"""A video file as a source, on its own timestamps."""

import logging
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO, cast

import cv2

from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import Frame, Light, Pixels, check_size

log = logging.getLogger(__name__)

USUAL_FPS = 30.0
SHORTEST_STEP_S = 1e-4
"""Some FFmpeg versions stamp a bare stream's frames a microsecond apart."""
MISSING_S = 1.0
"""Containers round their length."""
PAST_DAMAGE = 1000
"""How many more frames are asked for, to tell a damaged stretch from the end."""


class VideoFile(FrameSource):
    kind = "file"

    def __init__(self, path: Path, light: Light = Light.STEADY) -> None:
        self._path, self._light = path, light
        with path.open("rb") as file:
            self._whole = _is_whole(file)
            file.seek(0)
            # By descriptor: OpenCV crashes on a name that is not UTF-8, and FFmpeg would take
            # "rtsp:1.mp4" for an address and any ".nfo" for terminal art.
            name = f"/dev/fd/{file.fileno()}"
            video = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        if not video.isOpened():
            raise InputError(
                f"{path}: not a video, a recording or a .csv trace, or cut off before its index"
            )
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_size(path, int(width), int(height))
        self._video = video
        self._period = 1 / (max(video.get(cv2.CAP_PROP_FPS), 0) or USUAL_FPS)
        self.frame_count = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None

    def __iter__(self) -> Iterator[Frame]:
        t, offset, picture = -self._period, 0.0, None
        for index in count():
            decoded, picture = self._video.read(picture)
            if not decoded:
                break
            stamp = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if index == 1 and stamp < SHORTEST_STEP_S:
                log.warning(
                    "%s has no timestamps, and is taken to run at %.4g frames a second",
                    self._path,
                    1 / self._period,
                )
            # The first stamp may be late, a bare stream has none, and joined files start again.
            if index == 0 or stamp + offset < t + SHORTEST_STEP_S:
                offset = t + self._period - stamp
            t = stamp + offset
            grey = cast(Pixels, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
            yield Frame(grey, t, index, self._light)
        if index == 0:
            raise InputError(f"{self._path}: no frame of it can be decoded")
        if any(self._video.grab() for _ in range(PAST_DAMAGE)):
            raise InputError(f"{self._path}: damaged; the pictures break off at {t:.1f} s")
        declared_s = (self.frame_count or 0) * self._period
        if declared_s - max(t, index * self._period) > MISSING_S:
            shortfall = f"the pictures stop at {t:.1f} s of {declared_s:.1f} s"
            if not self._whole:
                raise InputError(f"{self._path}: cut short or damaged; {shortfall}")
            log.warning("%s: %s", self._path, shortfall)

    def close(self) -> None:
        self._video.release()


def _is_whole(file: BinaryIO) -> bool:
    """Whether the file has every byte that its container promises.

    The declared length in seconds is no proof of loss by itself: it counts a longer sound track,
    a late start, and the frames that a trimmed MP4 keeps but does not show.
    """
    size = file.seek(0, 2)
    file.seek(max(size - 4096, 0))
    if not any(file.read()):  # Space that was set aside and never written.
        return False
    file.seek(0)
    head = file.read(128)
    if head[:1] == b"G":  # An MPEG transport stream promises nothing.
        return True
    before, segment, length = head.partition(b"\x18\x53\x80\x67\x01")
    if segment:  # Matroska
        return len(before) + 12 + int.from_bytes(length[:7]) <= size
    end = 0
    while head[4:8] == b"ftyp" and end < size:  # MP4
        file.seek(end)
        box = file.read(16)
        box_size = int.from_bytes(box[:4])
        end += (int.from_bytes(box[8:]) if box_size == 1 else box_size) or size
    return end == size
