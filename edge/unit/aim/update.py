"""A snapshot as the page gets it. Its pictures are encoded once, however many are watching."""

import asyncio
from math import dist, inf

import msgspec

from edge.capture.source import public_name, source_kind
from edge.frames import Pixels
from edge.outputs.video.overlay import gravest_first
from edge.unit.aim.advice import Adviser
from edge.unit.aim.live import LiveView, Snapshot
from edge.unit.aim.pictures import eye_places, jpeg, pictures_of

POLL_S = 0.1
PATIENCE_S = 2.0
LARGE, SMALL = (800, 0.0), (320, 0.5)
"""A picture's longest side, and the seconds for which it is sent again."""


class Updates:
    def __init__(self, view: LiveView, device: str, can_save: bool) -> None:
        self._view, self._adviser = view, Adviser()
        source = view.settings.source
        self._fixed = {"device": device, "source": source_kind(source), "can_save": can_save}
        name = "" if source in ("camera", "sim") else public_name(source)
        self._fixed["source_name"] = name.encode(errors="replace").decode()
        self._jpegs: dict[tuple[str, int], tuple[float, bytes]] = {}

    async def next(self, large: str) -> bytes | None:
        """A snapshot taken from now on, so that old pictures never pass for live ones."""
        stale = self._view.snapshot
        for _ in range(round(PATIENCE_S / POLL_S)):
            await asyncio.sleep(POLL_S)
            snapshot = self._view.snapshot
            if snapshot is not None and snapshot is not stale:
                return self._encode(snapshot, large)
            if self._view.summary:
                break
        return None

    def _encode(self, snapshot: Snapshot, large: str) -> bytes:
        view, seen, pictures = self._view, snapshot.observation, pictures_of(snapshot)
        names = [*pictures, *["difference"] * ("bright" in pictures)]
        large = large if large in names else "".join(names[:1])
        sizes = {name: LARGE if name == large else SMALL for name in names}
        places = eye_places(seen)
        update = {
            "t": seen.t,
            "mode": snapshot.event.mode,
            "size": snapshot.frame and snapshot.frame.pixels.shape[::-1],
            "pictures": {n: self._jpeg(seen.t, pictures, n, *size) for n, size in sizes.items()},
            "large": large,
            "eyes": [eye for eye in snapshot.event.eyes if eye.x is not None],
            "eye_distance": dist(*places) if places else None,
            "pupils": [(eye.x, eye.y) for eye in seen.eyes if eye.bright_pupil],
            "gaze": snapshot.event.gaze,
            "openness": snapshot.openness,
            "alerts": gravest_first(snapshot.alerts),
            "advice": self._adviser.advise(snapshot, pictures, view.seat.region),
            "seat": view.seat.region,
            "saved_seat": view.saved_seat.region,
        }
        return msgspec.json.encode(update | self._fixed, enc_hook=float)

    def _jpeg(self, t: float, of: dict[str, Pixels], name: str, side: int, kept_s: float) -> bytes:
        if not 0 <= t - self._jpegs.get((name, side), (inf,))[0] <= kept_s:
            self._jpegs[name, side] = t, jpeg(of, name, side)
        return self._jpegs[name, side][1]
