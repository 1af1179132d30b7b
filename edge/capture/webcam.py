"""A USB or built-in webcam, in ordinary light."""

import os
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import cast

import cv2

from edge.capture.source import FrameSource
from edge.errors import HardwareError
from edge.frames import Frame, Pixels

# OpenCV would wait 10 s, and the service's watchdog would kill it with no fault reported.
STALL_S = 5
REQUESTS = {
    cv2.CAP_PROP_FRAME_WIDTH: 640,
    cv2.CAP_PROP_FRAME_HEIGHT: 480,
    cv2.CAP_PROP_FPS: 30,
}


class Webcam(FrameSource):
    kind = "camera"

    def __init__(self, device: str) -> None:
        """`device` is a path such as /dev/video0, or an index."""
        self._name = f"webcam {device}"
        if sys.platform == "linux":
            path = Path(f"/dev/video{device}" if device.isdecimal() else device)
            if not path.exists():
                raise HardwareError(f"{self._name}: there is no {path}")
            os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(STALL_S))
            self._video = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
        elif device.isdecimal():
            self._video = cv2.VideoCapture(int(device))
        else:
            raise HardwareError(f"{self._name}: on this system give the camera's index, such as 0")
        if not self._video.isOpened():
            raise HardwareError(
                f"{self._name} cannot be opened: check that it is plugged in, that no other "
                "program has it, and that this user is in the group video"
            )
        for setting, value in REQUESTS.items():
            self._video.set(setting, value)

    def __iter__(self) -> Iterator[Frame]:
        origin = None
        for index in count():
            received, picture = self._video.read()
            now = time.monotonic()
            if not received:
                raise HardwareError(f"{self._name} has stopped sending frames: check its cable")
            origin = origin or now
            grey = cast(Pixels, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
            yield Frame(grey, now - origin, index)

    def close(self) -> None:
        self._video.release()
