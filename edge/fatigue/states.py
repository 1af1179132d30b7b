"""The one filter of the driver's state. Alarms, blinks, yawns and PERCLOS all read it.

With no spell in progress the driver's eyes are open. A spell of low lids is a blink, a sleep or a
look down, and a spell with the mouth open may be a yawn. Each spell has the log odds that it still
lasts. Frames add their evidence to those odds, and time takes from them: fast while the spell is
as young as a blink, and slowly after that. An unreadable frame only lets time pass.
"""

from functools import cache
from math import exp, log, sqrt, tanh
from operator import mul
from typing import NamedTuple

from edge.events import Yawn
from edge.fatigue.lids import OPEN, SURE, UNKNOWN, Lids
from edge.fatigue.posture import DROP_DEG, TILT_DEG, Posture
from edge.fatigue.situation import BLINK_S, MOMENT_S, SLACK_S, TICK_S, Situation
from edge.models.fitted import load_fitted
from edge.observations import HeadPose, Mouth, Observation

ERROR_LASTS_S = 0.13  # frames closer together repeat one error, so each counts for less
ENDINGS_PER_S = 0.05  # of a spell that is a second old; it goes with the inverse square of its age
SIGNS_FADE_S = 1.5
PLAIN = 1.5  # the lids' log odds under which a spell's time counts only in part
BUSY = 1.3  # a mean `face_change` that shaking and shadows do not give a still face

# The gap between the lips, in eye distances. Speech stays under the second.
AJAR, WIDE = 0.2, 0.38
YAWN_S, LONGEST_YAWN_S = 1.0, 10.0
GRIN = 0.75  # a yawn can draw the corners of the mouth back as far as a faint smile does
NARROWED, STARING = 0.7, 1.15  # the openness of eyes in a yawn, and in a shout


class Signs(NamedTuple):
    """What tells a sleep from a look down. All but `age` and `lids` speak against sleep."""

    age: float
    """It counts as far as the lids look shut and no other sign speaks against sleep."""
    busy: float
    """The face changes as only speech or a yawn makes it."""
    lids: float
    face_change: float
    grinning: float
    looking_down: float
    head_down: float
    head_turned: float
    unlike_blinks: float

    @property
    def stirring(self) -> float:
        return self.face_change + self.grinning

    @property
    def activity(self) -> float:
        return self.stirring + self.looking_down + self.head_down


class SleepModel(NamedTuple):
    """Fitted by `tools.fit.states`."""

    weights: list[float]
    bias: float
    still_under: float
    """The `activity` of a still face."""


@cache
def shipped_model() -> SleepModel:
    return SleepModel(**load_fitted("states"))


