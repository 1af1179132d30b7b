"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from msgspec.structs import replace

from edge.settings import Lighting, Settings, load_settings

Command = TypeVar("Command", bound=Callable[..., Any])

config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="The settings file."
)


def source_options(command: Command) -> Command:
    source = click.option(
        "--source", metavar="S", help="camera (the default), sim, a webcam such as 0, or a file."
    )
    lighting = click.option(
        "--lighting", type=click.Choice(get_args(Lighting)), help="How a video was lit."
    )
    return config_option(source(lighting(command)))


def chosen_settings(config: Path | None, source: str | None, lighting: str | None) -> Settings:
    """Flags override the file."""
    flags = {"source": source, "lighting": lighting}
    return replace(load_settings(config), **{k: v for k, v in flags.items() if v is not None})
