"""Training faces on a common canvas, turned in three dimensions for poses the photos lack."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numba import njit

from tools import mesh
from tools.data import (
    FACE_SETS,
    data_folder,
    is_held_out,
    labelled_eyes,
    load_mesh,
    looks,
    read_grey,
    read_rows,
)
from tools.train.recipe import Recipe
from tools.train.samples import profiles, videos

T = TypeVar("T")

CANVAS = 224
SIZE = 56.0
"""The distance between the eyes on the canvas, were the face turned to the camera."""
BRIDGE = np.array([111.5, 92.0])
CHEEKS = [50, 280]
OUTLINE_FROM = 468
YALE_FRONTAL = "_P00A+000E+00.webp"
PLAINLY_OPEN = 0.06
"""MediaPipe gives many shut lids a smaller gap than this, so it teaches nothing there."""
SLIT, NARROW = 0.045, 0.078
SHUT_AMONG_DOUBTFUL = 0.15
IRIS_LOW_BY = 0.01
"""How far MediaPipe's irises lie below London's own pupil labels, in eye distances."""
STAND_INS = {"cew": "shut", "video_shut": "cars_shut", "video_low": "low_lids", "lfw": "fairface"}
"""With these, the open sets alone still show as many shut eyes as all the sets do."""


@dataclass
class Face:
    image: np.ndarray
    """float32, upright."""
    points: np.ndarray
    eyes: np.ndarray
    gaps: np.ndarray
    """In units of SIZE."""
    angles: np.ndarray
    gaze: np.ndarray
    source: str
    hidden: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """The share of each eye that cannot be seen."""
    shut: float = 0.0
    """This and the rest are training targets; NaN is one that is not known."""
    looking_down: float = 0.0
    sunglasses: float = 0.0
    mouth_gap: float = 0.0
    smile: float = 0.0
    mouth_hidden: float = 0.0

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
    corners = points[mesh.EYE_CORNERS, 2].mean(axis=1)
    scale = SIZE / np.hypot(abs(right - left), corners[1] - corners[0])
    # In profile the line of the eyes is too short to say which way is up.
    upright = as_complex(points[mesh.FOREHEAD] - points[mesh.CHIN]) * 1j
    across = right - left + upright * 0.15
    factor = scale * abs(across) / across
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


@dataclass
class Photo:
    pixels: np.ndarray
    matrix: np.ndarray
    """Puts it on the canvas."""
    points: np.ndarray
    data_set: str
    label: str
    """From the contact sheets, or "" if nobody looked."""


def _photo(pixels: np.ndarray, points: np.ndarray, data_set: str, label: str) -> Photo:
    matrix, placed = _onto_canvas(points.astype(float))
    return Photo(pixels, matrix, placed.astype(np.float32), data_set, label)


def _lid_labels(data_set: str) -> dict[str, str]:
    """File name to its label: the set's own, or model-labelled from contact sheets."""
    if data_set == "gaze":
        return {name: "down" if "down" in row["look"] else "open" for name, row in looks().items()}
    rows = read_rows(Path(__file__).with_name("lid_labels.csv"))
    return {row["file"]: row["label"] for row in rows if row["set"] == data_set}


def _pictures(data_set: str) -> Iterator[tuple[str, np.ndarray, np.ndarray, str]]:
    """The name, pixels, mesh and label of each picture that may be trained on."""
    meshes, labels = load_mesh(data_set), _lid_labels(data_set)
    points_of = dict(zip(meshes["files"], meshes["points"], strict=True))
    for file, points in points_of.items():
        if file.startswith("crops/"):  # Yale's are aligned, and the frontal light labels best.
            points = points_of[f"{file[:13]}{YALE_FRONTAL}"]
        label = "sunglasses" if "sunglasses" in file else labels.get(file, "")
        if data_set == "cars" and "drowsy" in file:  # Acted, and not always with shut eyes.
            label = "shut" if mesh.lid_gaps(points).mean() < SLIT else "unsure"
        if not is_held_out(data_set, file) and label != "hidden":
            yield file, read_grey(data_folder() / data_set / file), points, label


def _photos(data_set: str) -> Iterator[Photo]:
    own_eyes = labelled_eyes(data_set) if data_set in ("lfw", "london") else {}
    for file, pixels, points, label in _pictures(data_set):
        eyes = mesh.eye_centres(points)
        # Where the two labels disagree, one of them is on the wrong thing.
        if np.abs(own_eyes.get(file, eyes) - eyes).max() < np.linalg.norm(eyes[1] - eyes[0]) / 8:
            yield _photo(pixels, points, data_set, label)


