"""Semi-synthetic versions of real video: the eyes covered, or a shut frame held."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from edge.frames import Frame

Filling = Callable[[np.ndarray, np.ndarray, float], np.ndarray]
"""From a picture, its eye centres and their distance, to what the covering shows."""


def _shifted(pixels: np.ndarray, down: float) -> np.ndarray:
    return np.roll(pixels, round(down), axis=0)


def _skin(pixels: np.ndarray, eyes: np.ndarray, size: float) -> np.ndarray:
    cheeks = [cv2.getRectSubPix(pixels, (9, 9), (x, y + 0.45 * size)) for x, y in eyes.tolist()]
    return np.full_like(pixels, np.mean(cheeks))


def _fingers(pixels: np.ndarray, eyes: np.ndarray, size: float) -> np.ndarray:
    """A crease runs right across both eyes."""
    rows = (np.arange(len(pixels))[:, None] - eyes[:, 1].mean()) / (0.3 * size)
    return (_skin(pixels, eyes, size) * (0.5 + 0.5 * np.abs(np.sin(np.pi * rows)) ** 0.4)).astype(
        "u1"
    )


FILLINGS: dict[str, Filling] = {
    "skin": _skin,
    "forehead": lambda pixels, _, size: _shifted(pixels, 0.7 * size),
    "cheeks": lambda pixels, _, size: _shifted(pixels, -0.5 * size),
    "fingers": _fingers,
    "black": lambda pixels, *_: np.full_like(pixels, 10),
    "glare": lambda pixels, *_: np.full_like(pixels, 255),
    "blur": lambda pixels, _, size: cv2.blur(cv2.blur(pixels, (int(size / 2),) * 2), (9, 9)),
}


def with_noise(pixels: np.ndarray, index: int) -> np.ndarray:
    noise = np.random.default_rng(index).integers(-2, 3, pixels.shape, np.int16)
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


def cover_eyes(pixels: np.ndarray, eyes: np.ndarray, filling: str, band: bool) -> np.ndarray:
    """One band across both eyes, or a soft oval on each."""
    line = eyes[1] - eyes[0]
    size, tilt = float(np.hypot(*line)), float(np.degrees(np.arctan2(line[1], line[0])))
    mask = np.zeros(pixels.shape, np.float32)
    if band:
        corners = cv2.boxPoints((tuple(eyes.mean(axis=0).tolist()), (1.8 * size, 0.5 * size), tilt))
        cv2.fillConvexPoly(mask, corners.round().astype(np.int32), 1.0)
    else:
        for centre in eyes.tolist():
            cv2.ellipse(mask, (tuple(centre), (0.7 * size, 0.42 * size), tilt), 1.0, -1)
        mask = cv2.blur(mask, (int(size / 20) | 1,) * 2)
    return cv2.blendLinear(FILLINGS[filling](pixels, eyes, size), pixels, mask, 1 - mask)


def hold_frame(frames: list[Frame], at: int, seconds: float) -> Iterator[Frame]:
    """The video with frame `at` on show for `seconds`, with fresh sensor noise."""
    held, repeats = frames[at], round(seconds * 30)
    yield from frames[:at]
    for n in range(repeats):
        yield Frame(with_noise(held.pixels, n), held.t + n / 30, at + n)
    for frame in frames[at + 1 :]:
        yield replace(frame, t=frame.t + (repeats - 1) / 30, index=frame.index + repeats - 1)
