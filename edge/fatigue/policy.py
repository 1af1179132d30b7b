"""Runs every rule on each observation."""

from math import floor
from typing import Literal

from edge.events import AlertKind, Blink, Event, EyeReport, FrameEvent, Status
from edge.fatigue.alerts import Alerts
from edge.fatigue.attention import AttentionRule
from edge.fatigue.closure import ClosureRule
from edge.fatigue.drowsiness import DrowsinessRule, Signs
from edge.fatigue.expression import Expression
from edge.fatigue.lids import CLOSED, OPEN, UNKNOWN, Lids
from edge.fatigue.minute import LastMinute
from edge.fatigue.posture import Posture
from edge.fatigue.segmenter import Segmenter
from edge.fatigue.timing import NEVER, SLACK_S, TICKS_PER_S
from edge.fatigue.visibility import VisibilityRule
from edge.feedback import VehicleState
from edge.observations import Eye, HeadPose, Impairment, Observation, View
from edge.settings.fatigue import FatigueSettings

FROZEN, SUNGLASSES, FAULT = View.FROZEN, Impairment.SUNGLASSES, AlertKind.HARDWARE_FAULT
FIRST_FRAME_S = 0.001
MOVING_KMH = 5.0  # more than a parked receiver ever reports
IGNITION_FAULT_S = 3.0  # the last speed outlives the ignition for a moment
NEW_DRIVER_STOPPED_S, NEW_DRIVER_S = 30.0, 600.0  # of an empty seat
LOOKING_DOWN, LOW_LIDS, WIDE_EYES = 0.4, 0.6, 0.75  # a probability and two opennesses


def in_standby(vehicle: VehicleState) -> bool:
    """Speed wins over the ignition, whose wire may have come off."""
    return vehicle.ignition is False and not abs(vehicle.speed_kmh or 0.0) >= MOVING_KMH


