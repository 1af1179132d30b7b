"""A snapshot as the page gets it. Its pictures are encoded once, however many are watching."""

import asyncio
from math import dist

import cv2
import msgspec

from edge.capture.source import source_kind
from edge.frames import Pixels
from edge.outputs.video.overlay import gravest_first
from edge.unit.aim.advice import Adviser, Region
from edge.unit.aim.live import PLOT_SECONDS, LiveView, Snapshot
from edge.unit.aim.pictures import eye_places, pictures_of

POLL_S = 0.025
PATIENCE_S = 2.0
LONGEST_SIDE = 800
JPEG_QUALITY = 75


class Updates:
    def __init__(self, view: LiveView, can_save: bool) -> None:
        self._view, self._can_save = view, can_save
        self._adviser = Adviser()
        self._encoded: Snapshot | None = None
        self._jpegs: dict[str, bytes] = {}

    async def next(self, draft: Region | None) -> bytes | None:
        """The first snapshot taken from now on, so that old pictures never pass for live ones."""
        stale = self._view.snapshot
        for _ in range(round(PATIENCE_S / POLL_S)):
            await asyncio.sleep(POLL_S)
            snapshot = self._view.snapshot
            if snapshot is not None and snapshot is not stale:
                return self._encode(snapshot, draft)
        return None

    def _encode(self, snapshot: Snapshot, draft: Region | None) -> bytes:
        if snapshot is not self._encoded:
            pictures = pictures_of(snapshot)
            self._adviser.follow(snapshot, pictures)
            self._encoded, self._jpegs = snapshot, {n: _jpeg(p) for n, p in pictures.items()}
        view, seen, openness = self._view, snapshot.observation, snapshot.openness
        places = eye_places(seen)
        return msgspec.json.encode(
            {
                "t": seen.t,
                "source": source_kind(view.settings.source),
                "mode": snapshot.event.mode,
                "fps": (len(openness) - 1) / (seen.t - openness[0][0] or 1),
                "size": snapshot.frame and snapshot.frame.pixels.shape[::-1],
                "pictures": self._jpegs,
                "eyes": [eye for eye in snapshot.event.eyes if eye.x is not None],
                "eye_distance": dist(*places) if places else None,
                "pupils": [(eye.x, eye.y) for eye in seen.eyes if eye.bright_pupil],
                "openness": [(round(1 - (seen.t - t) / PLOT_SECONDS, 4), v) for t, v in openness],
                "closed_openness": view.settings.fatigue.closed_openness,
                "alerts": gravest_first(snapshot.alerts),
                "advice": self._adviser.advise(snapshot, view.seat.region, draft),
                "seat": view.seat.region,
                "saved_seat": view.saved_seat.region,
                "can_save": self._can_save,
            },
            enc_hook=float,
        )


def _jpeg(pixels: Pixels) -> bytes:
    scale = min(LONGEST_SIDE / max(pixels.shape), 1)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
