"""Where the head and the eyes point, from where this driver's point at the road."""

from math import hypot, inf

from edge.fatigue.baseline import ALIKE, TRUSTED_SAMPLES, Samples
from edge.fatigue.situation import MEMORY_S, NEVER, SLACK_S, Situation
from edge.observations import Gaze, HeadPose

SAMPLE_EVERY_S = 0.5
HYSTERESIS = 0.85  # a look that is away must come this far inside the limits
DROP_DEG, TILT_DEG = 12.0, 20.0  # the first is above the noise of the pose and the bumps of a road
DROP_HEIGHT = 0.5  # in eye distances: about 3 cm
RECENT_S, MOVING_DEG = 0.7, 8.0
# A young neutral gives way to a likelier road this soon, which is under `long_glance_s`.
YOUNG_S, CORRECT_S = 15.0, 2.0

Angles = tuple[float, float, float]
"""Yaw, pitch and roll."""


class Neutral:
    """The median angles while they were not away."""

    def __init__(self) -> None:
        self.known = False
        self.yaw = self.pitch = self.roll = 0.0
        self.wander = 0.0
        """The range of the middle half of the yaws."""
        self.held_s = self.driven_s = 0.0
        """How long it has been learnt, and how much of that was at a known speed."""
        self._sampled_at = NEVER
        self._samples = [Samples(round(MEMORY_S / SAMPLE_EVERY_S)) for _ in "ypr"]

    def learn(self, t: float, dt: float, angles: Angles, driving: bool) -> None:
        self.held_s += dt
        self.driven_s += dt * driving
        if t - self._sampled_at >= SAMPLE_EVERY_S - SLACK_S or not self.known:
            self._sampled_at = t
            for samples, angle in zip(self._samples, angles, strict=True):
                samples.add(angle)
            self.yaw, self.pitch, self.roll = (samples.quantile(0.5) for samples in self._samples)
            self.wander = self._samples[0].quantile(3 / 4) - self._samples[0].quantile(1 / 4)
            self.known = len(self._samples[0]) >= TRUSTED_SAMPLES


class Bearing:
    """The direction of the head or of the gaze when it was last seen, in degrees from neutral."""

    def __init__(self, situation: Situation) -> None:
        self.yaw = self.pitch = self.roll = 0.0
        self.away = False
        self._situation = situation
        self.neutral: Neutral = Neutral()
        self._former, self._former_until = self.neutral, NEVER
        self._elsewhere_s = 0.0

    def tick(
        self, t: float, dt: float, angles: Angles, limits: Angles, learning: bool, wide_eyed: bool
    ) -> None:
        """`limits` are aside, down and up."""
        self.away = self.neutral.known and self._is_away(angles, limits, self.neutral)
        if not self.away:
            self._elsewhere_s = max(self._elsewhere_s - 2 * dt, 0.0)
        elif learning:
            self._reconsider(t, dt, angles, limits, wide_eyed)
        neutral = self.neutral
        if learning and not self.away:
            neutral.learn(t, dt, angles, self._situation.driving)
        self.yaw, self.pitch = angles[0] - neutral.yaw, angles[1] - neutral.pitch
        self.roll = angles[2] - neutral.roll

    def _is_away(self, angles: Angles, limits: Angles, neutral: Neutral) -> bool:
        (aside, down, up), yaw, pitch = limits, angles[0] - neutral.yaw, angles[1] - neutral.pitch
        return hypot(yaw / aside, pitch / (up if pitch > 0 else down)) > HYSTERESIS**self.away

    def _reconsider(
        self, t: float, dt: float, angles: Angles, limits: Angles, wide_eyed: bool
    ) -> None:
        """Neutral is wrong if the camera was knocked, or the trip began looking away."""
        neutral, (yaw, pitch, _), (aside, down, _) = self.neutral, angles, limits
        if t < self._former_until and not self._is_away(angles, limits, self._former):
            self._replace(self._former, min(self._former_until, t + neutral.held_s))
            return
        rise = pitch - neutral.pitch
        # Low lids under a lowered head are reading something, however long it takes.
        self._elsewhere_s += dt * (wide_eyed or rise > -DROP_DEG)
        # The camera is aimed at a face that looks at the road, and a phone is below the road.
        nearer = hypot(neutral.yaw, neutral.pitch) - hypot(yaw, pitch)
        raised = rise > down and nearer > -DROP_DEG
        doubtful = neutral.held_s < 2 * CORRECT_S or abs(neutral.yaw) > aside + DROP_DEG
        if neutral.driven_s < YOUNG_S and (raised or (doubtful and nearer > DROP_DEG)):
            if self._elsewhere_s >= CORRECT_S:
                self._replace(Neutral(), t if raised else t + YOUNG_S)
        elif self._elsewhere_s >= min(2 * (YOUNG_S + neutral.held_s), MEMORY_S):
            self._replace(Neutral(), t + MEMORY_S)

    def _replace(self, neutral: Neutral, former_until: float) -> None:
        self._former, self._former_until, self.neutral = self.neutral, former_until, neutral
        self._elsewhere_s, self.away = 0.0, False


