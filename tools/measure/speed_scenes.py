"""The videos that the benchmark plays."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge.capture.video import VideoFile
from edge.sim import Person, Script, SimulatedCab
from tools.data import data_folder

FPS = 60
Size = tuple[int, int]


def _driver() -> Person:
    return Person().sways().blinks()


def scripts(seconds: float) -> dict[str, tuple[str, Script]]:
    """Each scene's lighting and story."""
    passengers = [
        Person(x=x, y=0.3, eye_distance=32, look=n) for n, x in enumerate((0.12, 0.88), 1)
    ]
    return {
        "infrared": ("alternating", Script(seconds, _driver())),
        "visible": ("steady", Script(seconds, _driver()).sunlight()),
        "interlaced": ("interlaced", Script(seconds, _driver())),
        "empty seat": ("alternating", Script(seconds)),
        "three faces": ("alternating", Script(seconds, _driver(), *passengers)),
        "sparkle": ("alternating", Script(seconds, _driver()).sparkle()),
        "sparkle, empty": ("alternating", Script(seconds).sparkle()),
        "all outputs": ("alternating", Script(seconds, _driver().shuts_eyes(1, 1.5))),
    }


def _letterboxed(pixels: np.ndarray, size: Size) -> np.ndarray:
    zoom = min(size[0] / pixels.shape[1], size[1] / pixels.shape[0])
    matrix = np.array([[zoom, 0, (size[0] - zoom * pixels.shape[1]) / 2], [0, zoom, 0]])
    return cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def _write(path: Path, pictures: Iterable[np.ndarray], size: Size, fps: int) -> None:
    """Uncompressed, so that the largest sizes do not spend minutes in a codec."""
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W%d H%d F%d:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n" % (*size, fps))
        file.writelines(b"FRAME\n" + picture.tobytes() for picture in pictures)


def scenes(path: Path, size: Size, seconds: float) -> Iterator[tuple[str, str]]:
    """Writes each scene to `path` in turn, and yields its name and lighting."""
    for name, (lighting, script) in scripts(seconds).items():
        _write(
            path, (frame.pixels for frame in SimulatedCab(script, size, FPS, lighting)), size, FPS
        )
        yield name, lighting
    if os.environ.get("LIDWATCH_DATA"):
        with VideoFile(data_folder() / "blinks" / "talking_face.webm") as video:
            frames = islice(video, round(seconds * FPS))
            _write(path, (_letterboxed(frame.pixels, size) for frame in frames), size, 25)
        yield "visible, real", "steady"
