"""The mouth network: a close look at the lips, which the head-pose network sees too small."""

import math

from edge.frames import Pixels
from edge.kernels.formulas import logistic
from edge.models import DEFAULT
from edge.nets.head_pose import MOUTH_UNIT, Head
from edge.nets.patch_network import PatchNetwork
from edge.observations import Mouth

SIDE, SPAN = 32, 1.6
BELOW_EYES, BEFORE_EYES, FORWARD_WHEN_LIFTED = 1.17, 0.3, 0.8
"""Where an open mouth is, in eye distances."""
PARTED, COVERED_OVER = 0.08, 0.5
"""A gap in eye distances, and a probability."""


def mouth_offset(yaw: float, pitch: float) -> complex:
    """From the point between the eyes, in eye distances, for a head at these angles."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    down = BELOW_EYES * math.cos(pitch) - BEFORE_EYES * math.sin(pitch)
    return complex((BEFORE_EYES + FORWARD_WHEN_LIFTED * math.sin(pitch)) * math.sin(yaw), down)


class MouthNetwork(PatchNetwork):
    def __init__(self, models: str = DEFAULT) -> None:
        super().__init__("mouth", models, SIDE, SPAN)

    def read(self, pixels: Pixels, bridge: complex, head: Head) -> Mouth | None:
        """None if something covers it. Lips that are plainly together need no close look."""
        if head.mouth_covered >= COVERED_OVER:
            return None
        if head.mouth_gap < PARTED:
            return Mouth(head.mouth_gap, head.smile)
        centre = bridge + head.axis * mouth_offset(head.yaw, head.pitch)
        gap, smile, covered = self.run(pixels, centre, head.axis).tolist()[:3]
        return None if covered > 0 else Mouth(max(gap * MOUTH_UNIT, 0.0), logistic(smile))
