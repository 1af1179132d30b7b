"""What a monitor said during one video, kept small enough for videos of any length."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Span = tuple[float, float]
CLOSURES = ("microsleep", "sleep", "unresponsive")
FAULTS = ("driver_unseen", "camera_blocked", "hardware_fault")
PLACE_EVERY_S = 0.5


class Alert(NamedTuple):
    kind: str
    start: float
    end: float
    cause: str = ""


@dataclass
class Run:
    states: str = ""
    """A letter for each frame: o(pen), s(hut), u(nknown), or - for no face."""
    eyes: list[list[float]] = field(default_factory=list)
    """In the last frame."""
    seconds: float = 0.0
    alerts: list[Alert] = field(default_factory=list)
    """Only those that sounded. A muted alert warns nobody."""
    blinks: list[Span] = field(default_factory=list)
    yawns: list[Span] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    """Each thing that the status said of the picture."""
    places: list[tuple[float, int, int, int, int]] = field(default_factory=list)
    """Now and then, the time and each eye's x and y, so that a sheet can show the face."""

    def starts(self, *kinds: str) -> list[float]:
        return sorted(alert.start for alert in self.alerts if alert.kind in kinds)

    @property
    def frames_read(self) -> int:
        return self.states.count("o") + self.states.count("s")


def face_state(eye_states: list[str]) -> str:
    if not eye_states:
        return "-"
    return "o" if "open" in eye_states else "s" if "closed" in eye_states else "u"


def summarise(events: Iterable[Any], ends_at_alarm: bool = False, into: Run | None = None) -> Run:
    """Events are told by their names, since MediaPipe's environment cannot import them."""
    run, states, next_place = into or Run(), bytearray(), 0.0
    eyes: list[Any] = []
    live: dict[str, int] = {}
    for event in events:
        kind = type(event).__name__
        if kind == "FrameEvent":
            run.seconds, eyes = event.t, event.eyes
            states.append(ord(face_state([eye.state for eye in eyes])))
            if eyes and event.t >= next_place:
                (a, b), next_place = eyes, event.t + PLACE_EVERY_S
                run.places.append((event.t, round(a.x), round(a.y), round(b.x), round(b.y)))
        elif kind in ("Blink", "Yawn"):
            spans = run.blinks if kind == "Blink" else run.yawns
            spans.append((event.t, event.t + event.duration))
        elif kind == "Status" and event.picture not in (None, *run.pictures):
            run.pictures.append(event.picture)
        elif kind == "Alert" and event.kind in live:
            if event.phase == "end" and not event.continued:
                at = live.pop(event.kind)
                run.alerts[at] = run.alerts[at]._replace(end=event.t)
        elif kind == "Alert" and event.phase == "start" and not event.muted:
            live[event.kind] = len(run.alerts)
            cause = event.evidence.get("cause", "")
            run.alerts.append(Alert(str(event.kind), event.t, math.inf, cause))
            if ends_at_alarm and event.kind in CLOSURES:
                break
    run.states, run.eyes = states.decode(), [[eye.x, eye.y] for eye in eyes]
    return run
