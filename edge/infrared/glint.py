"""The lamp's glint on the cornea. It stays behind as the pupil turns away from the camera."""

from edge.frames import Pixels
from edge.infrared.pupil import FARTHEST_GLINT, LARGEST_GLINT
from edge.kernels import kernel, signed

FAINTEST = 12
"""In grey levels over everything around it."""


@kernel
def _glint(pixels: Pixels, pupil: complex, size: float) -> tuple[complex, int, int]:
    """Its offset from the pupil, its height, and the grey level around it."""
    reach, ring = int(FARTHEST_GLINT * size + 1), max(int(LARGEST_GLINT * size + 0.5), 2)
    column, row, edge = int(pupil.real + 0.5), int(pupil.imag + 0.5), reach + ring
    if not (edge <= column < pixels.shape[1] - edge and edge <= row < pixels.shape[0] - edge):
        return 0j, 0, 0
    height, floor, best_x, best_y, level = 0, 0, column, row, 0
    for y in range(row - reach, row + reach + 1):
        for x in range(column - reach, column + reach + 1):
            beside = max(pixels[y, x - ring], pixels[y, x + ring])
            around = signed(max(beside, pixels[y - ring, x], pixels[y + ring, x]))
            level += around
            if signed(pixels[y, x]) - around > height:
                height, floor, best_x, best_y = signed(pixels[y, x]) - around, around, x, y
    centre, total = 0j, 1e-6
    for y in range(best_y - 1, best_y + 2):
        for x in range(best_x - 1, best_x + 2):
            weight = max(signed(pixels[y, x]) - floor, 0)
            centre, total = centre + weight * complex(x, y), total + weight
    return centre * (1 / total) - pupil, height, level // (2 * reach + 1) ** 2


@kernel
def find_glints(pixels: Pixels, left: complex, right: complex, size: float) -> tuple[complex, int]:
    """Their mean offset from these pupils, and the pupils' grey level: 0 unless both glints show.

    `size` is the distance between the eyes.
    """
    offset, height, level = _glint(pixels, left, size)
    other, other_height, other_level = _glint(pixels, right, size)
    return (offset + other) * 0.5, (level + other_level) // 2 * (
        min(height, other_height) >= FAINTEST
    )
