"""Catches a track that has crept up from covered eyes to the brows.

The top edge of a hand, under a brow or a spectacle rim, looks like a shut lid.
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
BAND_ROWS = ((4, 10), (19, 30))
"""The patch's brows, and its nose and mouth. Either alone may be a visor or a steering wheel."""
REACH_DOWN, REACH_ACROSS = 3, 4
"""In patch pixels. A nod, which also brings the brows closer to the eyes, goes much further."""
FINER = 5
ALIKE_OVER = 0.6


class Anchor:
    """Where the eyes were when last plainly open, and how the face around them looked."""

    def __init__(self, pixels: Pixels, face: Face) -> None:
        self._face, self._step = face, face.axis * SPAN / SIDE
        self._look = self._cut(pixels)

    def eyes(self, pixels: Pixels) -> tuple[complex, complex] | None:
        """Where the brows and the mouth put the eyes now; None if the head has really moved."""
        patch = self._cut(pixels)
        likeness = np.minimum(*(self._match(patch, *rows) for rows in BAND_ROWS))
        _, best, _, (column, row) = cv2.minMaxLoc(likeness)
        across = (column + 0.5) / FINER - 0.5 - REACH_ACROSS
        down = (row + 0.5) / FINER - 0.5 - REACH_DOWN
        # A best match at the rim may have a better one beyond it.
        if best < ALIKE_OVER or abs(across) > REACH_ACROSS - 1 or abs(down) > REACH_DOWN - 1:
            return None
        move = complex(across, down) * self._step
        return self._face.left + move, self._face.right + move

    def risen(self, eye: complex, expected: complex) -> bool:
        return ((expected - eye) / self._face.axis).imag > RISEN

    def _cut(self, pixels: Pixels) -> np.ndarray:
        patch = np.empty((SIDE + 2, SIDE + 2), np.float32)
        cut_patch(pixels, self._face.middle + 1j * DROP * self._face.axis, self._step, patch)
        return patch[:, 1:-1]

    def _match(self, patch: np.ndarray, top: int, bottom: int) -> np.ndarray:
        band = self._look[top:bottom, REACH_ACROSS:-REACH_ACROSS]
        around = patch[top - REACH_DOWN : bottom + REACH_DOWN]
        likeness = cv2.matchTemplate(around, band, cv2.TM_CCOEFF_NORMED)
        return cv2.resize(likeness, None, fx=FINER, fy=FINER, interpolation=cv2.INTER_CUBIC)
