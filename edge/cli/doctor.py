"""`lidwatch doctor`."""

from pathlib import Path

import click

from edge.cli.options import chosen_settings, config_option

SERVICE_CONFIG = Path("/etc/lidwatch/lidwatch.toml")
COLOURS = {"ok": "green", "FAIL": "red", "skip": "yellow"}


@click.command("doctor")
@config_option
@click.option("--source", metavar="S", help="camera (the default), a webcam such as 0, or a URL.")
def command(config: Path | None, source: str | None) -> None:
    """Check an installation and say how to mend it.

    Stop the service first, and sit in the driver's seat, out of the sun. Without --config, the
    service's settings are checked if there are any. The exit status is 1 if a check fails.
    """
    from edge.unit.doctor import examine
    from edge.unit.doctor.finding import Finding

    if config is None and SERVICE_CONFIG.exists():
        config = SERVICE_CONFIG
    settings = chosen_settings(config, source=source)

    def show(finding: Finding) -> None:
        verdict = click.style(f"{finding.verdict:4}", fg=COLOURS[finding.verdict])
        click.echo(f"{verdict}  {finding.name:13} {finding.detail}")

    show(Finding("settings", "ok", str(config or "the defaults")))
    failed = []
    for finding in examine(settings):
        show(finding)
        if finding.verdict == "FAIL":
            failed.append(finding.name)
    if failed:
        raise click.ClickException(f"to be mended: {', '.join(failed)}")
