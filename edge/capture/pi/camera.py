"""A Raspberry Pi camera and its lights, as a source of labelled frames."""

import atexit
import faulthandler
import gc
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import cv2
from gpiozero import Factory

from edge.capture.pi.clock import Clock
from edge.capture.pi.exposure import AutoExposure, Exposure, Meter
from edge.capture.pi.frame_timing import plan_timing
from edge.capture.pi.illuminator import Illuminator, Lamp, StrobedRings
from edge.capture.pi.pins import open_pin_factory
from edge.capture.pi.rings import LedPins
from edge.capture.pi.sensors import OpenCamera, import_picamera2
from edge.capture.source import FrameSource
from edge.errors import HardwareError
from edge.feedback import CaptureHint
from edge.frames import Frame, Light, Pixels
from edge.settings import Settings

OPEN_S = 30.0
FIRST_FRAME_S = 5.0
STALL_S = 1.0
CLOSE_S = 2.0
QUEUED_FRAMES = 9
METER_INTERVAL_S = 0.2
SWITCH_INTERVAL_S = 0.0005
STDERR = 2


def open_pi_camera(settings: Settings) -> "PiCamera":
    """Call it with the kernels already warm: compiling would hold up the pulses."""
    picamera2 = import_picamera2()
    favour_the_strobe()
    # The service's watchdog is not yet running, and libcamera keeps the interpreter as it hangs.
    faulthandler.dump_traceback_later(OPEN_S, exit=True, file=STDERR)
    try:
        return PiCamera(settings, picamera2, open_pin_factory, Clock())
    finally:
        faulthandler.cancel_dump_traceback_later()


def favour_the_strobe() -> None:
    """Its thread needs the interpreter within a millisecond or two. By default it can wait 5 ms
    for another thread, and far longer while the collector walks numba's objects."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()


class PiCamera(FrameSource):
    def __init__(
        self,
        settings: Settings,
        picamera2: ModuleType,
        open_pins: Callable[[], Factory],
        clock: Clock,
    ) -> None:
        self._mapped_array = picamera2.MappedArray
        self._clock = clock
        self._upside_down = settings.camera.upside_down
        # Pixels, stamp, stated period, exposure and arrival. A slow monitor loses the oldest.
        self._captures: deque[tuple[Pixels, float, float, tuple[float, float], float]]
        self._captures = deque(maxlen=QUEUED_FRAMES)
        self._wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._unreadable: str | None = None
        self._meter = Meter()
        self._t, self._meter_at, self._light = -1.0, 0.0, Light.MIXED
        self._standby = self._stalled = self._closed = False
        self.illuminator = Illuminator()
        self.camera = OpenCamera(picamera2, settings.camera)
        try:
            leds, rolling = settings.leds, self.camera.sensor.rolling
            self.timing = timing = plan_timing(settings, self.camera.shortest_period, rolling)
            self.auto_exposure = AutoExposure(*self.camera.exposure_range(timing.exposure))
            pins = LedPins(leds.pins, open_pins()) if leds.pins else None
            if pins and leds.drive == "gpio":
                self.illuminator = StrobedRings(leds, pins, timing, clock)
            else:
                self.illuminator = Lamp(leds, pins, clock)
            self.camera.device.pre_callback = self._receive
            self.camera.start(timing.period, self.auto_exposure.wanted)
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[Frame]:
        captures, illuminator, index = self._captures, self.illuminator, 0
        self._wait(FIRST_FRAME_S)
        _, origin, _, last_exposure, _ = captures[0]
        while True:
            self._wait(STALL_S)
            pixels, stamp, period, exposure, arrived = captures.popleft()
            t = stamp - origin
            light: Light | None = illuminator.label(stamp, period, exposure[0], arrived)
            if t - self._t > 1.5 * period and self._may_be_misdated(light, stamp, period, arrived):
                light = Light.MIXED
            if light and (illuminator.testing or t >= self._meter_at):
                light = self._measure(pixels, t, light, Exposure(*exposure))
            if light is None or t <= self._t:
                continue
            if exposure != last_exposure and light is not Light.STEADY:
                light = Light.MIXED  # It must not be paired with the frame before.
            self._t, self._light, last_exposure = t, light, exposure
            yield Frame(pixels, t, index, light)
            index += 1

    def steer(self, hint: CaptureHint) -> None:
        self._standby = hint.standby
        if hint.eyes:
            self._meter.eyes, self._meter.seen = hint.eyes, self._t
        self.illuminator.steer(hint, self._light)

    def fault(self) -> str | None:
        return self.illuminator.fault

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            self.illuminator.close()
        finally:
            if self._stalled:
                # Stopping it can freeze every thread, so the fault must be sounded and sent first.
                atexit.register(self._release)
            else:
                self._release()

    def _release(self) -> None:
        # With its cable loose, a camera never finishes closing.
        closing = threading.Thread(target=self.camera.device.close, daemon=True)
        closing.start()
        closing.join(CLOSE_S)

    def _receive(self, request: Any) -> None:
        """Runs on picamera2's thread, which an exception would end without a word."""
        try:
            metadata = request.get_metadata()
            width, height = self.camera.size
            with self._mapped_array(request, "main", write=False) as mapped:
                luma = mapped.array[:height, :width]
                pixels = cv2.flip(luma, -1) if self._upside_down else luma.copy()
            stamp, period = metadata["SensorTimestamp"] / 1e9, metadata["FrameDuration"] / 1e6
            exposure = metadata["ExposureTime"] / 1e6, metadata["AnalogueGain"]
        except Exception as error:
            self._unreadable = f"the camera sends frames that cannot be read: {error!r}"
            return
        self._unreadable = None
        self._captures.append((pixels, stamp, period, exposure, self._clock.now()))
        if self._wake_ups.empty():
            self._wake_ups.put(None)

    def _wait(self, timeout: float) -> None:
        """Until there is a capture."""
        try:
            while not self._captures:
                self._clock.take(self._wake_ups, timeout=timeout)
        except queue.Empty:
            self._stalled = True
            silent = f"the camera has sent no frame for {timeout:g} s: check its ribbon cable"
            raise HardwareError(self._unreadable or silent) from None

    def _may_be_misdated(
        self, light: Light | None, stamp: float, period: float, arrived: float
    ) -> bool:
        """A stamp that is a whole period late looks like a dropped frame, and gets the other
        ring's label. The next frame then has the same stamp."""
        if light not in (Light.BRIGHT, Light.DARK):
            return False
        self._wait(STALL_S)
        return stamp > arrived or self._captures[0][1] - stamp < period / 2

    def _measure(self, pixels: Pixels, t: float, light: Light, exposure: Exposure) -> Light | None:
        """Meters a frame. None if a test of the rings has left it too dark to read."""
        control, illuminator = self.auto_exposure, self.illuminator
        level, faceless_for = self._meter.read(pixels, t), t - self._meter.seen
        readable = illuminator.inspect(pixels, level, exposure)
        # A mis-lit frame would mislead the meter, unless there is no other kind.
        if not self._standby and (light is not Light.MIXED or illuminator.fault):
            if wanted := control.update(level, exposure, faceless_for):
                self.camera.expose(wanted)
            longest = max(exposure.seconds, control.wanted.seconds)
            illuminator.metered(longest, control.settled, faceless_for)
        if self._standby or not control.busy:
            self._meter_at = t + METER_INTERVAL_S
        return light if readable else None
