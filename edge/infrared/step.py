"""One frame's work on the table of tracks: coast, measure, take on newcomers, pair, report."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared import kalman
from edge.infrared.culling import retire_doubles, retire_ghosts, retire_surplus
from edge.infrared.kalman import ONE, fixed
from edge.infrared.kernel import Floats, kernel
from edge.infrared.looking import look
from edge.infrared.newcomers import take_on
from edge.infrared.orders import (
    COAST_S,
    DRIVER,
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

FACE_SIZE = 8
"""Left x and y, right x and y, left and right seen, log odds, and the sign both pupils showed."""

USUAL_PUPIL = 0.042
"""Its radius in eye distances."""
PAIRS_TRIED, LONE_TRACKS = 6, 3
"""Bounds on one frame's work at an effort of 1, however much sparkles."""
BYSTANDER_PERIOD_S = 0.12
LONE_COAST_S = 0.1
BLIND_COAST_S = 0.2
"""With nothing to subtract, a straight line soon says nothing about where an eye is."""
UNLIKELY = 0.2
DRIVER_REACH = 0.25
TRUSTED_REACH = 0.1


@kernel
def coast_all(tracks: np.ndarray, orders: np.ndarray, width: int, height: int) -> None:
    t = orders[T]
    for row in range(len(tracks)):
        track = tracks[row]
        if not track.alive:
            continue
        seen_at, allowed = track.seen_at, orders[COAST_S]
        if track.partner >= 0:
            if track.of_driver:
                seen_at = max(seen_at, tracks[track.partner].seen_at)
        elif track.probability <= 0.5:
            allowed = LONE_COAST_S
        # At a slow frame rate, a track that was seen in the last frame still gets its next look.
        is_lost = t - seen_at > allowed and not track.seen
        if is_lost or t - track.looked_at > BLIND_COAST_S + 0.01:
            retire(tracks, row)
            continue
        coast(track, t)
        margin = 1 + track.scale * (track.partner >= 0 and not track.of_driver)
        is_inside = -margin < track.x < width + margin and -margin < track.y < height + margin
        if not is_inside or (track.partner < 0 and track.probability < UNLIKELY):
            retire(tracks, row)


@kernel
def follow_driver(
    tracks: np.ndarray, new: Pixels, old: Pixels, pair: FramePair, eyes: np.ndarray, model: Floats
) -> None:
    """Look where the face layer last read each eye, however faint the pupil."""
    dx, dy = eyes[2] - eyes[0], eyes[3] - eyes[1]
    scale = min(max(math.hypot(dx, dy), 20.0), 400.0)
    for side in range(2):
        x, y = eyes[2 * side], eyes[2 * side + 1]
        if not (-1 < x < new.shape[1] and -1 < y < new.shape[0]):
            continue
        nearest, away, old_x, old_y = -1, DRIVER_REACH * scale, x, y
        for row in range(len(tracks)):
            track = tracks[row]
            if track.alive and not track.of_driver:
                was_x = track.x - track.filter[kalman.VX] / ONE * pair.gap
                was_y = track.y - track.filter[kalman.VY] / ONE * pair.gap
                if math.hypot(was_x - x, was_y - y) < away:
                    nearest, away, old_x, old_y = (
                        row,
                        math.hypot(was_x - x, was_y - y),
                        was_x,
                        was_y,
                    )
        if nearest < 0:
            nearest = free_row(tracks)
            if nearest < 0:
                continue
            start_track(tracks[nearest], pair.t, x, y, scale)
            tracks[nearest].probability = 0.6
        track = tracks[nearest]
        if away < TRUSTED_REACH * scale and track.seen_at >= track.looked_at:
            x, y = old_x, old_y
        else:
            track.filter[kalman.POSITION_VARIANCE] += fixed(scale**2)
        track.of_driver, track.scale, track.roll = True, scale, math.atan2(dy, dx)
        look(track, new, old, pair, x, y, np.bool_(False), model)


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
        face[4], face[5], face[6], face[7] = (
            left.seen,
            right.seen,
            left.face_odds,
            left.sign * agree,
        )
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
    for row in range(len(tracks)):
        tracks[row].of_driver = False
    if orders[HAS_DRIVER]:
        follow_driver(tracks, new, old, pair, orders[DRIVER : DRIVER + 4], eye_model)
    # Beside a driver, everybody else is looked at less often, but all in the same frame.
    is_due = not orders[HAS_DRIVER] or len(regions) > 0
    for row in range(len(tracks)):
        track = tracks[row]
        if track.alive and not track.of_driver:
            is_due |= pair.t - track.looked_at >= BYSTANDER_PERIOD_S - pair.gap / 2
    for row in range(len(tracks) * is_due):
        track = tracks[row]
        if track.alive and not track.of_driver:
            x = track.x - track.filter[kalman.VX] / ONE * pair.gap
            y = track.y - track.filter[kalman.VY] / ONE * pair.gap
            if track.partner < 0 and track.glows:
                # A pupil's size says about as much of a lone eye's scale as the eye model did.
                suggested = min(max(track.radius / USUAL_PUPIL, orders[SMALLEST]), orders[LARGEST])
                track.scale = math.sqrt(track.scale * suggested)
            look(track, new, old, pair, x, y, np.bool_(False), eye_model)
    for row in range(len(tracks)):
        track, other = tracks[row], tracks[tracks[row].partner]
        if track.partner >= 0 and other.seen and not (track.seen or track.of_driver):
            take_position(
                track, other.x + other.across_x, other.y + other.across_y, CARRIED_ERROR / 2
            )
    if len(regions):
        take_on(tracks, new, old, pair, orders, regions, rejections, eye_model)
    retire_doubles(tracks)
    tries = int(PAIRS_TRIED * orders[EFFORT])
    pair_eyes(
        tracks, new, old, pair.t, orders[SMALLEST], orders[LARGEST], tries, eye_model, face_model
    )
    for row in range(len(tracks)):
        track = tracks[row]
        if track.newly_paired and track.seen and not track.of_driver:
            # It was measured at a guessed size, and the true one is known now.
            look(track, new, old, pair, track.x, track.y, np.bool_(True), eye_model)
        track.newly_paired = False
    retire_ghosts(tracks)
    retire_surplus(tracks, int(LONE_TRACKS * orders[EFFORT]))
    return list_faces(tracks, orders, faces)
