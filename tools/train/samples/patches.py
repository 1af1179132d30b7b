"""Patches of eyes, faces and everything else, as the infrared tracker would cut them."""

import cmath
from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.infrared.appearance import EYE_SHAPE, FACE_SHAPE, sample_eye, sample_face
from tools.data import MRL_HELD_OUT, is_held_out, read_grey
from tools.mesh import IRISES, LOWER_LIDS, UPPER_LIDS
from tools.train.recipe import Recipe

MRL_EYE_DISTANCE = 66
"""About how far away the other eye would be, in the pixels of a 48 x 48 crop."""
WORKING_EYE_DISTANCE = 64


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


def disc(shape: tuple[int, ...], centre: np.ndarray, radius: float) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    x, y = (round(16 * value) for value in centre)
    cv2.circle(mask, (x, y), round(16 * radius), 255, -1, cv2.LINE_AA, 4)
    return mask * np.float32(1 / 255)


def paint_infrared_eyes(face: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> None:
    """Near infrared shows a grey iris, a dull white of the eye and a black pupil."""
    scale = float(np.linalg.norm(points[IRISES[1]] - points[IRISES[0]]))
    iris_grey, white_grey = rng.uniform(0.3, 0.8), rng.uniform(0.55, 1.0)
    pupil_radius, strength = rng.uniform(0.018, 0.06) * scale, rng.uniform(0.4, 1.0)
    glint = rng.normal(0, 0.025 * scale, 2)
    for side, centre in enumerate(points[IRISES]):
        corner = np.maximum(centre - 0.35 * scale, 0).astype(int)
        view = face[corner[1] :, corner[0] :][: int(0.7 * scale), : int(0.7 * scale)]
        opening = np.zeros(view.shape, np.uint8)
        outline = points[UPPER_LIDS[side] + LOWER_LIDS[side][::-1]] - corner
        cv2.fillPoly(opening, [np.int32(16 * outline)], 255, cv2.LINE_AA, 4)
        inside = cv2.blur(opening, (3, 3)) * np.float32(1 / 255)
        skin, middle = float(np.percentile(view, 65)), centre - corner
        iris = disc(view.shape, middle, 0.092 * scale)
        painted = skin * (white_grey + (min(iris_grey, 0.9 * white_grey) - white_grey) * iris)
        view += (painted - view) * inside * strength
        view *= 1 - rng.uniform(0.5, 0.9) * disc(view.shape, middle, pupil_radius) * inside
        view += rng.uniform(0, 1) * skin * disc(view.shape, middle + glint, 0.008 * scale) * inside
        if rng.random() < 0.15:
            glare = middle + rng.normal(0, 0.15 * scale, 2)
            view += 255 * disc(view.shape, glare, rng.uniform(0.01, 0.05) * scale)


def paint_spectacles(face: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> None:
    """Few of the people photographed wear heavy frames."""
    scale = WORKING_EYE_DISTANCE
    middles = np.int32(eyes + scale * (rng.normal(0, 0.05, 2) + np.array([0, 0.05])))
    axes = np.int32(scale * rng.uniform((0.36, 0.22), (0.45, 0.38)))
    grey, thickness = float(face.mean()) * rng.uniform(0.1, 1.1), int(rng.integers(1, 6))
    for middle in middles:
        cv2.ellipse(face, middle, axes, 0, 0, 360, grey, thickness)
    reach = np.array([axes[0], 0])
    cv2.line(face, middles[0] + reach, middles[1] - reach, grey, thickness)


def paint_cloth(face: np.ndarray, eyes: np.ndarray, side: int, rng: np.random.Generator) -> None:
    """A cap above the eyes (-1) or a mask below them (+1), plain or patterned."""
    blots = cv2.resize(rng.standard_normal((rng.integers(2, 24),) * 2, np.float32), face.shape)
    cloth = face.mean() * np.exp(rng.uniform(-1.2, 0.7) + rng.uniform(0, 1.2) * np.tanh(3 * blots))
    rows, columns = np.indices(face.shape) - eyes.mean(axis=0)[::-1, None, None]
    beyond = side * rows + rng.normal(0, 0.05) * columns
    np.copyto(face, cloth, where=beyond > rng.uniform(0.15, 0.4) * WORKING_EYE_DISTANCE)


def turn_away(
    face: np.ndarray, eyes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Few people are photographed far from frontal: narrow the face, and end it at the far eye."""
    middle, side = eyes.mean(axis=0), rng.integers(2)
    stretch, slant = rng.uniform(1.1, 1.6), rng.normal(0, 0.2)
    move = np.array([[1, slant, -slant * middle[1]], [0, stretch, (1 - stretch) * middle[1]]])
    face = cv2.warpAffine(face, move, face.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    eyes = eyes @ move[:, :2].T + move[:, 2]
    beyond = (np.arange(face.shape[1]) - eyes[side, 0]) * (2 * side - 1)
    face[:, beyond > rng.uniform(0.12, 0.4) * WORKING_EYE_DISTANCE] = face.mean() * rng.uniform(
        0, 1.5
    )
    return face, eyes


def expose(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Any camera and lamp: uneven, soft, noisy, and anything from dim to burnt out."""
    light = cv2.resize(np.float32(rng.lognormal(0, 0.2, (3, 3))), picture.shape[::-1])
    lit = cv2.pow(picture / np.float32(picture.mean() + 1), rng.uniform(0.6, 1.4)) * light
    lit = cv2.GaussianBlur(lit, (5, 5), rng.uniform(0.3, 1.2))
    lit = lit * np.float32(np.exp(rng.uniform(np.log(25), np.log(230)))) + rng.uniform(0, 20)
    lit += rng.standard_normal(lit.shape, np.float32) * rng.uniform(0.3, 2.5)
    return np.clip(lit, 0, 255).astype(np.uint8)


def portrait(
    grey: np.ndarray, found: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The face with an infrared look, and its two eye centres."""
    left, right = found[IRISES, :2]
    zoom, side = (
        WORKING_EYE_DISTANCE / np.linalg.norm(right - left),
        int(3.4 * WORKING_EYE_DISTANCE),
    )
    offset = np.array([0.5, 0.4]) * side - zoom * (left + right) / 2
    grey = cv2.GaussianBlur(grey, (0, 0), 0.4 / zoom) if zoom < 1 else grey
    move = np.column_stack([zoom * np.eye(2), offset])
    face = np.float32(cv2.warpAffine(grey, move, (side, side), borderMode=cv2.BORDER_REPLICATE))
    points = zoom * found[:, :2] + offset
    eyes = points[IRISES]
    if rng.random() < 0.75:
        paint_infrared_eyes(face, points, rng)
    if rng.random() < 0.15:
        paint_spectacles(face, eyes, rng)
    for side_covered in (-1, 1):
        if rng.random() < 0.1:
            paint_cloth(face, eyes, side_covered, rng)
    if rng.random() < 0.15:
        face, eyes = turn_away(face, eyes, rng)
    return expose(face, rng), eyes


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
        places = places[np.linalg.norm(places - eye, axis=1) > 0.2 * WORKING_EYE_DISTANCE]
    for x, y in places:
        scale = WORKING_EYE_DISTANCE * rng.lognormal(-0.2, 0.55)
        samples.not_eyes.append(eye_patch(picture, x, y, scale, 0.0))
    ends = np.vstack([places, *[eyes] * 3])
    for one, other in zip(places, rng.permutation(ends), strict=False):
        left, right = (one, other) if one[0] < other[0] else (other, one)
        dx, dy = right - left
        if 12 < dx < 2.5 * WORKING_EYE_DISTANCE and abs(dy) < 1.3 * dx:
            samples.not_faces.append(face_patch(picture, *left, dx, dy))


def collect(recipe: Recipe, held_out: bool, rng: np.random.Generator) -> Samples:
    """Samples from the people and scenes kept for training, or from those held out."""
    samples = Samples()
    for picture, eyes in (portrait(*face, rng) for face in recipe.plain_faces(held_out)):
        dx, dy = eyes[1] - eyes[0]
        for eye in eyes:
            add_eye(samples, picture, eye, WORKING_EYE_DISTANCE, np.arctan2(dy, dx), rng)
        for _ in range(2):
            left, right = eyes + rng.normal(0, 0.025 * WORKING_EYE_DISTANCE, (2, 2))
            samples.faces.append(face_patch(picture, *left, *(right - left)))
        # An eye at a very wrong scale is no eye: that is how a lone eye's scale is found.
        wrong_scale = WORKING_EYE_DISTANCE * rng.choice([0.33, 2.8]) * rng.lognormal(0, 0.15)
        samples.not_eyes.append(eye_patch(picture, *eyes[rng.integers(2)], wrong_scale, 0.0))
        add_decoys(samples, picture, eyes, 12, rng)

    for path in recipe.files("mrl"):
        mrl = np.load(path)
        usable = np.isfinite(mrl["pupil"][:, 0]) & (mrl["open"] == 1)
        usable &= np.isin(mrl["subject"], MRL_HELD_OUT) == held_out
        for crop, pupil in zip(mrl["image"][usable], mrl["pupil"][usable], strict=True):
            for _ in range(2):
                add_eye(samples, expose(np.float32(crop), rng), pupil, MRL_EYE_DISTANCE, 0.0, rng)

    for path in recipe.files("backgrounds"):
        if is_held_out("backgrounds", path.name) == held_out:
            scene = expose(np.float32(read_grey(path)), rng)
            for top in range(0, scene.shape[0] - 127, 128):
                strip = np.ascontiguousarray(scene[top : top + 128])
                add_decoys(samples, strip, np.empty((0, 2)), 100, rng)
    return samples
