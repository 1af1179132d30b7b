"""One frame's work on the table of tracks: coast, measure, take on newcomers, pair, report."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared import kalman
from edge.infrared.culling import retire_doubles, retire_ghosts, retire_surplus
from edge.infrared.kalman import ONE, fixed
from edge.infrared.kernel import Floats, boolean, kernel
from edge.infrared.looking import look
from edge.infrared.newcomers import take_on
from edge.infrared.orders import (
    COAST_S,
    DRIVER,
    DRIVER_AGE,
    EFFORT,
    EXPECTED_SIGN,
    GAP,
    HAS_DRIVER,
    IS_PAIRED,
    LARGEST,
    SMALLEST,
    T,
)
from edge.infrared.pairing import pair_eyes
from edge.infrared.tracks import (
    CARRIED_ERROR,
    FramePair,
    coast,
    free_row,
    retire,
    start_track,
    take_position,
)
from edge.settings.infrared import LARGEST_SCALE, SMALLEST_SCALE

FACE_SIZE = 8
"""Left x and y, right x and y, left and right seen, log odds, and the sign both pupils showed."""

USUAL_PUPIL = 0.042
"""Its radius in eye distances."""
LONE_TRACKS = 3
"""How many unpaired regions are followed at an effort of 1, however much sparkles."""
BYSTANDER_PERIOD_S = 0.12
SHORTEST_COAST_S = 0.1
BLIND_COAST_S = 0.21
"""With nothing to subtract, a straight line soon says nothing about where an eye is."""
UNLIKELY, VOUCHED_PROBABILITY = 0.2, 0.6
DRIVER_REACH, TRUSTED_REACH = 0.25, 0.1
"""Eye distances from the face layer's eye within which a track is that eye, and keeps its place."""


@kernel
def coast_all(tracks: np.ndarray, orders: np.ndarray, width: int, height: int) -> None:
    t = orders[T]
    for row in range(len(tracks)):
        track = tracks[row]
        if not track.alive:
            continue
        seen_at, allowed = track.seen_at, orders[COAST_S]
        if track.of_driver and track.partner >= 0:
            seen_at = max(seen_at, tracks[track.partner].seen_at)
        elif track.partner >= 0 or track.probability > 0.5:
            # A long coast has to be earned.
            allowed = min(allowed, SHORTEST_COAST_S + 3 * (seen_at - track.born_at))
        else:
            allowed = SHORTEST_COAST_S
        if track.looked_at - seen_at > allowed or t - track.looked_at > BLIND_COAST_S:
            retire(tracks, row)
            continue
        coast(track, t)
        margin = 1 + track.scale * (track.partner >= 0 and not track.of_driver)
        is_inside = -margin < track.x < width + margin and -margin < track.y < height + margin
        if not is_inside or (track.partner < 0 and track.probability < UNLIKELY):
            retire(tracks, row)


@kernel
def earlier(track: np.void, seconds: float) -> tuple[float, float]:
    state = track["filter"]
    vx, vy = state[kalman.VX] / ONE, state[kalman.VY] / ONE
    return track["x"] - vx * seconds, track["y"] - vy * seconds


@kernel
def vouch(
    tracks: np.ndarray, orders: np.ndarray, x: float, y: float, scale: float, roll: float
) -> None:
    """Have a track look where the face layer last read an eye, however faint the pupil."""
    nearest, away = -1, DRIVER_REACH * scale
    for row in range(len(tracks)):
        if tracks[row].alive and not tracks[row].of_driver:
            was_x, was_y = earlier(tracks[row], orders[DRIVER_AGE])
            if math.hypot(was_x - x, was_y - y) < away:
                nearest, away = row, math.hypot(was_x - x, was_y - y)
    if nearest < 0:
        nearest = free_row(tracks)
        if nearest < 0:
            return
        start_track(tracks[nearest], orders[T], x, y, scale)
        tracks[nearest].probability = VOUCHED_PROBABILITY
    track = tracks[nearest]
    track.of_driver, track.scale, track.roll = True, scale, roll
    if away >= TRUSTED_REACH * scale or track.seen_at < track.looked_at:
        was_x, was_y = earlier(track, orders[DRIVER_AGE])
        track.x, track.y = track.x + x - was_x, track.y + y - was_y
        track.filter[kalman.X], track.filter[kalman.Y] = fixed(track.x), fixed(track.y)


