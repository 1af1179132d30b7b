"""A head turned from the road: `distracted`."""

from collections import deque

from edge.events import AlertKind
from edge.fatigue.alerts import Alerts, Evidence
from edge.fatigue.quantile import RollingQuantile
from edge.fatigue.timing import SLACK_S
from edge.observations import HeadPose
from edge.settings.fatigue import FatigueSettings

DISTRACTED = AlertKind.DISTRACTED

SAMPLE_EVERY_S = 0.5
AWAY_SAMPLE_EVERY_S = 1.0  # so that a stare is slow to be learnt, but a knocked camera is
FIRST_SAMPLES = 5
NEUTRAL_SAMPLES = 240
HYSTERESIS = 0.85  # a head that is away must come this far inside the limits


class NeutralPose:
    """Where this driver's head points most of the time, as seen from this mounting."""

    def __init__(self) -> None:
        self.known = False
        self.yaw = self.pitch = 0.0
        self.sampled_at = float("-inf")
        self._yaws = RollingQuantile(NEUTRAL_SAMPLES)
        self._pitches = RollingQuantile(NEUTRAL_SAMPLES)

    def learn(self, t: float, head: HeadPose) -> None:
        self.sampled_at = t
        self._yaws.add(head.yaw)
        self._pitches.add(head.pitch)
        self.yaw, self.pitch = self._yaws.at(0.5), self._pitches.at(0.5)
        self.known = len(self._yaws) >= FIRST_SAMPLES


class AttentionRule:
    def __init__(self, settings: FatigueSettings, alerts: Alerts) -> None:
        self.away = False
        self._settings = settings
        self._alerts = alerts
        self._neutral = NeutralPose()
        self._has_moved = False
        self._head: HeadPose | None = None
        self._head_at = 0.0
        self._glances: deque[list[float]] = deque()
        self._looking_away_since: float | None = None
        self._warned_at = 0.0

    def step(self, t: float, head: HeadPose | None, asleep: bool) -> None:
        was_away = self.away
        if asleep:
            # A hanging head belongs to the closure alarm, and is nobody's neutral pose.
            self._head, self.away = None, False
        elif head is not None:
            self._head_at = t
            self._measure(t, head)
        elif was_away and t - self._head_at > self._settings.driver_unseen_s:
            # A face that turned out of view counts as away until `driver_unseen` takes over.
            self._head, self.away = None, False

        if was_away and t - self._glances[-1][1] <= self._settings.max_frame_gap_s + SLACK_S:
            self._glances[-1][1] = t
        elif self.away:
            self._begin_glance(t)
        if self.away:
            self._judge_glance(t)
        elif self._looking_away_since is not None:
            self._judge_return(t)

    def _measure(self, t: float, head: HeadPose) -> None:
        slow = self._alerts.slow
        if not slow and not self._has_moved:
            # Where a parked driver looked says little about where the road is.
            self._has_moved, self._neutral, self.away = True, NeutralPose(), False
        settings, neutral = self._settings, self._neutral
        self._head = head
        if neutral.known:
            limit = HYSTERESIS if self.away else 1.0
            pitch = head.pitch - neutral.pitch
            self.away = (
                abs(head.yaw - neutral.yaw) > limit * settings.away_yaw_deg
                or not -limit * settings.away_down_deg <= pitch <= limit * settings.away_up_deg
            )
            if slow and self._has_moved:
                return
        every_s = AWAY_SAMPLE_EVERY_S if self.away else SAMPLE_EVERY_S
        if t - neutral.sampled_at >= every_s - SLACK_S:
            neutral.learn(t, head)

    def _begin_glance(self, t: float) -> None:
        if self._looking_away_since is not None:
            self._judge_return(t)
        if self._looking_away_since is None:
            self._looking_away_since = t
        glances = self._glances
        while glances and glances[0][1] < t - self._settings.glances_window_s:
            glances.popleft()
        glances.append([t, t])

    def _judge_glance(self, t: float) -> None:
        settings, alerts, since = self._settings, self._alerts, self._looking_away_since
        assert since is not None
        if DISTRACTED in alerts.live:
            if t - self._warned_at >= settings.escalate_s - SLACK_S:
                alerts.raise_level(t, DISTRACTED, 2, self._evidence("not_back", t - since))
            return
        oldest = t - settings.glances_window_s
        total = sum(end - max(start, oldest) for start, end in self._glances if end > oldest)
        if t - since >= settings.long_glance_s - SLACK_S:
            evidence = self._evidence("long_glance", t - since)
        elif total >= settings.glances_s - SLACK_S:
            evidence = self._evidence("many_glances", total)
        else:
            return
        alerts.start(t, DISTRACTED, since, evidence, level=1)
        self._warned_at = t

    def _judge_return(self, t: float) -> None:
        if t - self._glances[-1][1] < self._settings.back_s - SLACK_S:
            return
        self._looking_away_since = None
        if DISTRACTED in self._alerts.live:
            self._alerts.end(t, DISTRACTED)
            # The warning was heeded: the next mirror check must not bring another.
            self._glances.clear()

    def _evidence(self, cause: str, away_s: float) -> Evidence:
        assert self._head is not None
        return {
            "cause": cause,
            "away_s": round(away_s, 2),
            "yaw": round(self._head.yaw - self._neutral.yaw, 1),
            "pitch": round(self._head.pitch - self._neutral.pitch, 1),
        }
