"""A USB or built-in webcam, colour or infrared."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from edge.capture.decoder import four_letters, full_range, grey
from edge.capture.picture_check import PictureCheck
from edge.capture.pixel_shape import Stretch
from edge.capture.source import FrameSource
from edge.errors import HardwareError
from edge.frames import Frame, Light, Pixels
from edge.settings.hardware import CameraSettings

# OpenCV would wait 10 s, and the service's watchdog would kill it with no fault reported.
STALL_S = 5
DAMAGED_S = 0.5
"""After this long with only damaged frames, the monitor is told that time is passing."""
USUAL_SIZE, USUAL_FPS = (640, 480), 30
MJPG = cv2.VideoWriter.fourcc(*"MJPG")
BYTES_A_PIXEL = {b"GREY": 1, b"YUYV": 2, b"Y16 ": 2, b"MJPG": 0}
"""The formats that are read without OpenCV's conversion to colour."""


class Webcam(FrameSource):
    def __init__(
        self,
        device: str,
        camera: CameraSettings | None = None,
        light: Light = Light.STEADY,
        pixel_aspect: float | None = None,
    ) -> None:
        """`device` is a path such as /dev/video0, or an index."""
        self._name, self._light, camera = f"webcam {device}", light, camera or CameraSettings()
        if sys.platform == "linux":
            path = Path(f"/dev/video{device}" if device.isdecimal() else device)
            if not path.exists():
                raise HardwareError(f"{self._name}: there is no {path}")
            os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(STALL_S))
            self._video = video = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
        elif device.isdecimal():
            self._video = video = cv2.VideoCapture(int(device))
        else:
            raise HardwareError(f"{self._name}: on this system give the camera's index, such as 0")
        if not video.isOpened():
            raise HardwareError(
                f"{self._name} cannot be opened: check that it is plugged in, that no other "
                "program has it, and that this user is in the group video"
            )
        self.stretch, self._check = Stretch.to_square(pixel_aspect, light), PictureCheck(self._name)
        size, fps = camera.size or USUAL_SIZE, camera.fps or USUAL_FPS
        # Plain pixels cost no decoding, but USB 2 carries only about ten 720p pictures a second.
        if not self._ask_for(size, fps) and video.set(cv2.CAP_PROP_FOURCC, MJPG):
            self._ask_for(size, fps)
        self._format = four_letters(video, cv2.CAP_PROP_FOURCC) if sys.platform == "linux" else b""
        self._white = 255
        video.set(cv2.CAP_PROP_CONVERT_RGB, int(self._format not in BYTES_A_PIXEL))

    def watch(self) -> Iterator[Frame | float]:
        origin, indices, last_good = None, count(), 0.0
        while True:
            picture = None
            with suppress(cv2.error):
                received, buffer = self._video.read()
                if not received:
                    raise HardwareError(f"{self._name} has stopped sending frames: check its cable")
                picture = self._picture(buffer)
            now = time.monotonic()
            t = now - (origin := origin or now)
            if (pixels := self._check.usable(picture, self.stretch)) is not None:
                yield Frame(pixels, last_good := t, next(indices), self._light)
            elif t - last_good > DAMAGED_S:
                yield t

    def fault(self) -> str | None:
        return self._check.fault

    def close(self) -> None:
        self._video.release()

    def _ask_for(self, size: tuple[int, int], fps: float) -> bool:
        """Whether the camera can give that much in its present format."""
        video, sides = self._video, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        for side, length in zip(sides, size, strict=True):
            video.set(side, length)
        video.set(cv2.CAP_PROP_FPS, fps)
        self._width, self._height = (int(video.get(side)) for side in sides)
        return self._width >= size[0] and not 0 < video.get(cv2.CAP_PROP_FPS) < 0.8 * fps

    def _picture(self, buffer: np.ndarray) -> Pixels | bytes | None:
        """None for a frame that the bus cut short."""
        if self._format not in BYTES_A_PIXEL:
            return grey(buffer)
        if self._format == b"MJPG":
            return buffer.tobytes()
        used, row = self._width * BYTES_A_PIXEL[self._format], buffer.size // self._height
        if row < used:
            return None
        rows = buffer.ravel()[: row * self._height].reshape(self._height, row)[:, :used]
        if self._format == b"YUYV":
            return full_range(cv2.extractChannel(rows.reshape(self._height, -1, 2), 0))
        if self._format == b"Y16 ":  # Infrared sensors leave its top bits empty.
            levels = rows.view("<u2")
            self._white = max(self._white, 2 ** int(levels.max()).bit_length() - 1)
            return cast(Pixels, cv2.convertScaleAbs(levels, alpha=255 / self._white))
        return np.ascontiguousarray(rows)
