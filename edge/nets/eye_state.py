"""The eye-state network: where an eye is, how far it is open, and whether it can be read."""

from typing import NamedTuple

from edge.frames import Pixels
from edge.nets.patch_network import PatchNetwork, probability, variance

SIDE, SPAN = 32, 0.72
SHIFT_UNIT, GAP_UNIT = 0.05, 0.04
"""What one unit of the network's outputs stands for, in eye distances."""
GAZE_UNIT = 8.0
"""In degrees."""
SURE_ODDS, SURE_ERROR, SURELY_READABLE, SURELY_UNREADABLE = 3.0, 0.02, 0.1, 0.8
"""A reading in more doubt than this gets a second look."""


class EyeReading(NamedTuple):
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


class EyeStateNetwork(PatchNetwork):
    def __init__(self) -> None:
        super().__init__("eye_state", SIDE, SPAN)

    def read(self, pixels: Pixels, centre: complex, axis: complex, side: int) -> EyeReading:
        """`side` is 0 for the left eye. The network learnt left eyes, so the right is mirrored."""
        first = self._read_once(pixels, centre, axis, side == 1)
        sure = abs(first.shut) > SURE_ODDS and first.unreadable < SURELY_READABLE
        if first.unreadable > SURELY_UNREADABLE or (
            sure and first.variance < (SURE_ERROR * abs(axis)) ** 2
        ):
            return first
        # The other way round it errs differently, so the mean of both is better than either.
        second = self._read_once(pixels, first.position, axis, side == 0)
        return EyeReading._make((a + b) / 2 for a, b in zip(first, second, strict=True))

    def _read_once(
        self, pixels: Pixels, centre: complex, axis: complex, mirrored: bool
    ) -> EyeReading:
        outputs, level = self.look(pixels, centre, axis, mirrored)
        across, down, gap, shut, unreadable, looking_down, error = outputs[:7]
        position = centre + axis * complex(-across if mirrored else across, down) * SHIFT_UNIT
        height, width = pixels.shape
        in_frame = 0 <= position.real < width and 0 <= position.imag < height
        return EyeReading(
            position,
            variance(error, SHIFT_UNIT * abs(axis)),
            max(gap * GAP_UNIT, 0.0),
            shut,
            probability(unreadable) if in_frame else 1.0,
            probability(looking_down),
            level,
        )
