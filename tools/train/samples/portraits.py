"""Puts the syntheses together into one labelled picture of a driver."""

from functools import cache

import cv2
import numpy as np

from tools.train.recipe import Recipe
from tools.train.samples import coverings, lids
from tools.train.samples.faces import CANVAS, Face, FaceBank, choose, random_scenery

SEEN_UNDER, HIDDEN_OVER = 0.25, 0.8
"""Between these hidden shares either answer is fair, so none is taught."""
HEADS = {
    "lfw": 30,
    "london": 3,
    "fairface": 22,
    "low_lids": 6,
    "turned": 12,
    "profiles": 7,
    "open_mouth": 4,
    "sunglasses": 8,
    "cew": 5,
    "yale": 4,
    "cmu": 4,
    "shut": 2,
    "cars": 1,
    "cars_shut": 1,
    "gaze": 1,
    "video_steady": 4,
    "video_low": 2,
    "video_down": 1,
    "video_shut": 1,
}
GAPING = {"cew": 3, "shut": 2, "cars_shut": 1, "video_shut": 1, "open_mouth": 3, "low_lids": 2}


def hidden_target(share: np.ndarray | float) -> np.ndarray:
    return np.select([share < SEEN_UNDER, share > HIDDEN_OVER], [0.0, 1.0], np.nan)


class Portraits(FaceBank):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self._lights = self._learn_lights()

    def _learn_lights(self) -> list[np.ndarray]:
        """Yale's faces over their own mean face: real light and cast shadows, to lay on others."""
        people: dict[bytes, list[np.ndarray]] = {}
        for photo in self.photos.get("yale", ()):
            shape, border = (CANVAS, CANVAS), cv2.BORDER_REPLICATE
            face = cv2.warpAffine(photo.pixels, photo.matrix, shape, borderMode=border)
            people.setdefault(photo.matrix.tobytes(), []).append(cv2.blur(face, (5, 5)) + 3.0)
        lights = []
        for faces in (faces for faces in people.values() if len(faces) > 1):
            for ratio in faces / np.mean(faces, axis=0):
                lights.append((ratio / np.percentile(ratio[70:170, 70:154], 85)).astype("f2"))
        return lights

    def pick_plain(self, random: np.random.Generator, turned: float) -> Face:
        """Both eyes are open and in sight, as the two papers' linear models need them."""
        while True:
            face = self.pick(random, {"lfw": 4, "fairface": 3, "london": 1}, turned)
            if face.gaps.min() > 0.06 and face.hidden.max() == 0:
                return face

    def light_harshly(self, face: Face, random: np.random.Generator, fill: float) -> None:
        """`fill` is the most light that is left in the shadows."""
        if self._lights:
            light = np.minimum(choose(self._lights, random).astype(np.float32), 1.5)
        else:
            blots = random.normal(random.uniform(0, 0.8), 1, random.integers(3, 9, 2))
            light = cv2.resize(np.float32(blots), face.image.shape, interpolation=cv2.INTER_CUBIC)
            light = (0.5 + light * random.uniform(0.5, 3)).clip(0, 1)
        face.image *= light + random.uniform(0.2, 1) * fill * np.maximum(1 - light, 0)

    def obstruct(
        self, face: Face, random: np.random.Generator, spectacles: float, covered: float
    ) -> None:
        if random.random() < spectacles and face.sunglasses == 0:
            coverings.wear_spectacles(face, random)
        if random.random() < covered:
            coverings.cover(face, self.props, random)

    def draw_head(self, random: np.random.Generator) -> Face:
        """For the networks that see the whole head: surroundings and lower face vary."""
        yawning = random.random() < 0.17
        gaping = yawning and random.random() < 0.5  # As in sleep, with the head back.
        face = self.pick(random, GAPING if gaping else HEADS, 0.8 if gaping else 0.3, 26 * gaping)
        if random.random() < 0.15:
            lids.light_with_infrared(face, random)
        if random.random() < (0.5 if yawning else 0.12) and face.gaps.min() > 0.06:
            lids.lower_lids(face, random.uniform(0.7, 1), random)
        if yawning:
            lids.drop_jaw(face, random.uniform(0.12, 0.9), random)
        # One hardship at a time: several together leave nothing that is a face.
        hardship = random.random()
        self.obstruct(face, random, spectacles=0.17, covered=hardship < 0.16)
        if 0.15 < hardship < 0.3:
            coverings.cover_mouth(face, self.props, random)
        if 0.27 < hardship < 0.37:
            coverings.wear_cap(face, self.props, random)
        if 0.37 < hardship < 0.53:
            self.light_harshly(face, random, fill=0.2)
        if random.random() < 0.35 and not yawning:
            spread = int(random.integers(5, 35))
            head = np.minimum(cv2.blur(face.silhouette(), (spread, spread)) * 2, 1)
            behind = face.image * random.uniform(0, 0.3)  # The rings light only what is near.
            if random.random() < 0.6:
                behind = random_scenery(self.props.backgrounds, CANVAS, random)
                face.image *= choose([1, 1, 0.3], random)  # Backlit.
            face.image = behind + head * (face.image - behind)
        return face


@cache
def load_portraits(recipe: Recipe) -> Portraits:
    return Portraits(recipe)


def as_pixels(image: np.ndarray) -> np.ndarray:
    return (image + 0.5).clip(0, 255).astype(np.uint8)


def compressed(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(15, 70))]
    return cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_GRAYSCALE)
