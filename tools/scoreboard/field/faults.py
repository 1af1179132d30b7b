"""Semi-synthetic: faults that users of driver monitors report, staged on anybody's video."""

import itertools
import math
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tools.scoreboard import cab
from tools.scoreboard.field.covers import ovals, skin
from tools.scoreboard.grafts import Shot, Sleeper
from tools.scoreboard.trials import SENSOR_NOISE, Frames, decode, dimmed, each, noisy, scaled

WIDTH, HEIGHT, SIZE, FPS = 288, 224, 56, 15
"""Everybody is shown this small, with the eyes this far apart, and at this rate, to save time."""
Shots = Iterable[Shot]


class Stage(NamedTuple):
    onset: float
    """When the eyes shut. In the control, it is when they would have."""
    asleep: bool
    seed: int


def framed(shots: Shots) -> Iterator[Shot]:
    """Scaled and cropped alike throughout, so that the head still moves."""
    warp, done = None, {}
    for t, pixels, eyes in shots:
        if warp is None:
            scale = SIZE / math.dist(*eyes)
            warp = np.c_[np.eye(2), (WIDTH / 2, 0.42 * HEIGHT) - scale * eyes.mean(axis=0)].round()
        if id(pixels) not in done:
            small = cv2.warpAffine(
                scaled(pixels, scale), warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE
            )
            done[id(pixels)] = pixels, small  # Keeping the original keeps its id from being reused.
        yield Shot(t, done[id(pixels)][1], (eyes + 0.5) * scale - 0.5 + warp[:, 2])


def _laid(shot: Shot, layer: np.ndarray, opacity: np.ndarray, middle: np.ndarray) -> Shot:
    """With a square picture blended in round `middle`."""
    side, pixels = len(opacity), shot.pixels.copy()
    x, y = (middle - side / 2).round().astype(int).clip(0, np.subtract(pixels.shape[::-1], side))
    under = pixels[y : y + side, x : x + side]
    under[:] = cv2.blendLinear(layer, under, opacity, 1 - opacity)
    return shot._replace(pixels=pixels)


def glare(shots: Shots, _: Stage, radius: float, sliding: float = 0.0) -> Iterator[Shot]:
    """A lamp reflected in spectacles. Both lengths are in eye distances."""
    for t, pixels, eyes in shots:
        for x, y in eyes + SIZE * sliding * np.sin([2.0 * t, 1.3 * t]):
            down, across = (
                np.exp(-(((np.arange(n) - at) / (radius * SIZE)) ** 2), dtype=np.float32)
                for n, at in zip(pixels.shape, (y, x), strict=True)
            )
            pixels = cv2.add(pixels, cv2.convertScaleAbs(np.outer(500 * down, across)))
        yield Shot(t, pixels, eyes)


def hair(shots: Shots, stage: Stage) -> Iterator[Shot]:
    """150 dark strands hang over one eye."""
    random, fine = np.random.default_rng(stage.seed), np.zeros((4 * SIZE, 4 * SIZE), np.uint8)
    for top, lean, length in random.uniform((0.2, -0.12, 0.6), (0.8, 0.12, 1), (150, 3)):
        ends = np.array([[top, 0], [top + lean, length]]) * len(fine)
        cv2.line(fine, *ends.astype(int).tolist(), 255)
    opacity, dark = scaled(fine, 0.25) / np.float32(255), np.full((SIZE, SIZE), 20, np.uint8)
    return (_laid(shot, dark, opacity, shot.eyes[stage.seed % 2]) for shot in shots)


def patch(shots: Shots, stage: Stage) -> Iterator[Shot]:
    """Of the skin's own tone, over one eye."""
    opacity = ovals((SIZE, SIZE), np.full((1, 2), SIZE / 2), SIZE)
    for shot in shots:
        tone = skin(shot.pixels, shot.eyes, SIZE)[:SIZE, :SIZE]
        yield _laid(shot, tone, opacity, shot.eyes[stage.seed % 2])


