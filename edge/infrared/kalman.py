"""A constant-velocity Kalman filter in fixed point.

A filter is seven 64-bit integers with 16 fractional bits, in pixels and seconds. Both axes have
the same noise, so they share one 2 x 2 covariance.
"""

import math

from edge.infrared.kernel import Integers, kernel

X, Y, VX, VY, POSITION_VARIANCE, COVARIANCE, VELOCITY_VARIANCE = range(7)
STATE_SIZE = 7

BITS = 16
ONE = 1 << BITS
TOP_SPEED = 20_000 * ONE
TOP_VARIANCE = (1 << 26) * ONE
"""With steps of at most 2 s, these limits keep every product within 63 bits."""


@kernel
def fixed(value: float) -> int:
    return math.floor(value * ONE + 0.5)


@kernel
def times(a: int, b: int) -> int:
    return (a * b + ONE // 2) >> BITS


@kernel
def start(state: Integers, x: int, y: int, vx: int, vy: int, noise: int, speed_noise: int) -> None:
    state[X], state[Y] = x, y
    state[VX], state[VY] = min(max(vx, -TOP_SPEED), TOP_SPEED), min(max(vy, -TOP_SPEED), TOP_SPEED)
    state[POSITION_VARIANCE], state[COVARIANCE], state[VELOCITY_VARIANCE] = noise, 0, speed_noise


@kernel
def predict(state: Integers, elapsed: int, agility: int) -> None:
    """Move on by `elapsed`, in which each second adds `agility` to the velocity's variance."""
    state[X] += times(state[VX], elapsed)
    state[Y] += times(state[VY], elapsed)
    added = times(agility, elapsed)
    carried = times(state[VELOCITY_VARIANCE], elapsed)
    added_covariance = times(added, elapsed)
    growth = 2 * state[COVARIANCE] + carried + added_covariance // 3
    state[POSITION_VARIANCE] = min(state[POSITION_VARIANCE] + times(growth, elapsed), TOP_VARIANCE)
    state[COVARIANCE] = min(state[COVARIANCE] + carried + added_covariance // 2, TOP_VARIANCE)
    state[VELOCITY_VARIANCE] = min(state[VELOCITY_VARIANCE] + added, TOP_VARIANCE)


@kernel
def correct(state: Integers, x: int, y: int, noise: int) -> None:
    """Take in a position measured with variance `noise`."""
    total = state[POSITION_VARIANCE] + noise
    position_gain = (state[POSITION_VARIANCE] << BITS) // total
    velocity_gain = (state[COVARIANCE] << BITS) // total
    for axis, surprise in ((X, x - state[X]), (Y, y - state[Y])):
        state[axis] += times(position_gain, surprise)
        velocity = state[axis + VX] + times(velocity_gain, surprise)
        state[axis + VX] = min(max(velocity, -TOP_SPEED), TOP_SPEED)
    explained = times(velocity_gain, state[COVARIANCE])
    state[VELOCITY_VARIANCE] = max(state[VELOCITY_VARIANCE] - explained, 0)
    # (1 - K) P equals K R, which loses no digits when the gain is close to one.
    state[POSITION_VARIANCE] = times(position_gain, noise)
    state[COVARIANCE] = times(velocity_gain, noise)


@kernel
def motion_score(state: Integers, elapsed: float) -> float:
    """0 for a region that stands still, toward 1 as its step outgrows its uncertainty."""
    step_squared = ((state[VX] / ONE) ** 2 + (state[VY] / ONE) ** 2) * elapsed**2
    return 1 - math.exp(-0.5 * step_squared * ONE / max(state[POSITION_VARIANCE], 1))
