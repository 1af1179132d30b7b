"""Fit the infrared tracker's PPCA models of eyes and faces."""

import cmath
from collections import defaultdict

import cv2
import numpy as np

from edge.infrared.appearance import EYE_SHAPE, FACE_SHAPE, log_odds, sample_eye, sample_face
from tools.data import MRL_EYE_DISTANCE, load_mrl
from tools.train.recipe import Recipe, Stage
from tools.train.samples import coverings, lids
from tools.train.samples.faces import SIZE, as_complex
from tools.train.samples.portraits import Portraits, load_portraits

SEED, FACES = 2000, 4000
COMPONENTS = {"eye": 40, "face": 24}
DEGREES_OF_FREEDOM = 10
"""Of the Student's t that stands in for the Gaussian."""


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
    return expose(face.image.clip(0), rng), as_complex(face.eyes)


def decoys(picture: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Places, most of them dark spots: nostrils, brows, corners of the mouth."""
    grey = np.float32(picture)
    spots = cv2.blur(grey, (21, 21)) / (cv2.blur(grey, (5, 5)) + 8)
    tries = rng.integers(0, picture.shape[::-1], (count, 12, 2))
    darkest = spots[tries[..., 1], tries[..., 0]].argmax(axis=1)
    darkest[::4] = 0
    return as_complex(tries[np.arange(count), darkest])


class Patches:
    """Eyes, faces and everything else, cut as the infrared tracker would cut them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.of = rng, defaultdict(list)

    def cut(self, kind: str, picture: np.ndarray, place: complex, axis: complex) -> None:
        sample, shape = (sample_eye, EYE_SHAPE) if "eye" in kind else (sample_face, FACE_SHAPE)
        sample(picture, complex(place), complex(axis), patch := np.empty(shape, "f4"))
        self.of[kind] += [patch.ravel(), patch[:, ::-1].ravel()]

    def add_eye(self, picture: np.ndarray, centre: complex, axis: complex) -> None:
        stray = complex(*self.rng.normal(0, 0.025, 2)) * axis
        turn = cmath.exp(complex(*self.rng.normal(0, [0.15, 0.2])))
        self.cut("eye", picture, centre + stray, axis * turn)

    def add_decoys(self, picture: np.ndarray, eyes: np.ndarray, count: int) -> None:
        places = decoys(picture, count, self.rng)
        places = places[(abs(places[:, None] - eyes) > 0.2 * SIZE).all(axis=1)]
        for place, other in zip(
            places, self.rng.permutation([*places, *eyes, *eyes, *eyes]), strict=False
        ):
            self.cut("no eye", picture, place, SIZE * self.rng.lognormal(-0.2, 0.55))
            left, right = np.sort_complex([place, other])
            axis = right - left
            if 12 < axis.real < 2.5 * SIZE and abs(axis.imag) < 1.3 * axis.real:
                self.cut("no face", picture, left, axis)

    def add_face(self, picture: np.ndarray, eyes: np.ndarray) -> None:
        for eye in eyes:
            self.add_eye(picture, eye, cmath.rect(SIZE, np.angle(eyes[1] - eyes[0])))
            left, right = eyes + as_complex(self.rng.normal(0, 0.025 * SIZE, (2, 2)))
            self.cut("face", picture, left, right - left)
        # An eye at a very wrong scale is no eye: that is how a lone eye's scale is found.
        wrong_scale = SIZE * self.rng.choice([0.33, 2.8]) * self.rng.lognormal(0, 0.15)
        self.cut("no eye", picture, self.rng.choice(eyes), wrong_scale)
        self.add_decoys(picture, eyes, 12)


def collect(recipe: Recipe, rng: np.random.Generator) -> dict[str, list[np.ndarray]]:
    patches, portraits = Patches(rng), load_portraits(recipe)
    for _ in range(FACES):
        patches.add_face(*unlit_face(portraits, rng))
    if "mrl" in recipe.sets:
        mrl = load_mrl(held_out=False)
        for index in [*np.flatnonzero(np.isfinite(mrl["pupil"][:, 0]) & (mrl["open"] == 1))] * 2:
            crop = expose(np.float32(mrl["image"][index]), rng)
            patches.add_eye(crop, complex(*mrl["pupil"][index]), MRL_EYE_DISTANCE)
    for background in portraits.props.backgrounds:
        scene = expose(np.float32(background), rng)
        for top in range(0, len(scene) - 127, 128):
            patches.add_decoys(scene[top : top + 128].copy(), np.empty(0), 100)
    return patches.of


def fit_density(patches: np.ndarray, components: int) -> np.ndarray:
    """Tipping and Bishop's maximum-likelihood fit, in the layout that `log_density` reads."""
    variances, axes = np.linalg.eigh(np.cov(patches, rowvar=False))
    kept, noise = variances[-components:], variances[:-components].mean()
    constants = np.zeros(len(variances))
    constants[0] = -(np.log(kept).sum() + (len(variances) - components) * np.log(noise)) / 2
    constants[1] = (DEGREES_OF_FREEDOM + len(variances)) / 2
    constants[2] = 1 / (DEGREES_OF_FREEDOM * noise)
    scaled_axes = (axes[:, -components:] * np.sqrt(1 - noise / kept)).T
    return np.vstack([patches.mean(axis=0), scaled_axes, constants])


def calibrate(model: np.ndarray, things: np.ndarray, others: np.ndarray) -> None:
    """Make the log odds honest for even priors: raw densities are far too sure."""
    raw = np.array([log_odds(model, patch) for patch in (*things, *others)])
    is_thing = np.arange(len(raw)) < len(things)
    weights = np.where(is_thing, 1 / len(things), 1 / len(others))
    inputs, line = np.column_stack([raw, np.ones_like(raw)]), np.zeros(2)
    for _ in range(15):
        chance = (1 + np.tanh(inputs @ line / 2)) / 2
        curvature = inputs.T @ (inputs * (weights * chance * (1 - chance))[:, None])
        line += np.linalg.solve(curvature, inputs.T @ (weights * (is_thing - chance)))
    model[:, -1, :2] *= line[0]
    model[0, -1, 0] += line[1]


def fit(stage: Stage) -> None:
    patches, models = collect(stage.recipe, np.random.default_rng(SEED)), {}
    for kind, components in COMPONENTS.items():
        both = np.array(patches[kind]), np.array(patches[f"no {kind}"])
        models[kind] = np.array([fit_density(some, components) for some in both], "f4", order="C")
        calibrate(models[kind], *both)
    np.savez_compressed(stage.recipe.out / "ppca.npz", **models)
