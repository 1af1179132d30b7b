"""Measuring both pupils near where they are expected."""

import math
from typing import NamedTuple

import numpy as np

from edge.frames import EyePoints, Pixels
from edge.kernels import Floats, double, flat, kernel, scratch
from edge.kernels.formulas import squared
from edge.models import DEFAULT, load_model
from edge.settings.visible import VisibleSettings
from edge.visible.ipd import BLOCK, Cascade, make_cascade, score_region
from edge.visible.particles import COUNT, filter_step
from edge.visible.window import EYE_DISTANCE, in_frame, sample_window

# Lengths are in window pixels, so they scale with the face.
LEAST_SPREAD, GREATEST_SPREAD = 1.5, 5.0
"""Of the particles' random step."""
REACH_IN_SPREADS = 2.5
GREATEST_PARTING = 1.5
"""How differently two eyes in one head can have moved."""
DETECTOR_VARIANCE = 0.5
"""The detector's own error, which the particles cannot know."""
GOOD_PEAK, PEAK_PER_SPREAD = 0.085, 0.01
"""The score that shows a pupil. A wider search meets more noise, and asks for more."""
CLOUD_FLOOR = 0.6
"""Of the peak. Lids and eye corners scrape through the cascade with less."""

NOISE_STARTS = 4093
NOISE = np.random.default_rng(0).standard_normal(NOISE_STARTS + 4 * COUNT).astype(np.float32)
"""Drawn once: drawing on every frame would cost as much as the rest of the filter."""


class VisiblePupils(NamedTuple):
    left: complex
    right: complex
    """An eye that does not show has moved with the other."""
    variance: float
    """Of either axis, in square pixels."""
    score: float
    """The detector's cosine at the clearer pupil: 0.1 is faint, and 0.2 clear."""


@kernel
def find_cloud(window: Floats, cascade: Cascade, cloud: Floats) -> float:
    """Fill `cloud` with the detections in the disc that it holds, and return their peak."""
    reach, disc = len(cloud) // 2, scratch(cloud.shape, np.bool_)
    for y in range(len(cloud)):
        for x in range(len(cloud)):
            disc[y, x] = squared(complex(x - reach, y - reach)) <= reach * reach + 1
    score_region(window, disc, cascade, cloud)
    scores, peak = flat(cloud), np.float32(0)
    for at in range(len(scores)):
        peak = max(peak, scores[at])
    for at in range(len(scores)):
        scores[at] *= scores[at] >= CLOUD_FLOOR * peak
    return double(peak)


@kernel
def measure_eyes(
    pixels: Pixels,
    left: complex,
    right: complex,
    variance: float,
    particles: Floats,
    noise: Floats,
    parametric: bool,
    cascade: Cascade,
) -> tuple[complex, complex, float, float]:
    """The fields of `VisiblePupils`, with a score of 0 if neither eye shows."""
    line = right - left
    unit = max(math.sqrt(squared(line)), 1.0) / EYE_DISTANCE
    spread = min(max(math.sqrt(variance) / unit, LEAST_SPREAD), GREATEST_SPREAD)
    side = 2 * int(REACH_IN_SPREADS * spread + 0.5) + 1
    window = scratch((BLOCK + side - 1, BLOCK + side - 1), np.float32)
    cloud, moves = scratch((side, side), np.float32), scratch(2, np.complex128)
    clearer, score, shown, own_variance = 0, 0.0, 0, 0.0
    for eye in range(2):
        sample_window(pixels, right if eye else left, line, eye == 1, window)
        peak = find_cloud(window, cascade, cloud)
        if peak >= GOOD_PEAK + PEAK_PER_SPREAD * spread:
            move, scatter = filter_step(
                particles[eye], cloud, noise[2 * COUNT * eye :], spread, parametric
            )
            moves[eye], shown = in_frame(move, line, eye == 1), shown + (scatter > 0)
            if scatter > 0 and peak > score:
                clearer, score, own_variance = eye, peak, scatter
    if not shown:
        return left, right, variance, 0.0
    parting = moves[1 - clearer] - moves[clearer] if shown == 2 else 0j
    parting *= min(GREATEST_PARTING * unit / math.sqrt(squared(parting) + 1e-9), 1.0)
    moves[1 - clearer] = moves[clearer] + parting
    variance = (own_variance + DETECTOR_VARIANCE) * unit * unit * (3 - shown)
    return left + moves[0], right + moves[1], variance, score


class PupilLocator:
    """The detector's cascade on a small window around each eye, then a particle filter.

    It keeps no position: particles are offsets from wherever their eye is next expected.
    """

    def __init__(self, settings: VisibleSettings, models: str = DEFAULT) -> None:
        self._parametric = settings.particle_filter == "parametric"
        self._cascade = make_cascade(load_model("ipd", models))
        self._particles = np.zeros((2, 2, COUNT), np.float32)
        self._noise_start = 0

    def measure(self, pixels: Pixels, expected: EyePoints, variance: float) -> VisiblePupils | None:
        """`variance` is the expectation's, in square pixels. None if neither eye shows."""
        self._noise_start = (self._noise_start + 4 * COUNT) % NOISE_STARTS
        noise = NOISE[self._noise_start :]
        found = measure_eyes(
            pixels, *expected, variance, self._particles, noise, self._parametric, self._cascade
        )
        return VisiblePupils(*found) if found[3] else None


def warm_up() -> None:
    """Load the kernels, or compile them, so that the first frame need not."""
    PupilLocator(VisibleSettings()).measure(np.zeros((32, 32), np.uint8), (10 + 16j, 22 + 16j), 1.0)
