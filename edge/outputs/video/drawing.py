"""Results drawn on the pictures, and saved as a video."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

import cv2
import msgspec
import numpy as np

from edge.errors import InputError
from edge.events import Alert, AlertKind, Event, FrameEvent
from edge.frames import Frame, Light
from edge.observations import Mode, Observation
from edge.outputs.taps import Tap, follow_alerts
from edge.outputs.video.overlay import TRACE_SECONDS, Scene, annotate, mean_openness

FLICKERING = (Light.BRIGHT, Light.DARK, Light.ALTERNATING)
FRAMES_TO_FIND_RATE = 12
LONGEST_HOLD_S = 10.0
"""A clock that jumps by hours must not fill the disk with one picture."""
REPLACEABLE = "user.lidwatch.annotated"
"""An extended attribute, on a video that can be made again from its source."""


class SceneBuilder:
    """Follows a run's events, to know the live alerts and recent openness at each frame."""

    def __init__(self, seconds: float = TRACE_SECONDS) -> None:
        self.alerts: dict[AlertKind, Alert] = {}
        self.trace: deque[tuple[float, float | None]] = deque()
        self.seen = FrameEvent(0.0, 0, Mode.NONE, ())
        self._seconds = seconds
        self._previous: Frame | None = None

    def note(self, t: float, events: Sequence[Event]) -> None:
        """Call this or `follow` with every frame's events."""
        follow_alerts(self.alerts, events)
        if events and type(events[0]) is FrameEvent:
            self.seen = events[0]
        self.trace.append((t, mean_openness(self.seen.eyes)))
        while self.trace[0][0] < t - self._seconds:
            self.trace.popleft()

    def follow(self, frame: Frame, events: Sequence[Event], caption: str = "") -> Scene:
        self.note(frame.t, events)
        pixels, previous, self._previous = frame.pixels, self._previous, frame
        if frame.light in FLICKERING and previous and previous.pixels.shape == pixels.shape:
            # Unequal rings would strobe, which is painful to watch.
            pixels = np.asarray(cv2.addWeighted(pixels, 0.5, previous.pixels, 0.5, 0), np.uint8)
        seen = msgspec.structs.replace(self.seen, t=frame.t)  # An event's time is rounded.
        return Scene(pixels, seen, frozenset(self.alerts), tuple(self.trace), caption)


def frame_rate(times: list[float]) -> float:
    """The usual rate of frames taken at these times, leaving out any that were dropped."""
    steps = np.diff(times) if times[1:] else np.array([1 / 30])
    rate = 1 / float(steps[steps <= 1.5 * np.median(steps)].mean().clip(1 / 240, 1))
    standard = min(round(rate), round(rate) / 1.001, key=lambda known: abs(known - rate))
    return round(standard if abs(standard / rate - 1) < 0.01 else rate, 2)


def _fingerprint(path: Path) -> bytes:
    """The attribute would outlast a copy of something else onto the file."""
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}".encode()


def _is_replaceable(path: Path) -> bool:
    with suppress(OSError, AttributeError):  # Not every system has extended attributes.
        return path.is_file() and (
            not path.stat().st_size or os.getxattr(path, REPLACEABLE) == _fingerprint(path)
        )
    return False


class AnnotatedVideo(Tap):
    """An MP4 at the source's usual frame rate; a picture is held over a gap in the source."""

    def __init__(
        self,
        path: Path,
        live: bool = False,
        source: Path | None = None,
        caption: Callable[[float], str] = lambda _: "",
    ) -> None:
        """`source` is the file being read, if any, which must not be written over.

        If `live`, `write` neither waits nor fails: pictures are skipped while the disk is behind.
        A live video is the only copy of its drive, so no later run replaces it.
        """
        if path.suffix.lower() != ".mp4":
            raise InputError(f"{path}: the name of an annotated video must end in .mp4")
        if not str(path.absolute()).isprintable():  # OpenCV crashes on a name that is not UTF-8.
            raise InputError(f"{path}: the name of an annotated video must be plain UTF-8 text")
        try:
            existed = path.exists()
            if existed and source and source.exists() and path.samefile(source):
                raise InputError(f"{path}: the annotated video would overwrite its own source")
            if existed and not _is_replaceable(path):
                raise InputError(f"{path}: already exists; choose another name or remove it")
            path.open("ab").close()
            if not existed:
                path.unlink()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        self._path, self._caption = path, caption
        self._scenes = SceneBuilder()
        self._thread = ThreadPoolExecutor(1, "annotate") if live else None
        self._job: Future[None] | None = None
        self._video = cv2.VideoWriter()
        self._first: list[Scene] = []
        self._picture: np.ndarray = np.empty(0)
        self._start = self._rate = 0.0
        self._written = 0

    def write(self, frame: Frame, events: Sequence[Event]) -> None:
        """Call with every frame and its events."""
        scene = self._scenes.follow(frame, events, self._caption(frame.t))
        if not self._thread:
            self._take(scene)
        elif not self._job or (self._job.done() and not self._job.exception()):
            self._job = self._thread.submit(self._take, scene)

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        if frame:
            self.write(frame, events)

    def close(self) -> None:
        """Finish the file; InputError if it is not whole. With no frames there is no file."""
        job, self._job = self._job, None
        try:
            if self._thread:
                self._thread.shutdown()
            if job:
                job.result()
            if self._first:
                self._begin()
        finally:
            self._video.release()
        written, self._written = self._written, 0
        if not written:
            return
        # OpenCV's writer reports no failure, so the file is read back.
        check = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG)
        if check.get(cv2.CAP_PROP_FRAME_COUNT) < written:
            raise InputError(f"{self._path}: the video was cut short; is the disk full?")
        if not self._thread:
            with suppress(OSError, AttributeError):
                os.setxattr(self._path, REPLACEABLE, _fingerprint(self._path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, scene: Scene) -> None:
        if self._rate:
            self._encode(scene)
            return
        self._first.append(scene)
        if len(self._first) == FRAMES_TO_FIND_RATE:
            self._begin()

    def _begin(self) -> None:
        scenes, self._first = self._first, []
        times = [scene.event.t for scene in scenes]
        self._start, self._rate = times[0], frame_rate(times)
        self._picture = annotate(scenes[0])
        height, width = self._picture.shape[:2]
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        name = str(self._path.absolute())
        if not self._video.open(name, cv2.CAP_FFMPEG, codec, self._rate, (width, height)):
            raise InputError(f"{self._path}: cannot write a {width}x{height} video there")
        for scene in scenes:
            self._encode(scene)

    def _encode(self, scene: Scene) -> None:
        slot = round((scene.event.t - self._start) * self._rate)
        if slot < self._written:
            return
        if (excess := slot - self._written - round(LONGEST_HOLD_S * self._rate)) > 0:
            slot -= excess
            self._start += excess / self._rate
        for _ in range(slot - self._written):
            self._video.write(self._picture)
        self._picture = cv2.resize(annotate(scene), self._picture.shape[1::-1])
        self._video.write(self._picture)
        self._written = slot + 1
