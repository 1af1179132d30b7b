"""Following both eyes from frame to frame."""

import math

import numpy as np
from numba import njit

from edge.frames import EyePoints, Pixels
from edge.settings.visible import VisibleSettings
from edge.visible.ipd import Cascade, score_region, shipped_cascade
from edge.visible.particles import COUNT, filter_step
from edge.visible.window import (
    BLOCK,
    EYE_DISTANCE,
    Floats,
    eye_axes,
    eye_window,
    quantize,
)

# Lengths are in window pixels, so they scale with the face.
USUAL_INTERVAL = 1 / 30
USUAL_SPREAD = 1.5
"""The random walk's step in the usual interval."""
SPREAD_PER_SPEED = 0.25
FIRST_SPREAD = 2.5
"""A new face's eyes are known only roughly."""
UNSEEN_SPREAD = 1.0
"""Added after a frame that showed neither eye: the head may have left the window."""
REACH_IN_SPREADS = 2.5
LEAST_REACH, GREATEST_REACH = 3, 12
MOMENTUM, UNSEEN_MOMENTUM = 0.75, 0.5
"""The share of the last frame's movement that is expected again. Unseen eyes soon come to rest."""
GREATEST_PARTING = 1.5
"""How differently two eyes in one head can move between frames."""
GOOD_PEAK = 0.1
"""Nineteen open eyes in twenty reach it, and under one window of skin or noise in twenty."""
CONVINCING_PEAK = 0.14
"""Asked for after a frame that showed neither eye, so that noise cannot lead covered eyes away."""
CLOUD_FLOOR = 0.6
"""Of the peak. Lids and eye corners scrape through the cascade with less."""
EYE_LINE_GAIN = 0.3

NOISE_STARTS = 4093
NOISE = np.random.default_rng(0).standard_normal(NOISE_STARTS + 4 * COUNT).astype(np.float32)
"""Drawn once: drawing on every frame would cost as much as the rest of the filter."""


@njit(cache=True, nogil=True)
def find_cloud(window: Floats, cascade: Cascade) -> tuple[Floats, float]:
    """The detections in the disc that the window holds, and their peak."""
    reach = (len(window) - BLOCK) // 2
    disc = np.empty((2 * reach + 1, 2 * reach + 1), np.bool_)
    for y in range(-reach, reach + 1):
        for x in range(-reach, reach + 1):
            disc[y + reach, x + reach] = x * x + y * y <= reach * reach + 1
    cloud = score_region(quantize(window), disc, cascade)
    scores = cloud.reshape(-1)
    peak = 0.0
    for score in scores:
        peak = max(peak, float(score))
    for at in range(scores.size):
        if scores[at] < CLOUD_FLOOR * peak:
            scores[at] = 0
    return cloud, peak


@njit(cache=True, nogil=True, error_model="numpy")
def follow_eyes(
    pixels: Pixels,
    expected: tuple[complex, complex],
    eye_line: complex,
    spread: float,
    least_peak: float,
    particles: Floats,
    noise: Floats,
    parametric: bool,
    cascade: Cascade,
) -> tuple[complex, complex, bool]:
    """Both eyes, and whether neither was seen."""
    reach = min(max(int(REACH_IN_SPREADS * spread + 0.5), LEAST_REACH), GREATEST_REACH)
    moves, peaks = np.zeros(2, np.complex128), np.zeros(2)
    for eye in range(2):
        across, down = eye_axes(eye_line, eye)
        window = eye_window(pixels, expected[eye], across, down, BLOCK + 2 * reach)
        cloud, peak = find_cloud(window, cascade)
        if peak >= least_peak:
            peaks[eye] = peak
            move = filter_step(particles[eye], cloud, noise[2 * COUNT * eye :], spread, parametric)
            moves[eye] = move.real * across + move.imag * down

    clearer = int(peaks[1] > peaks[0])
    other = 1 - clearer
    parting = moves[other] - moves[clearer] if peaks[other] > 0 else 0j
    allowed = GREATEST_PARTING * abs(eye_line) / EYE_DISTANCE
    if abs(parting) > allowed:
        parting *= allowed / abs(parting)
    moves[other] = moves[clearer] + parting
    return expected[0] + moves[0], expected[1] + moves[1], peaks[clearer] == 0


class EyeTracker:
    """The detector's cascade on a small window around each eye, then a particle filter.

    Particles are held as offsets from their eye, so moving the eye moves them and the window.
    """

    def __init__(self, settings: VisibleSettings) -> None:
        self._parametric = settings.particle_filter == "parametric"
        self._cascade = shipped_cascade()

    def start(self, eyes: EyePoints) -> None:
        """Begin on a face, forgetting the last one."""
        self._left, self._right = complex(*eyes[0]), complex(*eyes[1])
        self._eye_line = self._right - self._left
        self._particles = np.zeros((2, 2, COUNT), np.float32)
        self._noise_start = 0
        self._last_t: float | None = None
        self._middle_before: complex | None = None
        self._corrections = 0
        self._unseen = False

    def follow(self, pixels: Pixels, t: float) -> EyePoints:
        """The eyes in this frame. One that cannot be seen moves with the other."""
        middle = (self._left + self._right) / 2
        movement = 0j if self._middle_before is None else middle - self._middle_before
        drift = (UNSEEN_MOMENTUM if self._unseen else MOMENTUM) * movement
        self._noise_start = (self._noise_start + 4 * COUNT) % NOISE_STARTS
        left, right, self._unseen = follow_eyes(
            pixels,
            (self._left + drift, self._right + drift),
            self._eye_line,
            self._spread(t, abs(movement)),
            CONVINCING_PEAK if self._unseen else GOOD_PEAK,
            self._particles,
            NOISE[self._noise_start :],
            self._parametric,
            self._cascade,
        )
        self._left, self._right, self._middle_before = left, right, middle
        self._eye_line += EYE_LINE_GAIN * (right - left - self._eye_line)
        self._last_t, self._corrections = t, 0
        return (left.real, left.imag), (right.real, right.imag)

    def correct(self, eyes: EyePoints) -> None:
        """Take better positions for the latest frame, whether or not it was followed."""
        if self._corrections:
            self._middle_before = (self._left + self._right) / 2
        self._corrections += 1
        self._left, self._right = complex(*eyes[0]), complex(*eyes[1])
        self._eye_line = self._right - self._left

    def _spread(self, t: float, movement: float) -> float:
        """How far the eyes may be from where they are expected."""
        if self._last_t is None:
            return FIRST_SPREAD
        # Each correction stands for a frame, so this is the time since the eyes were last placed.
        elapsed = max(t - self._last_t, 0) / max(self._corrections, 1)
        speed = movement * EYE_DISTANCE / max(abs(self._eye_line), 1)
        spread = USUAL_SPREAD * math.sqrt(elapsed / USUAL_INTERVAL) + SPREAD_PER_SPEED * speed
        if self._unseen:
            spread += UNSEEN_SPREAD
        return min(GREATEST_REACH / 2, spread)
