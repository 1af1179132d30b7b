"""A snapshot as the page gets it. Each is encoded once, however many browsers are watching."""

import asyncio
from math import dist

import cv2
import msgspec
import numpy as np

from edge.aim.advice import Adviser
from edge.aim.live import PLOT_SECONDS, LiveView, Snapshot
from edge.frames import MIN_SIDE, Pixels
from edge.infrared import difference_picture
from edge.outputs.overlay import gravest_first
from edge.sources import source_kind

POLL_S = 0.025
PATIENCE_S = 3.0
LONGEST_SIDE = 800
JPEG_QUALITY = 75
DIFFERENCE_GAIN = 4


class Updates:
    def __init__(self, view: LiveView) -> None:
        self._view = view
        self._adviser = Adviser()
        self._encoded: tuple[Snapshot, bytes] | None = None
        blank = np.zeros((MIN_SIDE, MIN_SIDE), np.uint8)
        difference_picture(blank, blank)  # Loading its kernel later would hold up the frames.

    async def next(self) -> bytes | None:
        """The first snapshot taken from now on, so that old pictures never pass for live ones."""
        stale = self._view.snapshot
        for _ in range(round(PATIENCE_S / POLL_S)):
            await asyncio.sleep(POLL_S)
            snapshot = self._view.snapshot
            if snapshot is not None and snapshot is not stale:
                if self._encoded is None or self._encoded[0] is not snapshot:
                    self._encoded = snapshot, self._encode(snapshot)
                return self._encoded[1]
        return None

    def _encode(self, snapshot: Snapshot) -> bytes:
        now, openness, pixels = snapshot.observation.t, snapshot.openness, snapshot.pixels
        eyes = [eye for eye in snapshot.event.eyes if eye.x is not None]
        places = [(eye.x or 0, eye.y or 0) for eye in eyes]
        return msgspec.json.encode(
            {
                "t": now,
                "source": source_kind(snapshot.settings.source),
                "mode": snapshot.event.mode,
                "fps": (len(openness) - 1) / (now - openness[0][0] or 1),
                "size": None if pixels is None else pixels.shape[::-1],
                "pictures": {name: _jpeg(picture) for name, picture in _pictures(snapshot).items()},
                "eyes": eyes,
                "eye_distance": dist(*places) if len(places) == 2 else None,
                "tracks": snapshot.tracks,
                "openness": [(round(1 - (now - t) / PLOT_SECONDS, 4), v) for t, v in openness],
                "closed_openness": snapshot.settings.fatigue.closed_openness,
                "alerts": gravest_first(snapshot.alerts),
                "advice": self._adviser.advise(snapshot),
                "seat": self._view.settings.seat.region,
            }
        )


def _pictures(snapshot: Snapshot) -> dict[str, Pixels]:
    pictures = {}
    if snapshot.pixels is not None and not snapshot.alternating:
        pictures["plain"] = snapshot.pixels
    if pair := snapshot.pair:
        # The tracker's picture is mid-grey where the two agree; pupils show better on black.
        brighter = np.maximum(difference_picture(*pair), 128) - 128
        difference = np.asarray(cv2.convertScaleAbs(brighter, alpha=DIFFERENCE_GAIN), np.uint8)
        pictures |= {"bright": pair.bright, "dark": pair.dark, "difference": difference}
    return pictures


def _jpeg(pixels: Pixels) -> bytes:
    scale = min(LONGEST_SIDE / max(pixels.shape), 1)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
