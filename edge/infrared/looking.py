"""One look at one track: align the frames around it, find its pupil, and judge it."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared import kalman
from edge.infrared.appearance import eye_patch, log_odds
from edge.infrared.kalman import ONE, fixed
from edge.infrared.kernel import Floats, kernel
from edge.infrared.motion import POOR_MATCH, eye_shift
from edge.infrared.pupil import IRIS, find_pupil
from edge.infrared.tracks import (
    CARRIED_ERROR,
    FIRST_SPEED,
    NEVER,
    PUPIL_ERROR,
    FramePair,
    fuse,
    take_position,
)

SEEN_ODDS = -1.0
"""A spot with worse log odds is not the pupil, and the track coasts."""
USUAL_SPREAD, FORGETTING = 0.9, 2.0
"""How far a pupil's log odds may fall at once, and how much further for each second unseen."""


@kernel
def is_the_pupil(track: np.void, t: float, odds: float, looks: float, strayed: float) -> bool:
    """Whether to believe a spot that lies `strayed` pixels from where the pupil should be."""
    # A moving lid leaves a spot too, but a poorer one than this pupil has been giving.
    usual = track["usual_odds"] - FORGETTING * (t - track["seen_at"])
    doubt = (strayed / (IRIS * track["scale"])) ** 2 / 2 + min(max(-looks / 2, 0.0), 2.5)
    return odds > usual - USUAL_SPREAD and odds - doubt > SEEN_ODDS


@kernel
def look(
    track: np.void,
    new: Pixels,
    old: Pixels,
    pair: FramePair,
    x: float,
    y: float,
    in_new: bool,
    eye_model: Floats,
) -> None:
    """Measure a track near (x, y), which is a place in the new frame or else in the old one."""
    state, scale = track["filter"], track["scale"]
    first, second, onward = (new, old, -1.0) if in_new else (old, new, 1.0)
    guess_x = onward * pair.gap * state[kalman.VX] / ONE
    guess_y = onward * pair.gap * state[kalman.VY] / ONE
    dx, dy, match = eye_shift(first, second, x, y, guess_x, guess_y, scale)
    pupil = find_pupil(first, second, x, y, dx, dy, scale, -onward * pair.expected_sign)
    elapsed, track["looked_at"] = pair.t - track["looked_at"], pair.t
    sign = -onward * pupil.sign if pupil.glows or not pair.expected_sign else pair.expected_sign
    dark, dark_x, dark_y = first, pupil.x, pupil.y
    if sign * onward < 0:
        dark, dark_x, dark_y = second, pupil.x + dx, pupil.y + dy
    is_seen = pupil.radius > 0
    if is_seen:
        looks = log_odds(eye_model, eye_patch(dark, dark_x, dark_y, scale, track["roll"]))
        is_seen = is_the_pupil(
            track, pair.t, pupil.odds, looks, math.hypot(pupil.x - x, pupil.y - y)
        )
    if not is_seen:
        if match >= POOR_MATCH and pair.gap > 0 and not in_new:
            take_position(track, x + dx, y + dy, CARRIED_ERROR)
        return

    x, y = (pupil.x, pupil.y) if in_new else (pupil.x + dx, pupil.y + dy)
    if elapsed > 0 and track["seen_at"] > NEVER:
        take_position(track, x, y, PUPIL_ERROR)
        change = pupil.odds - track["usual_odds"]
        track["usual_odds"] += change * (0.5 if change > 0 else 0.15)
    else:
        speed = onward / pair.gap if pair.gap > 0 else 0.0
        noise = fixed((PUPIL_ERROR * scale) ** 2)
        speed_noise = fixed((FIRST_SPEED * scale) ** 2)
        kalman.start(
            state, fixed(x), fixed(y), fixed(dx * speed), fixed(dy * speed), noise, speed_noise
        )
        track["x"], track["y"], track["usual_odds"] = x, y, min(pupil.odds, 0.0)
    track["dark_x"], track["dark_y"], track["sign"] = dark_x, dark_y, sign
    track["radius"], track["glows"] = pupil.radius, pupil.glows
    track["looks"], track["spot_odds"] = looks, pupil.odds
    track["seen"], track["seen_at"] = True, pair.t
    fuse(track, elapsed)
