"""A frame from just before the driver was lost, which tells who else was there already."""

import math
from collections import deque

from edge.face.checker import Face, check_faces
from edge.face.view import same_scene
from edge.frames import Pixels

KEEP_EVERY_S = 0.25
"""The last but one is used, because a track outlives its face by a few frames."""
PRESENT_OVER = 0.5


class Hindsight:
    def __init__(self) -> None:
        self._kept: deque[tuple[Pixels, Face]] = deque(maxlen=2)
        self._kept_at = -math.inf

    def keep(self, pixels: Pixels, driver: Face, t: float) -> None:
        if t - self._kept_at >= KEEP_EVERY_S:
            self._kept.append((pixels.copy(), driver))  # A field's buffer is used again.
            self._kept_at = t

    def company(self, faces: list[Face]) -> list[Face]:
        """Those of `faces` that were in one picture with the driver."""
        if not self._kept:
            return []
        pixels, driver = self._kept[0]
        others = [face for face in faces if not face.overlaps(driver)]
        if not others:
            return []
        then, *checked = check_faces(pixels, [driver, *others])
        return [
            face
            for face, earlier in zip(others, checked, strict=True)
            if min(then.score, earlier.score) > PRESENT_OVER and not earlier.overlaps(then)
        ]

    def scene_changed(self, pixels: Pixels) -> bool:
        return bool(self._kept) and not same_scene(self._kept[0][0], pixels)
