"""Synthesises what the photos lack in the face: lowered lids, yawns and the look of infrared."""

import cv2
import numpy as np

from tools import mesh
from tools.train.samples.faces import CANVAS, SIZE, Face

SHUT_GAP = 0.018
HALF_WIDTH, HALF_HEIGHT = 22, 20
COLUMNS = np.arange(2 * HALF_WIDTH, dtype=np.float32)[None, :]
ROWS = np.arange(2 * HALF_HEIGHT, dtype=np.float32)[:, None]


def _ramp(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values + 0.5, 0), 1)


class EyeRegion:
    """A window on one eye, with each lid's height for every column."""

    def __init__(self, face: Face, side: int) -> None:
        self.corner = np.round(face.eyes[side]).astype(int) - (HALF_WIDTH, HALF_HEIGHT)
        left, top = self.corner
        self.pixels = face.image[top : top + 2 * HALF_HEIGHT, left : left + 2 * HALF_WIDTH]
        self.iris = face.eyes[side] - self.corner
        lids = [
            face.points[lid[side], :2] - self.corner for lid in (mesh.UPPER_LIDS, mesh.LOWER_LIDS)
        ]
        self.upper, lower = (np.interp(COLUMNS, *lid[np.argsort(lid[:, 0])].T) for lid in lids)
        self.lower = np.maximum(lower, self.upper)
        self.middle = (lids[0][0, 0] + lids[0][-1, 0]) / 2
        self.half_width = max(abs(lids[0][0, 0] - lids[0][-1, 0]) / 2, 3)

    def distance_from(self, x: float, y: float) -> np.ndarray:
        return np.hypot(COLUMNS - x, ROWS - y)


def light_with_infrared(face: Face, random: np.random.Generator, bright: float = 0.6) -> None:
    """Pale irises, a glint, and a pupil that has this chance of being `bright`."""
    skin = face.skin()
    iris_level, paleness = skin * random.uniform(0.3, 0.85), random.uniform(0.3, 0.9)
    pupil_level = skin * (random.uniform(0.5, 2.5) if random.random() < bright else 0.15)
    pupil_radius = SIZE * random.uniform(0.018, 0.062)
    glint, glint_radius = random.normal(0, 1.2, 2), random.uniform(0.3, 1.3)
    softness, sclera = random.uniform(0.8, 1.6), random.uniform(0, 0.6)
    for side in (0, 1):
        eye = EyeRegion(face, side)
        if not face.gaps[side] > 0.04:
            continue
        visible = _ramp(ROWS - eye.upper - 0.5) * _ramp(eye.lower - ROWS - 0.3)
        distance = eye.distance_from(*eye.iris)
        for cover, level in (
            (sclera * _ramp(distance - 0.1 * SIZE), skin * 0.75),
            (paleness * _ramp((0.085 * SIZE - distance) / 1.5), iris_level),
            (_ramp((pupil_radius - distance) / softness), pupil_level),
            (_ramp(glint_radius - eye.distance_from(*eye.iris + glint)), 270),
        ):
            eye.pixels += visible * cover * (level - eye.pixels)


