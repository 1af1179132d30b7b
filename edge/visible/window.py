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

# The lighting steps and their constants are Tan and Triggs's (IEEE TIP 2010), except that the
# contrast exponent is 1/8 for their 0.1: square roots vectorise and powers do not.
GAMMA = 0.2
CONTRAST_LIMIT = 10.0
FAINTEST_CONTRAST = 1e-4
"""Keeps a blank or burnt-out window from being stretched into a pattern."""
BLUR_MARGIN = 4


def _gaussian(sigma: float, reach: int) -> Floats:
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return (taps / taps.sum()).astype(np.float32)


NARROW_TAPS = _gaussian(1.0, 2)
WIDE_TAPS = _gaussian(2.0, BLUR_MARGIN)
GAMMA_OF_QUARTER_LEVELS = (((np.arange(1024) + 4) / 1024) ** GAMMA).astype(np.float32)


def as_kernel_input(pixels: Pixels) -> Pixels:
    """A read-only view, so that the kernels are compiled for one kind of array."""
    view = np.ascontiguousarray(pixels).view()
    view.setflags(write=False)
    return view


@njit(cache=True, nogil=True, error_model="numpy")
def resample(pixels: Pixels, centre: complex, across: complex, down: complex, side: int) -> Floats:
    """`side` rows of gamma-corrected samples, end to end. The frame's edge is repeated.

    Each sample blends four pixels. They are neighbours for a small face and half a step apart
    for a large one, which holds aliasing down at a cost that does not grow with the face.
    """
    height, width = pixels.shape
    spacing = max(0, min(max(1, int(abs(across) / 2 + 0.5)), width - 1, height - 1))
    share = 65536 // max(spacing, 1)
    inset = (spacing - 1) * 32768
    step_x, step_y = int(across.real * 65536), int(across.imag * 65536)
    source = pixels.reshape(-1)
    samples = np.empty(side * side, np.float32)
    for row in range(side):
        start = centre + (row - side // 2) * down - (side // 2) * across
        x, y = int(start.real * 65536) - inset, int(start.imag * 65536) - inset
        for column in range(side):
            left = min(max(x >> 16, 0), width - 1 - spacing)
            top = min(max(y >> 16, 0), height - 1 - spacing)
            rightward = ((x & 65535) + inset) * share >> 24
            downward = ((y & 65535) + inset) * share >> 24
            # Unsigned indices spare the test for counting from the end.
            upper_at, lower_at = top * width + left, (top + spacing) * width + left
            upper = np.int64(source[np.uint64(upper_at)])
            lower = np.int64(source[np.uint64(lower_at)])
            upper = 256 * upper + (source[np.uint64(upper_at + spacing)] - upper) * rightward
            lower = 256 * lower + (source[np.uint64(lower_at + spacing)] - lower) * rightward
            level = (256 * upper + (lower - upper) * downward) >> 14
            samples[np.uint64(row * side + column)] = GAMMA_OF_QUARTER_LEVELS[level & 1023]
            x += step_x
            y += step_y
    return samples


@njit(cache=True, nogil=True, fastmath=True)
def _blur(values: Floats, taps: Floats, stride: int) -> Floats:
    blurred = np.zeros(values.size - (taps.size - 1) * stride, np.float32)
    for index in range(taps.size):
        shifted, tap = values[index * stride :], taps[index]
        for at in range(blurred.size):
            blurred[at] += tap * shifted[at]
    return blurred


@njit(cache=True, nogil=True, fastmath=True)
def difference_of_gaussians(samples: Floats, side: int) -> Floats:
    """The band-passed square, smaller by BLUR_MARGIN all round."""
    wide = _blur(_blur(samples, WIDE_TAPS, side), WIDE_TAPS, 1)
    narrow = _blur(_blur(samples, NARROW_TAPS, side), NARROW_TAPS, 1)
    narrow_start = (WIDE_TAPS.size - NARROW_TAPS.size) // 2 * (side + 1)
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
