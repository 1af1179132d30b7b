"""A picture, when it was taken and how it was lit."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Grey, two-dimensional and C-contiguous. Nobody changes it once it is in a Frame."""

Point = tuple[float, float]
"""x, y in the source's pixels; (0, 0) is the centre of the top-left pixel."""

EyePoints = tuple[Point, Point]
"""A face's two eye centres, image-left first."""

MIN_SIDE = 32
MAX_SIDE = 8192


class Light(StrEnum):
    STEADY = "steady"
    """Ordinary light, or the same ring on every frame."""
    BRIGHT = "bright"
    """The on-axis ring alone."""
    DARK = "dark"
    """The off-axis ring alone."""
    MIXED = "mixed"
    """Both rings, or not known for sure: the lids can be read, but it is never subtracted."""
    ALTERNATING = "alternating"
    """Bright or dark by turns; the pictures must tell which."""
    INTERLACED = "interlaced"
    """One field bright and the other dark; the pictures must tell which."""


@dataclass(frozen=True, slots=True)
class Frame:
    pixels: Pixels
    t: float
    """Seconds since the source began; it always increases."""
    index: int
    light: Light = Light.STEADY
