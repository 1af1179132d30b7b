"""FFmpeg's decoder, giving grey pictures straight from the luma plane where there is one."""

import time
from collections.abc import Sequence
from itertools import count
from typing import Any, cast

import cv2
import numpy as np

from edge.frames import Pixels

LUMA_FIRST = {b"Y800", b"I420", b"Y42B", b"444P", b"440P", b"Y41B", b"YUV9", b"NV12"}
"""Pixel formats whose first plane is 8-bit luma."""
STUDIO_GAIN = 255 / 219
STUDIO_WITH_RINGING: Any = (8, 245)
PAST_DAMAGE = 1000
"""How many more frames are asked for, to tell a damaged stretch from the end."""


def four_letters(video: cv2.VideoCapture, setting: int) -> bytes:
    return (int(video.get(setting)) & 0xFFFFFFFF).to_bytes(4, "little")


def full_range(luma: np.ndarray) -> Pixels:
    """Most video has black at 16 and white at 235."""
    return cast(Pixels, cv2.addWeighted(luma, STUDIO_GAIN, luma, 0, -16 * STUDIO_GAIN))


def grey(colour: np.ndarray) -> Pixels:
    return cast(Pixels, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY))


class Decoder:
    """With `patience_s` it is a live stream, which is read on past damage for that long."""

    def __init__(self, name: str, options: Sequence[int] = (), patience_s: float = 0) -> None:
        # OpenCV would warn at every frame that it takes the first plane for grey.
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # type: ignore[union-attr]
        # More threads would cost more processor time, and hold frames back.
        self._name, self._options = name, [cv2.CAP_PROP_N_THREADS, 1, *options]
        self.video = cv2.VideoCapture()
        self._patience_s, self._reads = patience_s, count()
        self._begun = self._luma = self._packets = False
        self._studio_range: bool | None = True if patience_s else None
        self._reference: Pixels | None = None

    def open(self) -> bool:
        if not self.video.open(self._name, cv2.CAP_FFMPEG, self._options):
            return False
        self._begun = self._packets = False
        self.video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self._luma = four_letters(self.video, cv2.CAP_PROP_CODEC_PIXEL_FORMAT) in LUMA_FIRST
        if self._luma and self._studio_range is None and self._reference is None:
            # OpenCV does not tell the luma's range, so one picture is converted, to compare.
            if (colour := self._picture()) is None:
                return False
            self._reference = grey(colour)
            return self.open()
        self.video.set(cv2.CAP_PROP_CONVERT_RGB, int(not self._luma))
        return True

    def read(self) -> Pixels | None:
        if (picture := self._picture()) is None:
            return None
        if not self._luma:
            return grey(picture)
        if self._reference is not None:
            as_is, widened = (_distance(p, self._reference) for p in (picture, full_range(picture)))
            self._studio_range, self._reference = widened < as_is, None
        elif self._patience_s and self._studio_range and next(self._reads) % 10 == 0:
            # Opening a stream twice would cost another key frame. Its levels must show the range.
            levels = picture[::16, ::16]
            beyond = levels.size - cv2.countNonZero(cv2.inRange(levels, *STUDIO_WITH_RINGING))
            self._studio_range = beyond < levels.size / 100
        return full_range(picture) if self._studio_range else cast(Pixels, picture)

    def packet(self) -> bytes | None:
        """The next picture, not decoded. One opening gives only packets or only pictures."""
        if not self._packets:
            self.video.set(cv2.CAP_PROP_CONVERT_RGB, 1)  # Or OpenCV refuses the next line.
            self._packets = self.video.set(cv2.CAP_PROP_FORMAT, -1)
        return None if (packet := self._picture()) is None else packet.tobytes()

    @property
    def stamp(self) -> float:
        """The last picture's time in seconds, as the source states it."""
        return self.video.get(cv2.CAP_PROP_POS_MSEC) / 1000

    @property
    def pixel_aspect(self) -> float | None:
        """As the source states it, for the upright picture."""
        wide, high = self.video.get(cv2.CAP_PROP_SAR_NUM), self.video.get(cv2.CAP_PROP_SAR_DEN)
        if not 0 < high / 4 <= wide <= 4 * high:
            return None
        return high / wide if self.video.get(cv2.CAP_PROP_ORIENTATION_META) % 180 else wide / high

    def _picture(self) -> np.ndarray | None:
        """A video may begin between key frames, and a stream may be damaged anywhere."""
        began, patience_s = time.monotonic(), self._patience_s
        for _ in range(PAST_DAMAGE if patience_s or not self._begun else 1):
            decoded, picture = self.video.read()
            if decoded:
                self._begun = True
                return picture
            if 0 < patience_s <= time.monotonic() - began:
                break
        return None


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    """Between their grey levels in rank order, since a live scene moves between two pictures."""
    levels = (np.percentile(picture[::4, ::4], range(1, 100, 7)) for picture in (one, other))
    return float(np.abs(np.subtract(*levels)).sum())
