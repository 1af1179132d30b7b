"""Train the eyelid reader."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from edge.face.patches import SIDE
from edge.face.reader import GAP_UNIT, SHIFT_UNIT, SPAN
from tools.data import MRL_EYE_DISTANCE, MRL_HELD_OUT, data_folder
from tools.train import fitting
from tools.train.faces import SIZE, Face, as_complex, random_scenery, similarity
from tools.train.portraits import HIDDEN_OVER, SEEN_UNDER, Portraits, photograph

UNKNOWN = np.nan
NO_EYE = np.array([UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 1, UNKNOWN])
SHUT_GAP, MRL_SHUT_GAP = 0.022, 0.004
MRL_EYE = 24 + 25.5j
"""Where the eye usually is in one of MRL's crops."""
FEATHER = cv2.blur(np.pad(np.ones((42, 42), np.float32), 3), (7, 7))
NARROWEST_OPEN = 0.045
BROWS_NOSTRILS_LIPS = [105, 334, 66, 296, 52, 282, 2, 98, 327, 13, 14, 61, 291, 17]


def wobble(random: np.random.Generator, size: float) -> complex:
    """An eye axis as wrong in length and angle as a tracker's may be."""
    return size * np.exp(complex(random.normal(0, 0.09), random.normal(0, 0.11)))


def patch_sample(
    pixels: np.ndarray, centre: complex, axis: complex, targets: np.ndarray, mirror: bool
) -> fitting.Sample:
    picture = fitting.patch_picture(pixels, centre, axis * SPAN / SIDE)
    if mirror:
        return picture[:, ::-1], targets * [-1, 1, 1, 1, 1, 1]
    return picture, targets


def eye_targets(shift: complex, gap: float, enlarged: float = 1.0) -> np.ndarray:
    """Shift across and down, gap, shut, hidden, least gap. An unknown gap is an open eye's."""
    shift /= SHIFT_UNIT
    if np.isnan(gap):
        return np.array([shift.real, shift.imag, UNKNOWN, 0, 0, NARROWEST_OPEN / GAP_UNIT])
    shut = 1 / (1 + np.exp((gap - SHUT_GAP) / 0.004))
    return np.array([shift.real, shift.imag, gap * enlarged / GAP_UNIT, shut, 0, UNKNOWN])


def face_samples(
    face: Face, random: np.random.Generator, eyes_known: bool = True
) -> Iterator[fitting.Sample]:
    zoom = float(random.choice([1, 1, 1, 0.75, 0.625, 0.5]))
    pixels = photograph(face.image[32:176, 32:192], zoom, random)

    def placed(point: np.ndarray) -> complex:
        return (complex(as_complex(point)) - 31.5 * (1 + 1j)) * zoom - 0.5 * (1 + 1j)

    for side in (0, 1, 0, 1, 0, 1):
        if SEEN_UNDER < face.hidden[side] < HIDDEN_OVER:
            continue
        axis = wobble(random, SIZE * zoom)
        shift = complex(*random.normal(0, random.choice([0.025, 0.05, 0.1]), 2))
        shift /= max(abs(shift) / (0.21 if eyes_known else 0.15), 1)
        targets = eye_targets(
            shift if eyes_known else complex(UNKNOWN, UNKNOWN),
            face.gaps[side],
            SIZE * zoom / abs(axis),
        )
        targets = NO_EYE if face.hidden[side] >= HIDDEN_OVER else targets
        centre = placed(face.eyes[side]) - shift * axis
        yield patch_sample(pixels, centre, axis, targets, random.random() < 0.5)
    # Brows and lips are the things most like a shut eye.
    spot = face.points[random.choice(BROWS_NOSTRILS_LIPS), :2] + random.normal(0, 4, 2)
    if random.random() < 0.4:
        spot = random.uniform((40, 40), (184, 168))
    if np.abs(face.eyes - spot).max(axis=1).min() > 0.3 * SIZE:
        axis = wobble(random, SIZE * zoom)
        yield patch_sample(pixels, placed(spot), axis, NO_EYE, random.random() < 0.5)


