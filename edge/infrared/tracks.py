"""The table of tracked regions: following each, and fusing the evidence that it is an eye."""

import math
from typing import NamedTuple

import numpy as np

from edge.infrared import kalman
from edge.infrared.kalman import ONE, fixed
from edge.infrared.kernel import integer, kernel

MOST_TRACKS = 32
NEVER = -1e9

TRACK = np.dtype(
    [
        ("filter", "i8", kalman.STATE_SIZE),
        ("born_at", "f8"),
        ("filtered_at", "f8"),
        ("looked_at", "f8"),
        ("seen_at", "f8"),
        ("x", "f8"),  # x and y are at the time of the newest frame
        ("y", "f8"),
        ("dark_x", "f8"),  # where it was last seen in a dark frame
        ("dark_y", "f8"),
        ("scale", "f8"),  # the eye distance of its face: measured if paired, else guessed
        ("roll", "f8"),
        ("radius", "f8"),
        ("sign", "f8"),  # +1 if it was last seen brighter in the newer frame, else -1
        ("looks", "f8"),  # the eye model's log odds when it was last seen
        ("spot_odds", "f8"),  # log odds from the spot's contrast and roundness
        ("usual_odds", "f8"),
        ("across_x", "f8"),  # from here to the other eye
        ("across_y", "f8"),
        ("probability", "f8"),
        ("face_odds", "f8"),
        ("partner", "i4"),  # the other eye's row, or -1
        ("alive", "?"),
        ("seen", "?"),  # in the newest frame
        ("glows", "?"),
        ("of_driver", "?"),
        ("newly_paired", "?"),
    ]
)

# In eye distances and seconds.
AGILITY = 12.0
"""How far a head's speed may wander in a second."""
FIRST_SPEED = 2.0
PUPIL_ERROR, CARRIED_ERROR = 0.006, 0.02
"""Of a measured pupil, and of a position carried along by its surroundings."""

RARITY = 2.0
"""Log odds against a region being an eye, before it is looked at."""
MEMORY_S = 0.06
FIRST_PROBABILITY = 0.3
MOTION_WEIGHT, STEP_S = 0.2, 1 / 30
DRIVER_ODDS = 4.0
"""What it is worth that the face layer reads an eye here."""


class FramePair(NamedTuple):
    t: float
    gap: float
    """Seconds from the old frame to the new; zero for the fields of one frame."""
    expected_sign: float
    """+1 if the new frame should be the bright one, -1 if the dark one, 0 if nobody knows."""


@kernel
def logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(odds, -30.0), 30.0)))


@kernel
def start_track(track: np.void, t: float, x: float, y: float, scale: float) -> None:
    track["x"], track["y"], track["scale"], track["roll"] = x, y, scale, 0.0
    track["born_at"], track["usual_odds"] = t, 0.0
    track["radius"], track["spot_odds"], track["glows"] = 0.0, 0.0, False
    track["filtered_at"], track["looked_at"], track["seen_at"] = t, NEVER, NEVER
    track["probability"], track["looks"], track["partner"] = FIRST_PROBABILITY, 0.0, -1
    track["alive"], track["seen"], track["of_driver"] = True, False, False
    anywhere, any_speed = fixed(scale**2), fixed((FIRST_SPEED * scale) ** 2)
    still = integer(0)
    kalman.start(track["filter"], fixed(x), fixed(y), still, still, anywhere, any_speed)


@kernel
def retire(tracks: np.ndarray, row: int) -> None:
    track = tracks[row]
    if track.partner >= 0:
        tracks[track.partner].partner = -1
    track.alive, track.seen, track.partner = False, False, -1


@kernel
def free_row(tracks: np.ndarray) -> int:
    """An unused row, or that of the least likely lone region; -1 if all belong to faces."""
    weakest, lowest = -1, 2.0
    for row in range(len(tracks)):
        track = tracks[row]
        if not track.alive:
            return row
        if track.partner < 0 and not track.of_driver and track.probability < lowest:
            weakest, lowest = row, track.probability
    return weakest


@kernel
def coast(track: np.void, t: float) -> None:
    state = track["filter"]
    kalman.predict(state, fixed(t - track["filtered_at"]), fixed((AGILITY * track["scale"]) ** 2))
    track["x"], track["y"] = state[kalman.X] / ONE, state[kalman.Y] / ONE
    track["filtered_at"], track["seen"] = t, False


@kernel
def fuse(track: np.void, elapsed: float) -> None:
    """One probability from appearance, motion and history, each weighed by its confidence."""
    odds = track["looks"] + track["spot_odds"] / 2 - RARITY + DRIVER_ODDS * track["of_driver"]
    appearance = logistic(odds + track["face_odds"] / 2 * (track["partner"] >= 0))
    appearance_weight = 0.5 + abs(appearance - 0.5)
    motion = kalman.motion_score(track["filter"], STEP_S)
    if track["partner"] >= 0 or track["of_driver"]:
        # A sleeping driver is motionless, so stillness counts only against a newcomer.
        motion = max(motion, track["probability"], appearance)
    fresh = appearance_weight * appearance + MOTION_WEIGHT * motion
    fresh /= appearance_weight + MOTION_WEIGHT
    # However slow the camera, one frame never outweighs all those before it.
    history_weight = max(math.exp(-elapsed / MEMORY_S), 0.55) if elapsed else 0.55
    track["probability"] = history_weight * track["probability"] + (1 - history_weight) * fresh


@kernel
def take_position(track: np.void, x: float, y: float, error: float) -> None:
    state = track["filter"]
    kalman.correct(state, fixed(x), fixed(y), fixed((error * track["scale"]) ** 2))
    track["x"], track["y"] = state[kalman.X] / ONE, state[kalman.Y] / ONE
