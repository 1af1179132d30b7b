"""Sums over trips: for a driver, a vehicle or the fleet. A trip leaves only this in memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from edge.office.history import wording
from edge.office.history.period import QUARTER_S, Period
from edge.office.history.spans import total
from edge.office.history.trips import Trip
from edge.office.history.verdict import Finding

ALARM_GROUPS = ("sleep", "drowsy", "distracted", "other")
ENOUGH_S = 3600.0
"""A rate over less driving than this is mostly chance."""


@dataclass(slots=True)
class Totals:
    trips: int = 0
    driving_s: float = 0.0
    unseen_s: float = 0.0
    unrecorded_s: float = 0.0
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
        if not self.driving_s:
            return None
        return max(self.driving_s - self.unseen_s, 0) / (self.driving_s + self.unrecorded_s)

    def add(self, other: "Totals") -> None:
        self.trips += other.trips
        self.driving_s += other.driving_s
        self.unseen_s += other.unseen_s
        self.unrecorded_s += other.unrecorded_s
        self.counts.update(other.counts)
        self.rated.update(other.rated)
        self.by_hour += other.by_hour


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


def trip_totals(trip: Trip, period: Period) -> Totals:
    unseen_s = trip.unseen_s if len(trip.slices) else 0.0
    totals = Totals(int(not trip.parked), trip.driving_s, unseen_s, total(trip.unrecorded))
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


def sum_totals(rows: Iterable[TripRow]) -> Totals:
    totals = Totals()
    for row in rows:
        if row.counted:
            totals.add(row.totals)
    return totals


def grouped(rows: Iterable[TripRow], key: Callable[[TripRow], str]) -> dict[str, list[TripRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def ranking(groups: dict[str, list[TripRow]]) -> list[tuple[str, Totals]]:
    """By alarms an hour. Those with too little driving for a rate follow, and the unnamed last."""

    def order(item: tuple[str, Totals]) -> tuple[object, ...]:
        name, totals = item
        rate = round(totals.rate or 0, 9)
        return not name, not totals.enough, -rate, -totals.counts["sleep"], -totals.alarms, name

    sums = {name: sum_totals(rows) for name, rows in groups.items() if any(r.counted for r in rows)}
    return sorted(sums.items(), key=order)
