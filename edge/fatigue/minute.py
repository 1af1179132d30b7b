"""What the eyes did, second by second, and the figures of the last minute."""

from collections import deque
from dataclasses import dataclass

from edge.fatigue.blinks import BlinkShape
from edge.fatigue.lids import CLOSED, Lids
from edge.fatigue.situation import BLINK_S, NEVER, SLACK_S
from edge.fatigue.states import LowLids

WINDOW_S = 60
LEAST_SEEN_S = 10.0  # a share of less time than this says nothing
P80 = 0.2  # PERCLOS counts eyes at least 80% shut
FITTED_FRAME_S = 1 / 30  # of the traces that drowsiness was fitted on


@dataclass(slots=True)
class Second:
    """Sums over the time between two statuses."""

    elapsed_s: float = 0.0
    seen_s: float = 0.0
    perclos_s: float = 0.0
    blinks: int = 0
    yawns: int = 0
    # The rest leave out what laughing, yawning, sneezing and looking about do to the lids.
    calm_s: float = 0.0
    calm_perclos_s: float = 0.0
    droop_s: float = 0.0
    long_closures: int = 0
    calm_blinks: int = 0
    blink_s: float = 0.0
    reopening_s: float = 0.0


class LastMinute:
    def __init__(self) -> None:
        self.perclos: float | None = None
        self.coverage: float | None = None
        self.blink_rate: float | None = None
        self.stirred_at = NEVER
        """When the face last laughed, yawned or looked about. Episodes since then are calm."""
        self.second = Second()
        self._seconds: deque[Second] = deque()
        self._sums = Second()
        self._long_closure_at, self._p80_s = NEVER, 0.0

    def step(self, dt: float, seen: bool, calm: bool, lids: Lids, low: LowLids | None) -> None:
        second = self.second
        second.elapsed_s += dt
        if not seen:
            return
        second.seen_s += dt
        if calm:
            second.calm_s += dt
            if lids.openness < 1:
                second.droop_s += (1 - lids.openness) * dt
        if low is None:
            self._p80_s = 0.0
        elif lids.state is CLOSED:
            self._p80_s += dt * (lids.widest <= P80)
            if low.seen_s > BLINK_S + SLACK_S and low.still:
                self._count_closure(low)

    def _count_closure(self, low: LowLids) -> None:
        second, calm = self.second, low.since > self.stirred_at
        second.perclos_s += self._p80_s
        second.calm_perclos_s += self._p80_s * calm
        self._p80_s = 0.0
        # Closures close together count once, as a fit of sneezes should.
        if calm and low.since > self._long_closure_at + LEAST_SEEN_S:
            self._long_closure_at = low.since
            second.long_closures += 1

    def add_blink(self, shape: BlinkShape) -> None:
        if shape.shut_s > BLINK_S + SLACK_S:
            return  # It is a sign of its own.
        second = self.second
        second.blinks += 1
        if shape.start > self.stirred_at:
            # Sparse frames smear a blink, as resampling the traces shows.
            smear_s = shape.frame_s - FITTED_FRAME_S
            second.calm_blinks += 1
            second.blink_s += max(shape.duration_s - smear_s / 2, FITTED_FRAME_S)
            second.reopening_s += max(shape.reopening_s - smear_s, FITTED_FRAME_S)

    def close_second(self) -> Second:
        """Brings the figures up to date, and hands over the second that has just ended."""
        second, self.second = self.second, Second()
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


def _share(part: float, whole: float, steps: int) -> float:
    return min(steps, round(steps * part / whole)) / steps
