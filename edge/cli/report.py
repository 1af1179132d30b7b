"""`lidwatch report`."""

import logging
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

from edge.errors import InputError

log = logging.getLogger(__name__)

DAY = click.DateTime(["%Y-%m-%d"])


def _day(_: click.Context, __: click.Parameter, value: datetime | None) -> date | None:
    if value and not 2000 <= value.year <= 2200:
        raise click.BadParameter("the year must be from 2000 to 2200")
    return value.date() if value else None


def _zone(_: click.Context, __: click.Parameter, name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise click.BadParameter(f"{name!r} is not a time zone, such as Europe/Warsaw") from None


@click.command("report")
@click.argument("events", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    metavar="PAGE.html",
    help="The page to write. The files that it links to go in the folder PAGE-files.",
)
@click.option(
    "--from", "first", type=DAY, callback=_day, metavar="YYYY-MM-DD", help="Start on this day."
)
@click.option(
    "--to", "last", type=DAY, callback=_day, metavar="YYYY-MM-DD", help="End with this day."
)
@click.option(
    "--timezone",
    callback=_zone,
    metavar="ZONE",
    help="A time zone, such as Europe/Warsaw.  [default: this computer's]",
)
@click.option("--fleet", is_flag=True, help="Make the fleet page and CSV even for a single trip.")
def command(
    events: tuple[Path, ...],
    output: Path,
    first: date | None,
    last: date | None,
    timezone: ZoneInfo | None,
    fleet: bool,
) -> None:
    """Turn EVENTS into web pages: a report on one trip, or on a whole fleet.

    Each of EVENTS is a file with the output of `lidwatch run`, a unit's journal, or MQTT messages
    that `mosquitto_sub -v` has saved. Give `-` to read standard input.
    """
    from edge.office.history.period import Period
    from edge.office.report.build import build_report
    from edge.office.report.output import check_output

    if first and last and first > last:
        raise click.UsageError(f"--from {first} is after --to {last}")
    paths = [Path("/dev/stdin") if str(path) == "-" else path for path in events]
    try:
        check_output(output, paths)
        warnings = build_report(paths, output, Period(first, last, timezone), fleet)
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}") from error
    for warning in warnings:
        log.warning("%s", warning)
