"""The live alerts: each starts once and ends once, and carries the vehicle's state."""

from dataclasses import dataclass
from typing import Literal

from edge.alert_kinds import ALERT_KINDS, CLOSURE_KINDS
from edge.events import Alert, AlertKind, Event
from edge.fatigue.situation import Situation

Evidence = dict[str, float | str]


@dataclass(slots=True)
class LiveAlert:
    since: float
    """When its cause began, which is what `duration` counts from."""
    evidence: Evidence
    level: int | None
    muted: bool


class Alerts:
    """The rules raise and clear alerts here, and the events that result go into `events`."""

    def __init__(self, situation: Situation, events: list[Event]) -> None:
        self.live: dict[AlertKind, LiveAlert] = {}
        self._situation, self._events = situation, events

    def unmute(self, t: float) -> None:
        """Gaining speed unmutes an alert; losing it mutes nothing live."""
        for kind, alert in self.live.items():
            if alert.muted and not self._too_slow_for(kind):
                self._restart(t, kind, alert.level, muted=False)

    def start(
        self, t: float, kind: AlertKind, since: float, evidence: Evidence, level: int | None = None
    ) -> None:
        if kind not in self.live:
            self.live[kind] = LiveAlert(since, evidence, level, self._is_muted(kind))
            self._emit(t, kind, "start")

    def set_level(self, t: float, kind: AlertKind, level: int | None, evidence: Evidence) -> None:
        alert = self.live[kind]
        if alert.level != level:
            alert.evidence = evidence
            self._restart(t, kind, level, alert.muted)

    def end(
        self,
        t: float,
        *kinds: AlertKind,
        evidence: Evidence | None = None,
        until: float | None = None,
    ) -> None:
        """`until` is when the cause ended, if it took a while to be sure of that."""
        for kind in kinds:
            if kind in self.live:
                self._emit(t, kind, "end", evidence, until=until)
                del self.live[kind]

    def most_urgent(self) -> AlertKind | None:
        return next(filter(self.live.__contains__, ALERT_KINDS), None)

    def _is_muted(self, kind: AlertKind) -> bool:
        # A sleeper's foot comes off the pedal: an alarm that sounds must go on to escalate.
        if kind in CLOSURE_KINDS and any(
            not alert.muted for other, alert in self.live.items() if other in CLOSURE_KINDS
        ):
            return False
        return self._too_slow_for(kind)

    def _too_slow_for(self, kind: AlertKind) -> bool:
        muted, now = ALERT_KINDS[kind].muted, self._situation
        return now.slow and (muted == "slow" or (muted == "stopped" and now.vehicle.stopped))

    def _restart(self, t: float, kind: AlertKind, level: int | None, muted: bool) -> None:
        """A change goes out as an end and a start, which every host already acts on."""
        self._emit(t, kind, "end", continued=True)
        self.live[kind].level, self.live[kind].muted = level, muted
        self._emit(t, kind, "start", continued=True)

    def _emit(
        self,
        t: float,
        kind: AlertKind,
        phase: Literal["start", "end"],
        outcome: Evidence | None = None,
        continued: bool = False,
        until: float | None = None,
    ) -> None:
        alert, vehicle = self.live[kind], self._situation.vehicle
        duration = (t if until is None else until) - alert.since
        self._events.append(
            Alert(
                round(t, 3),
                kind,
                phase,
                duration=round(duration, 3) if phase == "end" else None,
                level=alert.level,
                muted=alert.muted,
                evidence=alert.evidence if phase == "start" else outcome or {},
                speed_kmh=vehicle.speed_kmh,
                utc=vehicle.utc,
                position=vehicle.position,
                continued=continued,
            )
        )
