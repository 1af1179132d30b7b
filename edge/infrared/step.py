"""One frame's work on the table of tracks: coast, measure, take on newcomers, pair, report."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared import kalman
from edge.infrared.appearance import eye_patch, log_odds
from edge.infrared.kalman import ONE, fixed
from edge.infrared.kernel import Floats, kernel
from edge.infrared.pairing import pair_eyes
from edge.infrared.regions import discard_regions, take_region
from edge.infrared.tracks import (
    CARRIED_ERROR,
    FramePair,
    coast,
    free_row,
    look,
    retire,
    retire_doubles,
    retire_surplus,
    start_track,
    take_position,
)

# A frame's orders are one array of numbers, which is the cheapest thing to hand to a kernel.
T, GAP, EXPECTED_SIGN, IS_PAIRED, EFFORT, HAS_DRIVER, DRIVER = range(7)
SMALLEST, LARGEST, COAST_S, ORDERS_SIZE = range(DRIVER + 4, DRIVER + 8)

FACE_SIZE = 8
"""Left x and y, right x and y, left and right seen, log odds, and the sign both pupils showed."""

SCALE_STEP = 1.5
REGIONS_JUDGED, REGIONS_MEASURED, PAIRS_TRIED, LONE_TRACKS = 8, 3, 6, 3
"""Bounds on one frame's work at an effort of 1, however much sparkles."""
WORST_LOOKS = -1.0
REJECTIONS, REJECTION_S = 64, 0.4
"""A rejected place is passed over for a while, which gives fainter regions their turn."""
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
        is_inside = -1 < track.x < width and -1 < track.y < height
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
def guess_scales(
    dark: Pixels, x: float, y: float, smallest: float, largest: float, model: Floats
) -> np.ndarray:
    """Rows of an eye distance and the log odds that the place is an eye of that size."""
    steps = max(math.ceil(math.log(largest / smallest) / math.log(SCALE_STEP) - 0.25), 1)
    guesses = np.empty((steps, 2))
    for step in range(steps):
        scale = smallest * (largest / smallest) ** ((step + 0.5) / steps)
        guesses[step, 0], guesses[step, 1] = (
            scale,
            log_odds(model, eye_patch(dark, x, y, scale, 0.0)),
        )
    return guesses


@kernel
def take_on(
    tracks: np.ndarray,
    new: Pixels,
    old: Pixels,
    pair: FramePair,
    orders: np.ndarray,
    regions: np.ndarray,
    rejections: np.ndarray,
    model: Floats,
) -> None:
    """Start tracks on the most promising regions that have none. `rejections` rows are t, x, y."""
    for row in range(len(tracks)):
        track = tracks[row]
        if track.alive and (track.seen or track.of_driver or track.looked_at < pair.t):
            reach = 0.3 * track.scale if track.partner >= 0 else 2 + 2 * track.radius
            discard_regions(regions, track.x, track.y, reach)
    for row in range(len(rejections)):
        if pair.t - rejections[row, 0] < REJECTION_S:
            discard_regions(regions, rejections[row, 1], rejections[row, 2], 3.0)
    largest = max(min(orders[LARGEST], 0.7 * new.shape[1]), orders[SMALLEST])
    measurements = REGIONS_MEASURED * orders[EFFORT]
    for _ in range(int(REGIONS_JUDGED * orders[EFFORT])):
        number = take_region(regions)
        if number < 0 or measurements <= 0:
            return
        region = regions[number]
        in_new, is_taken = region.sign < 0, False
        smallest = min(max(orders[SMALLEST], 12 * region.size), largest)
        guesses = guess_scales(new if in_new else old, region.x, region.y, smallest, largest, model)
        # The eye model is a poor judge of size, so with effort to spare every size is tried.
        for _ in range(min(len(guesses), int(orders[EFFORT]))):
            best, row = 0, free_row(tracks)
            for guess in range(len(guesses)):
                best = guess if guesses[guess, 1] > guesses[best, 1] else best
            if guesses[best, 1] <= WORST_LOOKS or row < 0:
                break
            guesses[best, 1], track = WORST_LOOKS, tracks[row]
            measurements -= 1
            start_track(track, pair.t, region.x, region.y, guesses[best, 0])
            look(track, new, old, pair, region.x, region.y, in_new, model)
            if track.seen and track.looks + min(track.spot_odds, 0) > WORST_LOOKS:
                is_taken = True
                discard_regions(regions, track.x, track.y, track.glows * 2 * track.radius)
                retire_doubles(tracks)
            else:
                retire(tracks, row)
        if is_taken:
            continue
        oldest = 0
        for row in range(len(rejections)):
            oldest = row if rejections[row, 0] < rejections[oldest, 0] else oldest
        rejections[oldest, 0], rejections[oldest, 1] = pair.t, region.x
        rejections[oldest, 2] = region.y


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
