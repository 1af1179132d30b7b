"""The numba kernels against plain NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from edge.face.network import evaluate, load_network
from edge.face.patches import LIMIT, NOISE_FLOOR, SIDE, cut_patch, standardise
from edge.models import FOLDER


def plain_network(layers, weights, pictures):
    values, offset = pictures[..., None].astype(float), 0
    for index, (side, stride, padding, outputs) in enumerate(layers):
        if index:
            values = np.pad(np.maximum(values, 0), [(0, 0), (padding,) * 2, (padding,) * 2, (0, 0)])
        windows = sliding_window_view(values, (side, side), (1, 2))[:, ::stride, ::stride]
        rows = windows.transpose(0, 1, 2, 4, 5, 3).reshape(*windows.shape[:3], -1)
        size = (rows.shape[-1] + 1) * outputs
        table = np.hstack(weights[offset : offset + size].reshape(outputs // 16, -1, 16))
        values, offset = rows @ table[1:] + table[0], offset + size
    assert offset == len(weights)
    return values


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("reader", (2, 34, 34)),
        ("checker", (5, 34, 34)),
        ("finder", (1, 14, 14)),
        ("finder", (1, 45, 71)),
    ],
)
def test_the_networks_match_plain_convolution(name, shape):
    pictures = np.random.default_rng(0).standard_normal(shape, np.float32)
    network = load_network(name)
    expected = plain_network(*network, pictures)
    np.testing.assert_allclose(evaluate(*network, pictures), expected, atol=2e-3)


@pytest.mark.parametrize("seed", range(20))
def test_a_patch_matches_opencv_even_past_the_edge(seed):
    random = np.random.default_rng(seed)
    pixels = cv2.GaussianBlur(random.integers(0, 256, (90, 120), np.uint8), (0, 0), 4)
    centre = complex(*random.uniform(-20, 130, 2))
    step = random.uniform(0.4, 3) * np.exp(1j * random.uniform(-3, 3))
    origin = centre - step * (1 + 1j) * (SIDE - 1) / 2
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(pixels, matrix, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)
    patch = np.zeros((SIDE + 2, SIDE + 2), np.float32)
    cut_patch(pixels, centre, step, patch)
    np.testing.assert_allclose(patch[1:-1, 1:-1], expected, atol=1.5)


def test_standardising_leaves_the_margin_out():
    inside = np.random.default_rng(0).gamma(1, 30, (SIDE, SIDE)).astype(np.float32)
    patches = np.pad(inside, 1)[None]
    np.testing.assert_allclose(standardise(patches), [inside.mean()], rtol=1e-5)
    detail = inside - inside.mean()
    expected = np.clip(detail / (np.abs(detail).mean() + NOISE_FLOOR), -LIMIT, LIMIT)
    np.testing.assert_allclose(patches[0], np.pad(expected, 1), atol=1e-4)


def test_all_models_together_are_under_two_megabytes():
    assert 0 < sum(path.stat().st_size for path in FOLDER.glob("*.npz")) < 2_000_000
