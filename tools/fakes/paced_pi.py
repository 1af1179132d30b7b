"""Pictures drawn beforehand, sent through the real Pi source at a camera's pace.

    camera = PacedPi(frames, seconds=20)
    Pipeline(settings, out, open_frames=camera.open).run()    # It ends by itself.

Frames marked bright and dark are a night drive, and each is sent when its ring was really lit.
Any others are daylight, which the rings do not change. The pictures ignore the exposure.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from math import inf
from types import SimpleNamespace

import numpy as np
from gpiozero.pins.mock import MockFactory, MockPin
from msgspec.structs import replace

from edge.capture.pi.camera import PiCamera, favour_the_strobe
from edge.capture.pi.clock import Clock
from edge.capture.pi.exposure import LINEAR
from edge.frames import Frame, Light, Pixels
from edge.settings import Settings
from tools.fakes.fake_picamera2 import Board, CompletedRequest, fake_picamera2

DELIVERY_S = 0.008


class RealClock(Clock):
    def repeat_punctually(self, step):
        def run():
            while (due := step()) is not None:
                time.sleep(max(0, due - self.now()))

        threading.Thread(target=run, name="fake camera", daemon=True).start()


class RingPin(MockPin):
    def __init__(self, *args: object) -> None:
        self.pulses: deque[list[float]] = deque(maxlen=8)
        super().__init__(*args)

    def _set_state(self, value: bool) -> None:
        if value:
            self.pulses.append([time.monotonic(), inf])
        elif self._state:
            self.pulses[-1][1] = time.monotonic()
        self._state = value

    def share_lit(self, start: float, end: float) -> float:
        overlaps = (min(end, fall) - max(start, rise) for rise, fall in self.pulses.copy())
        return sum(overlap for overlap in overlaps if overlap > 0) / (end - start)


class PacedPi(PiCamera):
    model = SimpleNamespace(
        name="ov9281",
        raw_format="R10_CSI2P",
        mode=(640, 400),
        shortest_period_us=4035,
        autofocus=False,
    )

    def __init__(self, frames: Sequence[Frame], seconds: float) -> None:
        self.fake_seconds = 0.0
        """Processor time so far on the camera's thread, outside the product's callback."""
        self._seconds, self._fps = seconds, round(1 / (frames[1].t - frames[0].t))
        self._bright = [frame.pixels for frame in frames if frame.light is Light.BRIGHT]
        self._plain = [frame.pixels for frame in frames if frame.light is not Light.BRIGHT]

    def open(self, settings: Settings) -> "PacedPi":
        camera = replace(settings.camera, size=self._plain[0].shape[::-1], fps=self._fps)
        pins, self._board = MockFactory(pin_class=RingPin), Board(self, RealClock())
        self._rings = pins.pin(settings.leds.on_axis_pin), pins.pin(settings.leds.off_axis_pin)
        favour_the_strobe()
        picamera2, clock = fake_picamera2(self._board), self._board.clock
        super().__init__(replace(settings, camera=camera), picamera2, lambda: pins, clock)
        return self

    def __iter__(self) -> Iterator[Frame]:
        return takewhile(lambda frame: frame.t < self._seconds, super().__iter__())

    def run(self, start, size, buffers, take_controls, deliver) -> Iterator[float]:
        """The fake sensor's part. It hands over the pictures themselves, as DMA costs nothing."""
        metadata, in_callback = {"FrameDuration": round(1e6 / self._fps)}, 0.0
        for number in count(1):
            end = start + number / self._fps
            yield end + DELIVERY_S
            metadata.update(take_controls(), SensorTimestamp=int(end * 1e9))
            pixels = self._picture(number, end - metadata["ExposureTime"] / 1e6, end)
            request = CompletedRequest(metadata, pixels)
            began = time.thread_time()
            self._board.opened[-1].pre_callback(request)
            self.fake_seconds = began - in_callback
            in_callback += time.thread_time() - began

    def _picture(self, number: int, start: float, end: float) -> Pixels:
        if not self._bright:
            return self._plain[number % len(self._plain)]
        on, off = (ring.share_lit(start, end) for ring in self._rings)
        pictures = self._bright if on > off else self._plain
        pixels = pictures[number // 2 % len(pictures)]
        if (share := max(on, off)) > 0.999:
            return pixels
        return np.interp(LINEAR * share, LINEAR, range(256)).astype(np.uint8)[pixels]
