"""Runs the filter and every rule on each observation."""

from math import floor
from typing import Literal

from edge.events import AlertKind, Blink, Event, EyeReport, FrameEvent, Status, Yawn
from edge.fatigue.alerts import Alerts
from edge.fatigue.attention import AttentionRule
from edge.fatigue.blinks import Blinks
from edge.fatigue.closure import ClosureRule
from edge.fatigue.drowsiness import DrowsinessRule
from edge.fatigue.lids import CLOSED, OPEN, SURE, UNKNOWN, Lids
from edge.fatigue.minute import LastMinute
from edge.fatigue.posture import Posture
from edge.fatigue.situation import BLINK_S, NEVER, SLACK_S, TICK_S, Situation
from edge.fatigue.states import SleepModel, StateFilter
from edge.fatigue.visibility import VisibilityRule
from edge.feedback import VehicleState
from edge.observations import Eye, Impairment, Observation, View
from edge.settings.fatigue import FatigueSettings

FROZEN, SUNGLASSES, FAULT = View.FROZEN, Impairment.SUNGLASSES, AlertKind.HARDWARE_FAULT
IGNITION_FAULT_S = 3.0  # the last speed outlives the ignition for a moment
NEW_DRIVER_S = 600.0  # of an empty seat; at a standstill, `alarm_hold_s` is enough


def in_standby(vehicle: VehicleState) -> bool:
    """Speed wins over the ignition, whose wire may have come off."""
    return vehicle.ignition is False and not vehicle.moving


