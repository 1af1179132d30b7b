"""Train the face detector, which sweeps the whole frame."""

import cv2
import numpy as np
import torch
from torch import Tensor

from edge.nets.contrast import level_contrast
from edge.nets.detector import CELL, OFFSET_UNIT, cell_centre
from tools.train import fitting
from tools.train.recipe import Recipe, Stage
from tools.train.samples import camera, heads
from tools.train.samples.faces import Props, similarity
from tools.train.samples.portraits import as_pixels
from tools.train.samples.scenery import face_free

LAYERS: fitting.Layers = [
    (4, 2, 1, 16),
    (3, 2, 1, 32),
    (3, 2, 1, 48),
    (3, 1, 1, 48),
    (3, 1, 1, 48),
    (1, 1, 0, 16),
]
SCENE = 48
SIDE = SCENE + 2 * camera.MARGIN
CELLS = np.array([[cell_centre(r, c) for c in range(SCENE // CELL)] for r in range(SCENE // CELL)])
SIZES = (6.5, 17.0)
"""The eye distances that one level of the pyramid serves."""
MIDDLE = (heads.SIDE - 1) / 2 * (1 + 1j)
VIGNETTE = np.clip(6 - np.hypot(*np.mgrid[-39.5:40, -39.5:40]) / 6.5, 0, 1).astype(np.float32)


def paste(scene: np.ndarray, head: np.ndarray, factor: complex, middle: complex) -> None:
    """Blend a head into the scene, scaled and turned by `factor`."""
    smooth = cv2.GaussianBlur(head.astype(np.float32), (0, 0), 0.35 / abs(factor))
    matrix = similarity(factor, MIDDLE, middle + camera.MARGIN * (1 + 1j))
    opacity = cv2.warpAffine(VIGNETTE, matrix, scene.shape)
    scene += opacity * (cv2.warpAffine(smooth, matrix, scene.shape) - scene)


def samples(recipe: Recipe, random: np.random.Generator) -> fitting.Samples:
    """Targets for each cell: face or not, both eyes' offsets, and the axis."""
    props, (pictures, labels) = Props(recipe), heads.head_pool(recipe)
    while True:
        index, kind = random.integers(len(pictures)), random.random()
        head, eyes = pictures[index].numpy(), labels[index, :4].numpy().view(np.complex64)
        if random.random() < 0.5:
            head, eyes = head[:, ::-1], -eyes.conj()
        scene = face_free(props, SIDE, random) * random.choice([1, 1, 0.5, 0.1])
        targets = np.full((*CELLS.shape, 5), np.nan, np.float32)
        targets[..., 0] = 0
        turn = np.exp(1j * np.clip(random.normal(0, 0.35), -0.95, 0.95))
        axis = np.exp(random.uniform(*np.log(SIZES))) * turn
        middle = complex(*random.uniform(4, SCENE - 4, 2))
        if kind < 0.7:
            paste(scene, head, axis / heads.HEAD_SIZE, middle)
            away = np.maximum(np.abs((CELLS - middle).real), np.abs((CELLS - middle).imag))
            targets[away < 9, 0] = np.nan
            targets[away <= max(away.min(), 4.5), 0] = 1
            near = away <= max(away.min(), 7.5)
            bridge = (middle + axis * eyes.mean() - CELLS[near])[:, None]
            offsets = np.hstack([bridge, np.full_like(bridge, axis / 2)]) / OFFSET_UNIT
            targets[near, 1:] = offsets.view(float)
        elif kind < 0.76:  # Part of a face far too large for this level.
            paste(scene, head, random.uniform(1.6, 3) * turn, middle)
        elif kind < 0.86:  # The pasting alone must not look like a face.
            paste(scene, face_free(props, heads.SIDE, random), axis / heads.HEAD_SIZE, middle)
        yield as_pixels(scene), targets


def losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    logits, is_face = outputs[..., 0], targets[..., 0]
    false_alarms = torch.nn.functional.softplus(logits[is_face == 0])
    misses = torch.nn.functional.softplus(-logits[is_face == 1])
    return {
        "missed": misses.mean(),
        "false": false_alarms.sum() / len(misses),
        "place": 1.5 * fitting.distance(outputs[..., 1:5], targets[..., 1:]),
    }


def fit(stage: Stage) -> None:
    scenes = fitting.pool(stage.recipe, "detector", samples, 120_000)

    def batch() -> fitting.Batch:
        views, targets = fitting.pick(scenes, 48)
        pictures = camera.photograph(views.float(), 0.7, 1, 3, eye_distance=11).pictures
        return torch.from_numpy(np.array([level_contrast(p) for p in pictures.numpy()])), targets

    fitting.train(stage, LAYERS, batch, losses)
