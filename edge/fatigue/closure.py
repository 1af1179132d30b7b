"""Shut eyes: `microsleep`, `sleep` and `unresponsive`."""

from dataclasses import dataclass

from edge.fatigue.alerts import CLOSURE_KINDS, Alerts, Evidence
from edge.fatigue.lids import CLOSED, OPEN, Lids
from edge.fatigue.timing import SLACK_S
from edge.observations import HeadPose
from edge.settings.fatigue import FatigueSettings

# Shut time wins back the allowance for misread frames at this rate: one frame in eleven.
FORGIVENESS = 0.1
# A closure right at a limit must be seen to outlast it, if the next frame comes this soon after.
LEEWAY_S = 0.05
# Noise carries shut lids just over the closed limit, so such frames count for less as open.
BARELY_OPEN, BARELY_OPEN_WEIGHT = 1.4, 0.25  # the first is a multiple of the limit


@dataclass(slots=True)
class Closure:
    since: float
    counted_until: float
    upright: HeadPose | None
    """The head when the eyes shut, which a drop is measured from."""
    evident_at: float
    """When shut lids or a hanging head were last in view."""
    shut_s: float = 0.0
    interrupted_s: float = 0.0
    """Shut time that unknown spells have reset, with no open eye seen since."""
    open_s: float = 0.0
    hidden_since: float | None = None
    head_lowered: bool = False


class ClosureRule:
    def __init__(self, settings: FatigueSettings, alerts: Alerts) -> None:
        self.alarming = False
        self._settings = settings
        self._alerts = alerts
        self._limits = (settings.microsleep_s, settings.sleep_s, settings.unresponsive_s)
        self._closure: Closure | None = None

    def step(self, t: float, dt: float, lids: Lids, head: HeadPose | None) -> None:
        closure = self._closure
        if closure is None:
            if lids.state is CLOSED:
                self._closure = Closure(t, t, head, t)
            return
        if head is not None:
            self._follow_head(closure, t, head)
        if lids.state is OPEN:
            self._see_open(closure, t, dt, lids.widest)
        elif lids.state is CLOSED:
            self._see_shut(closure, t, dt, head)
        else:
            self._see_nothing(closure, t, dt)

    def lose_sight(self, t: float, dt: float) -> None:
        """No frame came in the `dt` before `t`."""
        closure = self._closure
        if closure is not None:
            if closure.hidden_since is None:
                closure.hidden_since = t - dt
            self._see_nothing(closure, t, dt)

    def _follow_head(self, closure: Closure, t: float, head: HeadPose) -> None:
        settings = self._settings
        upright = closure.upright = closure.upright or head
        closure.head_lowered = (
            upright.pitch - head.pitch >= settings.nod_pitch_deg
            or upright.height - head.height >= settings.nod_height
        )
        if self._nodded(closure):
            closure.evident_at = t

    def _nodded(self, closure: Closure) -> bool:
        return closure.head_lowered and closure.shut_s >= self._settings.nod_closure_s - SLACK_S

    def _see_open(self, closure: Closure, t: float, dt: float, widest: float) -> None:
        barely = widest < BARELY_OPEN * self._settings.closed_openness
        closure.open_s += BARELY_OPEN_WEIGHT * dt if barely else dt
        if closure.open_s >= self._settings.reopened_s:
            self._end(t)

    def _see_shut(self, closure: Closure, t: float, dt: float, head: HeadPose | None) -> None:
        hidden_s = 0.0 if closure.hidden_since is None else t - closure.hidden_since
        if hidden_s > self._settings.unknown_spell_s + SLACK_S and not self._nodded(closure):
            if not self.alarming:
                self._restart(closure, t, head)
                return
            closure.counted_until = t
        closure.hidden_since = None
        closure.evident_at = t
        closure.open_s = max(0.0, closure.open_s - FORGIVENESS * dt)
        self._count(closure, t)

    def _restart(self, closure: Closure, t: float, head: HeadPose | None) -> None:
        # Glare that comes every second would otherwise hide a sleep of any length.
        if closure.shut_s >= self._settings.nod_closure_s - SLACK_S:
            closure.interrupted_s += closure.shut_s
        self._closure = Closure(t, t, head, t, interrupted_s=closure.interrupted_s)

    def _see_nothing(self, closure: Closure, t: float, dt: float) -> None:
        settings = self._settings
        if closure.hidden_since is None:
            closure.hidden_since = t
            if not closure.open_s:
                # Between a shut frame and a hidden one, the lids count as shut.
                closure.shut_s += min(dt, settings.unknown_spell_s)
                closure.counted_until += min(dt, settings.unknown_spell_s)
        held = self.alarming or self._nodded(closure)
        if t - closure.evident_at > (settings.alarm_hold_s if held else settings.nod_within_s):
            self._end(t)
        elif self._nodded(closure):
            self._count(closure, t)

    def _count(self, closure: Closure, t: float) -> None:
        step_s, closure.counted_until = t - closure.counted_until, t
        closure.shut_s += step_s
        in_all_s = closure.shut_s + closure.interrupted_s
        if not self.alarming and in_all_s >= self._settings.sleep_s - SLACK_S:
            closure.shut_s, closure.since = in_all_s, closure.since - closure.interrupted_s
        wait_s = max(LEEWAY_S - step_s, 0.0)
        for kind, limit in zip(CLOSURE_KINDS, self._limits, strict=True):
            if closure.shut_s >= limit + wait_s - SLACK_S and kind not in self._alerts.live:
                evidence: Evidence = {"closed_s": round(closure.shut_s, 2)}
                if self._nodded(closure):
                    evidence["head"] = "dropped"
                self._alerts.start(t, kind, closure.since, evidence)
                self.alarming = True

    def _end(self, t: float) -> None:
        self._alerts.end(t, *reversed(CLOSURE_KINDS))
        self._closure, self.alarming = None, False