def _fairface_photos(typical: np.ndarray) -> Iterator[Photo]:
    table = read_rows(data_folder() / "fairface" / "faces.csv")
    doubtful = {row["file"] for row in table if row["picked_for"] == "no_mesh"}
    meshed, others = [], []
    for file, pixels, points, label in _pictures("fairface"):
        if file not in doubtful and profiles.is_plausible(points):
            meshed.append((pixels, points))
            yield _photo(pixels, points, "fairface", label)
        else:
            others.append((pixels, label))
    guesses = profiles.profile_meshes(meshed, [pixels for pixels, _ in others], typical)
    for (pixels, label), points in zip(others, guesses, strict=True):
        if points is not None:
            yield _photo(pixels, points, "profiles", label)


def _video_photos(folder: Path) -> Iterator[Photo]:
    for pixels, points, label in videos.labelled_frames(folder):
        corner = np.maximum(points[:, :2].min(axis=0) - np.ptp(points[:, 1]) / 2, 0).astype(int)
        side = int(2.2 * np.ptp(points[:, 1]))
        face = pixels[corner[1] :, corner[0] :][:side, :side].copy()
        yield _photo(face, points - [*corner, 0], "video", label)


def _is_narrow(points: np.ndarray) -> bool:
    return SLIT < mesh.lid_gaps(points).mean() < NARROW


def _kinds(photo: Photo) -> Iterator[str]:
    """The groups that it is drawn from. The rare and hard ones get groups of their own."""
    yaw, pitch = mesh.head_angles(photo.points)
    if photo.data_set in ("fairface", "lfw") and not photo.label and _is_narrow(photo.points):
        yield "narrow"
    if photo.data_set == "video":
        yield f"video_{photo.label}"
    elif photo.data_set == "cars" and photo.label == "shut":
        yield "cars_shut"
    elif photo.data_set != "fairface":
        yield photo.data_set
    elif photo.label in ("sunglasses", "shut"):
        yield photo.label
    else:
        yield "low_lids" if photo.label in ("open", "down") else "fairface"
        if abs(yaw) > 35 or pitch < -25:
            yield "turned"
        if mesh.mouth_shape(photo.points)[0] > 0.27:
            yield "open_mouth"


class FaceBank:
    """The model-labelled faces of the people who may be trained on."""

    def __init__(self, recipe: Recipe) -> None:
        self.props = Props(recipe)
        photos = [photo for folder in recipe.videos for photo in _video_photos(folder)]
        for data_set in (name for name in FACE_SETS if name in recipe.sets and name != "fairface"):
            photos += _photos(data_set)
        if not photos:
            raise SystemExit("No face was found to train on.")
        studio = [photo for photo in photos if photo.data_set == "london"] or photos
        typical = np.mean([photo.points for photo in studio], axis=0)
        if "fairface" in recipe.sets:
            photos += _fairface_photos(typical)
        self.photos: dict[str, list[Photo]] = defaultdict(list)
        for photo in photos:
            for kind in _kinds(photo):
                self.photos[kind].append(photo)
        self._triangles = _delaunay(_with_surround(typical))

    def pick(
        self,
        random: np.random.Generator,
        shares: dict[str, float],
        turned: float,
        lifted: float = 0,
    ) -> Face:
        """A face from the kinds in these shares; with probability `turned`, in a new pose,
        which is `lifted` degrees higher than usual.

        A kind that the recipe lacks gives its share to its stand-in, or is passed over. If it
        lacks them all, any kind will do.
        """
        wanted = [(k if k in self.photos else STAND_INS.get(k), v) for k, v in shares.items()]
        held = [(self.photos[kind], share) for kind, share in wanted if kind in self.photos]
        groups, weights = zip(*held or [(group, 1) for group in self.photos.values()], strict=True)
        photo = choose(choose(groups, random, weights), random)
        image, points = self._on_canvas(photo, random), photo.points.astype(float)
        if random.random() < turned and photo.data_set != "profiles":
            own = mesh.head_angles(points)
            # Turning further hides skin; turning back would have to invent it.
            yaw = np.sign(own[0]) * random.uniform(-8, max(min(32, 62 - abs(own[0])), 0))
            pitch = np.clip(
                random.normal(lifted - 6, 19), max(-38, -58 - own[1]), min(34, 45 - own[1])
            )
            image, points = self._turn(image, points, yaw * (random.random() < 0.7), pitch)
        return _labelled_face(image, points, photo)

    def _on_canvas(self, photo: Photo, random: np.random.Generator) -> np.ndarray:
        """Most photographs are tight crops, so what lies round them varies."""
        border = choose([cv2.BORDER_TRANSPARENT] * 3 + [cv2.BORDER_REPLICATE], random)
        if random.random() < 0.35:
            canvas = np.full((CANVAS, CANVAS), random.integers(200), np.uint8)
        else:
            scenery = random_scenery(self.props.backgrounds, CANVAS, random)
            canvas = (scenery * random.uniform(0.2, 1)).astype(np.uint8)
        pixels = photo.pixels
        if np.hypot(*photo.matrix[0, :2]) < 0.6:
            pixels = cv2.GaussianBlur(pixels, (3, 3), 0)
        return cv2.warpAffine(pixels, photo.matrix, canvas.shape, canvas, cv2.INTER_CUBIC, border)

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


