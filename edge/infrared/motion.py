"""How far the surroundings of an eye moved between two frames, whatever lit them."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared.kernel import Floats, index, integer, kernel
from edge.infrared.patches import cut

CELL = 0.05
"""In eye distances."""
WIDTH, HEIGHT = 16, 12
NEAR, FAR = 2, 8
"""Cells searched each way from the expected shift: first, and if that finds no clear match."""
CLEAR_MATCH, POOR_MATCH = 0.78, 0.5
STRONGEST_DETAIL = 0.15


@kernel
def detail(frame: Pixels, x: float, y: float, cell: float, width: int, height: int) -> Floats:
    """Each cell beside those two away, as a ratio: shading drops out, and glare is cut short.

    The rows of the flat result are four cells longer than `width`.
    """
    pitch = width + 4
    pixels = cut(frame, x, y, cell, pitch, height + 4)
    ratios = np.zeros(height * pitch, np.float32)
    limit = np.float32(STRONGEST_DETAIL)
    for step in range(height * pitch - 4):
        at = step + 2 * pitch + 2
        centre = np.float32(pixels[index(at)]) * np.float32(4)
        around = np.float32(pixels[index(at - 2)]) + np.float32(pixels[index(at + 2)])
        around += np.float32(pixels[index(at - 2 * pitch)])
        around += np.float32(pixels[index(at + 2 * pitch)])
        ratios[step] = min(
            max((around - centre) / (around + centre + np.float32(128)), -limit), limit
        )
    return ratios


@kernel
def correlations(template: Floats, window: Floats, reach: int, stride: int) -> Floats:
    """The flat square of normalised correlations, for shifts `stride` apart within `reach`."""
    pitch, side = WIDTH + 2 * reach + 4, 2 * reach // stride + 1
    # With the template at the window's pitch, each shift is one long vectorised loop.
    length = (HEIGHT * pitch + 31) // 32 * 32
    padded = np.zeros((3, length + (2 * reach + 1) * pitch), np.float32)
    count = template_total = template_squares = np.float32(0)
    for row in range(HEIGHT):
        for column in range(WIDTH):
            # The pupil is left out: it is the one thing that should differ.
            counts = np.float32((row - HEIGHT // 2) ** 2 + (column - WIDTH // 2) ** 2 > 4)
            value = template[index(row * (WIDTH + 4) + column)] * counts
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
            start = (down * pitch + across) * stride
            product = total = squares = np.float32(0)
            for at in range(length):
                value = padded[2, index(start + at)] * padded[1, at]
                product += value * padded[0, at]
                total += value
                squares += value * value
            spread = (squares - total * total / count) * template_spread
            product -= total * template_total / count
            matches[down * side + across] = product / math.sqrt(max(float(spread), 1e-6))
    return matches


@kernel
def summit(before: float, at: float, after: float) -> float:
    """Where the parabola through three samples peaks, from the middle one."""
    return min(max((after - before) / max(2 * (2 * at - before - after), 1e-6), -0.5), 0.5)


@kernel
def best_match(
    template: Floats, frame: Pixels, x: float, y: float, cell: float, reach: int, stride: int
) -> tuple[float, float, float]:
    """Where near (x, y) the template fits best, and its correlation: 0 if out of reach."""
    window = detail(frame, x, y, cell, WIDTH + 2 * reach, HEIGHT + 2 * reach)
    matches = correlations(template, window, reach, stride)
    side, best = 2 * reach // stride + 1, len(matches) // 2
    for at in range(len(matches)):
        if matches[at] > matches[best]:
            best = at
    across, down, match = best % side - side // 2, best // side - side // 2, float(matches[best])
    x, y = x + across * stride * cell, y + down * stride * cell
    if max(abs(across), abs(down)) == side // 2:
        return x, y, 0.0
    x += summit(matches[best - 1], match, matches[best + 1]) * stride * cell
    y += summit(matches[best - side], match, matches[best + side]) * stride * cell
    return x, y, match


@kernel
def eye_shift(
    first: Pixels, second: Pixels, x: float, y: float, dx: float, dy: float, scale: float
) -> tuple[float, float, float]:
    """The shift near (dx, dy) that carries an eye into the second frame, and its correlation."""
    cell, near, far, one = CELL * scale, integer(NEAR), integer(FAR), integer(1)
    template = detail(first, x, y, cell, integer(WIDTH), integer(HEIGHT))
    to_x, to_y, match = best_match(template, second, x + dx, y + dy, cell, near, one)
    if match < CLEAR_MATCH:
        far_x, far_y, _ = best_match(template, second, x + dx, y + dy, cell, far, 2 * one)
        far_x, far_y, far_match = best_match(template, second, far_x, far_y, cell, near, one)
        # A shut lid looks much like a brow, so a distant match has to be clearly better.
        if far_match > match + 0.1:
            to_x, to_y, match = far_x, far_y, far_match
    return (to_x - x, to_y - y, match) if match > 0 else (dx, dy, 0.0)
