"""A network camera, by RTSP or HTTP. It reconnects for ever, and times frames that come late."""

import math
import os
import queue
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

import cv2

from edge.capture.decoder import Decoder, four_letters
from edge.capture.picture_check import PictureCheck
from edge.capture.pixel_shape import Stretch
from edge.capture.source import FrameSource, public_name
from edge.errors import HardwareError, InputError
from edge.frames import Frame, Light, Pixels
from edge.threads.background import BackgroundPart

READ_S, KEY_FRAME_S = 3.0, 15.0
"""How long to wait for any data, and for a picture: some cameras send a key frame every 10 s."""
OPTIONS_VARIABLE = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
FFMPEG_OPTIONS = (
    f"rtsp_flags;prefer_tcp|allowed_media_types;video|timeout;{READ_S * 1e6:.0f}|fpsprobesize;0"
    "|analyzeduration;12000000|probesize;20000000"
)
CONNECTING_S = 2.0
LONGEST_STALL_S = 2.0
"""Frames may still come for this much of the past. Before that, nothing was seen."""
TICK_S = 0.25
STALL_S, BURST_PAUSE_S, LONGEST_BURST_S = 0.15, 0.02, 0.2
"""After a stall, frames belong to one burst until there is a pause."""
LONGEST_STEP_S = 0.125
"""If a stall lost most of its frames, the rest must not stretch a blink into a sleep."""
STALE_S = 0.4
QUEUED_JPEGS, QUEUED_PICTURES = 120, 8
LONGEST_LAG_S = 1.0
CLOCK_DRIFT = 0.001
STOPPED = "has stopped sending pictures"


class Arrival(NamedTuple):
    at: float
    taken: float | None
    """By the stream's own clock. An MJPEG camera has none."""
    picture: Pixels | bytes


class StreamClock:
    """Turns a stream's stamps into our time, by the frame that was quickest to come."""

    def __init__(self) -> None:
        self.falls_behind = False
        """Frames keep coming late, for longer than a burst after a stall would last."""
        self._least_lag, self._last, self._late_from = math.inf, 0.0, math.inf
        self._stamp = -math.inf

    def taken(self, now: float, stamp: float) -> float:
        if stamp <= self._stamp:  # A stamp was damaged, or the camera has set its clock.
            self._least_lag = math.inf
        self._least_lag = min(now - stamp, self._least_lag + CLOCK_DRIFT * (now - self._last))
        self._last, self._stamp, taken = now, stamp, stamp + self._least_lag
        self._late_from = min(self._late_from, stamp) if now - taken > LONGEST_LAG_S else math.inf
        self.falls_behind = stamp - self._late_from > READ_S
        return taken


class Receiver(BackgroundPart):
    errors, flushes = (HardwareError,), False

    def __init__(self, url: str, name: str) -> None:
        self.name = name
        super().__init__()
        os.environ.setdefault(OPTIONS_VARIABLE, FFMPEG_OPTIONS)
        timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * KEY_FRAME_S)]
        self._by_http = url.startswith("http")
        # OpenCV 4.11 never recovers from a read that timed out, and RTSP may open with no picture.
        read_s = READ_S if self._by_http else KEY_FRAME_S
        timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * read_s)]
        self._decoder = Decoder(url, timeouts, READ_S)
        self.heard = math.inf
        self.arrivals: deque[Arrival] = deque()
        self.bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.pixel_aspect: float | None = None
        self.refusal: InputError | None = None
        self._origin = time.monotonic()
        self.start()

    def now(self) -> float:
        return time.monotonic() - self._origin

    def explain(self, error: HardwareError) -> str:
        return self.problem or str(error)  # Each new cause would start a new alert.

    def work(self) -> None:
        try:
            self._receive(self._decoder)
        finally:
            self._decoder.video.release()

    def _receive(self, decoder: Decoder) -> None:
        if not decoder.open():
            raise HardwareError("gives no pictures: check its power, address and password")
        if self._by_http and decoder.video.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
            self.refusal = InputError(f"{self.name} is a video, not a live camera; download it")
            return
        # JPEGs stand alone, so only those that the monitor takes are decoded.
        jpegs = four_letters(decoder.video, cv2.CAP_PROP_FOURCC) == b"MJPG"
        read, room = (decoder.packet, QUEUED_JPEGS) if jpegs else (decoder.read, QUEUED_PICTURES)
        clock, frames = StreamClock(), 0
        while (picture := read()) is not None and not self.finishing:
            self.heard = now = self.now()
            frames += 1
            if frames == 1:
                self.pixel_aspect = decoder.pixel_aspect
            taken = None if jpegs else clock.taken(now, decoder.stamp)
            if clock.falls_behind:
                raise HardwareError("falls behind: lower its resolution, frame rate or bit rate")
            if self.problem and frames > 1:  # A snapshot's address gives one, and is no cure.
                self.note_problem(None)
            if len(self.arrivals) >= room:
                with suppress(IndexError):
                    self.arrivals.popleft()
            self.arrivals.append(Arrival(now, taken, picture))
            if self.bell.empty():
                self.bell.put(None)
        if not self.finishing:
            raise HardwareError(STOPPED)