def probability(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2


def _ramp(x: float) -> float:
    return 0.0 if x < 0 else 1.0 if x > 1 else x


class Spell:
    def __init__(self, since: float) -> None:
        self.since = since
        self.odds = 0.0
        self.length_s = 0.0
        """From its first frame to its latest, less the longer times out of sight."""
        self.seen_s = self.unseen_s = 0.0
        self.hidden_s = 0.0
        """How long it has now been out of sight."""
        self.denied_at: float | None = None
        """The first of the frames against it that have lasted until now."""
        self._between_s = 0.0

    def until(self, t: float) -> float:
        """The filter takes some frames to believe an end, and they are no part of the spell."""
        return t if self.denied_at is None else self.denied_at

    def lasts(self, t: float, dt: float, evidence: float | None) -> bool:
        """Takes one frame's log odds. Only a frame that shows the opposite ends a spell."""
        age = min(max(self.seen_s, TICK_S), 1.0)
        lasting = probability(self.odds) * exp(-ENDINGS_PER_S * max(dt, SLACK_S) / age**2)
        self.odds = log(max(lasting, SLACK_S) / (1 - lasting))
        if evidence is None:
            self.unseen_s += dt
            self.hidden_s += dt
            self._between_s = self._between_s + dt if self.hidden_s < MOMENT_S else 0.0
            return True
        weighed = min(max(evidence, -SURE), SURE) * min(dt, TICK_S) / ERROR_LASTS_S
        self.hidden_s = 0.0
        if evidence <= 0:
            self.odds += weighed
            self._between_s += dt
            self.denied_at = self.until(t)
            return self.odds > 0
        self.odds = max(self.odds, 0.0) + weighed
        self.length_s += (self._between_s + dt) * (t > self.since)
        self.seen_s += dt
        self._between_s, self.denied_at = 0.0, None
        return True


class LowLids(Spell):
    def __init__(self, since: float, upright: HeadPose | None) -> None:
        super().__init__(since)
        self.upright = upright
        """The head when the lids fell, which a drop is measured from."""
        self.signs = Signs._make(0.0 for _ in Signs._fields)
        """Most are means over the spell, in which the latest frames count most."""
        self.asleep = 0.0
        """The probability that this is sleep, and no look down or laugh."""
        self.still = True
        """The face is still, or stirs too little to outweigh the other signs of sleep."""
        self.dropped = self.yawned = self.slumped = False
        """The last is a head that hangs with the lids never seen."""
        self.stirred, self.answered_s = False, 0.0

    @property
    def no_blink(self) -> float:
        """The probability, from its duration alone."""
        return min(self.seen_s / BLINK_S + self.slumped, 1.0) ** 2

    @property
    def shut_s(self) -> float:
        """Its length, as far as the lids look shut."""
        return self.length_s * _ramp(self.signs.lids * SURE / PLAIN)


class Gape(Spell):
    wide_s = grinning_s = 0.0
    wide = False


class StateFilter:
    def __init__(self, situation: Situation, model: SleepModel | None = None) -> None:
        self.low: LowLids | None = None
        self.gape: Gape | None = None
        self.laughing = self._watched_down = False
        self._situation, self._model = situation, model or shipped_model()
        self._hanging_s = self._resting_mouth = self._opening = self._lips_move = 0.0

    @property
    def yawning(self) -> bool:
        gape = self.gape
        return gape is not None and gape.wide_s > 0 and gape.length_s < LONGEST_YAWN_S

    def step(
        self, t: float, dt: float, seen: Observation, lids: Lids, posture: Posture, blink: float
    ) -> None:
        """For each frame with low lids, or in a spell of them. `blink` is a blink's usual odds."""
        low = self.low = self.low or LowLids(t, seen.head)
        limits = self._situation.limits
        odds = None if lids.state is UNKNOWN and low.length_s >= limits.sleep_s else lids.odds
        if not low.lasts(t, dt, odds):
            self.low = None
            return
        # A dip of the head long after the lids were last seen is no nod of theirs.
        if seen.head is not None and (low.dropped or low.hidden_s <= limits.sleep_s):
            low.upright = low.upright or seen.head
            low.dropped = not posture.ahead if low.slumped else posture.has_dropped(low.upright)
        # No yawn keeps the eyes shut through two warnings: that is a sleeper's open mouth.
        brief = t - low.since + SLACK_S < limits.unresponsive_s
        low.yawned = brief and (low.yawned or self.yawning)
        if odds is None:
            self._pass_time(low, t, dt, seen.head is not None, posture)
        else:
            self._weigh(low, dt, self._measure(seen, odds, posture, blink))

    def _measure(
        self, seen: Observation, odds: float, posture: Posture, blink: float
    ) -> tuple[float, ...]:
        """One frame's signs, from `lids` on. Their bounds let none outweigh all the others."""
        left, right = seen.eyes
        if left.odds is None and right.odds is None:
            odds *= 2  # A trace's gap is exact.
        # The head and the look of the lids matter only as far as the lids are unsure.
        unsure = probability(SURE - odds)
        lips = _ramp(self._lips_move / (AJAR / 2)) if seen.mouth else 0.0
        return (
            min(max(odds / SURE, -1.0), 2.0),
            max(seen.face_change or 0.0, 0.0) + lips,
            unsure * self.laughing,
            unsure * 2 * _ramp(2 * (left.looking_down + right.looking_down)),
            unsure * _ramp(-posture.head.pitch / DROP_DEG),
            unsure * _ramp(abs(posture.head.yaw) / TILT_DEG),
            unsure * _ramp((blink - odds) / SURE - 0.5),
        )

    def _weigh(self, low: LowLids, dt: float, frame: tuple[float, ...]) -> None:
        model, share = self._model, _ramp(dt / min(low.length_s + dt or 1.0, SIGNS_FADE_S))
        means = [old + share * (new - old) for old, new in zip(low.signs[2:], frame, strict=True)]
        # A yawn moves the face more slowly than speech does, and a pause in either is no rest.
        busy = _ramp(max(4 * (means[1] * (1 + low.yawned) - BUSY), low.signs.busy - 3 * share))
        unopposed = sqrt(_ramp(means[0])) * _ramp(1 - max(busy, *means[2:]) ** 2)
        age = _ramp((low.length_s - 1) / (BLINK_S - TICK_S)) * unopposed
        low.signs = Signs(age, busy, *means)
        low.asleep = probability(model.bias + sum(map(mul, model.weights, low.signs)))
        # However like a look down it seems, a face that does not stir is asleep in the end.
        too_long = low.length_s + SLACK_S >= self._situation.limits.unresponsive_s
        activity = low.signs.stirring if too_long else low.signs.activity
        low.still = activity < model.still_under or low.asleep > 0.5

    def _pass_time(
        self, low: LowLids, t: float, dt: float, head_in_view: bool, posture: Posture
    ) -> None:
        """Out of sight, a head that dropped keeps the count going, and one that answers ends it."""
        limits = self._situation.limits
        if low.dropped and not (low.yawned and posture.ahead):
            whole_s = t - low.since
            low.length_s = max(low.length_s, low.seen_s + (whole_s - low.seen_s) * low.no_blink)
            low.still = low.still or low.hidden_s > limits.unresponsive_s  # Signs grow old.
        if head_in_view:
            turned = low.stirred or abs(posture.head.yaw) >= TILT_DEG
            low.stirred = turned and low.hidden_s > limits.recovered_s
            back = (low.stirred or low.slumped) and posture.ahead and not low.dropped
            low.answered_s = low.answered_s + dt if back else 0.0
        only_a_blink = low.seen_s < BLINK_S and low.length_s < limits.microsleep_s
        if (
            low.answered_s >= limits.recovered_s
            or (only_a_blink and low.hidden_s > limits.sleep_s)
            or (self._situation.vehicle.stopped and low.hidden_s > limits.alarm_hold_s)
        ):
            self.low = None

    def watch_head(self, t: float, dt: float, lids: Lids, posture: Posture) -> None:
        """With the lids unreadable, a head that sinks or rolls and stays there is slumped."""
        limits = self._situation.limits
        if lids.state is not UNKNOWN or (posture.ahead and not posture.moving):
            self._watched_down = lids.state is OPEN  # Such eyes lead the head down to something.
        down = posture.head.pitch <= -limits.away_down_deg and not self._watched_down
        hanging = lids.state is UNKNOWN and (posture.rolled or down)
        # A pose that leaps about is of hands over a face.
        self._hanging_s = max(self._hanging_s + (dt if hanging else -2 * dt) - posture.jumped, 0.0)
        hung_s, low = self._hanging_s, self.low
        if hung_s >= limits.slump_s - SLACK_S and (low is None or low.length_s < limits.sleep_s):
            low = self.low = low or LowLids(t - hung_s, None)
            low.length_s = low.unseen_s = hung_s
            low.slumped = low.dropped = low.still = True
            low.odds, self._hanging_s = SURE, 0.0

    def watch_mouth(
        self, t: float, dt: float, mouth: Mouth | None, lids: Lids, posture: Posture
    ) -> Yawn | None:
        """The yawn that has just ended, if one has."""
        gape, evidence, opening = self.gape, None, 0.0
        self.laughing = mouth is not None and mouth.smile >= GRIN
        if mouth is not None:
            self._lips_move, self._opening = abs(mouth.opening - self._opening), mouth.opening
            # A dark beard or a printed mask always looks open.
            change = min(mouth.opening - self._resting_mouth, AJAR)
            self._resting_mouth += change * dt / LONGEST_YAWN_S
            opening = mouth.opening - max(self._resting_mouth - AJAR / 2, 0.0)
            evidence = SURE if opening >= AJAR else -SURE
            if gape is None and evidence > 0:
                gape = self.gape = Gape(t)
        if gape is None:
            return None
        if not gape.lasts(t, dt, evidence) or gape.hidden_s > LONGEST_YAWN_S / 2:
            return self.end_gape()
        openness = 1.0 if lids.odds is None else lids.openness
        straining = openness < NARROWED or posture.head.pitch > DROP_DEG / 2
        if mouth is not None:
            gape.wide = opening >= (WIDE * NARROWED if straining else WIDE)
        else:  # A polite yawn goes on behind a hand.
            gape.wide, gape.length_s = gape.wide or openness < NARROWED, t - gape.since
        # The mouth of a lowered face is too foreshortened to measure.
        gape.wide_s += dt * (gape.wide and openness <= STARING and not posture.lowered)
        gape.grinning_s += dt * self.laughing
        return None

    def end_gape(self) -> Yawn | None:
        gape, yawning, self.gape = self.gape, self.yawning, None
        if gape is None or not yawning or gape.wide_s < YAWN_S - SLACK_S:
            return None
        laughed = gape.grinning_s >= gape.length_s / 2
        return None if laughed else Yawn(round(gape.since, 3), round(gape.length_s, 3))
