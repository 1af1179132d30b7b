"""Pictures drawn beforehand, sent through the real Pi source at a camera's pace.

    camera = PacedPi(frames, seconds=20)
    Pipeline(settings, out, open_frames=camera.open).run()    # It ends by itself.

Frames marked bright and dark are a night drive, and each is sent when its ring was really lit.
Any others are daylight, which the rings do not change. The pictures ignore the exposure.

The product is charged for its callback, its copy of the picture, the strobe's thread and the
pins' stand-in. Only the thread that stands for picamera2's own is not counted.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import count, islice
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

DELIVERY_S = 0.008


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


class Ov9281:
    """As much of picamera2 as the product calls. The tests have a strict fake of it."""

    def __init__(self, run: Callable[[], None]) -> None:
        self.camera_properties, self.controls, self.open = {"Model": "ov9281"}, {}, True
        self.camera_controls = {
            "FrameDurationLimits": (4035, 250_000, None),
            "ExposureTime": (15, 66_666, 20_000),
            "AnalogueGain": (1.0, 15.9375, 1.0),
        }
        self.create_preview_configuration, self.set_controls = dict, self.controls.update
        self.start = threading.Thread(target=run, name="fake camera", daemon=True).start

    def configure(self, wanted: dict) -> None:
        self.camera_configuration = lambda: wanted

    def close(self) -> None:
        self.open = False


class PacedPi(PiCamera):
    def __init__(self, frames: Sequence[Frame], seconds: float) -> None:
        self.fake_seconds = 0.0
        """Processor time so far on the camera's thread, outside the product's callback."""
        self._seconds, self._fps = seconds, round(1 / (frames[1].t - frames[0].t))
        self._bright = [frame.pixels for frame in frames if frame.light is Light.BRIGHT]
        self._plain = [frame.pixels for frame in frames if frame.light is not Light.BRIGHT]

    def open(self, settings: Settings) -> "PacedPi":
        camera = replace(settings.camera, size=self._plain[0].shape[::-1], fps=self._fps)
        pins, device = MockFactory(pin_class=RingPin), Ov9281(self._expose)
        self._rings = pins.pin(settings.leds.on_axis_pin), pins.pin(settings.leds.off_axis_pin)
        picamera2 = SimpleNamespace(
            Picamera2=lambda **_: device, MappedArray=lambda request, *_, **__: nullcontext(request)
        )
        favour_the_strobe()
        super().__init__(replace(settings, camera=camera), picamera2, lambda: pins, Clock())
        return self

    def __iter__(self) -> Iterator[Frame]:
        return islice(super().__iter__(), round(self._seconds * self._fps))

    def _expose(self) -> None:
        """The sensor's part. It hands over the pictures themselves, as DMA costs nothing."""
        device, start, in_callback = self.camera.device, time.monotonic(), 0.0
        for number in count(1):
            end = start + number / self._fps
            time.sleep(max(0, end + DELIVERY_S - time.monotonic()))
            if not device.open:
                return
            times = {"FrameDuration": round(1e6 / self._fps), "SensorTimestamp": int(end * 1e9)}
            metadata = device.controls | times
            pixels = self._picture(number, end - metadata["ExposureTime"] / 1e6, end)
            request = SimpleNamespace(get_metadata=metadata.copy, array=pixels)
            began = time.thread_time()
            device.pre_callback(request)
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
