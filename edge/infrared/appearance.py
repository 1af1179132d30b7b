"""Probabilistic PCA: does a patch of the dark frame look like an eye, or two like a face?

A model is an array (2, components + 2, cells), for the thing and for everything else. Each
holds the mean, the principal axes scaled for `log_density`, and a row of three constants.
"""

import math
from functools import cache

import numpy as np

from edge.frames import Pixels
from edge.infrared.kernel import Floats, integer, kernel
from edge.infrared.patches import standardise, warp
from edge.models import load_model

EYE_WIDTH, EYE_HEIGHT = 16, 12
EYE_SPAN = 0.6
FACE_WIDTH, FACE_HEIGHT = 20, 11
FACE_SPAN = 1.8
FACE_DROP = 0.12
"""Patch widths, and how far the face patch's middle lies below the eyes, in eye distances."""


@cache
def load_appearance() -> tuple[Floats, Floats]:
    """The eye model and the face model."""
    models = load_model("ppca")
    return models["eye"], models["face"]


@kernel
def eye_patch(frame: Pixels, x: float, y: float, scale: float, roll: float) -> Floats:
    cell = scale * EYE_SPAN / EYE_WIDTH
    across_x, across_y = cell * math.cos(roll), cell * math.sin(roll)
    patch = warp(frame, x, y, across_x, across_y, integer(EYE_WIDTH), integer(EYE_HEIGHT))
    standardise(patch)
    return patch


@kernel
def face_patch(frame: Pixels, left_x: float, left_y: float, dx: float, dy: float) -> Floats:
    """The face whose right eye is (dx, dy) from its left, warped so that the eyes line up."""
    x, y = left_x + dx / 2 - FACE_DROP * dy, left_y + dy / 2 + FACE_DROP * dx
    cell = FACE_SPAN / FACE_WIDTH
    patch = warp(frame, x, y, cell * dx, cell * dy, integer(FACE_WIDTH), integer(FACE_HEIGHT))
    standardise(patch)
    return patch


@kernel
def log_density(model: Floats, side: int, patch: Floats) -> float:
    """Tipping and Bishop's model, with heavy tails: glare or a frame spoils only so much."""
    centred = np.empty(len(patch), np.float32)
    distance = np.float32(0)
    for at in range(len(patch)):
        centred[at] = patch[at] - model[side, 0, at]
        distance += centred[at] * centred[at]
    for axis in range(1, model.shape[1] - 1):
        along = np.float32(0)
        for at in range(len(patch)):
            along += centred[at] * model[side, axis, at]
        distance -= along * along
    return model[side, -1, 0] - model[side, -1, 1] * math.log1p(model[side, -1, 2] * distance)


@kernel
def log_odds(model: Floats, patch: Floats) -> float:
    return log_density(model, integer(0), patch) - log_density(model, integer(1), patch)
