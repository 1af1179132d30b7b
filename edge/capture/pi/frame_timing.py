"""When the sensor exposes: a frame rate at which one ring lights one frame, and its prediction.

A frame's stamp is the end of its first row's exposure. The first row is exposed from
`stamp - exposure`, and the last until `stamp + readout`. Times are in seconds.
"""

import logging
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from edge.errors import InputError
from edge.settings import Settings
from edge.settings.hardware import MIN_FPS, LedSettings

log = logging.getLogger(__name__)

# Frames a second and the longest exposure. A steady lamp makes no pairs, and is often weak.
STROBED, STEADY = (60, 0.004), (30, 0.012)
# A ring is switched on early, so that a thread that wakes late is still in time.
MIN_LEAD = 0.001
MAX_LEAD = 0.003
# Pulses end a little late, and must not run into the duty cap for that.
DUTY_HEADROOM = 0.97


@dataclass(frozen=True, slots=True)
class Timing:
    """As the driver states it. A sensor's clock may run at another rate: see FrameClock.scale."""

    period: float
    exposure: float
    """The longest."""
    readout: float
    """0 for a global shutter."""
    margin: float
    guard: float
    """How far a stamp may be from the truth without changing a frame's label."""
    max_pulse: float
    duty: float


def plan_timing(settings: Settings, shortest_period: float, rolling: bool) -> Timing:
    """The timing asked for, slowed if need be; InputError if none can work."""
    camera, leds = settings.camera, settings.leds
    preferred_fps, exposure = STEADY if leds.drive == "none" else STROBED
    if camera.max_exposure_ms:
        exposure = camera.max_exposure_ms / 1000
    # Readout fills nearly all of a sensor's shortest frame, and cannot be longer.
    readout = shortest_period if rolling else 0.0
    margin, max_pulse = leds.margin_ms / 1000, leds.max_pulse_ms / 1000
    duty = leds.max_duty * DUTY_HEADROOM

    if leds.drive == "gpio":
        pulse = exposure + readout + 2 * margin + MIN_LEAD
        if (spare := min(max_pulse, duty / MIN_FPS) - pulse) < 0:
            raise InputError(
                f"one ring cannot light a whole frame: {exposure * 1000:g} ms of exposure and "
                f"{readout * 1000:.1f} ms of readout need a pulse of {pulse * 1000:.1f} ms; "
                + _remedy(leds, pulse, exposure + spare)
            )
        needed = pulse / duty
    elif leds.drive == "sensor" and rolling:
        raise InputError('leds.drive = "sensor" needs a global-shutter sensor; use "gpio"')
    else:
        needed = exposure + margin

    fastest = math.floor(1 / max(needed, shortest_period) + 0.01)
    if fastest < MIN_FPS:
        raise InputError(
            f"this sensor gives {fastest} frames a second at most, and blinks need {MIN_FPS}"
        )
    fps = min(camera.fps or preferred_fps, fastest)
    if camera.fps and fps < camera.fps:
        log.warning(
            "camera.fps = %g is too fast for %.1f ms of exposure and %.1f ms of readout on this "
            "sensor; running at %d. Set fps = %d, or shorten max_exposure_ms",
            *(camera.fps, exposure * 1000, readout * 1000, fastest, fastest),
        )
    return Timing(1 / fps, exposure, readout, margin, margin / 2, max_pulse, duty)


def _remedy(leds: LedSettings, pulse: float, exposure: float) -> str:
    if exposure >= 0.0005:
        return f"set camera.max_exposure_ms = {math.floor(exposure * 10_000) / 10:g}"
    if pulse <= LedSettings().max_pulse_ms / 1000:
        duty = max(leds.max_duty, math.ceil(pulse * MIN_FPS / DUTY_HEADROOM * 100) / 100)
        longest = max(leds.max_pulse_ms, math.ceil(pulse * 1000))
        return f"set leds.max_pulse_ms = {longest:g} and leds.max_duty = {duty:g}"
    return 'use a faster sensor, or leds.drive = "none" with a steady lamp'


def true_period(stamps: Iterable[float], stated: float) -> float:
    """Each gap between stamps is shared among the frames it spans, since some are dropped."""
    gaps = [later - earlier for earlier, later in pairwise(stamps)]
    return median(gap / max(1, round(gap / stated)) for gap in gaps)


class FrameClock:
    """Follows the sensor's clock through drift and drops. A slot is a frame, delivered or not."""

    PHASE_GAIN = 0.3
    PERIOD_GAIN = 0.03
    MISSES_TO_RELOCK = 3
    GAPS = 8
    MAX_ERROR = 0.2

    def __init__(self, tolerance: float) -> None:
        self.scale = 1.0
        """True time over stated. The driver works out the period, the exposure and the readout
        from a nominal pixel rate, and some modules run several per cent from that."""
        self._tolerance = tolerance
        self._stamps: deque[float] = deque(maxlen=self.GAPS + 1)
        self._misses = 0
        # Slot, its stamp and the period: one value, since the strobe's thread reads it.
        self._lock = (0, 0.0, 0.0)

    def observe(self, stamp: float, stated_period: float) -> int | None:
        """The stamp's slot, or None if it is not where the ones before it said it would be."""
        self._stamps.append(stamp)
        slot, previous, period = self._lock
        if not period:
            self._lock = (0, stamp, stated_period)
            return None
        elapsed = int((stamp - previous) / period + 0.5) if stamp - previous > period else 1
        error = stamp - previous - elapsed * period
        slot += elapsed
        if -self._tolerance <= error <= self._tolerance:
            self._misses = 0
            period += self.PERIOD_GAIN * error / elapsed
            self._lock = (slot, stamp - (1 - self.PHASE_GAIN) * error, period)
            self.scale = period / stated_period
            return slot
        self._misses += 1
        if self._misses >= self.MISSES_TO_RELOCK:
            measured = true_period(self._stamps, stated_period)
            believable = abs(measured / stated_period - 1) < self.MAX_ERROR
            self._misses, self._lock = 0, (slot, stamp, measured if believable else stated_period)
        return None

    def next_slot(self, last: int, t: float) -> tuple[int, float]:
        """The first slot after `last` that will be stamped at or after `t`, and its stamp."""
        known, stamp, period = self._lock
        slot = last + 1
        if stamp + (slot - known) * period < t:
            slot = known + math.ceil((t - stamp) / period)
        return slot, stamp + (slot - known) * period
