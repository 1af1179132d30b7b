"""The head-pose network: is this a face, which way does it point, and what of its mouth?"""

import cmath
import math
from typing import NamedTuple

from edge.frames import Pixels
from edge.models import DEFAULT
from edge.nets.patch_network import PatchNetwork, probability, variance

SIDE, SPAN = 40, 2.8
DROP = 0.45
"""How far below the eyes the patch's centre is, in eye distances."""
SHIFT_UNIT, SIZE_UNIT, ANGLE_UNIT, MOUTH_UNIT = 0.1, 0.15, 12.0, 0.15
"""What one unit of the outputs stands for: eye distances, log size, degrees, eye distances."""


class Head(NamedTuple):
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


class HeadPoseNetwork(PatchNetwork):
    def __init__(self, models: str = DEFAULT) -> None:
        super().__init__("head_pose", models, SIDE, SPAN)

    def estimate(self, pixels: Pixels, bridge: complex, axis: complex) -> Head:
        """A better estimate than this guess."""
        outputs, _ = self.run(pixels, bridge + 1j * DROP * axis, axis)
        face, left_x, left_y, right_x, right_y, size, roll, yaw, pitch = outputs[:9]
        left_covered, right_covered, sunglasses, mouth, smile, mouth_covered, error = outputs[9:]
        return Head(
            bridge + axis * (complex(left_x, left_y) * SHIFT_UNIT - 0.5),
            bridge + axis * (complex(right_x, right_y) * SHIFT_UNIT + 0.5),
            axis * cmath.exp(complex(size, roll) * SIZE_UNIT),
            variance(error, SHIFT_UNIT * abs(axis)),
            face,
            yaw * ANGLE_UNIT,
            pitch * ANGLE_UNIT,
            (probability(left_covered), probability(right_covered)),
            probability(sunglasses),
            max(mouth * MOUTH_UNIT, 0.0),
            probability(smile),
            probability(mouth_covered),
        )

    def score_in_mirror(self, pixels: Pixels, head: Head) -> float:
        return self.run(pixels, head.bridge + 1j * DROP * head.axis, head.axis, True)[0][0]
