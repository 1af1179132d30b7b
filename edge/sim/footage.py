"""Real video relit as if by the two rings (semi-synthetic), and frames saved without loss."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from edge.errors import InputError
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
    lighting: Literal["alternating", "interlaced"] = "alternating",
    *,
    ring_ratio: float = 1.2,
    pupil_radius: float = USUAL_PUPIL,
    pupil_return: float = 1.0,
    noise: float = 1.5,
    bright_first: bool = True,
    seed: int = 0,
) -> Iterator[Frame]:
    """Light real frames by turns, or their rows by turns. They are labelled with the true light.

    `eyes` is (n, 2, 2) pupil centres and `gaps` (n, 2) lid gaps in eye distances, a row for each
    frame; NaN gives no pupils. The other options mean what they do in a script.
    """
    random = np.random.default_rng(seed)
    glow = GLOW * pupil_return * pupil_radius / USUAL_PUPIL

    def lit(frame: Frame, centres: np.ndarray, lid_gaps: np.ndarray, bright: bool) -> np.ndarray:
        canvas = frame.pixels.astype(np.float32)
        if np.isfinite(centres).all():
            paint_pupils(canvas, centres, lid_gaps, pupil_radius, glow * bright)
        # The stronger ring gives the video's own brightness, so nothing more burns out.
        canvas *= (ring_ratio if bright else 1) / max(ring_ratio, 1)
        return develop(canvas, noise, random)

    for number, (frame, centres, lid_gaps) in enumerate(zip(frames, eyes, gaps, strict=False)):
        if lighting == "interlaced":
            pixels = lit(frame, centres, lid_gaps, bright_first)
            pixels[1::2] = lit(frame, centres, lid_gaps, not bright_first)[1::2]
            yield replace(frame, pixels=pixels, light=Light.INTERLACED)
        else:
            bright = (number % 2 == 0) == bright_first
            light = Light.BRIGHT if bright else Light.DARK
            yield replace(frame, pixels=lit(frame, centres, lid_gaps, bright), light=light)


def write_video(path: Path, frames: Iterable[Frame], fps: float) -> None:
    """Save grey frames without loss (FFV1; name the file .mkv or .avi), evenly spaced at `fps`."""
    video = cv2.VideoWriter()
    try:
        for frame in frames:
            height, width = frame.pixels.shape
            if width % 2 or height % 2:  # OpenCV would cut off the odd row or column.
                raise InputError(f"{path}: a video's width and height must be even")
            codec = cv2.VideoWriter.fourcc(*"FFV1")
            if not (video.isOpened() or video.open(str(path), codec, fps, (width, height), False)):
                raise InputError(f"{path}: cannot write a video there")
            video.write(frame.pixels)
    finally:
        video.release()
