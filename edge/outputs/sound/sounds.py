"""What the buzzer and the alarm line should be doing at a given time. No pins, no clock."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from edge.alert_kinds import ALERT_KINDS
from edge.events import Alert, AlertKind

ALARM_HZ = 2700  # Where common piezo sounders are loudest.
FAULT_HZ = 700
# Trackers poll their inputs and debounce them.
LINE_HOLD_S = 1.0


@dataclass(frozen=True)
class Pattern:
    """A burst of equal beeps, begun again every `period` seconds while its alert lasts."""

    beeps: int
    on: float
    off: float
    period: float
    hz: int = ALARM_HZ

    @property
    def burst(self) -> float:
        return self.beeps * (self.on + self.off) - self.off

    def at(self, elapsed: float) -> tuple[int | None, float]:
        """The pitch (0 between beeps, None between bursts), and how long that will hold."""
        within = elapsed % self.period
        if within >= self.burst:
            return None, self.period - within
        within %= self.on + self.off
        return (self.hz, self.on - within) if within < self.on else (0, self.on + self.off - within)


CHIRP = Pattern(1, 0.06, 0, math.inf)
# Long, slow and low: nothing like a call to wake up. Rare enough that nobody tapes it over.
FAULT = Pattern(2, 0.7, 0.4, 60, FAULT_HZ)

PATTERNS = {
    AlertKind.UNRESPONSIVE: Pattern(1, 0.95, 0, 1.0),
    AlertKind.SLEEP: Pattern(5, 0.09, 0.035, 0.625),
    AlertKind.MICROSLEEP: Pattern(3, 0.125, 0.125, 0.75),
    AlertKind.DISTRACTED: Pattern(2, 0.08, 0.08, 1.5),
    AlertKind.HARDWARE_FAULT: FAULT,
    AlertKind.CAMERA_BLOCKED: FAULT,
    AlertKind.DROWSY: Pattern(3, 0.2, 0.3, 60),
    AlertKind.DRIVER_UNSEEN: Pattern(2, 0.7, 0.4, 300, FAULT_HZ),
}
# From level 2 on: whose pitch and urgency it takes, and its pattern.
ESCALATED = {
    AlertKind.DISTRACTED: (AlertKind.DISTRACTED, Pattern(4, 0.08, 0.08, 1.0)),
    # The eyes were last seen low, so this driver may be asleep.
    AlertKind.DRIVER_UNSEEN: (AlertKind.MICROSLEEP, PATTERNS[AlertKind.MICROSLEEP]),
}
URGENCY = (*ALERT_KINDS, None)


@dataclass
class _Playing:
    sounds_as: AlertKind | None
    pattern: Pattern
    since: float
    until: float = math.inf
    covered: bool = False
    """A more urgent sound has taken the place of a burst, which is still to be played."""


class Sounds:
    def __init__(self, line_kinds: Collection[AlertKind], now: float) -> None:
        self._playing: dict[AlertKind | None, _Playing] = {
            None: _Playing(None, CHIRP, now, now + CHIRP.burst)
        }
        self.kind: AlertKind | None = None
        """Whose sound `at` last chose; None for the chirp and for silence."""
        self._line_kinds = line_kinds
        self._line_until: dict[AlertKind, tuple[float, float]] = {}  # Earliest and actual end.

    def hear(self, alert: Alert, now: float) -> None:
        kind = alert.kind
        if alert.phase == "end":
            if not alert.continued:  # Else a start follows, and the line must not blink.
                self._end(kind, now)
        elif alert.muted:
            self._playing.pop(kind, None)
            self._line_until.pop(kind, None)
        else:
            sounds_as, pattern = kind, PATTERNS[kind]
            if (alert.level or 1) > 1:
                sounds_as, pattern = ESCALATED.get(kind, (kind, pattern))
            self._playing[kind] = _Playing(sounds_as, pattern, now)
            self._playing.pop(None, None)
            if kind in self._line_kinds:
                self._line_until[kind] = (now + LINE_HOLD_S, math.inf)

    def end_all(self, now: float) -> None:
        for kind in AlertKind:
            self._end(kind, now)

    def at(self, now: float) -> tuple[int, bool, float]:
        """The pitch (0 is silence), the line's level, and the seconds until either may change."""
        line_ends = [until - now for _, until in self._line_until.values() if now < until]
        pitch, hold = self._pitch(now)
        return pitch, bool(line_ends), min([hold, *line_ends])

    def _pitch(self, now: float) -> tuple[int, float]:
        sounding, soonest, self.kind = None, math.inf, None
        for playing in sorted(self._playing.values(), key=lambda p: URGENCY.index(p.sounds_as)):
            kind = playing.sounds_as
            if now >= playing.until:
                continue
            if playing.covered:
                if sounding is not None:
                    continue
                playing.since, playing.covered = now, False
            pitch, hold = playing.pattern.at(now - playing.since)
            if sounding is not None and pitch is not None:
                playing.covered = True
                continue
            soonest = min(soonest, hold, playing.until - now)
            if sounding is None and (pitch is not None or (kind and ALERT_KINDS[kind].urgent)):
                sounding, self.kind = pitch or 0, kind
        return sounding or 0, soonest

    def _end(self, kind: AlertKind, now: float) -> None:
        """However short the alert, its first burst is played out and the line is held."""
        if playing := self._playing.get(kind):
            played_at = now if playing.covered else playing.since + playing.pattern.burst
            playing.until = min(playing.until, max(now, played_at))
        if kind in self._line_until:
            earliest, until = self._line_until[kind]
            self._line_until[kind] = (earliest, min(until, max(now, earliest)))
