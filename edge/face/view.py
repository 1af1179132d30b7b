"""Whether the picture as a whole is worth looking at."""

import cv2
import numpy as np

from edge.frames import Pixels
from edge.observations import View

FROZEN_AFTER_S = 4.0
"""A live sensor's noise changes every frame, but compression can make a sleeper quite still."""
THUMBNAIL = (32, 24)
WHITE, BLINDED_SHARE = 240, 0.7
LEAST_DETAIL = 6
"""In grey levels. Tape or a hand on the lens is out of focus, and leaves no edges at all."""


class FreezeWatch:
    def __init__(self) -> None:
        self._samples = b""
        self._changed_at = 0.0

    def frozen(self, pixels: Pixels, t: float) -> bool:
        samples = pixels[:: len(pixels) // 12].tobytes()
        if samples != self._samples:
            self._samples, self._changed_at = samples, t
        return t - self._changed_at >= FROZEN_AFTER_S


def obstruction(pixels: Pixels) -> View:
    """For a frame with no face in it: is the lens covered or blinded, or the seat just empty?"""
    sparse = cv2.resize(
        pixels, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR
    )
    thumbnail = cv2.resize(sparse, THUMBNAIL, interpolation=cv2.INTER_AREA)
    if np.count_nonzero(thumbnail >= WHITE) > BLINDED_SHARE * thumbnail.size:
        return View.BLINDED
    edges = np.abs(cv2.Laplacian(thumbnail, cv2.CV_16S)[1:-1, 1:-1]) > 2 * LEAST_DETAIL
    return View.CLEAR if np.count_nonzero(edges) > 0.01 * edges.size else View.COVERED
