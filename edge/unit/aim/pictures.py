"""The pictures of a snapshot, by name. They are made on the server's thread."""

import math
from typing import cast

import cv2
import numpy as np

from edge.frames import Light, Pixels
from edge.observations import EyeState, Observation
from edge.unit.aim.live import Snapshot

DIFFERENCE_GAIN = 4
JPEG_QUALITY = 75

Place = tuple[float, float]


def eye_places(observation: Observation) -> list[Place]:
    """Two, or none. The place of an eye that is not seen is only a guess."""
    seen = (eye for eye in observation.eyes if eye.state is not EyeState.UNKNOWN)
    places = [(eye.x, eye.y) for eye in seen if eye.x is not None and eye.y is not None]
    return places if len(places) == 2 else []


def pictures_of(snapshot: Snapshot) -> dict[str, Pixels]:
    pictures = {}
    if snapshot.frame and not snapshot.alternating:
        pictures["plain"] = snapshot.frame.pixels
    if snapshot.pair:
        first, last = snapshot.pair
        one, other = first.pixels, last.pixels
        if last.light is Light.INTERLACED:
            one, other = (
                np.asarray(cv2.resize(other[row::2], other.shape[::-1]), np.uint8) for row in (0, 1)
            )
        if one.shape == other.shape:
            if last.light in (Light.BRIGHT, Light.DARK):
                swapped = last.light is Light.BRIGHT
            else:
                eyes = eye_places(snapshot.observation)
                swapped = _glow(other, eyes) > _glow(one, eyes)
            pictures["bright"], pictures["dark"] = (other, one) if swapped else (one, other)
    return pictures


def jpeg(pictures: dict[str, Pixels], name: str, longest_side: int) -> bytes:
    """`name` may also be "difference"."""
    parts = [pictures[part] for part in (("bright", "dark") if name == "difference" else (name,))]
    if (scale := 1 / math.ceil(max(parts[0].shape) / longest_side)) < 1:  # Whole steps are quick.
        shrunk = (cv2.resize(p, None, None, scale, scale, cv2.INTER_AREA) for p in parts)
        parts = cast(list[Pixels], list(shrunk))
    pixels = _difference(*parts) if parts[1:] else parts[0]
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def around(pixels: Pixels, centre: Place, reach: float) -> Pixels:
    """Never empty, even about a point outside the picture."""
    x, y = (round(min(max(centre[n], 0), pixels.shape[1 - n] - 1)) for n in (0, 1))
    half = round(reach)
    return pixels[max(y - half, 0) : y + half + 1, max(x - half, 0) : x + half + 1]


def _glow(pixels: Pixels, eyes: list[Place]) -> float:
    """The pupils' brightness against their surroundings."""
    glows = [around(pixels, eye, 2).mean() / (around(pixels, eye, 20).mean() + 1) for eye in eyes]
    return float(sum(glows) if eyes else pixels.mean())


def _difference(bright: Pixels, dark: Pixels) -> Pixels:
    """The rings never light the face equally, so the dark picture is matched to the other first."""
    reach = (max(bright.shape) // 21 | 1,) * 2
    lit, unlit = (cv2.convertScaleAbs(cv2.blur(p, reach), beta=4) for p in (bright, dark))
    matched = cv2.multiply(dark, cv2.divide(lit, unlit, scale=64), scale=1 / 64)
    return cast(Pixels, cv2.addWeighted(bright, DIFFERENCE_GAIN, matched, -DIFFERENCE_GAIN, 0))
