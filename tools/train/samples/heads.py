"""The pool of whole heads that the face detector and the head-pose network both learn from."""

import cv2
import numpy as np

from tools.train import fitting
from tools.train.recipe import Recipe
from tools.train.samples.faces import CANVAS, SIZE, as_complex
from tools.train.samples.portraits import as_pixels, compressed, hidden_target, load_portraits

SIDE = 80
HEAD_SIZE = SIZE * SIDE / CANVAS
"""The eye distance in the pool's pictures."""


def _heads(recipe: Recipe, random: np.random.Generator) -> fitting.Samples:
    """Targets: both eyes from the picture's middle, in eye distances; yaw and pitch; each eye
    hidden; sunglasses; the mouth's gap, smile and hidden."""
    portraits = load_portraits(recipe)
    while True:
        face = portraits.draw_head(random)
        picture = as_pixels(cv2.resize(face.image, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
        eyes = (as_complex(face.eyes) - (CANVAS - 1) / 2 * (1 + 1j)) / SIZE
        mouth_hidden = hidden_target(face.mouth_hidden)
        mouth = [face.mouth_gap, face.smile] if mouth_hidden == 0 else [np.nan] * 2
        targets = [*face.angles, *hidden_target(face.hidden), face.sunglasses, *mouth, mouth_hidden]
        yield (
            compressed(picture, random) if random.random() < 0.1 else picture,
            np.array([*eyes.view(float), *targets]),
        )


def head_pool(recipe: Recipe) -> fitting.Batch:
    return fitting.pool(recipe, "heads", _heads, 60_000)
