"""Train the head-pose network. The detector comes first: its mistakes are the negatives."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from edge.nets.detector import propose
from edge.nets.head_pose import ANGLE_UNIT, DROP, MOUTH_UNIT, SHIFT_UNIT, SIDE, SIZE_UNIT, SPAN
from tools.train import fitting
from tools.train.recipe import Recipe, Stage
from tools.train.samples import camera, heads
from tools.train.samples.faces import BRIDGE, CANVAS, SIZE, Props, similarity
from tools.train.samples.portraits import as_pixels
from tools.train.samples.scenery import face_free

LAYERS: fitting.Layers = [
    (4, 2, 1, 16),
    (3, 2, 1, 32),
    (3, 2, 1, 48),
    (3, 1, 1, 64),
    (3, 1, 0, 64),
    (3, 1, 0, 96),
    (1, 1, 0, 16),
]
FACES, MISPLACED, LOOKALIKES = 70, 8, 18
"""How many of each are in a batch."""
HEAD_BRIDGE = (complex(*BRIDGE) - (CANVAS - 1) / 2 * (1 + 1j)) / SIZE


def lookalikes(recipe: Recipe, random: np.random.Generator) -> fitting.Samples:
    """What the detector likes best in face-free pictures, cut out as a head would be."""
    props, models = Props(recipe), str(recipe.out.absolute())
    middle = (heads.SIDE - 1) / 2 * (1 + 1j) + HEAD_BRIDGE * heads.HEAD_SIZE
    while True:
        scene = as_pixels(face_free(props, 192, random))
        level = cv2.resize(scene, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for _, bridge, axis in sorted(
            propose(level, 2, -9.0, models=models), key=lambda p: -p.logit
        )[:3]:
            matrix = similarity(heads.HEAD_SIZE / axis, bridge, middle)
            shape = (heads.SIDE, heads.SIDE)
            yield cv2.warpAffine(scene, matrix, shape, borderMode=cv2.BORDER_REPLICATE), np.zeros(1)


def hard_negatives(network: nn.Module, others: fitting.Batch) -> fitting.Batch:
    """Of a sample of the lookalikes, those that the network likes best, and as many others."""
    pictures, targets = fitting.pick(others, 12_000)
    centre = torch.full((200,), (HEAD_BRIDGE + 1j * DROP) * heads.HEAD_SIZE)
    step, logits = torch.full((200,), complex(heads.HEAD_SIZE * SPAN / SIDE)), []
    for some in pictures.split(200):
        views = camera.view(some, centre, step, step * 1j, SIDE)
        inside = slice(camera.MARGIN, -camera.MARGIN)
        patches = fitting.standardised(views[:, inside, inside].contiguous())
        logits.append(network(patches[:, None])[:, 0, 0, 0])
    chosen = torch.cat([torch.cat(logits).topk(1500).indices, torch.arange(1200)])
    return pictures[chosen], targets[chosen]


def _guesses(count: int) -> tuple[Tensor, Tensor]:
    """A bridge and an axis as wrong as a tracker's or the detector's, then wholly wrong ones."""
    error = torch.tensor([0.3, 0.6, 1, 1.8])[torch.randint(4, (count,))]
    shift, turn = torch.view_as_complex(torch.randn(2, count, 2)) * error
    bridge, axis = HEAD_BRIDGE + 0.11 * shift, (0.11 * turn.real + 0.13j * turn.imag).exp()
    # An inverted or sideways face is no face, and nor is part of one.
    turned, part = slice(FACES, FACES + 5), slice(FACES + 5, FACES + MISPLACED)
    axis[turned] *= torch.tensor([-1, -1, -1, 1j, -1j])
    bridge[turned] = -1j * DROP * axis[turned] + 0.2 * shift[turned]
    axis[part] *= camera.uniform(MISPLACED - 5, 0.2, 0.42)
    bridge[part] += torch.view_as_complex(torch.rand(MISPLACED - 5, 2) * 2 - 1)
    return bridge, axis


def batch(faces: fitting.Batch, others: fitting.Batch) -> fitting.Batch:
    pictures, labels = fitting.pick(faces, FACES + MISPLACED)
    pictures = torch.cat([pictures, fitting.pick(others, LOOKALIKES)[0]])
    bridge, axis = _guesses(len(pictures))
    mirror = torch.rand(len(pictures)) < 0.5
    centre, step = (
        (bridge + 1j * DROP * axis) * heads.HEAD_SIZE,
        axis * heads.HEAD_SIZE * SPAN / SIDE,
    )
    views = camera.view(pictures, centre, step * (1 - 2 * mirror), step * 1j, SIDE)
    shot = camera.photograph(views, 1.0, coarsest=1, most_noise=4, eye_distance=SIDE / SPAN)

    labels, bridge, axis, mirror = labels[:FACES], bridge[:FACES], axis[:FACES], mirror[:FACES]
    eyes = torch.view_as_complex(labels[:, :4].reshape(-1, 2, 2).contiguous())
    eyes = ((eyes - bridge[:, None]) / axis[:, None] - torch.tensor([-0.5, 0.5])) / SHIFT_UNIT
    rest = labels[:, 4:] / torch.tensor([ANGLE_UNIT, ANGLE_UNIT, 1, 1, 1, MOUTH_UNIT, 1, 1])
    turn = torch.view_as_real(-axis.log()) / SIZE_UNIT
    plain = torch.cat([torch.view_as_real(eyes).flatten(1), turn, rest], dim=1)
    mirrored = plain[:, [2, 3, 0, 1, 4, 5, 6, 7, 9, 8, 10, 11, 12, 13]]
    mirrored[:, [0, 2, 5, 6]] *= -1
    targets = torch.full((len(pictures), 15), torch.nan)
    targets[:, 0] = torch.arange(len(pictures)) < FACES
    targets[:FACES, 1:] = torch.where(mirror[:, None], mirrored, plain)
    targets[:FACES][shot.noise[:FACES] > 1] = torch.nan  # Nothing is left to see.
    return fitting.standardised(shot.pictures), targets


def losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    found, wanted = outputs[:, 0, 0], targets
    return {
        "face": 4 * fitting.cross_entropy(found[:, 0], wanted[:, 0]),
        "eyes": 2 * fitting.distance(found[:, 1:5], wanted[:, 1:5]),
        "axis": 0.7 * fitting.distance(found[:, 5:7], wanted[:, 5:7]),
        "angles": fitting.distance(found[:, 7:9], wanted[:, 7:9]),
        "covered": fitting.cross_entropy(found[:, 9:11], wanted[:, 9:11]),
        "sunglasses": 1.5 * fitting.cross_entropy(found[:, 11], wanted[:, 11]),
        "mouth": 0.8 * fitting.distance(found[:, 12], wanted[:, 12]),
        "smile": 0.7 * fitting.cross_entropy(found[:, 13:15], wanted[:, 13:15]),
        "error": 0.1 * fitting.error_size(found[:, 15], found[:, 1:5], wanted[:, 1:5]),
    }


def fit(stage: Stage) -> None:
    faces = heads.head_pool(stage.recipe)
    others = fitting.pool(stage.recipe, "lookalikes", lookalikes, 40_000)
    taught = [others]

    def review(network: nn.Module, done: int) -> None:
        if stage.recipe.start or done >= stage.steps // 3:
            taught[0] = hard_negatives(network, others)

    fitting.train(stage, LAYERS, lambda: batch(faces, taught[0]), losses, review)
