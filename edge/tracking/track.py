"""One face over time. Pupils, the IPD and the networks measure it; its filter weighs them."""

import math
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from edge.frames import Pixels
from edge.infrared import PupilPair
from edge.kernels.formulas import logistic
from edge.nets.eye_state import EyeReading, EyeStateNetwork
from edge.nets.head_pose import Head, HeadPoseNetwork
from edge.observations import Eye, EyeState, Gaze
from edge.tracking import eye_filter
from edge.tracking.eye_filter import UNMEASURED
from edge.tracking.eyelids import READABLE_UNDER, SUNGLASSES_OVER, Readings, measure_both
from edge.tracking.face_change import FaceChange
from edge.tracking.gaze import GazeMeter
from edge.tracking.lid_motion import lid_motion
from edge.visible import PupilLocator

# Lengths are in eye distances.
POSE_EVERY_S, POSE_IN_DOUBT_S = 0.095, 0.03
VOUCHED_FOR_S = 0.24
"""While verified pupils hold steady, the networks run only this often."""
STEADY_GAP = 0.15
STILL_LIDS, MOST_DRIFT = 0.2, 0.03
"""Open eyes are not measured again until their picture changes, or they have moved, this much."""
MOVING = 3.0
"""A second. A slower head needs no IPD to place the eye-state network."""
OFF_CENTRE = 0.1
"""The eye-state network is best with the eye in the middle of its patch."""
ASTRAY = 0.22
PUPIL_REACH, ANYWHERE_IN_FACE, PUPIL_AGREES = 0.35, 1.5, 0.15
SHARP_PUPIL = 0.025
"""A pupil with a larger error, as when a reflection touches it, needs the network's help."""
FACE_OVER, SURE_OVER, BETTER_THAN_EYES = -1.0, 3.5, 5.0
"""Log odds."""
PLAINLY_READABLE = 0.15
BOTH_SHOW_YAW = 25.0
LOW_LIDS_OVER = -2.0
"""Log odds, past which the rest of the face is watched for signs of life."""
OCCLUDED_AFTER_S, UNSURE_FOR_S = 0.15, 5.0
"""With no sign of a face, and with only the faint signs that clutter can give."""
BLINK_S = 0.4
CONFIRMING_PAIRS = 4
AXIS_GAIN = 0.5
REPEATED_ERROR = 2.0
"""The head-pose network errs the same way in each frame, so it counts for less."""
SUNGLASSES_ON, SUNGLASSES_OFF = 0.3, 0.05
"""Gains. Sunglasses stay on, though a reflection in them may look like an eye for a while."""
OPEN, NEVER = EyeState.OPEN, -math.inf


class TrackState(Enum):
    TENTATIVE = auto()
    """Bright pupils have been seen, but not yet often enough."""
    TRACKING = auto()
    OCCLUDED = auto()
    """Out of sight, and expected back."""
    LOST = auto()


class Sensors(NamedTuple):
    head_pose: HeadPoseNetwork
    eye_state: EyeStateNetwork
    ipd: PupilLocator


