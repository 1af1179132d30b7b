"""What a cab's light and camera do to a batch of pictures. It never looks at their labels."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor

MARGIN = 3
"""A view is this much larger on each side than the picture made from it, for the blur."""
GRAINS = 20_000
COARSENESS = torch.linspace(1, 3.2, 45)
"""The sizes of a camera's pixel, in the picture's pixels."""


class Shot(NamedTuple):
    pictures: Tensor
    blur: Tensor
    """The standard deviation across and down, in the picture's pixels."""
    noise: Tensor
    """Over the detail in the middle of the picture."""


def uniform(count: int, low: float, high: float) -> Tensor:
    return low + torch.rand(count) * (high - low)


def sometimes(count: int, chance: float, low: float, high: float) -> Tensor:
    return uniform(count, low, high) * (torch.rand(count) < chance)


@njit(cache=True, fastmath=True)
def _view(pictures: np.ndarray, places: np.ndarray, views: np.ndarray) -> None:
    last, half = pictures.shape[-1] - 1, (views.shape[-1] - 1) / 2
    for n in range(len(views)):
        centre, across, down = places[n]
        for row in range(views.shape[1]):
            start = centre + last / 2 * (1 + 1j) + (row - half) * down - half * across
            for column in range(views.shape[2]):
                x = min(max(start.real + column * across.real, 0), last - 1e-3)
                y = min(max(start.imag + column * across.imag, 0), last - 1e-3)
                i, j, one = np.uint32(y), np.uint32(x), np.uint32(1)
                x, y = x - j, y - i
                upper = (1 - x) * pictures[n, i, j] + x * pictures[n, i, j + one]
                lower = (1 - x) * pictures[n, i + one, j] + x * pictures[n, i + one, j + one]
                views[n, row, column] = upper + y * (lower - upper)


def view(pictures: Tensor, centre: Tensor, across: Tensor, down: Tensor, side: int) -> Tensor:
    """`centre`, from the middle, and the steps of one pixel are x + yj in `pictures`."""
    views = torch.empty(len(pictures), side + 2 * MARGIN, side + 2 * MARGIN)
    _view(pictures.numpy(), torch.stack([centre, across, down], 1).numpy(), views.numpy())
    return views


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True).clamp(min=1e-6)


@cache
def _resampling(side: int) -> tuple[Tensor, Tensor]:
    """Matrices onto a coarser sensor and back, for each coarseness."""
    positions, size = torch.arange(side), COARSENESS[:, None, None]
    distance = (positions[:, None] * size - positions).abs()
    down = _normalised((size / 2 + 0.5 - distance).clamp(0, 1))
    return down, _normalised((1 - distance / size).clamp(min=0).mT[:, MARGIN:-MARGIN])


@cache
def _blurs(side: int) -> Tensor:
    """Matrices for each eighth of a pixel of standard deviation: Gaussian, and a motion's box."""
    distance = (torch.arange(side)[:, None] - torch.arange(side)).abs()
    sigma = torch.arange(64)[:, None, None] / 8 + 1e-3
    gaussian = (-0.5 * (distance / sigma) ** 2).clamp(min=-30).exp()
    return _normalised(torch.stack([gaussian, (sigma * 3**0.5 + 0.5 - distance).clamp(0, 1)]))


@cache
def _grain(side: int) -> Tensor:
    return torch.randn(GRAINS, side, side, generator=torch.Generator().manual_seed(1))


@njit(cache=True)
def _sometimes(chance: float, low: float, high: float) -> float:
    return np.random.uniform(low, high) if np.random.random() < chance else 0.0


@njit(cache=True, fastmath=True)
def _shade(picture: np.ndarray, period: float, duty: float, hardness: float, depth: float) -> None:
    """Bands of shadow, as from trees or posts. One long period gives a single edge."""
    turn, phase = np.random.uniform(0, 6.3), np.random.random()
    across, down = np.cos(turn) / period, np.sin(turn) / period
    for y in range(len(picture) if depth else 0):
        for x in range(len(picture)):
            wave = 4 * abs((across * x + down * y + phase) % 1 - 0.5) - 1
            picture[y, x] *= 1 - depth * min(max(0.5 + hardness * (wave + duty), 0), 1)


