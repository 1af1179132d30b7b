"""A simulated awake drive, as observations.

A regression test of the rules, not a false-alarm rate: the driver does only what is listed here.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.observations import Eye, EyeState, HeadPose, Mode, Observation

STRETCH_S = 600
GAP_NOISE, POSE_NOISE_DEG = 0.008, 2.5
MOUNTING_YAW, MOUNTING_PITCH = 18.0, 12.0
LIDS_MOVE_S, HEAD_MOVES_S = 0.15, 0.25


@dataclass(frozen=True)
class Habit:
    share: float
    lasts_s: tuple[float, float]
    openness: tuple[float, float] = (1.0, 1.0)
    yaw: float = 0.0
    pitch: float = 0.0
    hides_eyes: bool = False


HABITS = {
    "near mirror": Habit(0.25, (0.6, 1.4), yaw=-38),
    "far mirror": Habit(0.15, (0.8, 1.6), yaw=55, hides_eyes=True),
    "instruments": Habit(0.3, (0.6, 2.0), openness=(0.35, 0.6), pitch=-12),
    "laughing": Habit(0.08, (2, 6), openness=(0.35, 0.6)),
    "squinting": Habit(0.05, (5, 20), openness=(0.5, 0.7)),
    "raised eyebrows": Habit(0.07, (1, 3), openness=(1.15, 1.35)),
    "a hand or glare": Habit(0.1, (0.3, 4), hides_eyes=True),
}


def _ramp(times: np.ndarray, start: float, end: float, edge_s: float) -> np.ndarray:
    return np.interp(times, (start, start + edge_s, end - edge_s, end), (0, 1, 1, 0))


def _behaviour(times: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Openness, yaw and pitch, and where the eyes are hidden, over one stretch."""
    openness = 1 + 0.05 * np.sin(times * 2 * np.pi / STRETCH_S * rng.integers(1, 4))
    pose = np.tile((MOUNTING_YAW, MOUNTING_PITCH), (len(times), 1))
    hidden = np.zeros(len(times), bool)
    habits = list(HABITS.values())
    t = 5.0
    while t < STRETCH_S - 25:
        habit = habits[rng.choice(len(habits), p=[habit.share for habit in habits])]
        end = t + rng.uniform(*habit.lasts_s)
        span = slice(*np.searchsorted(times, (t, end)))
        change = rng.uniform(*habit.openness) - 1
        openness[span] *= 1 + change * _ramp(times[span], t, end, LIDS_MOVE_S)
        pose[span] += np.outer(_ramp(times[span], t, end, HEAD_MOVES_S), (habit.yaw, habit.pitch))
        hidden[span] = habit.hides_eyes
        t = end + rng.uniform(3, 12)
    t = 1.0
    while t < STRETCH_S - 1:
        # The whole of an alert blink takes 265 +- 57 ms, most of it to reopen.
        lasts_s = max(0.12, rng.normal(0.265, 0.057))
        moments = t + lasts_s * np.array((0, 0.3, 0.4, 0.7, 1))
        span = slice(*np.searchsorted(times, moments[[0, -1]]))
        lowest = rng.choice((0.0, 0.45), p=(0.8, 0.2))
        openness[span] *= np.interp(times[span], moments, (1, lowest, lowest, 0.75, 1))
        t += 0.5 + rng.exponential(3)
    return openness, pose, hidden


def awake_drive(hours: float, fps: int, open_gap: float, seed: int) -> Iterator[Observation]:
    """One frame in fifty is dropped. `open_gap` is in eye distances."""
    rng = np.random.default_rng(seed)
    unknown = (Eye(300.0, 200.0, EyeState.UNKNOWN, None),) * 2
    for stretch in range(round(hours * 3600 / STRETCH_S)):
        indices = np.flatnonzero(rng.random(STRETCH_S * fps) > 0.02)
        openness, pose, hidden = _behaviour(indices / fps, rng)
        noise = rng.normal(0, GAP_NOISE, (len(indices), 2))
        gaps = np.maximum(0, openness[:, None] * open_gap + noise)
        pose += rng.normal(0, POSE_NOISE_DEG, pose.shape)
        columns = (indices + stretch * STRETCH_S * fps, openness < 0.15, hidden, gaps, pose)
        for index, shut, unseen, (left, right), (yaw, pitch) in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            state = EyeState.CLOSED if shut else EyeState.OPEN
            eyes = (Eye(280.0, 200.0, state, left), Eye(350.0, 200.0, state, right))
            head = HeadPose(yaw, pitch, 0.0, 3.0)
            yield Observation(index / fps, index, Mode.VISIBLE, unknown if unseen else eyes, head)
