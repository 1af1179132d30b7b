"""Exposure and gain, metered on the face."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.frames import EyePoints, Pixels

# Points on the tone curve of Raspberry Pi's tuning files: grey, and its light in 64ths of white.
# Taken for gamma 2.2, it would make rings that differ by 1.7 seem to differ by 2.3.
CURVE_GREYS = (0, 20, 36, 60, 81, 100, 117, 132, 158, 178, 193, 214, 228, 238, 255)
CURVE_LIGHT = (0, 1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64)
LINEAR = np.interp(range(256), CURVE_GREYS, CURVE_LIGHT) / 64
TARGET = 115
# Each change costs a pair, so nothing changes while the face is within these grey levels.
TOO_DARK, TOO_BRIGHT = 85, 150
CLIPPED = 245
# The most that one step may brighten or darken by.
MAX_CHANGE = 12
# One pair of frames shows that all is well; a change needs this many.
READINGS = 8
# A request waits behind the queued buffers, and picamera2 can lose one.
PATIENCE_FRAMES = 20
SAMPLES_ACROSS = 20
# Where a face was is the best guess at where it is, for a while.
FACE_MEMORY_S = 10.0
# A face that is not found may be lost in black or white, so other targets get a turn each.
SEARCH_AFTER_S = 2.0
SEARCH_TURN_S = 1.5
SEARCH_SCALES = (1.0, 0.4, 1.0, 1.8)


class Exposure(NamedTuple):
    seconds: float
    gain: float

    @property
    def total(self) -> float:
        return self.seconds * self.gain

    def near(self, other: "Exposure") -> bool:
        """Equal but for the sensor's rounding to whole lines and gain steps."""
        return math.isclose(
            self.seconds, other.seconds, rel_tol=0.05, abs_tol=40e-6
        ) and math.isclose(self.gain, other.gain, rel_tol=0.07)


def linear(grey: float) -> float:
    """The light behind a grey level, with white as 1."""
    return LINEAR.item(round(grey))


class Meter:
    """Reads the grey level of the face, or of where one would be."""

    def __init__(self) -> None:
        self.eyes: EyePoints | None = None
        self.seen = 0.0

    def read(self, pixels: Pixels, t: float) -> float:
        """The mean of the middle half: lamps, glints and reflective tape fall outside it."""
        known = t - self.seen <= FACE_MEMORY_S
        region = _face(pixels, self.eyes) if self.eyes and known else pixels[:0]
        if region.size == 0:
            height, width = pixels.shape
            region = pixels[height // 5 : height * 7 // 10, width * 3 // 10 : width * 7 // 10]
        step = max(1, region.shape[1] // SAMPLES_ACROSS)
        # With cold caches, each of NumPy's own functions costs more than all the arithmetic.
        samples = region[::step, ::step].flatten()
        samples.sort(kind="stable")
        middle = samples.tobytes()[samples.size // 4 : samples.size - samples.size // 4]
        return sum(middle) / len(middle)


def _face(pixels: Pixels, eyes: EyePoints) -> Pixels:
    """Brow to upper lip, which leaves out the collar and the window behind."""
    span, middle = abs(eyes[1] - eyes[0]), (eyes[0] + eyes[1]) / 2
    x, y = middle.real, middle.imag
    top, bottom = max(0, int(y - 0.5 * span)), max(0, int(y + 0.9 * span))
    return pixels[top:bottom, max(0, int(x - 0.8 * span)) : max(0, int(x + 0.8 * span))]


class AutoExposure:
    """One exposure for both rings: lengthen it first, then add gain."""

    def __init__(self, least: Exposure, most: Exposure) -> None:
        self._least, self._most = least, most
        self.wanted = Exposure(most.seconds, least.gain)
        self.settled = False
        """The face is well exposed, or as well as it can be."""
        self._readings: list[float] = []
        self._waited = 0

    @property
    def busy(self) -> bool:
        """It needs the next frame's reading too."""
        return bool(self._readings) or not self.settled

    def update(self, level: float, actual: Exposure, faceless_for: float) -> Exposure | None:
        """Takes one frame's reading; returns an exposure to ask the camera for, if any."""
        if (
            actual != self.wanted
            and not actual.near(self.wanted)
            and self._waited < PATIENCE_FRAMES
        ):
            self._waited += 1
            return None
        self._readings.append(level)
        if len(self._readings) not in (2, READINGS):
            return None
        # The brighter frame of each pair must not clip; the median lets a headlight go by.
        brighter = sorted(map(max, pairwise(self._readings)))
        wanted = self._choose(brighter[len(brighter) // 2], actual, faceless_for)
        keep = wanted is actual or wanted.near(actual)
        if not keep and len(self._readings) < READINGS:
            return None
        self._readings.clear()
        self.settled, self.wanted, self._waited = keep, actual if keep else wanted, 0
        return None if keep else wanted

    def _choose(self, level: float, actual: Exposure, faceless_for: float) -> Exposure:
        turn = int(max(0.0, faceless_for - SEARCH_AFTER_S) / SEARCH_TURN_S)
        scale = SEARCH_SCALES[turn % len(SEARCH_SCALES)]
        if TOO_DARK <= level / scale <= TOO_BRIGHT:
            return actual
        target = linear(TARGET * scale)
        change = target / max(linear(level), target / MAX_CHANGE)
        total = actual.total * (1 / MAX_CHANGE if level >= CLIPPED else change)
        seconds = min(max(total / self._least.gain, self._least.seconds), self._most.seconds)
        return Exposure(seconds, min(max(total / seconds, self._least.gain), self._most.gain))
