"""The frame loop's side of the page: it leaves a snapshot ten times a second, and never waits."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from edge.events import Alert, AlertKind, Event, FrameEvent
from edge.frames import Frame, Light, Pixels, Point
from edge.infrared.difference import fill_field
from edge.infrared.tracker import LONGEST_GAP_S
from edge.monitor import Monitor
from edge.observations import Observation
from edge.outputs.overlay import mean_openness
from edge.settings import Settings

SNAPSHOT_EVERY_S = 0.095
"""Just under a tenth, so that jitter does not make it wait for one frame more."""
PLOT_SECONDS = 10.0
PAIR_KEPT_S = 3.0
"""In daylight a pair comes only with each probe for the pupils."""


class Pair(NamedTuple):
    bright: Pixels
    dark: Pixels


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Nothing in it changes afterwards, so another thread may read it at leisure."""

    settings: Settings
    observation: Observation
    event: FrameEvent
    alerts: frozenset[AlertKind]
    openness: tuple[tuple[float, float | None], ...]
    pixels: Pixels | None = None
    """A trace has none."""
    pair: Pair | None = None
    alternating: bool = False
    tracks: tuple[Point, ...] = ()
    fault: str | None = None


class LiveView:
    """The server reads `snapshot` and may replace `settings`; the loop does the rest."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.snapshot: Snapshot | None = None
        self.restart()

    def restart(self) -> None:
        """Call when a new monitor takes over."""
        self._alerts: set[AlertKind] = set()
        self._openness: deque[tuple[float, float | None]] = deque()
        self._pairs = _Pairs()
        self._shown_at = -math.inf

    def show_frame(
        self, frame: Frame, events: Iterable[Event], monitor: Monitor, fault: str | None
    ) -> None:
        hint = monitor.hint
        self._pairs.add(frame, hint.seen_light)
        if self._follow(frame.t, events):
            pair = self._pairs.latest(frame.t)
            self.snapshot = replace(
                self._judged(monitor.observation),
                pixels=frame.pixels,
                pair=pair,
                alternating=pair is not None and (hint.alternate or self._pairs.unbroken),
                tracks=tuple(track.position for track in monitor.infrared.tracks()),
                fault=fault,
            )

    def show_trace(self, observation: Observation, events: Iterable[Event]) -> None:
        if self._follow(observation.t, events):
            self.snapshot = self._judged(observation)

    def _follow(self, t: float, events: Iterable[Event]) -> bool:
        """Whether a snapshot is due."""
        for event in events:
            if type(event) is FrameEvent:
                self._event = event
                self._openness.append((t, mean_openness(event.eyes)))
            elif type(event) is Alert:
                (self._alerts.discard if event.phase == "end" else self._alerts.add)(event.kind)
        if t - self._shown_at < SNAPSHOT_EVERY_S:
            return False
        self._shown_at = t
        while self._openness[0][0] < t - PLOT_SECONDS:
            self._openness.popleft()
        return True

    def _judged(self, observation: Observation) -> Snapshot:
        alerts = frozenset(self._alerts)
        return Snapshot(self.settings, observation, self._event, alerts, tuple(self._openness))


class _Pairs:
    """The latest bright and dark pictures, by their labels or by what the pupils showed."""

    def __init__(self) -> None:
        self._latest: dict[bool, Frame] = {}
        self._pair: tuple[Frame, Frame] | None = None
        self._is_bright = True
        self._steady_at = -math.inf

    @property
    def unbroken(self) -> bool:
        """A file goes on alternating whatever the monitor would like."""
        return self._pair is not None and self._pair[0].t - self._steady_at > 1

    def add(self, frame: Frame, seen: Light | None) -> None:
        if frame.light in (Light.STEADY, Light.MIXED):
            self._steady_at = frame.t
            return
        if frame.light in (Light.BRIGHT, Light.DARK):
            self._is_bright = frame.light is Light.BRIGHT
        elif seen:
            self._is_bright = seen is Light.BRIGHT
        elif frame.light is Light.ALTERNATING:
            self._is_bright = not self._is_bright
        self._latest[self._is_bright] = frame
        other = frame if frame.light is Light.INTERLACED else self._latest.get(not self._is_bright)
        if (
            other
            and frame.t - other.t <= LONGEST_GAP_S
            and other.pixels.shape == frame.pixels.shape
        ):
            self._pair = (frame, other) if self._is_bright else (other, frame)

    def latest(self, t: float) -> Pair | None:
        if self._pair is None or t - self._pair[0].t > PAIR_KEPT_S:
            return None
        bright, dark = self._pair
        if bright is not dark:
            return Pair(bright.pixels, dark.pixels)
        fields, even, odd = (bright.pixels.copy() for _ in range(3))
        fill_field(fields, 0, even)
        fill_field(fields, 1, odd)
        return Pair(even, odd) if self._is_bright else Pair(odd, even)
