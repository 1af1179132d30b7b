"""Train the mouth network."""

import cv2
import numpy as np
import torch
from torch import Tensor

from edge.nets.head_pose import MOUTH_UNIT
from edge.nets.mouth import SIDE, SPAN, mouth_offset
from tools import mesh
from tools.train import fitting
from tools.train.recipe import Recipe, Stage
from tools.train.samples import camera, coverings, lids
from tools.train.samples.faces import BRIDGE, CANVAS, SIZE, Face, choose
from tools.train.samples.portraits import as_pixels, compressed, hidden_target, load_portraits

LAYERS: fitting.Layers = [
    (4, 2, 1, 16),
    (3, 2, 1, 32),
    (3, 2, 1, 48),
    (3, 1, 0, 64),
    (2, 1, 0, 64),
    (1, 1, 0, 16),
]
MOUTHS = {"lfw": 26, "london": 2, "fairface": 22, "turned": 10, "open_mouth": 32, "cew": 4}
MOUTHS |= {"low_lids": 1, "yale": 3, "video_steady": 4, "cars": 1}
CUTOUT, CUTOUT_SPAN = 64, 2.5
MOUTH_SIZE = CUTOUT / CUTOUT_SPAN
"""The eye distance in the pool's pictures."""


def gape(face: Face, random: np.random.Generator) -> None:
    """Stretch a mouth that is really open into a yawn, with its own teeth and tongue."""
    upper, lower = face.points[[mesh.UPPER_LIP, mesh.LOWER_LIP], :2]
    stretch, narrowing = random.uniform(1.1, 2.1), random.uniform(0, 0.35)
    travel = (stretch - 1) * max(lower[1] - upper[1], 1)
    y, x = np.mgrid[:CANVAS, :CANVAS].astype(np.float32)
    across = x - (upper[0] + lower[0]) / 2
    bell = np.exp(-((across / (0.75 * SIZE)) ** 4))
    dropped = np.clip((y - upper[1]) * (1 - 1 / stretch), 0, travel) * bell
    at_the_lips = np.exp(-(((y - lower[1]) / (0.6 * SIZE)) ** 2))
    sources = x + across * narrowing * bell * at_the_lips, y - dropped
    face.image = cv2.remap(face.image, *np.float32(sources), cv2.INTER_LINEAR)
    face.mouth_gap *= stretch
    face.smile = np.nan if face.smile > 0.2 else 0.0


def samples(recipe: Recipe, random: np.random.Generator) -> fitting.Samples:
    """Targets: the gap between the lips, a smile, and whether the mouth is hidden."""
    portraits = load_portraits(recipe)
    while True:
        face = portraits.pick(random, MOUTHS, turned=0.45)
        kind = random.random()
        if 0.17 < face.mouth_gap < 0.5 and kind < 0.45:
            gape(face, random)
        elif kind > 0.86:
            lids.drop_jaw(face, random.uniform(0.1, 0.7), random)
        if random.random() < 0.17:
            coverings.cover_mouth(face, portraits.props, random)
        if random.random() < 0.15:
            portraits.light_harshly(face, random, fill=0.4)
        centre = complex(*BRIDGE) + SIZE * mouth_offset(*face.angles)
        side = round(CUTOUT_SPAN * SIZE)
        square = cv2.getRectSubPix(face.image, (side, side), (centre.real, centre.imag))
        picture = as_pixels(cv2.resize(square, (CUTOUT, CUTOUT), interpolation=cv2.INTER_AREA))
        hidden = hidden_target(face.mouth_hidden)
        shape = [face.mouth_gap, face.smile] if hidden == 0 else [np.nan] * 2
        yield choose([picture, compressed(picture, random)], random), np.array([*shape, hidden])


def batch(mouths: fitting.Batch, count: int = 128) -> fitting.Batch:
    pictures, targets = fitting.pick(mouths, count)
    shift, turn = torch.view_as_complex(torch.randn(2, count, 2))
    step, mirror = (0.09 * turn).exp() * MOUTH_SIZE * SPAN / SIDE, torch.rand(count) < 0.5
    views = camera.view(
        pictures, 0.11 * shift * MOUTH_SIZE, step * (1 - 2 * mirror), step * 1j, SIDE
    )
    shot = camera.photograph(views, most_blur=1.0, coarsest=1, most_noise=5)
    targets[:, 0] /= MOUTH_UNIT
    targets[shot.noise > 1.5] = torch.nan  # Nothing is left to see.
    return fitting.standardised(shot.pictures), targets


def losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    found = outputs[:, 0, 0]
    return {
        "gap": 2 * fitting.distance(found[:, 0], targets[:, 0]),
        "smile": fitting.cross_entropy(found[:, 1], targets[:, 1]),
        "covered": fitting.cross_entropy(found[:, 2], targets[:, 2]),
    }


def fit(stage: Stage) -> None:
    mouths = fitting.pool(stage.recipe, "mouths", samples, 50_000)
    fitting.train(stage, LAYERS, lambda: batch(mouths), losses)
