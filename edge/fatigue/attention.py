"""Eyes off the road: `distracted`."""

from collections import deque
from dataclasses import dataclass
from math import hypot

from edge.events import AlertKind
from edge.fatigue.alerts import Alerts, Evidence
from edge.fatigue.closure import ClosureRule
from edge.fatigue.posture import HYSTERESIS, Posture
from edge.fatigue.situation import MOMENT_S, SLACK_S, Situation
from edge.fatigue.states import LowLids

DISTRACTED = AlertKind.DISTRACTED
JUNCTION_KMH = 50.0  # faster than this, nobody is looking both ways before pulling out


@dataclass(slots=True)
class Glance:
    since: float
    until: float
    side: int
    """1 or -1 for a look aside, else 0."""
    yaw: float = 0.0
    pitch: float = 0.0
    looking: str = "down"
    """These three describe its peak."""
    turned: str = "eyes"


class AttentionRule:
    def __init__(self, situation: Situation, alerts: Alerts, posture: Posture) -> None:
        self.away = False
        self._situation, self._alerts, self._posture = situation, alerts, posture
        self._glances: deque[Glance] = deque()
        self._away_since: float | None = None
        """Outlasts a sweep past the road."""
        self._in_view_at = self._warned_at = 0.0
        self._was_in_view = False

    def forget(self) -> None:
        """All but the look in progress."""
        if self._away_since is None:
            self._glances.clear()

    def tick(
        self, t: float, in_view: bool, lids_away: bool, low: LowLids | None, closure: ClosureRule
    ) -> None:
        was_away, posture, limits = self.away, self._posture, self._situation.limits
        if in_view:
            self._in_view_at, self.away = t, posture.away or lids_away
        elif self._was_in_view:
            # A face that was lost on its way down or aside has not stayed on the road.
            leaving = posture.moving and abs(posture.head.yaw) > limits.away_yaw_deg / 2
            self.away = was_away or posture.sinking or leaving
        elif t - self._in_view_at > limits.driver_unseen_s and not self._situation.driving:
            self.away = False  # The seat may simply be empty.
        self._was_in_view = in_view
        # A hanging head belongs to the closure alarm.
        self.away = (self.away and not closure.alarming) or closure.overdue is not None
        low = None if closure.alarming else low

        glances = self._glances
        unbroken = was_away and t - glances[-1].until <= limits.max_frame_gap_s + SLACK_S
        back_s = limits.recovered_s if low else MOMENT_S  # Low lids are not back on the road.
        if unbroken:
            glances[-1].until = t
        elif self._away_since is not None and t - glances[-1].until >= back_s:
            self._come_back(t)
        if self.away:
            yaw, pitch = posture.head.yaw, posture.head.pitch
            aside = HYSTERESIS * limits.away_yaw_deg
            if posture.look and not posture.head.away:
                (yaw, pitch), aside = posture.look, HYSTERESIS * limits.gaze_yaw_deg
            side = (yaw > aside) - (yaw < -aside)
            if not unbroken or side * glances[-1].side < 0:
                self._begin_glance(t, side, pitch > -limits.away_down_deg, low)
            self._note_peak(glances[-1], yaw, pitch, side, in_view)
            self._judge(t, closure.overdue)

    def _come_back(self, t: float) -> None:
        self._away_since = None
        if DISTRACTED in self._alerts.live:
            self._alerts.end(t, DISTRACTED)
            # The warning was heeded: the next mirror check must not bring another.
            self._glances.clear()

    def _begin_glance(self, t: float, side: int, level: bool, low: LowLids | None) -> None:
        glances, situation = self._glances, self._situation
        scanning = (
            level
            and glances
            and side * glances[-1].side < 0
            and DISTRACTED not in self._alerts.live
            and not (situation.vehicle.speed_kmh or 0) > JUNCTION_KMH
        )
        if scanning:
            glances.clear()  # Looking left and right is looking at traffic.
        if scanning or self._away_since is None:
            self._away_since = t - min(low.seen_s, low.length_s) if low else t
        while glances and glances[0].until < t - situation.limits.glances_window_s:
            glances.popleft()
        glances.append(Glance(t, t, side))

    def _note_peak(self, glance: Glance, yaw: float, pitch: float, side: int, seen: bool) -> None:
        posture = self._posture
        glance.side = glance.side or side
        if not (seen and posture.ahead):
            glance.turned = "head"
        if not seen:
            glance.looking = "out_of_view"
        elif hypot(yaw, pitch) > hypot(glance.yaw, glance.pitch):
            glance.yaw, glance.pitch = yaw, pitch
            raised = pitch > self._situation.limits.away_down_deg
            glance.looking = "aside" if side or posture.rolled else "up" if raised else "down"

    def _judge(self, t: float, overdue: LowLids | None) -> None:
        limits, alerts, since = self._situation.limits, self._alerts, self._away_since
        assert since is not None
        if DISTRACTED in alerts.live:
            if t - self._warned_at >= limits.escalate_s - SLACK_S:
                alerts.set_level(t, DISTRACTED, 2, self._evidence("not_back", t - since, since))
            return
        oldest = t - limits.glances_window_s
        total_s = sum(g.until - max(g.since, oldest) for g in self._glances if g.until > oldest)
        if overdue is not None:
            since = overdue.since
            evidence = self._evidence("yawn" if overdue.yawned else "low_lids", t - since, since)
        elif t - since >= limits.long_glance_s - SLACK_S:
            evidence = self._evidence("long_glance", t - since, since)
        elif total_s >= limits.glances_s - SLACK_S:
            evidence = self._evidence("many_glances", total_s, oldest)
        else:
            return
        alerts.start(t, DISTRACTED, since, evidence, level=1)
        self._warned_at = t

    def _evidence(self, cause: str, away_s: float, since: float) -> Evidence:
        glances = (glance for glance in self._glances if glance.until >= since)
        peak = max(glances, key=lambda glance: hypot(glance.yaw, glance.pitch))
        return {
            "cause": cause,
            "away_s": round(away_s, 2),
            "yaw": round(peak.yaw, 1),
            "pitch": round(peak.pitch, 1),
            "looking": peak.looking,
            "turned": peak.turned,
        }
