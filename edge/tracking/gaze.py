"""Where the eyes are turned in the head. Angles are yaw + pitch * 1j, in degrees.

The eye network, the bright pupils and their glints are weighed by their variances. The IPD has
no weight, because it makes gaze worse: see docs/internals/papers.md.
"""

import math

from edge.frames import Pixels
from edge.infrared import PupilPair
from edge.infrared.glint import find_glints
from edge.nets.head_pose import Head
from edge.observations import Gaze
from edge.tracking.eyelids import READABLE_UNDER, Readings

IRIS_TRAVEL, GLINT_TRAVEL = math.radians(0.17), math.radians(0.068)
"""Eye distances to a degree: of the iris in its socket, and of the pupil past its glint."""
GLINT_ERROR_PX, HEAD_ERROR = 0.2, 3.0
LEARNING, SETTLING = 0.01, 5
"""The share of a new measurement in a running mean, and how many must come before it counts."""


class GlintOffset:
    """What one lamp's glint adds to the gaze. It depends on the lamp's place and on the driver."""

    def __init__(self) -> None:
        self.count, self.mean, self.variance = 0, 0j, 0.0

    def learn(self, offset: complex) -> None:
        self.count += 1
        gain, change = max(1 / self.count, LEARNING), offset - self.mean
        self.mean += gain * change
        self.variance = (1 - gain) * (self.variance + gain * abs(change) ** 2 / 2)


class GazeMeter:
    def __init__(self) -> None:
        self._readings: Readings | None = None
        self._angles, self._variance = 0j, math.inf
        """As of the latest readings, without the glints."""
        self._offsets, self._pupil_level = (GlintOffset(), GlintOffset()), 0.0

    def measure(
        self, pixels: Pixels, readings: Readings, head: Head, pupils: PupilPair | None
    ) -> Gaze | None:
        """None unless an iris shows. `pupils` are this frame's, if they were verified."""
        if is_new := readings is not self._readings:
            self._read(readings)
            if pupils:
                self._place_irises(readings, pupils, head.axis)
        if self._variance == math.inf:
            return None
        angles = self._with_glints(pixels, pupils, head, is_new) if pupils else self._angles
        return Gaze(angles.real, angles.imag)

    def _read(self, readings: Readings) -> None:
        self._readings, total, weight = readings, 0j, 0.0
        for reading in readings:
            if reading.shut < 0 and reading.unreadable < READABLE_UNDER:
                total += reading.gaze / reading.gaze_variance
                weight += 1 / reading.gaze_variance
        self._angles, self._variance = (total / weight, 1 / weight) if weight else (0j, math.inf)

    def _place_irises(self, readings: Readings, pupils: PupilPair, axis: complex) -> None:
        """Where the network put the irises wrongly, its gaze is wrong by as much."""
        left, right = readings
        if max(left.unreadable, right.unreadable) < READABLE_UNDER:
            shift = (pupils.bridge - (left.position + right.position) / 2) / axis
            theirs, ours = (
                left.variance + right.variance,
                pupils.left.variance + pupils.right.variance,
            )
            self._angles += shift.conjugate() / IRIS_TRAVEL * theirs / (theirs + ours)

    def _with_glints(self, pixels: Pixels, pupils: PupilPair, head: Head, is_new: bool) -> complex:
        size = abs(head.axis)
        glint, level = find_glints(pixels, pupils.left.position, pupils.right.position, size)
        if not level:
            return self._angles
        # Each ring has a glint of its own, and the inner ring lights the pupils too.
        self._pupil_level += 0.1 * (level - self._pupil_level) if self._pupil_level else level
        offset = self._offsets[level > self._pupil_level]
        to_camera = -(glint / head.axis).conjugate() / GLINT_TRAVEL
        difference = to_camera - complex(head.yaw, head.pitch) - self._angles
        if is_new:
            offset.learn(difference)
        if offset.count < SETTLING:
            return self._angles
        # A reflection that is no glint keeps disagreeing with the network, and loses its weight.
        at_best = (GLINT_ERROR_PX / size / GLINT_TRAVEL) ** 2 + HEAD_ERROR**2
        weight = self._variance / max(self._variance + at_best, offset.variance)
        return self._angles + weight * (difference - offset.mean)
