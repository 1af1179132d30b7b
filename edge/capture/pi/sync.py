"""Finds from the pictures when the sensor really exposes.

Short pulses are fired at different points of the frame period. How bright each frame comes out
tells how much of a pulse fell inside its exposure.
"""

import random

import numpy as np

from edge.capture.pi.exposure import LINEAR, Exposure
from edge.capture.pi.frame_timing import Timing
from edge.frames import Pixels

SCAN_FRAMES = 14
# Shuffled, so that a passing light cannot imitate the pattern.
PHASES = [n / SCAN_FRAMES - 0.5 for n in random.Random(0).sample(range(SCAN_FRAMES), SCAN_FRAMES)]
MIN_FRAMES = 12
MIN_CORRELATION = 0.95
CANDIDATES = 200


class Scan:
    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self.frames: list[tuple[float, float, float]] = []

    def add(self, pixels: Pixels, stamp: float, exposure: Exposure, scale: float) -> None:
        # Only the middle rows, since a rolling shutter exposes each row at a time of its own.
        height, width = pixels.shape
        band = pixels[height * 9 // 20 : height * 11 // 20 : 2, width // 4 : width * 3 // 4 : 4]
        end = stamp + self._timing.readout * scale / 2
        light = float(LINEAR[band].mean()) / exposure.gain
        self.frames.append((end - exposure.seconds * scale, end, light))

    def offset(self, edges: list[tuple[float, float]]) -> float | None:
        """How much later than its stamps the sensor exposes, if the pulses showed plainly."""
        if len(self.frames) < MIN_FRAMES or not edges:
            return None
        starts, ends, light = np.array(self.frames).T
        period = self._timing.period
        # Lit time so far, at each edge: its difference across an exposure is the overlap.
        times = np.ravel(edges)
        lengths = np.diff(times, prepend=times[0])
        lengths[::2] = 0
        lit = np.cumsum(lengths)
        offsets = np.linspace(-period / 2, period / 2, CANDIDATES + 1)[:, None]
        overlap = np.interp(ends + offsets, times, lit) - np.interp(starts + offsets, times, lit)

        overlap -= overlap.mean(axis=1, keepdims=True)
        light -= light.mean()
        spread = np.sqrt((overlap**2).sum(axis=1) * (light**2).sum())
        correlation = (overlap * light).sum(axis=1) / np.maximum(spread, 1e-30)
        best = correlation.max()
        # A very short exposure fits a few neighbouring offsets equally well. If pulses were late
        # or left out, many may fit, and the middle of those is no measurement.
        fitting = offsets[correlation > best - 1e-4]
        if best < MIN_CORRELATION or np.ptp(fitting) > period / SCAN_FRAMES:
            return None
        return float(np.median(fitting))