def lower_lids(face: Face, closure: float, random: np.random.Generator) -> None:
    """Draw both upper lids down by `closure`, from 0 to 1, and move the labels with them."""
    lower_share = random.uniform(0, 0.3) if random.random() < 0.7 else random.uniform(0.3, 0.75)
    lower_share = min(lower_share + max(face.angles[1], 0) / 90, 0.9)
    lash_band, reach = random.uniform(0.8, 2.2), random.uniform(2.5, 8)
    freshness, shine = random.uniform(0.2, 0.95), random.uniform(0.6, 1.1)
    lash_dark, lash_width = random.uniform(0.15, 0.8), random.uniform(0.6, 2.2)
    lash_drop, fading = random.uniform(0, 1.5), random.uniform(0, 0.6)
    for side in (0, 1):
        eye = EyeRegion(face, side)
        across = (COLUMNS - eye.middle) / eye.half_width
        taper = np.sqrt(np.maximum(1 - (across / 1.15) ** 2, 0))
        opening = eye.lower - eye.upper
        drop, rise = closure * opening * (1 - lower_share), closure * opening * lower_share
        upper, lower = eye.upper + drop, eye.lower - rise
        # Lashes move whole; the skin above and below stretches to follow.
        lid_top = eye.upper - lash_band - reach
        stretched = np.clip((ROWS - lid_top) / (reach + drop), 0, 1)
        lifted = np.clip((eye.lower + 7 - ROWS) / (7 + rise), 0, 1)
        above, below = _ramp(upper - ROWS), _ramp(ROWS - lower)
        x = np.broadcast_to(COLUMNS, eye.pixels.shape).copy()
        lids = [
            cv2.remap(eye.pixels, x, y.astype(np.float32), cv2.INTER_LINEAR, None, 1)
            for y in (ROWS - drop * stretched, ROWS + (rise + 0.7 * closure * taper) * lifted)
        ]
        drawn = above * lids[0] + below * lids[1] + (1 - above - below) * eye.pixels
        # The unfolded lid is smooth skin, rounded over the eyeball.
        skin = face.level_at(*face.eyes[side] + (0, 0.24 * SIZE)) * shine
        unfolded = _ramp((ROWS - eye.upper + lash_band + 1) / 3)
        unfolded = unfolded * _ramp((upper - ROWS - lash_band * (1 - fading)) / 1.5 + fading)
        rounded = skin * (0.75 + 0.25 * taper) + random.normal(0, 1.5, drawn.shape)
        drawn += unfolded * freshness * np.minimum(drop / 3, 1) * (rounded - drawn)
        lashes = np.exp(-(((ROWS - upper - lash_drop * taper * closure) / lash_width) ** 2))
        drawn *= 1 - lash_dark * closure * taper * lashes * random.uniform(0.7, 1.1, taper.shape)
        eye.pixels[:] = drawn
        x_label = eye.iris[0] + (eye.middle - eye.iris[0]) * closure**3
        column = int(np.clip(round(x_label), 0, 2 * HALF_WIDTH - 1))
        between = (upper[0, column] + lower[0, column]) / 2
        y_label = eye.iris[1] + (between - eye.iris[1]) * closure**2
        face.eyes[side] = eye.corner + np.array([x_label, y_label])
        face.gaps[side] *= 1 - closure
    face.shut = float(1 / (1 + np.exp((face.gaps.mean() - SHUT_GAP) / 0.004)))
    face.looking_down = face.gaze[1] = np.nan
    if not face.gaps.mean() > 2 * SHUT_GAP:
        face.gaze[0] = np.nan


def drop_jaw(face: Face, drop: float, random: np.random.Generator) -> None:
    """Open the mouth by a further `drop` eye distances, as in a yawn."""
    corners = face.points[list(mesh.MOUTH_CORNERS), :2]
    middle = face.points[[mesh.UPPER_LIP, mesh.LOWER_LIP], :2].mean(axis=0)
    half_width = max(abs(corners[1, 0] - corners[0, 0]) / 2, 6) * random.uniform(0.7, 1.0)
    y, x = np.mgrid[:CANVAS, :CANVAS].astype(np.float32)
    across, below = (x[:1] - middle[0]) / half_width, y - middle[1]
    travel = drop * SIZE * np.cos(np.radians(face.angles[1]))
    parting = travel * np.sqrt(np.maximum(1 - across**2, 0))
    # The cheeks stretch, the lips part, and the chin moves whole.
    stretch = (travel - parting) * np.clip((below + 10) / (travel + 30), 0, 1)
    stretch *= np.clip(2 - abs(x[:1] - middle[0]) / (0.8 * SIZE), 0, 1)
    lift = random.uniform(0, 0.2) * parting * np.clip(1 + below / 22, 0, 1)
    source = y - stretch - np.clip(below, -lift, parting - lift)
    skin = face.skin()
    face.image = cv2.remap(face.image, x, source.astype(np.float32), cv2.INTER_LINEAR)
    depth = below + lift
    inside = _ramp(depth / 2) * _ramp((parting - depth) / 2) * _ramp(parting - 1)
    tongue = np.clip((depth / travel - random.uniform(0.3, 1)) * 4, 0, 1) * random.uniform(0, 0.5)
    teeth = _ramp(random.uniform(-3, 5) - depth) * random.uniform(0.3, 1)
    cavity = skin * (random.uniform(0.03, 0.45) + tongue + teeth)
    face.image += inside * (cavity - face.image)
    face.mouth_gap, face.smile = face.mouth_gap + drop, np.nan if face.smile > 0.2 else 0.0
