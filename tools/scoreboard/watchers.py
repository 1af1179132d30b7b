"""Who is scored: a lidwatch monitor, its fatigue rules alone, or MediaPipe with timers."""

import math
import pickle
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tools.scoreboard.rules import CLOSURES, Alert, Run, Span, face_state, lasting
from tools.scoreboard.trials import Trial

Watcher = Callable[[Trial], Run]


def summarise(events: Iterable[Any], ends_at_alarm: bool = False) -> Run:
    run, states = Run(), []
    eyes: Iterable[Any] = ()
    live: dict[str, int] = {}
    for event in events:
        kind = type(event).__name__
        if kind == "FrameEvent":
            run.seconds, eyes = event.t, event.eyes
            states.append(face_state([eye.state for eye in eyes]))
        elif kind in ("Blink", "Yawn"):
            (run.blinks if kind == "Blink" else run.yawns).append(
                (event.t, event.t + event.duration)
            )
        elif kind == "Status" and getattr(event, "picture", None) not in (None, *run.pictures):
            run.pictures.append(event.picture)
        elif kind == "Alert" and not event.continued:
            if event.phase == "end":
                at = live.pop(event.kind)
                run.alerts[at] = run.alerts[at]._replace(end=event.t)
                continue
            live[event.kind] = len(run.alerts)
            cause = event.evidence.get("cause", "")
            run.alerts.append(Alert(str(event.kind), event.t, math.inf, cause))
            if ends_at_alarm and event.kind in CLOSURES:
                break
    run.states, run.eyes = "".join(states), [[eye.x, eye.y] for eye in eyes]
    return run


def _stream(folder: Path, trial: Trial) -> Path:
    return folder / f"{trial.name.replace('/', ' ')}.pickle"


def lidwatch(make_monitor: Callable[[], Any] | None = None, keep: Path | None = None) -> Watcher:
    """`make_monitor` lets an ablation switch a part off. `keep` gets the observations."""
    from edge.frames import Frame
    from edge.monitor import Monitor

    if keep:
        keep.mkdir(parents=True, exist_ok=True)

    def events(trial: Trial) -> Iterator[Any]:
        monitor, seen = (make_monitor or Monitor)(), []
        for index, (t, pixels) in enumerate(trial.frames()):
            yield from monitor.process(Frame(pixels, t, index))
            if keep:
                seen.append(pickle.dumps(monitor.observation))
        yield from monitor.finish()
        if keep:
            _stream(keep, trial).write_bytes(pickle.dumps(seen))

    return lambda trial: summarise(events(trial), trial.ends_at_alarm and not keep)


def replay(kept: Path) -> Watcher:
    """Kept observations through the fatigue rules, which takes seconds."""
    from edge.fatigue.judge import Judge
    from edge.feedback import VehicleState
    from edge.settings import Settings

    settings, vehicle = Settings(), VehicleState()

    def events(trial: Trial) -> Iterator[Any]:
        if not _stream(kept, trial).exists():
            raise SystemExit(f"{kept} lacks {trial.name}: play that part with --keep first.")
        trip = Judge(settings)
        for observation in pickle.loads(_stream(kept, trial).read_bytes()):
            yield from trip.judge(pickle.loads(observation), vehicle, 0.0)
        yield from trip.finish()

    return lambda trial: summarise(events(trial), trial.ends_at_alarm)


class Timers:
    """The rules that MediaPipe is given: lidwatch's limits, on each frame's state."""

    BRIDGE_S = 0.1
    """A state outlasts a break this long, so that one misread frame does not undo it."""

    def __init__(self) -> None:
        self._spells: dict[str, list[Span]] = {state: [] for state in "osy-"}
        self._states: list[str] = []
        self._t = -math.inf

    def see(self, t: float, state: str, mouth_wide: bool = False) -> None:
        for spells in (self._spells[s] for s in state + "y" * mouth_wide):
            if spells and self._t - spells[-1][1] <= self.BRIDGE_S:
                spells[-1] = (spells[-1][0], t)
            else:
                spells.append((t, t))
        self._states.append(state)
        self._t = t

    def run(self) -> Run:
        run = Run("".join(self._states), seconds=self._t, yawns=lasting(self._spells["y"], 1))
        for kind, state, limit in (
            ("microsleep", "s", 1),
            ("sleep", "s", 3),
            ("driver_unseen", "-", 8),
        ):
            run.alerts += [
                Alert(kind, a + limit, b) for a, b in lasting(self._spells[state], limit)
            ]
        run.blinks = [(a, b) for a, b in self._spells["s"] if b - a < 1]
        return run

    @property
    def alarmed(self) -> bool:
        return bool(lasting(self._spells["s"][-1:], 1))


SHUT_UNDER, YAWN_OVER = 0.15, 0.5
EYE_POINTS = ((33, 133, 160, 144, 158, 153), (362, 263, 385, 380, 387, 373))
MOUTH_POINTS = (78, 308, 82, 87, 312, 317)
"""Two corners, then two pairs across the opening."""
IRISES = (468, 473)


def mediapipe() -> Watcher:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(refine_landmarks=True)

    def watch(trial: Trial) -> Run:
        def point(index: int) -> tuple[float, float]:
            return marks[index].x * width - 0.5, marks[index].y * height - 0.5

        def aspect_ratio(indices: tuple[int, ...]) -> float:
            a, b, c, d, e, f = map(point, indices)
            return (math.dist(c, d) + math.dist(e, f)) / (2 * math.dist(a, b))

        # A blank picture ends its track, which is all that it remembers; a reset is far slower.
        mesh.process(np.zeros((64, 64, 3), np.uint8))
        timers, faces = Timers(), None
        for t, pixels in trial.frames():
            height, width = pixels.shape
            if faces := mesh.process(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)).multi_face_landmarks:
                marks = faces[0].landmark
                shut = sum(map(aspect_ratio, EYE_POINTS)) / 2 < SHUT_UNDER
                timers.see(t, "s" if shut else "o", aspect_ratio(MOUTH_POINTS) > YAWN_OVER)
            else:
                timers.see(t, "-")
            if trial.ends_at_alarm and timers.alarmed:
                break
        run = timers.run()
        run.eyes = sorted(list(point(index)) for index in IRISES) if faces else []
        return run

    return watch
