"""Semi-synthetic sleepers: the eyes of a person's own full blink, laid over their real video.

The head, the mouth, the shaking and the noise are real, but the lids are frozen. `grafts.csv` is
model-labelled: MediaPipe chose each blink, told lips at rest from busy ones, and placed the eyes
in two frames. OpenCV follows the eyes from there. Our own monitor had no say. Talkers pause only
briefly, so a still face may be as little as 0.35 s of video, played to and fro.
"""

import itertools
import math
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tools.data import BUILD, data_folder, read_rows
from tools.scoreboard.trials import Frames, decode

AWAKE_S, ASLEEP_S = 3, 11
UPRIGHT = (84, 60)
UPRIGHT_EYES = np.array([[18.0, 24.0], [66.0, 24.0]])
"""Faces are aligned in a small upright picture of the brows, eyes and nose."""
GRAFT_SIZE, GRAFT_EDGE = (0.72, 0.46), 0.03
"""In eye distances: the oval that is laid over each eye, and the blur of its edge."""


class Shot(NamedTuple):
    t: float
    pixels: np.ndarray
    """Shared between shots: copy it before you draw on it."""
    eyes: np.ndarray
    """[[x, y], [x, y]], image-left first."""


class Sleeper(NamedTuple):
    file: str
    face: str
    """`still` has the lips at rest. `busy` talks, chews or yawns."""
    first: int
    onset: int
    last: int
    """The frames from `first` to `onset` show the driver awake, and the rest get the shut eyes."""
    blink: int
    onset_eyes: tuple[float, ...]
    blink_eyes: tuple[float, ...]

    @property
    def eye_distance(self) -> float:
        return math.dist(self.onset_eyes[:2], self.onset_eyes[2:])

    def shots(
        self, awake_s: float = AWAKE_S, asleep_s: float = ASLEEP_S, shut: bool = True
    ) -> Iterator[Shot]:
        """The eyes shut at exactly `awake_s`. Without `shut`, it is the same video awake."""
        real, grafted = _footage(self)
        onset = self.onset - self.first
        before = list(_to_and_fro(real[onset::-1], awake_s))[:0:-1]
        yield from (shot._replace(t=awake_s - shot.t) for shot in before)
        for shot in _to_and_fro(grafted if shut else real[onset:], asleep_s):
            yield shot._replace(t=awake_s + shot.t)

    def frames(
        self, awake_s: float = AWAKE_S, asleep_s: float = ASLEEP_S, shut: bool = True
    ) -> Frames:
        return ((shot.t, shot.pixels) for shot in self.shots(awake_s, asleep_s, shut))


@cache
def sleepers(face: str | None = None) -> list[Sleeper]:
    """All of them, or only the `still` or the `busy` ones. Nobody is twice in either."""
    found = []
    for row in read_rows(Path(__file__).with_name("grafts.csv")):
        numbers = [int(row[name]) for name in ("first", "onset", "last", "blink")]
        eyes = [tuple(map(float, row[name].split())) for name in ("onset_eyes", "blink_eyes")]
        found.append(Sleeper._make([row["file"], row["face"], *numbers, *eyes]))
    return [sleeper for sleeper in found if face in (None, sleeper.face)]


def _to_and_fro(shots: list[Shot], seconds: float) -> Iterator[Shot]:
    """Timed from 0, with the video's own steps between frames."""
    t, last = 0.0, shots[0]
    for shot in itertools.cycle(shots + shots[-2:0:-1]):
        t, last = t + abs(shot.t - last.t), shot
        if t > seconds:
            return
        yield shot._replace(t=t)