class InfraredEyes:
    """MRL's crops: real shut eyes, but no lid gaps, and pupils for only some."""

    def __init__(self) -> None:
        with np.load(data_folder() / "mrl" / "eyes.npz") as mrl:
            kept = ~np.isin(mrl["subject"], MRL_HELD_OUT)
            self._images, self._open = mrl["image"][kept], mrl["open"][kept]
            self._pupils = mrl["pupil"][kept]

    def _draw(self, random: np.random.Generator) -> tuple[np.ndarray, float, np.ndarray]:
        """A crop with a mean of about 1, its gap and its pupil."""
        index = random.integers(len(self._images))
        image = self._images[index].astype(np.float32)
        image /= image.mean() + 10
        if random.random() < 0.5:  # Ordinary light gives darker lashes and shadows.
            image **= random.uniform(1, 2.2)
        return image, UNKNOWN if self._open[index] else MRL_SHUT_GAP, self._pupils[index]

    def sample(self, random: np.random.Generator) -> fitting.Sample:
        image, gap, pupil = self._draw(random)
        zoom = float(random.choice([1, 1, 0.75, 0.625, 0.5]))
        pixels = photograph(110 * image, zoom, random)
        axis = wobble(random, MRL_EYE_DISTANCE * zoom)
        axis /= max(abs(axis) / (MRL_EYE_DISTANCE * zoom * 1.12), 1)
        centre = complex(*(24 + random.normal(0, 2.2, 2)) * zoom - 0.5)
        shift = (complex(*(pupil + 0.5) * zoom - 0.5) - centre) / axis
        return patch_sample(pixels, centre, axis, eye_targets(shift, gap), random.random() < 0.5)

    def graft(self, face: Face, random: np.random.Generator) -> None:
        """Give a face these real lids, so that they too can be put behind spectacles."""
        for side, eye in enumerate(face.eyes):
            image, face.gaps[side], _ = self._draw(random)
            factor = complex(SIZE / MRL_EYE_DISTANCE * random.uniform(0.85, 1.15))
            matrix = similarity(factor, MRL_EYE, complex(*eye))
            opacity = cv2.warpAffine(FEATHER, matrix, face.image.shape)
            level = face.level_at(*eye, side=33) / image.mean()
            face.image += opacity * (
                level * cv2.warpAffine(image, matrix, opacity.shape) - face.image
            )


def samples(random: np.random.Generator) -> Iterator[fitting.Sample]:
    portraits, infrared = Portraits(), InfraredEyes()
    while True:
        if random.random() < 0.16:
            face = portraits.bank.pick(random, turned=0)
            face.hidden[:] = 0
            infrared.graft(face, random)
            portraits.obstruct(face, random, spectacles=0.65, covered=0.1)
            yield from face_samples(face, random, eyes_known=False)
        else:
            yield from face_samples(portraits.draw(random, 0.2, 0.36, 0.27), random)
        for _ in range(random.integers(1, 3)):
            yield infrared.sample(random)
        if random.random() < 0.2:
            yield random_scenery(portraits.backgrounds, SIDE, random).astype(np.uint8), NO_EYE


def losses(outputs: torch.Tensor, targets: torch.Tensor) -> dict[str, torch.Tensor]:
    outputs = outputs[:, 0, 0]
    too_narrow = fitting.known_mean(lambda a, b: (b - a).relu(), outputs[:, 2], targets[:, 5])
    # Squared, so that a lid that may or may not be shut reads as in between.
    gap = fitting.known_mean(lambda a, b: (a - b) ** 2, outputs[:, 2], targets[:, 2])
    return {
        "centre": 1.5 * fitting.distance(outputs[:, :2], targets[:, :2]),
        "gap": gap + 0.2 * too_narrow,
        "shut": 2 * fitting.surprise(outputs[:, 3], targets[:, 3]),
        "hidden": 2 * fitting.surprise(outputs[:, 4], targets[:, 4]),
    }


def main() -> None:
    chosen = fitting.options("reader", __doc__, steps=70_000)
    fitting.train_on_patches(chosen, samples, losses, pool_size=100_000, fresh=24)


if __name__ == "__main__":
    main()
