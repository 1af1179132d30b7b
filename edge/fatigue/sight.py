"""Saying when the driver cannot be judged: `camera_blocked` and `driver_unseen`."""

from edge.events import AlertKind
from edge.fatigue.alerts import Alerts
from edge.fatigue.timing import SLACK_S
from edge.observations import View
from edge.settings.fatigue import FatigueSettings

BLOCKED, UNSEEN, CLEAR = AlertKind.CAMERA_BLOCKED, AlertKind.DRIVER_UNSEEN, View.CLEAR


class Outage:
    """Times a fault that may come and go. A glimpse only pauses it; a steady view resets it.

    Steady views must not hide a fault that is there most of the time, so arrears are kept too.
    """

    def __init__(self, limit_s: float, recovered_s: float) -> None:
        self.active = False
        self.since = 0.0
        self.faulty_s = 0.0
        self._limit_s = limit_s - SLACK_S
        self._recovered_s = recovered_s - SLACK_S
        self._sound_s = 0.0
        self._arrears_s = 0.0
        self._recurring = False

    @property
    def pending(self) -> bool:
        return self.faulty_s > 0 or self._arrears_s > 0

    def step(self, t: float, dt: float, faulty: bool) -> None:
        if faulty:
            self._worsen(t, dt)
        else:
            self._mend(dt)

    def _worsen(self, t: float, dt: float) -> None:
        if not self.pending:
            self.since = t - dt
        self.faulty_s = min(self.faulty_s + dt, self._limit_s)
        self._arrears_s = min(self._arrears_s + dt, self._limit_s)
        self._sound_s = 0.0
        if self.faulty_s == self._limit_s:
            self.active, self._recurring = True, False
        elif self._arrears_s == self._limit_s and not self.active:
            self.active = self._recurring = True

    def _mend(self, dt: float) -> None:
        self._sound_s += dt
        self._arrears_s = max(self._arrears_s - dt, 0.0)
        self.faulty_s -= dt / 2
        if self._sound_s >= self._recovered_s or self.faulty_s <= 0:
            self.faulty_s = 0.0
            if self.active and not (self._recurring and self._arrears_s):
                self.active, self._arrears_s = False, 0.0


class SightRule:
    def __init__(self, settings: FatigueSettings, alerts: Alerts) -> None:
        self.troubled = False
        """Whether a fault is being timed. If not, frames that show the eyes can be skipped."""
        self._alerts = alerts
        self._recovered_s = settings.recovered_s
        self._blocked = Outage(settings.camera_blocked_s, settings.recovered_s)
        self._unseen = Outage(settings.driver_unseen_s, settings.recovered_s)

    @property
    def lost(self) -> bool:
        """Whether the eyes have been out of sight for more than a moment."""
        return self._unseen.faulty_s >= self._recovered_s

    def step(self, t: float, dt: float, seen: bool, view: View, cause: str) -> None:
        blocked, unseen, alerts = self._blocked, self._unseen, self._alerts
        blocked.step(t, dt, not seen and view is not CLEAR)
        unseen.step(t, dt, not seen)
        self.troubled = unseen.pending or blocked.pending
        if blocked.active:
            # The camera is to blame, so the driver is not.
            alerts.end(t, UNSEEN)
            alerts.start(t, BLOCKED, blocked.since, {"cause": view.value})
            return
        alerts.end(t, BLOCKED)
        if not unseen.active:
            alerts.end(t, UNSEEN)
        elif not seen:
            alerts.start(t, UNSEEN, unseen.since, {"cause": cause})
