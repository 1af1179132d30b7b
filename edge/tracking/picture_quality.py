"""Whether the picture as a whole is worth looking at."""

import math

import cv2
import numpy as np

from edge.frames import MAX_SIDE, Pixels
from edge.kernels import kernel
from edge.kernels.sampling import survey_box
from edge.observations import View

THUMBNAIL = (32, 24)
WHITE, BLINDED_SHARE = 240, 0.7
LEAST_DETAIL = 6
"""In grey levels. Tape or a hand on the lens is out of focus, and leaves no edges at all."""
UNLIT_UNDER = 0.25
"""Of the frame before."""
NEW_SCENE_OVER = 0.15
"""A median of log ratios, so that neither the exposure nor people moving change the scene."""
MOTION_CHECK_S, LEAST_MOTION = 0.195, 8
"""In grey levels, in any cell of the thumbnail."""
MATCHED_WITHIN_S = 1.5
"""A picture that comes back after longer than this is a change."""


def obstruction(pixels: Pixels) -> View:
    """For a frame with no face in it: is the lens covered or blinded, or the seat just empty?"""
    thumbnail = _thumbnail(pixels)
    if np.count_nonzero(thumbnail >= WHITE) > BLINDED_SHARE * thumbnail.size:
        return View.BLINDED
    # In the dark the camera turns its gain up, and noise must not pass for detail.
    rows = pixels[:: len(pixels) // 4].astype(np.int16)
    noise = float(np.median(np.abs(np.diff(rows))))
    least = max(2 * LEAST_DETAIL, 3 * noise)
    edges = np.abs(cv2.Laplacian(thumbnail, cv2.CV_16S)[1:-1, 1:-1]) > least
    return View.CLEAR if np.count_nonzero(edges) > 0.01 * edges.size else View.COVERED


class SceneWatch:
    def __init__(self) -> None:
        self._kept: np.ndarray | None = None

    def keep(self, pixels: Pixels) -> None:
        self._kept = _thumbnail(pixels)

    def has_changed(self, pixels: Pixels) -> bool:
        if self._kept is None:
            return False
        ratios = np.log((_thumbnail(pixels) + 8.0) / (self._kept + 8.0))
        return bool(np.median(np.abs(ratios - np.median(ratios))) > NEW_SCENE_OVER)


class MotionWatch:
    def __init__(self) -> None:
        self._kept: list[tuple[float, np.ndarray]] = []
        """Two thumbnails, since the light may alternate, each with when it was last matched."""
        self._checked_at = self.moved_at = -math.inf

    def still_for(self, pixels: Pixels, t: float) -> float:
        """Seconds since anything in the picture changed."""
        if t - self._checked_at >= MOTION_CHECK_S:
            self._checked_at, now = t, _thumbnail(pixels)
            self._kept = [(at, kept) for at, kept in self._kept if t - at < MATCHED_WITHIN_S]
            for n, (_, kept) in enumerate(self._kept):
                if cv2.norm(now, kept, cv2.NORM_INF) <= LEAST_MOTION:
                    self._kept[n] = t, kept
                    break
            else:
                self._kept, self.moved_at = [*self._kept[-1:], (t, now)], t
        return t - self.moved_at


class FlickerWatch:
    """Some infrared webcams, and a dead ring, light only every other frame."""

    def __init__(self) -> None:
        self.flickering = False
        """Whether this frame or the one before was unlit."""
        self._level = 0.0
        self._unlit = False

    def is_unlit(self, pixels: Pixels, face: complex | None) -> bool:
        """Never twice running: a light that stays off has simply gone out."""
        level, was_unlit = light_level(pixels, face is not None, face or 0j), self._unlit
        self._unlit = level < UNLIT_UNDER * self._level and not was_unlit
        self._level, self.flickering = level, self._unlit or was_unlit
        return self._unlit


@kernel
def light_level(pixels: Pixels, has_face: bool, face: complex) -> float:
    if not has_face:
        return survey_box(pixels, 0, 0, MAX_SIDE, MAX_SIDE, len(pixels) // 8, WHITE)[0]
    x, y = max(int(face.real) - 16, 0), max(int(face.imag), 0)
    return survey_box(pixels, x, y, x + 32, y + 24, 8, WHITE)[0]


def _thumbnail(pixels: Pixels) -> np.ndarray:
    sparse = cv2.resize(
        pixels, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR
    )
    return cv2.resize(sparse, THUMBNAIL, interpolation=cv2.INTER_AREA)
