"""The Inner Product Detector, in 8-bit integers."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from edge.kernels import Floats, flat, kernel, scratch
from edge.kernels.simd import add, add_products, convert, load, multiply, total, zeros

BLOCK = 27
ROW = 32
"""A block's rows are padded to this, a whole vector."""
IN_BLOCK = (np.arange(ROW) < BLOCK).astype(np.int16)

Cascade = tuple[NDArray[np.int8], Floats]
"""For each stage: its weights and its negated sample mean; the weights' length and a threshold."""


def make_cascade(model: Mapping[str, np.ndarray]) -> Cascade:
    weights, means = model["weights"], model["means"]
    blocks = np.stack([weights, -means], axis=1).reshape(-1, 2, BLOCK, BLOCK)
    norms = np.linalg.norm(weights.astype(np.float32), axis=1)
    padded = np.pad(blocks, [(0, 0), (0, 0), (0, 0), (0, ROW - BLOCK)])
    return padded, np.column_stack([norms, model["thresholds"]]).astype(np.float32)


@kernel
def integer_sums(levels: np.ndarray, corner: int, pitch: int, stage: np.ndarray) -> tuple[int, int]:
    """h.(x - mean) and |x - mean| squared, for the block at `corner` of a flat window."""
    products = energies = zeros(np.int32, 16)
    in_block = load(IN_BLOCK, 0, np.int16, ROW)
    for row in range(BLOCK):
        block = convert(load(levels, corner + row * pitch, np.int8, ROW), np.int16)
        negated_mean = convert(load(stage, (BLOCK + row) * ROW, np.int8, ROW), np.int16)
        centred = add(multiply(block, in_block), negated_mean)
        weights = convert(load(stage, row * ROW, np.int8, ROW), np.int16)
        products = add_products(products, centred, weights)
        energies = add_products(energies, centred, centred)
    return total(products), total(energies)


@kernel
def score_region(window: Floats, region: np.ndarray, cascade: Cascade, scores: Floats) -> None:
    """The stages' mean cosine (equation 30) at each centre that passes them all, else 0.

    `region` marks the centres to try. It and `scores` are smaller than the window by a block.
    """
    stages, limits = cascade
    values, levels = flat(window), scratch(window.size + ROW, np.int8)
    for at in range(len(values)):
        levels[at] = np.int32(values[at] * np.float32(127) + np.float32(127.5)) - 127
    for y in range(len(region)):
        for x in range(len(region)):
            scores[y, x] = 0
            for stage in range(len(stages) * region[y, x]):
                product, energy = integer_sums(
                    levels, y * len(window) + x, len(window), stages[stage]
                )
                cosine = product / (limits[stage, 0] * math.sqrt(max(energy, 1)))
                if cosine < limits[stage, 1]:
                    scores[y, x] = 0
                    break
                scores[y, x] += cosine / len(stages)
