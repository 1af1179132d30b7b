"""Turns a trained network's floats into the integers that `edge.nets.runtime` runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.nets.runtime import BLOCK, HEADER, INPUT_SCALE, LARGEST_ACTIVATION

Layers = Sequence[tuple[int, int, int, int]]
"""Kernel side, stride, padding, output channels."""
Arrays = Sequence[np.ndarray]

HEADROOM = 4
"""An activation is cut off at this many times its layer's largest in calibration."""
DAMPING = 0.01


def float_layers(
    layers: Layers, weights: Arrays, biases: Arrays, picture: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The reference in floats: each layer's windows (rows, columns, inputs) and its outputs."""
    values = picture[..., None].astype(np.float32)
    for layer, (side, stride, padding, outputs) in enumerate(layers):
        padded = np.pad(values, [(padding, padding), (padding, padding), (0, 0)])
        windows = sliding_window_view(padded, (side, side), (0, 1))[::stride, ::stride]
        windows = windows.reshape(*windows.shape[:2], -1)
        values = windows @ weights[layer].reshape(outputs, -1).T + biases[layer]
        if layer < len(layers) - 1:
            values = np.maximum(values, 0)
        yield windows, values


def _rounded(weights: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Round one input's weights at a time, and let correlated inputs make up for the error.

    This is the method of GPTQ (Frantar and others, 2022).
    """
    damped = moments + (DAMPING * moments.diagonal().mean() + 1e-9) * np.eye(len(moments))
    spread = np.linalg.cholesky(np.linalg.inv(damped)).T
    weights = weights.astype(float)
    for at, row in enumerate(spread):
        error = weights[:, at] - np.rint(weights[:, at]).clip(-127, 127)
        weights[:, at:] -= np.outer(error, row[at:] / row[at])
    return np.rint(weights)


def quantize(
    layers: Layers, weights: Arrays, biases: Arrays, pictures: Iterable[np.ndarray]
) -> dict[str, np.ndarray]:
    """The arrays to store. Weights are (outputs, inputs, rows, columns), as PyTorch has them.

    `pictures` are a few hundred typical inputs, standardised and not padded.
    """
    if 4 * len(layers) + 4 > HEADER or any(outputs % BLOCK for *_, outputs in layers):
        raise ValueError(f"at most 15 layers, each with a multiple of {BLOCK} outputs")
    peaks, moments = np.full(len(layers), 1e-6), [0.0] * len(layers)
    for picture in pictures:
        for layer, (windows, values) in enumerate(float_layers(layers, weights, biases, picture)):
            rows = windows.reshape(-1, windows.shape[-1])
            moments[layer] += (rows.T @ rows).astype(float)
            peaks[layer] = max(peaks[layer], values.max())

    model, input_unit = {"layers": np.array(layers)}, 1 / INPUT_SCALE
    for layer, floats in enumerate(weights):
        is_last = layer == len(layers) - 1
        output_unit = 1.0 if is_last else HEADROOM * peaks[layer] / LARGEST_ACTIVATION
        rows = floats.reshape(len(floats), -1)
        # A dead channel's tiny weights must not blow its bias up.
        weight_units = np.maximum(np.abs(rows).max(axis=1), 1e-3 * np.abs(rows).max()) / 127
        integers = _rounded(rows / weight_units[:, None], moments[layer])
        sum_units = weight_units * input_unit
        # The runtime rounds toward zero, so half a step goes into the bias.
        offsets = np.rint((biases[layer] + (0 if is_last else output_unit / 2)) / sum_units)
        if (np.abs(integers).sum(axis=1) * LARGEST_ACTIVATION + np.abs(offsets)).max() >= 2**31:
            raise ValueError(f"layer {layer} could overflow 32 bits")
        integers = integers.reshape(floats.shape).transpose(0, 2, 3, 1)
        model[f"weights{layer}"] = integers.astype(np.int8)
        model[f"biases{layer}"] = offsets.astype(np.int32)
        model[f"scales{layer}"] = (sum_units / output_unit).astype(np.float32)
        input_unit = output_unit
    return model


def dequantize(model: Mapping[str, np.ndarray]) -> tuple[Arrays, Arrays]:
    """Weights and biases that compute in floats what a stored network does."""
    weights, biases = [], []
    for layer in range(len(model["layers"])):
        scales = model[f"scales{layer}"]
        integers = model[f"weights{layer}"].transpose(0, 3, 1, 2)
        weights.append(integers * scales[:, None, None, None] * (1 if layer else INPUT_SCALE))
        biases.append(model[f"biases{layer}"].astype(np.float32) * scales)
    return weights, biases
