"""Runs a stack of convolutions, with a ReLU between each and the next, in integers.

Weights have 8 bits and activations 14. `tools/train/quantize.py` makes the stored arrays, and
refuses a network in which a 32-bit sum could overflow.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from edge.errors import InputError
from edge.kernels import Floats, flat, kernel, signed, unsigned
from edge.kernels.simd import (
    INPUTS_TO_A_LANE,
    Vector,
    add_weighted,
    clip,
    convert,
    load,
    multiply,
    store,
)
from edge.models import load_model, model_path

BLOCK = 16
"""Output channels computed together."""
STEP = 4
"""Inputs taken together."""
WEIGHTS, WORDS = BLOCK * STEP, BLOCK * STEP // 4
INPUT_SCALE = 1024
"""Integer steps to one unit of the input."""
LARGEST_ACTIVATION = 8191
HEADER = 64
"""Words before the weights: the number of layers, then four for each."""
CACHE_LINE = 64
LARGEST_OUTPUT = 200
"""Trained networks stay far below this, even on noise."""


class Network:
    def __init__(self, model: Mapping[str, np.ndarray]) -> None:
        self._layers = model["layers"].tolist()
        self.packed = _pack(model)
        """The whole network as one array, for `infer`."""

    def buffers(self, height: int, width: int) -> tuple[np.ndarray, Floats]:
        """New work space and outputs (rows, columns, channels) for pictures of this size."""
        largest, channels = 0, 1
        for side, stride, padding, outputs in self._layers:
            height, width = height + 2 * padding, width + 2 * padding
            largest = max(largest, height * width * channels)
            height, width = (height - side) // stride + 1, (width - side) // stride + 1
            channels = outputs
        work = np.zeros(2 * (largest + CACHE_LINE), np.int16)
        return work, np.zeros((height, width, channels), np.float32)

    def __call__(self, picture: Floats) -> Floats:
        work, outputs = self.buffers(*picture.shape)
        infer(self.packed, picture, work, outputs)
        return outputs


@cache
def load_network(name: str, models: str) -> Network:
    network = Network(load_model(name, models))
    noise = np.random.default_rng(0).standard_normal((2, 40, 40), np.float32)
    one, other = map(network, noise)
    if np.array_equal(one, other) or not np.abs([one, other]).max() < LARGEST_OUTPUT:
        raise InputError(f"{model_path(name, models)} does not hold trained weights")
    return network


def _pack(model: Mapping[str, np.ndarray]) -> np.ndarray:
    """For each block of each layer: biases, scales, then the weights in the order of their use."""
    layers = model["layers"]
    parts = [np.pad(np.append(len(layers), layers), (0, HEADER - 1 - layers.size)).astype("i4")]
    for layer, (side, _, _, outputs) in enumerate(layers):
        rows = model[f"weights{layer}"].reshape(outputs, side, -1)
        rows = np.pad(rows, [(0, 0), (0, 0), (0, -rows.shape[2] % STEP)])
        lanes = rows.reshape(outputs, -1, INPUTS_TO_A_LANE)
        for first in range(0, outputs, BLOCK):
            block = slice(first, first + BLOCK)
            parts += [model[f"biases{layer}"][block], model[f"scales{layer}"][block]]
            parts.append(lanes[block].transpose(1, 0, 2))
    words = np.frombuffer(b"".join(part.tobytes() for part in parts), np.int32)
    # A vector load that straddles two cache lines costs double.
    room = np.empty(len(words) + CACHE_LINE, np.int32)
    packed = room[-room.ctypes.data % CACHE_LINE // room.itemsize :][: len(words)]
    packed[:] = words
    return packed


@kernel
def _weights(network: np.ndarray, at: int) -> Vector:
    return convert(load(network, at, np.int8, WEIGHTS), np.int16)


@kernel
def _emit(sums: Vector, scales: Vector, target: np.ndarray, outputs: Floats, at: int) -> None:
    """The last layer, which has no target, gives floats."""
    values = multiply(convert(sums, np.float32), scales)
    if len(target):
        store(target, at, convert(clip(values, 0, LARGEST_ACTIVATION), np.int16))
    else:
        store(outputs, at, values)


@kernel
def _offsets(cell: int, columns: int, across: int, down: int) -> int:
    row = signed(np.uint32(cell) // np.uint32(columns))
    return row * down + (cell - row * columns) * across


@kernel
def infer(network: np.ndarray, picture: Floats, work: np.ndarray, outputs: Floats) -> None:
    """Run a packed network on an unpadded picture, with `Network.buffers` of the same size."""
    height, width = picture.shape
    source, target = work[: len(work) // 2], work[len(work) // 2 :]
    margin, channels, start = signed(network[3]), 1, HEADER
    pitch = width + 2 * margin
    for at in range(pitch * (height + 2 * margin)):
        source[at] = 0
    limit, scale = np.float32(LARGEST_ACTIVATION), np.float32(INPUT_SCALE)
    for y in range(height):
        for x in range(width):
            level = np.rint(min(max(picture[y, x] * scale, -limit), limit))
            source[unsigned((y + margin) * pitch + margin + x)] = np.int32(level)

    for layer in range(network[0]):
        side, stride, depth = network[4 * layer + 1], network[4 * layer + 2], network[4 * layer + 4]
        pitch = (width + 2 * margin) * channels
        height = (height + 2 * margin - side) // stride + 1
        width = (width + 2 * margin - side) // stride + 1
        margin = signed(network[4 * layer + 7])
        new_pitch, cells = (width + 2 * margin) * depth, height * width
        if layer == network[0] - 1:
            target = target[:0]
        elif margin:
            for at in range(new_pitch * (height + 2 * margin)):
                target[at] = 0
        steps, across, down = (
            (side * channels + STEP - 1) // STEP,
            stride * channels,
            stride * pitch,
        )
        for block in range(depth // BLOCK):
            biases, scales = (
                load(network, start, np.int32, BLOCK),
                load(network, start + BLOCK, np.float32, BLOCK),
            )
            corner, cell = margin * (new_pitch + depth) + block * BLOCK, 0
            while cell < cells:
                at, a = start + 2 * BLOCK, _offsets(cell, width, across, down)
                sum_a = sum_b = sum_c = sum_d = biases
                if cell + 4 <= cells:  # Four cells share each load of the weights.
                    b = _offsets(cell + 1, width, across, down)
                    c = _offsets(cell + 2, width, across, down)
                    d = _offsets(cell + 3, width, across, down)
                    for row in range(side):
                        for count in range(steps):
                            weights, step = _weights(network, at), row * pitch + STEP * count
                            sum_a = add_weighted(sum_a, weights, source, a + step)
                            sum_b = add_weighted(sum_b, weights, source, b + step)
                            sum_c = add_weighted(sum_c, weights, source, c + step)
                            sum_d = add_weighted(sum_d, weights, source, d + step)
                            at += WORDS
                    done = 4
                else:
                    for row in range(side):
                        for count in range(steps):
                            step = row * pitch + STEP * count
                            sum_a = add_weighted(sum_a, _weights(network, at), source, a + step)
                            at += WORDS
                    done = 1
                for _ in range(done):
                    place = corner + _offsets(cell, width, depth, new_pitch)
                    _emit(sum_a, scales, target, flat(outputs), place)
                    sum_a, sum_b, sum_c, cell = sum_b, sum_c, sum_d, cell + 1
            start += 2 * BLOCK + side * steps * WORDS
        source, target, channels = target, source, signed(depth)
