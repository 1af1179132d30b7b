"""The face detector: sweeps a pyramid of the frame for anything like a face."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np

from edge.frames import Pixels
from edge.models import DEFAULT
from edge.nets.contrast import level_contrast
from edge.nets.runtime import load_network

CELL = 8
"""The network gives one answer for each square of this side."""
OFFSET_UNIT = 4.0
SMALLEST_LEVEL = 12
LARGEST_IN_LEVEL = 15
"""The eye distance, in a level's pixels, above which the next level finds the face."""
LEAST_LOGIT = -3.5
NEIGHBOURS = np.ones((3, 3), np.uint8)


class Proposal(NamedTuple):
    logit: float
    bridge: complex
    axis: complex


def cell_centre(row: int, column: int) -> complex:
    return complex(column * CELL + 0.5, row * CELL + 0.5)


def pyramid(pixels: Pixels) -> Iterator[tuple[int, Pixels]]:
    """Each halving of the frame, after how much it is shrunk."""
    shrink = 1
    while min(pixels.shape) >= 2 * SMALLEST_LEVEL:
        height, width = (side // 2 for side in pixels.shape)
        even = pixels[: 2 * height, : 2 * width]
        halved = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        pixels, shrink = cast(Pixels, halved), 2 * shrink
        yield shrink, pixels


def propose(
    level: Pixels,
    shrink: int,
    least_logit: float = LEAST_LOGIT,
    top: int = 0,
    turns: int = 0,
    models: str = DEFAULT,
) -> list[Proposal]:
    """The places that beat their neighbours, in the frame's pixels.

    `top` is a band's first row. Faces are sought turned clockwise by `turns` right angles.
    """
    upright = np.ascontiguousarray(np.rot90(level, turns) if turns else level)
    outputs = load_network("detector", models)(level_contrast(upright))
    logits = np.ascontiguousarray(outputs[:, :, 0])
    peaks = (logits > least_logit) & (logits == cv2.dilate(logits, NEIGHBOURS))
    turn, middle = 1j**turns, complex(level.shape[1], level.shape[0]) / 2
    upright_middle = complex(upright.shape[1] - 1, upright.shape[0] - 1) / 2
    proposals = []
    for row, column in np.argwhere(peaks).tolist():
        logit, x, y, half_x, half_y = outputs[row, column, :5].tolist()
        bridge = cell_centre(row, column) + complex(x, y) * OFFSET_UNIT
        bridge = ((bridge - upright_middle) * turn + middle + top * 1j) * shrink - 0.5 - 0.5j
        axis = complex(half_x, half_y) * 2 * OFFSET_UNIT * turn * shrink
        proposals.append(Proposal(logit, bridge, axis))
    return proposals
