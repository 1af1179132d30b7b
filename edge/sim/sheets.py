"""The things that are drawn: the learnt faces, and the clothes, hand, glasses and cab."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from edge.models import load_model
from edge.sim.body import BODY_HALF_WIDTH, scatter

TEXELS = 48
"""To an eye distance, on the flat sheets."""
FLAT_CELL = 12


@dataclass(frozen=True)
class Sheet:
    texture: np.ndarray
    """(height, width, 2): albedo and opacity."""
    points: np.ndarray
    """(rows, columns, 3), in eye distances."""
    places: np.ndarray
    """(rows, columns, 2): where each point lies on the texture."""
    cells: np.ndarray
    """(n, 2): the grid cells that have something on them."""


def grain(shape: tuple[int, ...], seed: int, across: float, down: float) -> np.ndarray:
    """Smooth noise with a standard deviation of 1."""
    noise = np.random.default_rng(abs(seed)).standard_normal(shape, np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), sigmaX=across, sigmaY=down)
    return smooth / smooth.std()


def make_sheet(
    albedo: np.ndarray,
    opacity: np.ndarray,
    origin: np.ndarray,
    texels: float,
    cell: int,
    depth: np.ndarray | float,
) -> Sheet:
    rows, columns = np.mgrid[: albedo.shape[0] : cell, : albedo.shape[1] : cell]
    places = np.dstack([columns, rows]).astype(float)
    points = np.dstack([(places - origin) / texels, np.broadcast_to(depth, rows.shape)])
    most = cv2.dilate(opacity, np.ones((cell + 1, cell + 1), np.uint8), anchor=(0, 0))
    cells = np.ascontiguousarray(np.argwhere(most[::cell, ::cell][:-1, :-1] > 0.004))
    return Sheet(np.dstack([albedo, opacity]).astype(np.float32), points, places, cells)


@cache
def face_model() -> dict[str, np.ndarray]:
    return load_model("sim_face")


def skin_tone(look: int) -> float:
    return 1 - 0.25 * scatter(look)


@lru_cache(maxsize=16)
def face(look: int) -> Sheet:
    model = face_model()
    outline = model["outline"].astype(np.float32) / 255
    decoded = np.asarray(cv2.imdecode(model["faces_jpeg"], cv2.IMREAD_GRAYSCALE))
    faces = decoded.reshape(-1, *outline.shape)
    albedo = faces[look % len(faces)].astype(np.float32) / 255
    # Averaging wiped out the hairs and pores.
    hair = np.clip((0.4 - albedo) / 0.2, 0, 1)
    albedo *= 1 + 0.12 * hair * grain(albedo.shape, look, 1, 5)
    albedo *= skin_tone(look) * (1 + 0.014 * grain(albedo.shape, look + 1, 1.2, 1.2))
    texels, cell = float(model["eye_distance"]), int(model["cell"])
    return make_sheet(albedo, outline, model["origin"], texels, cell, model["depth"])


@cache
def face_normals() -> np.ndarray:
    model = face_model()
    depth = cv2.GaussianBlur(model["depth"].astype(np.float32), (0, 0), 1.2)
    down, across = np.gradient(depth, float(model["cell"] / model["eye_distance"]))
    normals = np.dstack([-across, -down, np.ones_like(depth)]).astype(float)
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


class Painting:
    """A flat sheet in the making, painted with shapes given by their depth inside an edge."""

    def __init__(self, left: float, top: float, right: float, bottom: float) -> None:
        self._origin = -np.array([left, top]) * TEXELS
        shape = round((bottom - top) * TEXELS), round((right - left) * TEXELS)
        rows, columns = np.indices(shape, np.float32)
        self.x, self.y = columns / TEXELS + left, rows / TEXELS + top
        self._paint, self._opacity = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def oval(self, x: float, y: float, wide: float, high: float, power: float = 2) -> np.ndarray:
        reach = (abs((self.x - x) / wide) ** power + abs((self.y - y) / high) ** power) ** (
            1 / power
        )
        return (1 - reach) * min(wide, high)

    def stroke(self, x0: float, y0: float, x1: float, y1: float, radius: float) -> np.ndarray:
        dx, dy = x1 - x0, y1 - y0
        along = np.clip(((self.x - x0) * dx + (self.y - y0) * dy) / (dx * dx + dy * dy), 0, 1)
        return radius - np.hypot(self.x - x0 - along * dx, self.y - y0 - along * dy)

    def paint(self, shape: np.ndarray, albedo: np.ndarray | float, rounding: float = 0) -> None:
        """With `rounding`, the shape darkens within that distance of its edge."""
        cover = np.clip(0.5 + shape * TEXELS / 1.5, 0, 1)
        if rounding:
            albedo = albedo * (0.55 + 0.45 * np.sqrt(np.clip(shape / rounding, 0, 1)))
        self._paint += (albedo - self._paint) * cover
        self._opacity += (1 - self._opacity) * cover

    def sheet(self, depth: float = 0) -> Sheet:
        albedo = self._paint / np.maximum(self._opacity, 1e-3)
        # Colour must run on past the edge, or the edge is sampled dark.
        albedo = np.where(self._opacity > 1e-3, albedo, cv2.dilate(albedo, np.ones((3, 3))))
        return make_sheet(albedo, self._opacity, self._origin, TEXELS, FLAT_CELL, depth)


def body_painting() -> tuple[Painting, np.ndarray]:
    art = Painting(-BODY_HALF_WIDTH, 0, BODY_HALF_WIDTH, 9)
    return art, art.oval(0, 5.6, 3.1, 3.3, 3.2)


@lru_cache(maxsize=16)
def body(look: int) -> Sheet:
    art, torso = body_painting()
    folds = 1 + 0.07 * grain(art.x.shape, look, 7, 22) + 0.03 * grain(art.x.shape, look, 1, 1)
    cloth = (0.24 + 0.15 * scatter(look + 3)) * folds
    art.paint(torso, cloth, rounding=0.6)
    art.paint(art.oval(0, 2.4, 1.02, 0.72), cloth * 0.7, rounding=0.1)
    under_chin = np.clip(0.3 + 0.2 * (art.y - 1.7), 0.28, 0.46)
    art.paint(art.stroke(0, 1.0, 0, 2.15, 0.76), skin_tone(look) * under_chin, rounding=0.4)
    art.paint(np.minimum(art.stroke(2.0, 2.2, -2.4, 8, 0.3), torso + 0.03), 0.1 * folds)
    return art.sheet()


@cache
def back_of_head() -> Sheet:
    art = Painting(-1.5, -1.75, 1.5, 1.75)
    hair = 0.2 * (1 + 0.12 * grain(art.x.shape, 0, 0.7, 3))
    art.paint(art.oval(0, 0, 1.17, 1.3), hair, rounding=0.4)
    return art.sheet()


@lru_cache(maxsize=16)
def hand(look: int) -> Sheet:
    art = Painting(-1.75, -1, 4.5, 5)
    mottle = 1 + 0.03 * grain(art.x.shape, look, 4, 4) + 0.02 * grain(art.x.shape, look, 0.8, 2)
    skin = 0.68 * skin_tone(look) * mottle
    art.paint(art.stroke(1.6, 0.4, 3.2, 3.9, 0.5), skin * 0.9, rounding=0.4)
    for tip, y in ((-0.95, -0.42), (-1.2, -0.14), (-1.1, 0.15), (-0.7, 0.43)):
        art.paint(art.stroke(tip, y - 0.04, 0.8, y + 0.04, 0.175), skin, rounding=0.12)
    palm = art.oval(1.1, 0.1, 0.85, 0.64, 2.6)
    art.paint(palm * np.clip(art.x - 0.25, 0.05, 1), skin * (1 - 0.3 * np.clip(art.x - 1, 0, 1)))
    return art.sheet()


def bold_pattern(shape: tuple[int, ...], seed: int) -> np.ndarray:
    return np.clip(0.4 + 3 * grain(shape, seed, 6, 6), 0.06, 0.8)


@lru_cache(maxsize=16)
def mask(look: int) -> Sheet:
    art = Painting(-1.5, 0, 1.75, 2.75)
    art.paint(art.oval(0, 1.35, 1.25, 1.12, 5), bold_pattern(art.x.shape, look))
    return art.sheet(0.05)


@lru_cache(maxsize=16)
def cap(look: int) -> Sheet:
    art = Painting(-1.75, -2.25, 2, 0.25)
    crown = np.minimum(art.oval(0, -0.6, 1.35, 1.45, 2.6), -0.4 - art.y)
    art.paint(
        np.maximum(crown, art.oval(0, -0.5, 1.5, 0.3, 4)), bold_pattern(art.x.shape, look + 9)
    )
    return art.sheet(0.05)


LENS_DEPTH = 0.28


@cache
def spectacles(opaque: bool) -> Sheet:
    art = Painting(-1.25, -0.5, 1.5, 0.75)
    for side in (-1, 1):
        lens = art.oval(0.54 * side, 0.04, 0.44, 0.33 if opaque else 0.29, 3)
        if opaque:
            art.paint(lens, 0.05 + 0.03 * (0.3 - art.y))
        art.paint(0.018 - abs(lens), 0.1)
        art.paint(art.stroke(0.97 * side, -0.1, 1.1 * side, -0.1, 0.03), 0.1)
    art.paint(art.stroke(-0.11, -0.06, 0.11, -0.06, 0.025), 0.1)
    return art.sheet(LENS_DEPTH)


@cache
def tumbler() -> Sheet:
    art = Painting(-0.75, -1, 1, 1.25)
    glass = art.oval(0, 0, 0.5, 0.8, 8)
    art.paint(0.025 - abs(glass), 0.4)
    art.paint(0.015 - abs(art.oval(0, -0.3, 0.48, 0.1)), 0.45)
    return art.sheet()


@lru_cache(maxsize=4)
def cab_interior(size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The empty cab under a unit of ring light, and under a unit of daylight."""
    art = Painting(-4, -2.5, 4, 2.5)
    art.paint(np.ones_like(art.x), 0.36 - 0.035 * art.y + 0.008 * grain(art.x.shape, 1, 2, 2))
    art.paint(art.oval(0, -2.6, 6, 0.62, 4), 0.5, rounding=0.2)
    panes = np.maximum(art.oval(-3.4, -0.5, 1.3, 1.1, 6), art.oval(3.3, -0.55, 1.15, 1.0, 6))
    art.paint(panes + 0.1, 0.14)
    art.paint(panes, 0.04)
    weave = 1 + 0.05 * grain(art.x.shape, 2, 0.8, 0.8)
    art.paint(art.oval(0, 2.9, 2.5, 2.0, 4), 0.22 * weave, rounding=0.4)
    art.paint(art.oval(0, -0.35, 1.45, 1.1, 4), 0.25 * weave, rounding=0.4)
    albedo = art.sheet().texture[..., 0]
    beam = 0.42 * np.exp(-(art.x**2 + art.y**2) / 22)
    hills = art.y + 0.2 + 0.12 * grain(art.x.shape, 3, 9, 40)
    outside = (1.05 - 0.5 * np.clip(hills * 8, 0, 1)) * np.clip(0.5 + panes * TEXELS / 2, 0, 1)
    by_ring, by_day = (
        cv2.resize(layer.astype(np.float32), size) for layer in (albedo * beam, albedo + outside)
    )
    return by_ring, by_day
