"""From the input files to the pages. One trip gives its own page, and more give the fleet's."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from edge.office.history.fleet import Fleet, UnitHistory
from edge.office.history.period import Period
from edge.office.history.reading import InputFile
from edge.office.history.runs import read_runs
from edge.office.history.spool import Spool
from edge.office.history.trips import Trip
from edge.office.history.wording import file_name
from edge.office.report import pages, tables
from edge.office.report.site import Site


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
        notes = [f"{file.path.name}: {file.damage}." for file in files if file.damage]
        fleet = fleet or period.bounded or len(files) > 1 or len(spool.units) > 1
        histories: list[UnitHistory] = []
        for name in sorted(spool.units):
            if not (runs := read_runs(spool.files_of(name), [site.clips_of(name)])):
                continue  # There were only reviews, of alerts that are not here.
            history, trips = UnitHistory.of(name, runs, period, "camera" in spool.sources)
            if len(trips) == 1 and not fleet:
                clips = _keep_clips(site, trips[0], site.folder_link)
                row, first = history.rows[0], files[0].path.name
                text = pages.trip_page(trips[0], row, period, file=first, notes=notes, clips=clips)
                site.publish(text)
                break
            if not histories:
                site.add("alerts.csv", tables.heading("alerts"))
            histories.append(history)
            for trip, row in zip(trips, history.rows, strict=True):
                clips = _keep_clips(site, trip, "")
                text = pages.trip_page(trip, row, period, home=site.page_link, clips=clips)
                site.add(row.page, text)
                site.add("alerts.csv", tables.as_csv(tables.alert_rows(trip, row.page, period)))
        else:
            _publish_fleet(site, Fleet(histories, period), notes)
    return [f"{file.path}: {file.damage.lower()}" for file in files if file.damage]


def _publish_fleet(site: Site, fleet: Fleet, notes: list[str]) -> None:
    for kind, members in fleet.totals_of.items():
        for name in members:
            text = pages.member_page(fleet, kind, name, home=site.page_link)
            site.add(file_name(kind, name, ""), text)
    for table, text in tables.fleet_tables(fleet).items():
        site.add(f"{table}.csv", text)
    site.publish(pages.fleet_page(fleet, site.folder_link, notes=notes + fleet.caveats))


def _keep_clips(site: Site, trip: Trip, folder: str) -> dict[Path, str]:
    """The link to the report's own copy of each clip."""
    paths = {clip.path for episode in trip.episodes for clip in episode.clips}
    return {path: folder + name for path in paths if (name := site.keep_clip(trip.unit, path))}
