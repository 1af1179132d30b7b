"""The shape of each blink: a dip of both lids below where they just were, which soon ends.

The frames of a quick blink often miss the shut lid, so a dip need not reach a spell of the filter.
"""

from dataclasses import dataclass
from typing import NamedTuple

from edge.fatigue.baseline import ALIKE
from edge.fatigue.lids import CLOSED, Lids
from edge.fatigue.situation import BLINK_S, MOMENT_S, NEVER
from edge.fatigue.states import LowLids

DEEP = 0.65  # of the level before it; a dip ends when it has risen by this share of its depth
LEAST_DEPTH = 0.2  # an openness: lids that hover about the closed limit are not blinking
BENDS = 2.3  # a blink is deeper than this many of the noise's mean second differences
LEARNT_OVER = 100  # frames of noise; and a tenth as many blinks


class BlinkShape(NamedTuple):
    start: float
    duration_s: float
    shut_s: float
    reopening_s: float
    frame_s: float
    """The time between the frames that it was measured from."""


@dataclass(slots=True)
class Dip:
    since: float
    lowest: float
    lowest_widest: float
    """The wider eye's lowest openness: it stays up in a wink."""
    bottom: tuple[float, float]
    """The time and openness of the last frame near the lowest."""
    shut_s: float = 0.0
    most_shut: float = 0.0
    shape: BlinkShape | None = None
    """Known once the lids have risen, which a misread frame can feign."""


class Blinks:
    def __init__(self) -> None:
        self.usual_odds = 0.0
        """How shut this driver's full blinks look."""
        self._dip: Dip | None = None
        self._level = 0.0
        """The openness outside dips; 0 when there is none to go by."""
        self._bend = self._previous = self._previous_step = 0.0
        self._frames = self._full_blinks = 0
        self._seen_at = NEVER

    def step(self, t: float, dt: float, lids: Lids, low: LowLids | None) -> BlinkShape | None:
        """The blink that ended with this frame, if one did."""
        if lids.odds is None or (low is not None and low.seen_s >= 2 * BLINK_S):
            if lids.odds is not None or t - self._seen_at > MOMENT_S:
                self._dip, self._level = None, 0.0
            return None
        self._seen_at = t
        openness = 0.0 if lids.state is CLOSED else lids.openness
        previous, level = self._previous, self._level
        bend = openness - previous - self._previous_step
        self._previous, self._previous_step = openness, openness - previous if level else 0.0
        if self._dip is None:
            if openness >= ALIKE * level:
                if low is None:
                    self._follow_level(openness, bend, dt)
                return None
            since = t - dt * _overshoot(previous, openness, ALIKE * level)
            self._dip = Dip(since, openness, lids.widest, (t, openness))
        dip = self._dip
        dip.lowest = min(dip.lowest, openness)
        dip.lowest_widest = min(dip.lowest_widest, lids.widest)
        depth = level - dip.lowest
        if openness <= dip.lowest + LEAST_DEPTH * depth:
            dip.bottom = (t, openness)
        if lids.state is CLOSED:
            dip.shut_s, dip.shape = dip.shut_s + dt, None
            dip.most_shut = max(dip.most_shut, lids.odds)
            return None
        if dip.shape is None and openness > (reopened := dip.lowest + DEEP * depth):
            until = t - dt * _overshoot(previous, openness, reopened)
            bottom_t, bottom_openness = dip.bottom
            reopening_s = min((t - bottom_t) / (openness - bottom_openness), BLINK_S)
            dip.shape = BlinkShape(dip.since, until - dip.since, dip.shut_s, reopening_s, dt)
        if dip.shape is not None:
            unsure = low is not None and low.seen_s > MOMENT_S
            return None if unsure else self._end_dip(dip, depth, openness)
        if t - dip.since > BLINK_S * (2 if dip.shut_s else 1):
            # The lids stay low: the driver looked down, perhaps with a blink on the way.
            self._dip, self._level = None, openness
            if dip.shut_s and depth >= LEAST_DEPTH:
                return BlinkShape(dip.since, dip.shut_s, dip.shut_s, dip.shut_s, 0.0)
        return None

    def _follow_level(self, openness: float, bend: float, dt: float) -> None:
        if not self._level:
            self._level = openness
            return
        self._level += (openness - self._level) * dt / (dt + MOMENT_S)
        # A bend far above the noise so far is the lid's own.
        bend = min(abs(bend), BENDS * self._bend + LEAST_DEPTH / 2)
        self._frames = min(self._frames + 1, LEARNT_OVER)
        self._bend += (bend - self._bend) / self._frames

    def _end_dip(self, dip: Dip, depth: float, openness: float) -> BlinkShape | None:
        level, self._dip = self._level, None
        deep = dip.lowest < DEEP * level and dip.lowest_widest < ALIKE * level
        if depth < LEAST_DEPTH or not (dip.shut_s or (deep and depth > BENDS * self._bend)):
            self._level = (level + min(level, openness)) / 2
            return None
        if dip.shut_s:
            self._full_blinks = min(self._full_blinks + 1, LEARNT_OVER // 10)
            self.usual_odds += (dip.most_shut - self.usual_odds) / self._full_blinks
        # A lid that is still rising must not be taken for the next dip.
        self._level = min(level, openness)
        return dip.shape


def _overshoot(before: float, after: float, limit: float) -> float:
    """The share of the step between two frames that lies past the limit."""
    if (after - before) * (after - limit) > 0:
        return min(1.0, (after - limit) / (after - before))
    return 0.5