class Policy:
    """Turns one source's observations, in order of time, into events.

    With `forget_slow`, no figure keeps a trace of what the driver did while alerts were muted.
    """

    def __init__(
        self, limits: FatigueSettings, forget_slow: bool = False, model: SleepModel | None = None
    ) -> None:
        self.standby = self.alarming = False
        """Whether the vehicle is switched off and still; whether a closure alarm is in force."""
        self._situation, self._model = Situation(limits), model
        self._events: list[Event] = []
        self._alerts = Alerts(self._situation, self._events)
        self._forget_slow, self._forgetting = forget_slow, False
        self.t = 0.0
        self._status_due = self._tick_due = self._ticked_at = self._head_at = NEVER
        self._driver = 0
        self._reports: tuple[EyeReport, ...] = ()
        self._gaze: tuple[float, float] | None = None
        self._fault: str | None = None
        self._plainly_open: tuple[Eye, ...] | None = None
        self._ignition_wrong_s = self._empty_s = self._unlearnt_s = 0.0
        self._begin_trip()

    def set_limits(self, limits: FatigueSettings) -> None:
        """New times and speeds, from the next frame on. Live alerts and what was learnt stay."""
        self._follow(self.t, limits, self._situation.vehicle)

    def observe(self, seen: Observation, vehicle: VehicleState) -> list[Event]:
        """The frame's own event first, then any blink, yawn, alerts and status."""
        t, dt, self.t = seen.t, seen.t - self.t, seen.t
        if self._status_due is NEVER:
            dt, self._status_due = SLACK_S, floor(t + SLACK_S) + 1

        if vehicle is not self._situation.vehicle:
            if in_standby(vehicle) != self.standby:
                self.standby, dt = not self.standby, SLACK_S
                self._end_trip(t)
            self._follow(t, self._situation.limits, vehicle)
        if vehicle.ignition is False or self._ignition_wrong_s:
            wrong = vehicle.ignition is False and not self.standby
            self._ignition_wrong_s = self._ignition_wrong_s + dt if wrong else 0.0
            self._report_fault(t)
        eyes = () if self.standby else self._judge(t, dt, seen)
        frame = FrameEvent(floor(t * 1000 + 0.5) / 1000, seen.index, seen.mode, eyes, self._gaze)
        if t >= self._status_due - SLACK_S:
            self._status_due = floor(t + SLACK_S) + 1
            second = self._minute.close_second()
            if not self._forgetting:
                self.drowsiness.step(t, second, self._minute.perclos is not None)
            self._events.append(self._status(t, seen))
        return [frame, *self._take_events()] if self._events else [frame]

    def hardware_fault(self, t: float, cause: str | None) -> list[Event]:
        """Starts `hardware_fault`, or ends it if there is no cause."""
        self._fault = None if cause is None else self._fault or cause
        self._report_fault(t)
        return self._take_events()

    def finish(self) -> list[Event]:
        """Ends every live alert."""
        t = max([self.t, *(alert.since for alert in self._alerts.live.values())])
        self._end_trip(t)
        self._alerts.end(t, FAULT)
        return self._take_events()

    def _take_events(self) -> list[Event]:
        events, self._events[:] = self._events[:], []
        return events

    def _follow(self, t: float, limits: FatigueSettings, vehicle: VehicleState) -> None:
        self._situation.follow(limits, vehicle)
        self._alerts.unmute(t)
        forgetting = self._forget_slow and self._situation.slow
        if self._forgetting and not forgetting:
            self._attention.forget()
            self._blinks, self._visibility.unblinking_s, self._minute.stirred_at = Blinks(), 0.0, t
        self._forgetting = forgetting

    def _judge(self, t: float, dt: float, seen: Observation) -> tuple[EyeReport, ...]:
        if seen.driver != self._driver:
            self._driver = seen.driver
            self._meet_driver(t)
        lids, visibility = self._lids, self._visibility
        if dt > self._situation.limits.max_frame_gap_s + SLACK_S:
            # The wait is time in which nothing was seen.
            lids.odds, lids.state, self._plainly_open = None, UNKNOWN, None
            visibility.miss_frames(t, dt, self._last_low)
            self._follow_lids(t, dt, Observation(t, seen.index))
            self._empty_s += dt
            dt = SLACK_S
        if seen.view is FROZEN:  # What a frozen picture shows is no longer true.
            seen = Observation(t, seen.index, view=FROZEN)
        ticking, self._unlearnt_s = t >= self._tick_due, self._unlearnt_s + dt
        if seen.eyes == self._plainly_open and not ticking:  # Most frames repeat the one before.
            if not self._forgetting:
                self._minute.step(dt, True, self._calm, lids, None)
            return self._reports
        learnt_s, self._unlearnt_s = self._unlearnt_s * self._calm, 0.0
        self._reports = lids.read(seen.eyes, dt, seen.gap_in_eye_distances, learnt_s)
        if lids.odds is None or lids.odds > -SURE or visibility.troubled or seen.flaw:
            visibility.step(t, dt, lids, self.alarming, seen, self._last_low)
            if visibility.doubt == SUNGLASSES:
                lids.odds, lids.state = None, UNKNOWN  # Whatever looks like an eye is a reflection.
        if ticking:
            self._watch_face(t, seen)
        self._follow_lids(t, dt, seen)
        if ticking:
            self._watch_attention(t, seen)
        settled = lids.state is OPEN and self.states.low is None and not visibility.troubled
        self._plainly_open = seen.eyes if settled else None
        return self._reports

    @property
    def _last_low(self) -> bool:
        return self.states.low is not None and self.states.low.no_blink > 0.5

    def _follow_lids(self, t: float, dt: float, seen: Observation) -> None:
        lids, states, visibility = self._lids, self.states, self._visibility
        if lids.state is CLOSED or states.low is not None:
            states.step(t, dt, seen, lids, self._posture, self._blinks.usual_odds)
            self._closure.step(t, states.low)
            self.alarming = self._closure.alarming
            if lids.state is CLOSED:
                visibility.unblinking_s = 0.0
        if blink := self._blinks.step(t, dt, lids, states.low):
            visibility.unblinking_s = 0.0
            self._events.append(Blink(round(blink.start, 3), round(blink.duration_s, 3)))
        if not self._forgetting:
            judged = lids.state is not UNKNOWN and visibility.doubt is None
            self._minute.step(dt, judged, self._calm, lids, states.low)
            if blink:
                self._minute.add_blink(blink)

    def _watch_face(self, t: float, seen: Observation) -> None:
        """The measurements that do not change with every frame."""
        limits, dt = self._situation.limits, t - self._ticked_at
        if dt > limits.max_frame_gap_s + TICK_S:
            dt = SLACK_S
        self._ticked_at, self._tick_due = t, (floor((t + SLACK_S) / TICK_S) + 1) * TICK_S - SLACK_S
        self._visibility.tick(dt, seen)
        if not seen.eyes:
            stopped = self._situation.vehicle.stopped
            self._empty_s += dt * (NEW_DRIVER_S / limits.alarm_hold_s if stopped else 1)
        elif self._empty_s >= NEW_DRIVER_S:
            self._meet_driver(t)
        else:
            self._empty_s = 0.0
        lids, posture, states, self._gaze = self._lids, self._posture, self.states, None
        if seen.head is not None:
            self._head_at = t
            seeing = not (self.alarming or states.yawning or lids.state is CLOSED)
            openness = 0.0 if lids.odds is None else lids.openness
            gaze = None if lids.state is CLOSED else seen.gaze
            posture.tick(t, dt, seen.head, gaze, seeing, openness)
            states.watch_head(t, dt, lids, posture)
            if look := posture.look:
                self._gaze = round(look[0], 1), round(look[1], 1)
        if seen.mouth is not None or states.gape is not None:
            self._note_yawn(states.watch_mouth(t, dt, seen.mouth, lids, posture))

    def _watch_attention(self, t: float, seen: Observation) -> None:
        posture, states, low = self._posture, self.states, self.states.low
        expressive = states.laughing or states.yawning
        if self._lids.state is UNKNOWN:
            lids_away = posture.rolled
        else:
            shut = low is not None and low.seen_s > BLINK_S and low.denied_at is None
            lids_away = shut or min(eye.looking_down for eye in seen.eyes) > 0.5
        in_view, lids_away = seen.head is not None, lids_away and not expressive
        self._attention.tick(t, in_view, lids_away, low, self._closure)
        # Lids narrowed for a reason, or seen at an angle, say nothing of the baseline or of sleep.
        dozing = low is not None and low.asleep > 0.5
        busy = expressive or posture.lowered or (self._attention.away and not dozing)
        self._calm = not (busy or self._forgetting)
        if busy or (in_view and posture.moving):
            self._minute.stirred_at = t

    def _note_yawn(self, yawn: Yawn | None) -> None:
        if yawn is not None:
            self._events.append(yawn)
            self._minute.second.yawns += not self._forgetting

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
        self.states = StateFilter(self._situation, self._model)
        self._closure = ClosureRule(self._situation, self._alerts)
        self._visibility = VisibilityRule(self._situation, self._alerts)
        self._tick_due, self._gaze, self.alarming = NEVER, None, False
        self._meet_driver(0.0)

    def _meet_driver(self, t: float) -> None:
        situation, alerts = self._situation, self._alerts
        alerts.end(t, AlertKind.DROWSY, AlertKind.DISTRACTED)
        self._lids, self._blinks = Lids(), Blinks()
        self._minute: LastMinute = LastMinute()
        self._posture: Posture = Posture(situation)
        self._attention: AttentionRule = AttentionRule(situation, alerts, self._posture)
        self.drowsiness = DrowsinessRule(situation, alerts)
        self._calm, self._empty_s, self._unlearnt_s = not self._forgetting, 0.0, 0.0
        self._plainly_open = None

    def _end_trip(self, t: float) -> None:
        self._note_yawn(self.states.end_gape())
        self._closure.end(t)
        self._alerts.end(t, *(kind for kind in reversed(self._alerts.live) if kind != FAULT))
        self._begin_trip()

    def _status(self, t: float, seen: Observation) -> Status:
        kind, lost, minute = self._alerts.most_urgent(), self._visibility.lost, self._minute
        watching: Literal["eyes", "head", "nothing"] | None = None
        if self.standby:
            state, picture = "standby", None
        else:
            state = "unknown" if lost else "attentive"
            head_in_view = t - self._head_at < self._situation.limits.recovered_s
            in_sight = not lost or self._lids.state is CLOSED
            watching = "eyes" if in_sight else "head" if head_in_view else "nothing"
            picture = self._visibility.picture if seen.gap_in_eye_distances else None
        return Status(
            t=round(t, 3),
            state=state if kind is None else kind.value,
            perclos=minute.perclos,
            drowsiness=self.drowsiness.drowsiness,
            coverage=minute.coverage,
            blink_rate=minute.blink_rate,
            mode=seen.mode,
            picture=picture,
            watching=watching,
        )
