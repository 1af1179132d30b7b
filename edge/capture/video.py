"""A video file as a source, on its own timestamps."""

import logging
import os
from collections import deque
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import cv2

from edge.capture.decoder import PAST_DAMAGE, Decoder
from edge.capture.pixel_shape import Stretch
from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import Frame, Light, Pixels, check_size

log = logging.getLogger(__name__)

ASSUMED_FPS = 25.0
"""What FFmpeg gives a stream that states no rate."""
SHORTEST_STEP_S = 1e-4
"""Some FFmpeg versions stamp a bare stream's frames a microsecond apart."""
REORDER_FRAMES = 4
"""A decoder holds about this many back, so damage can put a stamp this far out of order."""
MISSING_S = 1.0
"""Containers round their length."""

Stamped = tuple[int, float, Pixels]


class VideoFile(FrameSource):
    """With `fps`, the frames are taken to be evenly spaced, whatever the file says."""

    def __init__(
        self,
        path: Path,
        light: Light = Light.STEADY,
        fps: float | None = None,
        pixel_aspect: float | None = None,
    ) -> None:
        self._path, self._light, self._fps = path, light, fps
        with path.open("rb") as file:
            # By descriptor: OpenCV crashes on a name that is not UTF-8, and FFmpeg would take
            # "rtsp:1.mp4" for an address and any ".nfo" for terminal art.
            self._decoder = Decoder(f"/dev/fd/{file.fileno()}")
            if not self._decoder.open():
                raise InputError(
                    f"{path}: not a video, a recording or a .csv trace, or its end is missing"
                )
        video = self._decoder.video
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        self.stretch = Stretch.to_square(pixel_aspect or self._decoder.pixel_aspect, light)
        check_size(path, *self.stretch.size(width, height))
        self._period = 1 / (fps or max(video.get(cv2.CAP_PROP_FPS), 0) or ASSUMED_FPS)
        self.frame_count = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None

    def __iter__(self) -> Iterator[Frame]:
        period, t, offset, index = self._period, -self._period, 0.0, -1
        for index, stamp, pixels in self._in_order(self._decoded()):
            if index == 0:
                # A decoder's delay is no part of the drive, but a damaged opening is.
                offset = 0.0 if stamp > (REORDER_FRAMES + 0.5) * period else -stamp
            elif stamp + offset < t + SHORTEST_STEP_S:  # No stamps, or a joined file begins.
                offset = t + period - stamp
            t = stamp + offset
            yield Frame(self.stretch.apply(pixels), t, index, self._light)
        self._check_end(t, index + 1)

    def close(self) -> None:
        self._decoder.video.release()

    def _decoded(self) -> Iterator[Stamped]:
        for index in count():
            if (pixels := self._decoder.read()) is None:
                return
            stamp = index * self._period if self._fps else max(self._decoder.stamp, 0.0)
            if index == 1 and not self._fps and self._has_no_clock(stamp):
                log.warning(
                    "%s has no timestamps, and is taken to run at %.4g frames a second; "
                    "if it does not, give --fps",
                    self._path,
                    1 / self._period,
                )
            yield index, stamp, pixels

    def _has_no_clock(self, second_stamp: float) -> bool:
        made_up = not self.frame_count and self._period == 1 / ASSUMED_FPS
        return made_up or second_stamp < SHORTEST_STEP_S

    def _in_order(self, frames: Iterator[Stamped]) -> Iterator[Stamped]:
        """Leaves out a frame whose stamp the next few contradict. It would shift all the rest."""
        ahead: deque[Stamped] = deque()
        last, strays = -self._period, 0
        while frame := ahead.popleft() if ahead else next(frames, None):
            stamp, after_last = frame[1], last + SHORTEST_STEP_S
            if not after_last <= stamp <= last + 1.5 * self._period:
                ahead.extend(islice(frames, REORDER_FRAMES - len(ahead)))
                going_on = [later for _, later, _ in ahead if later >= after_last]
                if going_on and not after_last <= stamp <= min(going_on):
                    strays += 1
                    continue
            last = stamp
            yield frame
        if strays:
            log.warning("%s: damaged; %d frames out of order were left out", self._path, strays)

    def _check_end(self, t: float, frames: int) -> None:
        if not frames:
            raise InputError(f"{self._path}: no frame of it can be decoded")
        if any(self._decoder.video.grab() for _ in range(PAST_DAMAGE)):
            raise InputError(f"{self._path}: damaged; the pictures break off at {t:.1f} s")
        declared_s = (self.frame_count or 0) * self._period
        if declared_s - max(t, frames * self._period) > MISSING_S:
            shortfall = f"the pictures stop at {t:.1f} s of {declared_s:.1f} s"
            if _is_cut_short(self._path):
                raise InputError(f"{self._path}: cut short or damaged; {shortfall}")
            log.warning("%s: %s", self._path, shortfall)


def _is_cut_short(path: Path) -> bool:
    """The declared length is no proof by itself: it counts a longer sound track, a late start,
    and the frames that a trimmed MP4 keeps but does not show."""
    from pymediainfo import MediaInfo

    with path.open("rb") as file:
        if MediaInfo.parse(file).general_tracks[0].istruncated:
            return True
        file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
        return not any(file.read())  # Space that was set aside and never written.
