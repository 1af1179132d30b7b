"""The frame loop's side of the page: it leaves a snapshot ten times a second, and never waits."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edge.events import Alert, AlertKind, Event, FrameEvent, Status, Summary
from edge.frames import Frame, Light
from edge.observations import Observation
from edge.outputs.taps import Tap
from edge.outputs.video.drawing import SceneBuilder
from edge.settings import Settings
from edge.settings.seat import SeatSettings

SNAPSHOT_EVERY_S = 0.095
"""Just under a tenth, so that jitter does not make it wait for one frame more."""
PLOT_SECONDS = 10.0
PAIR_KEPT_S = 3.0
"""In daylight a pair comes only with each probe for the pupils."""
UNBROKEN_S = 0.5
PARTNERS = {Light.BRIGHT: Light.DARK, Light.DARK: Light.BRIGHT}


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Nothing in it changes afterwards, so another thread may read it at leisure."""

    observation: Observation
    event: FrameEvent
    status: Status | None
    alerts: dict[AlertKind, Alert]
    openness: tuple[tuple[float, float | None], ...]
    frame: Frame | None = None
    pair: tuple[Frame, Frame] | None = None
    """The latest two frames in a row that hold both lights."""
    alternating: bool = False


class LiveView(Tap):
    def __init__(self, settings: Settings, set_seat: Callable[[SeatSettings, bool], None]) -> None:
        self.settings = settings
        self.seat = self.saved_seat = settings.seat
        self.snapshot: Snapshot | None = None
        self.showing = threading.Event()
        self._set_seat = set_seat
        self.restart()

    def restart(self) -> None:
        """Call when a new run takes over."""
        self._scenes = SceneBuilder(PLOT_SECONDS)
        self._status: Status | None = None
        self.summary: Summary | None = None
        self._previous: Frame | None = None
        self._pair: tuple[Frame, Frame] | None = None
        self._shown_at = self._steady_at = -math.inf

    def set_seat(self, seat: SeatSettings, saved: bool) -> None:
        self._set_seat(seat, saved)
        self.seat = seat
        if saved:
            self.saved_seat = seat

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        t, scenes, previous = observation.t, self._scenes, self._previous
        scenes.note(t, events)
        for event in events:
            if type(event) is Status:
                self._status = event
        if frame and frame.light is Light.STEADY:
            self._steady_at = t
        elif frame and previous and previous.light is PARTNERS.get(frame.light, frame.light):
            self._pair = previous, frame
        self._previous = frame
        if t - self._shown_at < SNAPSHOT_EVERY_S:
            return
        self._shown_at = t
        pair = self._pair if frame and self._pair and t - self._pair[1].t < PAIR_KEPT_S else None
        if frame and previous and not pair and _much_brighter(previous, frame):
            frame = previous  # A lamp that lights every other frame would make the page flash.
        state = self._status, dict(scenes.alerts), tuple(scenes.trace)
        alternating = pair is not None and t - self._steady_at > UNBROKEN_S
        self.snapshot = Snapshot(observation, scenes.seen, *state, frame, pair, alternating)
        self.showing.set()

    def end(self, events: Sequence[Event]) -> None:
        self.summary = next((event for event in events if type(event) is Summary), None)


def _much_brighter(one: Frame, other: Frame) -> bool:
    return bool(one.pixels[::32, ::32].mean() > 1.5 * other.pixels[::32, ::32].mean())