@kernel
def find_driver(tracks: np.ndarray, orders: np.ndarray, new: Pixels) -> None:
    for row in range(len(tracks)):
        tracks[row].of_driver = False
    dx, dy = orders[DRIVER + 2] - orders[DRIVER], orders[DRIVER + 3] - orders[DRIVER + 1]
    scale = min(max(math.hypot(dx, dy), SMALLEST_SCALE), LARGEST_SCALE)
    for side in range(2 * int(orders[HAS_DRIVER])):
        x, y = orders[DRIVER + 2 * side], orders[DRIVER + 2 * side + 1]
        if -1 < x < new.shape[1] and -1 < y < new.shape[0]:
            vouch(tracks, orders, x, y, scale, math.atan2(dy, dx))


@kernel
def bystanders_are_due(tracks: np.ndarray, pair: FramePair) -> bool:
    """Beside a driver, everybody else is looked at less often, but all in the same frame."""
    for row in range(len(tracks)):
        track = tracks[row]
        waited = pair.t - track.looked_at
        if track.alive and not track.of_driver and waited >= BYSTANDER_PERIOD_S - pair.gap / 2:
            return True
    return False


@kernel
def follow_partners(tracks: np.ndarray) -> None:
    """An eye that was not seen keeps its place beside one that was."""
    for row in range(len(tracks)):
        track = tracks[row]
        if track.partner >= 0 and not (track.seen or track.of_driver):
            other = tracks[track.partner]
            if other.seen:
                x, y = other.x + other.across_x, other.y + other.across_y
                take_position(track, x, y, CARRIED_ERROR / 2)


@kernel
def list_faces(tracks: np.ndarray, orders: np.ndarray, faces: np.ndarray) -> int:
    count = 0
    for row in range(len(tracks)):
        if tracks[row].partner < row:
            continue
        left, right = tracks[row], tracks[tracks[row].partner]
        if left.x > right.x:
            left, right = right, left
        if orders[T] - max(left.seen_at, right.seen_at) > orders[COAST_S]:
            continue
        if left.probability + right.probability <= 1 and orders[EFFORT] == 1:
            continue
        agree = left.seen and right.seen and left.glows and right.glows and left.sign == right.sign
        face = faces[count]
        face[0], face[1], face[2], face[3] = left.x, left.y, right.x, right.y
        face[4], face[5], face[6] = left.seen, right.seen, left.face_odds
        face[7] = left.sign * agree
        count += 1
    return count


@kernel
def advance(
    tracks: np.ndarray,
    new: Pixels,
    old: Pixels,
    orders: np.ndarray,
    regions: np.ndarray,
    rejections: np.ndarray,
    eye_model: Floats,
    face_model: Floats,
    faces: np.ndarray,
) -> int:
    """Bring the tracks up to the new frame; fills `faces` and returns how many there are."""
    coast_all(tracks, orders, new.shape[1], new.shape[0])
    if not orders[IS_PAIRED]:
        return list_faces(tracks, orders, faces)

    pair = FramePair(orders[T], orders[GAP], orders[EXPECTED_SIGN])
    find_driver(tracks, orders, new)
    all_are_due = not orders[HAS_DRIVER] or len(regions) > 0 or bystanders_are_due(tracks, pair)
    for row in range(len(tracks)):
        track = tracks[row]
        if track.alive and (track.of_driver or all_are_due):
            if track.partner < 0 and track.glows and not track.of_driver:
                # A pupil's size says about as much of a lone eye's scale as the eye model did.
                suggested = min(max(track.radius / USUAL_PUPIL, orders[SMALLEST]), orders[LARGEST])
                track.scale = math.sqrt(track.scale * suggested)
            x, y = earlier(track, pair.gap)
            look(track, new, old, pair, x, y, boolean(False), eye_model)
    follow_partners(tracks)
    if len(regions):
        take_on(tracks, new, old, pair, orders, regions, rejections, eye_model)
    retire_doubles(tracks)
    pair_eyes(tracks, new, old, orders, eye_model, face_model)
    for row in range(len(tracks)):
        track = tracks[row]
        if track.newly_paired and track.seen and not track.of_driver:
            # It was measured at a guessed size, and the true one is known now.
            look(track, new, old, pair, track.x, track.y, boolean(True), eye_model)
        track.newly_paired = False
    retire_ghosts(tracks)
    retire_surplus(tracks, int(LONE_TRACKS * orders[EFFORT]))
    return list_faces(tracks, orders, faces)
