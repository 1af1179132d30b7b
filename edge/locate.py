"""Eyes in still pictures, reported as in a frame event."""

import cv2

from edge.events import EyeReport
from edge.face.stills import locate_in_pair, locate_in_picture
from edge.fatigue.lids import Lids
from edge.frames import Pixels, checked_pixels
from edge.settings import Settings


def locate(
    pixels: Pixels, dark: Pixels | None = None, settings: Settings | None = None
) -> list[tuple[EyeReport, ...]]:
    """Each face's eyes, the likeliest driver first. With `dark`, `pixels` is the bright picture.

    A still cannot teach this person's open gap, so openness is relative to a typical eye's.
    """
    cv2.setNumThreads(0)
    settings, pixels = settings or Settings(), checked_pixels(pixels)
    if dark is None:
        faces = locate_in_picture(pixels, settings)
    else:
        faces = locate_in_pair(pixels, checked_pixels(dark), settings)
    return [Lids(settings.fatigue).read(eyes, 0.0, True, learn=False) for eyes in faces]
