"""MediaPipe Face Mesh with lidwatch's time limits, given an equal chance.

Its alarms come when the eyes' aspect ratio stays under a threshold. That is fitted on the same real
clips and grafted sleepers as lidwatch's decision, with the scored person left out. It waits for 3 s
during a yawn. It has no rule for looks, drowsiness or causes, so it gets no line about them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np

from edge.office.evaluate import rules
from edge.office.evaluate.run import Alert, Run, Span
from tools.data import BUILD
from tools.scoreboard import parts
from tools.scoreboard.trials import Trial
from tools.scoreboard.watchers import Watcher

MEASURES = BUILD / "scoreboard" / "mediapipe" / "measures"
PARTS = ["awake", "trucks", "drives", "grafts", "cab", "blinks", "faces", "fairface", "bioid"]
PLAYED = re.compile(r" as it is| still$| turn | still asleep: (?!defocus 0.06|upside down|eyes 15)")
"""It costs twenty times as much as lidwatch, so it plays only these trials."""
NOT_JUDGED = re.compile("distracted|busy|drowsy|the cause")
FITTED_ON = (["awake", "trucks", "drives", "grafts"], " as it is| still asleep")
ERRORS = ("it is: false closure alarms", "it is: closures alarmed on time", "sleepers alarmed on")
THRESHOLDS = np.arange(4, 25) / 100
SHUT_UNDER = 0.15
"""For single pictures and blinks, which a threshold that suits alarms would mostly miss."""
YAWN_OVER, YAWN_S, MICROSLEEP_S, UNSEEN_S = 0.5, 1, 1, 8
BRIDGE_S = 0.1
"""A state outlasts a break this long, so that one misread frame does not undo it."""
OPENINGS = [[33, 133, 160, 144, 158, 153], [362, 263, 385, 380, 387, 373]]
OPENINGS += [[78, 308, 82, 87, 312, 317]]
"""Each eye and the mouth: two corners, then two pairs across the opening."""
IRISES = [468, 473]


@cache
def _mesh() -> Any:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    return FaceMesh(refine_landmarks=True)


def _measure(trial: Trial) -> Iterator[list[float]]:
    # A blank picture ends its track, which is all that it remembers; a reset is far slower.
    _mesh().process(np.zeros((64, 64, 3), np.uint8))
    for t, pixels in trial.frames():
        faces = _mesh().process(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)).multi_face_landmarks
        if not faces:
            yield [t] + [np.nan] * 6
            continue
        marks = (faces[0].landmark[index] for index in (*np.ravel(OPENINGS), *IRISES))
        points = np.array([(mark.x, mark.y) for mark in marks]) * pixels.shape[::-1] - 0.5
        width, *gaps = np.linalg.norm(points[:18:2] - points[1:18:2], axis=1).reshape(3, 3).T
        left, right, mouth = sum(gaps) / (2 * width)
        yield [t, (left + right) / 2, mouth, *points[18:].ravel()]


def measures(trial: Trial) -> np.ndarray:
    """For each frame: the time, the eyes' and the mouth's aspect ratios, and the two irises."""
    if not (path := trial.path(MEASURES, ".npy")).exists():
        MEASURES.mkdir(parents=True, exist_ok=True)
        np.save(path, list(_measure(trial)))
    return np.load(path)


def spells(times: np.ndarray, holds: np.ndarray) -> list[Span]:
    frames = np.flatnonzero(holds)
    breaks = np.flatnonzero(times[frames[1:] - 1] - times[frames[:-1]] > BRIDGE_S) + 1
    return [(times[p[0]].item(), times[p[-1]].item()) for p in np.split(frames, breaks) if p.size]


def decide(measured: np.ndarray, threshold: float) -> Run:
    times, eyes, mouth = measured[:, :3].T
    shut, wide = spells(times, eyes < threshold), spells(times, mouth > YAWN_OVER)
    states = np.where(np.isnan(eyes), "-", np.where(eyes < SHUT_UNDER, "s", "o"))
    run = Run("".join(states), seconds=times[-1].item(), yawns=rules.lasting(wide, YAWN_S))
    run.eyes = sorted(measured[-1, 3:].reshape(2, 2).tolist()) if states[-1] != "-" else []
    run.blinks = [(a, b) for a, b in spells(times, eyes < SHUT_UNDER) if b - a < MICROSLEEP_S]
    for start, end in rules.lasting(shut, MICROSLEEP_S):
        due = start + MICROSLEEP_S
        for opened, closed in wide:
            if opened <= due <= closed + rules.NEAR_S:
                due = min(closed + rules.NEAR_S, start + rules.SLEEP_S)
        steps = (("microsleep", due), ("sleep", start + rules.SLEEP_S))
        run.alerts += [Alert(kind, t, end) for kind, t in steps if t <= end + rules.ROUNDING_S]
    unseen = rules.lasting(spells(times, np.isnan(eyes)), UNSEEN_S)
    run.alerts += [Alert("driver_unseen", start + UNSEEN_S, end) for start, end in unseen]
    return run


def errors_by_person() -> dict[str, np.ndarray]:
    """At each threshold: the false alarms, and the closures that were not alarmed on time."""
    errors: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(THRESHOLDS)))
    for part, trials in parts.select(*FITTED_ON).items():
        for trial in (trial for trial in trials if trial.fold == "fit"):
            measured = measures(trial)
            for n, threshold in enumerate(THRESHOLDS):
                board = parts.score({part: [trial]}, {trial.name: decide(measured, threshold)})
                counted = (f for name, f in board.items() if any(e in name for e in ERRORS))
                errors[trial.person][n] += sum(len(figure.failures) for figure in counted)
    return errors


def mediapipe() -> Watcher:
    errors = errors_by_person()
    everyone = sum(errors.values())
    print(f"With everyone, MediaPipe's best threshold is {THRESHOLDS[everyone.argmin()]}.")
    return lambda trial: decide(
        measures(trial), THRESHOLDS[(everyone - errors.get(trial.person, 0)).argmin()]
    )
