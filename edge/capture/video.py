"""A video file as a source, on its own timestamps."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2

from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import Frame, Light


class VideoFile(FrameSource):
    kind = "file"

    def __init__(self, path: Path, light: Light = Light.STEADY) -> None:
        self._light = light
        self._video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        if not self._video.isOpened():
            raise InputError(f"{path}: not a video that can be read")
        self.frame_count = int(self._video.get(cv2.CAP_PROP_FRAME_COUNT)) or None

    def __iter__(self) -> Iterator[Frame]:
        for index in count():
            decoded, picture = self._video.read()
            if not decoded:
                return
            t = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield Frame(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), t, index, self._light)

    def close(self) -> None:
        self._video.release()
