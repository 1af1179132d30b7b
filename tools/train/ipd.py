"""Fit the Inner Product Detector: least squares and the cascade."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.visible.ipd import BLOCK, make_cascade, score_region
from edge.visible.window import EYE_DISTANCE, sample_window
from tools.train.recipe import Stage
from tools.train.samples.portraits import as_pixels, load_portraits

FACES = 3500
STAGES = 2
"""A third placed no more pupils on the people left out, and costs a tenth more time."""
REACH = 12
"""Negatives come from this many window pixels around: past the brow and both corners."""
ROUGH_ERROR = (0.04, 0.035)
"""The standard deviation, along and across the eye line, of the positions that the detector is
started from. In eye distances."""
RIDGE = 0.1
"""Of the mean variance. Band-passed blocks have next to none at the finest scales."""
KEPT_POSITIVES = 0.95


class Example(NamedTuple):
    window: np.ndarray
    pupil: np.ndarray
    """x, y from the window's centre."""


class Detector(NamedTuple):
    weights: np.ndarray
    mean: np.ndarray


def offsets(reach: int) -> np.ndarray:
    """(side, side, 2): each position's x, y from the centre."""
    steps = np.arange(-reach, reach + 1)
    return np.stack(np.meshgrid(steps, steps), axis=-1)


def positives(example: Example, side: int) -> np.ndarray:
    """The pupil's pixel and its eight neighbours."""
    steps = np.arange(side) - side // 2
    x, y = np.rint(example.pupil)
    return np.outer(abs(steps - y) <= 1, abs(steps - x) <= 1)


def cut_example(
    pixels: np.ndarray, pupil: complex, centre: complex, line: complex, right: bool, reach: int
) -> Example:
    window = np.empty((BLOCK + 2 * reach,) * 2, np.float32)
    sample_window(pixels, centre, line, right, window)
    offset = (pupil - centre) / line * EYE_DISTANCE
    return Example(window, np.array([-offset.real if right else offset.real, offset.imag]))


def blocks_at(window: np.ndarray, side: int, chosen: np.ndarray) -> np.ndarray:
    block = len(window) - side + 1
    blocks = sliding_window_view(window, (block, block))[np.divmod(chosen, side)]
    return blocks.reshape(len(chosen), block * block)


def solve(examples: list[Example], regions: list[np.ndarray], negatives: int) -> Detector:
    """h = p R⁻¹ μ, with the mean removed. A few negatives of each region stand for them all."""
    rng, wanted, others, counts = np.random.default_rng(0), [], [], []
    for example, region in zip(examples, regions, strict=True):
        near = positives(example, len(region))
        wanted.append(blocks_at(example.window, len(region), np.flatnonzero(region & near)))
        rest = np.flatnonzero(region & ~near)
        drawn = rng.permutation(rest)[:negatives]
        others.append(blocks_at(example.window, len(region), drawn))
        counts += [len(rest) / max(len(drawn), 1)] * len(drawn)
    blocks, hits = np.concatenate(wanted + others), sum(map(len, wanted))
    shares = np.float32([1] * hits + counts) / np.float32(hits + sum(counts))
    mean = shares @ blocks
    blocks -= mean
    covariance = (blocks.T * shares @ blocks).astype(float)
    covariance += RIDGE * covariance.diagonal().mean() * np.eye(len(mean))
    return Detector(np.linalg.solve(covariance, shares[:hits] @ blocks[:hits]), mean)


def quantized(detectors: list[Detector], thresholds: list[float]) -> dict[str, np.ndarray]:
    """The arrays to store. A cosine ignores the weights' scale, so each stage uses all 8 bits."""
    return {
        "weights": np.int8([np.rint(127 * d.weights / abs(d.weights).max()) for d in detectors]),
        "means": np.int8([np.rint(127 * d.mean) for d in detectors]),
        "thresholds": np.float32(thresholds),
    }


def score_all(model: dict[str, np.ndarray], examples: list[Example], regions: list) -> np.ndarray:
    """Each example's scores, from the product's own kernel."""
    side, cascade = len(examples[0].window) - BLOCK + 1, make_cascade(model)
    scores = np.empty((len(examples), side, side), np.float32)
    for example, region, out in zip(examples, regions, scores, strict=True):
        score_region(example.window, region, cascade, out)
    return scores


def fit_cascade(examples: list[Example], region: np.ndarray, stages: int) -> dict[str, np.ndarray]:
    """Each stage learns from what the earlier ones let through, and keeps 95% of the positives."""
    alive = [region] * len(examples)
    near = np.array([positives(example, len(region)) for example in examples])
    detectors, thresholds = [], []
    for _ in range(stages):
        detectors.append(solve(examples, alive, negatives=12))
        scores = score_all(quantized(detectors[-1:], [-1]), examples, alive)
        thresholds.append(float(np.quantile(scores[near & alive], 1 - KEPT_POSITIVES)))
        alive = list((scores >= thresholds[-1]) & alive)
    return quantized(detectors, thresholds)


def fit(stage: Stage) -> None:
    rng, examples = np.random.default_rng(0), []
    for _ in range(FACES):
        face = load_portraits(stage.recipe).pick_plain(rng, turned=0)
        pixels, eyes = as_pixels(face.image), face.eyes @ [1, 1j]
        if rng.random() < 0.5:  # Dim and noisy, as a cab is at dusk.
            noise = rng.normal(0, rng.uniform(0, 3), pixels.shape)
            pixels = cv2.convertScaleAbs(pixels * rng.uniform(0.25, 1) + noise)
        rough = eyes + (eyes[1] - eyes[0]) * (rng.normal(0, ROUGH_ERROR, (2, 2)) @ [1, 1j])
        line = rough[1] - rough[0]
        examples += [cut_example(pixels, eyes[e], rough[e], line, e == 1, REACH) for e in (0, 1)]
    model = fit_cascade(examples, np.linalg.norm(offsets(REACH), axis=-1) <= REACH + 0.5, STAGES)
    np.savez_compressed(stage.recipe.out / "ipd.npz", **model)
