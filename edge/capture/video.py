"""A video file as a source, on its own timestamps."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import cast

import cv2

from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import Frame, Light, Pixels, check_size

# FFmpeg will play any text file as terminal art.
TEXT_CODEC = int.from_bytes(b"ansi", "little")
USUAL_FPS = 30.0
MISSING_S = 1.0
"""Containers round their length, and a sound track may run a little longer than the pictures."""


class VideoFile(FrameSource):
    kind = "file"

    def __init__(self, path: Path, light: Light = Light.STEADY) -> None:
        self._path, self._light = path, light
        # Absolute, so that a name such as "rtsp:1.mp4" is not taken for an address.
        video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        if not video.isOpened() or video.get(cv2.CAP_PROP_FOURCC) == TEXT_CODEC:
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
            if stamp + offset <= t:  # A bare stream has no stamps; joined files start theirs again.
                offset = t + self._period - stamp
            t = stamp + offset
            grey = cast(Pixels, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
            yield Frame(grey, t, index, self._light)
        if index == 0:
            raise InputError(f"{self._path}: no frame of it can be decoded")
        declared_s = (self.frame_count or 0) * self._period
        if declared_s - max(t, index * self._period) > MISSING_S:
            raise InputError(
                f"{self._path}: cut short or damaged; "
                f"the pictures stop at {t:.1f} s of {declared_s:.1f} s"
            )

    def close(self) -> None:
        self._video.release()
