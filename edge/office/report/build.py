"""From the input files to the pages. One trip gives its own page, and more give the fleet's."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from edge.office.history import verdict
from edge.office.history.period import Period
from edge.office.history.reading import InputFile
from edge.office.history.runs import read_runs
from edge.office.history.spool import Spool
from edge.office.history.totals import Totals, TripRow, grouped, ranking, sum_totals, trip_totals
from edge.office.history.trips import Trip, trips_of
from edge.office.history.units import Unit, end_of_records
from edge.office.history.wording import counted
from edge.office.report import pages, tables
from edge.office.report.site import Site, file_name


def build_report(paths: list[Path], page: Path, period: Period, fleet: bool = False) -> list[str]:
    """Returns what was amiss in the files. Raises InputError, or OSError if it cannot write."""
    files = [InputFile(path) for path in {path.resolve(): path for path in paths}.values()]
    stems = Counter(file.path.stem for file in files)
    with closing(Spool()) as spool, closing(Site(page)) as site:
        for file in files:
            name = file.path.stem if stems[file.path.stem] == 1 else str(file.path)
            if not spool.add(file, name):
                file.damage = file.damage or "It is empty"
        if not spool.units:
            raise files[0].not_events()
        report = _ReportBuilder(site, period, any_live="camera" in spool.sources)
        report.notes += [f"{file.path.name}: {file.damage}." for file in files if file.damage]
        fleet = fleet or period.bounded or len(files) > 1 or len(spool.units) > 1
        for name in sorted(spool.units):
            runs = read_runs(spool.files_of(name))
            unit = Unit.from_runs(name, runs, period.span)
            trips = list(trips_of(name, runs, period.span))
            if len(trips) == 1 and not fleet:
                site.publish(report.lone_trip_page(trips[0], files[0].path.name))
                break
            report.add(unit, trips)
        else:
            site.publish(report.fleet_page())
    return [f"{file.path}: {file.damage.lower()}" for file in files if file.damage]


class _ReportBuilder:
    def __init__(self, site: Site, period: Period, any_live: bool) -> None:
        self.notes: list[str] = []
        self._site, self._period, self._any_live = site, period, any_live
        self._rows: list[TripRow] = []
        self._units: dict[str, Unit] = {}
        self._undated = self._missing_alerts = self._missing_minutes = 0

    def lone_trip_page(self, trip: Trip, file: str) -> str:
        clips = self._copy_clips(trip, self._site.folder_link)
        values = {"home": None, "file": file, "notes": self.notes, "clips": clips}
        return pages.trip_page(trip, self._row(trip), self._period, **values)

    def add(self, unit: Unit, trips: list[Trip]) -> None:
        site, period = self._site, self._period
        if not self._units:
            site.add("alerts.csv", tables.heading("alerts"))
        self._units[unit.name] = unit
        runs = {id(run): run for trip in trips for run in trip.runs}.values()
        self._missing_alerts += sum(run.missing_alerts for run in runs)
        self._missing_minutes += sum(run.missing_minutes for run in runs)
        for trip in trips:
            if period.bounded and trip.epoch is None:
                self._undated += 1
                continue
            self._rows.append(row := self._row(trip))
            if row.counted:
                unit.add(trip, row.totals)
            values = {"home": site.page_link, "file": None, "notes": ()}
            clips = self._copy_clips(trip, "")
            site.add(row.page, pages.trip_page(trip, row, period, clips=clips, **values))
            site.add("alerts.csv", tables.as_csv(tables.alert_rows(trip, row.page, period)))

    def fleet_page(self) -> str:
        site, rows, period = self._site, self._rows, self._period
        units = [unit for unit in self._units.values() if unit.live or not self._any_live]
        if now := end_of_records(units):
            for unit in units:
                unit.judge_silence(now)
        by_driver = grouped(rows, lambda row: row.driver)
        by_vehicle = grouped(rows, lambda row: row.unit)
        drivers, vehicles, totals = ranking(by_driver), ranking(by_vehicle), sum_totals(rows)
        shared = {"period": period, "now": now, "file_name": file_name}
        for kind, ranks, groups in (
            ("driver", drivers, by_driver),
            ("vehicle", vehicles, by_vehicle),
        ):
            for name, own in ranks:
                unit_of = self._units[name] if kind == "vehicle" else None
                values = {"kind": kind, "name": name, "rows": groups[name], "unit": unit_of}
                text = pages.render(
                    "member.html", totals=own, fleet=totals, home=site.page_link, **values, **shared
                )
                site.add(file_name(kind, name, ""), text)
        ranked_first = dict.fromkeys([*dict(vehicles), *(unit.name for unit in units)])
        for table, lines in {
            "drivers": (tables.driver_row(*driver) for driver in drivers),
            "vehicles": (tables.vehicle_row(self._units[name], period) for name in ranked_first),
            "trips": map(tables.trip_row, rows),
        }.items():
            site.add(f"{table}.csv", tables.heading(table) + tables.as_csv(lines))
        return pages.render(
            "fleet.html",
            rows=rows,
            totals=totals,
            drivers=drivers,
            vehicles=vehicles,
            units=units,
            folder=site.folder_link,
            notes=self.notes + self._caveats(totals),
            **shared,
        )

    def _row(self, trip: Trip) -> TripRow:
        start = end = None
        if trip.epoch is not None:
            start, end = (self._period.local(trip.epoch + t) for t in trip.span)
        label = trip.unit[:40] + (f" {start:%Y-%m-%d %H%M}" if start else "")
        # The same trip keeps its link from one report to the next.
        identity = trip.unit, trip.driver, trip.runs[0].boot, round(trip.span[0], 3)
        return TripRow(
            *(trip.unit, trip.driver, start, end, trip.source),
            headline=verdict.findings(trip)[0],
            page=file_name("trip", label, identity),
            totals=trip_totals(trip, self._period),
            counted=trip.source in ("camera", None) or not self._any_live,
        )

    def _copy_clips(self, trip: Trip, folder: str) -> dict[Path, str]:
        links = {}
        for clip in {clip for episode in trip.episodes for clip in episode.clips}:
            name = file_name("clip", trip.unit, clip.name, ".webm")
            if clip.is_file():  # It may have expired since it was listed.
                self._site.add_copy(name, clip)
                links[clip] = folder + name
        return links

    def _caveats(self, totals: Totals) -> list[str]:
        unrated = totals.alarms - totals.rated.total()
        caveats = [
            (self._missing_alerts, "alert message", "Missing from the record, so not counted"),
            (self._missing_minutes, "minute", "Missing from the record, so not counted"),
            (self._undated, "trip", "Left out for want of a date"),
            (sum(not row.counted for row in self._rows), "trip", "Replayed, so not counted"),
            (unrated, "alarm", "Counted, but in no rate, for want of a record of the driving time"),
        ]
        return [f"{text}: {counted(count, noun)}." for count, noun, text in caveats if count]
