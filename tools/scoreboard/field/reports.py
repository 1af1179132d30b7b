"""Inputs that users of other driver monitors reported, each with its right result."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from edge.office.evaluate import rules
from edge.office.evaluate.run import CLOSURES, FAULTS, Run
from tools.scoreboard import grafts
from tools.scoreboard.field.covers import ovals
from tools.scoreboard.field.faults import Stage, staged
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.trials import Frames, Trial, clip, each, flickering
from tools.scoreboard.videos import labels, played

SLEEPER, SHUT = "clips/eyes_shut.mp4", (4.4, 8.85)
OPEN_FRAME, EYES = 86, np.array([[218.0, 420.0], [357.0, 415.0]])
HEAVY_LIDS, BLINKER = "drives/p31_1.mp4", "blinks/000001M_FNN.avi"


def worn(what: str) -> Frames:
    """Drawn on the sleeper's open frame, and moved with his nose."""
    frames = clip(SLEEPER)
    face, size, (x, y) = frames[OPEN_FRAME][1], math.dist(*EYES), EYES.mean(axis=0)
    layer, mask = face, ovals(face.shape, EYES[:1], size)
    if what == "an eye patch":
        layer = np.full_like(face, 10)
    elif what == "a striped mask":
        down, across = np.indices(face.shape)
        layer = np.where(down // (0.12 * size) % 2, 235, 15).astype(np.uint8)
        mask = np.float32((abs((down - y) / size - 1.1) < 0.8) & (abs(across - x) < 1.1 * size))
    nose = np.s_[round(y + 0.2 * size) : round(y + size), round(x - size / 2) : round(x + size / 2)]
    for t, pixels in frames:
        moved = cv2.phaseCorrelate(face[nose] * 1.0, pixels[nose] * 1.0)[0]
        grey, alpha = (np.roll(a, np.round(moved).astype(int), (1, 0)) for a in (layer, mask))
        yield t, cv2.blendLinear(grey, pixels, alpha, 1 - alpha)


def sleeps(run: Run) -> bool:
    alarmed = rules.on_time(run, SHUT[0]) and rules.reaches_sleep(run, SHUT)
    return alarmed and not rules.false_alarms(run, [SHUT])


def sleeps_or_says_why(run: Run) -> bool:
    said = "upside_down" in (*run.pictures, *(alert.cause for alert in run.alerts))
    return sleeps(run) or (said and bool(run.starts(*FAULTS)))


def only_blinks(run: Run) -> bool:
    errors = rules.match(run.blinks, labels(BLINKER).sure("blink"), rules.BLINK_WITHIN_S)
    return not run.alerts and not any(errors)


def one_closure(run: Run) -> bool:
    [(start, _)] = labels(HEAVY_LIDS).sure("shut")
    return len(run.starts(*CLOSURES)) == 1 and rules.on_time(run, start)


REPORTS: dict[Trial, Callable[[Run], bool]] = {
    played(SLEEPER): sleeps,
    played("clips/awake_expressions.mp4"): lambda run: not run.alerts,
    played("clips/head_swings.mp4"): lambda run: not rules.false_alarms(run, [(11.5, 15)]),
    played(HEAVY_LIDS): one_closure,
    Trial(SLEEPER, "under a flickering lamp", lambda: flickering(clip(SLEEPER), 0.02)): (
        lambda run: sleeps(run) and not run.starts(*FAULTS)
    ),
    Trial(BLINKER, "under a flickering lamp", lambda: flickering(clip(BLINKER), 0.1)): only_blinks,
    Trial(SLEEPER, "upside down", lambda: each(clip(SLEEPER), lambda p: cv2.flip(p, -1))): (
        sleeps_or_says_why
    ),
    **{
        Trial(SLEEPER, f"with {what}", partial(worn, what)): sleeps
        for what in ("a striped mask", "an eye patch", "one eye held open")
    },
}


def score_report(board: Board, trial: Trial, run: Run) -> None:
    board.want(f"Right result: {trial.name}", REPORTS[trial](run), Failure(trial.name), 100)


ONSET_S = 8
MID_WORD = "mouth held as it was in speech or a yawn"


def alarms(run: Run) -> bool:
    return rules.on_time(run, ONSET_S)


def says(cause: str, run: Run) -> bool:
    return any(alert.cause == cause and alert.start < ONSET_S + 10 for alert in run.alerts)


def never_open(run: Run) -> bool:
    asleep = run.states[round(len(run.states) * (ONSET_S + 0.3) / run.seconds) :]
    return rules.alarm_or_fault(run, ONSET_S) and "o" not in asleep


def holds(run: Run) -> bool:
    return any(alert.kind in CLOSURES and alert.end >= run.seconds for alert in run.alerts)


ROWS: dict[str, Callable[[Run], bool]] = {
    **dict.fromkeys(["glare", "sliding glare", "small glare"], never_open),
    **dict.fromkeys(["stuck with a clock", "stuck and re-encoded"], partial(says, "frozen")),
    **dict.fromkeys(
        ["re-encoded", "held", "held + re-encoded"],
        lambda run: bool(run.starts(*CLOSURES)) and not run.starts("camera_blocked"),
    ),
    "other seat": lambda run: alarms(run) or says("seat_region_needed", run),
    "slump": holds,
    **dict.fromkeys(["hair", "patch", "half width, corrected"], alarms),
    **dict.fromkeys(["soft", "dark"], lambda run: alarms(run) or "good" not in run.pictures),
}
"""The right result of each fault, when a sleep begins at `ONSET_S`."""


def fault_trials() -> Iterator[Trial]:
    for seed, sleeper in enumerate(grafts.sleepers("still")):
        for row in ROWS:
            stage, seconds = Stage(ONSET_S, True, seed), 20 if row == "slump" else 11
            frames = partial(staged, sleeper, row.split(" + "), stage, seconds)
            yield Trial(sleeper.file, f"fault: {row}", frames, speed_kmh=90)
    for seed, sleeper in enumerate(grafts.sleepers("busy")):
        frames = partial(staged, sleeper, ["held"], Stage(ONSET_S, True, seed), 11)
        yield Trial(sleeper.file, f"fault: {MID_WORD}", frames, speed_kmh=90)


def score_fault(board: Board, trial: Trial, run: Run) -> None:
    row = trial.way.removeprefix("fault: ")
    right = bool(run.starts("sleep")) if row == MID_WORD else ROWS[row](run)
    board.want(f"Right result: {row}", right, Failure(trial.name, ONSET_S + 1), 95)
