"""What several commands share: options, settings and signals."""

import re
import shlex
import signal
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from edge.errors import HardwareError, LidwatchError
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


def file_name(name: str) -> Path:
    return Path(not_an_address(name))


config_option = click.option("--config", type=file_name, metavar="FILE", help="The settings file.")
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


def address_options(port: int, others: str) -> Callable[[Command], Command]:
    """`others` says what a host of 0.0.0.0 is for."""
    text = f"By default only this computer can open the page. Give 0.0.0.0 {others}."
    host = click.option("--host", default="127.0.0.1", metavar="ADDRESS", help=text)
    ports = click.IntRange(0, 65535)
    pick = click.option("--port", type=ports, default=port, show_default=True, help="0 picks one.")
    return lambda command: host(pick(command))


def need_extra(extra: str, *libraries: str) -> None:
    if missing := [name for name in libraries if not find_spec(name)]:
        # A bare `pip` is another Python's, under sudo or beside the installed service.
        install = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise LidwatchError(f"this needs the extra `{extra}`; install it with: {install}")


def number_from(least: float, most: float) -> Callable[[str], float]:
    """click's FloatRange lets "nan" through."""

    def number(text: str) -> float:
        if not least <= float(text) <= most:
            raise ValueError(f"it must be from {least} to {most}")
        return float(text)

    return number


fps_option = click.option(
    "--fps", "video_fps", type=number_from(1, 1000), metavar="N", help="A video's true frame rate."
)


def given(flags: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in flags.items() if value is not None}


def chosen_settings(config: Path | None, **flags: object) -> Settings:
    """The flags of `source_options` override the file."""
    return load_settings(config).changed(given(flags))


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
