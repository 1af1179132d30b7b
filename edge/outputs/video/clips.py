"""Short clips around alerts. They expire, and are bounded in disk and memory."""

import math
import os
import shutil
from collections import deque
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import cv2

from edge.events import Alert, Event
from edge.frames import Frame, Light, Pixels
from edge.observations import Observation
from edge.outputs.journal.ageing import Ageing
from edge.outputs.journal.labels import Sender
from edge.outputs.journal.reader import clip_folder, clips_beside
from edge.outputs.privacy import Screen
from edge.outputs.taps import Tap
from edge.outputs.video.encoder import VideoWriter
from edge.settings.outputs import ClipSettings
from edge.threads.background import BackgroundPart

FPS = 10
BEFORE_S, AFTER_S, LONGEST_S = 5.0, 2.0, 20.0
LONGEST_SIDE = 320
QUEUE_LENGTH = 150
# The journal shares the disk, and matters more.
LEAVE_FREE_BYTES = 20_000_000

Picture = tuple[float, Pixels | None]
"""With no pixels, it ends a clip."""


class ClipTap(Tap):
    """Keeps the last seconds, small, and hands them to the writer while a clip is wanted."""

    def __init__(self, writer: "ClipWriter", screen: Screen, settings: ClipSettings) -> None:
        self._writer, self._screen, self._kinds = writer, screen, frozenset(settings.kinds)
        self._recent: deque[Picture] = deque(maxlen=round(BEFORE_S * FPS) + 1)
        self._due = self._raised = -math.inf
        self._clip: tuple[float, float] | None = None  # Its end, and the latest that can be.
        import_module("av")  # Loading it stalls every thread, so it must not wait for an alarm.

    def promise(self, alert: Alert) -> bool:
        """Whether this alert, which the screen has just let through, will be in a clip."""
        new = alert.phase == "start" and not alert.continued and alert.kind in self._kinds
        filming = self._clip or (self._recent and self._recent[-1][0] > alert.t - BEFORE_S)
        if not (new and filming) or self._screen.hides(alert.t) or self._writer.problem:
            return False
        self._writer.promised = alert.t
        return True

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        t = observation.t
        if self._screen.hides(t):
            self._recent.clear()
            self._raised = t
            return self._end_clip(t)
        # Every second frame, where the two rings take turns, so that the clip does not flicker.
        if frame and t >= self._due and frame.light is not Light.DARK:
            if frame.light is Light.ALTERNATING and frame.index % 2:
                return
            self._due = (math.floor(t * FPS + 1e-6) + 1) / FPS - 1e-6
            self._recent.append((t, _shrunk(frame.pixels)))
        elif len(events) == 1:
            return
        if wanted := self._screen.in_force.keys() & self._kinds:
            raised = max(self._screen.in_force[kind] for kind in wanted)
            if self._clip:
                self._clip = (t + AFTER_S, self._clip[1])
            elif raised > self._raised:
                self._clip = (t + AFTER_S, t - BEFORE_S + LONGEST_S)
                while self._recent and self._recent[0][0] < t - BEFORE_S - 1 / FPS:
                    self._recent.popleft()
            self._raised = raised
        if self._clip:
            while self._recent:
                self._writer.add(self._recent.popleft())
            if t >= min(self._clip):
                self._end_clip(t)

    def _end_clip(self, t: float) -> None:
        if self._clip:
            self._clip = None
            self._writer.add((t, None))


def _shrunk(pixels: Pixels) -> Pixels:
    height, width = pixels.shape
    scale = min(LONGEST_SIDE / max(height, width), 1) / 2  # The codec takes even sizes.
    size = (2 * max(int(width * scale), 1), 2 * max(int(height * scale), 1))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)  # type: ignore[return-value]


