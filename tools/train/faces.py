"""Training faces on a common canvas, turned in three dimensions for poses the photos lack."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numba import njit

from tools import mesh
from tools.data import data_folder, is_held_out, labelled_eyes, load_mesh, read_grey

CANVAS = 224
SIZE = 56.0
"""The distance between the eyes on the canvas, were the face turned to the camera."""
BRIDGE = np.array([111.5, 92.0])
CHEEKS = [50, 280]
OUTLINE_FROM = 468
LONDON_SHARE = 0.1
IRIS_LOW_BY = 0.01
"""How far MediaPipe's irises lie below London's own pupil labels, in eye distances."""


@dataclass
class Face:
    image: np.ndarray
    """float32, with the eyes level."""
    points: np.ndarray
    eyes: np.ndarray
    gaps: np.ndarray
    """In units of SIZE."""
    angles: np.ndarray
    hidden: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """The share of each eye that cannot be seen."""

    def level_at(self, x: float, y: float, side: int = 7) -> float:
        return float(cv2.getRectSubPix(self.image, (side, side), (float(x), float(y))).mean())

    def skin(self) -> float:
        return sum(self.level_at(*self.points[i, :2]) for i in CHEEKS) / 2 + 1

    def silhouette(self) -> np.ndarray:
        mask = np.zeros((CANVAS, CANVAS), np.float32)
        hull = cv2.convexHull(self.points[:OUTLINE_FROM, :2].astype(np.int32))
        return cv2.fillConvexPoly(mask, hull, 1.0)


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def similarity(factor: complex, source: complex, target: complex) -> np.ndarray:
    """The 2x3 matrix of z -> factor * (z - source) + target."""
    shift = target - factor * source
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )


def _onto_canvas(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that puts these points on the canvas, and where they land."""
    left, right = as_complex(mesh.eye_centres(points))
    corners = points[[[33, 133], [263, 362]], 2].mean(axis=1)
    scale = SIZE / np.hypot(abs(right - left), corners[1] - corners[0])
    factor = scale * abs(right - left) / (right - left)
    matrix = similarity(factor, (left + right) / 2, complex(*BRIDGE))
    flat = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    return matrix, np.column_stack([flat, (points[:, 2] - corners.mean()) * scale])


@njit(cache=True)
def _paint_sources(triangles: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each canvas pixel, where it came from. Later triangles paint over earlier ones."""
    sources = np.zeros((CANVAS, CANVAS, 2), np.float32)
    for a, b, c in triangles:
        x0, y0 = new[a, 0], new[a, 1]
        bx, by, cx, cy = new[b, 0] - x0, new[b, 1] - y0, new[c, 0] - x0, new[c, 1] - y0
        area = bx * cy - by * cx
        if abs(area) < 1e-6:
            continue
        left, right = int(x0 + min(0, bx, cx)), int(x0 + max(0, bx, cx)) + 1
        top, bottom = int(y0 + min(0, by, cy)), int(y0 + max(0, by, cy)) + 1
        for y in range(max(top, 0), min(bottom, CANVAS)):
            for x in range(max(left, 0), min(right, CANVAS)):
                u = ((x - x0) * cy - (y - y0) * cx) / area
                v = ((y - y0) * bx - (x - x0) * by) / area
                if u >= -1e-4 and v >= -1e-4 and u + v <= 1.0001:
                    for k in range(2):
                        sources[y, x, k] = (1 - u - v) * old[a, k] + u * old[b, k] + v * old[c, k]
    return sources


def _with_surround(points: np.ndarray) -> np.ndarray:
    """The face's points, a ring for the rest of the head, and a far ring that stays put."""
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns), np.zeros(16)])
    centre = points[[mesh.LEFT_CHEEK, mesh.RIGHT_CHEEK]].mean(axis=0)
    head = centre + circle * [1.6 * SIZE, 2.2 * SIZE, 0] + [0, 0, 0.3 * SIZE]
    return np.vstack([points[:OUTLINE_FROM], head, [112, 112, 0] + circle * 260])


def _delaunay(points: np.ndarray) -> np.ndarray:
    flat = points[:, :2].astype(np.float32)
    plane = cv2.Subdiv2D((-2000, -2000, 4000, 4000))
    plane.insert([tuple(map(float, point)) for point in flat])
    corners = plane.getTriangleList().reshape(-1, 3, 1, 2)
    return np.abs(corners - flat).sum(axis=-1).argmin(axis=-1)


