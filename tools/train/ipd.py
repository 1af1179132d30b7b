"""Train the daylight eye detector."""

import cv2
import numpy as np

from tools.train.fitting import Stage
from tools.train.ipd_fit import cut_example, fit_cascade, offsets
from tools.train.samples.portraits import as_pixels, load_portraits

FACES = 3500
STAGES = 2
"""A third placed no more pupils on the people left out, and costs a tenth more time."""
REACH = 12
"""Negatives come from this many window pixels around: past the brow and both corners."""
ROUGH_ERROR = (0.04, 0.035)
"""The standard deviation, along and across the eye line, of the positions that the detector is
started from. In eye distances."""


def roughly(eyes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The eyes as x + iy, off by what a face detector might be."""
    points = eyes @ [1, 1j]
    return points + (points[1] - points[0]) * (rng.normal(0, ROUGH_ERROR, (2, 2)) @ [1, 1j])


def degraded(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half of the pictures become dim and noisy, as a cab's are at dusk."""
    if rng.random() < 0.5:
        return pixels
    noise = rng.standard_normal(pixels.shape, np.float32) * rng.uniform(0, 3)
    return cv2.convertScaleAbs(pixels * np.float32(rng.uniform(0.25, 1)) + noise)


def fit(stage: Stage) -> None:
    rng, examples = np.random.default_rng(0), []
    for _ in range(FACES):
        face = load_portraits(stage.recipe).pick_plain(rng, turned=0)
        pixels, eyes = degraded(as_pixels(face.image), rng), face.eyes
        left, right = roughly(eyes, rng)
        for eye, rough, is_right in zip(eyes, (left, right), (False, True), strict=True):
            examples.append(
                cut_example(pixels, complex(*eye), rough, right - left, is_right, REACH)
            )
    model = fit_cascade(examples, np.linalg.norm(offsets(REACH), axis=-1) <= REACH + 0.5, STAGES)
    np.savez_compressed(stage.recipe.out / "ipd.npz", **model)
    print(f"{len(examples)} eyes; thresholds {model['thresholds'].round(3)}")
