"""Fitting the Inner Product Detector: least squares, the search ellipse and the cascade."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.visible.ipd import Cascade, make_cascade, score_region
from edge.visible.window import quantize

RIDGE = 0.1
"""Of the mean variance. Band-passed blocks have next to none at the finest scales."""
KEPT_POSITIVES = 0.95
ELLIPSE_TOLERANCE = 1.05


@dataclass
class Example:
    window: np.ndarray
    pupil: np.ndarray
    """x, y from the window's centre."""


@dataclass
class Moments:
    """Sums over blocks. Those of separate folds add up, so each is gathered once."""

    count: float
    total: np.ndarray
    outer: np.ndarray
    positive_count: float
    positive_total: np.ndarray

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(
            *(a - b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def cropped(self, block: int) -> "Moments":
        """The sums for a smaller block with the same centre."""
        side = round(len(self.total) ** 0.5)
        inner = slice((side - block) // 2, (side + block) // 2)
        keep = np.arange(side * side).reshape(side, side)[inner, inner].ravel()
        outer = self.outer[np.ix_(keep, keep)]
        return Moments(
            self.count, self.total[keep], outer, self.positive_count, self.positive_total[keep]
        )


@dataclass
class Detector:
    """In floating point."""

    weights: np.ndarray
    mean: np.ndarray


def offsets(reach: int) -> np.ndarray:
    """(side, side, 2): each position's x, y from the centre."""
    steps = np.arange(-reach, reach + 1)
    return np.stack(np.meshgrid(steps, steps), axis=-1)


def fit_ellipse(pupils: np.ndarray, reach: int) -> np.ndarray:
    """Each position's Mahalanobis distance, scaled so that 1 holds every pupil with 5% to spare."""
    centre, precision = pupils.mean(axis=0), np.linalg.inv(np.cov(pupils.T))

    def distance(points: np.ndarray) -> np.ndarray:
        return np.sqrt(((points - centre) @ precision * (points - centre)).sum(axis=-1))

    limit = ELLIPSE_TOLERANCE * distance(pupils).max()
    return (distance(offsets(reach)) / limit).astype(np.float32)


def positives(example: Example, side: int) -> np.ndarray:
    """The pupil's pixel and its eight neighbours."""
    steps = np.arange(side) - side // 2
    x, y = np.rint(example.pupil)
    return np.outer(abs(steps - y) <= 1, abs(steps - x) <= 1)


def blocks_at(window: np.ndarray, side: int, chosen: np.ndarray) -> np.ndarray:
    block = len(window) - side + 1
    return sliding_window_view(window, (block, block))[np.divmod(chosen, side)].reshape(
        len(chosen), block * block
    )


def gather_moments(
    examples: list[Example], regions: list[np.ndarray], negatives: int, rng: np.random.Generator
) -> Moments:
    """Every positive in each region, and a few negatives weighted to stand for all of them."""
    moments = None
    for first in range(0, len(examples), 200):
        wanted, others, weights = [], [], []
        for example, region in zip(examples[first : first + 200], regions[first:], strict=False):
            near = positives(example, len(region))
            wanted.append(blocks_at(example.window, len(region), np.flatnonzero(region & near)))
            rest = np.flatnonzero(region & ~near)
            drawn = rng.permutation(rest)[:negatives]
            others.append(blocks_at(example.window, len(region), drawn))
            weights += [len(rest) / max(len(drawn), 1)] * len(drawn)
        positive = np.concatenate(wanted)
        roots = np.sqrt(np.array([1] * len(positive) + weights, np.float32))
        scaled = np.concatenate([positive, *others]) * roots[:, None]
        batch = Moments(
            len(positive) + sum(weights),
            (roots @ scaled).astype(float),
            (scaled.T @ scaled).astype(float),
            len(positive),
            positive.sum(axis=0, dtype=float),
        )
        moments = batch if moments is None else moments + batch
    return moments


def solve(moments: Moments) -> Detector:
    """h = p R⁻¹ μ, on samples with their mean removed."""
    mean = moments.total / moments.count
    covariance = moments.outer / moments.count - np.outer(mean, mean)
    covariance[np.diag_indices_from(covariance)] += RIDGE * covariance.diagonal().mean()
    target = moments.positive_total / moments.positive_count - mean
    prior = moments.positive_count / moments.count
    return Detector(prior * np.linalg.solve(covariance, target), mean)


def quantized(detectors: list[Detector], thresholds: list[float]) -> Cascade:
    """A cosine ignores the weights' scale, so each stage uses the whole 8 bits."""
    weights = [np.rint(127 * each.weights / abs(each.weights).max()) for each in detectors]
    means = [np.rint(127 * each.mean) for each in detectors]
    return make_cascade(np.array(weights, np.int8), np.array(means, np.int8), np.array(thresholds))


Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a window and a region to a score for each position."""


def integer_cosine(detector: Detector) -> Scorer:
    alone = quantized([detector], [-1])
    return lambda window, region: score_region(quantize(window), region, alone)


def fit_cascade(
    examples: list[Example],
    region: np.ndarray,
    stages: int,
    scorer: Callable[[Detector], Scorer] = integer_cosine,
) -> tuple[list[Detector], list[float]]:
    """Each stage learns from what the earlier ones let through, and keeps 95% of the positives."""
    rng = np.random.default_rng(0)
    alive = [region] * len(examples)
    near = np.array([positives(example, len(region)) for example in examples])
    detectors, thresholds = [], []
    for _ in range(stages):
        detectors.append(solve(gather_moments(examples, alive, 12, rng)))
        score = scorer(detectors[-1])
        scores = np.array([score(e.window, r) for e, r in zip(examples, alive, strict=True)])
        thresholds.append(float(np.quantile(scores[near & alive], 1 - KEPT_POSITIVES)))
        alive = list((scores >= thresholds[-1]) & alive)
    return detectors, thresholds
