"""Runs every rule on each observation."""

from math import floor

from edge.events import AlertKind, Blink, Event, EyeReport, FrameEvent, Status
from edge.fatigue.alerts import Alerts
from edge.fatigue.attention import AttentionRule
from edge.fatigue.blinks import BlinkRule, BlinkShape
from edge.fatigue.closure import ClosureRule
from edge.fatigue.drowsiness import DrowsinessModel, DrowsinessRule, Signs, shipped_model
from edge.fatigue.lids import UNKNOWN, Lids
from edge.fatigue.minute import LastMinute
from edge.fatigue.sight import CLEAR, SightRule
from edge.fatigue.timing import SLACK_S
from edge.feedback import VehicleState
from edge.observations import Mode, Observation, View
from edge.settings.fatigue import FatigueSettings

FROZEN = View.FROZEN
FIRST_FRAME_S = 0.001


class Judge:
    """Turns one source's observations, in order of time, into events."""

    def __init__(self, settings: FatigueSettings, model: DrowsinessModel | None = None) -> None:
        self._settings = settings
        self._model = model or shipped_model()
        self._alerts = Alerts(settings.mute_below_kmh)
        self._t: float | None = None
        self._status_due = 0.0
        self._driver = 0
        self._standby = False
        self._begin_trip()

    @property
    def signs(self) -> Signs | None:
        """What the latest `drowsiness` was scored from."""
        return self._drowsiness.signs

    def observe(self, observation: Observation, vehicle: VehicleState) -> list[Event]:
        """The frame's own event first, then any blink, alerts and status."""
        t, alerts = observation.t, self._alerts
        if self._t is None:
            dt, self._status_due = FIRST_FRAME_S, floor(t + SLACK_S) + 1
        else:
            dt = t - self._t
        self._t = t

        if (vehicle.ignition is False) != self._standby:
            self._standby = not self._standby
            self._end_trip(t)
            dt = FIRST_FRAME_S
        if vehicle is not alerts.vehicle:
            alerts.follow(t, vehicle)
        eyes = () if self._standby else self._judge(t, dt, observation)

        events: list[Event] = [
            FrameEvent(floor(t * 1000 + 0.5) / 1000, observation.index, observation.mode, eyes)
        ]
        if t >= self._status_due - SLACK_S:
            self._status_due = floor(t + SLACK_S) + 1
            second = self._minute.close_second()
            self._drowsiness.step(t, second, in_sight=self._minute.perclos is not None)
            alerts.events.append(self._status(t, observation.mode))
        if alerts.events:
            events += alerts.take_events()
        return events

    def hardware_fault(self, t: float, cause: str | None) -> list[Event]:
        """Starts `hardware_fault`, or ends it if there is no cause."""
        live = self._alerts.live.get(AlertKind.HARDWARE_FAULT)
        if cause is not None:
            self._alerts.start(t, AlertKind.HARDWARE_FAULT, t, {"cause": cause})
        elif live is not None:
            self._alerts.end(max(t, live.since), AlertKind.HARDWARE_FAULT)
        return self._alerts.take_events()

    def finish(self) -> list[Event]:
        """Ends every live alert."""
        alerts = self._alerts
        t = max([self._t or 0.0, *(alert.since for alert in alerts.live.values())])
        self._end_trip(t)
        alerts.end(t, AlertKind.HARDWARE_FAULT)
        return alerts.take_events()

    def _judge(self, t: float, dt: float, observation: Observation) -> tuple[EyeReport, ...]:
        if observation.driver != self._driver:
            self._driver = observation.driver
            self._alerts.end(t, AlertKind.DROWSY, AlertKind.DISTRACTED)
            self._meet_driver()
        if dt > self._settings.max_frame_gap_s + SLACK_S:
            self._pass_unseen(t, dt)
            dt = FIRST_FRAME_S

        lids, eyes, head, view = self._lids, observation.eyes, observation.head, observation.view
        if view is FROZEN:
            # What a frozen picture shows is no longer true.
            eyes, head = (), None
        # A turned head foreshortens the face, so its gaps teach the baseline nothing.
        facing = not self._attention.away
        reports = lids.read(eyes, dt, observation.gap_in_eye_distances, facing)
        blink = self._blinks.step(t, dt, lids)
        if blink is not None:
            self._report_blink(blink)
        self._closure.step(t, dt, lids, head)
        self._attention.step(t, head, self._closure.alarming)
        seen = lids.state is not UNKNOWN
        if not seen or self._sight.troubled:
            self._sight.step(t, dt, seen, view, "eyes_hidden" if eyes else "no_face")
        self._minute.step(dt, lids, facing)
        return reports

    def _pass_unseen(self, t: float, dt: float) -> None:
        """Judges a wait between two frames as time in which nothing was seen."""
        self._lids.read((), dt, in_eye_distances=True, learn=False)
        self._blinks.step(t, dt, self._lids)
        self._closure.lose_sight(t, dt)
        self._sight.step(t, dt, False, CLEAR, "no_frames")
        self._minute.step(dt, self._lids, facing=False)

    def _report_blink(self, blink: BlinkShape) -> None:
        self._minute.add_blink(blink)
        self._alerts.events.append(Blink(round(blink.start, 3), round(blink.duration_s, 3)))

    def _begin_trip(self) -> None:
        # These two outlive a change of driver, which hiding the face can bring about.
        self._closure = ClosureRule(self._settings, self._alerts)
        self._sight = SightRule(self._settings, self._alerts)
        self._meet_driver()

    def _meet_driver(self) -> None:
        self._lids = Lids(self._settings)
        self._blinks = BlinkRule(self._settings)
        self._attention = AttentionRule(self._settings, self._alerts)
        self._minute = LastMinute(self._settings)
        self._drowsiness = DrowsinessRule(self._settings, self._alerts, self._model)

    def _end_trip(self, t: float) -> None:
        alerts = self._alerts
        alerts.end(t, *(kind for kind in reversed(alerts.live) if kind != AlertKind.HARDWARE_FAULT))
        self._begin_trip()

    def _status(self, t: float, mode: Mode) -> Status:
        kind = self._alerts.most_urgent()
        if kind is not None:
            state = kind.value
        elif self._standby:
            state = "standby"
        else:
            state = "unknown" if self._sight.lost else "attentive"
        minute = self._minute
        return Status(
            t=round(t, 3),
            state=state,
            perclos=minute.perclos,
            drowsiness=self._drowsiness.drowsiness,
            coverage=minute.coverage,
            blink_rate=minute.blink_rate,
            mode=mode,
        )
