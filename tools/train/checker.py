"""Train the face checker. The finder must be trained first: its mistakes are the negatives."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from edge.face.checker import ANGLE_UNIT, DROP, SHIFT_UNIT, SIZE_UNIT, SPAN, face_between
from edge.face.patches import SIDE
from edge.face.proposals import propose
from tools.train import fitting
from tools.train.faces import BRIDGE, CANVAS, SIZE, Face, as_complex, random_scenery
from tools.train.portraits import HIDDEN_OVER, SEEN_UNDER, Portraits, photograph

NO_FACE = np.array([0] + [np.nan] * 9)
MIRRORED = ([0, 3, 4, 1, 2, 5, 6, 7, 9, 8], [1, -1, 1, -1, 1, 1, -1, 1, 1, 1])
"""Targets are: face, both eyes' shifts, size, yaw, pitch, each eye covered."""


def patch_sample(
    pixels: np.ndarray, middle: complex, axis: complex, targets: np.ndarray, mirror: bool
) -> fitting.Sample:
    picture = fitting.patch_picture(pixels, middle + 1j * DROP * axis, axis * SPAN / SIDE)
    if mirror:
        return picture[:, ::-1], targets[MIRRORED[0]] * MIRRORED[1]
    return picture, targets


def face_samples(face: Face, random: np.random.Generator) -> Iterator[fitting.Sample]:
    covered = np.select([face.hidden < SEEN_UNDER, face.hidden > HIDDEN_OVER], [0, 1], np.nan)
    whole = photograph(face.image, 1, random)
    for _ in range(3):
        # Now and then the frame's edge cuts off the chin, the brow or a cheek.
        cuts = random.integers([50, 50, 148, 108], [76, 84, 175, 170])
        left, top, right, bottom = np.where(random.random(4) < 0.07, cuts, [0, 0, CANVAS, CANVAS])
        pixels = np.ascontiguousarray(whole[top:bottom, left:right])
        corner = complex(left, top)
        error = random.choice([0.4, 1, 1.7])
        axis = SIZE * np.exp(error * complex(random.normal(-0.02, 0.1), random.normal(0, 0.12)))
        middle = complex(*BRIDGE) + SIZE * error * complex(*random.normal(0, 0.1, 2))
        shifts = ((as_complex(face.eyes) - middle) / axis - [-0.5, 0.5]) / SHIFT_UNIT
        size = np.log(SIZE / abs(axis)) / SIZE_UNIT
        targets = np.array([1, *shifts.view(float), size, *face.angles / ANGLE_UNIT, *covered])
        yield patch_sample(pixels, middle - corner, axis, targets, random.random() < 0.5)
    if random.random() < 0.5:  # Part of a face is not a face.
        middle = complex(*random.uniform(20, CANVAS - 20, 2))
        size = SIZE * random.uniform(0.2, 1.0)
        if size < 0.45 * SIZE or abs(middle - complex(*BRIDGE)) > 0.95 * SIZE:
            yield patch_sample(whole, middle, size * np.exp(0.3j * random.normal()), NO_FACE, False)


def plain_shapes(side: int, random: np.random.Generator) -> np.ndarray:
    """A cab's trim: a few smooth shapes, which photographs of scenery seldom have."""
    scene = np.full((side, side), random.uniform(0, 200), np.float32)
    for _ in range(random.integers(4, 30)):
        size = np.exp(random.uniform(1.5, 5, 2))
        box = (random.uniform(0, side, 2).tolist(), size.tolist(), random.normal(0, 20))
        level = random.uniform(0, 230)
        if random.random() < 0.5:
            cv2.ellipse(scene, box, level, int(random.choice([-1, -1, 3])))
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), level)
    return cv2.GaussianBlur(scene, (0, 0), random.uniform(0.6, 4))


def lookalikes(portraits: Portraits, random: np.random.Generator) -> Iterator[fitting.Sample]:
    """What the finder likes best in scenery, smooth noise or plain shapes."""
    scene = random_scenery(portraits.backgrounds, 288, random)
    kind = random.random()
    if kind < 0.1:
        coarse = random.normal(128, 40, random.integers(12, 70, 2)).astype(np.float32)
        scene = cv2.resize(coarse, scene.shape, interpolation=cv2.INTER_CUBIC)
    elif kind < 0.3:
        scene = plain_shapes(len(scene), random)
    if random.random() < 0.25:  # Symmetry makes anything more like a face.
        scene[:, 144:] = scene[:, 143::-1]
    pixels = scene.clip(0, 255).astype(np.uint8)
    level = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    for _, left, right in sorted(propose(level, 2, least_logit=-9.0), key=lambda p: -p.logit)[:4]:
        guess = face_between(left, right)
        yield patch_sample(pixels, guess.middle, guess.axis, NO_FACE, random.random() < 0.5)
    yield patch_sample(pixels, 144 + 144j, complex(random.uniform(6, 60)), NO_FACE, False)


def samples(random: np.random.Generator) -> Iterator[fitting.Sample]:
    portraits = Portraits()
    while True:
        for _ in range(3):
            yield from face_samples(portraits.draw_in_cab(random, 0.5, 0.22), random)
        yield from lookalikes(portraits, random)


def losses(outputs: torch.Tensor, targets: torch.Tensor) -> dict[str, torch.Tensor]:
    outputs = outputs[:, 0, 0]
    return {
        "face": 3 * fitting.surprise(outputs[:, 0], targets[:, 0]),
        "eyes": 1.5 * fitting.distance(outputs[:, 1:5], targets[:, 1:5]),
        "size": 0.4 * fitting.distance(outputs[:, 5], targets[:, 5]),
        "angles": fitting.distance(outputs[:, 6:8], targets[:, 6:8]),
        "covered": fitting.surprise(outputs[:, 8:10], targets[:, 8:10]),
    }


def main() -> None:
    chosen = fitting.options("checker", __doc__, steps=30_000)
    fitting.train_on_patches(chosen, samples, losses, pool_size=50_000, fresh=14)


if __name__ == "__main__":
    main()
