"""Runs a stack of convolutions, with a ReLU between each and the next."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from edge.face.lanes import WIDTH, add_product, load, store_at_least
from edge.models import load_model

CACHE_LINE = 64


class Network(NamedTuple):
    layers: np.ndarray
    """A row for each layer: kernel side, stride, padding, output channels."""
    weights: np.ndarray
    """For each layer and each 16 output channels: biases, then weights by row, column, channel."""


@cache
def load_network(name: str) -> Network:
    model = load_model(name)
    stored = model["weights"]
    # A vector load that straddles two cache lines costs double.
    room = np.empty(len(stored) + CACHE_LINE, np.float32)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    weights = room[start : start + len(stored)]
    weights[:] = stored
    return Network(model["layers"].astype(np.int64), weights)


@njit(cache=True, nogil=True)
def _corners(
    count: int, height: int, width: int, rows: int, columns: int, stride: int, margin: int
) -> np.ndarray:
    """Flat pixel indices of a grid on each of `count` pictures; the last is repeated to fill."""
    cells = count * rows * columns
    corners = np.empty(cells + 3, np.int64)
    cell = 0
    for picture in range(count):
        for row in range(rows):
            start = (picture * height + row * stride + margin) * width + margin
            for column in range(columns):
                corners[cell] = start + column * stride
                cell += 1
    for spare in range(cells, cells + 3):
        corners[spare] = corners[cells - 1]
    return corners


@njit(cache=True, nogil=True)
def evaluate(layers: np.ndarray, weights: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    """(count, height, width) to (count, rows, columns, outputs). Pictures come ready padded."""
    count, height, width = pictures.shape
    source = pictures.reshape(-1)
    channels, offset = 1, 0
    zero = count - count  # numba would compile a helper again for each literal it is given.
    for layer in range(len(layers)):
        side, stride, outputs = layers[layer, 0], layers[layer, 1], layers[layer, 3]
        last = layer == len(layers) - 1
        margin = 0 if last else layers[layer + 1, 2]
        floor = np.float32(-np.inf if last else 0.0)
        rows, columns = (height - side) // stride + 1, (width - side) // stride + 1
        new_height, new_width = rows + 2 * margin, columns + 2 * margin
        target = np.zeros(count * new_height * new_width * outputs, np.float32)
        reads = _corners(count, height, width, rows, columns, stride, zero)
        writes = _corners(count, new_height, new_width, rows, columns, zero + 1, margin)
        for block in range(0, outputs, WIDTH):
            # Four cells at once share each load of the weights.
            for cell in range(0, count * rows * columns, 4):
                a, b = reads[cell] * channels, reads[cell + 1] * channels
                c, d = reads[cell + 2] * channels, reads[cell + 3] * channels
                sum_a = sum_b = sum_c = sum_d = load(weights, offset)
                at = offset + WIDTH
                for row in range(side):
                    start = row * width * channels
                    for i in range(start, start + side * channels):
                        factors = load(weights, at)
                        sum_a = add_product(source, a + i, factors, sum_a)
                        sum_b = add_product(source, b + i, factors, sum_b)
                        sum_c = add_product(source, c + i, factors, sum_c)
                        sum_d = add_product(source, d + i, factors, sum_d)
                        at += WIDTH
                store_at_least(target, writes[cell] * outputs + block, sum_a, floor)
                store_at_least(target, writes[cell + 1] * outputs + block, sum_b, floor)
                store_at_least(target, writes[cell + 2] * outputs + block, sum_c, floor)
                store_at_least(target, writes[cell + 3] * outputs + block, sum_d, floor)
            offset += (side * side * channels + 1) * WIDTH
        source, height, width, channels = target, new_height, new_width, outputs
    return source.reshape(count, height, width, channels)
