"""Reading part of a frame: a patch at any place, scale and angle, or the greys in a box."""

import math

import numpy as np

from edge.frames import Pixels
from edge.kernels.compiler import kernel
from edge.kernels.memory import Floats, flat, scratch, signed, unsigned
from edge.kernels.simd import add, add_products, convert, load, multiply, total, zeros

TAPS = 8
"""Pixels along each axis that one cell can average."""
PHASES = 32
"""Positions are rounded to this fraction of a pixel."""
WEIGHT_SUM = 128


@kernel
def _box_weights(width: float, table: np.ndarray) -> None:
    """For each phase, a row of TAPS zeros and then each pixel's share of a box this wide."""
    gain, half = np.float32(WEIGHT_SUM / width / PHASES), np.float32(0.5)
    for at in range(len(table)):
        into = np.int32((at % (2 * TAPS) - TAPS) * PHASES - at // (2 * TAPS))
        # Differences of a rounded running sum add up exactly.
        before = np.int32(np.float32(into) * gain + half)
        after = np.int32(np.float32(np.int32(into + PHASES)) * gain + half)
        low, high = np.int32(0), np.int32(WEIGHT_SUM)
        table[at] = min(max(after, low), high) - min(max(before, low), high)


@kernel
def _place(
    start: float, step: float, last: float, last_pixel: int, pixels: np.ndarray, rows: np.ndarray
) -> None:
    """Along one axis of the frame, each box's first pixel and where its weights are."""
    origin, pace = np.float32(start * PHASES + 0.5), np.float32(step * PHASES)
    limit, latest = np.int32(last * PHASES), np.uint32(last_pixel)
    for cell in range(len(pixels)):
        wanted = np.int32(origin + np.float32(np.int32(cell)) * pace)
        fine = np.uint32(min(max(wanted, np.int32(0)), limit))
        pixel = np.uint32(fine // np.uint32(PHASES))
        # At the far edge the reads start early, on weights of zero, to stay inside the frame.
        pixels[cell] = first = min(pixel, latest)
        rows[cell] = (
            fine % np.uint32(PHASES) * np.uint32(2 * TAPS) + np.uint32(TAPS) - pixel + first
        )


@kernel
def sample_patch(pixels: Pixels, centre: complex, step: complex, patch: Floats) -> None:
    """Fill `patch`, whose middle lies at `centre`. `step` is one cell to the right.

    A cell is the mean of a square as wide as the step, from one pixel (which is bilinear
    interpolation) to seven, so shrinking does not alias. Past the frame's edge, the edge repeats.
    The frame is at least TAPS pixels each way.
    """
    height, width = pixels.shape
    rows, columns = patch.shape
    source, target = flat(pixels), flat(patch)
    box = min(max(math.sqrt(step.real**2 + step.imag**2), 1.0), TAPS - 1.0)
    back, up = (columns - 1) / 2, (rows - 1) / 2
    x = centre.real - back * step.real + up * step.imag - (box - 1) / 2
    y = centre.imag - back * step.imag - up * step.real - (box - 1) / 2
    if step.real == 1 and step.imag == 0 and 0 <= x < width - columns and 0 <= y < height - rows:
        # Every cell has the same weights, so whole rows are done at once.
        right, down = np.float32(x - int(x)), np.float32(y - int(y))
        for row in range(rows):
            start = (int(y) + row) * width + int(x)
            for column in range(columns):
                at = start + column
                a, b = np.float32(source[unsigned(at)]), np.float32(source[unsigned(at + 1)])
                a += down * (np.float32(source[unsigned(at + width)]) - a)
                b += down * (np.float32(source[unsigned(at + width + 1)]) - b)
                target[unsigned(row * columns + column)] = a + right * (b - a)
        return

    table = scratch(PHASES * 2 * TAPS, np.int16)
    _box_weights(box, table)
    lefts, across = scratch(columns, np.uint32), scratch(columns, np.uint32)
    tops, downward = scratch(columns, np.uint32), scratch(columns, np.uint32)
    taps = math.ceil(box) + 1
    for row in range(rows):
        _place(x - row * step.imag, step.real, width - box, width - TAPS, lefts, across)
        _place(y + row * step.real, step.imag, height - box, height - taps, tops, downward)
        for column in range(columns):
            at, weight = signed(tops[column]) * width + lefts[column], signed(downward[column])
            sums = zeros(np.int16, TAPS)
            for tap in range(taps):
                line = convert(load(source, at + tap * width, np.uint8, TAPS), np.int16)
                sums = add(sums, multiply(line, table[unsigned(weight + tap)]))
            weights = load(table, across[column], np.int16, TAPS)
            grey = np.float32(total(add_products(zeros(np.int32, 4), sums, weights)))
            target[unsigned(row * columns + column)] = grey * np.float32(WEIGHT_SUM**-2.0)


@kernel
def survey_box(
    pixels: Pixels, left: int, top: int, right: int, bottom: int, row_step: int, white: int
) -> tuple[float, float]:
    """Of the part of a box that is in the frame: its mean grey, and the share that is white."""
    height, width = pixels.shape
    greys = whites = count = 0
    for y in range(max(top, 0), min(bottom, height), row_step):
        for x in range(max(left, 0), min(right, width)):
            grey = flat(pixels)[unsigned(y * width + x)]
            greys, whites, count = greys + grey, whites + (grey >= white), count + 1
    return greys / max(count, 1), whites / max(count, 1)
