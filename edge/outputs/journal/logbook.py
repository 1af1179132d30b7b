"""Turns events into records: alerts, a line a minute, trip summaries and signs of life."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict, replace

from edge.alert_kinds import ALERT_KINDS
from edge.events import Alert, AlertKind, Curves, Event, Health, Status, Summary, Yawn
from edge.outputs.journal.labels import Sender
from edge.outputs.journal.records import (
    UNIT_REPORT_EVERY_S,
    CurvesRecord,
    Minute,
    Record,
    TripEnd,
    TripSummary,
    UnitReport,
    UnitState,
    YawnRecord,
)
from edge.vehicle.readings import Vehicle

MINUTE_S = 59.5  # Statuses fall on frames, a little either side of the second.
# A status that follows a longer wait than this many periods speaks for one period only.
LATE = 2.5
UNWATCHED_STATES = ("unknown", AlertKind.DRIVER_UNSEEN, AlertKind.CAMERA_BLOCKED)


class Logbook:
    def __init__(
        self,
        keep: Callable[[Record], None],
        sender: Sender,
        vehicle: Vehicle,
        is_slow: Callable[[float | None], bool],
        status_s: float = 1.0,
    ) -> None:
        """`status_s` is the time from one status to the next."""
        self._keep, self._sender, self._vehicle = keep, sender, vehicle
        self._is_slow, self._status_s = is_slow, status_s
        self._trip: TripSummary | None = None
        self._counted: dict[str, AlertKind] = {}
        """As what each alert in force was counted. A closure counts once, at its gravest stage."""
        self._t: float | None = None
        self._minute: list[tuple[float, Status]] = []  # Each status, and since when it speaks.
        self._unit: tuple[object, float] = (None, -math.inf)  # What was last said, and when.

    def send(self, event: Event) -> None:
        if isinstance(event, Status):
            self._status(event)
        elif isinstance(event, Alert):
            self._alert(event)
        elif isinstance(event, Curves):
            self._keep(CurvesRecord(**asdict(event), **self._label("curves")))
        elif isinstance(event, Yawn):
            self._trip_at(event.t, self._vehicle.state().driver_id).yawns += 1
            self._keep(YawnRecord(event.t, duration=event.duration, **self._label("yawn")))
        elif isinstance(event, Summary):
            self._end_trip(event.t, "stop")
            self._report_unit(event.t, "failed" if event.error else "stopped", None)

    def _status(self, status: Status) -> None:
        parked = status.state == "standby"
        if parked:
            self._end_trip(status.t, "ignition")
        else:
            trip = self._trip_at(status.t, status.driver_id)
            self._minute.append((trip.start if self._t is None else self._t, status))
            if status.t - self._minute[0][0] >= MINUTE_S:
                self._close_minute(trip)
                self._summarise(trip, status.t, None)  # In case the power goes.
        self._t = status.t
        self._report_unit(status.t, "parked" if parked else "on", status.health)

    def _alert(self, alert: Alert) -> None:
        kind, group, starts = alert.kind, ALERT_KINDS[alert.kind].group, alert.phase == "start"
        # A fault can come while parked.
        trip = (
            self._trip_at(alert.t, alert.driver_id) if starts and group != "fault" else self._trip
        )
        name = group if group == "closure" else kind
        if trip and starts and not alert.muted:
            before = self._counted.get(name)
            self._counted[name] = gravest = next(k for k in ALERT_KINDS if k in (kind, before))
            alerts = Counter(trip.alerts) + Counter([gravest])
            trip.alerts = dict(alerts - Counter([before] if before else []))
        elif not (starts or alert.continued):
            self._counted.pop(name, None)
        self._keep(self._sender.stored(alert, trip.seq if trip else None))

    def _trip_at(self, t: float, driver_id: str | None) -> TripSummary:
        since = max(t - self._status_s, 0.0) if self._t is None else self._t
        if (trip := self._trip) and trip.driver_id != driver_id:
            if trip.driver_id is None and t - trip.start < MINUTE_S:
                trip.driver_id = driver_id  # A card is heard some seconds after the start.
            else:
                self._end_trip(since, "driver")
        if self._trip is None:
            label, self._counted = self._sender.label("trip"), {}
            self._trip = TripSummary(t, start=round(since, 3), driving_s=0.0, **label)
            self._trip.trip, self._trip.driver_id = self._trip.seq, driver_id
        return self._trip

    def _end_trip(self, t: float, ended: TripEnd) -> None:
        if trip := self._trip:
            self._close_minute(trip)
            self._summarise(trip, t, ended)
            self._trip = None

    def _close_minute(self, trip: TripSummary) -> None:
        spans, self._minute = self._minute, []
        if not spans:
            return
        driving = unwatched = 0.0
        for since, status in spans:
            if not self._is_slow(status.speed_kmh):
                driving += (seconds := status.t - since)
                if status.state in UNWATCHED_STATES or status.watching not in (None, "eyes"):
                    unwatched += seconds
                elif seconds > LATE * self._status_s:
                    unwatched += seconds - self._status_s
        statuses = [status for _, status in spans]
        speeds = [status.speed_kmh for status in statuses if status.speed_kmh is not None]
        pictures = Counter(status.picture for status in statuses if status.picture)
        minute = Minute(
            statuses[-1].t,
            start=round(spans[0][0], 3),
            driving_s=round(driving, 1),
            unwatched_s=round(unwatched, 1),
            coverage=next((s.coverage for s in reversed(statuses) if s.coverage is not None), None),
            drowsiness=_highest(*(status.drowsiness for status in statuses)),
            perclos=_highest(*(status.perclos for status in statuses)),
            speed_kmh=round(sum(speeds) / len(speeds), 1) if speeds else None,
            picture=pictures.most_common(1)[0][0] if pictures else None,
            **self._label("minute"),
        )
        trip.driving_s = round(trip.driving_s + minute.driving_s, 1)
        trip.unwatched_s = round(trip.unwatched_s + minute.unwatched_s, 1)
        trip.drowsiness = _highest(trip.drowsiness, minute.drowsiness)
        self._keep(minute)

    def _summarise(self, trip: TripSummary, t: float, ended: TripEnd | None) -> None:
        clocks = {"system_time": self._sender.system_time(), "utc": self._vehicle.state().utc}
        self._keep(replace(trip, t=t, ended=ended, **clocks))

    def _report_unit(self, t: float, state: UnitState, health: Health | None) -> None:
        was, since = self._unit
        if (news := (state, health and health.settings)) != was or t - since >= UNIT_REPORT_EVERY_S:
            self._unit = (news, t)
            label, utc = self._sender.label("unit"), self._vehicle.state().utc
            self._keep(UnitReport(t, state=state, health=health, utc=utc, **label))

    def _label(self, record_type: str) -> dict[str, Any]:
        label = self._sender.label(record_type) | {"utc": self._vehicle.state().utc}
        if self._trip:
            label |= {"trip": self._trip.seq, "driver_id": self._trip.driver_id}
        return label


def _highest(*figures: float | None) -> float | None:
    return max((figure for figure in figures if figure is not None), default=None)
