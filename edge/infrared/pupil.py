"""Looking for one pupil in a small window of two frames that have been brought into line."""

import math
from typing import NamedTuple

import numpy as np

from edge.frames import Pixels
from edge.infrared.centre import disc_centre
from edge.infrared.difference import GAIN_SUM, gain_for, subtract
from edge.infrared.kernel import Floats, integer, kernel
from edge.infrared.patches import cut
from edge.infrared.regions import (
    RING,
    SMALLEST_REGION,
    halve,
    list_spots,
    spot_heights,
    spot_sign,
)

SIDE = 32
WINDOW_CELLS = 64
CLOSE_UP_CELLS = 110
"""Cells to an eye distance when finding the spot, and when finding its centre."""

# In eye distances: 63 mm between the eyes, pupils of 2 to 8 mm, an iris of 12.
LARGEST_PUPIL = 0.085
LARGEST_GLINT = 0.024
FARTHEST_GLINT = 0.055
IRIS = 0.085

FAINT = 0.25
"""A spot this much brighter than the iris is as likely to be a pupil as not."""
FAINTEST_GLINT = 0.18
HOPELESS_ODDS, GLINT_ODDS = -3.0, 0.7
ROUND = 1.3
"""The spread of a pupil half hidden by its lid."""


class Pupil(NamedTuple):
    x: float
    y: float
    """In the first frame."""
    radius: float
    """Zero when there is no pupil."""
    sign: float
    """+1 if the first frame is the brighter there, else -1."""
    odds: float
    """Log odds from its contrast and roundness."""
    glows: bool
    """The pupil itself lit up, which tells the frames apart. Otherwise only its glint did."""


NO_PUPIL = Pupil(0.0, 0.0, 0.0, 0.0, 0.0, False)


