"""Taps: whatever watches the frame loop, such as the live view, the recorder and the clips."""

from collections.abc import Iterable, Sequence
from typing import Self

from edge.events import Alert, AlertKind, Event, EyeReport
from edge.frames import Frame
from edge.observations import EyeState, Observation


class Tap:
    """It runs on the loop's thread, once the alarm and the outputs have the frame's events.

    So with a camera it only keeps references, and leaves encoding, disks and sockets to a thread
    of its own. If it raises there, it is dropped and the monitor goes on; a replay ends instead.
    """

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        """Called for every frame. An eyelid trace and a stream's outage have no picture."""

    def end(self, events: Sequence[Event]) -> None:
        """The last events, if the run began: the ends of the live alerts, then the summary."""

    def close(self) -> None:
        """For whoever opened it. Closing twice is harmless."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def joint_state(eyes: Iterable[EyeReport]) -> EyeState:
    """Shut needs one eye closed and none open."""
    states = {eye.state for eye in eyes}
    return next((s for s in (EyeState.OPEN, EyeState.CLOSED) if s in states), EyeState.UNKNOWN)


def follow_alerts(live: dict[AlertKind, Alert], events: Iterable[Event]) -> None:
    """Keeps `live` at the start of each alert that has not ended."""
    for event in events:
        if type(event) is Alert:
            if event.phase == "end":
                live.pop(event.kind, None)
            else:
                live[event.kind] = event