class Stream(FrameSource):
    def __init__(
        self, url: str, light: Light = Light.STEADY, pixel_aspect: float | None = None
    ) -> None:
        name = public_name(url)
        try:
            parts = urlsplit(url)
            if not (url.isprintable() and parts.hostname) or parts.port == 0:
                raise ValueError
        except ValueError:
            raise InputError(
                f"{name}: not a camera's address. Write it as rtsp://user:password@host:port/path, "
                "and write / ? # in a password as %2F %3F %23"
            ) from None
        self._light, self._pixel_aspect = light, pixel_aspect
        self._receiver = Receiver(parts.scheme + url[len(parts.scheme) :], f"the camera at {name}")
        self._check = PictureCheck(self._receiver.name)

    def watch(self) -> Iterator[Frame | float]:
        receiver, index = self._receiver, 0
        given = timed = 0.0  # The times of what was last yielded, and of the last arrival.
        while not receiver.finishing:
            if receiver.refusal:
                raise receiver.refusal
            burst = self._next_burst(timed)
            aspect = self._pixel_aspect or receiver.pixel_aspect
            self.stretch = Stretch.to_square(aspect, self._light)
            for t, (at, _, picture) in timed_evenly(burst, max(given, timed)):
                timed, waited = t, receiver.now() - at
                # A monitor that is too slow gets fewer frames, the longer they have waited.
                if waited > STALE_S or t - given <= (waited - STALL_S) / 2 or t <= given:
                    continue
                if (pixels := self._check.usable(picture, self.stretch)) is not None:
                    yield Frame(pixels, given := t, index, self._light)
                    index += 1
            unseen = receiver.now() - LONGEST_STALL_S
            if unseen > given + TICK_S and (index or self.fault() or unseen > CONNECTING_S):
                yield (given := unseen)

    def fault(self) -> str | None:
        receiver = self._receiver
        problem = receiver.problem or (receiver.now() - receiver.heard > READ_S and STOPPED)
        return f"{receiver.name} {problem}" if problem else self._check.fault

    def close(self) -> None:
        self._receiver.abandon()
        self._receiver.join(time.monotonic() + READ_S)
        if os.environ.get(OPTIONS_VARIABLE) == FFMPEG_OPTIONS:
            del os.environ[OPTIONS_VARIABLE]  # A file opened later could get a wrong frame rate.

    def _next_burst(self, last: float) -> list[Arrival]:
        """The frames that have come: usually one, and none if the camera is silent."""
        arrivals, burst, wait = self._receiver.arrivals, [], TICK_S
        with suppress(queue.Empty, IndexError):
            while True:
                self._receiver.bell.get(timeout=wait)
                while arrivals:
                    burst.append(arrivals.popleft())
                if burst:
                    first, wait = burst[0], BURST_PAUSE_S
                    stalled = first.taken is None and first.at - last > STALL_S
                    if not stalled or burst[-1].at - first.at > LONGEST_BURST_S:
                        break
        return burst


def timed_evenly(burst: list[Arrival], last: float) -> Iterator[tuple[float, Arrival]]:
    """Frames with no time of their own are spread over the time since the last one."""
    for to_come, arrival in zip(reversed(range(len(burst))), burst, strict=True):
        if arrival.taken is None:
            step = min((burst[-1].at - last) / len(burst), LONGEST_STEP_S)
            yield burst[-1].at - to_come * step, arrival
        else:
            yield max(arrival.taken, arrival.at - LONGEST_STALL_S), arrival
