"""The difference of two frames, balanced for rings that do not light the scene equally."""

import numpy as np

from edge.frames import Pixels
from edge.infrared.kernel import index, kernel

ZERO = 128
"""The grey of a difference picture where the two frames agree."""
GAIN_SUM = 128
"""The two frames' gains add up to this, so each is 64 under equal rings."""
SATURATED = 250
CELL = 16
"""Gains come from the means of 3 x 3 cells of this side: wider than the largest pupil."""


@kernel
def gain_for(first_sum: float, second_sum: float) -> int:
    """The first frame's gain that brings both to the same mean."""
    return min(max(int(GAIN_SUM * (second_sum + 1) / (first_sum + second_sum + 2) + 0.5), 12), 116)


@kernel
def subtract(first: Pixels, second: Pixels, gains: Pixels, start: int, out: Pixels) -> None:
    """Balance and subtract `len(gains)` pixels of flat pictures, from `start` on."""
    for step in range(len(gains)):
        at = index(start + step)
        gain = np.int16(gains[index(step)])
        other_gain = np.int16(GAIN_SUM - gain)
        # Where one frame saturates, the other is cut off at the same level.
        ceiling = np.int16(255 * min(gain, other_gain))
        minuend = min(np.int16(first[at] * gain), ceiling)
        subtrahend = min(np.int16(second[at] * other_gain), ceiling)
        change = np.int16(np.int16(minuend - subtrahend + 32) >> 6)
        out[at] = np.uint8(min(max(change, np.int16(-ZERO)), np.int16(ZERO - 1)) + ZERO)


@kernel
def cell_sums(first: Pixels, second: Pixels) -> np.ndarray:
    """(rows + 2, columns + 2, 2): sums over every fourth row of each cell, with an empty rim."""
    height, width = first.shape
    sums = np.zeros(((height - 1) // CELL + 3, (width - 1) // CELL + 3, 2), np.int32)
    columns = np.zeros((2, width + CELL), np.uint16)
    for row in range(sums.shape[0] - 2):
        for x in range(width):
            columns[0, x] = columns[1, x] = 0
        for y in range(row * CELL, min((row + 1) * CELL, height), 4):
            for x in range(width):
                a, b = first[index(y), x], second[index(y), x]
                usable = np.uint16(max(a, b) < SATURATED)
                columns[0, x] += np.uint16(a * usable)
                columns[1, x] += np.uint16(b * usable)
        for column in range(sums.shape[1] - 2):
            for frame in range(2):
                total = 0
                for x in range(0, CELL, 2):
                    total += columns[frame, index(column * CELL + x)]
                sums[row + 1, column + 1, frame] = total
    return sums


@kernel
def balanced_difference(first: Pixels, second: Pixels, out: Pixels) -> None:
    """Fill the flat picture `out`: above ZERO where the first frame is the brighter."""
    height, width = first.shape
    sums = cell_sums(first, second)
    columns = sums.shape[1] - 2
    gains = np.empty(columns * CELL, np.uint8)
    row_gains, flat_first, flat_second = gains[:width], first.ravel(), second.ravel()
    for row in range(sums.shape[0] - 2):
        for column in range(columns):
            first_sum = second_sum = 0
            for down in range(3):
                for across in range(3):
                    first_sum += sums[index(row + down), index(column + across), 0]
                    second_sum += sums[index(row + down), index(column + across), 1]
            gain = gain_for(float(first_sum), float(second_sum))
            for x in range(CELL):
                gains[index(column * CELL + x)] = gain
        for y in range(row * CELL, min((row + 1) * CELL, height)):
            subtract(flat_first, flat_second, row_gains, y * width, out)


@kernel
def fill_field(frame: Pixels, parity: int, out: Pixels) -> None:
    """The even (0) or odd (1) rows as a whole picture, the missing rows interpolated."""
    height, width = frame.shape
    for y in range(height):
        above = below = y
        if y % 2 != parity:
            above = y - 1 if y > 0 else y + 1
            below = y + 1 if y + 1 < height else y - 1
        for x in range(width):
            total = np.uint16(frame[index(above), x]) + np.uint16(frame[index(below), x])
            out[index(y), x] = np.uint8(np.uint16(total + np.uint16(1)) >> np.uint16(1))
