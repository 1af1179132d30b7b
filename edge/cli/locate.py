"""`lidwatch locate`."""

import logging
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from edge.cli.options import config_option, not_an_address
from edge.errors import InputError, naming
from edge.outputs.lines import EveryLine
from edge.settings import Settings, load_settings

if TYPE_CHECKING:
    from edge.events import EyeReport
    from edge.frames import Pixels

log = logging.getLogger(__name__)


@click.command("locate")
@click.argument("images", nargs=-1, type=not_an_address, metavar="[IMAGE]...")
@click.option("--bright", metavar="B", help="The picture lit by the on-axis ring.")
@click.option("--dark", metavar="D", help="The picture lit by the off-axis ring.")
@click.option(
    "--draw",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Also save each picture here, with its eyes marked.",
)
@config_option
def command(
    images: tuple[str, ...],
    bright: str | None,
    dark: str | None,
    draw: Path | None,
    config: Path | None,
) -> None:
    """Find the eyes in still pictures: one line of JSON for each picture, or for the pair."""
    if (bright is None) != (dark is None):
        raise click.UsageError("--bright and --dark go together")
    if bool(images) == (bright is not None):
        raise click.UsageError("give either pictures, or --bright and --dark")
    settings, stdout = load_settings(config), EveryLine(sys.stdout.buffer)
    failed = False
    for name in images or (str(bright),):
        line: dict[str, object] = {"file": click.format_filename(name)}
        try:
            pixels, faces = _locate(Path(name), dark, settings)
            line["faces"] = [{"eyes": eyes} for eyes in faces]
            if draw is not None:
                line["drawing"] = click.format_filename(_draw(draw, Path(name), pixels, faces))
        except InputError as error:
            log.error("%s", error)
            line["error"], failed = click.format_filename(str(error)), True
        stdout.write(msgspec.json.encode(line) + b"\n")
    sys.exit(failed)


def _locate(
    path: Path, dark_name: str | None, settings: Settings
) -> tuple["Pixels", list[tuple["EyeReport", ...]]]:
    from edge.capture.images import read_image
    from edge.capture.pixel_shape import Stretch

    pixels = read_image(path)
    dark = None if dark_name is None else read_image(Path(dark_name))
    if dark is not None and dark.shape != pixels.shape:
        raise InputError(f"{path} and {dark_name} differ in size, so they are not a pair")
    from edge.locate import locate

    stretch = Stretch.to_square(settings.pixel_aspect)
    faces = locate(stretch.apply(pixels), None if dark is None else stretch.apply(dark), settings)
    return pixels, list(map(stretch.undo, faces))


def _draw(
    folder: Path, original: Path, pixels: "Pixels", faces: list[tuple["EyeReport", ...]]
) -> Path:
    """Saves under a name that is not yet taken: two pictures may share one, or be in `folder`."""
    import cv2

    from edge.outputs.video.overlay import draw_faces

    names = (f"{original.stem}{f'-{n}' if n > 1 else ''}.png" for n in count(1))
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        path = next(folder / name for name in names if not (folder / name).exists())
        path.write_bytes(cv2.imencode(".png", draw_faces(pixels, faces))[1].tobytes())
    return path
