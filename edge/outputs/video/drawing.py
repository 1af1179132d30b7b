"""Results drawn on the pictures, and saved as a video."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import msgspec
import numpy as np

from edge.errors import InputError, naming
from edge.events import Alert, AlertKind, Event, FrameEvent, Yawn
from edge.fatigue.states import WIDE
from edge.frames import Frame, Light
from edge.observations import Mode, Observation
from edge.outputs.taps import Tap, follow_alerts
from edge.outputs.video.encoder import VideoWriter
from edge.outputs.video.overlay import TRACE_SECONDS, Scene, annotate, mean_openness

FLICKERING = (Light.BRIGHT, Light.DARK, Light.ALTERNATING)
NO_FACE = Observation(0.0, 0)
YAWN_SHOWN_S = 2.0
LONGEST_HOLD_S = 10.0
"""A clock that jumps by hours must not leave hours of one picture."""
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
        self._yawn: Yawn | None = None

    def note(self, t: float, events: Sequence[Event]) -> None:
        """Call this or `follow` with every frame's events."""
        follow_alerts(self.alerts, events)
        if events and type(events[0]) is FrameEvent:
            self.seen = events[0]
        self.trace.append((t, mean_openness(self.seen.eyes)))
        while self.trace[0][0] < t - self._seconds:
            self.trace.popleft()

    def follow(
        self,
        frame: Frame,
        events: Sequence[Event],
        caption: str = "",
        face: Observation = NO_FACE,
    ) -> Scene:
        self.note(frame.t, events)
        # Whether it is a yawn is known only when it has ended.
        mouth = "mouth wide" if face.mouth and face.mouth.opening >= WIDE else ""
        yawn = self._yawn = next((e for e in events if type(e) is Yawn), self._yawn)
        if yawn and frame.t <= yawn.t + yawn.duration + YAWN_SHOWN_S:
            mouth = f"yawn {yawn.duration:.1f} s"
        pixels, previous, self._previous = frame.pixels, self._previous, frame
        if frame.light in FLICKERING and previous and previous.pixels.shape == pixels.shape:
            # Unequal rings would strobe, which is painful to watch.
            pixels = np.asarray(cv2.addWeighted(pixels, 0.5, previous.pixels, 0.5, 0), np.uint8)
        seen = msgspec.structs.replace(self.seen, t=frame.t)  # An event's time is rounded.
        return Scene(pixels, seen, dict(self.alerts), tuple(self.trace), caption, face.head, mouth)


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
    """An MP4 of the pictures, with the results drawn on them."""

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
        with naming(path):
            if path.suffix.lower() != ".mp4":
                raise ValueError("the name of an annotated video must end in .mp4")
            if not str(path.absolute()).isprintable():
                raise ValueError("the name of an annotated video must be plain UTF-8 text")
            if not path.exists():
                path.touch()  # So that a folder that refuses it is found before the drive.
                path.unlink()
            elif source and source.exists() and path.samefile(source):
                raise ValueError("the annotated video would overwrite its own source")
            elif not _is_replaceable(path):
                raise ValueError("already exists; choose another name or remove it")
            else:
                path.open("ab").close()
        self._path, self._caption = path, caption
        self._scenes = SceneBuilder()
        self._thread = ThreadPoolExecutor(1, "annotate") if live else None
        self._job: Future[None] | None = None
        self._video: VideoWriter | None = None
        self._t = self._seconds = 0.0

    def write(self, frame: Frame, events: Sequence[Event], face: Observation = NO_FACE) -> None:
        """Call with every frame and its events."""
        scene = self._scenes.follow(frame, events, self._caption(frame.t), face)
        if not self._thread:
            self._encode(scene)
        elif not self._job or (self._job.done() and not self._job.exception()):
            self._job = self._thread.submit(self._encode, scene)

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        if frame:
            self.write(frame, events, observation)

    def close(self) -> None:
        """Finish the file; InputError if it is not whole. With no frames there is no file."""
        job, self._job = self._job, None
        if self._thread:
            self._thread.shutdown()
        video, self._video = self._video, None
        try:
            if video:
                video.close()
                fingerprint = _fingerprint(self._path)
                with suppress(OSError, AttributeError):
                    os.setxattr(self._path, REPLACEABLE, b"" if self._thread else fingerprint)
            if job:
                job.result()
        except OSError as error:
            raise self._cut_short(error) from error

    def _cut_short(self, error: OSError) -> InputError:
        return InputError(f"{self._path}: the video was cut short ({error.strerror})")

    def _encode(self, scene: Scene) -> None:
        picture, t = annotate(scene), scene.event.t
        try:
            if self._video:
                self._seconds += min(t - self._t, LONGEST_HOLD_S)
            else:
                self._video = VideoWriter(self._path, picture.shape, fps=30)
            self._t = t
            self._video.write(self._seconds, picture)
        except OSError as error:
            raise self._cut_short(error) from error
