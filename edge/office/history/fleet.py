"""The whole fleet: each unit's history, summed, ranked and judged. It does all the counting."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from edge.office.history.period import Period
from edge.office.history.runs import Run
from edge.office.history.totals import Totals, TripRow, ranking, sum_totals
from edge.office.history.trips import Trip, trips_of
from edge.office.history.units import Unit, end_of_records
from edge.office.history.verdict import UNWATCHED_SHARE, UNWATCHED_SPELL_S
from edge.office.history.wording import counted, listing, long_length, percent, times


@dataclass(frozen=True)
class UnitHistory:
    """All that the fleet's page needs of one unit. It is small, and nothing changes it later."""

    unit: Unit
    rows: list[TripRow]
    by_driver: dict[str, Totals]
    missing_alerts: int
    missing_minutes: int
    undated_trips: int

    @classmethod
    def of(
        cls, name: str, runs: list[Run], period: Period, any_live: bool = True
    ) -> tuple["UnitHistory", list[Trip]]:
        """Also returns the trip of each row. If `any_live`, replays are not counted."""
        unit = Unit.from_runs(name, runs, period.span)
        every = list(trips_of(name, runs, period.span))
        trips = [trip for trip in every if trip.epoch is not None or not period.bounded]
        named = Counter[object]()
        rows = [TripRow.of(trip, period, any_live, named) for trip in trips]
        by_driver: dict[str, Totals] = defaultdict(Totals)
        for trip, row in zip(trips, rows, strict=True):
            if row.counted:
                unit.add(trip, row.totals)
                by_driver[row.driver].add(row.totals)
        used = {id(run): run for trip in every for run in trip.runs}.values()
        alerts, minutes = sum(r.missing_alerts for r in used), sum(r.missing_minutes for r in used)
        return cls(unit, rows, dict(by_driver), alerts, minutes, len(every) - len(trips)), trips


class Fleet:
    """Units are judged at the end of the period or at `now`, whichever comes first.

    By default, `now` is the end of the records.
    """

    def __init__(
        self, histories: Iterable[UnitHistory], period: Period, now: float | None = None
    ) -> None:
        self._histories = list(histories)
        self.period = period
        every = [history.unit for history in self._histories]
        live = [unit for unit in every if unit.live] or every
        now = now or end_of_records(live)
        self.now = now and min(now, period.span[1])
        self.units = [unit.judged(self.now) for unit in live]
        self.unit_named = {unit.name: unit for unit in every + self.units}
        self.rows = [row for history in self._histories for row in history.rows]

        drivers: dict[str, Totals] = defaultdict(Totals)
        for history in self._histories:
            for name, totals in history.by_driver.items():
                drivers[name].add(totals)
        for unit in self.units:
            for silence in unit.silences:
                if silence.driver in drivers:
                    drivers[silence.driver].silent_s += unit.silent_s(silence)
        driven = (history.unit.name for history in self._histories if history.by_driver)
        vehicles = {name: self.unit_named[name].totals for name in driven}
        self.totals_of = {"driver": dict(drivers), "vehicle": vehicles}
        self.drivers, self.vehicles = ranking(drivers), ranking(vehicles)
        self.totals = sum_totals(unit.totals for unit in self.unit_named.values())

    @cached_property
    def rows_of(self) -> dict[tuple[str, str], list[TripRow]]:
        """By "driver" or "vehicle", and the name."""
        groups = defaultdict(list)
        for row in self.rows:
            groups["driver", row.driver].append(row)
            groups["vehicle", row.unit].append(row)
        return dict(groups)

    @property
    def needy(self) -> list[Unit]:
        """The units that need attention, with the silent ones first."""
        needy = [unit for unit in self.units if unit.needs_attention]
        return sorted(needy, key=lambda unit: (unit.contact != "silent", not unit.silences))

    @property
    def caveats(self) -> list[str]:
        histories, totals = self._histories, self.totals
        missing = "Missing from the record, and so not counted"
        caveats = [
            (sum(history.missing_alerts for history in histories), "alert message", missing),
            (sum(history.missing_minutes for history in histories), "minute", missing),
            (sum(h.undated_trips for h in histories), "trip", "Left out because there is no date"),
            (sum(not row.counted for row in self.rows), "trip", "Replayed, and so not counted"),
            (totals.counts["dismissed"], "alert", "Dismissed as false, and so not counted"),
            (
                totals.alarms - totals.rated.total(),
                "alarm",
                "Left out of the alarms an hour, because the driving time was not recorded",
            ),
        ]
        return [f"{text}: {counted(count, noun)}." for count, noun, text in caveats if count]


class Summary(NamedTuple):
    tone: str
    headline: str
    more: list[str]


def fatigue(totals: Totals, plural: bool = False) -> str:
    """What follows "The driver". Each closure is told once, by the last stage that it reached."""
    counts, parts = totals.counts, []
    if count := counts["unresponsive stage"]:
        parts.append(f"{'were' if plural else 'was'} unresponsive {times(count)}")
    if count := counts["sleep stage"]:
        parts.append(f"fell asleep {times(count)}")
    if count := counts["microsleep stage"]:
        parts.append(f"had {counted(count, 'microsleep')}")
    if not parts and (count := counts["drowsy"]):
        parts.append(f"{'were' if plural else 'was'} drowsy {times(count)}")
    return listing(parts)


def summary(totals: Totals, who: str, needy: int = 0) -> Summary:
    """The verdict on many trips. It is good only if the drivers were watched all along."""
    doubts = _doubts(totals)
    if words := fatigue(totals, plural=who == "Drivers"):
        tone = "critical" if totals.gravity == 4 else "danger" if totals.gravity > 1 else "warning"
        return Summary(tone, f"{who} {words}.", doubts)
    others = f"{counted(totals.alarms, 'alarm')} sounded for other reasons."
    if doubts or needy:
        headline = "No sleep was seen, but " + (
            "not all of the driving was watched."
            if doubts
            else f"{counted(needy, 'unit')} may not be working."
        )
        return Summary("fault", headline, doubts + [others] * bool(totals.alarms))
    if totals.alarms:
        return Summary("notice", f"No sleep or drowsiness was seen. {others}", [])
    if not totals.trips:
        return Summary("fault", "No driving was recorded.", [])
    if totals.watched is None:
        return Summary("fault", "No alarm was recorded, but the time watched is not known.", [])
    watched = f"{percent(totals.watched)} of the driving was watched"
    return Summary("good", f"No alarm sounded, and {watched}.", [])


def _doubts(totals: Totals) -> list[str]:
    doubts = []
    if totals.silent_s >= UNWATCHED_SPELL_S:
        doubts.append(
            f"Units that had not parked were silent for {long_length(totals.silent_s)} in all. "
            "Nothing is known about any driving in that time."
        )
    elif totals.watched is not None and totals.watched < 1 - UNWATCHED_SHARE:
        doubts.append(f"Only {percent(totals.watched)} of the driving was watched.")
    if (seconds := totals.longest_unwatched_s) >= UNWATCHED_SPELL_S:
        doubts.append(f"The longest time with the driver not watched was {long_length(seconds)}.")
    if totals.faulty_trips and not doubts:
        trips = counted(totals.faulty_trips, "trip")
        doubts.append(f"In {trips}, the unit had a fault or did not watch all of the driving.")
    return doubts
