"""Puts the syntheses together into one labelled picture of a driver, as a camera might see it."""

import cv2
import numpy as np
import torch

from tools.train import coverings, lids
from tools.train.faces import CANVAS, Face, FaceBank, load_backgrounds, random_scenery

SEEN_UNDER, HIDDEN_OVER = 0.25, 0.8
"""Between these hidden shares either answer is fair, so none is taught."""


class Portraits:
    def __init__(self, held_out: bool = False) -> None:
        self.bank = FaceBank(held_out)
        self.backgrounds = load_backgrounds(held_out)

    def draw(self, random: np.random.Generator, turned: float, shut: float, covered: float) -> Face:
        """The arguments are the chances of a new pose, lowered lids and a covering."""
        face = self.bank.pick(random, turned)
        if random.random() < 0.25:
            lids.light_with_infrared(face, random)
        if random.random() < shut and face.gaps.min() > 0.06:
            # Telling a slit from a shut lid is the hard part, so slits are drawn often.
            closure = random.choice([1, 1, random.uniform(0.55, 0.9), random.uniform(0.1, 1)])
            lids.lower_lids(face, closure, random)
        self.obstruct(face, random, 0.3, covered)
        return face

    def obstruct(
        self, face: Face, random: np.random.Generator, spectacles: float, covered: float
    ) -> None:
        if random.random() < spectacles:
            coverings.wear_spectacles(face, random)
        if random.random() < covered:
            coverings.cover(face, self.backgrounds, random)

    def draw_in_cab(self, random: np.random.Generator, turned: float, covered: float) -> Face:
        """The same, for networks that see the whole head: surroundings and lower face vary."""
        face = self.draw(random, turned, 0.2, covered)
        if random.random() < 0.2:
            coverings.cover_mouth(face, self.backgrounds, random)
        if random.random() < 0.45:
            spread = int(random.integers(5, 35))
            head = np.minimum(cv2.blur(face.silhouette(), (spread, spread)) * 2, 1)
            behind = face.image * random.uniform(0, 0.3)  # The rings light only what is near.
            if random.random() < 0.5:
                behind = random_scenery(self.backgrounds, CANVAS, random)
            face.image = behind + head * (face.image - behind)
        return face


def photograph(image: np.ndarray, zoom: float, random: np.random.Generator) -> np.ndarray:
    """An 8-bit picture `zoom` times the size, perhaps shaken, noisy or compressed."""
    if random.random() < 0.15:
        image = cv2.blur(image, (int(random.choice([1, 3, 5, 7])), int(random.choice([1, 3]))))
    if zoom != 1:
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if random.random() < 0.3:
        image = image + random.uniform(0.5, 2) * (image - cv2.blur(image, (3, 3)))
    if zoom < 0.8 and random.random() < 0.4:
        image = image + random.standard_normal(image.shape, np.float32) * random.uniform(1, 6)
    pixels = np.clip(image, 0, 255).astype(np.uint8)
    if random.random() < 0.2:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_GRAYSCALE)
    return pixels


def relight(pictures: np.ndarray) -> np.ndarray:
    """A batch of 8-bit pictures with new shading, gamma, exposure and noise."""
    levels = torch.from_numpy(pictures).float().add_(1).div_(256)
    count, height, width = levels.shape

    def normal(spread: float) -> torch.Tensor:
        return torch.randn(count, 1, 1) * spread

    def sometimes(chance: float, low: float, high: float) -> torch.Tensor:
        return (low + torch.rand(count, 1, 1) * (high - low)) * (torch.rand(count, 1, 1) < chance)

    shading = torch.nn.functional.interpolate(
        torch.randn(count, 1, 3, 3), (height, width), mode="bilinear", align_corners=True
    )[:, 0]
    levels = (levels.log_() * normal(0.3).exp() + shading * sometimes(0.6, 0, 0.4)).exp_()
    # Exposed for the middle, where the face is: from dim to burnt out.
    middle = levels[:, height // 4 : -height // 4, width // 4 : -width // 4].mean((1, 2), True)
    exposure = 110 * (normal(0.3) - sometimes(0.2, 0, 1.7)).exp() + sometimes(0.12, 50, 130)
    levels *= (exposure / middle).clamp_(max=900)
    haze = sometimes(0.2, 0, 0.7)
    levels += haze * (exposure - levels)
    levels += torch.randn(levels.shape) * sometimes(0.6, 0, 0.045) * (1 - haze) * exposure
    return levels.clamp_(0, 255).to(torch.uint8).numpy()