class Track:
    def __init__(self, head: Head, t: float) -> None:
        """A head with no score was found by its pupils alone."""
        self._filter = eye_filter.new_filter()
        self._face, self._gaze = FaceChange(), GazeMeter()
        self._pairs = 0
        self.sure_at, self.head = t, head
        self.place(head, t)
        if head.score < FACE_OVER:
            self.state = TrackState.TENTATIVE

    def place(self, head: Head, t: float) -> None:
        """Start afresh from this sighting."""
        self.state = TrackState.TRACKING
        self.head = replace(head, sunglasses=max(head.sunglasses, 0.8 * self.head.sunglasses))
        """The head's latest size, pose and mouth. Its position has gone into the filter."""
        self.seen_at = self._t = t
        if head.score > SURE_OVER:
            self.sure_at = t
        self.glowing_pupils = 0
        self.gaze: Gaze | None = None
        self.face_change: float | None = None
        self.size = abs(head.axis)
        self._restart(head.left, head.right, head.variance)
        self._posed_at, self._read_at = t, NEVER
        self._readings: Readings | None = None
        self._steady = self._in_doubt = False
        self.holds_until = NEVER
        """How long the latest measurement may stand for later frames, if the lids keep still."""
        self._eye_seen_at, self._both_in_sight = NEVER, False

    def predict(self, t: float) -> None:
        estimate = eye_filter.predict(self._filter, t - self._t, self.size)
        (self.eyes, self.bridge, self._motion), self._t, self.holds_until = estimate, t, NEVER

    def _restart(self, left: complex, right: complex, variance: float) -> None:
        self.eyes, self.bridge, self._motion = eye_filter.start(self._filter, left, right, variance)

    def _correct(self, left: complex, variance: float, right: complex, other: float) -> None:
        estimate = eye_filter.correct(self._filter, left, variance, right, other)
        self.eyes, self.bridge, self._motion = estimate

    def lids_are_still(self, pixels: Pixels, measured: Pixels, t: float) -> bool:
        (left, right), shift = self.eyes, self._motion[0] * (t - self._t)
        return lid_motion(pixels, measured, left, right, shift, self.size) < STILL_LIDS

    def owns(self, pair: PupilPair) -> bool:
        reach = PUPIL_REACH if self._both_in_sight else ANYWHERE_IN_FACE
        return abs(pair.bridge - self.bridge) < reach * self.size

    def confirm(self, head: Head, t: float) -> None:
        """Another verified pair of pupils for a tentative track."""
        self.place(head, t)
        self._pairs += 1
        if self._pairs < CONFIRMING_PAIRS:
            self.state = TrackState.TENTATIVE

    def follow(
        self, pixels: Pixels, sensors: Sensors, pair: PupilPair | None, use_ipd: bool
    ) -> tuple[Eye, Eye] | None:
        """Measure the face in the frame that was predicted. None if it has gone out of sight."""
        t = self._t
        vouched = sharp = False
        self.glowing_pupils = 0
        if pair is not None:
            vouched, sharp = self._measure_pupils(pair)
        if not (vouched and sharp and self._steady and t - self._read_at < VOUCHED_FOR_S):
            self._measure_with_networks(pixels, sensors, use_ipd and not self._in_doubt)
        assert self._readings is not None
        # A bright spot well away from a lid that is plainly shut is a reflection.
        vouched = vouched and (self._steady or not self._beside_shut_lid(pair))
        if vouched:
            self.seen_at = self.sure_at = t
        elif t - self.seen_at > OCCLUDED_AFTER_S:
            self.state = TrackState.OCCLUDED
            return None
        head, readings = self.head, self._readings
        one, other = measure_both(pixels, readings, head, self.eyes, vouched)
        low = not vouched and (_is_low(one) or _is_low(other))
        self.face_change = self._face.measure(pixels, t, self.bridge, head.axis) if low else None
        self.gaze = self._gaze.measure(pixels, readings, head, pair if vouched else None)
        settled = not low and self.seen_at == t and (self._steady or not vouched)
        if one.state is not OPEN and other.state is not OPEN:
            self.glowing_pupils = 0  # They are reflections.
        elif settled and one.state is other.state:
            drifted_at = t + MOST_DRIFT * self.size / (abs(self._motion[0]) + 1e-9)
            self.holds_until = min((t if vouched else self._posed_at) + POSE_EVERY_S, drifted_at)
        return one, other

    def _measure_pupils(self, pair: PupilPair) -> tuple[bool, bool]:
        """Whether both are verified, and whether they place the eyes without help."""
        left, right = pair.left, pair.right
        if self.head.axis.real < 0:  # The camera is upside down.
            left, right = right, left
        self.glowing_pupils = (left.seen and left.glows) + (right.seen and right.glows)
        verified, variance = pair.verified, max(left.variance, right.variance)
        if verified and abs(pair.bridge - self.bridge) > ASTRAY * self.size:
            self._restart(left.position, right.position, variance)
        else:
            self._correct(left.position, left.variance, right.position, right.variance)
        if verified:
            self._eye_seen_at = self._t
        return verified, variance < (SHARP_PUPIL * self.size) ** 2

    def _beside_shut_lid(self, pair: PupilPair | None) -> bool:
        return pair is not None and any(
            reading.shut > 0
            and reading.unreadable < PLAINLY_READABLE
            and min(abs(reading.position - pupil) for pupil in pair.eyes) > PUPIL_AGREES * self.size
            for reading in self._readings or ()
        )

    def _measure_with_networks(self, pixels: Pixels, sensors: Sensors, use_ipd: bool) -> None:
        t, before = self._t, self._readings
        if t - self._posed_at >= (
            POSE_IN_DOUBT_S if self.seen_at < self._read_at else POSE_EVERY_S
        ):
            self._measure_head(pixels, sensors.head_pose)
        places, (velocity, variance) = self.eyes, self._motion
        # The IPD is less exact than the network, so it only aims it.
        if use_ipd and abs(velocity) > MOVING * self.size:
            found = sensors.ipd.measure(pixels, places, variance)
            places = (found.left, found.right) if found else places
        left, right = sensors.eye_state.read_both(pixels, *places, self.head.axis)
        # A lid that has just come down may be a hand, and an eye just lost may have moved.
        lost = left.unreadable > READABLE_UNDER and right.unreadable > READABLE_UNDER
        in_doubt = lost or left.shut > 0 or right.shut > 0
        if self._posed_at < t and (
            (in_doubt and not self._in_doubt) or (lost and self.head.sunglasses < SUNGLASSES_OVER)
        ):
            expected = self.bridge
            self._measure_head(pixels, sensors.head_pose)
            if abs(self.bridge - expected) > OFF_CENTRE * self.size:
                left, right = sensors.eye_state.read_both(pixels, *self.eyes, self.head.axis)
        self._correct(left.position, _variance(left), right.position, _variance(right))
        one, other = left.unreadable, right.unreadable
        better, worse = (one, other) if one < other else (other, one)
        if better < READABLE_UNDER:
            self._eye_seen_at = t
        self._both_in_sight = worse < READABLE_UNDER
        if worse < PLAINLY_READABLE or self.head.score > SURE_OVER:
            self.seen_at = self.sure_at = t
        elif self._both_in_sight or (
            (self.head.score > FACE_OVER or self._eye_seen_at == t)
            and t - self.sure_at < UNSURE_FOR_S
        ):
            self.seen_at = t
        self._steady = before is not None and _alike(before[0], left) and _alike(before[1], right)
        self._readings, self._read_at, self._in_doubt = (left, right), t, in_doubt

    def _measure_head(self, pixels: Pixels, network: HeadPoseNetwork) -> None:
        self._posed_at, bridge, before = self._t, self.bridge, self.head
        head = network.estimate(pixels, bridge, before.axis)
        if astray := abs(head.bridge - bridge) > ASTRAY * self.size:
            head = network.estimate(pixels, head.bridge, head.axis)
            astray = abs(head.bridge - bridge) > ASTRAY * self.size
        # Eyes alone can carry a track, as behind a mask, and a doubtful head does not move them.
        overruled = self._t - self._eye_seen_at < BLINK_S and head.score < BETTER_THAN_EYES
        if head.score < FACE_OVER or (overruled and astray):
            head = Head(*self.eyes, before.axis, yaw=before.yaw, pitch=before.pitch)
        elif astray:
            self._restart(head.left, head.right, head.variance)
        elif not (overruled and abs(head.yaw) < BOTH_SHOW_YAW):
            variance = REPEATED_ERROR * head.variance / logistic(head.score - SURE_OVER)
            self._correct(head.left, variance, head.right, variance)
        axis = before.axis + logistic(head.score - SURE_OVER / 2) * (head.axis - before.axis)
        if overruled and (self._both_in_sight or abs(head.yaw) < BOTH_SHOW_YAW):
            line = (self.eyes[1] - self.eyes[0]) / max(math.cos(math.radians(head.yaw)), 0.5)
            axis = line if 0.7 < abs(line) / self.size < 1.4 else axis
        gain = SUNGLASSES_ON if head.sunglasses > before.sunglasses else SUNGLASSES_OFF
        axis = before.axis + AXIS_GAIN * (axis - before.axis)
        sunglasses = before.sunglasses + gain * (head.sunglasses - before.sunglasses)
        self.head, self.size = replace(head, axis=axis, sunglasses=sunglasses), abs(axis)


def _is_low(eye: Eye) -> bool:
    return eye.odds is not None and eye.odds > LOW_LIDS_OVER


def _variance(reading: EyeReading) -> float:
    if reading.unreadable > READABLE_UNDER:
        return UNMEASURED
    return reading.variance / (1 - reading.unreadable) ** 4


def _alike(before: EyeReading, now: EyeReading) -> bool:
    return now.shut < 0 and abs(now.gap - before.gap) <= STEADY_GAP * before.gap
