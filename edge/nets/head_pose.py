"""The head-pose network: is this a face, which way does it point, and what of its mouth?"""

import math
from typing import Any

from msgspec import Struct

from edge.frames import Pixels
from edge.kernels import Floats, double, kernel
from edge.kernels.formulas import logistic
from edge.models import DEFAULT
from edge.nets.patch_network import PatchNetwork, variance

SIDE, SPAN = 40, 2.8
DROP = 0.45
"""How far below the eyes the patch's centre is, in eye distances."""
SHIFT_UNIT, SIZE_UNIT, ANGLE_UNIT, MOUTH_UNIT = 0.1, 0.15, 12.0, 0.15
"""What one unit of the outputs stands for: eye distances, log size, degrees, eye distances."""


class Head(Struct, frozen=True, gc=False):
    left: complex
    right: complex
    axis: complex
    """From the left eye to the right, were the face turned to the camera."""
    variance: float = 0.0
    score: float = -math.inf
    """The log odds that this is a face. The rest means nothing if it is not."""
    yaw: float = 0.0
    pitch: float = 0.0
    covered: tuple[float, float] = (0.0, 0.0)
    """For each eye, the probability that something hides it."""
    sunglasses: float = 0.0
    mouth_gap: float = 0.0
    smile: float = 0.0
    mouth_covered: float = 1.0

    @property
    def bridge(self) -> complex:
        """The point between the eyes."""
        return (self.left + self.right) / 2


@kernel
def _decode(outputs: Floats, bridge: complex, axis: complex) -> tuple[Any, ...]:
    """The fields of a `Head`."""
    size, roll = math.exp(outputs[5] * SIZE_UNIT), outputs[6] * SIZE_UNIT
    return (
        bridge + axis * complex(outputs[1] * SHIFT_UNIT - 0.5, outputs[2] * SHIFT_UNIT),
        bridge + axis * complex(outputs[3] * SHIFT_UNIT + 0.5, outputs[4] * SHIFT_UNIT),
        axis * complex(size * math.cos(roll), size * math.sin(roll)),
        variance(outputs[15], SHIFT_UNIT * abs(axis)),
        double(outputs[0]),
        outputs[7] * ANGLE_UNIT,
        outputs[8] * ANGLE_UNIT,
        (logistic(outputs[9]), logistic(outputs[10])),
        logistic(outputs[11]),
        max(outputs[12] * MOUTH_UNIT, 0.0),
        logistic(outputs[13]),
        logistic(outputs[14]),
    )


class HeadPoseNetwork(PatchNetwork):
    def __init__(self, models: str = DEFAULT) -> None:
        super().__init__("head_pose", models, SIDE, SPAN)

    def estimate(self, pixels: Pixels, bridge: complex, axis: complex) -> Head:
        """A better estimate than this guess."""
        outputs = self.run(pixels, bridge + 1j * DROP * axis, axis)
        return Head(*_decode(outputs, bridge, axis))

    def score_in_mirror(self, pixels: Pixels, head: Head) -> float:
        return self.run(pixels, head.bridge + 1j * DROP * head.axis, head.axis, True).item(0)
