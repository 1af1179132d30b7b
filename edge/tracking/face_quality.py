"""Whether the picture of the driver's eyes can be trusted: is it live, sharp and in shape?"""

import math

import cv2
import numpy as np

from edge.frames import EyePoints, Pixels
from edge.kernels import kernel
from edge.kernels.sampling import sample_patch, survey_box
from edge.nets.eye_state import EyeStateNetwork
from edge.nets.head_pose import Head, HeadPoseNetwork
from edge.observations import EyeState, Impairment

CHECK_EVERY_S = 0.29
MARGIN = 0.3
"""Round the eyes, in eye distances."""
CELLS, LEAST_CHANGE = 8, 6
"""Each way; and grey levels in any cell. A key frame changes less than that, and a blink more."""
NOISY_SHARE = 0.25
"""A live sensor changes more of the pixels than this from one frame to another."""
DEAD_GAIN, DEAD_OVER = 0.1, 0.3
FROZEN_AFTER_S, STILL_SLEEPER_S = 3.5, 20.0
"""Compression can hold a sleeper perfectly still, but only until the next key frame."""

PATCH, APART = (36, 80), 44
"""The eyes are copied at this scale, which is the eye-state network's own."""
MARGIN_BLUR, SOFT_OVER = 0.035, 0.2
"""In eye distances; and how unreadable the eyes may be with that much more blur."""
LEAST_CONTRAST, LEAST_NOISE = 0.85, 1.5
"""The first is in units of the noise. The second, in grey levels, stands for rounding too."""
SMALLEST_CLEAR = 28.0
"""The eye distance, in pixels."""
CLARITY_EVERY_S, LOOKS_KEPT = (0.2, 1.5), 3
"""At first, and later."""
SHARP_OVER, FACE_PATCH, FACE_APART = 0.48, (32, 48), 24
"""Fine detail over coarse, in a copy of the face at this scale. Noise is finer than either."""
WHOLE_HEAD, HEAD_APART, SHORTENED = (108, 56), 16, 0.55
"""A copy of the head at this scale is made this much shorter, to undo a half-width picture."""
PLAINLY_A_FACE, SQUEEZED_OVER, SHAPE_LOOKS = 10.5, 1.5, 20
"""Log odds; how much shortening must add to them; and over how many looks, as a shape lasts."""
CURVATURE = np.array([1, -2, 1], np.float32)
NOISE_GAIN = 4.8
"""The mean size of that filter's answer, used both ways, to noise of one grey level."""
OPEN, UNKNOWN = EyeState.OPEN, EyeState.UNKNOWN

Box = tuple[slice, slice]


def _box(eyes: EyePoints) -> Box:
    left, right = eyes
    margin = MARGIN * abs(right - left) + 4

    def span(a: float, b: float) -> slice:
        return slice(max(round(min(a, b) - margin), 0), max(round(max(a, b) + margin), 1))

    return span(left.imag, right.imag), span(left.real, right.real)


