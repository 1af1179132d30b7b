"""`lidwatch doctor`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.options import chosen_settings, config_option

if TYPE_CHECKING:
    from edge.unit.doctor.finding import Finding

SERVICE_CONFIG = Path("/etc/lidwatch/lidwatch.toml")
COLOURS = {"ok": "green", "FAIL": "red", "skip": "yellow"}


class Checklist:
    def __init__(self) -> None:
        self._failed: list[str] = []

    def show(self, finding: "Finding") -> None:
        verdict = click.style(f"{finding.verdict:4}", fg=COLOURS[finding.verdict])
        click.echo(f"{verdict}  {finding.name:13} {finding.detail}")
        if finding.verdict == "FAIL":
            self._failed.append(finding.name)

    def end(self) -> None:
        if names := ", ".join(self._failed):
            raise click.ClickException(f"these checks failed: {names}. Each line says what to do.")


@click.command("doctor")
@config_option
@click.option("--source", metavar="S", help="camera (the default), a webcam such as 0, or a URL.")
def command(config: Path | None, source: str | None) -> None:
    """Check an installation, and say what to do about each problem.

    Stop the service first, and sit in the driver's seat, out of the sun. Without --config, the
    service's settings are checked if there are any. The exit status is 1 if a check fails.
    """
    from edge.unit.doctor import Finding, examine

    if config is None and SERVICE_CONFIG.exists():
        config = SERVICE_CONFIG
    settings, checklist = chosen_settings(config, source=source), Checklist()
    checklist.show(Finding("settings", "ok", str(config or "the defaults")))
    for finding in examine(settings):
        checklist.show(finding)
    checklist.end()