def _labelled_face(image: np.ndarray, points: np.ndarray, photo: Photo) -> Face:
    eyes = mesh.eye_centres(points) - [0, IRIS_LOW_BY * SIZE]
    gaps = mesh.lid_gaps(points) * np.linalg.norm(eyes[1] - eyes[0]) / SIZE
    angles, gaze = mesh.head_angles(points), mesh.gaze_angles(photo.points)
    face = Face(image.astype(np.float32), points, eyes, gaps, angles, gaze, photo.data_set)
    face.mouth_gap, width = mesh.mouth_shape(points)
    face.smile = float(np.clip((width - 0.88) / 0.12, 0, 1))
    if photo.label == "shut":
        lids = np.concatenate([mesh.UPPER_LIDS, mesh.LOWER_LIDS], axis=1)[:, [3, 4, 5, 12, 13, 14]]
        face.eyes, face.gaps, face.shut = points[lids, :2].mean(axis=1), np.zeros(2), 1.0
    elif photo.label in ("open", "down"):
        face.gaps, face.looking_down = gaps.clip(0.03), float(photo.label == "down")
    elif photo.label in ("steady", "low"):  # Awake, and in no blink: however low, it is open.
        face.gaps, face.looking_down = gaps.clip(0.03), np.nan if photo.label == "low" else 0.0
        face.shut = SHUT_AMONG_DOUBTFUL * (gaps.mean() < videos.BLINK_GAP)
    elif photo.label == "unsure" or photo.data_set == "cew" or gaps.mean() < PLAINLY_OPEN:
        # Nobody could tell, but MediaPipe or the way that the set was picked says likelier open.
        leans_open = gaps.mean() > (NARROW if photo.label else SLIT)
        face.gaps[:] = face.looking_down = np.nan
        face.shut = SHUT_AMONG_DOUBTFUL if leans_open and photo.data_set != "cew" else np.nan
    if photo.data_set == "profiles":
        face.gaps[:] = face.gaze[:] = face.mouth_gap = face.smile = np.nan
    if not face.shut < 0.5:
        face.gaze[:] = np.nan
    yaw = face.angles[0]
    face.hidden[int(yaw > 0)] = np.clip((abs(yaw) - 40) / 14, 0, 1)
    dark_eyes = max(face.level_at(*eye, side=17) for eye in eyes) < 0.35 * face.skin()
    if photo.label == "sunglasses":
        face.hidden[:], face.sunglasses = 1, 1.0
    elif dark_eyes and photo.label in ("", "unsure") and photo.data_set != "yale":
        face.hidden[:], face.sunglasses = 0.5, np.nan  # Sunglasses, or deep shadow?
    return face


def choose(options: Sequence[T], random: np.random.Generator, shares: Sequence[float] = ()) -> T:
    if not shares:
        return options[random.integers(len(options))]
    return options[bisect(list(accumulate(shares)), random.random() * sum(shares))]


class Props:
    """Face-free photographs and real hands. Smooth noise stands in for any that a recipe lacks."""

    def __init__(self, recipe: Recipe) -> None:
        scenes, hands = (
            [path for path in recipe.files(name) if not is_held_out(name, path.name)]
            for name in ("backgrounds", "hands")
        )
        noise = np.random.default_rng(0).integers(256, size=(8, 24, 24), dtype=np.uint8)
        blots = [cv2.resize(blot, (512, 512)) for blot in noise]
        self.backgrounds = [read_grey(path) for path in scenes] or blots
        cutouts = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in hands]
        self.hands = []
        """Grey level over the hand's own mean, and opacity."""
        for cutout in cutouts or [np.dstack([b, np.full_like(b, 255)])[:60, :200] for b in blots]:
            grey, opacity = np.float32(cutout[..., 1]), np.float32(cutout[..., -1] / 255)
            self.hands.append(np.dstack([grey / np.average(grey, weights=opacity), opacity]))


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
