"""Blinks: brief dips of both lids below where they just were."""

from dataclasses import dataclass

from edge.events import Blink
from edge.fatigue.lids import CLOSED, UNKNOWN, Lids
from edge.settings.fatigue import FatigueSettings

LEVEL_FOLLOWS_S = 0.25  # slow beside a blink, quick beside a squint
NOISE_FOLLOWS_S = 5.0
SIGMA_PER_STEP = 0.886  # of Gaussian noise, from the mean step between two samples
REOPENED_SHARE = 0.6  # of a dip's depth; lids creep through the rest
LONGEST_BLINK_S = 1.0


@dataclass(slots=True)
class Dip:
    since: float
    lowest: float
    lowest_widest: float
    """The wider eye's lowest openness: it stays up in a wink."""
    shut_s: float = 0.0
    shut_until: float = 0.0


class BlinkRule:
    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        self._level = 0.0
        self._noise = 0.0
        self._noise_s = 0.0
        self._previous = 0.0
        self._seen_at = float("-inf")
        self._dip: Dip | None = None

    def step(self, t: float, dt: float, lids: Lids) -> Blink | None:
        """The blink that ended with this frame, if one did."""
        settings, dip, openness = self._settings, self._dip, lids.openness
        if lids.state is UNKNOWN:
            if t - self._seen_at > settings.unknown_spell_s:
                self._dip, self._level = None, 0.0
            return None
        self._seen_at = t
        shut = lids.state is CLOSED
        if dip is None:
            if self._level and (shut or openness < settings.blink_onset_openness * self._level):
                dip = self._dip = Dip(t - dt / 2, openness, lids.widest)
            else:
                if not shut:
                    self._follow(openness, dt)
                return None
        dip.lowest = min(dip.lowest, openness)
        dip.lowest_widest = min(dip.lowest_widest, lids.widest)
        if shut:
            dip.shut_s += dt
            dip.shut_until = t + dt / 2
            if dip.shut_s > settings.long_closure_s:
                self._dip, self._level = None, 0.0
            return None
        if openness > dip.lowest + REOPENED_SHARE * (self._level - dip.lowest):
            return self._end(dip, t - dt / 2, openness)
        if t - dip.since > (LONGEST_BLINK_S if dip.shut_s else settings.partial_blink_s):
            # The lids stay low: the driver looked down, perhaps with a blink on the way.
            blink = self._end(dip, dip.shut_until, openness)
            self._level = openness
            return blink
        return None

    def finish(self) -> Blink | None:
        """The blink that the end of the source cut short, if the eyes had shut."""
        dip = self._dip
        return None if dip is None else self._end(dip, dip.shut_until, 0.0)

    def _follow(self, openness: float, dt: float) -> None:
        if self._level:
            self._level += (openness - self._level) * dt / (dt + LEVEL_FOLLOWS_S)
            if self._noise_s < NOISE_FOLLOWS_S:
                self._noise_s += dt
            step = SIGMA_PER_STEP * abs(openness - self._previous)
            self._noise += (step - self._noise) * dt / (dt + self._noise_s or 1.0)
        else:
            self._level = openness
        self._previous = openness

    def _end(self, dip: Dip, until: float, openness: float) -> Blink | None:
        settings, level = self._settings, self._level
        is_blink = dip.shut_s > 0 or (
            dip.lowest < settings.blink_openness * level
            and dip.lowest_widest < settings.blink_onset_openness * level
            and level - dip.lowest > settings.blink_noise_ratio * self._noise
        )
        self._dip = None
        if not is_blink:
            self._follow(openness, max(0.0, until - dip.since))
            return None
        # A lid that is still rising must not be taken for the next dip.
        self._level, self._previous = min(level, openness), openness
        if until <= dip.since:
            return None
        return Blink(round(dip.since, 3), round(until - dip.since, 3))
