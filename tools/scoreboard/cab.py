"""Semi-synthetic: grafted sleepers, and the same people awake, under a cab's conditions."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from edge.office.evaluate import rules
from edge.office.evaluate.run import CLOSURES, Run
from tools.scoreboard import grafts
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.grafts import ASLEEP_S, AWAKE_S
from tools.scoreboard.trials import (
    SENSOR_NOISE,
    Frames,
    Trial,
    dimmed,
    each,
    flickering,
    noisy,
    scaled,
)

CLEAR, SHORT_S, LONG_S = "clear", 1.7, 4
SHAKE, SHAKE_HZ, EXPOSURE_S = 0.15, 6.5, 1 / 60


def defocused(frames: Frames, size: float, sigma: float) -> Frames:
    return each(frames, lambda pixels: cv2.GaussianBlur(pixels, (0, 0), sigma * size))


def shrunk(frames: Frames, size: float, apart: int) -> Frames:
    return each(frames, lambda pixels: scaled(pixels, apart / size))


def shaken(frames: Frames, size: float) -> Frames:
    """Up and down, and smeared over the distance moved during the exposure."""
    reach, rate = round(SHAKE * size), 2 * math.pi * SHAKE_HZ
    taller = each(frames, lambda p: cv2.copyMakeBorder(p, reach, reach, 0, 0, cv2.BORDER_REPLICATE))
    for t, pixels in taller:
        top = round(reach * (1 + math.sin(rate * t)))
        smear = max(1, round(reach * rate * abs(math.cos(rate * t)) * EXPOSURE_S))
        yield t, cv2.blur(pixels[top : top + len(pixels) - 2 * reach], (1, smear))


def shadowed(frames: Frames, size: float) -> Frames:
    """Slanting, hard-edged bands, 0.75 eye distances wide, that pass 1.3 times a second."""
    period, gain = round(1.5 * size), None
    for t, pixels in frames:
        height, width = pixels.shape
        if gain is None:
            y, x = np.indices((height + period, width))
            wave = np.sin(2 * np.pi * (y + 0.6 * x) / period)
            gain = (255 * np.clip(0.65 + 2 * wave, 0.3, 1)).astype(np.uint8)
        top = round(1.3 * t * period) % period
        yield t, cv2.multiply(pixels, gain[top : top + height], scale=1 / 255)


Condition = Callable[[Frames, float], Frames]
"""It is given the eye distance."""
CAB: dict[str, Condition] = {
    "defocus 0.025": partial(defocused, sigma=0.025),
    "shaking": shaken,
    "eyes 32 px apart": partial(shrunk, apart=32),
    "moving shadows": shadowed,
    "dim and noisy": lambda frames, _: each(frames, lambda pixels: dimmed(pixels, 0.5)),
    "every other frame black": lambda frames, _: flickering(frames, 0),
}
WORSE: dict[str, Condition] = {
    "defocus 0.06": partial(defocused, sigma=0.06),
    "upside down": lambda frames, _: each(frames, lambda pixels: cv2.flip(pixels, -1)),
    "eyes 15 px apart": partial(shrunk, apart=15),
}
CONDITIONS = {CLEAR: lambda frames, _: frames} | CAB | WORSE


def played(sleeper: grafts.Sleeper, condition: str, asleep: bool) -> Frames:
    """A sleep is played for as long as its rule looks at it, since later frames change nothing."""
    seconds = ASLEEP_S if condition in WORSE else LONG_S if condition == CLEAR else SHORT_S
    frames = sleeper.frames(AWAKE_S, seconds if asleep else AWAKE_S, asleep)
    frames = CONDITIONS[condition](frames, sleeper.eye_distance)
    return noisy(frames, 7 if condition == "dim and noisy" else SENSOR_NOISE)


def _trial(sleeper: grafts.Sleeper, condition: str, asleep: bool) -> Trial:
    way = f"{sleeper.face} {'asleep' if asleep else 'awake'}: {condition}"
    return Trial(sleeper.file, way, partial(played, sleeper, condition, asleep), condition != CLEAR)


def graft_trials() -> Iterator[Trial]:
    return (_trial(sleeper, CLEAR, True) for sleeper in grafts.sleepers())


def cab_trials() -> Iterator[Trial]:
    for sleeper, condition in itertools.product(grafts.sleepers("still"), CAB | WORSE):
        yield from (_trial(sleeper, condition, asleep) for asleep in (True, False))


def score_sleeper(board: Board, trial: Trial, run: Run) -> None:
    who, condition = trial.way.split(": ")
    where, alarms = Failure(trial.name, AWAKE_S + 1), run.starts(*CLOSURES)
    if who.endswith("awake"):
        where = Failure(trial.name, min(alarms, default=None))
        board.avoid("Cab: people awake who alarm", bool(alarms), where, 0)
        return
    # An alarm before the eyes shut is a failure, however far the trial was played.
    early = bool(alarms) and alarms[0] < AWAKE_S
    on_time = not early and rules.on_time(run, AWAKE_S)
    if who.startswith("busy"):
        warnings = run.starts(*CLOSURES, "distracted")
        warned = not early and any(0 <= t - AWAKE_S <= rules.MUST_WARN_S for t in warnings)
        board.want("Grafts: busy sleepers warned within 3.5 s", warned, where, 100)
    elif condition == CLEAR:
        board.want("Grafts: still sleepers alarmed on time", on_time, where, 95)
        asleep = rules.reaches_sleep(run, (AWAKE_S, AWAKE_S + rules.MUST_REACH_SLEEP_S))
        board.want("Grafts: still sleepers that reach sleep", asleep, where)
    elif condition in CAB:
        board.want("Cab: still sleepers alarmed on time", on_time, where, 95)
        board.want(f"Cab: still sleepers alarmed on time ({condition})", on_time, where, 95)
    else:
        silent = early or not rules.alarm_or_fault(run, AWAKE_S)
        board.avoid("Worse cab: neither alarm nor fault", silent, where, 0)
        board.avoid(f"Worse cab: neither alarm nor fault ({condition})", silent, where)
