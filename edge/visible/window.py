"""The square around an eye: upright, at the detector's scale, with the lighting taken out."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge.frames import Pixels

Floats = NDArray[np.float32]
Bytes = NDArray[np.int8]

EYE_DISTANCE = 40.0
"""In window pixels: what a face of 100 by 100 has."""
BLOCK = 27

# The lighting steps and their constants are Tan and Triggs's (IEEE TIP 2010), except that gamma
# is 1/4 and the contrast exponent 1/8, for their 0.2 and 0.1: square roots vectorise.
CONTRAST_LIMIT = 10.0
FAINTEST_CONTRAST = 4e-4
"""Keeps a blank or burnt-out window from being stretched into a pattern."""
BLUR_MARGIN = 4


def _gaussian(sigma: float, reach: int) -> tuple[np.float32, ...]:
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return tuple((taps / taps.sum()).astype(np.float32))


NARROW_TAPS = _gaussian(1.0, 2)
WIDE_TAPS = _gaussian(2.0, BLUR_MARGIN)


@njit(cache=True, nogil=True, error_model="numpy")
def _taps_along(
    centre: float, across: float, down: float, side: int, spacing: int, length: int
) -> tuple[NDArray[np.int32], Floats]:
    """On one of the frame's axes, each sample's first pixel and the second pixel's share."""
    firsts, shares = np.empty(side * side, np.int32), np.empty(side * side, np.float32)
    inset, share = np.float32((spacing - 1) / 2), np.float32(1 / max(spacing, 1))
    last = np.float32(length - 1 - spacing)
    start = np.float32(centre - side // 2 * (across + down)) - inset
    # One long loop vectorises better than a short one for each row.
    for index in range(side * side):
        count = np.float32(np.int32(index))
        row = np.floor((count + np.float32(0.5)) * np.float32(1 / side))
        at = start + row * np.float32(down) + (count - row * np.float32(side)) * np.float32(across)
        # In this form, a position that is not a number is held inside the frame too.
        at = at if at > 0 else np.float32(0)
        at = at if at < last else last
        firsts[index] = np.int32(at)
        shares[index] = (at - np.floor(at) + inset) * share
    return firsts, shares


@njit(cache=True, nogil=True, error_model="numpy")
def resample(pixels: Pixels, centre: complex, across: complex, down: complex, side: int) -> Floats:
    """`side` rows of gamma-corrected samples, end to end. The frame's edge is repeated.

    Each sample blends four pixels. They are neighbours for a small face and half a step apart
    for a large one, which holds aliasing down at a cost that does not grow with the face.
    """
    height, width = pixels.shape
    spacing = min(max(1, int(abs(across) / 2 + 0.5)), width - 1, height - 1)
    lefts, rightward = _taps_along(centre.real, across.real, down.real, side, spacing, width)
    tops, downward = _taps_along(centre.imag, across.imag, down.imag, side, spacing, height)

    # Fetching cannot be vectorised, so it has a loop to itself. Unsigned indices spare the test
    # for counting from the end.
    source = pixels.reshape(-1)
    corners = np.empty(side * side, np.uint32)
    for at in range(side * side):
        upper = tops[at] * width + lefts[at]
        lower = upper + spacing * width
        corners[at] = (
            source[np.uint64(upper)]
            | source[np.uint64(upper + spacing)] << 8
            | source[np.uint64(lower)] << 16
            | source[np.uint64(lower + spacing)] << 24
        )

    samples = np.empty(side * side, np.float32)
    for at in range(side * side):
        four = corners[at]
        above, below = np.float32(np.uint8(four)), np.float32(np.uint8(four >> 16))
        above += rightward[at] * (np.float32(np.uint8(four >> 8)) - above)
        below += rightward[at] * (np.float32(np.uint8(four >> 24)) - below)
        samples[at] = np.sqrt(np.sqrt(above + downward[at] * (below - above) + np.float32(1)))
    return samples


@njit(cache=True, nogil=True, fastmath=True)
def _blur(values: Floats, taps: tuple[np.float32, ...], stride: int) -> Floats:
    blurred = np.empty(values.size - (len(taps) - 1) * stride, np.float32)
    for at in range(blurred.size):
        total = np.float32(0)
        for index in range(len(taps)):
            total += taps[index] * values[np.uint64(at + index * stride)]
        blurred[at] = total
    return blurred


@njit(cache=True, nogil=True, fastmath=True)
def difference_of_gaussians(samples: Floats, side: int) -> Floats:
    """The band-passed square, smaller by BLUR_MARGIN all round."""
    wide = _blur(_blur(samples, WIDE_TAPS, side), WIDE_TAPS, 1)
    narrow = _blur(_blur(samples, NARROW_TAPS, side), NARROW_TAPS, 1)
    narrow_start = (len(WIDE_TAPS) - len(NARROW_TAPS)) // 2 * (side + 1)
    inner = side - 2 * BLUR_MARGIN
    detail = np.empty((inner, inner), np.float32)
    for row in range(inner):
        narrow_row, wide_row = narrow[narrow_start + row * side :], wide[row * side :]
        for column in range(inner):
            detail[row, column] = narrow_row[column] - wide_row[column]
    return detail


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def equalise_contrast(detail: Floats) -> None:
    """Scale by a mean that glints cannot sway, then squash into -1..1."""
    values = detail.reshape(-1)
    roots = np.empty(values.size, np.float32)
    total = np.float32(0)
    for at in range(values.size):
        roots[at] = np.sqrt(np.sqrt(np.sqrt(abs(values[at]) + np.float32(FAINTEST_CONTRAST))))
        total += roots[at]
    ceiling = np.float32(total / values.size * CONTRAST_LIMIT**0.125)
    total = np.float32(0)
    for at in range(values.size):
        total += min(roots[at], ceiling)
    gain = np.float32(1 / (CONTRAST_LIMIT * math.pow(total / values.size, 8.0)))
    for at in range(values.size):
        value = min(max(values[at] * gain, np.float32(-3)), np.float32(3))
        square = value * value
        # Within 0.03 of tanh, and exactly 1 at 3.
        values[at] = value * (np.float32(27) + square) / (np.float32(27) + np.float32(9) * square)


@njit(cache=True, nogil=True)
def eye_window(
    pixels: Pixels, centre: complex, across: complex, down: complex, side: int
) -> Floats:
    """`across` and `down` are one window pixel, as x + iy in the frame. `side` is odd."""
    padded = side + 2 * BLUR_MARGIN
    window = difference_of_gaussians(resample(pixels, centre, across, down, padded), padded)
    equalise_contrast(window)
    return window


@njit(cache=True, nogil=True, fastmath=True)
def quantize(window: Floats) -> Bytes:
    levels = np.empty(window.shape, np.int8)
    source, target = window.reshape(-1), levels.reshape(-1)
    for at in range(source.size):
        target[at] = np.int32(np.rint(source[at] * np.float32(127)))
    return levels


@njit(cache=True, nogil=True)
def eye_axes(eye_line: complex, eye: int) -> tuple[complex, complex]:
    """A window's `across` and `down`. The right eye's is mirrored, so one detector serves both."""
    step = eye_line * (1 / EYE_DISTANCE)
    return (-step if eye else step), step * 1j
