"""Sums over trips: for a driver, a vehicle or the fleet. A trip leaves only this in memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from edge.office.history import wording
from edge.office.history.episodes import YAWN
from edge.office.history.period import QUARTER_S, Period
from edge.office.history.spans import total
from edge.office.history.trips import Trip
from edge.office.history.verdict import RECORD_INCOMPLETE, Finding, findings

ALARM_GROUPS = ("sleep", "drowsy", "distracted", YAWN, "other")
GRAVITIES = ("drowsy", "microsleep stage", "sleep stage", "unresponsive stage")
MOST_SILENT = 0.1
"""Of the time driven. With more silence than this, the share that was watched is not known."""
ENOUGH_S = 3600.0
"""A rate over less driving than this is mostly chance."""


@dataclass(slots=True)
class Totals:
    trips: int = 0
    driving_s: float = 0.0
    unseen_s: float = 0.0
    unrecorded_s: float = 0.0
    silent_s: float = 0.0
    """Time in which a unit sent nothing, although it had not parked. It may have been driven."""
    longest_unwatched_s: float = 0.0
    faulty_trips: int = 0
    """Those that were not watched for a while, or in which the unit had a fault."""
    counts: Counter[str] = field(default_factory=Counter)
    """Episodes by their group, closures by their stage too, and `yawns`."""
    rated: Counter[str] = field(default_factory=Counter)
    """The alarms that fell in recorded time, by group. Only they belong in a rate."""
    by_hour: np.ndarray = field(default_factory=lambda: np.zeros((3, 24)))
    """For each hour of the day: seconds driven, sleep alarms and other alarms."""

    @property
    def alarms(self) -> int:
        return sum(self.counts[group] for group in ALARM_GROUPS)

    @property
    def rate(self) -> float | None:
        return self.rated.total() * 3600 / self.driving_s if self.driving_s else None

    @property
    def enough(self) -> bool:
        return self.driving_s >= ENOUGH_S

    @property
    def watched(self) -> float | None:
        if not self.driving_s or self.silent_s > MOST_SILENT * self.driving_s:
            return None
        possible_s = self.driving_s + self.unrecorded_s + self.silent_s
        return max(self.driving_s - self.unseen_s, 0) / possible_s

    @property
    def gravity(self) -> int:
        """From 1 for drowsy to 4 for unresponsive, or 0 if there was no sign of fatigue."""
        return max((n for n, name in enumerate(GRAVITIES, 1) if self.counts[name]), default=0)

    def add(self, other: "Totals") -> None:
        self.trips += other.trips
        self.driving_s += other.driving_s
        self.unseen_s += other.unseen_s
        self.unrecorded_s += other.unrecorded_s
        self.silent_s += other.silent_s
        self.longest_unwatched_s = max(self.longest_unwatched_s, other.longest_unwatched_s)
        self.faulty_trips += other.faulty_trips
        self.counts.update(other.counts)
        self.rated.update(other.rated)
        self.by_hour += other.by_hour


class WorstSleep(NamedTuple):
    weight: float
    when: datetime | None
    lasted: str
    number: int
    """Its place among the trip's episodes, from 1."""


@dataclass(slots=True)
class TripRow:
    unit: str
    driver: str
    start: datetime | None
    end: datetime | None
    source: str | None
    headline: Finding
    page: str
    totals: Totals
    counted: bool = True
    """False for a replay among live trips."""
    worst_sleep: WorstSleep | None = None

    @classmethod
    def of(cls, trip: Trip, period: Period, any_live: bool, named: Counter[object]) -> "TripRow":
        """`named` counts the unit's trips so far, so that each gets a page of its own."""

        def local(t: float) -> datetime | None:
            return None if trip.epoch is None else period.local(trip.epoch + t)

        start, end = map(local, trip.span)
        # A trip keeps its link while later records move its start, or name its driver.
        label = trip.unit[:40] + (f" {start:%Y-%m-%d}" if start else "")
        named[key := (label, trip.runs[0].boot)] += 1
        identity = trip.unit, key, named[key]
        found, totals = findings(trip), _trip_totals(trip, period)
        # A dated record that stops short may be a trip under way, so its unit is judged instead.
        least = RECORD_INCOMPLETE + (trip.clock_epoch is None)
        totals.faulty_trips = any(f.tone == "fault" and f.rank < least for f in found)
        sleeps = [
            WorstSleep(episode.weight, local(episode.raised), wording.lasted(episode), number)
            for number, episode in enumerate(trip.episodes, 1)
            if episode.is_alarm and episode.is_closure
        ]
        return cls(
            *(trip.unit, trip.driver, start, end, trip.source),
            headline=found[0],
            page=wording.file_name("trip", label, identity),
            totals=totals,
            counted=trip.source in ("camera", None) or not any_live,
            worst_sleep=max(sleeps, key=lambda sleep: sleep.weight, default=None),
        )

    @property
    def sleep_weight(self) -> float:
        return self.worst_sleep.weight if self.worst_sleep and self.counted else 0.0


def _trip_totals(trip: Trip, period: Period) -> Totals:
    unseen_s = trip.unseen_s if len(trip.slices) else 0.0
    totals = Totals(int(not trip.parked), trip.driving_s, unseen_s, total(trip.unrecorded))
    totals.longest_unwatched_s = trip.longest_unwatched_s
    totals.counts.update(map(wording.group_of, trip.episodes))
    totals.counts.update(f"{e.kind} stage" for e in trip.alarms if e.is_closure)
    totals.counts["yawns"] = len(trip.yawns)
    totals.rated.update(wording.group_of(e) for e in trip.alarms if trip.on_record(e.raised))
    if trip.epoch is not None:
        middles = trip.epoch + (trip.slices["start"] + trip.slices["end"]) / 2
        quarters, which = np.unique((middles // QUARTER_S).astype(int), return_inverse=True)
        hours = np.array([period.hour(quarter) for quarter in quarters.tolist()], int)
        totals.by_hour[0] = np.bincount(hours[which], trip.slices["driving_s"], 24)
        for alarm in trip.alarms:
            hour = period.hour(int((trip.epoch + alarm.raised) // QUARTER_S))
            totals.by_hour[1 if alarm.is_closure else 2, hour] += 1
    return totals


def sum_totals(parts: Iterable[Totals]) -> Totals:
    totals = Totals()
    for part in parts:
        totals.add(part)
    return totals


def ranking(sums: dict[str, Totals]) -> list[tuple[str, Totals]]:
    """By the most serious kind of alarm, and then by alarms an hour.

    Within a kind, those with too little driving for a rate come last. The unnamed are last of all.
    """

    def order(item: tuple[str, Totals]) -> tuple[object, ...]:
        name, totals = item
        rate = (not totals.enough, -round(totals.rate or 0, 9))
        return not name, -totals.gravity, rate, -totals.counts["sleep"], -totals.alarms, name

    return sorted(sums.items(), key=order)
