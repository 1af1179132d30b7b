"""Starting tracks on the regions that a search of the whole frame turned up."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared.appearance import eye_patch, log_odds
from edge.infrared.culling import retire_doubles
from edge.infrared.kernel import Floats, kernel
from edge.infrared.looking import look
from edge.infrared.orders import (
    EFFORT,
    LARGEST,
    SMALLEST,
)
from edge.infrared.pairing import CLEAR_SPOT
from edge.infrared.regions import discard_regions, take_region
from edge.infrared.tracks import (
    FramePair,
    free_row,
    retire,
    start_track,
)

SCALE_STEP = 1.5
USUAL_SCALE = 0.18
"""Of the frame's width."""
UNUSABLE = -1e9
REGIONS_JUDGED, REGIONS_MEASURED = 8, 3
"""Bounds on one frame's work at an effort of 1, however much sparkles."""
WORST_LOOKS = -2.0
WORST_EVIDENCE = 0.0
"""Log odds that a region needs: by the eye model to be measured, and with its spot to be kept."""
REJECTIONS, REJECTION_S = 64, 0.2
"""A rejected place is passed over for a while, which gives fainter regions their turn."""


@kernel
def guess_scales(
    dark: Pixels, x: float, y: float, smallest: float, largest: float, model: Floats
) -> np.ndarray:
    """Rows of an eye distance, the log odds of an eye that size, and its rank among them."""
    steps = max(math.ceil(math.log(largest / smallest) / math.log(SCALE_STEP) - 0.25), 1)
    guesses = np.empty((steps, 3))
    for step in range(steps):
        scale = smallest * (largest / smallest) ** ((step + 0.5) / steps)
        odds = log_odds(model, eye_patch(dark, x, y, scale, 0.0))
        rank = odds - 2 * math.log(scale / (USUAL_SCALE * dark.shape[1])) ** 2
        guesses[step, 0], guesses[step, 1] = scale, odds
        guesses[step, 2] = rank if odds > WORST_LOOKS else UNUSABLE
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
            is_sure = track.of_driver or (track.partner >= 0 and track.spot_odds > CLEAR_SPOT)
            reach = 0.3 * track.scale if is_sure else 2 + 2 * track.radius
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
                best = guess if guesses[guess, 2] > guesses[best, 2] else best
            if guesses[best, 1] <= WORST_LOOKS or row < 0:
                break
            guesses[best, 1] = guesses[best, 2] = UNUSABLE
            track = tracks[row]
            measurements -= 1
            start_track(track, pair.t, region.x, region.y, guesses[best, 0])
            look(track, new, old, pair, region.x, region.y, in_new, model)
            if track.seen and track.looks + track.spot_odds > WORST_EVIDENCE:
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
