"""A face's only position: one Kalman filter on the bridge, and one on the line of the eyes."""

import numpy as np

from edge.kernels import kalman, kernel

BRIDGE, LINE = 0, 1
BRIDGE_AGILITY, LINE_AGILITY = 8.0, 1.5
"""The change of velocity to expect in a second, in eye distances a second."""
UNMEASURED = 1e6
"""The variance of an eye that was not measured."""

Estimate = tuple[tuple[complex, complex], complex, tuple[complex, float]]
"""Both eyes; the bridge; and its velocity and variance."""


def new_filter() -> np.ndarray:
    return np.zeros((2, kalman.STATE_SIZE), np.int64)


@kernel
def _estimate(state: np.ndarray) -> Estimate:
    bridge, velocity, variance = kalman.estimate(state[BRIDGE])
    line = kalman.estimate(state[LINE])[0]
    return (bridge - 0.5 * line, bridge + 0.5 * line), bridge, (velocity, variance)


@kernel
def start(state: np.ndarray, left: complex, right: complex, variance: float) -> Estimate:
    kalman.start(state[BRIDGE], 0.5 * (left + right), 0j, variance, 0.0)
    kalman.start(state[LINE], right - left, 0j, 2 * variance, 0.0)
    return _estimate(state)


@kernel
def predict(state: np.ndarray, seconds: float, size: float) -> Estimate:
    kalman.predict(state[BRIDGE], seconds, (BRIDGE_AGILITY * size) ** 2)
    # Or an eye that nobody measures would drift away from the other.
    state[LINE, kalman.VX] = state[LINE, kalman.VY] = 0
    kalman.predict(state[LINE], seconds, (LINE_AGILITY * size) ** 2)
    return _estimate(state)


@kernel
def correct(
    state: np.ndarray, left: complex, left_variance: float, right: complex, right_variance: float
) -> Estimate:
    """An eye that is measured poorly, or not at all, moves with the other."""
    total = left_variance + right_variance
    kalman.correct(state[LINE], right - left, total)
    half, share = 0.5 * kalman.estimate(state[LINE])[0], right_variance / total
    bridge = share * (left + half) + (1 - share) * (right - half)
    kalman.correct(state[BRIDGE], bridge, share * left_variance)
    return _estimate(state)
