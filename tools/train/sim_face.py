"""Average the training people of the London set into the simulator's faces.

The pictures, their outline and their depth map share one sheet, on which the eyes lie level,
EYE_DISTANCE pixels apart, either side of ORIGIN. The simulator draws eyeballs of its own, so the
eyes are painted out.
"""

import cv2
import numpy as np

from edge.models import FOLDER
from tools import mesh
from tools.data import data_folder, is_held_out, load_mesh, read_grey, read_rows
from tools.train.samples.faces import similarity

EYE_DISTANCE = 96
ORIGIN = np.array([160.0, 176.0])
WIDTH, HEIGHT = 320, 400
FACE_POINTS = 468  # The rest are the irises, which move.
GRID_STEP = 4
CELL = 8  # Pixels between the depth map's points.
SKULL_CENTRE, SKULL_AXES, SKULL_DEPTH = (0.0, -0.3), (1.2, 1.32), -1.1  # In eye distances.
SKIN_LEVEL = 160
Y, X = (np.mgrid[:HEIGHT, :WIDTH] - ORIGIN[::-1, None, None]) / EYE_DISTANCE
"""Each pixel's place, in eye distances from between the eyes."""


def levelled(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that puts a face's eyes in their places, and its points there, with depth."""
    left, right = mesh.eye_centres(points) @ [1, 1j]
    turn = EYE_DISTANCE / (right - left)
    matrix = similarity(turn, (left + right) / 2, complex(*ORIGIN))
    depth = (points[mesh.IRISES, 2].mean() - points[:, 2]) * abs(turn)
    return matrix, np.column_stack([points[:, :2] @ matrix[:, :2].T + matrix[:, 2], depth])


def spline_weights(knots: np.ndarray, stiffness: float) -> np.ndarray:
    """What turns values at the knots into a thin-plate spline over every GRID_STEP-th pixel."""

    def basis(places: np.ndarray) -> np.ndarray:
        squared = (((places[:, None] - knots) / EYE_DISTANCE) ** 2).sum(-1)
        return np.column_stack([squared * np.log(squared + 1e-12), np.ones(len(places)), places])

    count = len(knots)
    system = np.zeros((count + 3, count + 3))
    system[:count] = basis(knots)
    system[count:, :count] = system[:count, count:].T
    system[:count, :count] += stiffness * np.eye(count)
    rows, columns = np.mgrid[:HEIGHT:GRID_STEP, :WIDTH:GRID_STEP] + (GRID_STEP - 1) / 2
    grid = np.column_stack([columns.ravel(), rows.ravel()])
    return basis(grid) @ np.linalg.inv(system)[:, :count]


def spread(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    coarse = (weights @ values).reshape(HEIGHT // GRID_STEP, WIDTH // GRID_STEP, -1)
    return cv2.resize(coarse.astype(np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def average_picture(names: list[str], points: np.ndarray, shape: np.ndarray) -> np.ndarray:
    weights = spline_weights(shape[:FACE_POINTS, :2], stiffness=0.002)
    pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)))
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for name, own in zip(names, points, strict=True):
        matrix, level = levelled(own)
        places = pixels + spread(weights, (level - shape)[:FACE_POINTS, :2])
        back = cv2.invertAffineTransform(matrix)
        source = (places @ back[:, :2].T + back[:, 2]).astype(np.float32)
        photo = read_grey(data_folder() / "london" / name)
        total += cv2.remap(photo, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return total / len(names)


def filled_in(picture: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The picture with the hole filled smoothly from its edge."""
    filled = np.where(hole, picture[~hole].mean(), picture).astype(np.float32)
    for sigma in [6] * 15 + [2] * 15:
        filled = np.where(hole, cv2.GaussianBlur(filled, (0, 0), sigma), filled)
    return filled


def finished(average: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Sharpened, with skin over the eyes, and without the studio's white wall round the hair."""
    picture = average + 0.7 * (average - cv2.GaussianBlur(average, (0, 0), 2))
    picture *= SKIN_LEVEL / np.median(picture[(abs(X) < 0.7) & (abs(Y - 0.45) < 0.2)])
    eyes = np.hypot((abs(X) - 0.51) / 0.29, (Y - 0.005) / 0.118) < 1
    rim = cv2.erode(outline, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (17, 17))) < 128
    picture = filled_in(picture, eyes | rim)
    return picture.clip(0, 255).astype(np.uint8)


def head_outline(shape: np.ndarray) -> np.ndarray:
    outline = np.zeros((HEIGHT, WIDTH), np.uint8)
    centre = (ORIGIN + np.array(SKULL_CENTRE) * EYE_DISTANCE).astype(int)
    axes = (np.array(SKULL_AXES) * EYE_DISTANCE).astype(int)
    skull = cv2.ellipse2Poly(centre.tolist(), axes.tolist(), 0, 0, 360, 3)
    hull = cv2.convexHull(np.vstack([skull, shape[:, :2].round()]).astype(np.int32))
    cv2.fillConvexPoly(outline, hull, 255)
    return cv2.GaussianBlur(outline, (0, 0), 1.5)


def depth_map(shape: np.ndarray) -> np.ndarray:
    """Eye distances toward the camera, at every CELL-th pixel."""
    angles = np.linspace(np.pi, 2 * np.pi, 15)
    crown = np.column_stack([np.cos(angles), np.sin(angles)]) * SKULL_AXES + SKULL_CENTRE
    knots = np.vstack([shape[:FACE_POINTS, :2], ORIGIN + crown * EYE_DISTANCE])
    depths = np.append(shape[:FACE_POINTS, 2] / EYE_DISTANCE, [SKULL_DEPTH] * len(crown))
    depth = spread(spline_weights(knots, stiffness=0.02), depths).clip(SKULL_DEPTH - 0.1)
    # The eyes lie in one plane, so that a pupil's true centre is an exact projection.
    from_eye = np.hypot((abs(X) - 0.5) / 0.22, Y / 0.19)
    depth *= np.clip((from_eye - 1) / 0.8, 0, 1)
    return depth[::CELL, ::CELL].astype(np.float16)


def main() -> None:
    labels, people = load_mesh("london"), read_rows(data_folder() / "london" / "people.csv")
    gender = {f"neutral_{row['face_id']}.jpg": row["face_gender"] for row in people}
    points = {
        str(name): own
        for name, own in zip(labels["files"], labels["points"], strict=True)
        if name in gender and not is_held_out("london", name) and np.isfinite(own).all()
    }
    shape = np.mean([levelled(own)[1] for own in points.values()], axis=0)
    outline = head_outline(shape)
    men, women = ([name for name in points if gender[name] == g] for g in ("male", "female"))
    groups = [men[::2], women[::2], men[1::2], women[1::2]]
    faces = [
        finished(average_picture(group, np.array([points[n] for n in group]), shape), outline)
        for group in groups
    ]
    np.savez_compressed(
        FOLDER / "sim_face.npz",
        faces_jpeg=cv2.imencode(".jpg", np.vstack(faces), [cv2.IMWRITE_JPEG_QUALITY, 95])[1],
        outline=outline,
        depth=depth_map(shape),
        origin=ORIGIN,
        eye_distance=EYE_DISTANCE,
        cell=CELL,
    )


if __name__ == "__main__":
    main()