class FreezeWatch:
    """Looks only at the eyes, since a clock may go on ticking elsewhere in a stuck picture."""

    def __init__(self) -> None:
        self.frozen = self._open = False
        self._box: Box = np.s_[:, :]
        self._first = self._last = np.empty((0, 0), np.uint8)
        self._checked_at = self._moved_at = self._changed_at = -math.inf
        self._dead = 0.0
        """The recent share of checks that found open eyes with no noise on them."""

    def see(self, pixels: Pixels, t: float, points: EyePoints | None, lids: EyeState) -> None:
        """A frozen picture is checked on every frame, so that shutting the eyes ends it at once."""
        if lids is not UNKNOWN:  # Glare can make the reading of one picture come and go.
            self._open = lids is OPEN
        if t - self._checked_at < CHECK_EVERY_S and not self.frozen:
            return
        self._checked_at, now = t, pixels[self._box].copy()
        if now.size == 0 or now.shape != self._last.shape or has_moved(now, self._first):
            self._box = _box(points) if points else np.s_[:: len(pixels) // 12, :]
            self._first = self._last = pixels[self._box].copy()
            self._moved_at = self._changed_at = t
            self._dead, self._open, self.frozen = 0.0, lids is OPEN, False
            return
        changed = np.count_nonzero(now != self._last) / now.size
        self._last, self._changed_at = now, t if changed else self._changed_at
        self._dead += DEAD_GAIN * ((self._open and changed < NOISY_SHARE) - self._dead)
        stuck = self._dead > DEAD_OVER and t - self._moved_at >= FROZEN_AFTER_S
        longest_s = STILL_SLEEPER_S if points else FROZEN_AFTER_S
        self.frozen = stuck or t - self._changed_at >= longest_s


@kernel
def has_moved(now: Pixels, before: Pixels) -> bool:
    height, width = now.shape
    for row in range(CELLS):
        for column in range(CELLS):
            left, right = column * width // CELLS, (column + 1) * width // CELLS
            top, bottom = row * height // CELLS, (row + 1) * height // CELLS
            mean = survey_box(now, left, top, right, bottom, 1, 0)[0]
            if abs(mean - survey_box(before, left, top, right, bottom, 1, 0)[0]) > LEAST_CHANGE:
                return True
    return False


class ClarityWatch:
    """Names a flaw some way before it would make a closure go unseen."""

    def __init__(self, network: EyeStateNetwork, head_pose: HeadPoseNetwork) -> None:
        self.flaw: Impairment | None = None
        self.due = -math.inf
        self._network, self._patch = network, np.empty(PATCH, np.float32)
        self._head_pose = head_pose
        self._softness = self._contrast = self._squeeze = 0.0
        self._looks = 0

    def see(self, pixels: Pixels, t: float, eyes: EyePoints, head: Head) -> None:
        """For a frame in which an eye is open, once it is `due`."""
        self._looks = min(self._looks + 1, SHAPE_LOOKS)
        looks = min(self._looks, LOOKS_KEPT)
        self.due = t + CLARITY_EVERY_S[looks == LOOKS_KEPT]
        bridge, axis, step = (eyes[0] + eyes[1]) / 2, head.axis, head.axis / APART
        sample_patch(pixels, bridge, step, self._patch)
        softer = cv2.GaussianBlur(self._patch, (7, 7), MARGIN_BLUR * APART)
        # Averaging several pixels into a cell lessens their noise.
        noise = _noise(pixels[_box(eyes)]) / max(abs(step), 1)
        detail = cv2.norm(softer, cv2.blur(softer, (15, 15)), cv2.NORM_L1) / softer.size
        unreadable = self._unreadable(softer.round().astype(np.uint8), (eyes[1] - bridge) / step)
        self._softness += (unreadable - self._softness) / looks
        self._contrast += (detail / math.hypot(noise, LEAST_NOISE) - self._contrast) / looks
        self._squeeze += (self._squeeze_odds(pixels, bridge, head) - self._squeeze) / self._looks
        if self._squeeze > SQUEEZED_OVER:
            self.flaw = Impairment.SQUEEZED
        elif abs(axis) < SMALLEST_CLEAR:
            self.flaw = Impairment.TOO_SMALL
        elif self._contrast < LEAST_CONTRAST:
            self.flaw = Impairment.TOO_DARK
        elif self._softness > SOFT_OVER:
            blurred = is_blurred(pixels, bridge, axis)
            self.flaw = Impairment.OUT_OF_FOCUS if blurred else Impairment.EYES_HIDDEN
        else:
            self.flaw = None

    def _squeeze_odds(self, pixels: Pixels, bridge: complex, head: Head) -> float:
        """How much more like a face a shorter copy is. At half width, a shut eye can look open."""
        if not 0 < head.score < PLAINLY_A_FACE:
            return 0.0
        whole, scores = np.empty(WHOLE_HEAD, np.float32), []
        sample_patch(pixels, bridge, head.axis / HEAD_APART, whole)
        for height in (1, SHORTENED):
            copy = cv2.resize(whole, None, fx=1, fy=height).astype(np.uint8)
            middle = complex(copy.shape[1] - 1, len(copy) - 1) / 2
            guess = self._head_pose.estimate(copy, middle, complex(HEAD_APART))
            scores.append(self._head_pose.estimate(copy, guess.bridge, guess.axis).score)
        return scores[1] - max(scores[0], head.score)

    def _unreadable(self, patch: Pixels, to_eye: complex) -> float:
        """Of the better eye."""
        middle = complex(PATCH[1] - 1, PATCH[0] - 1) / 2
        both = self._network.read_both(patch, middle - to_eye, middle + to_eye, complex(APART))
        return min(reading.unreadable for reading in both)


def is_blurred(pixels: Pixels, bridge: complex, axis: complex) -> bool:
    """Tells a soft picture from eyes that are unreadable for another reason."""
    face = np.empty(FACE_PATCH, np.float32)
    sample_patch(pixels, bridge, axis / FACE_APART, face)
    fine = cv2.GaussianBlur(face, (3, 3), 0)
    medium = cv2.GaussianBlur(fine, (5, 5), 0)
    return cv2.norm(fine, medium) < SHARP_OVER * cv2.norm(medium, cv2.blur(medium, (7, 7)))


def _noise(crop: Pixels) -> float:
    """In grey levels."""
    if crop.size == 0:
        return 0.0
    grain = cv2.sepFilter2D(crop, cv2.CV_16S, CURVATURE, CURVATURE)
    return cv2.norm(grain, cv2.NORM_L1) / grain.size / NOISE_GAIN
