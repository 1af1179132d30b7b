"""Eyes, lids and head pose, read from MediaPipe's 478 points."""

import numpy as np

# Image-left eye first. Lid points run from the outer corner to the inner one.
IRISES = [468, 473]
UPPER_LIDS = [
    [33, 246, 161, 160, 159, 158, 157, 173, 133],
    [263, 466, 388, 387, 386, 385, 384, 398, 362],
]
LOWER_LIDS = [
    [33, 7, 163, 144, 145, 153, 154, 155, 133],
    [263, 249, 390, 373, 374, 380, 381, 382, 362],
]
EYE_CORNERS = [[33, 133], [263, 362]]
FOREHEAD, CHIN, LEFT_CHEEK, RIGHT_CHEEK = 10, 152, 234, 454
UPPER_LIP, LOWER_LIP, MOUTH_CORNERS = 13, 14, (61, 291)
IRIS_AT_REST, IRIS_TRAVEL = 0.032, (0.17, 0.1)
"""In eye distances: its height above the corners, and its travel across and up for a sine of 1.
It travels less upward only because the mesh's corners follow it that way."""


def eye_centres(points: np.ndarray) -> np.ndarray:
    """(..., 2, 2): the iris centres."""
    return points[..., IRISES, :2]


def lid_gaps(points: np.ndarray) -> np.ndarray:
    """(..., 2): the gap at the middle of each eye, in eye distances."""
    upper = points[..., np.array(UPPER_LIDS)[:, 3:6], :2].mean(axis=-2)
    lower = points[..., np.array(LOWER_LIDS)[:, 3:6], :2].mean(axis=-2)
    eyes = eye_centres(points)
    eye_distance = np.linalg.norm(eyes[..., 1, :] - eyes[..., 0, :], axis=-1)
    return np.linalg.norm(upper - lower, axis=-1) / eye_distance[..., None]


def head_angles(points: np.ndarray) -> np.ndarray:
    """(..., 2): yaw (toward the image's right) and pitch (up) in degrees, with roll taken out."""
    across = points[..., RIGHT_CHEEK, :] - points[..., LEFT_CHEEK, :]
    down = points[..., CHIN, :] - points[..., FOREHEAD, :]
    facing = np.cross(down, across)
    facing /= np.linalg.norm(facing, axis=-1, keepdims=True)
    eyes = eye_centres(points)
    line = eyes[..., 1, :] - eyes[..., 0, :]
    line /= np.linalg.norm(line, axis=-1, keepdims=True)
    sideways = facing[..., 0] * line[..., 0] + facing[..., 1] * line[..., 1]
    upward = facing[..., 0] * line[..., 1] - facing[..., 1] * line[..., 0]
    return np.degrees(np.stack([np.arctan2(sideways, -facing[..., 2]), np.arcsin(upward)], -1))


def mouth_shape(points: np.ndarray) -> tuple[float, float]:
    """The gap between the lips and the mouth's width, in eye distances, for any pose."""
    eyes = points[EYE_CORNERS, :].mean(axis=1)
    size = np.linalg.norm(eyes[1] - eyes[0])
    pairs = ((UPPER_LIP, LOWER_LIP), MOUTH_CORNERS)
    gap, width = (float(np.linalg.norm(points[a] - points[b]) / size) for a, b in pairs)
    return gap, width


def gaze_angles(points: np.ndarray) -> np.ndarray:
    """(..., 2): how far both eyes are turned in the head, rightward and upward, in degrees."""
    corners = points[..., EYE_CORNERS, :].mean(axis=-2)
    across = corners[..., 1, :] - corners[..., 0, :]
    size = np.linalg.norm(across, axis=-1, keepdims=True)
    up = points[..., FOREHEAD, :] - points[..., CHIN, :]
    up = up - across * (up * across).sum(axis=-1, keepdims=True) / size**2
    axes = np.stack([across / size, up / np.linalg.norm(up, axis=-1, keepdims=True)], axis=-2)
    shift = (points[..., IRISES, :] - corners).mean(axis=-2) / size
    moved = (axes * shift[..., None, :]).sum(axis=-1) - [0, IRIS_AT_REST]
    return np.degrees(np.arcsin((moved / IRIS_TRAVEL).clip(-0.8, 0.8)))
