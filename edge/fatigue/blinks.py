"""Blinks: brief dips of both lids below where they just were."""

from dataclasses import dataclass
from typing import NamedTuple

from edge.fatigue.lids import CLOSED, UNKNOWN, Lids
from edge.fatigue.timing import SLACK_S
from edge.settings.fatigue import FatigueSettings

LEVEL_FOLLOWS_S = 0.25  # slow beside a blink, quick beside a squint
NOISE_FOLLOWS_S = 5.0
SIGMA_PER_BEND = 0.512  # of Gaussian noise, from second differences, which smooth motion lacks
LEAST_NOISE = 0.03  # a bend far above the noise so far is the lid's own, and is clipped
LEAST_DEPTH = 0.2  # lids that hover about the closed limit are not blinking
BOTTOM_SHARE = 0.25  # of a dip's depth
REOPENED_SHARE = 0.6  # lids creep through the rest
LONGEST_BLINK_S = 1.0
SLOWEST_REOPENING_S = 0.6
NEVER = float("-inf")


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


class BlinkRule:
    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        self._level = 0.0
        """The openness outside dips; 0 when there is none to go by."""
        self._noise = self._noise_s = 0.0
        self._previous = self._previous_step = 0.0
        self._seen_at = NEVER
        self._dip: Dip | None = None

    def step(self, t: float, dt: float, lids: Lids) -> BlinkShape | None:
        """The blink that ended with this frame, if one did."""
        settings, dip, openness = self._settings, self._dip, lids.openness
        if lids.state is UNKNOWN:
            if t - self._seen_at > settings.unknown_spell_s + SLACK_S:
                self._dip, self._level = None, 0.0
            return None
        shut = lids.state is CLOSED
        self._seen_at = t
        previous, self._previous = self._previous, openness
        bend = openness - previous - self._previous_step
        self._previous_step = openness - previous if self._level else 0.0

        if dip is None:
            onset = settings.blink_onset_openness * self._level
            if openness >= onset:
                if not shut:
                    self._follow(openness, bend, dt)
                return None
            since = t - dt * _overshoot(previous, openness, onset)
            dip = self._dip = Dip(since, openness, lids.widest, (t, openness))

        dip.lowest = min(dip.lowest, openness)
        dip.lowest_widest = min(dip.lowest_widest, lids.widest)
        depth = self._level - dip.lowest
        if openness <= dip.lowest + BOTTOM_SHARE * depth:
            dip.bottom = (t, openness)
        if shut:
            dip.shut_s += dt
            if dip.shut_s >= settings.microsleep_s - SLACK_S:
                self._dip, self._level = None, 0.0
            return None
        reopened = dip.lowest + REOPENED_SHARE * depth
        if openness > reopened:
            until = t - dt * _overshoot(previous, openness, reopened)
            return self._reopen(dip, until, t, dt, openness)
        if t - dip.since > (LONGEST_BLINK_S if dip.shut_s else settings.partial_blink_s):
            # The lids stay low: the driver looked down, perhaps with a blink on the way.
            self._dip, self._level = None, openness
            if dip.shut_s and depth >= LEAST_DEPTH:
                return BlinkShape(dip.since, dip.shut_s, dip.shut_s, dip.shut_s, 0.0)
        return None

    def _follow(self, openness: float, bend: float, dt: float) -> None:
        if not self._level:
            self._level = openness
        elif dt:
            self._level += (openness - self._level) * dt / (dt + LEVEL_FOLLOWS_S)
            if self._noise_s < NOISE_FOLLOWS_S:
                self._noise_s += dt
            sigma, most = SIGMA_PER_BEND * abs(bend), 3 * self._noise + LEAST_NOISE
            self._noise += ((sigma if sigma < most else most) - self._noise) * dt / self._noise_s

    def _reopen(
        self, dip: Dip, until: float, t: float, dt: float, openness: float
    ) -> BlinkShape | None:
        settings, level = self._settings, self._level
        depth = level - dip.lowest
        self._dip = None
        deep = (
            dip.lowest < settings.blink_openness * level
            and dip.lowest_widest < settings.blink_onset_openness * level
            and depth > settings.blink_noise_ratio * self._noise
        )
        if depth < LEAST_DEPTH or not (deep or dip.shut_s):
            self._level = (level + min(level, openness)) / 2
            return None
        # A lid that is still rising must not be taken for the next dip.
        self._level = min(level, openness)
        bottom_t, bottom_openness = dip.bottom
        reopening_s = min((t - bottom_t) / (openness - bottom_openness), SLOWEST_REOPENING_S)
        return BlinkShape(dip.since, until - dip.since, dip.shut_s, reopening_s, dt)


def _overshoot(before: float, after: float, limit: float) -> float:
    """The share of the step between two frames that lies past the limit."""
    return (
        min(1.0, (after - limit) / (after - before))
        if (after - before) * (after - limit) > 0
        else 0.5
    )
