"""Catches a track that has crept up from covered eyes to the brows.

The top edge of a hand, under a brow or a spectacle rim, looks like a shut lid. Holding a track
wrongly would hide a sleep, so any doubt leaves it alone.
"""

import cv2
import numpy as np

from edge.face.checker import Face
from edge.face.patches import SIDE, cut_patch
from edge.frames import Pixels

# Lengths are in eye distances.
RISEN = 0.07
"""A closing lid moves the eye's centre down, if at all."""
SPAN, DROP = 2.2, 0.2
BAND_ROWS = ((3, 9), (18, 29))
"""The patch's brows, and its nose and mouth. Either alone may be a visor or a steering wheel."""
REACH_DOWN, REACH_ACROSS = 3, 4
"""In patch pixels. A nod, which also brings the brows closer to the eyes, goes much further."""
FINER = 5
ALIKE_OVER = 0.7


class Anchor:
    """Where the eyes were when last plainly open, and how the face around them looked."""

    def __init__(self, pixels: Pixels, face: Face) -> None:
        self._face, self._look = face, _features(pixels, face)

    def eyes(self, pixels: Pixels) -> tuple[complex, complex] | None:
        """Where the brows and the mouth put the eyes now; None if the head has really moved."""
        _, best, _, (column, row) = cv2.minMaxLoc(self._likeness(pixels, self._face))
        across = (column + 0.5) / FINER - 0.5 - REACH_ACROSS
        down = (row + 0.5) / FINER - 0.5 - REACH_DOWN
        # A best match at the rim may have a better one beyond it.
        if best < ALIKE_OVER or abs(across) > REACH_ACROSS - 1 or abs(down) > REACH_DOWN - 1:
            return None
        move = complex(across, down) * self._face.axis * SPAN / SIDE
        return self._face.left + move, self._face.right + move

    def risen(self, eye: complex, expected: complex) -> bool:
        return ((expected - eye) / self._face.axis).imag > RISEN

    def fit(self, pixels: Pixels, face: Face) -> float:
        """How like they were the brows and the mouth look, if the eyes are those of `face`."""
        likeness = self._likeness(pixels, face)
        return float(likeness[len(likeness) // 2, likeness.shape[1] // 2])

    def _likeness(self, pixels: Pixels, face: Face) -> np.ndarray:
        """The worse band's correlation, for every small move from `face`."""
        patch, bands = _features(pixels, face), []
        for top, bottom in BAND_ROWS:
            band = self._look[top:bottom, REACH_ACROSS:-REACH_ACROSS]
            around = patch[top - REACH_DOWN : bottom + REACH_DOWN]
            likeness = cv2.matchTemplate(around, band, cv2.TM_CCOEFF_NORMED)
            bands.append(cv2.resize(likeness, None, None, FINER, FINER, cv2.INTER_CUBIC))
        return np.min(bands, axis=0)


def _features(pixels: Pixels, face: Face) -> np.ndarray:
    """Small features only: the long edge of a shadow stays put while the head moves under it."""
    patch = np.empty((SIDE + 2, SIDE + 2), np.float32)
    cut_patch(pixels, face.middle + 1j * DROP * face.axis, face.axis * SPAN / SIDE, patch)
    levels = np.log(patch[1:-1, 1:-1] + 8)
    levels -= cv2.blur(levels, (1, 7))
    return levels - cv2.blur(levels, (9, 1))
