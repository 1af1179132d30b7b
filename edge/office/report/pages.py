"""Filling the templates."""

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
from edge.office.history.period import Period
from edge.office.history.spans import Span, total
from edge.office.history.totals import TripRow
from edge.office.history.trips import Trip
from edge.office.report import charts

LISTED = 10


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

    def axis(self, span: Span) -> charts.Axis:
        if self.epoch is None:
            return charts.Axis(span)
        offset = self.period.local(self.epoch + span[0]).utcoffset()
        return charts.Axis(span, -self.epoch - (offset.total_seconds() if offset else 0))

    def tick(self, t: float, axis: charts.Axis) -> str:
        if self.epoch is None:
            if axis.start + axis.seconds <= 180:
                return f"{t:,.0f} s"
            return wording.elapsed(t)[: -3 if axis.step >= 60 else None]
        form = "%d %b" if axis.step >= 86400 else "%H:%M" if axis.step >= 60 else "%H:%M:%S"
        return self.period.local(self.epoch + t).strftime(form)


def trip_page(trip: Trip, row: TripRow, period: Period, **links: object) -> str:
    groups: dict[str, list[tuple[int, Episode]]] = {name: [] for name in wording.GROUPS}
    for number, episode in enumerate(trip.episodes, 1):
        groups[wording.group_of(episode)].append((number, episode))
    spells = [(span, "Out of view") for span in trip.unseen]
    spells += [(span, "Nothing recorded") for span in trip.unrecorded]
    return render(
        "trip.html",
        trip=trip,
        row=row,
        period=period,
        clock=TimeFormat.of(trip, period),
        findings=verdict.findings(trip),
        longest_sleep=verdict.longest_sleep(trip),
        groups={name: group for name, group in groups.items() if group},
        spells=sorted(sorted(spells, key=lambda spell: spell[0][0] - spell[0][1])[:LISTED]),
        more_spells=max(len(spells) - LISTED, 0),
        glimpses_s=trip.unseen_s - total(trip.unseen),
        stopped_s=max(total([trip.span]) - total(trip.unrecorded) - trip.driving_s, 0),
        **links,
    )


def by_day(rows: list[TripRow]) -> list[tuple[date | None, list[TripRow]]]:
    days = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.start.timestamp() if row.start else inf):
        days[row.start.date() if row.start else None].append(row)
    return list(days.items())


def gravest(rows: list[TripRow]) -> list[TripRow]:
    grave = [row for row in rows if row.counted and row.headline.tone in ("critical", "danger")]
    grave.sort(key=lambda row: (row.headline.rank, -row.totals.counts["sleep"], -row.totals.alarms))
    return grave[:LISTED]


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(words=wording, charts=charts, version=__version__, listed=LISTED)
    environment.globals.update(by_day=by_day, gravest=gravest)
    return environment
