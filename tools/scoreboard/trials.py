"""A trial, and the ways in which a clip is changed to make one."""

import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.capture.decoder import Decoder
from tools.data import data_folder, read_rows

Frames = Iterable[tuple[float, np.ndarray]]
"""Each picture after its time."""
NOISE_SAMPLES = 1 << 21
SENSOR_NOISE, ROAD_KMH = 1.5, 80.0
AS_IT_IS, ON_THE_ROAD = "as it is", ("drives", "trucks")
X264 = "-an -fps_mode passthrough -c:v libx264 -preset ultrafast -crf 23 -threads 1"


class Trial(NamedTuple):
    file: str
    """Under the data folder. Trials are played in its order, so that a clip is decoded once."""
    way: str
    frames: Callable[[], Frames]
    ends_at_alarm: bool = False
    """The first closure alarm decides it, so the rest need not be played."""
    speed_kmh: float | None = None

    @property
    def name(self) -> str:
        return f"{self.file} {self.way}"

    def path(self, folder: Path, ending: str) -> Path:
        """Where something about it is kept."""
        return folder / (self.name.replace("/", " ") + ending)

    @property
    def person(self) -> str:
        return person_and_fold(self.file)[0]

    @property
    def fold(self) -> str:
        """`sealed` people are only scored: nothing is fitted on them, and no frame is shown."""
        return person_and_fold(self.file)[1]


@cache
def catalogue(data_set: str) -> dict[str, dict[str, str]]:
    """Each file's row in the set's own table, if it has one."""
    tables = (data_folder() / data_set / name for name in ("clips.csv", "faces.csv"))
    rows = (row for path in tables if path.exists() for row in read_rows(path))
    return {f"{data_set}/{row['file']}": row for row in rows}


def person_and_fold(file: str) -> tuple[str, str]:
    """ZJU's clips start with the person's number. Where nobody is named, a file is a person."""
    row = catalogue(file.split("/")[0]).get(file, {})
    unnamed = file.split("_")[0] if file.startswith("blinks") else file
    return row.get("person") or row.get("session") or unnamed, row.get("fold", "fit")


def decode(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """The pixels that `lidwatch run` gets, on the file's timestamps, from its first frame."""
    decoder, first = Decoder(str(path)), None
    if not decoder.open():
        raise SystemExit(f"{path} is not a video")
    while (pixels := decoder.read()) is not None:
        first = decoder.stamp if first is None else first
        yield decoder.stamp - first, pixels


@lru_cache(maxsize=1)
def clip(file: str) -> list[tuple[float, np.ndarray]]:
    return list(decode(data_folder() / file))


@cache
def _noise_bank(sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """What to add and what to take away: two saturating byte operations are the cheapest."""
    noise = np.random.RandomState(0).normal(0, sigma, NOISE_SAMPLES).round()
    return noise.clip(0, 255).astype(np.uint8), (-noise).clip(0, 255).astype(np.uint8)


def noisy(frames: Frames, sigma: float = SENSOR_NOISE) -> Frames:
    for index, (t, pixels) in enumerate(frames):
        at = index * 104_729 % (NOISE_SAMPLES - pixels.size)
        up, down = (
            bank[at : at + pixels.size].reshape(pixels.shape) for bank in _noise_bank(sigma)
        )
        raised = cv2.add(pixels, up)
        yield t, cv2.subtract(raised, down, dst=raised)


def each(frames: Frames, change: Callable[[np.ndarray], np.ndarray]) -> Frames:
    """A held picture is changed only once."""
    last, changed = None, np.empty(0)
    for t, pixels in frames:
        if pixels is not last:
            last, changed = pixels, change(pixels)
        yield t, changed


def scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    how = cv2.INTER_AREA if scale < 0.8 else cv2.INTER_LINEAR
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=how)


def dimmed(pixels: np.ndarray, light: float) -> np.ndarray:
    return cv2.convertScaleAbs(pixels, alpha=light)


def flickering(frames: Frames, light: float) -> Frames:
    """A lamp that leaves every other frame with this share of the light."""
    for index, (t, pixels) in enumerate(frames):
        yield t, pixels if index % 2 else dimmed(pixels, light)


def at_rate(frames: list[tuple[float, np.ndarray]], fps: int) -> Frames:
    """Frames are dropped or repeated, as a video converter would."""
    times = np.arange(0, frames[-1][0], 1 / fps)
    shown = np.searchsorted([t for t, _ in frames], times + 0.5 / fps) - 1
    return ((float(t), frames[index][1]) for t, index in zip(times, shown, strict=True))


def reencoded(file: str) -> Frames:
    with tempfile.NamedTemporaryFile(suffix=".mkv") as copy:
        command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", str(data_folder() / file)]
        subprocess.run([*command, *X264.split(), copy.name], check=True)
        yield from decode(Path(copy.name))


WAYS: dict[str, Callable[[str], Frames]] = {
    AS_IT_IS: clip,
    "mirrored": lambda file: each(clip(file), lambda pixels: cv2.flip(scaled(pixels, 0.85), 1)),
    "dim": lambda file: noisy(each(clip(file), lambda pixels: dimmed(pixels, 0.5)), 4),
}
CONVERSIONS: dict[str, Callable[[str], Frames]] = {
    "10 fps": lambda file: at_rate(clip(file), 10),
    "15 fps": lambda file: at_rate(clip(file), 15),
    "60 fps": lambda file: at_rate(clip(file), 60),
    "half size": lambda file: each(clip(file), lambda pixels: scaled(pixels, 0.5)),
    "re-encoded": reencoded,
}


def played(file: str, way: str = AS_IT_IS) -> Trial:
    speed = ROAD_KMH if file.startswith(ON_THE_ROAD) else None
    return Trial(file, way, partial((WAYS | CONVERSIONS)[way], file), speed_kmh=speed)
