"""Placing the pupils in a single picture."""

from functools import cache

import numpy as np

from edge.frames import EyePoints, Pixels, Point
from edge.models import load_model
from edge.visible.ipd import Region, score_region, shipped_cascade
from edge.visible.window import BLOCK, Floats, eye_axes, eye_window, quantize

RIM_PENALTY = 0.2
"""Taken from a score at the ellipse's rim, and less toward its centre. An eye's corner often
scores nearly as well as its pupil, and the face finder is seldom that far out."""


@cache
def _search_ellipse() -> tuple[Region, Floats]:
    distances = load_model("ipd")["ellipse"]
    return distances <= 1, RIM_PENALTY * distances**2


def refine_peak(scores: Floats, x: int, y: int) -> Point:
    """The top of a parabola through a score and its neighbours, on each axis."""

    def vertex(line: Floats, at: int) -> float:
        if not 0 < at < len(line) - 1:
            return at
        before, peak, after = line[at - 1 : at + 2].tolist()
        bend = 2 * peak - before - after
        return at + min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 0 else at

    return vertex(scores[y], x), vertex(scores[:, x], y)


def detect_eyes(pixels: Pixels, eyes: EyePoints) -> EyePoints:
    """The pupils near a rough pair of eyes. An eye with no detection stays where it was."""
    region, penalty = _search_ellipse()
    reach = len(region) // 2
    rough = complex(*eyes[0]), complex(*eyes[1])

    def detect(eye: int) -> Point:
        across, down = eye_axes(rough[1] - rough[0], eye)
        window = eye_window(pixels, rough[eye], across, down, BLOCK + 2 * reach)
        scores = score_region(quantize(window), region, shipped_cascade())
        pupil = rough[eye]
        if scores.max() > 0:
            row, column = divmod(
                int(np.where(scores > 0, scores - penalty, -1).argmax()), len(scores)
            )
            x, y = refine_peak(scores, column, row)
            pupil += (x - reach) * across + (y - reach) * down
        return pupil.real, pupil.imag

    return detect(0), detect(1)
