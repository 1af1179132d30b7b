"""The pools of labelled eyes that the eye-state network learns from."""

import cv2
import numpy as np

from edge.frames import Light
from edge.sim import Person, Script, render
from tools.data import MRL_EYE_DISTANCE, load_mrl
from tools.train import fitting
from tools.train.recipe import Recipe
from tools.train.samples import coverings, lids
from tools.train.samples.faces import SIZE, Face, Props, choose, similarity
from tools.train.samples.portraits import (
    Portraits,
    as_pixels,
    compressed,
    hidden_target,
    load_portraits,
)
from tools.train.samples.scenery import face_free

EYES = {"cew": 17, "shut": 5, "cars_shut": 2, "video_shut": 3.5}
EYES |= {"low_lids": 8, "narrow": 9, "video_low": 4, "video_down": 1, "gaze": 5}
EYES |= {"lfw": 11, "london": 3, "fairface": 18, "turned": 6, "open_mouth": 3, "video_steady": 4}
EYES |= {"sunglasses": 6, "yale": 3, "cars": 1}
NARROW_OR_SHUT = {"lfw": 2, "london": 1, "narrow": 2, "low_lids": 1, "video_low": 1}
NARROW_OR_SHUT |= {"cew": 4, "shut": 2, "cars_shut": 0.5, "video_shut": 1, "turned": 1.5}
CUTOUT = 64
UNKNOWN = np.nan
NO_GAZE = (UNKNOWN, UNKNOWN)
NO_EYE = np.array([UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 1, UNKNOWN, 0, *NO_GAZE, 0])
"""The eye from the cut-out's middle, across and down; gap; shut; hidden; looking down; own blur;
the gaze's yaw and pitch; hidden by glare."""
GLARED = np.append(NO_EYE[:-1], 1)
BROWS_NOSTRILS_LIPS = [105, 334, 66, 296, 52, 282, 105, 334, 2, 98, 327, 13, 14, 61, 291, 17]
MRL_EYE = 24 + 25.5j
"""Where the eye usually is in one of MRL's crops."""
FEATHER = cv2.blur(np.pad(np.ones((42, 42), np.float32), 3), (7, 7))
SOFTEST_PHOTOGRAPH = 0.027


