"""Cutting the networks' inputs out of a frame. Training prepares its samples with the same code."""

import cv2
import numpy as np
from numba import njit

from edge.face.network import evaluate
from edge.frames import Pixels

SIDE = 32
"""Patches are this many pixels square, inside a one-pixel margin of zeros."""

# In grey levels: keeps the noise in a flat patch from being stretched into a pattern.
NOISE_FLOOR = 1.5
LIMIT = 4.0
NEIGHBOURHOOD = (15, 15)


@njit(cache=True, nogil=True, fastmath=True)
def cut_patch(pixels: Pixels, centre: complex, step: complex, patch: np.ndarray) -> None:
    """Fill the inside of `patch`. `step` is one patch pixel to the right, as x + yj."""
    height, width = pixels.shape
    flat = pixels.reshape(-1)
    taps = 1 if abs(step) < 1.6 else 2
    fine = step / taps
    origin = centre - fine * (1 + 1j) * (SIDE * taps - 1) / 2
    # Positions are in 1/65536 of a pixel; past the frame's edge, the edge repeats.
    step_x, step_y = round(fine.real * 65536), round(fine.imag * 65536)
    last_x, last_y = (width - 1 << 16) - 1, (height - 1 << 16) - 1
    sums = np.zeros(SIDE * SIDE, np.int64)
    for row in range(SIDE * taps):
        along_x = round(origin.real * 65536) - row * step_y
        along_y = round(origin.imag * 65536) + row * step_x
        for column in range(SIDE * taps):
            x = min(max(along_x + column * step_x, 0), last_x)
            y = min(max(along_y + column * step_y, 0), last_y)
            right, down = x >> 8 & 255, y >> 8 & 255
            at = (y >> 16) * width + (x >> 16)
            upper = flat[np.uint64(at)] * (256 - right) + flat[np.uint64(at + 1)] * right
            at += width
            lower = flat[np.uint64(at)] * (256 - right) + flat[np.uint64(at + 1)] * right
            cell = (row >> taps - 1) * SIDE + (column >> taps - 1)
            sums[np.uint64(cell)] += upper * (256 - down) + lower * down
    scale = np.float32(1 / (65536 * taps * taps))
    for row in range(SIDE):
        for column in range(SIDE):
            patch[row + 1, column + 1] = np.float32(sums[row * SIDE + column]) * scale


@njit(cache=True, nogil=True, fastmath=True)
def standardise(patches: np.ndarray) -> np.ndarray:
    """Take brightness and contrast out of each patch, and return the brightnesses."""
    means = np.empty(len(patches), np.float32)
    area, limit = np.float32(SIDE * SIDE), np.float32(LIMIT)
    for index in range(len(patches)):
        # Flat loops vectorise well; they run over the margin too, which is put right after each.
        patch = patches[index]
        flat = patch.reshape(-1)
        mean = deviation = np.float32(0)
        for i in range(flat.size):
            mean += flat[i]
        means[index] = mean = mean / area
        for i in range(flat.size):  # Unlike the standard deviation, this shrugs off a glint.
            deviation += abs(flat[i] - mean)
        deviation -= mean * (np.float32(flat.size) - area)
        gain = np.float32(1 / (deviation / area + NOISE_FLOOR))
        for i in range(flat.size):
            flat[i] = min(max((flat[i] - mean) * gain, -limit), limit)
        for i in range(SIDE + 2):
            patch[0, i] = patch[SIDE + 1, i] = patch[i, 0] = patch[i, SIDE + 1] = 0
    return means


@njit(cache=True, nogil=True)
def evaluate_patches(
    layers: np.ndarray, weights: np.ndarray, pixels: Pixels, places: np.ndarray
) -> np.ndarray:
    """A row for each (centre, step) in `places`: the outputs, and last the patch's brightness."""
    patches = np.zeros((len(places), SIDE + 2, SIDE + 2), np.float32)
    for i in range(len(places)):
        cut_patch(pixels, places[i, 0], places[i, 1], patches[i])
    means = standardise(patches)
    outputs = evaluate(layers, weights, patches).reshape(len(places), -1)
    for i in range(len(places)):
        outputs[i, -1] = means[i]
    return outputs


def level_contrast(picture: Pixels) -> np.ndarray:
    """A whole picture with local brightness and contrast taken out, inside a margin of zeros."""
    detail = picture - cv2.boxFilter(picture, cv2.CV_32F, NEIGHBOURHOOD)
    detail /= cv2.blur(np.abs(detail), NEIGHBOURHOOD) + NOISE_FLOOR
    return cv2.copyMakeBorder(detail, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
