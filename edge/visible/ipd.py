"""The Inner Product Detector (Araujo and others, IEEE TIP 2017), in 8-bit integers."""

import math
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge.models import load_model
from edge.visible.window import Bytes, Floats

Region = NDArray[np.bool_]
"""Which block centres to try. It is square, and smaller than its window by a block less one."""

Cascade = tuple[Bytes, Bytes, Floats, Floats]
"""Weights, sample means, the weights' lengths and thresholds, each with a row for every stage.
A plain tuple, because numba takes twice as long to unpack a named one."""


def make_cascade(weights: Bytes, means: Bytes, thresholds: Floats) -> Cascade:
    norms = np.linalg.norm(weights.astype(np.float32), axis=1).astype(np.float32)
    return weights, means, norms, thresholds.astype(np.float32)


@cache
def shipped_cascade() -> Cascade:
    model = load_model("ipd")
    return make_cascade(model["weights"], model["means"], model["thresholds"])


@njit(cache=True, nogil=True)
def integer_sums(block: Bytes, weights: Bytes, mean: Bytes) -> tuple[np.int32, np.int32]:
    """h.(x - mean) and |x - mean| squared."""
    product = energy = np.int32(0)
    for at in range(weights.size):
        # Operators would widen to 64 bits, and halve the vector lanes. Ufuncs keep the type.
        centred = np.subtract(np.int32(block[at]), np.int32(mean[at]))
        product = np.add(product, np.multiply(centred, np.int32(weights[at])))
        energy = np.add(energy, np.multiply(centred, centred))
    return product, energy


@njit(cache=True, nogil=True, error_model="numpy")
def score_region(window: Bytes, region: Region, cascade: Cascade) -> Floats:
    """The stages' mean cosine at each centre that passes them all, and 0 elsewhere."""
    weights, means, norms, thresholds = cascade
    side = len(region)
    block = len(window) - side + 1
    scores = np.zeros((side, side), np.float32)
    # In a strip one block wide, each block is one run of bytes: a single long loop. Writing one
    # more column and starting a byte later moves the strip a pixel to the right.
    strip = np.empty(len(window) * block + side, np.int8)
    for x in range(1 - block, side):
        column = x + block - 1
        for row in range(len(window)):
            strip[np.uint64(row * block + column)] = window[row, np.uint64(column)]
        if x < 0:
            continue
        for y in range(side):
            if not region[y, x]:
                continue
            pixels, total = strip[y * block + x :], 0.0
            for stage in range(len(weights)):
                product, energy = integer_sums(pixels, weights[stage], means[stage])
                cosine = product / (norms[stage] * math.sqrt(max(float(energy), 1.0)))
                if cosine < thresholds[stage]:
                    break
                total += cosine
            else:
                scores[y, x] = total / len(weights)
    return scores
