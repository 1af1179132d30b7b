"""How far the surroundings of an eye moved between two frames, whatever lit them."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared.kernel import Floats, index, kernel
from edge.infrared.patches import cut, standardise

CELLS_PER_EYE_DISTANCE = 20
WIDTH, HEIGHT = 16, 12
NEAR, FAR = 2, 7
"""Cells searched each way from the expected shift: first, and if that finds no clear match."""
CLEAR_MATCH = 0.8
BRIGHTEST = 1.1
"""Of a patch's mean. The shading of skin changes with the ring; brows and lashes stay put."""


@kernel
def textured(frame: Pixels, x: float, y: float, cell: float, width: int, height: int) -> Floats:
    pixels = cut(frame, x, y, cell, width, height)
    patch = np.empty(len(pixels), np.float32)
    for at in range(len(pixels)):
        patch[at] = pixels[at]
    standardise(patch, BRIGHTEST)
    return patch


@kernel
def correlations(template: Floats, window: Floats, reach: int) -> Floats:
    """The flat square of normalised correlations, for every shift within `reach`."""
    pitch, side = WIDTH + 2 * reach, 2 * reach + 1
    # With the template at the window's pitch, each shift is one long vectorised loop.
    length = (HEIGHT * pitch + 31) // 32 * 32
    padded = np.zeros((3, length + side * pitch), np.float32)
    count = template_total = template_squares = np.float32(0)
    for row in range(HEIGHT):
        for column in range(WIDTH):
            # The pupil is left out: it is the one thing that should differ.
            counts = np.float32((row - HEIGHT // 2) ** 2 + (column - WIDTH // 2) ** 2 > 4)
            value = template[index(row * WIDTH + column)] * counts
            padded[0, index(row * pitch + column)] = value
            padded[1, index(row * pitch + column)] = counts
            count, template_total = count + counts, template_total + value
            template_squares += value * value
    template_spread = template_squares - template_total**2 / count
    for at in range(len(window)):
        padded[2, at] = window[at]
    matches = np.empty(side * side, np.float32)
    for down in range(side):
        for across in range(side):
            start = down * pitch + across
            product = total = squares = np.float32(0)
            for at in range(length):
                value = padded[2, index(start + at)] * padded[1, at]
                product += value * padded[0, at]
                total += value
                squares += value * value
            spread = (squares - total * total / count) * template_spread
            product -= total * template_total / count
            matches[down * side + across] = product / math.sqrt(max(spread, 1.0))
    return matches


@kernel
def summit(before: float, at: float, after: float) -> float:
    """Where the parabola through three samples peaks, from the middle one."""
    return min(max((after - before) / max(2 * (2 * at - before - after), 1e-6), -0.5), 0.5)


@kernel
def measure_shift(
    first: Pixels, second: Pixels, x: float, y: float, dx: float, dy: float, scale: float
) -> tuple[float, float, float]:
    """The shift near (dx, dy) that carries (x, y) into the second frame, and its correlation."""
    cell = scale / CELLS_PER_EYE_DISTANCE
    template = textured(first, x, y, cell, np.int64(WIDTH), np.int64(HEIGHT))
    shift_x, shift_y, match = dx, dy, 0.0
    for reach in (NEAR, FAR):
        window = textured(second, x + dx, y + dy, cell, WIDTH + 2 * reach, HEIGHT + 2 * reach)
        matches = correlations(template, window, reach)
        side, best = 2 * reach + 1, len(matches) // 2
        for at in range(len(matches)):
            if matches[at] > matches[best]:
                best = at
        across, down, match = best % side - reach, best // side - reach, float(matches[best])
        if max(abs(across), abs(down)) == reach:
            shift_x, shift_y, match = dx, dy, 0.0
            continue
        across_part = summit(matches[best - 1], matches[best], matches[best + 1])
        down_part = summit(matches[best - side], matches[best], matches[best + side])
        shift_x, shift_y = dx + (across + across_part) * cell, dy + (down + down_part) * cell
        if match >= CLEAR_MATCH:
            break
    return shift_x, shift_y, match
