"""Synthesises what comes between camera and eye: spectacles, hands, hair, masks and caps."""

import cv2
import numpy as np

from tools import mesh
from tools.train.samples.faces import CANVAS, SIZE, Face, Props, choose, random_scenery, similarity

X = np.arange(CANVAS, dtype=np.float32)[None, :]
Y = np.arange(CANVAS, dtype=np.float32)[:, None]
Covering = tuple[np.ndarray, np.ndarray | float]
"""Opacity and grey level, over the whole canvas."""


def _blank() -> np.ndarray:
    return np.zeros((CANVAS, CANVAS), np.float32)


def _soften(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def _mottle(random: np.random.Generator, columns: int, rows: int) -> np.ndarray:
    return cv2.resize(random.standard_normal((rows, columns), np.float32), (CANVAS, CANVAS))


def _outline(centre: np.ndarray, half: np.ndarray, squareness: float, tilt: float) -> np.ndarray:
    """A shape between an ellipse (1) and a rectangle (0), in sixteenths of a pixel."""
    turns = np.linspace(0, 2 * np.pi, 28, endpoint=False) + 0.01
    unit = np.column_stack([np.cos(turns), np.sin(turns)])
    shape = np.sign(unit) * np.abs(unit) ** squareness * half
    rotation = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    return ((shape @ rotation + centre) * 16).astype(np.int32)


def _filled(outlines: list[np.ndarray], sigma: float) -> np.ndarray:
    mask = _blank()
    for outline in outlines:
        cv2.fillConvexPoly(mask, outline, 1.0, shift=4)
    return _soften(mask, sigma)


def _apply(face: Face, opacity: np.ndarray, level: np.ndarray | float) -> None:
    face.image += opacity * (level - face.image)
    for side, (x, y) in enumerate(face.eyes):
        hidden = cv2.getRectSubPix(opacity, (17, 7), (float(x), float(y))).mean()
        face.hidden[side] = max(face.hidden[side], hidden)
    x, y = face.points[mesh.LOWER_LIP, :2].tolist()
    face.mouth_hidden = max(face.mouth_hidden, cv2.getRectSubPix(opacity, (31, 17), (x, y)).mean())


def _mirror_window(face: Face, glass: np.ndarray, random: np.random.Generator) -> None:
    """Windows and lamps seen in both lenses, with the eye still showing through."""
    shapes = []
    for _ in range(random.integers(1, 5)):
        spot, half = random.normal(0, 0.14 * SIZE, 2), np.exp(random.uniform(-0.3, [2.4, 1.6]))
        tilt = random.normal(0, 0.3)
        shapes += [
            _outline(e + spot + random.normal(0, 2.5, 2), half, 0.3, tilt) for e in face.eyes
        ]
    face.image += glass * _filled(shapes, 0.8) * face.skin() * random.uniform(0.1, 0.7)


def wear_spectacles(face: Face, random: np.random.Generator, opaque: bool = False) -> None:
    narrowing = (face.eyes[1, 0] - face.eyes[0, 0]) / SIZE
    half = SIZE * np.array([random.uniform(0.35, 0.45) * narrowing, random.uniform(0.2, 0.37)])
    offset = SIZE * np.array([face.angles[0] / 300, 0.04 - face.angles[1] / 300])
    offset[1] += random.normal(0, 0.06 * SIZE)
    squareness = random.uniform(0.35, 1)
    lenses = [_outline(eye + offset, half, squareness, 0) for eye in face.eyes]
    glass = _filled(lenses, 0.6)
    reflection = np.maximum(_mottle(random, *random.integers(4, 30, 2)), 0) * face.skin()
    if opaque:
        dark = face.skin() * random.uniform(0.02, 0.45) + reflection * random.uniform(0, 0.3)
        _apply(face, glass, dark)
        face.sunglasses = 1.0
        if random.random() < 0.6:
            _mirror_window(face, glass, random)
    else:
        tint = random.uniform(0.4, 0.78) if random.random() < 0.2 else random.uniform(0, 0.6) ** 2
        reflection *= 1 - tint
        face.image += glass * (reflection * random.uniform(0, 0.6) ** 2 - tint * face.image)
        if random.random() < 0.45:
            _mirror_window(face, glass * (1 - tint), random)
    frame = np.zeros((CANVAS, CANVAS), np.uint8)
    thickness = int(random.choice([1, 1, 1, 2, 3, 4, 5]))
    bridge = (face.eyes + offset + [[half[0], -3], [-half[0], -3]]) * 16
    cv2.polylines(frame, [*lenses, bridge.astype(np.int32)], True, 255, thickness, cv2.LINE_AA, 4)
    level = face.skin() * (random.uniform(0, 0.4) if random.random() < 0.8 else 1.5)
    face.image += _soften(frame * np.float32(random.uniform(0.4, 1) / 255), 0.6) * (
        level - face.image
    )
    if random.random() < 0.35:
        spot, radius = random.normal(0, 0.17 * SIZE, 2), random.uniform(1, 5, 2)
        spots = [_outline(eye + spot + random.normal(0, 2, 2), radius, 1, 0) for eye in face.eyes]
        _apply(face, _filled(spots, random.uniform(0.5, 1.5)), 270.0)


def _hand(face: Face, props: Props, centre: np.ndarray, random: np.random.Generator) -> Covering:
    """The dark line between two fingers is the hard part: it is no lid."""
    hand = choose(props.hands, random)
    row, column = choose(np.argwhere(hand[::4, ::4, 1] > 0.9), random) * 4
    angle = random.normal(0, 0.35) if random.random() < 0.6 else random.uniform(0, np.pi)
    factor = random.uniform(0.9, 1.9) * np.exp(1j * (angle + np.pi * random.integers(2)))
    matrix = similarity(factor, complex(column, row), complex(*centre))
    level, opacity = cv2.split(cv2.warpAffine(hand, matrix, (CANVAS, CANVAS)))
    face.image *= 1 - random.uniform(0, 0.5) * cv2.blur(opacity, (13, 13))
    return opacity, level ** random.uniform(0.8, 2.2) * face.skin() * random.uniform(0.6, 1.4)


def _hair(face: Face, centre: np.ndarray, random: np.random.Generator) -> Covering:
    strands = _mottle(random, random.integers(50, 160), random.integers(3, 9))
    turn = cv2.getRotationMatrix2D((112, 92), random.normal(0, 30), 1)
    strands = cv2.warpAffine(strands, turn, (CANVAS, CANVAS), borderMode=cv2.BORDER_REFLECT)
    fringe = float(centre[1] + SIZE * random.uniform(-0.25, 0.6)) + 4 * strands - Y
    sideways = float(SIZE * random.uniform(0.35, 1.4)) + 4 * strands - abs(X - float(centre[0]))
    level = face.skin() * random.uniform(0.08, 1.0) * (1 + strands * random.uniform(0.05, 0.35))
    return np.clip(np.minimum(fringe, sideways) / 3, 0, 1), level


def _strands(face: Face, centre: np.ndarray, random: np.random.Generator) -> Covering:
    """A loose lock. The eye shows between a few strands, and is lost behind many."""
    hair, count = np.zeros((CANVAS, CANVAS), np.uint8), int(12 * 18 ** random.random())
    width, lean, curl = SIZE * random.uniform(0.1, 0.3), *random.normal(0, [0.3, 0.1])
    down = np.linspace(-1, random.uniform(0.15, 0.8, count), 6, axis=1)
    across = (lean + random.normal(0, random.uniform(0.02, 0.25), (count, 1))) * down
    across += (curl + random.normal(0, 0.06, (count, 1))) * down**2
    lines = SIZE * np.dstack([across, down]) + centre
    lines[..., 0] += width * random.uniform(-1.3, 1.3, (count, 1))
    cv2.polylines(
        hair, list((lines * 16).astype(np.int32, order="C")), False, 255, 1, cv2.LINE_AA, 4
    )
    level = face.skin() * random.uniform(0.05, 0.5) * (1 + 0.3 * _mottle(random, 150, 6))
    return _soften(hair * np.float32(random.uniform(0.8, 1) / 255), 0.5), level


def _patch_filling(face: Face, props: Props, random: np.random.Generator) -> np.ndarray | float:
    kind = random.random()
    if kind < 0.35:
        shift = SIZE * np.array(
            [random.normal(0, 0.2), random.uniform(0.4, 0.75) * random.choice([-1, 1])]
        )
        zoom = random.choice([1, 1, 2, 4])
        matrix = cv2.getRotationMatrix2D((112, 92), random.normal(0, 8), zoom)
        matrix[:, 2] -= (shift + random.normal(0, 3, 2)) * zoom
        return cv2.warpAffine(face.image, matrix, (CANVAS, CANVAS), None, 1, cv2.BORDER_REFLECT)
    if kind < 0.45:
        return random_scenery(props.backgrounds, CANVAS, random)
    if kind < 0.55:
        spread = (int(random.integers(20, 40)),) * 2
        return cv2.blur(cv2.blur(face.image, spread), (9, 9))
    level = random.choice([face.skin() * random.uniform(0.6, 1.2), random.uniform(-30, 300)])
    grain = _mottle(random, *random.integers(4, 150, 2)) * random.choice([0, 0, 2, 6, 20])
    return np.clip(grain + float(level), 0, 270)


def cover(face: Face, props: Props, random: np.random.Generator) -> None:
    """Put something over or beside the eyes, and note how much of each it hides."""
    kind = random.random()
    stray = random.normal(0, SIZE * random.choice([0.03, 0.05, 0.35]), 2)
    centre = face.eyes[random.integers(2)] + stray
    if kind < 0.24:
        _apply(face, *_hand(face, props, centre, random))
    elif kind < 0.37:
        _apply(face, *_strands(face, centre, random))
    elif kind < 0.42:
        _apply(face, *_hair(face, centre, random))
    elif kind < 0.55:
        wear_spectacles(face, random, opaque=True)
    else:
        half = SIZE * np.array([random.uniform(0.2, 0.5), 0.1 + 0.4 * random.random() ** 1.5])
        centres = face.eyes + stray
        if (extent := random.random()) < 0.3:
            centres, half[0] = centres.mean(axis=0, keepdims=True), half[0] + 0.55 * SIZE
        elif extent < 0.7:
            centres = centre[None]
        squareness, tilt = random.choice([0.05, 1, random.random()]), random.normal(0, 0.08)
        shapes = [_outline(middle, half, squareness, tilt) for middle in centres]
        if kind < 0.61:
            _apply(face, _filled(shapes, random.uniform(1, 4)), random.uniform(240, 330))
        else:
            opacity = _filled(shapes, random.choice([0.3, 0.6, 1.5, 2.5]))
            _apply(face, opacity, _patch_filling(face, props, random))


def _cloth(face: Face, props: Props, random: np.random.Generator) -> np.ndarray:
    """Plain, printed, striped or checked."""
    kind = random.random()
    if kind < 0.4:
        return face.skin() * random.uniform(0.05, 1.8) * (1 + 0.08 * _mottle(random, 6, 14))
    if kind < 0.6:
        return random_scenery(props.backgrounds, CANVAS, random)
    wave = np.exp(random.uniform(-2.2, -0.4) + 1j * np.pi / 4 * random.integers(4))
    stripes = np.sin(X * np.float32(wave.real) + Y * np.float32(wave.imag))
    if kind < 0.7:
        stripes *= np.sin(X * np.float32(wave.imag) - Y * np.float32(wave.real))
    return np.where(stripes > 0, *np.float32([random.uniform(120, 270), random.uniform(0, 60)]))


def cover_mouth(face: Face, props: Props, random: np.random.Generator, lowest: float = 0.8) -> None:
    """A mask, a beard, a hand or the wheel, from at most `lowest` eye distances under the eyes."""
    kind, mouth = random.random(), face.points[mesh.LOWER_LIP, :2]
    half = SIZE * random.uniform([0.7, 0.5], [1.4, 0.9])
    top = face.eyes[:, 1].max() + SIZE * random.uniform(0.2, lowest)
    centre = np.array([(112 + mouth[0]) / 2 + random.normal(0, 6), top + half[1]])
    shape = _outline(centre, half, random.uniform(0.1, 1), random.normal(0, 0.1))
    if kind < 0.15:
        beard = np.clip(_filled([shape], 4) * (0.8 + 0.15 * _mottle(random, 90, 90)), 0, 1)
        face.image *= 1 - beard * random.uniform(0.4, 0.8)
    elif kind < 0.45:
        _apply(face, *_hand(face, props, mouth + random.normal(8, 8, 2), random))
    else:
        _apply(face, _filled([shape], 1), _cloth(face, props, random))


def wear_cap(face: Face, props: Props, random: np.random.Generator, highest: float = 0.55) -> None:
    half = SIZE * random.uniform([1.1, 0.6], [1.7, 0.9])
    brim = face.eyes[:, 1].min() - SIZE * random.uniform(0.12, highest)
    shape = _outline(np.array([112, brim - half[1]]), half, random.uniform(0.2, 0.8), 0)
    shade = np.clip((brim + SIZE * random.uniform(0, 0.7) - Y) / random.uniform(2, 20), 0, 1)
    face.image *= 1 - random.uniform(0, 0.7) * shade
    _apply(face, _filled([shape], 1), _cloth(face, props, random))
