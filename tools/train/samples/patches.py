"""Patches of eyes, faces and everything else, as the infrared tracker would cut them."""

import cmath
from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.infrared.appearance import EYE_SHAPE, FACE_SHAPE, sample_eye, sample_face
from tools.data import MRL_EYE_DISTANCE, MRL_HELD_OUT
from tools.train.recipe import Recipe
from tools.train.samples import coverings, lids
from tools.train.samples.faces import SIZE
from tools.train.samples.portraits import Portraits, load_portraits

FACES = 4000


@dataclass
class Samples:
    eyes: list[np.ndarray] = field(default_factory=list)
    not_eyes: list[np.ndarray] = field(default_factory=list)
    faces: list[np.ndarray] = field(default_factory=list)
    not_faces: list[np.ndarray] = field(default_factory=list)


def eye_patch(picture: np.ndarray, x: float, y: float, scale: float, roll: float) -> np.ndarray:
    sample_eye(picture, complex(x, y), cmath.rect(scale, roll), patch := np.empty(EYE_SHAPE, "f4"))
    return patch.ravel()


def face_patch(picture: np.ndarray, x: float, y: float, dx: float, dy: float) -> np.ndarray:
    sample_face(picture, complex(x, y), complex(dx, dy), patch := np.empty(FACE_SHAPE, "f4"))
    return patch.ravel()


def expose(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Any camera and lamp: uneven, soft, noisy, and anything from dim to burnt out."""
    light = cv2.resize(np.float32(rng.lognormal(0, 0.2, (3, 3))), picture.shape[::-1])
    lit = cv2.pow(picture / np.float32(picture.mean() + 1), rng.uniform(0.6, 1.4)) * light
    lit = cv2.GaussianBlur(lit, (5, 5), rng.uniform(0.3, 1.2))
    lit = lit * np.float32(np.exp(rng.uniform(np.log(25), np.log(230)))) + rng.uniform(0, 20)
    lit += rng.standard_normal(lit.shape, np.float32) * rng.uniform(0.3, 2.5)
    return np.clip(lit, 0, 255).astype(np.uint8)


def unlit_face(portraits: Portraits, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A face as the outer ring shows it, and its two eye centres."""
    face = portraits.pick_plain(rng, turned=0.15)
    if rng.random() < 0.75:
        lids.light_with_infrared(face, rng, bright=0)
    portraits.obstruct(face, rng, spectacles=0.15, covered=0)
    if rng.random() < 0.1:
        coverings.wear_cap(face, portraits.props, rng, highest=0.4)
    if rng.random() < 0.1:
        coverings.cover_mouth(face, portraits.props, rng, lowest=0.4)
    return expose(face.image.clip(0), rng), face.eyes


def decoys(picture: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 2) places, most of them dark spots: nostrils, brows, corners of the mouth."""
    grey = np.float32(picture)
    spots = cv2.blur(grey, (21, 21)) / (cv2.blur(grey, (5, 5)) + 8)
    tries = rng.integers(0, picture.shape[::-1], (count, 12, 2))
    darkest = spots[tries[..., 1], tries[..., 0]].argmax(axis=1)
    darkest[::4] = 0
    return np.float64(tries[np.arange(count), darkest])


def add_eye(
    samples: Samples,
    picture: np.ndarray,
    centre: np.ndarray,
    scale: float,
    roll: float,
    rng: np.random.Generator,
) -> None:
    x, y = centre + rng.normal(0, 0.025 * scale, 2)
    patch = eye_patch(picture, x, y, scale * rng.lognormal(0, 0.15), roll + rng.normal(0, 0.2))
    samples.eyes.append(patch)


def add_decoys(
    samples: Samples, picture: np.ndarray, eyes: np.ndarray, count: int, rng: np.random.Generator
) -> None:
    places = decoys(picture, count, rng)
    for eye in eyes:
        places = places[np.linalg.norm(places - eye, axis=1) > 0.2 * SIZE]
    for x, y in places:
        scale = SIZE * rng.lognormal(-0.2, 0.55)
        samples.not_eyes.append(eye_patch(picture, x, y, scale, 0.0))
    ends = np.vstack([places, *[eyes] * 3])
    for one, other in zip(places, rng.permutation(ends), strict=False):
        left, right = (one, other) if one[0] < other[0] else (other, one)
        dx, dy = right - left
        if 12 < dx < 2.5 * SIZE and abs(dy) < 1.3 * dx:
            samples.not_faces.append(face_patch(picture, *left, dx, dy))


def collect(recipe: Recipe, rng: np.random.Generator) -> Samples:
    samples, portraits = Samples(), load_portraits(recipe)
    for picture, eyes in (unlit_face(portraits, rng) for _ in range(FACES)):
        dx, dy = eyes[1] - eyes[0]
        for eye in eyes:
            add_eye(samples, picture, eye, SIZE, np.arctan2(dy, dx), rng)
        for _ in range(2):
            left, right = eyes + rng.normal(0, 0.025 * SIZE, (2, 2))
            samples.faces.append(face_patch(picture, *left, *(right - left)))
        # An eye at a very wrong scale is no eye: that is how a lone eye's scale is found.
        wrong_scale = SIZE * rng.choice([0.33, 2.8]) * rng.lognormal(0, 0.15)
        samples.not_eyes.append(eye_patch(picture, *eyes[rng.integers(2)], wrong_scale, 0.0))
        add_decoys(samples, picture, eyes, 12, rng)

    for path in recipe.files("mrl"):
        mrl = np.load(path)
        usable = np.isfinite(mrl["pupil"][:, 0]) & (mrl["open"] == 1)
        usable &= ~np.isin(mrl["subject"], MRL_HELD_OUT)
        for crop, pupil in zip(mrl["image"][usable], mrl["pupil"][usable], strict=True):
            for _ in range(2):
                add_eye(samples, expose(np.float32(crop), rng), pupil, MRL_EYE_DISTANCE, 0.0, rng)

    for background in portraits.props.backgrounds:
        scene = expose(np.float32(background), rng)
        for top in range(0, scene.shape[0] - 127, 128):
            add_decoys(samples, scene[top : top + 128].copy(), np.empty((0, 2)), 100, rng)
    return samples
