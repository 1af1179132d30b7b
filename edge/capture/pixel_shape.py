"""Makes a picture's pixels square, as a recorder's half-width mode needs.

The monitor, the taps and the pages all get the stretched picture. Only the positions that are
printed go back to the source's own pixels.
"""

from typing import NamedTuple, cast

import cv2
from msgspec.structs import replace

from edge.events import EyeReport
from edge.frames import Light, Pixels

NEARLY_SQUARE = 0.03


class Stretch(NamedTuple):
    x: float = 1.0
    y: float = 1.0

    @classmethod
    def to_square(cls, pixel_aspect: float | None, light: Light = Light.STEADY) -> "Stretch":
        """The side with fewer pixels is enlarged, but interlaced rows must not be mixed."""
        if not pixel_aspect or abs(pixel_aspect - 1) < NEARLY_SQUARE:
            return NO_STRETCH
        if pixel_aspect > 1 or light is Light.INTERLACED:
            return cls(pixel_aspect, 1.0)
        return cls(1.0, 1 / pixel_aspect)

    def size(self, width: float, height: float) -> tuple[int, int]:
        return round(width * self.x), round(height * self.y)

    def apply(self, pixels: Pixels) -> Pixels:
        if self is NO_STRETCH:
            return pixels
        return cast(Pixels, cv2.resize(pixels, None, fx=self.x, fy=self.y))

    def undo(self, eyes: tuple[EyeReport, ...]) -> tuple[EyeReport, ...]:
        return tuple(replace(eye, x=_back(eye.x, self.x), y=_back(eye.y, self.y)) for eye in eyes)


NO_STRETCH = Stretch()


def _back(position: float | None, factor: float) -> float | None:
    if position is None or factor == 1:
        return position
    return round((position + 0.5) / factor - 0.5, 2)
