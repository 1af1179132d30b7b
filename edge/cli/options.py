"""What several commands share: options, settings and signals."""

import re
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click
from msgspec.structs import replace

from edge.errors import HardwareError
from edge.settings import Lighting, Settings, load_settings

if TYPE_CHECKING:
    from edge.unit.feed import Attached

Command = TypeVar("Command", bound=Callable[..., Any])

STOP_WITHIN_S = 8


def not_an_address(name: str) -> str:
    """A file's name is repeated in messages, and a camera's address may hold a password."""
    if re.match(r"\s*(rtsp|http)s?(:/|//)", name, re.IGNORECASE):
        raise click.BadParameter("it must be a file; give a camera's address to --source")
    return name


config_option = click.option(
    "--config",
    type=lambda name: Path(not_an_address(name)),
    metavar="FILE",
    help="The settings file.",
)
annotate_option = click.option(
    "--annotate",
    type=click.Path(path_type=Path),
    metavar="OUT.mp4",
    help="Also save the pictures as a video, with the results drawn on them.",
)


def source_options(command: Command) -> Command:
    source = click.option(
        "--source",
        metavar="S",
        help="camera (the default), a webcam such as 0, an rtsp:// or http:// URL, sim, or a file.",
    )
    lighting = click.option(
        "--lighting", type=click.Choice(get_args(Lighting)), help="How a video was lit."
    )
    return config_option(source(lighting(fps_option(command))))


def _rate(text: str) -> float:
    if not 1 <= float(text) <= 1000:
        raise ValueError("it must be from 1 to 1000")
    return float(text)


fps_option = click.option(
    "--fps", "video_fps", type=_rate, metavar="N", help="For a video with no timestamps."
)


def chosen_settings(config: Path | None, **flags: object) -> Settings:
    """The flags of `source_options` override the file."""
    return replace(load_settings(config), **{k: v for k, v in flags.items() if v is not None})


def with_sound(settings: Settings) -> Settings:
    """For a replay that is to be heard."""
    speaker = settings.speaker
    return replace(settings, speaker=replace(speaker, enabled=speaker.enabled is not False))


def running_service(settings: Settings, named: object) -> "Attached | None":
    """The service, if it has the camera that is wanted. Unless a source is `named`, any will do."""
    from edge.capture.source import source_kind
    from edge.unit.feed import Attached

    if source_kind(settings.source) != "camera":
        return None
    try:
        service = Attached()
    except PermissionError:
        if settings.source != "camera":
            return None
        raise HardwareError("the lidwatch service has the camera; run this with sudo") from None
    except OSError:
        return None
    if service.settings.source == settings.source or not named:
        return service
    service.close()
    return None


def stop_on_signals(stop: Callable[[], None], hurry: bool = False) -> list[int]:
    """Returns the list to which each signal is added. A second Ctrl-C does not wait."""
    caught: list[int] = []

    def handle(number: int, _: object) -> None:
        caught.append(number)
        stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if hurry:
            signal.alarm(STOP_WITHIN_S)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As by nohup.
            signal.signal(number, handle)
    return caught
