"""The particle filter, with the paper's two ways of reading a cloud of detections.

Particles are a row of x and a row of y, in window pixels from the window's centre. A cloud is a
square of scores around the same centre, 0 where the detector kept nothing.
"""

import math

import numpy as np
from numba import njit

from edge.visible.window import Floats

COUNT = 300
KERNEL_TAPS = np.exp(-0.5 * (np.arange(-2, 3) / 0.8) ** 2).astype(np.float32)
"""The Gaussian that the nonparametric filter puts around each point."""
LEAST_VARIANCE = 0.5
"""Keeps the parametric filter's covariance invertible when the cloud is a point or a line."""


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def weigh_parametric(particles: Floats, cloud: Floats) -> Floats:
    """By one Gaussian with the cloud's mean and covariance (equation 20)."""
    reach = len(cloud) // 2
    count = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    for y in range(-reach, reach + 1):
        for x in range(-reach, reach + 1):
            if cloud[y + reach, x + reach] > 0:
                count += 1
                sum_x, sum_y = sum_x + x, sum_y + y
                sum_xx, sum_xy, sum_yy = sum_xx + x * x, sum_xy + x * y, sum_yy + y * y
    mean_x, mean_y = sum_x / count, sum_y / count
    xx = sum_xx / count - mean_x * mean_x + LEAST_VARIANCE
    yy = sum_yy / count - mean_y * mean_y + LEAST_VARIANCE
    xy = sum_xy / count - mean_x * mean_y
    scale = -0.5 / (xx * yy - xy * xy)
    weights = np.empty(COUNT, np.float32)
    for index in range(COUNT):
        dx, dy = particles[0, index] - mean_x, particles[1, index] - mean_y
        weights[index] = math.exp(scale * (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy))
    return weights


@njit(cache=True, nogil=True, fastmath=True)
def weigh_nonparametric(particles: Floats, cloud: Floats) -> Floats:
    """By a Gaussian around every point, times its score (equation 23).

    The sum is made once on the pixel grid, and each particle interpolates in it.
    """
    side = len(cloud) + KERNEL_TAPS.size - 1
    density = np.zeros((side, side), np.float32)
    for y in range(len(cloud)):
        for x in range(len(cloud)):
            if cloud[y, x] > 0:
                for row in range(KERNEL_TAPS.size):
                    for column in range(KERNEL_TAPS.size):
                        tap = KERNEL_TAPS[row] * KERNEL_TAPS[column]
                        density[y + row, x + column] += cloud[y, x] * tap
    weights = np.zeros(COUNT, np.float32)
    for index in range(COUNT):
        at_x, at_y = particles[0, index] + side // 2, particles[1, index] + side // 2
        if 0 <= at_x < side - 1 and 0 <= at_y < side - 1:
            x, y = int(at_x), int(at_y)
            upper = density[y, x] + (at_x - x) * (density[y, x + 1] - density[y, x])
            lower = density[y + 1, x] + (at_x - x) * (density[y + 1, x + 1] - density[y + 1, x])
            weights[index] = upper + (at_y - y) * (lower - upper)
    return weights


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def filter_step(
    particles: Floats, cloud: Floats, noise: Floats, spread: float, parametric: bool
) -> complex:
    """Predict, weigh and resample. Returns the estimate, and centres the particles on it."""
    moved = np.empty((2, COUNT), np.float32)
    for axis in range(2):
        for index in range(COUNT):
            moved[axis, index] = particles[axis, index] + spread * noise[axis * COUNT + index]
    weights = weigh_parametric(moved, cloud) if parametric else weigh_nonparametric(moved, cloud)
    total = x = y = 0.0
    for index in range(COUNT):
        total += weights[index]
        x += weights[index] * moved[0, index]
        y += weights[index] * moved[1, index]
    if total < 1e-20:
        return 0j
    x, y = x / total, y / total

    # Systematic resampling, without a branch to mispredict: each particle marks the first slot
    # of its copies, and one that earns none is overwritten by the next.
    first_copies = np.zeros(COUNT + 1, np.int32)
    slots, slots_per_weight = 0.5, COUNT / total
    for index in range(COUNT):
        first_copies[min(int(slots), COUNT)] = index
        slots += weights[index] * slots_per_weight
    parent = 0
    for index in range(COUNT):
        parent = max(parent, first_copies[index])
        particles[0, index] = moved[0, parent] - x
        particles[1, index] = moved[1, parent] - y
    return complex(x, y)
