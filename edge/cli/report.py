"""`lidwatch report`."""

import logging
from pathlib import Path

import click

from edge.errors import InputError

log = logging.getLogger(__name__)


@click.command("report")
@click.argument("events", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    metavar="PAGE.html",
    help="The page to write.",
)
def command(events: Path, output: Path) -> None:
    """Turn EVENTS, the output of `lidwatch run` or a journal, into a one-file web page."""
    from edge.report.page import render
    from edge.report.reading import EventFile

    file = EventFile(Path("/dev/stdin") if str(events) == "-" else events)
    page = render(file)
    try:
        if output.is_file() and _is_precious(output, file.path):
            raise InputError(f"{output}: exists and is not a web page; choose another name")
        output.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}") from error
    if file.unreadable:
        log.warning("%s: %s", events, file.damage.lower())


def _is_precious(output: Path, events: Path) -> bool:
    """A slip of the hand must not replace a trip's events, or any other data, with a report."""
    is_page = output.suffix.lower() in (".html", ".htm")
    return output.samefile(events) or (not is_page and output.stat().st_size > 0)
