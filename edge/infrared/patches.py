"""Small pictures cut from a frame at any scale. Beyond the frame's edge, the edge repeats."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared.kernel import Floats, index, integer, kernel

GLARE = 1.6
"""Anything more than this many times a patch's mean is glare."""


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
    left, top = x - width // 2 * cell, y - height // 2 * cell
    pitch, pixels = frame.shape[1], frame.ravel()
    if cell == 1 and 0 <= left < pitch - width and 0 <= top < frame.shape[0] - height:
        # Every cell has the same weights, so whole rows are done at once.
        column, _, across = taps(left, cell, pitch)
        first_row, _, down = taps(top, cell, frame.shape[0])
        a, b = np.uint16((16 - across) * (16 - down)), np.uint16(across * (16 - down))
        c, d = np.uint16((16 - across) * down), np.uint16(across * down)
        for row in range(height):
            start = (first_row + row) * pitch + column
            for step in range(width):
                at = start + step
                upper = pixels[index(at)] * a + pixels[index(at + 1)] * b
                lower = pixels[index(at + pitch)] * c + pixels[index(at + pitch + 1)] * d
                patch[index(row * width + step)] = np.uint16(upper + lower + index(128)) >> 8
        return patch

    columns = np.empty((width, 3), np.uint32)
    for column in range(width):
        columns[column, 0], columns[column, 1], columns[column, 2] = taps(
            left + column * cell, cell, pitch
        )
    for row in range(height):
        above, below, down = taps(top + row * cell, cell, frame.shape[0])
        for column in range(width):
            low, high = columns[column, 0], columns[column, 1]
            # Two rows ride in the halves of one integer, and share the multiplications.
            near = integer(frame[index(above), low]) + (integer(frame[index(below), low]) << 32)
            far = integer(frame[index(above), high]) + (integer(frame[index(below), high]) << 32)
            rows = 16 * near + (far - near) * columns[column, 2]
            patch[index(row * width + column)] = (
                rows * (down + (16 - down << 32)) + (128 << 32)
            ) >> 40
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
def standardise(patch: Floats) -> None:
    """Cut off glare, then take out brightness and contrast."""
    count = np.float32(len(patch))
    total = np.float32(0)
    for at in range(len(patch)):
        total += patch[at]
    ceiling = np.float32(GLARE) * total / count
    total = squares = np.float32(0)
    for at in range(len(patch)):
        patch[at] = min(patch[at], ceiling)
        total += patch[at]
        squares += patch[at] * patch[at]
    mean = total / count
    gain = np.float32(1 / math.sqrt(max(float(squares / count - mean * mean), 0.0) + 2.0))
    for at in range(len(patch)):
        patch[at] = (patch[at] - mean) * gain
