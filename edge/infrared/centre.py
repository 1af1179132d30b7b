"""A pupil's centre to a fraction of a pixel, whatever glints lie on it."""

import math
from typing import NamedTuple

import numpy as np

from edge.infrared.kernel import Floats, index, integer, kernel

RIM = 2
"""Cells at a patch's edge that no region enters."""
SMALLEST_MASKED_RADIUS = 2.2
"""In a smaller pupil, leaving out the glint would leave nothing."""


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    level: float
    spread: float
    """Its moment of inertia over a true disc's: 1.25 for an oval twice as wide as high."""
    cells: int


@kernel
def grow_region(heights: Floats, side: int, seed: int, threshold: float) -> np.ndarray:
    """The cells of a flat square patch that are above `threshold` and connected to `seed`."""
    members = np.empty(side * side, np.int64)
    is_free = np.zeros(side * side, np.uint8)
    for row in range(RIM, side - RIM):
        for column in range(RIM, side - RIM):
            is_free[index(row * side + column)] = heights[index(row * side + column)] > threshold
    members[0], is_free[seed] = seed, 0
    done, count = 0, 1
    while done < count:
        for step in (-1, 1, -side, side):
            at = index(members[index(done)] + step)
            members[index(count)] = at
            count += is_free[at]
            is_free[at] = 0
        done += 1
    return members[:count]


@kernel
def plateau(heights: Floats, members: np.ndarray, level: float) -> float:
    """The pupil's own level, approached from below so that the glint cannot become it."""
    for _ in range(4):
        total, count = level, 1
        for at in members:
            height = heights[index(at)]
            is_inside = height > level / 2
            total += min(height, 1.5 * level) * is_inside
            count += is_inside
        level = total / count
    return level


@kernel
def disc_centre(heights: Floats, dark: Floats, side: int, seed: int, noise: float) -> Disc:
    """The raised disc that holds the cell `seed` of a flat square patch.

    A centroid of heights cut off at the disc's level still gains a bulge from the bright frame's
    glint and loses bites to those in `dark`. So every glint cell is left out, and with it the
    cell opposite: what remains of a disc is still symmetric about its centre.
    """
    threshold = min(max(0.12 * heights[seed], 2 * noise), 0.5 * heights[seed])
    members = grow_region(heights, side, seed, threshold)
    level = plateau(heights, members, 2 * threshold)
    if 0.3 * level > threshold:
        members = grow_region(heights, side, seed, 0.3 * level)
    weights = np.empty(len(members), np.float32)
    x = y = inertia = 0.0
    area = 1e-6
    for number, at in enumerate(members):
        weights[number] = min(max(heights[at] / level - 0.25, 0.0) * 2, 1.0)
        row = integer(np.uint32(at) // np.uint32(side))
        column = at - row * side
        x, y = x + weights[number] * column, y + weights[number] * row
        inertia += weights[number] * (column**2 + row**2)
        area += weights[number]
    x, y, radius = x / area, y / area, math.sqrt(area / math.pi)
    spread = (inertia / area - x * x - y * y) / (radius**2 / 2 + 0.3)
    if radius < SMALLEST_MASKED_RADIUS:
        return Disc(x, y, radius, level, spread, len(members))

    clean = np.ones(side * side, np.float32)
    for row in range(max(int(y - radius), RIM), min(int(y + radius + 2), side - RIM)):
        for column in range(max(int(x - radius), RIM), min(int(x + radius + 2), side - RIM)):
            at = row * side + column
            around = max(dark[at - 2], dark[at + 2], dark[at - 2 * side], dark[at + 2 * side])
            if heights[at] > 1.4 * level or dark[at] - around > 0.2 * level:
                for down in (-side, 0, side):
                    clean[at + down - 1] = clean[at + down] = clean[at + down + 1] = 0
    for _ in range(3):
        pull_x = pull_y = 0.0
        mirror_x, mirror_y = int(2 * x), int(2 * y)
        part_x, part_y = 2 * x - mirror_x, 2 * y - mirror_y
        for number, at in enumerate(members):
            row = integer(np.uint32(at) // np.uint32(side))
            column = at - row * side
            opposite = min(max(mirror_y - row, 0), side - 2) * side
            opposite += min(max(mirror_x - column, 0), side - 2)
            upper = clean[opposite] * (1 - part_x) + clean[opposite + 1] * part_x
            lower = clean[opposite + side] * (1 - part_x) + clean[opposite + side + 1] * part_x
            weight = weights[number] * clean[at] * (upper * (1 - part_y) + lower * part_y)
            pull_x += weight * (column - x)
            pull_y += weight * (row - y)
        # Only the part of the rim that is left pulls, so the step is lengthened.
        x, y = x + 1.5 * pull_x / area, y + 1.5 * pull_y / area
    return Disc(x, y, radius, level, spread, len(members))
