"""Retiring tracks that double another, have strayed, or are one too many."""

import math

import numpy as np

from edge.infrared.kernel import kernel
from edge.infrared.pupil import IRIS
from edge.infrared.tracks import (
    retire,
)


@kernel
def claim(track: np.void) -> float:
    evidence = track["spot_odds"] + track["glows"] + track["looks"] / 4 + 3 * track["seen"]
    return 100 * track["of_driver"] + 10 * (track["partner"] >= 0) + evidence


@kernel
def retire_doubles(tracks: np.ndarray) -> None:
    """Two tracks never share a region: the one with the better claim stays."""
    for row in range(len(tracks)):
        for other_row in range(row * tracks[row].alive):
            one, other = tracks[row], tracks[other_row]
            if not (one.alive and other.alive):
                continue
            reach = max(2 * IRIS * min(one.scale, other.scale), one.radius + other.radius)
            if max(abs(one.x - other.x), abs(one.y - other.y)) < reach:
                retire(tracks, other_row if claim(one) > claim(other) else row)


@kernel
def retire_ghosts(tracks: np.ndarray) -> None:
    """A face that has strayed while coasting ends when one is seen in its place."""
    for row in range(len(tracks)):
        ghost = tracks[row]
        if ghost.partner < 0 or ghost.seen or ghost.of_driver or tracks[ghost.partner].seen:
            continue
        for other_row in range(len(tracks)):
            eye = tracks[other_row]
            is_clear = eye.partner >= 0 and eye.seen and eye.face_odds > ghost.face_odds
            if is_clear and math.hypot(eye.x - ghost.x, eye.y - ghost.y) < 0.7 * ghost.scale:
                retire(tracks, ghost.partner)
                retire(tracks, row)
                break


@kernel
def retire_surplus(tracks: np.ndarray, allowed: int) -> None:
    """Keep only the likeliest lone regions, so that clutter costs a bounded amount."""
    while True:
        lone, weakest = 0, -1
        for row in range(len(tracks)):
            track = tracks[row]
            if track.alive and track.partner < 0 and not track.of_driver:
                lone += 1
                if weakest < 0 or claim(track) < claim(tracks[weakest]):
                    weakest = row
        if lone <= allowed:
            return
        retire(tracks, weakest)