class Posture:
    """The attributes describe the head when it was last in view."""

    def __init__(self, situation: Situation) -> None:
        self.head, self.gaze = Bearing(situation), Bearing(situation)
        """In the second, a head at its limit counts as much as eyes that are turned to theirs."""
        self.look: tuple[float, float] | None = None
        """The yaw and pitch of the head and the eyes together, unless the eyes were not read."""
        self.away = self.moving = self.sinking = self.jumped = False
        self._situation = situation
        self._recent: HeadPose | None = None
        self._last: HeadPose | None = None
        self._has_moved = False

    @property
    def lowered(self) -> bool:
        return self.head.pitch <= -DROP_DEG

    @property
    def rolled(self) -> bool:
        return abs(self.head.roll) >= TILT_DEG

    @property
    def ahead(self) -> bool:
        return max(abs(self.head.yaw), abs(self.head.pitch), abs(self.head.roll)) < DROP_DEG

    def has_dropped(self, upright: HeadPose) -> bool:
        pose = self._last or upright
        return (
            upright.pitch - pose.pitch >= DROP_DEG
            or upright.height - pose.height >= DROP_HEIGHT
            or abs(upright.roll - pose.roll) >= TILT_DEG
        )

    def tick(
        self, t: float, dt: float, pose: HeadPose, eyes: Gaze | None, seeing: bool, openness: float
    ) -> None:
        self._follow_motion(dt, pose)
        situation, limits = self._situation, self._situation.limits
        if not situation.slow and not self._has_moved:
            # Where a parked driver looked says little about where the road is.
            self._has_moved, self.head, self.gaze = True, Bearing(situation), Bearing(situation)
        learning = seeing and not (situation.slow and self._has_moved)
        edges = limits.away_yaw_deg, limits.away_down_deg, limits.away_up_deg
        angles, known = (pose.yaw, pose.pitch, pose.roll), self.head.neutral.known
        self.head.tick(t, dt, angles, edges, learning or not known, openness > ALIKE)
        self.look = None
        if eyes is not None:
            self._follow_gaze(t, dt, pose, eyes, learning, openness)
        else:  # A blink leaves the gaze where it was, but hidden eyes leave it unknown.
            self.gaze.away = self.gaze.away and not seeing
            self.away = self.head.away or self.gaze.away

    def _follow_gaze(
        self, t: float, dt: float, pose: HeadPose, eyes: Gaze, learning: bool, openness: float
    ) -> None:
        limits, head, gaze = self._situation.limits, self.head, self.gaze
        share, wide_eyed = limits.gaze_yaw_deg / limits.away_yaw_deg, openness > ALIKE
        angles = share * pose.yaw + eyes.yaw, share * pose.pitch + eyes.pitch, 0.0
        # Wide lids show that the eyes are level, but only habit shows which way the road lies.
        settled = gaze.neutral.held_s > limits.long_glance_s
        aside = limits.gaze_yaw_deg + gaze.neutral.wander if settled else inf
        # The lids follow the eyes down, so low ones are half of the evidence.
        down = limits.gaze_down_deg * min(max(openness, 1 / 2), 1)
        edges = aside, down, limits.away_up_deg
        gaze.tick(t, dt, angles, edges, learning and wide_eyed, wide_eyed)
        on_the_road = settled and hypot(gaze.yaw, gaze.pitch) < limits.gaze_yaw_deg / 2
        # Somebody who leans back rolls the eyes down to the road.
        leaning_back = head.pitch > abs(head.yaw) and gaze.pitch < share * limits.away_up_deg
        self.away = gaze.away or (head.away and not (on_the_road or leaning_back))
        if gaze.neutral.held_s:
            self.look = gaze.yaw + (1 - share) * head.yaw, gaze.pitch + (1 - share) * head.pitch

    def _follow_motion(self, dt: float, pose: HeadPose) -> None:
        recent = self._recent = self._recent or HeadPose(pose.yaw, pose.pitch, 0.0, pose.height)
        yaw, pitch = pose.yaw - recent.yaw, pose.pitch - recent.pitch
        height = pose.height - recent.height
        self.sinking = pitch < -MOVING_DEG or height < -DROP_HEIGHT / 2
        self.moving = self.sinking or hypot(yaw, pitch) > MOVING_DEG
        last, self._last = self._last or pose, pose
        steps = pose.yaw - last.yaw, pose.pitch - last.pitch, pose.roll - last.roll
        self.jumped = hypot(*steps) > TILT_DEG
        share = dt / (dt + RECENT_S)
        recent.yaw += share * yaw
        recent.pitch += share * pitch
        recent.height += share * height
