"""Filling the templates."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache
from math import inf
from pathlib import Path

import jinja2

from edge import __version__
from edge.office.history import verdict, wording
from edge.office.history.episodes import Episode
from edge.office.history.fleet import Fleet, fatigue, summary
from edge.office.history.period import Period
from edge.office.history.spans import Span, total
from edge.office.history.totals import TripRow
from edge.office.history.trips import Trip
from edge.office.report import charts

LISTED = 10
TEMPLATE_FOLDERS = [Path(__file__).parent / "templates"]


@dataclass(frozen=True)
class TimeFormat:
    """A trip's times as a reader wants them: the time of day, or the time into a file."""

    epoch: float | None
    period: Period
    several_days: bool

    @classmethod
    def of(cls, trip: Trip, period: Period) -> "TimeFormat":
        return cls(trip.clock_epoch, period, trip.span[1] - trip.span[0] > 86400)

    def time(self, t: float, form: str = "%H:%M:%S") -> str:
        if self.epoch is None:
            return wording.elapsed(t)
        return self.period.local(self.epoch + t).strftime("%d %b " * self.several_days + form)

    def between(self, span: Span) -> str:
        form = "%H:%M" if span[1] - span[0] >= 300 else "%H:%M:%S"
        return f"{self.time(span[0], form)} to {self.time(span[1], form)}"

    def exactly_between(self, span: Span) -> str:
        """With the seconds, unless it begins on a whole minute."""
        if round((self.epoch or 0) + span[0], 1) % 60 == 0:
            return self.between(span)
        return f"{self.time(span[0])} to {self.time(span[1])}"

    def axis(self, span: Span) -> charts.Axis:
        if self.epoch is None:
            return charts.Axis(span)
        offset = self.period.local(self.epoch + span[0]).utcoffset()
        zero = -self.epoch - (offset.total_seconds() if offset else 0)
        axis = charts.Axis(span, zero)
        # Times with seconds are wider, and more of them would overlap on a phone.
        return axis if axis.step >= 60 else charts.Axis(span, zero, most_ticks=3)

    def tick(self, t: float, axis: charts.Axis) -> str:
        if self.epoch is None:
            if axis.start + axis.seconds <= 180:
                return f"{t:,.0f} s"
            return wording.elapsed(t)[: -3 if axis.step >= 60 else None]
        form = "%d %b" if axis.step >= 86400 else "%H:%M" if axis.step >= 60 else "%H:%M:%S"
        return self.period.local(self.epoch + t).strftime(form)


def trip_page(
    trip: Trip, row: TripRow, period: Period, template: str = "trip.html", **values: object
) -> str:
    """`values` may give `home`, `file`, `notes`, and `clips`, which holds each clip's link."""
    groups: dict[str, list[tuple[int, Episode]]] = {name: [] for name in wording.GROUPS}
    for number, episode in enumerate(trip.episodes, 1):
        groups[wording.group_of(episode)].append((number, episode))
    spells = [(span, "Out of view") for span in trip.unseen]
    spells += [(span, "Nothing recorded") for span in trip.unrecorded]
    return render(
        template,
        trip=trip,
        row=row,
        period=period,
        clock=TimeFormat.of(trip, period),
        findings=verdict.findings(trip),
        number_of=lambda e: next(n for n, other in enumerate(trip.episodes, 1) if other is e),
        longest_sleep=verdict.longest_sleep(trip),
        groups={name: group for name, group in groups.items() if group},
        spells=sorted(sorted(spells, key=lambda spell: spell[0][0] - spell[0][1])[:LISTED]),
        more_spells=max(len(spells) - LISTED, 0),
        glimpses_s=trip.unseen_s - total(trip.unseen),
        stopped_s=max(total([trip.span]) - total(trip.unrecorded) - trip.driving_s, 0),
        **{"home": None, "file": None, "notes": (), "clips": {}} | values,
    )


def fleet_page(
    fleet: Fleet, folder: str = "", template: str = "fleet.html", **values: object
) -> str:
    """`values` may give `most`, the rows at which a ranking is cut, and the `unfolded` kind."""
    named = [rank for rank in fleet.drivers if rank[0]]
    # A driver with no ID may be the one who slept. Then only the vehicle can be named.
    by_driver = named and named[0][1].gravity >= fleet.totals.gravity
    kind, ranks = ("driver", named) if by_driver else ("vehicle", fleet.vehicles)
    own: dict[str, object] = {"named": named, "first_kind": kind, "first_ranks": ranks}
    own |= {
        "notes": fleet.caveats,
        "drivers": fleet.drivers,
        "vehicles": fleet.vehicles,
        "units": fleet.units,
        "most": None,
        "unfolded": None,
    }
    own |= {"totals": fleet.totals, "summary": summary(fleet.totals, "Drivers", len(fleet.needy))}
    return render(template, folder=folder, **_shared(fleet, fleet.rows) | own | values)


def member_page(
    fleet: Fleet, kind: str, name: str, template: str = "member.html", **values: object
) -> str:
    """One driver's or one vehicle's page."""
    totals = fleet.totals_of[kind][name]
    unit = fleet.unit_named[name] if kind == "vehicle" else None
    who = "This driver" if kind == "driver" and name else "Drivers"
    own: dict[str, object] = {"kind": kind, "name": name, "unit": unit, "totals": totals}
    own["summary"] = summary(totals, who, int(bool(unit and unit.needs_attention)))
    return render(template, folder="", **_shared(fleet, fleet.rows_of[kind, name]) | own | values)


def _shared(fleet: Fleet, rows: list[TripRow]) -> dict[str, object]:
    starts = (row.start.date() for row in rows if row.start)
    ends = (row.end.date() for row in rows if row.end)
    period = fleet.period
    worst = max(rows, key=lambda row: row.sleep_weight, default=None)
    return {
        "fleet": fleet,
        "period": period,
        "now": fleet.now,
        "rows": rows,
        "days": (period.first or min(starts, default=None), period.last or max(ends, default=None)),
        "sources": sorted({row.source for row in rows if row.counted and row.source} - {"camera"}),
        "worst": worst if worst and worst.sleep_weight else None,
    }


def by_day(rows: list[TripRow]) -> list[tuple[date | None, list[TripRow]]]:
    days = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.start.timestamp() if row.start else inf):
        days[row.start.date() if row.start else None].append(row)
    return list(days.items())


def gravest(rows: list[TripRow]) -> list[TripRow]:
    grave = [row for row in rows if row.counted and row.headline.tone in ("critical", "danger")]
    return heapq.nsmallest(
        LISTED, grave, key=lambda row: (row.headline.rank, -row.sleep_weight, -row.totals.alarms)
    )


def add_templates(folder: Path) -> None:
    TEMPLATE_FOLDERS.append(folder)
    environment.cache_clear()


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE_FOLDERS),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
    )
    made.globals.update(words=wording, charts=charts, version=__version__, listed=LISTED)
    made.globals.update(by_day=by_day, gravest=gravest, fatigue=fatigue)
    made.globals.update(file_name=wording.file_name)
    return made