@lru_cache(maxsize=1)
def _footage(sleeper: Sleeper) -> tuple[list[Shot], list[Shot]]:
    """The real frames, and those from the onset with the eyes shut."""
    video = decode(data_folder() / sleeper.file)
    frames = list(itertools.islice(video, max(sleeper.last, sleeper.blink) + 1))
    blink, frames = frames[sleeper.blink][1], frames[sleeper.first : sleeper.last + 1]
    warps = _warps(sleeper, blink, [pixels for _, pixels in frames])
    real = [
        Shot(t, pixels, cv2.transform(UPRIGHT_EYES[None], warp)[0])
        for (t, pixels), warp in zip(frames, warps, strict=True)
    ]
    from_blink = np.linalg.inv(np.r_[_placing(sleeper.blink_eyes), [[0, 0, 1]]])
    later = list(zip(real, warps, strict=True))[sleeper.onset - sleeper.first :]
    return real, [_graft(shot, blink, warp @ from_blink) for shot, warp in later]


def _placing(eyes: tuple[float, ...]) -> np.ndarray:
    """The warp from the upright picture to a frame that has its eyes here."""
    return cv2.estimateAffinePartial2D(UPRIGHT_EYES, np.reshape(eyes, (2, 2)))[0]


def _upright(pixels: np.ndarray, warp: np.ndarray) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, warp, UPRIGHT, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _ovals(shape: tuple[int, ...], eyes: np.ndarray) -> np.ndarray:
    (dx, dy), mask = eyes[1] - eyes[0], np.zeros(shape, np.float32)
    size, roll = math.hypot(dx, dy), math.degrees(math.atan2(dy, dx))
    for centre in eyes.tolist():
        cv2.ellipse(mask, (centre, [side * size for side in GRAFT_SIZE], roll), 1.0, -1)
    return cv2.GaussianBlur(mask, (0, 0), GRAFT_EDGE * size)


def _warps(sleeper: Sleeper, blink: np.ndarray, pictures: list[np.ndarray]) -> np.ndarray:
    """Matches the face around the eyes to the blink's, in each frame. It is slow, so it is kept."""
    name = f"{Path(sleeper.file).stem} {sleeper.first} {sleeper.onset} {sleeper.last}"
    kept = BUILD / "scoreboard" / "grafts" / f"{name} {sleeper.blink}.npy"
    if kept.exists():
        return np.load(kept)
    template = _upright(blink, _placing(sleeper.blink_eyes))
    around = (_ovals(template.shape, UPRIGHT_EYES) < 0.9).astype(np.uint8)
    enough = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 2e-4)
    onset, warps = sleeper.onset - sleeper.first, np.empty((len(pictures), 2, 3))
    for order in (range(onset, len(pictures)), range(onset, -1, -1)):
        warp = _placing(sleeper.onset_eyes)
        for index in order:
            face, step = _upright(pictures[index], warp), np.eye(2, 3, dtype=np.float32)
            cv2.findTransformECC(template, face, step, cv2.MOTION_AFFINE, enough, around, 3)
            warps[index] = warp = warp @ np.r_[step, [[0, 0, 1]]]
    kept.parent.mkdir(parents=True, exist_ok=True)
    np.save(unfinished := kept.with_suffix(f".{os.getpid()}.npy"), warps)
    unfinished.rename(kept)
    return warps


def _graft(shot: Shot, blink: np.ndarray, warp: np.ndarray) -> Shot:
    """The shut eyes take the brightness of the skin that they are blended into."""
    reach = math.dist(*shot.eyes) / 2
    corner = (shot.eyes.min(axis=0) - reach).clip(0).astype(int)
    right, bottom = (shot.eyes.max(axis=0) + reach).astype(int)
    pixels = shot.pixels.copy()
    face = pixels[corner[1] : bottom, corner[0] : right]
    warp = warp - np.c_[np.zeros((2, 2)), corner]
    lids = cv2.warpAffine(
        blink, warp, face.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    mask = _ovals(face.shape, shot.eyes - corner)
    edge = mask * (1 - mask)
    lids = cv2.convertScaleAbs(lids, alpha=(edge * face).sum() / (edge * lids).sum())
    face[:] = cv2.blendLinear(lids, face, mask, 1 - mask)
    return shot._replace(pixels=pixels)
