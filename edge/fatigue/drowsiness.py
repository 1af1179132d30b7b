"""PERCLOS, coverage and blink rate over the last minute."""

from collections import deque

from edge.events import Blink
from edge.fatigue.alerts import Alerts
from edge.fatigue.lids import UNKNOWN, Lids
from edge.settings.fatigue import FatigueSettings


class DrowsinessRule:
    def __init__(self, settings: FatigueSettings, alerts: Alerts) -> None:
        self.perclos: float | None = None
        self.drowsiness: float | None = None
        self.coverage: float | None = None
        self.blink_rate: float | None = None
        self._settings = settings
        self._seconds: deque[list[float]] = deque([[0.0] * 4], maxlen=60)
        self._shut_s = 0.0

    def step(self, dt: float, lids: Lids, blink: Blink | None) -> None:
        second = self._seconds[-1]
        second[0] += dt
        if lids.state is UNKNOWN:
            return
        second[1] += dt
        second[3] += blink is not None
        if lids.widest <= self._settings.perclos_openness:
            self._shut_s += dt
        else:
            if self._shut_s >= self._settings.perclos_blink_s:
                second[2] += self._shut_s
            self._shut_s = 0.0

    def judge(self, t: float) -> None:
        total, seen, shut, blinks = map(sum, zip(*self._seconds, strict=True))
        self._seconds.append([0.0] * 4)
        if seen:
            self.coverage = round(seen / total, 3)
            self.perclos = round(shut / seen, 3)
            self.blink_rate = round(60 * blinks / seen, 1)
