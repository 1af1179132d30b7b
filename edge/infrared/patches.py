"""Small pictures cut from a frame at any scale. Beyond the frame's edge, the edge repeats."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared.kernel import Floats, index, kernel


@kernel
def taps(position: float, cell: float, length: int) -> tuple[int, int, int]:
    """Two pixels along one axis that stand for a cell, and the second's weight out of 16."""
    if cell < 3:
        low = math.floor(position)
        high, weight = low + 1, int((position - low) * 16 + 0.5)
    else:
        apart = int(cell / 2 + 0.5)
        low = math.floor(position - apart / 2 + 0.5)
        high, weight = low + apart, 8
    return min(max(low, 0), length - 1), min(max(high, 0), length - 1), weight


@kernel
def cut(frame: Pixels, x: float, y: float, cell: float, width: int, height: int) -> Pixels:
    """A flat upright patch of cells `cell` pixels wide; (x, y) is cell (width/2, height/2)."""
    patch = np.empty(width * height, np.uint8)
    columns = np.empty((width, 3), np.uint32)
    for column in range(width):
        left, right, weight = taps(x + (column - width // 2) * cell, cell, frame.shape[1])
        columns[column, 0], columns[column, 1], columns[column, 2] = left, right, weight
    # Blending two whole rows first is vectorised, and halves the scattered reads.
    start, length = np.int64(columns[0, 0]), np.int64(columns[width - 1, 1]) + 1 - columns[0, 0]
    blend = np.empty(length + 16, np.uint16)
    length = min((length + 15) // 16 * 16, frame.shape[1] - start)
    for row in range(height):
        top, bottom, weight = taps(y + (row - height // 2) * cell, cell, frame.shape[0])
        for step in range(length):
            upper = frame[index(top), index(start + step)] * np.uint16(16 - weight)
            blend[step] = upper + frame[index(bottom), index(start + step)] * np.uint16(weight)
        for column in range(width):
            a = np.int64(blend[index(columns[column, 0] - start)])
            b = np.int64(blend[index(columns[column, 1] - start)])
            patch[index(row * width + column)] = (16 * a + (b - a) * columns[column, 2] + 128) >> 8
    return patch


@kernel
def warp(
    frame: Pixels, x: float, y: float, across_x: float, across_y: float, width: int, height: int
) -> Floats:
    """A flat patch centred on (x, y), whose rows advance by (across_x, across_y) a cell."""
    patch = np.empty(width * height, np.float32)
    right, bottom = frame.shape[1] - 1, frame.shape[0] - 1
    step_x, step_y = int(across_x * 65536), int(across_y * 65536)
    # Two pixels on the cell's diagonal stand for it.
    spread_x, spread_y = (step_x - step_y) // 4, (step_x + step_y) // 4
    for row in range(height):
        down, back = row - (height - 1) / 2, (width - 1) / 2
        at_x = int((x + 0.5 - back * across_x - down * across_y) * 65536)
        at_y = int((y + 0.5 - back * across_y + down * across_x) * 65536)
        for column in range(width):
            total = 0
            for side in (-1, 1):
                pixel_x = min(max((at_x + side * spread_x) >> 16, 0), right)
                pixel_y = min(max((at_y + side * spread_y) >> 16, 0), bottom)
                total += frame[index(pixel_y), index(pixel_x)]
            patch[index(row * width + column)] = total
            at_x, at_y = at_x + step_x, at_y + step_y
    return patch


@kernel
def standardise(patch: Floats, brightest: float) -> None:
    """Cut off at `brightest` times the mean, then take out brightness and contrast."""
    count = np.float32(len(patch))
    total = np.float32(0)
    for at in range(len(patch)):
        total += patch[at]
    ceiling = np.float32(brightest) * total / count
    total = squares = np.float32(0)
    for at in range(len(patch)):
        patch[at] = min(patch[at], ceiling)
        total += patch[at]
        squares += patch[at] * patch[at]
    mean = total / count
    gain = np.float32(1 / math.sqrt(max(squares / count - mean * mean, 0.0) + 2.0))
    for at in range(len(patch)):
        patch[at] = (patch[at] - mean) * gain