@njit(cache=True, fastmath=True)
def _relight(views: np.ndarray, seed: int, bands: float, period: float) -> None:
    """New gamma, shading and shadows, exposed for the middle: from dim to burnt out."""
    np.random.seed(seed)
    side, uniform = views.shape[-1], np.random.uniform
    line = np.linspace(-1, 1, side)
    for picture in views:
        curve = ((np.arange(65) * 4 + 1) / 256) ** np.exp(np.random.randn() * 0.25)
        shading = np.exp(np.random.randn(3, 3) * _sometimes(0.5, 0, 0.4))
        for y in range(side):
            row, share = 0 if line[y] < 0 else 2, abs(line[y])
            left = shading[1, 0] + share * (shading[row, 0] - shading[1, 0])
            middle = shading[1, 1] + share * (shading[row, 1] - shading[1, 1])
            right = shading[1, 2] + share * (shading[row, 2] - shading[1, 2])
            for x in range(side):
                at = np.uint32(picture[y, x] / 4)
                level = curve[at] + (picture[y, x] / 4 - at) * (curve[at + 1] - curve[at])
                gain = middle + abs(line[x]) * ((left if line[x] < 0 else right) - middle)
                picture[y, x] = level * gain
        duty, depth = uniform(-0.6, 0.6), _sometimes(0.2, 0.3, 0.8)
        _shade(picture, side * uniform(1, 3), duty, uniform(2, 14), depth)
        _shade(picture, period * uniform(0.8, 3), duty, uniform(1, 7), _sometimes(bands, 0.35, 0.8))
        exposure = 100 * np.exp(np.random.randn() * 0.3 - _sometimes(0.25, 0, 2.2))
        exposure += _sometimes(0.1, 50, 150)
        haze, mean = (
            _sometimes(0.15, 0, 0.65),
            picture[side // 4 : -side // 4, side // 4 : -side // 4].mean(),
        )
        gain = min(exposure / mean, 900) * (1 - haze)
        for y in range(side):
            for x in range(side):
                picture[y, x] = min(picture[y, x] * gain + haze * exposure, 255)


def photograph(
    levels: Tensor,
    most_blur: float,
    coarsest: float,
    most_noise: float,
    eye_distance: float = 0,
    lamps: Tensor | None = None,
) -> Shot:
    """The limits are in the picture's pixels and grey levels. `levels` is overwritten.

    Given an `eye_distance`, some get bands of shadow. `lamps` is light added to the first few.
    """
    count, side, _ = levels.shape
    seed = int(torch.randint(1 << 31, ()))
    _relight(levels.numpy(), seed, 0.15 * bool(eye_distance), eye_distance or 1.0)
    middle = levels[:, side // 5 : -side // 5, side // 4 : -side // 4]
    # Level lines, such as lids. Roots keep one shadow edge or glint from passing for detail.
    lines = middle[:, 4:-4] - (middle[:, :-8] + middle[:, 8:]) / 2
    contrast = lines.abs_().sqrt_().mean((1, 2)) ** 2
    if lamps is not None:
        levels[: len(lamps)] += lamps

    defocus = sometimes(count, 0.4, 0, 1) ** 1.5 * most_blur
    shaken = torch.rand(count) < 0.15
    sigmas = torch.stack([torch.where(shaken, uniform(count, 0, most_blur), defocus)] * 2)
    sigmas[:, shaken] *= torch.rand(2, count)[:, shaken]
    coarseness = torch.bucketize(1 + sometimes(count, 0.5, 0, 1) ** 2 * (coarsest - 1), COARSENESS)
    down, up = (matrices[coarseness] for matrices in _resampling(side))
    across, downward = down @ _blurs(side)[shaken.long(), (sigmas * 8).round().long()]
    noise = sometimes(count, 0.6, 0, 1) ** 2 * most_noise
    grain = _grain(side)[torch.randint(GRAINS, (count,))]
    sensed = (downward @ levels @ across.mT).addcmul_(grain, noise[:, None, None])
    pictures = up @ sensed.round_().clamp_(0, 255) @ up.mT

    pixel = COARSENESS[coarseness]
    blur = (sigmas**2 + (pixel**2 - 1) / 4).sqrt()
    return Shot(pictures, blur, (noise + 0.7) * pixel / contrast.clamp(min=0.01))