class Policy:
    """Turns one source's observations, in order of time, into events."""

    def __init__(self, settings: FatigueSettings) -> None:
        self.standby = False
        self._settings = settings
        self._alerts = Alerts(settings.mute_below_kmh)
        self._t: float | None = None
        self._status_due = 0.0
        self._tick_due = self._ticked_at = self._head_at = NEVER
        self._driver = 0
        self._fault: str | None = None
        self._ignition_wrong_s = self._empty_s = 0.0
        self._begin_trip()

    @property
    def signs(self) -> Signs | None:
        """What the latest `drowsiness` was scored from."""
        return self._drowsiness.signs

    @property
    def alarming(self) -> bool:
        return self._closure.alarming

    def set_limits(self, settings: FatigueSettings) -> None:
        self._settings = self._closure._settings = self._attention._settings = settings
        self._closure._limits = (settings.microsleep_s, settings.sleep_s, settings.unresponsive_s)
        self._alerts._mute_below_kmh = settings.mute_below_kmh
        self._alerts.follow(self._t or 0.0, self._alerts.vehicle)

    def quiet_s(self) -> float:
        """The least time from the last frame to one that could start or end an alert."""
        t, settings = self._t, self._settings
        timing = self._segmenter.closure or self._visibility.troubled or self._ignition_wrong_s
        if t is None or timing or self._alerts.live:
            return 0.0
        closure_s = min(settings.microsleep_s, settings.slump_s - 1 / TICKS_PER_S)
        # `drowsy` comes with a status, which is at most a second away, and no fault takes less.
        return min(closure_s, self._attention.quiet_s(t), self._status_due - t) - SLACK_S

    def observe(self, observation: Observation, vehicle: VehicleState) -> list[Event]:
        """The frame's own event first, then any blink, yawn, alerts and status."""
        t, alerts = observation.t, self._alerts
        if self._t is None:
            dt, self._status_due = FIRST_FRAME_S, floor(t + SLACK_S) + 1
        else:
            dt = t - self._t
        self._t = t

        if vehicle is not alerts.vehicle:
            if in_standby(vehicle) != self.standby:
                self.standby, dt = not self.standby, FIRST_FRAME_S
                self._end_trip(t)
            alerts.follow(t, vehicle)
        if vehicle.ignition is False or self._ignition_wrong_s:
            wrong = vehicle.ignition is False and not self.standby
            self._ignition_wrong_s = self._ignition_wrong_s + dt if wrong else 0.0
            self._report_fault(t)
        eyes = () if self.standby else self._judge(t, dt, observation)

        events: list[Event] = [
            FrameEvent(floor(t * 1000 + 0.5) / 1000, observation.index, observation.mode, eyes)
        ]
        if t >= self._status_due - SLACK_S:
            self._status_due = floor(t + SLACK_S) + 1
            second = self._minute.close_second()
            yawns, self._expression.yawns = self._expression.yawns, 0
            self._drowsiness.step(t, second, self._minute.perclos is not None, yawns)
            alerts.events.append(self._status(t, observation))
        if alerts.events:
            events += alerts.take_events()
        return events

    def hardware_fault(self, t: float, cause: str | None) -> list[Event]:
        """Starts `hardware_fault`, or ends it if there is no cause."""
        self._fault = None if cause is None else self._fault or cause
        self._report_fault(t)
        return self._alerts.take_events()

    def finish(self) -> list[Event]:
        """Ends every live alert."""
        alerts = self._alerts
        t = max([self._t or 0.0, *(alert.since for alert in alerts.live.values())])
        self._end_trip(t)
        alerts.end(t, FAULT)
        return alerts.take_events()

    def _judge(self, t: float, dt: float, observation: Observation) -> tuple[EyeReport, ...]:
        if observation.driver != self._driver:
            self._driver = observation.driver
            self._meet_driver(t)
        if dt > self._settings.max_frame_gap_s + SLACK_S:
            # The wait is time in which nothing was seen.
            self._lids.state = UNKNOWN
            self._visibility.miss_frames(t, dt)
            self._follow_lids(t, dt, (), None)
            self._empty_s += dt
            dt = FIRST_FRAME_S

        lids, visibility = self._lids, self._visibility
        eyes, head, view = observation.eyes, observation.head, observation.view
        if view is FROZEN:
            # What a frozen picture shows is no longer true.
            eyes, head = (), None
        reports = lids.read(eyes, dt, observation.gap_in_eye_distances, self._calm)
        if lids.state is UNKNOWN or visibility.troubled:
            visibility.step(t, dt, lids.state is not UNKNOWN, view, eyes)
            if visibility.doubt == SUNGLASSES:
                lids.state = UNKNOWN  # Whatever looks like an eye is a reflection.
        if t >= self._tick_due:
            self._tick(t, observation, eyes, head)
        self._follow_lids(t, dt, eyes, head)
        return reports

    def _follow_lids(
        self, t: float, dt: float, eyes: tuple[Eye, ...], head: HeadPose | None
    ) -> None:
        lids, segmenter, minute = self._lids, self._segmenter, self._minute
        visibility, earlier = self._visibility, segmenter.closure
        blink = segmenter.step(t, dt, lids)
        if earlier is not None or segmenter.closure is not None:
            self._closure.step(t, dt, lids, head, self._posture, _looking_down(eyes))
            if earlier is not None and earlier is not segmenter.closure:
                visibility.unblinking_s = 0.0
                minute.add_closure(earlier)
        if blink is not None:
            visibility.unblinking_s = 0.0
            minute.add_blink(blink)
            self._alerts.events.append(Blink(round(blink.start, 3), round(blink.duration_s, 3)))
        seen = lids.state is not UNKNOWN and visibility.doubt is None
        minute.step(dt, seen, self._calm, lids, segmenter.closure)

    def _tick(
        self, t: float, observation: Observation, eyes: tuple[Eye, ...], head: HeadPose | None
    ) -> None:
        """The rules that need not see every frame."""
        dt = t - self._ticked_at
        if dt > self._settings.max_frame_gap_s + 1 / TICKS_PER_S:
            dt = FIRST_FRAME_S
        self._ticked_at = t
        self._tick_due = (floor((t + SLACK_S) * TICKS_PER_S) + 1) / TICKS_PER_S - SLACK_S
        self._visibility.tick(dt, observation)
        if not eyes:
            self._empty_s += dt * (NEW_DRIVER_S / NEW_DRIVER_STOPPED_S) ** self._alerts.stopped
        elif self._empty_s >= NEW_DRIVER_S:
            self._meet_driver(t)
        else:
            self._empty_s = 0.0
        if head is None and self._head_at == NEVER:
            return  # A trace has no head.

        lids, posture, expression = self._lids, self._posture, self._expression
        expression.tick(t, dt, observation.mouth if eyes else None, eyes, lids, posture)
        expressive = expression.laughing or expression.yawning or expression.rubbing
        unseeing = self._closure.alarming or expression.yawning or lids.state is CLOSED
        is_open, eyes_away = lids.state is OPEN, False
        if head is not None:
            self._head_at = t
            posture.tick(t, dt, head, unseeing, wide_eyed=is_open and lids.openness > WIDE_EYES)
            self._closure.tick(t, dt, lids, head, posture)
            if lids.state is UNKNOWN:
                eyes_away = posture.rolled
            elif lids.openness < LOW_LIDS and not expressive:
                eyes_away = self._closure.doubted or _looking_down(eyes) >= LOOKING_DOWN
        self._attention.tick(t, head is not None, eyes_away, self._closure.alarming)
        # Lids narrowed for a reason, or seen at an angle, say nothing of the baseline or of sleep.
        self._calm = not (expressive or posture.lowered or self._attention.away)
        if not self._calm or (head is not None and posture.moving):
            self._minute.stirred_at = t

    def _report_fault(self, t: float) -> None:
        cause, live = self._fault, self._alerts.live.get(FAULT)
        if cause is None and self._ignition_wrong_s >= IGNITION_FAULT_S:
            cause = "ignition_off_while_moving"
        if live is not None and live.evidence["cause"] != cause:
            self._alerts.end(max(t, live.since), FAULT)
        if cause is not None:
            self._alerts.start(t, FAULT, t, {"cause": cause})

    def _begin_trip(self) -> None:
        # These outlive a change of driver, which must never end an alarm.
        settings, alerts = self._settings, self._alerts
        self._segmenter = Segmenter(settings)
        self._expression = Expression(settings, alerts)
        self._closure = ClosureRule(settings, alerts, self._segmenter, self._expression)
        self._visibility = VisibilityRule(settings, alerts)
        self._tick_due = NEVER
        self._meet_driver(0.0)

    def _meet_driver(self, t: float) -> None:
        settings, alerts = self._settings, self._alerts
        alerts.end(t, AlertKind.DROWSY, AlertKind.DISTRACTED)
        self._expression.meet_driver()
        self._lids = Lids(settings)
        self._posture = Posture(settings, alerts)
        self._attention = AttentionRule(settings, alerts, self._posture)
        self._minute = LastMinute(settings)
        self._drowsiness = DrowsinessRule(settings, alerts)
        self._calm, self._empty_s = True, 0.0

    def _end_trip(self, t: float) -> None:
        self._expression.finish()
        self._closure.end(t)
        self._alerts.end(t, *(kind for kind in reversed(self._alerts.live) if kind != FAULT))
        self._begin_trip()

    def _status(self, t: float, observation: Observation) -> Status:
        kind, lost, minute = self._alerts.most_urgent(), self._visibility.lost, self._minute
        watching: Literal["eyes", "head", "nothing"] | None = None
        if self.standby:
            state, picture = "standby", None
        else:
            state = "unknown" if lost else "attentive"
            head_in_view = t - self._head_at < self._settings.recovered_s
            watching = "eyes" if not lost else "head" if head_in_view else "nothing"
            picture = self._visibility.picture if observation.gap_in_eye_distances else None
        return Status(
            t=round(t, 3),
            state=state if kind is None else kind.value,
            perclos=minute.perclos,
            drowsiness=self._drowsiness.drowsiness,
            coverage=minute.coverage,
            blink_rate=minute.blink_rate,
            mode=observation.mode,
            picture=picture,
            watching=watching,
        )


def _looking_down(eyes: tuple[Eye, ...]) -> float:
    return (eyes[0].looking_down + eyes[1].looking_down) / 2 if eyes else 0.0