def _cutout(pixels: np.ndarray, point: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole pixels round a point, and where it lies from their middle, in eye distances.

    The right side is mirrored, so that the network need learn only left eyes.
    """
    middle, across = np.floor(point) + 0.5, -1 if side else 1
    picture = cv2.getRectSubPix(pixels, (CUTOUT, CUTOUT), middle.tolist())
    return picture[:, ::across], (point - middle) * (across, 1) / SIZE


def _sharpness(band: np.ndarray) -> float:
    fine, coarse = (np.diff(cv2.GaussianBlur(band, (0, 0), s), 2, axis=0)[6:-6] for s in (1, 2.5))
    return float(np.log(fine.std() / (coarse.std() + 1e-3) + 1e-3))


class BlurGauge:
    """How soft a photograph already is, by comparison with sharp ones blurred by known amounts."""

    SIGMAS = np.arange(5, 0, -0.5)
    BAND = np.s_[72:112, 68:156]

    def __init__(self, portraits: Portraits, random: np.random.Generator) -> None:
        sharp = [portraits.pick(random, {"london": 1}, 0).image[self.BAND] for _ in range(60)]
        self._scale = [
            np.median([_sharpness(cv2.GaussianBlur(band, (0, 0), sigma)) for band in sharp])
            for sigma in self.SIGMAS
        ]

    def blur(self, face: Face) -> float:
        return float(np.interp(_sharpness(face.image[self.BAND]), self._scale, self.SIGMAS)) / SIZE


def _is_trusted(face: Face) -> bool:
    """Whether the mesh is on the eyes. Where an iris is labelled, it must be dark there."""
    eye = face.eyes[int(face.angles[0] < 0)]
    return (
        face.sunglasses == 1
        or face.source in ("video", "gaze")  # Irises are pale in infrared, and low ones hidden.
        or face.shut == 1
        or face.level_at(*eye) < 0.88 * face.level_at(*eye, side=25)
    )


def face_samples(
    face: Face, blur: float, placed: bool, random: np.random.Generator
) -> fitting.Samples:
    pixels = as_pixels(face.image * min(2.5, 130 / face.skin()))
    if random.random() < 0.15:
        zoom = random.uniform(0.8, 1.3)
        small = compressed(cv2.resize(pixels, None, fx=zoom, fy=zoom), random)
        pixels = cv2.resize(small, pixels.shape)
    for side, (gap, hidden) in enumerate(zip(face.gaps, hidden_target(face.hidden), strict=True)):
        picture, offset = _cutout(pixels, face.eyes[side], side)
        if hidden == 1:
            yield picture, GLARED if face.level_at(*face.eyes[side], side=11) > 235 else NO_EYE
        elif hidden == 0 and not np.isnan(face.shut):
            offset = offset if placed else (UNKNOWN, UNKNOWN)
            gaze = face.gaze * (1 - 2 * side, 1)
            yield picture, np.array([*offset, gap, face.shut, 0, face.looking_down, blur, *gaze, 0])
    if random.random() < 0.2:  # Brows and lips are the things most like a shut eye.
        spot = face.points[choose(BROWS_NOSTRILS_LIPS, random), :2] + random.normal(0, 4, 2)
        if random.random() < 0.25:
            spot = random.uniform((40, 40), (184, 168))
        if np.abs(face.eyes - spot).max(axis=1).min() > 0.36 * SIZE:
            yield _cutout(pixels, spot.clip(32, 190), random.integers(2))[0], NO_EYE


class InfraredEyes:
    """MRL's crops: real shut eyes, but no lid gaps, and pupils for only some."""

    def __init__(self) -> None:
        mrl = load_mrl(held_out=False)
        self._images, self._pupils = mrl["image"], mrl["pupil"]
        # Or spectacles would come to mean open, as they mostly do in this set.
        kinds = 2 * mrl["glasses"].astype(int) + mrl["open"]
        self._kinds = [np.flatnonzero(kinds == kind) for kind in range(4)]

    def _draw(self, random: np.random.Generator, shut: bool) -> tuple[np.ndarray, np.ndarray]:
        """A crop with a mean of about 1, and its pupil."""
        index = choose(self._kinds[2 * (random.random() < 0.35) + (not shut)], random)
        image = self._images[index].astype(np.float32)
        image /= image.mean() + 10
        if random.random() < 0.3:  # Ordinary light gives darker lashes and shadows.
            image **= random.uniform(1, 2)
        return image, self._pupils[index]

    def sample(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        shut = random.random() < 0.45
        image, pupil = self._draw(random, shut)
        factor, middle = complex(SIZE / MRL_EYE_DISTANCE), (CUTOUT - 1) / 2 * (1 + 1j)
        matrix, border = similarity(factor, MRL_EYE, middle), cv2.BORDER_REPLICATE
        picture = as_pixels(cv2.warpAffine(100 * image, matrix, (CUTOUT,) * 2, borderMode=border))
        offset = (pupil - (MRL_EYE.real, MRL_EYE.imag)) / MRL_EYE_DISTANCE
        if random.random() < 0.5:  # The set does not say which eye it is.
            picture, offset = picture[:, ::-1], offset * (-1, 1)
        return picture, np.array(
            [*offset, 0 if shut else UNKNOWN, shut, 0, UNKNOWN, 0, *NO_GAZE, 0]
        )

    def graft(self, face: Face, random: np.random.Generator) -> None:
        """Give a face these real lids, so that they too can be put behind spectacles."""
        shut = random.random() < 0.5
        face.shut, face.gaps[:], face.looking_down = float(shut), 0 if shut else UNKNOWN, UNKNOWN
        face.gaze[:] = UNKNOWN
        for eye in face.eyes:
            image, _ = self._draw(random, shut)
            factor = complex(SIZE / MRL_EYE_DISTANCE * random.uniform(0.85, 1.15))
            matrix = similarity(factor, MRL_EYE, complex(*eye))
            opacity = cv2.warpAffine(FEATHER, matrix, face.image.shape)
            level = face.level_at(*eye, side=33) / image.mean()
            grafted = level * cv2.warpAffine(image, matrix, opacity.shape)
            face.image += opacity * (grafted - face.image)


def _muffle(face: Face, props: Props, random: np.random.Generator) -> None:
    """A cap, a mask or both, close to eyes that stay as readable as they were."""
    kind = random.random()
    if kind < 0.7:
        coverings.wear_cap(face, props, random, highest=0.33)
    if kind > 0.3:
        coverings.cover_mouth(face, props, random, lowest=0.36)


def simulated(random: np.random.Generator) -> fitting.Samples:
    """Both eyes of a simulated driver, whose gaze is known exactly."""
    person = Person(0.5, 0.5, SIZE, int(random.integers(100, 112)), random.uniform(0.07, 0.17))
    person.pupil_radius, person.pupil_return = random.uniform([0.02, 0], [0.06, 2])
    person.glasses, person.reflection_drop = random.random() < 0.25, random.uniform(0.15, 0.24)
    person.glint_offset = tuple(random.normal(0, 0.015, 2))
    person.turns(-1, 9, *random.normal(0, [14, 10]).clip(-32, 32))
    person.glances(-1, 9, *random.normal(0, [18, 13]).clip([-40, -30], [40, 25]))
    if shut := random.random() < 0.15:
        person.shuts_eyes(-1)
    script = Script(9, person).sunlight(-1, strength=choose([0, 0, 0.5, 1], random))
    light = choose([Light.BRIGHT, Light.DARK], random)
    pixels, truth = render(script, random.uniform(0, 7), light, (176, 128))
    seen = truth.people[0]
    for side, pupil in enumerate(seen.pupils):
        picture, offset = _cutout(pixels, np.array([pupil.real, pupil.imag]), side)
        gaze = NO_GAZE if shut else (seen.gaze.yaw * (1 - 2 * side), seen.gaze.pitch)
        offset = (UNKNOWN, UNKNOWN) if shut else offset
        yield picture, np.array([*offset, seen.gaps[0], shut, 0, UNKNOWN, 0, *gaze, 0])


def samples(recipe: Recipe, random: np.random.Generator) -> fitting.Samples:
    portraits = load_portraits(recipe)
    infrared = InfraredEyes() if "mrl" in recipe.sets else None
    gauge = BlurGauge(portraits, random)
    while True:
        grafted = infrared is not None and random.random() < 0.06
        face = portraits.pick(random, {"lfw": 1} if grafted else EYES, turned=0.22 * (not grafted))
        blur = gauge.blur(face)
        if face.source in ("video", "cars"):  # These are as soft as a cab's camera is.
            blur = min(blur, SOFTEST_PHOTOGRAPH)
        if blur > SOFTEST_PHOTOGRAPH or not _is_trusted(face):
            continue
        if infrared and grafted:
            infrared.graft(face, random)
        else:
            if random.random() < 0.2:
                lids.light_with_infrared(face, random)
            if random.random() < 0.25 and face.source != "gaze" and face.gaps.min() > 0.07:
                # Telling a slit from a shut lid is the hard part, so slits are drawn often.
                closure = choose([1, random.uniform(0.5, 0.8), random.uniform(0.1, 1)], random)
                lids.lower_lids(face, closure, random)
        portraits.obstruct(face, random, spectacles=0.6 if grafted else 0.3, covered=0.14)
        if random.random() < 0.12:
            _muffle(face, portraits.props, random)
        if random.random() < 0.1:
            portraits.light_harshly(face, random, fill=0.6)
        yield from face_samples(face, blur, not grafted, random)
        if infrared and random.random() < 0.4:
            yield infrared.sample(random)
        if random.random() < 0.05:
            yield from simulated(random)
        if random.random() < 0.05:
            yield as_pixels(face_free(portraits.props, CUTOUT, random)), NO_EYE


def hard_samples(recipe: Recipe, random: np.random.Generator) -> fitting.Samples:
    """A covering's edge or a lens, and narrow or shut eyes on turned heads or behind spectacles."""
    portraits = load_portraits(recipe)
    while True:
        kind = random.random()
        if kind < 0.4:
            worn = kind < 0.08
            face = portraits.pick(
                random, {"sunglasses": 1} if worn else {"lfw": 2, "fairface": 1, "london": 1}, 0.2
            )
            if not worn:
                if random.random() < 0.4:
                    coverings.wear_spectacles(face, random)
                coverings.cover(face, portraits.props, random)
            pixels = as_pixels(face.image)
            for side in [*np.flatnonzero(hidden_target(face.hidden) == 1)] * 2:
                astray = SIZE * random.uniform(-1, 1, 2) * (0.12, 0.3)
                yield _cutout(pixels, face.eyes[side] + astray, side)[0], NO_EYE
        else:
            face = portraits.pick(random, NARROW_OR_SHUT, 0.6, lifted=8)
            if not _is_trusted(face):
                continue
            if random.random() < 0.4:
                lids.light_with_infrared(face, random)
            if face.gaps.min() > 0.08:
                gap = random.uniform(0.035, 0.07) * (random.random() < 0.7)
                lids.lower_lids(face, 1 - gap / face.gaps.min(), random)
            portraits.obstruct(face, random, spectacles=0.4, covered=0)
            yield from face_samples(face, 0.01, True, random)