@kernel
def window_balance(first: Pixels, second: Pixels) -> tuple[int, float]:
    """The first patch's gain, and the mean grey of both once balanced.

    Skin may be burnt out, or high on the camera's tone curve, so the darker part sets the gain.
    """
    first_total = second_total = np.int32(0)
    for at in range(len(first)):
        first_total = np.int32(first_total + first[at])
        second_total = np.int32(second_total + second[at])
    middle = np.int32((first_total + second_total) // len(first))
    first_sum = second_sum = np.int32(0)
    for at in range(len(first)):
        is_darker = np.int32(first[at] + second[at]) <= middle
        first_sum = np.int32(first_sum + first[at] * is_darker)
        second_sum = np.int32(second_sum + second[at] * is_darker)
    gain = gain_for(float(first_sum), float(second_sum))
    return gain, (first_total * gain + second_total * (GAIN_SUM - gain)) / GAIN_SUM / len(first) + 1


@kernel
def best_spot(
    first: Pixels, second: Pixels, gain: int, mean: float, expected_sign: float, spread: float
) -> tuple[float, float, float, float]:
    """Column, row and sign (0 for none) of the most pupil-like spot, and the window's noise."""
    picture = np.empty(SIDE * SIDE, np.uint8)
    subtract(first, second, np.full(SIDE * SIDE, gain, np.uint8), integer(0), picture)
    roughness = np.int32(0)
    for at in range(SIDE * SIDE - 1):
        step = np.uint8(max(picture[at], picture[at + 1]) - min(picture[at], picture[at + 1]))
        roughness = np.int32(roughness + min(step, np.uint8(24)))
    noise = roughness / (SIDE * SIDE)
    places = np.empty(80, np.int32)
    best, best_x, best_y, best_sign = 0.0, 0.0, 0.0, 0.0
    for size in (1, 2):
        side = SIDE // size
        if size > 1:
            whole, picture = picture, np.empty(side * side, np.uint8)
            halve(whole, integer(SIDE), picture)
        heights = np.zeros(side * side, np.uint8)
        spot_heights(picture, side, int(max(3.0, 0.05 * mean, 2.5 * noise / size)), heights)
        for spot in range(list_spots(heights, places)):
            at = integer(places[spot])
            if not RING <= at % side < side - RING:
                continue
            x, y = (at % side + 0.5) * size - 0.5, (at // side + 0.5) * size - 0.5
            sign = spot_sign(picture, at)
            dark, dark_gain = (second, GAIN_SUM - gain) if sign > 0 else (first, gain)
            corner = int(y) * SIDE + int(x)
            grey = (float(dark[corner]) + dark[corner + (size - 1) * (SIDE + 1)]) * dark_gain
            darkness = min(mean / (grey / GAIN_SUM + 0.1 * mean), 3.0)
            away = ((x - SIDE // 2) ** 2 + (y - SIDE // 2) ** 2) / spread**2
            merit = min(heights[at], 0.6 * mean) * size * darkness**2 / (1 + away)
            merit *= 1 + 0.4 * sign * expected_sign
            if merit > best and darkness > 0.75:
                best, best_x, best_y, best_sign = merit, x, y, sign
    return best_x, best_y, best_sign, noise


@kernel
def dark_pupil(unlit: Floats, side: int, reach: int, ring: int) -> tuple[int, float]:
    """The darkest cell near a patch's middle, and the darkest point of the ring around it."""
    darkest, lowest = 0, 1e9
    for row in range(side // 2 - reach, side // 2 + reach + 1):
        for column in range(side // 2 - reach, side // 2 + reach + 1):
            at = row * side + column
            grey = unlit[at] + unlit[at - 1] + unlit[at + 1] + unlit[at - side] + unlit[at + side]
            if grey < lowest:
                darkest, lowest = at, grey
    slant, iris = int(0.7 * ring + 0.5), 1e9
    for step in (ring, ring * side, slant * (side + 1), slant * (side - 1)):
        iris = min(iris, unlit[darkest - step], unlit[darkest + step])
    return darkest, iris


@kernel
def ring_level(patch: Floats, side: int, ring: int) -> float:
    """The mean of eight cells around a patch's middle, less the two highest and the lowest."""
    middle, slant = side // 2 * (side + 1), int(0.7 * ring + 0.5)
    total, lowest, highest, second = 0.0, 1e9, -1e9, -1e9
    for step in (ring, ring * side, slant * (side + 1), slant * (side - 1)):
        for at in (middle - step, middle + step):
            value = float(patch[at])
            total, lowest = total + value, min(lowest, value)
            second, highest = max(second, min(highest, value)), max(highest, value)
    return (total - lowest - highest - second) / 5


@kernel
def climb(patch: Floats, side: int) -> int:
    """The cell reached by two steps uphill from a patch's middle."""
    top = side // 2 * (side + 1)
    for _ in range(2):
        for row_middle in (top - side, top, top + side):
            for at in range(row_middle - 1, row_middle + 2):
                top = at if patch[at] > patch[top] else top
    return top


@kernel
def contrast_odds(contrast: float) -> float:
    return min(2 * math.log(contrast / FAINT), 2.0)


@kernel
def close_up(
    bright: Pixels, dark: Pixels, gain: int, side: int, scale: float, noise: float
) -> Pupil:
    """The pupil at or beside the middle of two patches, in their cells."""
    change = np.empty(side * side, np.float32)
    unlit = np.empty(side * side, np.float32)
    bright_gain, dark_gain = np.float32(2 * gain / GAIN_SUM), np.float32(2 - 2 * gain / GAIN_SUM)
    for at in range(side * side):
        unlit[at] = dark[at] * dark_gain
        change[at] = bright[at] * bright_gain - unlit[at]
    # A camera's tone curve leaves the whole iris a little lighter or darker, whatever the gain.
    ring = int(IRIS * scale + 1)
    base, surroundings = np.float32(ring_level(change, side, ring)), ring_level(unlit, side, ring)
    for at in range(side * side):
        change[at] -= base
    seed = climb(change, side)
    peak, backdrop = change[seed], surroundings + 4 * noise + 4
    if peak < 3:
        return NO_PUPIL
    disc = disc_centre(change, unlit, side, seed, noise)
    if disc.cells < SMALLEST_REGION:
        return NO_PUPIL
    odds = contrast_odds(disc.level / backdrop) - 4 * max(disc.spread - ROUND, 0.0)
    # Unlike glare on a lens or on skin, a pupil is darker than its surroundings when unlit.
    centre, pit = int(disc.y + 0.5) * side + int(disc.x + 0.5), 255.0
    step = max(int(0.6 * disc.radius), 1)
    for row_middle in (centre - step * side, centre, centre + step * side):
        for at in (row_middle - step, row_middle, row_middle + step):
            pit = min(pit, unlit[min(max(at, 0), side * side - 1)])
    odds -= min(max(10 * (pit / (surroundings + 1) - 0.68), 0.0), 4.0)
    if disc.radius > LARGEST_PUPIL * scale + 0.5:
        odds = HOPELESS_ODDS
    if odds > 0 and disc.radius > LARGEST_GLINT * scale + 0.5:
        return Pupil(disc.x, disc.y, disc.radius, 1.0, odds, True)

    # A small or doubtful spot may be only the glint, with the pupil still dark beside it. Each
    # ring's glints are missing from the other frame, so the darker of the two frames has none.
    for at in range(side * side):
        unlit[at] += min(change[at], np.float32(0))
    ring = max(int(0.05 * scale + 0.5), 2)
    reach = min(int(FARTHEST_GLINT * scale + 1), side // 2 - ring - 1)
    darkest, iris = dark_pupil(unlit, side, reach, ring)
    depth = iris - unlit[darkest]
    is_lit = change[darkest] > 0.5 * disc.level and odds > 0
    if not is_lit and peak > FAINTEST_GLINT * backdrop and depth > max(0.12 * iris, noise):
        for at in range(side * side):
            change[at] = iris - unlit[at]
        pupil = disc_centre(change, unlit, side, darkest, 0.2 * depth)
        if pupil.spread < ROUND and pupil.cells >= SMALLEST_REGION:
            odds = max(odds, min(contrast_odds(peak / backdrop), GLINT_ODDS))
            return Pupil(pupil.x, pupil.y, pupil.radius, 1.0, odds, False)
    if odds <= HOPELESS_ODDS:
        return NO_PUPIL
    return Pupil(disc.x, disc.y, disc.radius, 1.0, odds, is_lit and depth > 0)


@kernel
def cell_for(wanted: float) -> float:
    """Cells of one pixel are the sharpest and the quickest to cut, so they serve a wide range."""
    return 1.0 if wanted < 1.3 else wanted


@kernel
def find_pupil(
    first: Pixels,
    second: Pixels,
    x: float,
    y: float,
    dx: float,
    dy: float,
    scale: float,
    expected_sign: float,
) -> Pupil:
    """The pupil near (x, y) in the first frame, which is (x + dx, y + dy) in the second."""
    cell, side = cell_for(scale / WINDOW_CELLS), integer(SIDE)
    x, y = math.floor(x + 0.5) + 0.0, math.floor(y + 0.5) + 0.0
    a, b = cut(first, x, y, cell, side, side), cut(second, x + dx, y + dy, cell, side, side)
    gain, mean = window_balance(a, b)
    column, row, sign, noise = best_spot(a, b, gain, mean, expected_sign, IRIS * scale / cell)
    if sign == 0:
        return NO_PUPIL

    x = math.floor(x + (column - side // 2) * cell + 0.5) + 0.0
    y = math.floor(y + (row - side // 2) * cell + 0.5) + 0.0
    cell = cell_for(scale / CLOSE_UP_CELLS)
    side = 2 * int(0.11 * scale / cell) + 7
    a, b = cut(first, x, y, cell, side, side), cut(second, x + dx, y + dy, cell, side, side)
    if sign < 0:
        a, b, gain = b, a, GAIN_SUM - gain
    found = close_up(a, b, gain, side, scale / cell, noise)
    x, y = x + (found.x - side // 2) * cell, y + (found.y - side // 2) * cell
    return Pupil(x, y, found.radius * cell, sign, found.odds, found.glows)
