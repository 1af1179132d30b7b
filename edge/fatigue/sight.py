"""Saying when the driver cannot be judged: `camera_blocked` and `driver_unseen`."""

from edge.events import AlertKind
from edge.fatigue.alerts import Alerts
from edge.fatigue.timing import SLACK_S
from edge.observations import View
from edge.settings.fatigue import FatigueSettings

BLOCKED, UNSEEN, CLEAR = AlertKind.CAMERA_BLOCKED, AlertKind.DRIVER_UNSEEN, View.CLEAR


class Outage:
    """Times a fault that may come and go. A glimpse only pauses it; a steady view resets it."""

    def __init__(self, limit_s: float, recovered_s: float) -> None:
        self.active = False
        self.since = 0.0
        self.faulty_s = 0.0
        self._limit_s = limit_s - SLACK_S
        self._recovered_s = recovered_s - SLACK_S
        self._sound_s = 0.0

    def step(self, t: float, dt: float, faulty: bool) -> None:
        if faulty:
            if not self.faulty_s:
                self.since = t - dt
            self.faulty_s = min(self.faulty_s + dt, self._limit_s)
            self._sound_s = 0.0
            self.active = self.active or self.faulty_s == self._limit_s
            return
        self._sound_s += dt
        self.faulty_s -= dt / 2
        if self._sound_s >= self._recovered_s or self.faulty_s <= 0:
            self.faulty_s, self.active = 0.0, False


class Arrears:
    """Time unseen less time seen: steady views must not hide that most of a drive goes unjudged."""

    def __init__(self, limit_s: float) -> None:
        self.active = False
        self.owed_s = 0.0
        self._limit_s = limit_s - SLACK_S

    def step(self, dt: float, seen: bool) -> None:
        self.owed_s = min(max(self.owed_s + (-dt if seen else dt), 0.0), self._limit_s)
        self.active = self.owed_s > 0 if self.active else self.owed_s == self._limit_s

    def settle(self, share_left: float) -> None:
        self.active, self.owed_s = False, share_left * self._limit_s


class SightRule:
    def __init__(self, settings: FatigueSettings, alerts: Alerts) -> None:
        self.troubled = False
        """Whether a fault is being timed. If not, frames that show the eyes can be skipped."""
        self._alerts = alerts
        self._recovered_s = settings.recovered_s
        self._blocked = Outage(settings.camera_blocked_s, settings.recovered_s)
        self._unseen = Outage(settings.driver_unseen_s, settings.recovered_s)
        self._arrears = Arrears(settings.driver_unseen_s)

    @property
    def lost(self) -> bool:
        """Whether the eyes have been out of sight for more than a moment."""
        return self._unseen.faulty_s >= self._recovered_s

    def step(self, t: float, dt: float, seen: bool, view: View, cause: str) -> None:
        blocked, unseen, arrears, alerts = self._blocked, self._unseen, self._arrears, self._alerts
        blocked.step(t, dt, not seen and view is not CLEAR)
        unseen.step(t, dt, not seen)
        if blocked.active:
            arrears.settle(0)
        elif unseen.active and not arrears.active:
            arrears.settle(0.25)  # A steady view ends one long gap, but not a second soon after.
        else:
            arrears.step(dt, seen)
        self.troubled = unseen.faulty_s > 0 or blocked.faulty_s > 0 or arrears.owed_s > 0
        if blocked.active:
            # The camera is to blame, so the driver is not.
            alerts.end(t, UNSEEN)
            alerts.start(t, BLOCKED, blocked.since, {"cause": view.value})
            return
        alerts.end(t, BLOCKED)
        if not (unseen.active or arrears.active):
            alerts.end(t, UNSEEN)
        elif not seen:
            alerts.start(t, UNSEEN, unseen.since, {"cause": cause})
