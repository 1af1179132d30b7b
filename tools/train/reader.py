"""Train the eyelid reader."""

from collections.abc import Iterator

import numpy as np
import torch

from edge.face.patches import SIDE, cut_patch
from edge.face.reader import GAP_UNIT, SHIFT_UNIT, SPAN
from tools.data import MRL_EYE_DISTANCE, MRL_HELD_OUT, data_folder
from tools.train import fitting
from tools.train.faces import SIZE, Face, as_complex, random_scenery
from tools.train.portraits import HIDDEN_OVER, SEEN_UNDER, Portraits, photograph

UNKNOWN = np.nan
NO_EYE = np.array([UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 1, UNKNOWN])
SHUT_GAP = 0.022
NARROWEST_OPEN = 0.045
BROWS_NOSTRILS_LIPS = [105, 334, 66, 296, 52, 282, 2, 98, 327, 13, 14, 61, 291, 17]


def wobble(random: np.random.Generator, size: float) -> complex:
    """An eye axis as wrong in length and angle as a tracker's may be."""
    return size * np.exp(complex(random.normal(0, 0.09), random.normal(0, 0.11)))


def patch_sample(
    pixels: np.ndarray, centre: complex, axis: complex, targets: np.ndarray, mirror: bool
) -> fitting.Sample:
    """Targets: shift across and down, gap, shut, hidden, least gap."""
    patch = np.empty((SIDE + 2, SIDE + 2), np.float32)
    cut_patch(pixels, centre, axis * SPAN / SIDE, patch)
    picture = (patch[1:-1, 1:-1] + 0.5).astype(np.uint8)
    if mirror:
        return picture[:, ::-1], targets * [-1, 1, 1, 1, 1, 1]
    return picture, targets


def face_samples(face: Face, random: np.random.Generator) -> Iterator[fitting.Sample]:
    zoom = float(random.choice([1, 1, 1, 0.75, 0.625, 0.5]))
    pixels = photograph(face.image[32:176, 32:192], zoom, random)

    def placed(point: np.ndarray) -> complex:
        return (complex(as_complex(point)) - 31.5 * (1 + 1j)) * zoom - 0.5 * (1 + 1j)

    for side in (0, 1, 0, 1, 0, 1):
        if SEEN_UNDER < face.hidden[side] < HIDDEN_OVER:
            continue
        axis = wobble(random, SIZE * zoom)
        shift = complex(*random.normal(0, random.choice([0.025, 0.05, 0.1]), 2))
        shift /= max(abs(shift) / 0.21, 1)
        gap = face.gaps[side] * SIZE * zoom / abs(axis)
        shut = 1 / (1 + np.exp((face.gaps[side] - SHUT_GAP) / 0.004))
        targets = np.array(
            [shift.real / SHIFT_UNIT, shift.imag / SHIFT_UNIT, gap / GAP_UNIT, shut, 0, UNKNOWN]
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
            self.images, self.open, self.pupils = (mrl[k][kept] for k in ("image", "open", "pupil"))

    def sample(self, random: np.random.Generator) -> fitting.Sample:
        index = random.integers(len(self.images))
        image = self.images[index].astype(np.float32)
        image *= 110 / (image.mean() + 10)
        if random.random() < 0.5:  # Ordinary light gives darker lashes and shadows.
            image = 110 * (image / 110) ** random.uniform(1, 2.2)
        zoom = float(random.choice([1, 1, 0.75, 0.625, 0.5]))
        pixels = photograph(image, zoom, random)
        axis = wobble(random, MRL_EYE_DISTANCE * zoom)
        axis /= max(abs(axis) / (MRL_EYE_DISTANCE * zoom * 1.12), 1)
        centre = complex(*(24 + random.normal(0, 2.2, 2)) * zoom - 0.5)
        shift = (complex(*(self.pupils[index] + 0.5) * zoom - 0.5) - centre) / axis / SHIFT_UNIT
        lids = [UNKNOWN, 0, 0, NARROWEST_OPEN / GAP_UNIT]
        if not self.open[index]:
            lids = [0.008 / GAP_UNIT, 1, 0, UNKNOWN]
        targets = np.array([shift.real, shift.imag, *lids])
        return patch_sample(pixels, centre, axis, targets, random.random() < 0.5)


def samples(random: np.random.Generator) -> Iterator[fitting.Sample]:
    portraits, infrared = Portraits(), InfraredEyes()
    while True:
        yield from face_samples(portraits.draw(random, 0.2, 0.38, 0.26), random)
        for _ in range(2):
            yield infrared.sample(random)
        if random.random() < 0.25:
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
    chosen = fitting.options("reader", __doc__, steps=60_000)
    random = np.random.default_rng(chosen.seed)
    pool = fitting.Pool(samples(random), min(chosen.steps * 6, 100_000), random)

    def batch() -> tuple[np.ndarray, torch.Tensor]:
        pictures, targets = pool.batch(128, fresh=24)
        return fitting.standardised(pictures), targets

    network = fitting.build(fitting.PATCH_LAYERS)
    fitting.fit(network, batch, losses, chosen.steps)
    fitting.export(network, fitting.PATCH_LAYERS, chosen.output)


if __name__ == "__main__":
    main()
