"""From the filter's spell of low lids to `microsleep`, `sleep` and `unresponsive`."""

from edge.alert_kinds import CLOSURE_KINDS
from edge.events import AlertKind
from edge.fatigue.alerts import Alerts, Evidence
from edge.fatigue.situation import SLACK_S, Situation
from edge.fatigue.states import LowLids

MICROSLEEP, SLEEP, UNRESPONSIVE = AlertKind.MICROSLEEP, AlertKind.SLEEP, AlertKind.UNRESPONSIVE


class ClosureRule:
    def __init__(self, situation: Situation, alerts: Alerts) -> None:
        self.alarming = False
        self.overdue: LowLids | None = None
        """A spell that must sound something by now, and is not `sleep`. It is a distraction."""
        self._situation, self._alerts = situation, alerts
        self._low: LowLids | None = None

    def step(self, t: float, low: LowLids | None) -> None:
        """For each frame of a spell, and the one after."""
        if low is not self._low:
            self.end(t)
            self._low = low
        limits, alerts = self._situation.limits, self._alerts
        if low is None or (length_s := low.length_s + SLACK_S) < limits.microsleep_s:
            return
        # The filter decides at first. After `sleep_s`, doubt only chooses between two sounds.
        sleeping = length_s >= limits.sleep_s and low.still
        dozing = low.asleep > 0.5 and low.shut_s + SLACK_S >= limits.microsleep_s
        gone = sleeping and length_s >= limits.unresponsive_s
        for kind, due in (MICROSLEEP, sleeping or dozing), (SLEEP, sleeping), (UNRESPONSIVE, gone):
            if due and kind not in alerts.live and (low.denied_at is None or low.dropped):
                alerts.start(t, kind, low.since, self._evidence(low))
                self.alarming = True
        late = (length_s if self.alarming else low.until(t) - low.since + SLACK_S) >= limits.sleep_s
        self.overdue = low if late and SLEEP not in alerts.live else None

    def end(self, t: float) -> None:
        if (low := self._low) is not None and self.alarming:
            self._alerts.end(t, *CLOSURE_KINDS, evidence=self._evidence(low), until=low.until(t))
        self._low, self.overdue, self.alarming = None, None, False

    def _evidence(self, low: LowLids) -> Evidence:
        evidence: Evidence = {"closed_s": round(low.seen_s, 2), "unseen_s": round(low.unseen_s, 2)}
        if low.yawned:
            return {"cause": "yawn", **evidence}
        if low.slumped or low.dropped:
            cause = "head_slumped" if low.slumped else "nod"
            return {"cause": cause, **evidence, "head": "dropped"}
        return {"cause": "eyes_shut", **evidence}
