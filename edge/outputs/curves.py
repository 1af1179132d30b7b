"""The evidence for every alert: eyelids, head and gaze, from ten seconds before to its end."""

import math
from collections import deque
from collections.abc import Callable, Sequence

from edge.events import Curves, Event, EyeReport, FrameEvent
from edge.frames import Frame
from edge.observations import Observation
from edge.outputs.privacy import Screen
from edge.outputs.taps import Tap, joint_state

BEFORE_S = 10.0
SAMPLE_EVERY_S = 0.095  # Under a tenth, so that no frame rate rounds it up to the next frame.
PIECE_S = 10.0
# Sunglasses can hold an alert for a whole shift, so an old alert gets one sample a second.
FINE_FOR_S = 60.0
COARSE_PIECE_S = 60.0

Angles = tuple[float, float] | None
Sample = tuple[float, tuple[EyeReport, ...], Angles, Angles]  # t, the eyes, the head and the gaze.


class CurveTap(Tap):
    """Sends pieces that never overlap. One goes as an alert starts, since a crash may follow."""

    def __init__(self, screen: Screen, send: Callable[[list[Event]], None]) -> None:
        self._screen, self._send = screen, send
        self._samples: deque[Sample] = deque()
        self._sample_due = self._raised = -math.inf
        self._piece_due: float | None = None  # None while no alert is in force.

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        t = observation.t
        if self._screen.hides(t):
            if piece := self.rest():
                self._send(piece)
            return self._samples.clear()
        if t < self._sample_due and len(events) == 1:
            return
        samples, head, first = self._samples, observation.head, events[0] if events else None
        if t >= self._sample_due or self._screen.in_force or self._piece_due is not None:
            self._sample_due = t + SAMPLE_EVERY_S
            eyes, gaze = (first.eyes, first.gaze) if isinstance(first, FrameEvent) else ((), None)
            samples.append((t, eyes, (head.yaw, head.pitch) if head else None, gaze))
        if self._piece_due is None:
            while len(samples) > 1 and samples[1][0] <= t - BEFORE_S:
                samples.popleft()
        if piece := self._piece(t) if self._screen.in_force else self.rest():
            self._send(piece)

    def rest(self) -> list[Event]:
        """What is still to be sent of the alerts in force."""
        if self._piece_due is None:
            return []
        self._piece_due = None
        return self._take(math.inf)

    def _piece(self, t: float) -> list[Event]:
        raised = max(self._screen.in_force.values())
        if self._piece_due is None or raised > self._raised:
            piece = self._take(t, thinned=self._piece_due is not None)
            self._raised, self._piece_due = raised, t + PIECE_S
            return piece
        if t < self._piece_due:
            return []
        fine = t < self._raised + FINE_FOR_S
        self._piece_due = t + (PIECE_S if fine else COARSE_PIECE_S)
        # What is held back may yet be the ten seconds before another alert.
        return self._take(t if fine else t - BEFORE_S)

    def _take(self, until: float, thinned: bool = True) -> list[Event]:
        samples, piece, second = self._samples, [], None
        while samples and (t := samples[0][0]) <= until:
            old = thinned and self._raised + FINE_FOR_S < t < samples[-1][0] - BEFORE_S
            sample = samples.popleft()
            if second != (second := math.floor(t)) or not old:
                piece.append(sample)
        return [_curves(piece)] if piece else []


def _curves(samples: list[Sample]) -> Curves:
    times, eyes, heads, gazes = zip(*samples, strict=True)

    def openness(side: int) -> list[float | None]:
        shares = (pair[side].openness if pair else None for pair in eyes)
        return [None if share is None else round(share, 2) for share in shares]

    def degrees(angles: Sequence[Angles]) -> list[list[int | None]]:
        return [[round(both[axis]) if both else None for both in angles] for axis in (0, 1)]

    rounded = [round(t, 2) for t in times]
    letters = "".join(joint_state(pair)[0] for pair in eyes)
    angles = degrees(heads) + (degrees(gazes) if any(gazes) else [])
    return Curves(rounded[-1], rounded, letters, openness(0), openness(1), *angles)
