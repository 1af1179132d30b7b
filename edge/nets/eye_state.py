"""The eye network: where an eye is and looks, how far it is open, and whether it can be read."""

from typing import Any

import numpy as np
from msgspec import Struct

from edge.frames import Pixels
from edge.kernels import Floats, double, kernel
from edge.kernels.formulas import logistic, squared
from edge.models import DEFAULT
from edge.nets.patch_network import PatchNetwork, look, variance

SIDE, SPAN = 32, 0.72
SHIFT_UNIT, GAP_UNIT, GAZE_UNIT = 0.05, 0.04, 8.0
"""What one unit of the network's outputs stands for: eye distances twice, and degrees."""
OFF_CENTRE, HOPELESS = 0.1, 0.9
"""An eye this far from the patch's middle is read again there, unless it is this unreadable."""


class EyeReading(Struct, frozen=True, gc=False):
    position: complex
    variance: float
    gap: float
    """Between the lids, in eye distances."""
    shut: float
    """The log odds that the lid is shut, given that the eye can be read."""
    unreadable: float
    """The probability that the eye is covered, or the picture too poor to show a shut lid."""
    looking_down: float
    level: float
    """The grey level round the eye."""
    glare: float = 0.0
    """The probability that a lamp's reflection hides the eye."""
    gaze: complex = 0j
    """Yaw + pitch * 1j of the eye in the head, in degrees: toward the image's right, and up."""
    gaze_variance: float = 100.0


@kernel
def _read_eyes(
    network: np.ndarray,
    patch: Floats,
    work: np.ndarray,
    outputs: Floats,
    pixels: Pixels,
    left: complex,
    right: complex,
    axis: complex,
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The fields of each eye's reading."""
    size, step = abs(axis), axis * (SPAN / SIDE)
    first = last = (0j, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0j, 0.0)
    for side in range(2):
        # The network learnt left eyes, so the right is mirrored.
        eye, facing, level, unreadable = right if side else left, 1 - 2 * side, 0.0, 0.0
        for _ in range(2):
            level = look(network, patch, work, outputs, pixels, eye, step, side == 1)
            shift = complex(facing * double(outputs[0]), double(outputs[1])) * SHIFT_UNIT
            eye, unreadable = eye + axis * shift, logistic(outputs[4])
            if squared(shift) < OFF_CENTRE**2 or unreadable > HOPELESS:
                break
        in_frame = 0 <= eye.real < pixels.shape[1] and 0 <= eye.imag < pixels.shape[0]
        last = (
            eye,
            variance(outputs[6], SHIFT_UNIT * size),
            max(outputs[2] * GAP_UNIT, 0.0),
            double(outputs[3]),
            unreadable if in_frame else 1.0,
            logistic(outputs[5]),
            level,
            logistic(outputs[10]),
            complex(facing * double(outputs[7]), double(outputs[8])) * GAZE_UNIT,
            variance(outputs[9], GAZE_UNIT),
        )
        first = first if side else last
    return first, last


class EyeStateNetwork(PatchNetwork):
    def __init__(self, models: str = DEFAULT) -> None:
        super().__init__("eye_state", models, SIDE, SPAN)

    def read_both(
        self, pixels: Pixels, left: complex, right: complex, axis: complex
    ) -> tuple[EyeReading, EyeReading]:
        """The eyes near these places. `axis` is one eye distance to the right."""
        one, other = _read_eyes(*self._arrays, pixels, left, right, axis)
        return EyeReading(*one), EyeReading(*other)

    def read(self, pixels: Pixels, centre: complex, axis: complex, side: int) -> EyeReading:
        """One eye alone. `side` is 0 for the left."""
        return self.read_both(pixels, centre, centre, axis)[side]