class ClipWriter(BackgroundPart):
    """It also runs while clips are off, if any are left, so that they still expire."""

    name, errors = "clips", (OSError,)

    def __init__(self, journal: Path, settings: ClipSettings, sender: Sender) -> None:
        super().__init__()
        self._journal, self._folder = journal, clip_folder(journal)
        self._settings, self._sender = settings, sender
        self._ageing: Ageing | None = None
        self._queue: deque[Picture] = deque()
        self.promised = self._done = -math.inf
        """The last alert that is to have a clip, and the end of the last clip."""
        self._video: VideoWriter | None = None
        self._start = self._seconds = 0.0
        self.start()

    def add(self, picture: Picture) -> None:
        """If the encoder is behind, a picture is dropped."""
        if (ends := picture[1] is None) or len(self._queue) < QUEUE_LENGTH:
            self._queue.append(picture)
        if ends or len(self._queue) % FPS == 0:
            self.wake()

    def is_making(self, boot: str, t: float) -> bool:
        return boot == self._sender.boot and self._done < t <= self.promised

    def read(self, boot: str, t: float) -> tuple[float, float, bytes]:
        """The clip that shows `t`, after the `t` of its first and last picture. Raises OSError."""
        for start, end, path in reversed(clips_beside(self._journal, boot)):
            last = end if end > start else start + LONGEST_S  # A power cut leaves it unnamed.
            if start - 2 / FPS <= t <= last + 2 / FPS:
                if not (video := path.read_bytes()):
                    raise OSError("the power was cut before the clip was saved")
                return start, max(end, t), video
        if not self._settings.enabled:
            raise OSError("clips.enabled is off in this unit's settings file")
        raise OSError(
            f"the unit has no clip of this alert; it keeps clips for {self._settings.keep_days:g} "
            f"days, and at most {self._settings.max_mb:g} MB of them"
        )

    def explain(self, error: OSError) -> str:
        return f"{self._folder}: {error.strerror or error}; clips cannot be kept"

    def behind(self) -> bool:
        return len(self._queue) > FPS

    def work(self) -> None:
        for _ in self.rounds(3600):
            if not self._video:
                self._expire()
            while self._queue and not self.abandoned:
                t, pixels = self._queue.popleft()
                self.note_waiting()
                if pixels is None:
                    try:
                        self._end_clip()
                    finally:
                        self._done = t
                else:
                    self._write(t, pixels)
                self.note_progress()
        if not self.abandoned:
            self._end_clip()

    def _write(self, t: float, pixels: Pixels) -> None:
        if not self._video:
            self._start = t
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if shutil.disk_usage(self._folder).free < LEAVE_FREE_BYTES:
                return self.note_problem(self.explain(OSError("the disk is nearly full")))
            # Under a clip's name already, so that one cut short by a power cut still expires.
            self._path(0).touch(mode=0o600)
            self._video = VideoWriter(self._path(0), pixels.shape, FPS)
        self._seconds = t - self._start
        self._video.write(self._seconds, pixels)
        self.note_problem(None)

    def _end_clip(self) -> None:
        video, self._video = self._video, None
        if video:
            video.close()
            self._expire(self._path(0).rename(self._path(self._seconds)))

    def _path(self, seconds: float) -> Path:
        start, end = round(self._start * 1000), round((self._start + seconds) * 1000)
        return self._folder / f"{self._sender.boot}_{start}_{end}.webm"

    def _expire(self, new: Path | None = None) -> None:
        """A clip's stamp is its time of modification."""
        stamps = {path: path.stat().st_mtime for *_, path in clips_beside(self._journal)}
        latest, room = max(stamps.values(), default=None), self._settings.max_mb * 1e6
        self._ageing = self._ageing or Ageing(self._sender.clock, self._settings.keep_days, latest)
        now, shift = self._ageing.read()
        for path in sorted(stamps, key=lambda path: (path != new, -stamps[path])):
            stamp = now if path == new else stamps[path] + shift
            room -= path.stat().st_size
            if room < 0 or stamp < now - self._ageing.keep_s:
                path.unlink()
            elif stamp != stamps[path]:
                os.utime(path, (stamp, stamp))
