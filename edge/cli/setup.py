"""`lidwatch setup`."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import click

from edge.cli import aim
from edge.cli.doctor import SERVICE_CONFIG, Checklist
from edge.cli.options import config_option
from edge.errors import HardwareError, InputError
from edge.settings import load_settings

SYSTEMD = Path("/run/systemd/system")
HEADER = "# lidwatch settings. The example file config/lidwatch.toml explains them all.\n"


@click.command("setup")
@config_option
@click.option("--source", metavar="S", help="Use this camera: camera, a webcam, or a URL.")
@click.option("--rings/--lamp", default=None, help="Which lights the unit has.")
@click.option("--speaker/--no-speaker", default=None, help="Whether it has a speaker.")
@click.option("--buzzer/--no-buzzer", default=None, help="Whether it has a buzzer.")
@click.option("--yes", is_flag=True, help="Ask nothing, and leave out the aiming page.")
def command(
    config: Path | None,
    source: str | None,
    rings: bool | None,
    speaker: bool | None,
    buzzer: bool | None,
    yes: bool,
) -> None:
    """Find the camera, lights and sound, write the settings, and open the aiming page.

    Other settings in the file are kept. Without --config, it is the service's file if the package
    is installed, and otherwise lidwatch.toml in this folder.
    """
    from edge.unit.settings_file import save_settings
    from edge.unit.setup import Setup

    config = config or (SERVICE_CONFIG if SERVICE_CONFIG.parent.is_dir() else Path("lidwatch.toml"))
    in_service = config.resolve() == SERVICE_CONFIG
    if not os.access(config.parent, os.W_OK):
        raise InputError(f"{config} cannot be written. Check the folder, or run this with sudo")
    if not yes and not sys.stdin.isatty():
        raise InputError("there is no terminal to ask questions on. Give --yes to ask none")

    def confirm(question: str, assumed: bool) -> bool:
        return assumed if yes else click.confirm(question, default=None)

    checklist = Checklist()
    setup = Setup(load_settings(config) if config.exists() else None, confirm, checklist.show)
    with _service_paused() if in_service and SYSTEMD.is_dir() else nullcontext():
        click.echo("Trying the camera and the lights. Sit in front of it, at arm's length.")
        setup.choose_camera(source)
        setup.choose_lights(rings)
        click.echo("Trying the speakers and the buzzer. Listen for each.")
        setup.choose_sound(speaker, buzzer, in_service)
        if not config.exists():
            config.touch(0o640)  # A camera's address may hold a password.
            config.write_text(HEADER)
            if in_service:
                shutil.chown(config, group="lidwatch")
        save_settings(config, setup.changes)
        click.echo(f"The settings are saved in {config}.")
    checklist.end()
    if not yes:
        click.echo("Now aim the camera. Press Ctrl-C when the page says that it is well aimed.")
        host = ["--host", "0.0.0.0"] if in_service else []  # A unit has no screen, so use a phone.
        aim.command.main(["--config", str(config), *host], standalone_mode=False)


@contextmanager
def _service_paused() -> Iterator[None]:
    """It holds the camera and the pins. It is started again however the setup ends."""
    from edge.capture.pi.pins import open_pin_factory

    subprocess.run(["systemctl", "stop", "lidwatch"], check=False)
    try:
        yield
    finally:
        with suppress(HardwareError):
            open_pin_factory().close()  # lgpio keeps a pin even after its device is closed.
        started = subprocess.run(["systemctl", "start", "lidwatch"], check=False).returncode == 0
    if not started:
        raise HardwareError("the service did not start. To see why, run: journalctl -u lidwatch")
    click.echo("The service is now watching, and will start at every boot.")
