"""How much the mouth and chin change by themselves. A sleeping face is still.

Shaking, noise and passing shadows change the nose as much as the mouth, so the nose is the measure
of them. Only the mouth's change beyond it is the face's own.
"""

import math

import numpy as np

from edge.frames import Pixels
from edge.kernels import Floats, double, kernel, scratch
from edge.kernels.formulas import parabola_peak
from edge.kernels.sampling import sample_patch

EVERY_S, STALE_S = 0.095, 0.45
CELLS_PER_EYE_DISTANCE, BELOW_EYES = 16, 0.92
NOSE_ROWS, MOUTH_ROWS, COLUMNS = 11, 13, 18
REACH = 2
"""In cells: how far a part may shift between two looks, and the radius of the smoothing."""
SHAPE = (NOSE_ROWS + MOUTH_ROWS + 2 * REACH, COLUMNS + 2 * REACH)
DARKEST = 8.0
"""Added to the grey levels, so that the noise in a black shadow is no detail."""
LEAST_CHANGE = 0.02


@kernel
def _detail(pixels: Pixels, centre: complex, step: complex, detail: Floats) -> None:
    """The log of the light, less its local mean. A shadow then shows only at its edge."""
    rows, columns, side = len(detail), detail.shape[1], 2 * REACH + 1
    patch = scratch((rows + 2 * REACH, columns + 2 * REACH), np.float32)
    sums = scratch((rows + 2 * REACH, columns), np.float32)
    sample_patch(pixels, centre, step, patch)
    for y in range(len(patch)):
        for x in range(patch.shape[1]):
            patch[y, x] = math.log(patch[y, x] + np.float32(DARKEST))
        for x in range(columns):
            sums[y, x] = 0
            for tap in range(side):
                sums[y, x] += patch[y, x + tap]
    for y in range(rows):
        for x in range(columns):
            detail[y, x] = patch[y + REACH, x + REACH]
            for tap in range(side):
                detail[y, x] -= sums[y + tap, x] / np.float32(side * side)


@kernel
def _rise(before: float, middle: float, after: float) -> float:
    return (after - before) * parabola_peak(before, middle, after) / 4


@kernel
def _mismatch(new: Floats, old: Floats, top: int, rows: int) -> float:
    """1 less the best correlation of these rows, over small shifts."""
    side = 2 * REACH + 1
    fits, best_y, best_x = scratch((side, side), np.float32), 0, 0
    for dy in range(side):
        for dx in range(side):
            product = new_energy = old_energy = np.float32(1e-6)
            for y in range(top, top + rows):
                for x in range(COLUMNS):
                    a, b = new[y + dy, x + dx], old[y + REACH, x + REACH]
                    product += a * b
                    new_energy += a * a
                    old_energy += b * b
            fits[dy, dx] = product / math.sqrt(new_energy * old_energy)
            if fits[dy, dx] > fits[best_y, best_x]:
                best_y, best_x = dy, dx
    best = fits[best_y, best_x]
    peak = double(best)  # The true one lies between the cells.
    if 0 < best_x < side - 1:
        peak += _rise(fits[best_y, best_x - 1], best, fits[best_y, best_x + 1])
    if 0 < best_y < side - 1:
        peak += _rise(fits[best_y - 1, best_x], best, fits[best_y + 1, best_x])
    return max(1 - peak, 0.0)


@kernel
def compare_face(pixels: Pixels, bridge: complex, axis: complex, new: Floats, old: Floats) -> float:
    """Fills `new`, and gives the log of the mouth's change from `old` over the nose's."""
    _detail(pixels, bridge + 1j * BELOW_EYES * axis, axis / CELLS_PER_EYE_DISTANCE, new)
    nose, mouth = _mismatch(new, old, 0, NOSE_ROWS), _mismatch(new, old, NOSE_ROWS, MOUTH_ROWS)
    return math.log((mouth + LEAST_CHANGE) / (nose + LEAST_CHANGE))


class FaceChange:
    def __init__(self) -> None:
        self._new, self._old = np.zeros((2, *SHAPE), np.float32)
        self._looked_at = -math.inf
        self._change: float | None = None

    def measure(self, pixels: Pixels, t: float, bridge: complex, axis: complex) -> float | None:
        """None until there is a recent look to compare with."""
        if t - self._looked_at >= EVERY_S:
            change = compare_face(pixels, bridge, axis, self._new, self._old)
            self._change = change if t - self._looked_at < STALE_S else None
            self._new, self._old, self._looked_at = self._old, self._new, t
        return self._change
