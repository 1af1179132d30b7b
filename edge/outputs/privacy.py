"""What may leave the cab, and what is withheld from the journal as well."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from edge.alert_kinds import ALERT_KINDS, CLOSURE_KINDS
from edge.events import Alert, AlertKind, Blink, Event, FrameEvent, Status, Yawn
from edge.feedback import VehicleState
from edge.observations import Mode
from edge.settings import Settings
from edge.settings.outputs import Sharing

SHARED_RECORDS: dict[Sharing, tuple[str, ...]] = {
    "nothing": (),
    "alerts": ("alert", "unit", "damage"),
    "everything": ("alert", "unit", "damage", "minute", "trip", "curves", "yawn"),
}


def bare(status: Status) -> Status:
    """The status with nothing about the driver that the alerts do not tell."""
    state = status.state if status.state in (*ALERT_KINDS, "standby") else "unknown"
    return Status(status.t, state, None, None, None, None, Mode.NONE, status.source, status.health)


def without_figures(evidence: dict[str, float | str]) -> dict[str, float | str]:
    return {name: value for name, value in evidence.items() if isinstance(value, str)}


class Screen:
    """Stands before the journal, the links and the evidence, and withholds muted alerts if asked.

    Figures, curves and pictures would betray a nap as surely as its alerts, so they go too while
    the vehicle is slow. A withheld alert takes no `seq`, and leaves no gap.
    """

    def __init__(self, settings: Settings, vehicle: Callable[[], VehicleState]) -> None:
        self.in_force: dict[AlertKind, float] = {}
        """The alerts that were let through, and when each was raised."""
        self.mute_below_kmh = settings.fatigue.mute_below_kmh
        self._withhold, self._vehicle = settings.privacy.withhold_muted, vehicle
        self._begun_unseen: set[AlertKind] = set()
        self._slow_at = -math.inf

    def hides(self, t: float) -> bool:
        """Whether the frame at `t` must leave no curve or picture. An alarm that sounds may."""
        if not (self._withhold and self.is_slow(self._vehicle().speed_kmh)):
            return False
        self._slow_at = t
        return self.in_force.keys().isdisjoint(CLOSURE_KINDS)

    def passed(self, event: Event) -> Event | None:
        if isinstance(event, Alert):
            return self._alert(event)
        if isinstance(event, Status) and self._withhold and self.is_slow(event.speed_kmh):
            return event if event.state == "standby" else self._blank(event)
        if isinstance(event, Yawn) and (event.t <= self._slow_at or self.hides(event.t)):
            return None
        return None if isinstance(event, Blink | FrameEvent) else event

    def is_slow(self, speed_kmh: float | None) -> bool:
        return speed_kmh is not None and abs(speed_kmh) < self.mute_below_kmh

    def _alert(self, alert: Alert) -> Alert | None:
        kind, starts = alert.kind, alert.phase == "start"
        if self._withhold and alert.muted and kind not in self.in_force:
            return None
        if starts and not (alert.continued and kind in self.in_force):
            self.in_force[kind] = alert.t
            if self._withhold and alert.continued:
                # The vehicle has moved off during a withheld alert, which starts here for hosts.
                self._begun_unseen.add(kind)
                alert = replace(alert, continued=False)
        if kind in self._begun_unseen:
            since = alert.t - self.in_force[kind]
            duration = alert.duration and round(min(alert.duration, since), 3)
            alert = replace(alert, duration=duration, evidence=without_figures(alert.evidence))
        if not (starts or alert.continued):
            self.in_force.pop(kind, None)
            self._begun_unseen.discard(kind)
        return alert

    def _blank(self, status: Status) -> Status:
        return replace(
            bare(status),
            state=next((kind.value for kind in ALERT_KINDS if kind in self.in_force), "unknown"),
            speed_kmh=status.speed_kmh,
            speed_source=status.speed_source,
            driver_id=status.driver_id,
        )
