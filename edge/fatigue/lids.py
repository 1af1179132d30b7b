"""One frame's eyes to their openness, and to the log odds that the lids are shut."""

from math import floor

from edge.events import EyeReport
from edge.fatigue.baseline import ALIKE, LEAST_SHARE, Baseline
from edge.fatigue.situation import BLINK_S
from edge.observations import Eye, EyeState

OPEN, CLOSED, UNKNOWN = EyeState.OPEN, EyeState.CLOSED, EyeState.UNKNOWN

TYPICAL_GAP = 0.10  # in eye distances; half of it is under any real open eye
MAX_OPENNESS = 2.0
CLOSED_OPENNESS = 0.25  # where the gap is all that there is; a look down leaves a third or more
NEUTRAL_OPENNESS, GAP_ODDS = 0.35, 2.0  # what the gap adds to the network's log odds
SURE = 4.0  # log odds: the most that one frame can prove
OPEN_UNDER = -0.9  # open needs evidence as much as closed does
LONE_BLINKS = 2  # after which the eye that took no part is left out


class Lid:
    """One eye's baseline and latest reading."""

    __slots__ = ("baseline", "blinks_missed", "odds", "open_gap", "openness", "weight")

    def __init__(self) -> None:
        self.baseline = Baseline()
        self.open_gap = 0.0
        """What the gap is measured against: the baseline, within what the other eye allows."""
        self.openness = self.odds = self.weight = 0.0
        self.blinks_missed = 0

    def read(self, eye: Eye, in_eye_distances: bool) -> None:
        gap, odds = eye.gap, eye.odds
        if eye.state is UNKNOWN or gap is None:
            self.weight = 0.0
            return
        open_gap = self.open_gap or (TYPICAL_GAP if in_eye_distances else gap)
        # Rounded before any comparison, so that the unit of the gaps cannot tip one.
        openness = min(floor(gap / open_gap * 1000 + 0.5001) / 1000, MAX_OPENNESS) if gap > 0 else 0
        if eye.bright_pupil:
            odds = -SURE
        elif odds is not None:
            odds += GAP_ODDS * max(1 - openness / NEUTRAL_OPENNESS, -1)
        elif eye.state is CLOSED:
            odds, openness = 2 * SURE, 0
        else:
            odds = 2 * SURE * (1 - openness / CLOSED_OPENNESS)
        self.openness, self.odds, self.weight = openness, odds, eye.readability


class Lids:
    """Reads both eyes of one driver. The attributes describe the latest frame."""

    def __init__(self) -> None:
        self.odds: float | None = None
        """That the lids are shut. None if neither can be read."""
        self.state = UNKNOWN
        self.openness = self.widest = 0.0
        """The mean of the eyes that are read, and that of the more open one."""
        self._left, self._right = Lid(), Lid()
        self._idle: Lid | None = None
        """The eye that has stayed open while the other is shut."""
        self._lone_s = self._open_s = 0.0

    def read(
        self, eyes: tuple[Eye, ...], dt: float, in_eye_distances: bool, learnt_s: float = 0.0
    ) -> tuple[EyeReport, ...]:
        """`learnt_s` is how much time this frame stands for in the baseline."""
        self.odds, self.state = None, UNKNOWN
        if not eyes:
            return ()
        left, right = one, other = self._left, self._right
        left.read(eyes[0], in_eye_distances)
        right.read(eyes[1], in_eye_distances)
        if not (left.weight and right.weight):
            # An eye that comes and goes behind a hand is not blinking alone.
            self._idle, self._open_s = None, 0.0
        elif self._lone_s or left.odds > 0 or right.odds > 0:
            self._compare_eyes(dt)
        else:
            self._open_s += dt
        if not left.weight or left.blinks_missed >= LONE_BLINKS:
            one = right
        if not right.weight or right.blinks_missed >= LONE_BLINKS:
            other = left
        apart = one is not left or other is not right
        if one.weight and one.blinks_missed < LONE_BLINKS:
            # One open eye is awake. But pictures mislead, so there each must be sure of a wink.
            opener = min(one.odds * min(one.weight, 1), other.odds * min(other.weight, 1))
            exact = eyes[0].odds is None is eyes[1].odds
            only_gaps = exact and CLOSED not in (eyes[0].state, eyes[1].state)
            wink = opener <= -SURE and max(one.odds, other.odds) >= SURE
            if wink or (only_gaps and abs(one.odds - other.odds) >= SURE):
                odds, apart = opener, True
            else:
                share = one.weight / (one.weight + other.weight)
                odds = share * one.odds + (1 - share) * other.odds
            self.odds, self.state = odds, _state(odds, exact)
            self.openness = (one.openness + other.openness) / 2
            self.widest = max(one.openness, other.openness)
        return (
            self._report(eyes[0], left, apart, learnt_s, in_eye_distances),
            self._report(eyes[1], right, apart, learnt_s, in_eye_distances),
        )

    def _report(
        self, eye: Eye, lid: Lid, apart: bool, learnt_s: float, in_eye_distances: bool
    ) -> EyeReport:
        x, y, gap = eye.x, eye.y, eye.gap
        if x is not None and y is not None:
            # `floor` is several times quicker than `round`.
            x, y = floor(x * 100 + 0.5) / 100, floor(y * 100 + 0.5) / 100
        if not lid.weight or gap is None:
            return EyeReport(x, y, UNKNOWN, None)
        state = _state(lid.odds, True) if eye.odds is None else self.state
        if apart and eye.odds is not None:
            state = _state(lid.odds, False)
        narrowest = TYPICAL_GAP / 2 * in_eye_distances
        # One wild first frame must not make every later one look shut for good.
        unproven = not lid.baseline.settled and eye.state is OPEN and gap > narrowest
        if (lid.odds < 0 or unproven) and learnt_s and lid.baseline.learn(gap, learnt_s):
            wider = max(self._left.baseline.gap, self._right.baseline.gap)
            for each in (self._left, self._right):
                # An eye that never opens must not pass for a small open one.
                each.open_gap = max(each.baseline.gap or wider, LEAST_SHARE * wider, narrowest)
        return EyeReport(x, y, state, None if state is UNKNOWN else float(lid.openness))

    def _compare_eyes(self, dt: float) -> None:
        """Leaves out an eye that misses the other's blinks: a prosthesis, a palsy, a reflection."""
        opener, shutter = sorted((self._left, self._right), key=lambda lid: lid.odds)
        if shutter.odds > 0:
            shutter.blinks_missed = -LONE_BLINKS
            if opener.odds > 0:
                opener.blinks_missed = -LONE_BLINKS
            if not self._lone_s:
                self._idle = opener if self._open_s >= BLINK_S else None
            if opener is not self._idle or opener.openness < ALIKE:
                self._idle = None
            self._lone_s, self._open_s = self._lone_s + dt, 0.0
        else:
            if self._idle is not None and self._lone_s <= BLINK_S:
                self._idle.blinks_missed += 1
            self._lone_s = 0.0


def _state(odds: float, exact: bool) -> EyeState:
    """A trace's gap is exact, so it leaves no doubt between open and closed."""
    return CLOSED if odds > 0 else OPEN if exact or odds < OPEN_UNDER else UNKNOWN
