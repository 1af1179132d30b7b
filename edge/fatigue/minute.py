"""What the eyes did, second by second, and the figures of the last minute."""

from collections import deque
from dataclasses import dataclass

from edge.fatigue.blinks import BlinkShape
from edge.fatigue.lids import CLOSED, UNKNOWN, Lids
from edge.fatigue.timing import SLACK_S
from edge.settings.fatigue import FatigueSettings

WINDOW_S = 60
LEAST_SEEN_S = 10.0  # a share of less time than this says nothing

# Sparse frames smear a blink. These shares of the frame period, measured by resampling the
# eyelid traces, bring its shape back to what it would be at their 30 frames a second.
FITTED_FRAME_S = 1 / 30
DURATION_SMEAR, REOPENING_SMEAR = 0.5, 1.2


@dataclass(slots=True)
class Second:
    """Sums over the time between two statuses."""

    elapsed_s: float = 0.0
    seen_s: float = 0.0
    perclos_s: float = 0.0
    droop_s: float = 0.0
    long_closures: int = 0
    blinks: int = 0
    blink_s: float = 0.0
    reopening_s: float = 0.0


class LastMinute:
    def __init__(self, settings: FatigueSettings) -> None:
        self.perclos: float | None = None
        self.coverage: float | None = None
        self.blink_rate: float | None = None
        self._settings = settings
        self._second = Second()
        self._seconds: deque[Second] = deque()
        self._sums = Second()
        self._shut_s = self._uncounted_s = self._hidden_s = 0.0

    def step(self, dt: float, lids: Lids, facing: bool) -> None:
        second = self._second
        second.elapsed_s += dt
        if lids.state is UNKNOWN:
            self._hidden_s += dt
            if self._hidden_s > self._settings.unknown_spell_s + SLACK_S:
                self._shut_s = self._uncounted_s = 0.0
            return
        second.seen_s += dt
        if facing and lids.openness < 1:
            second.droop_s += (1 - lids.openness) * dt
        if lids.state is CLOSED:
            self._hidden_s = 0.0
            self._count_shut(dt, lids.widest)
        else:
            self._shut_s = self._uncounted_s = 0.0

    def add_blink(self, shape: BlinkShape) -> None:
        if shape.shut_s > self._settings.long_closure_s + SLACK_S:
            return  # It is a sign of its own, already counted.
        second = self._second
        second.blinks += 1
        excess_s = shape.frame_s - FITTED_FRAME_S
        second.blink_s += max(shape.duration_s - DURATION_SMEAR * excess_s, FITTED_FRAME_S)
        second.reopening_s += max(shape.reopening_s - REOPENING_SMEAR * excess_s, FITTED_FRAME_S)

    def close_second(self) -> Second:
        """Brings the figures up to date, and hands over the second that has just ended."""
        second, self._second = self._second, Second()
        # A wait between frames takes up as much of the window as it lasted.
        waited = min(max(0, round(second.elapsed_s) - 1), WINDOW_S)
        for _ in range(waited):
            self._slide(Second(elapsed_s=1.0))
            second.elapsed_s = 1.0
        self._slide(second)
        sums = self._sums
        seen_s = sums.seen_s
        self.coverage = _share(seen_s, sums.elapsed_s, 1000) if sums.elapsed_s else None
        if seen_s >= LEAST_SEEN_S - SLACK_S:
            self.perclos = _share(sums.perclos_s, seen_s, 10_000)
            self.blink_rate = round(60 * sums.blinks / seen_s, 1)
        else:
            self.perclos = self.blink_rate = None
        return second

    def _slide(self, new: Second) -> None:
        seconds, sums = self._seconds, self._sums
        old = seconds.popleft() if len(seconds) == WINDOW_S else Second()
        seconds.append(new)
        sums.elapsed_s += new.elapsed_s - old.elapsed_s
        sums.seen_s += new.seen_s - old.seen_s
        sums.perclos_s += new.perclos_s - old.perclos_s
        sums.blinks += new.blinks - old.blinks

    def _count_shut(self, dt: float, widest: float) -> None:
        settings, second = self._settings, self._second
        if self._shut_s <= settings.long_closure_s + SLACK_S < self._shut_s + dt:
            second.long_closures += 1
        self._shut_s += dt
        if widest <= settings.perclos_openness:
            self._uncounted_s += dt
        if self._shut_s >= settings.perclos_blink_s - SLACK_S:
            second.perclos_s += self._uncounted_s
            self._uncounted_s = 0.0


def _share(part: float, whole: float, steps: int) -> float:
    return min(steps, round(steps * part / whole)) / steps