def _beside(shots: Shots, awake: list[Shot], size: float, since: float) -> Iterator[Shot]:
    """The passenger is the driver's own mirror image, `size` times as large."""
    others = [scaled(shot.pixels[:, -WIDTH // 5 : WIDTH // 5 : -1], size) for shot in awake]
    for shot, other in zip(shots, itertools.cycle(others[::-1] + others)):
        seat = np.full((HEIGHT, other.shape[1]), 90, np.uint8)
        if shot.t >= since:
            seat[: len(other)] = other
        yield shot._replace(pixels=np.hstack([shot.pixels, seat]))


def _lowered(shot: Shot, share: float) -> Shot:
    """By this share of the picture's height."""
    rows, pixels = round(min(max(share, 0), 1) * HEIGHT), np.full_like(shot.pixels, 90)
    pixels[rows:] = shot.pixels[: HEIGHT - rows]
    return Shot(shot.t, pixels, shot.eyes + np.array([0, rows]))


def other_seat(shots: Shots, stage: Stage) -> Iterator[Shot]:
    """The passenger sits down first. The driver has come 3 s before the onset."""
    shots = list(shots)
    arriving = (_lowered(shot, 2 * (stage.onset - 3 - shot.t)) for shot in shots)
    return _beside(arriving, [shot for shot in shots if shot.t < stage.onset], 0.8, 0)


def slump(shots: Shots, stage: Stage) -> Iterator[Shot]:
    """The sleeper sinks out of view. A face in the back is there all along, or comes then."""
    shots, since = list(shots), (stage.onset + 1) * (stage.seed // 2 % 2)
    sinking = (_lowered(s, stage.asleep * (s.t - stage.onset - 0.7) / 1.5) for s in shots)
    return _beside(sinking, [shot for shot in shots if shot.t < stage.onset], 40 / 62, since)


def squeezed(frames: Frames, _: float, corrected: bool) -> Frames:
    """A recorder's half-width mode. `pixel_aspect` stretches it out again."""
    half = each(frames, lambda p: cv2.resize(p, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA))
    return each(half, lambda p: cv2.resize(p, None, fx=2, fy=1)) if corrected else half


def held(frames: Frames, stage: Stage) -> Frames:
    """One shut frame with a grey level of noise: the stillest that a sleeper could be."""
    return noisy(stuck(frames, stage._replace(onset=stage.onset + 0.5)), 1)


def stuck(frames: Frames, stage: Stage, clock: bool = False) -> Frames:
    """From just before the onset. Whatever draws the clock goes on working."""
    for t, pixels in frames:
        if t < stage.onset - 0.2:
            last = pixels
        shown = last.copy()
        if clock:
            cv2.putText(shown, f"03:14:{t:04.1f}", (4, len(shown) // 10), 0, 0.6, 255, 2)
        yield t, shown


def reencoded(frames: Frames) -> Frames:
    """Through H.264, with a key frame every 2 s."""
    times, pictures = zip(*frames, strict=True)
    height, width = (side // 2 * 2 for side in pictures[0].shape)
    with tempfile.TemporaryDirectory() as folder:
        command = f"ffmpeg -v error -f rawvideo -pix_fmt gray -s {width}x{height} -r {FPS} -i - "
        command += f"-c:v libx264 -preset veryfast -threads 1 -pix_fmt yuv420p -g {2 * FPS} a.mkv"
        raw = np.array(pictures)[:, :height, :width].tobytes()
        subprocess.run(command.split(), input=raw, cwd=folder, check=True)
        yield from zip(times, (p for _, p in decode(Path(folder) / "a.mkv")), strict=True)


IN_THE_CAB: dict[str, Callable[[Shots, Stage], Shots]] = {
    "glare": partial(glare, radius=0.1),
    "sliding glare": partial(glare, radius=0.1, sliding=0.12),
    "small glare": partial(glare, radius=0.05),
    "hair": hair,
    "patch": patch,
    "other seat": other_seat,
    "slump": slump,
}
IN_THE_CAMERA: dict[str, cab.Condition] = {
    "soft": partial(cab.defocused, sigma=0.045),
    "dark": lambda frames, _: each(frames, lambda pixels: dimmed(pixels, 0.2)),
    **cab.CAB,
    **cab.WORSE,
    "half width": partial(squeezed, corrected=False),
    "half width, corrected": partial(squeezed, corrected=True),
}
IN_THE_STREAM: dict[str, Callable[[Frames, Stage], Frames]] = {
    "stuck with a clock": partial(stuck, clock=True),
    "stuck and re-encoded": lambda frames, stage: reencoded(stuck(frames, stage)),
    "held": held,
    "re-encoded": lambda frames, _: reencoded(frames),
}
DRAWN = [name for name in (*IN_THE_CAB, *IN_THE_CAMERA, *IN_THE_STREAM) if name != "held"]
"""What the campaign draws from. A held frame is a kind of sleeper, and has no awake twin."""


def spoilt(shots: Shots, faults: Iterable[str], stage: Stage) -> Frames:
    """The faults come in the order in which the light meets them."""
    chosen, size = set(faults), float(SIZE)
    for name in filter(chosen.__contains__, IN_THE_CAB):
        shots = IN_THE_CAB[name](shots, stage)
    frames: Frames = ((shot.t, shot.pixels) for shot in shots)
    # Shrinking comes last, since the other conditions are scaled to the face.
    for name in sorted(filter(chosen.__contains__, IN_THE_CAMERA), key=lambda n: "apart" in n):
        frames = IN_THE_CAMERA[name](frames, size)
    frames = noisy(frames, 7 if "dim and noisy" in chosen else SENSOR_NOISE)
    for name in filter(chosen.__contains__, IN_THE_STREAM):
        frames = IN_THE_STREAM[name](frames, stage)
    return frames


@lru_cache(maxsize=4)
def footage(sleeper: Sleeper, onset: float, seconds: float, asleep: bool) -> list[Shot]:
    shots = sleeper.shots(onset, seconds, asleep)
    return list(
        framed(next(same) for _, same in itertools.groupby(shots, lambda s: s.t * FPS // 1))
    )


def staged(sleeper: Sleeper, faults: Iterable[str], stage: Stage, seconds: float) -> Frames:
    """It lasts for `seconds` after the onset."""
    return spoilt(footage(sleeper, stage.onset, seconds, stage.asleep), faults, stage)
