"""A network that looks at one square patch of the frame."""

import math

import numpy as np

from edge.frames import Pixels
from edge.kernels import Floats, flat, kernel
from edge.kernels.sampling import sample_patch
from edge.nets.contrast import standardise
from edge.nets.runtime import infer, load_network


@kernel
def look(
    network: np.ndarray,
    patch: Floats,
    work: np.ndarray,
    outputs: Floats,
    pixels: Pixels,
    centre: complex,
    step: complex,
    mirrored: bool,
) -> float:
    sample_patch(pixels, centre, step, patch)
    side = len(patch)
    for y in range(side if mirrored else 0):
        for x in range(side // 2):
            patch[y, x], patch[y, side - 1 - x] = patch[y, side - 1 - x], patch[y, x]
    level = standardise(flat(patch))
    infer(network, patch, work, outputs)
    return level


class PatchNetwork:
    def __init__(self, name: str, models: str, side: int, span: float) -> None:
        """`span` is the patch's width in eye distances."""
        network = load_network(name, models)
        work, outputs = network.buffers(side, side)
        self._outputs = outputs.reshape(-1)
        self._arrays = (network.packed, np.empty((side, side), np.float32), work, self._outputs)
        self._step = span / side

    def run(self, pixels: Pixels, centre: complex, axis: complex, mirrored: bool = False) -> Floats:
        """The outputs, until the next run. `axis` is one eye distance to the right."""
        look(*self._arrays, pixels, centre, axis * self._step, mirrored)
        return self._outputs


@kernel
def variance(log_error: float, unit: float) -> float:
    """The networks give the log of their own mean error, and their errors are Laplacian."""
    return 2 * (math.exp(min(max(log_error, -5.0), 3.0)) * unit) ** 2.0