class FaceBank:
    """The model-labelled faces of LFW and London: the train people, or those left out."""

    def __init__(self, held_out: bool = False) -> None:
        self._faces: list[tuple[np.ndarray, np.ndarray]] = []
        weights = []
        for name, share in (("lfw", 1 - LONDON_SHARE), ("london", LONDON_SHARE)):
            chances = np.array(list(self._load(name, held_out)))
            weights.append(chances * share / chances.sum())
        self._cumulative = np.cumsum(np.concatenate(weights))
        self._triangles = _delaunay(_with_surround(np.mean([p for _, p in self._faces], axis=0)))

    def _load(self, name: str, held_out: bool):
        labels, own_labels = load_mesh(name), labelled_eyes(name)
        for file, points in zip(labels["files"], labels["points"], strict=True):
            if is_held_out(name, file) != held_out or np.isnan(points).any():
                continue
            matrix, placed = _onto_canvas(points.astype(float))
            own = own_labels.get(file, mesh.eye_centres(points))
            if np.abs(own - mesh.eye_centres(points)).max() * np.hypot(*matrix[0, :2]) > 7:
                continue  # One of the two labels is on the wrong thing.
            photo = read_grey(data_folder() / name / file)
            image = cv2.warpAffine(
                photo, matrix, (CANVAS, CANVAS), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
            )
            self._faces.append((image, placed))
            # Shut and narrow eyes, and heads turned far, are rare and matter most.
            gap, turn = mesh.lid_gaps(placed).mean(), np.abs(mesh.head_angles(placed)).max()
            yield 1 + 4 * (gap < 0.048) + (gap < 0.07) + (turn > 25)

    def __len__(self) -> int:
        return len(self._faces)

    def __getitem__(self, index: int) -> Face:
        return self._face(*self._faces[index])

    def pick(self, random: np.random.Generator, turned: float) -> Face:
        """A random face; with probability `turned`, in a new pose."""
        image, points = self._faces[np.searchsorted(self._cumulative, random.uniform(0, 0.999999))]
        if random.random() < turned:
            own = mesh.head_angles(points)
            # Turning further hides skin; turning back would have to invent it.
            yaw = np.sign(own[0]) * random.uniform(-8, max(min(32, 58 - abs(own[0])), 0))
            pitch = np.clip(random.normal(-3, 19), max(-36, -52 - own[1]), min(34, 45 - own[1]))
            image, points = self._turn(image, points, yaw * (random.random() < 0.7), pitch)
        return self._face(image, points)

    def _turn(
        self, image: np.ndarray, points: np.ndarray, yaw: float, pitch: float
    ) -> tuple[np.ndarray, np.ndarray]:
        rotation = cv2.Rodrigues(np.radians([-pitch, -yaw, 0.0]))[0]
        pivot = np.array([*BRIDGE, 0])
        old = _with_surround(points)
        matrix, turned = _onto_canvas((points - pivot) @ rotation.T + pivot)
        new = (old - pivot) @ rotation.T + pivot
        new[:, :2] = new[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        new[-16:] = old[-16:] + np.array([0, 0, 1000])
        far_first = np.argsort(-new[self._triangles, 2].sum(axis=1))
        sources = _paint_sources(self._triangles[far_first], old, new)
        return cv2.remap(image, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), turned

    @staticmethod
    def _face(image: np.ndarray, points: np.ndarray) -> Face:
        eyes = mesh.eye_centres(points) - [0, IRIS_LOW_BY * SIZE]
        gaps = mesh.lid_gaps(points) * (eyes[1, 0] - eyes[0, 0]) / SIZE
        # MediaPipe leaves a gap of about 0.015 in an eye that is shut.
        gaps = np.maximum(gaps - 0.012 * np.clip((0.04 - gaps) / 0.02, 0, 1), 0)
        face = Face(image.astype(np.float32), points, eyes, gaps, mesh.head_angles(points))
        yaw = face.angles[0]
        face.hidden[int(yaw > 0)] = np.clip((abs(yaw) - 42) / 14, 0, 1)
        if max(face.level_at(*eye, side=17) for eye in eyes) < 0.27 * face.skin():
            face.hidden[:] = 0.5  # Sunglasses or deep shadow: the mesh's lids are a guess.
        return face


def load_backgrounds(held_out: bool = False) -> list[np.ndarray]:
    paths = sorted((data_folder() / "backgrounds").glob("*.jpg"))
    return [read_grey(p) for p in paths if is_held_out("backgrounds", p.name) == held_out]


def random_scenery(
    backgrounds: list[np.ndarray], side: int, random: np.random.Generator
) -> np.ndarray:
    """A square of a face-free picture at any angle and size."""
    picture = backgrounds[random.integers(len(backgrounds))]
    zoom = np.exp(random.uniform(np.log(side / 700), np.log(max(side / 90, 1.0))))
    while zoom < 0.6:
        picture, zoom = cv2.resize(picture, None, fx=0.5, fy=0.5), zoom * 2
    angle = random.uniform(0, 7) if random.random() < 0.5 else random.integers(4) * np.pi / 2
    centre = complex(*random.uniform(0.15, 0.85, 2) * picture.shape[::-1])
    matrix = similarity(zoom * np.exp(1j * angle), centre, side / 2 * (1 + 1j))
    square = cv2.warpAffine(picture, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
    return (255 - square if random.random() < 0.25 else square).astype(np.float32)
