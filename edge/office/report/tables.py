"""The fleet's figures as CSV, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from edge.office.history import wording
from edge.office.history.fleet import Fleet
from edge.office.history.period import Period
from edge.office.history.totals import Totals, TripRow
from edge.office.history.trips import Trip
from edge.office.history.units import Unit

Row = tuple[object, ...]

# A spreadsheet runs a cell that begins like this, and in much of Europe `;` begins a cell.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=\s*[=+\-@])")
FIGURES = {
    "sleep_alarms": "sleep",
    "of_which_microsleep": "microsleep stage",
    "of_which_asleep": "sleep stage",
    "of_which_unresponsive": "unresponsive stage",
    "drowsy_alarms": "drowsy",
    "distracted_alarms": "distracted",
    "muted_alerts": "muted",
    "camera_alerts": "fault",
    "yawns": "yawns",
}
ADDED = {"yawn_alarms": "yawn", "dismissed_alerts": "dismissed"}
"""These columns come last, so that a spreadsheet finds the others where they always were."""
LAST = (*ADDED, "hours_silent")
TOTALS = ("hours_driven", "hours_not_watched", "alarms", "alarms_per_hour", *FIGURES)
HEADINGS = {
    "drivers": ("driver", "trips", *TOTALS, *LAST),
    "vehicles": ("vehicle", "trips", *TOTALS, "contact", "last_heard", "aim", "faults", *LAST),
    "trips": ("vehicle", "driver", "start", "end", "source", *TOTALS, "verdict", "page", *ADDED),
    "alerts": (
        *("vehicle", "driver", "time", "source", "kind", "alarm", "muted", "seconds"),
        *("eyes_shut_seconds", "end_on_record", "speed_kmh", "evidence", "page"),
        *("review", "settings"),
    ),
}


def heading(table: str) -> str:
    """The byte-order mark tells Excel that the file is UTF-8."""
    return "\ufeff" + ",".join(HEADINGS[table]) + "\r\n"


def as_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def fleet_tables(fleet: Fleet) -> dict[str, str]:
    """The text of each table but that of the alerts, which is written trip by trip."""
    ranked_first = dict.fromkeys([*dict(fleet.vehicles), *(unit.name for unit in fleet.units)])
    rows: dict[str, Iterable[Row]] = {
        "drivers": ((name, t.trips, *_figures(t), *_last(t)) for name, t in fleet.drivers),
        "vehicles": (_vehicle_row(fleet.unit_named[name], fleet.period) for name in ranked_first),
        "trips": map(_trip_row, fleet.rows),
    }
    return {table: heading(table) + as_csv(lines) for table, lines in rows.items()}


def _vehicle_row(unit: Unit, period: Period) -> Row:
    heard, totals = unit.heard and period.local(unit.heard), unit.totals
    state = unit.contact, heard, unit.aim or unit.blind_spell, unit.faults
    return unit.name, totals.trips, *_figures(totals), *state, *_last(totals)


def _trip_row(row: TripRow) -> Row:
    facts = row.unit, row.driver, row.start, row.end, row.source
    return *facts, *_figures(row.totals), row.headline.text, row.page, *_last(row.totals)[:-1]


def _last(totals: Totals) -> Row:
    return *(totals.counts[key] for key in ADDED.values()), round(totals.silent_s / 3600, 4)


def alert_rows(trip: Trip, page: str, period: Period) -> Iterator[Row]:
    for number, e in enumerate(trip.episodes, 1):
        when = None if trip.epoch is None else period.local(trip.epoch + e.raised)
        yield (
            *(trip.unit, trip.driver, when, trip.source, e.kind, int(e.is_alarm), int(e.muted)),
            round(e.end - e.since, 1),
            round(e.shut_s, 1) if e.is_closure else None,
            *(int(e.closed), e.entries[0].speed_kmh, wording.evidence(e), f"{page}#a{number}"),
            *(e.verdict, e.entries[0].settings),
        )


def _figures(totals: Totals) -> Row:
    return (
        round(totals.driving_s / 3600, 4),
        round((totals.unseen_s + totals.unrecorded_s) / 3600, 4),
        totals.alarms,
        totals.rate and round(totals.rate, 4),
        *(totals.counts[key] for key in FIGURES.values()),
    )


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return FORMULA.sub(r"\1'", value.replace("\0", "")) if isinstance(value, str) else value
