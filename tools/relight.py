"""Real video relit as if by the two rings (semi-synthetic)."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np

from edge.frames import Frame, Light
from edge.sim.figure import GLOW, USUAL_PUPIL
from edge.sim.raster import GLINT_SIGMA, LOWER_LID, LOWER_LID_DROP
from edge.sim.scene import develop

SKIN_ALBEDO = 0.6
DARK_PUPIL = 0.06
SHUT_GAP = 0.035
"""Landmark models report up to about this gap for a shut eye."""
GLINT_OFFSET = (0.012, 0.018)


def paint_pupils(
    canvas: np.ndarray, eyes: np.ndarray, gaps: np.ndarray, radius: float, glow: float
) -> None:
    """Paint the part of each pupil that the lids leave, as bright as `glow` is beside skin."""
    line = eyes[1] - eyes[0]
    scale = float(np.hypot(*line))
    cos, sin = line / scale
    soft = max(1.4 / scale, 0.012)
    for (x, y), gap in zip(eyes, gaps, strict=True):
        reach = 0.3 * scale
        top, left = max(int(y - reach), 0), max(int(x - reach), 0)
        patch = canvas[top : max(int(y + reach) + 1, 0), left : max(int(x + reach) + 1, 0)]
        if not (patch.size and gap > SHUT_GAP):
            continue
        rows, columns = np.indices(patch.shape)
        dx, dy = (columns + left - x) / scale, (rows + top - y) / scale
        across, down = dx * cos + dy * sin, dy * cos - dx * sin
        # A landmark model puts the iris between the lids, however narrow the gap.
        opening = min(gap, 2 * (gap - SHUT_GAP))
        lower = min(LOWER_LID + LOWER_LID_DROP * opening, 0.55 * opening)
        lids = (0.5 + (lower - down) / soft).clip(0, 1)
        lids = (lids + (0.5 + (down - lower + opening) / soft).clip(0, 1) - 1).clip(0)
        disc = (0.5 + (radius - np.hypot(across, down)) / soft).clip(0, 1)
        white = float(np.percentile(patch, 75)) / SKIN_ALBEDO
        spread = GLINT_SIGMA**2 + (0.5 / scale) ** 2
        off = (across - GLINT_OFFSET[0]) ** 2 + (down - GLINT_OFFSET[1]) ** 2
        glint = GLINT_SIGMA**2 / spread * np.exp(-0.5 * off / spread)
        patch += lids * (disc * (white * (DARK_PUPIL + glow) - patch) + white * glint)


def relight(
    frames: Iterable[Frame],
    eyes: np.ndarray,
    gaps: np.ndarray,
    *,
    ring_ratio: float = 1.2,
    pupil_radius: float = USUAL_PUPIL,
    pupil_return: float = 1.0,
    noise: float = 1.5,
    seed: int = 0,
) -> Iterator[Frame]:
    """Light real frames bright and dark by turns. They are labelled with the true light.

    `eyes` is (n, 2, 2) pupil centres and `gaps` (n, 2) lid gaps in eye distances, a row for each
    frame; NaN gives no pupils. The other options mean what they do in a script.
    """
    random, lights = np.random.default_rng(seed), cycle((Light.BRIGHT, Light.DARK))
    glow = GLOW * pupil_return * pupil_radius / USUAL_PUPIL
    for frame, centres, lid_gaps, light in zip(frames, eyes, gaps, lights, strict=False):
        canvas, bright = frame.pixels.astype(np.float32), light is Light.BRIGHT
        if np.isfinite(centres).all():
            paint_pupils(canvas, centres, lid_gaps, pupil_radius, glow * bright)
        # The stronger ring gives the video's own brightness, so nothing more burns out.
        canvas *= (ring_ratio if bright else 1) / max(ring_ratio, 1)
        yield replace(frame, pixels=develop(canvas, noise, random), light=light)
