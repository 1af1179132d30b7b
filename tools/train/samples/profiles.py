"""Rough labels for FairFace's full profiles, which MediaPipe misses or takes by the ear.

The pictures are aligned, so a kernel regression on gradient histograms, fitted to the half
profiles that MediaPipe does label, can say which way a face looks and where its near eye is.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from tools import mesh

SIDE = 176
HALF_PROFILE, PROFILE = 30.0, 70.0
TYPICAL_SIZE = 62.0
SURE = 0.35


def is_plausible(points: np.ndarray) -> bool:
    """Whether this mesh lies where FairFace puts a face."""
    height = np.linalg.norm(points[mesh.CHIN] - points[mesh.FOREHEAD])
    x, y = mesh.eye_centres(points).mean(axis=0)
    return bool(115 < height < 260 and 25 < x < 150 and 25 < y < 95)


def _features(pictures: list[np.ndarray]) -> np.ndarray:
    rows = []
    for picture in pictures:
        small = np.sqrt(cv2.resize(picture, (88, 88), interpolation=cv2.INTER_AREA), dtype="f4")
        strength, angle = cv2.cartToPolar(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1))
        bins = np.maximum(np.cos(2 * angle[..., None] - np.arange(6, dtype="f4") * 1.047), 0) ** 2
        cells = (bins * strength[..., None]).reshape(11, 8, 11, 8, 6).sum(axis=(1, 3))
        cells /= np.linalg.norm(cells, axis=2, keepdims=True) + cells.mean()
        rows.append(cells.ravel() / np.linalg.norm(cells))
    return np.array(rows)


def _regress(known: np.ndarray, targets: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    gram = np.exp(3 * (known @ known.T - 1)) + 0.3 * np.eye(len(known), dtype="f4")
    mean = targets.mean(axis=0)
    return mean + np.exp(3 * (unknown @ known.T - 1)) @ np.linalg.solve(gram, targets - mean)


def _mirrored(pictures: list[np.ndarray], flips: np.ndarray) -> list[np.ndarray]:
    return [cv2.flip(p, 1) if flip else p for p, flip in zip(pictures, flips, strict=True)]


def profile_meshes(
    meshed: list[tuple[np.ndarray, np.ndarray]], pictures: list[np.ndarray], typical: np.ndarray
) -> Iterator[np.ndarray | None]:
    """For each picture, the `typical` mesh turned and put in place; None if it is no profile."""
    turned = [pair for pair in meshed if abs(mesh.head_angles(pair[1])[0]) > HALF_PROFILE]
    leftward = np.array([mesh.head_angles(points)[0] < 0 for _, points in turned])
    eyes = np.array([mesh.eye_centres(points) for _, points in turned])
    near_eyes = np.where(leftward[:, None], eyes[:, 1] * [-1, 1] + [SIDE - 1, 0], eyes[:, 0])
    rightward, opposite = (
        _features(_mirrored([picture for picture, _ in turned], flips))
        for flips in (leftward, ~leftward)
    )
    signs = np.repeat(np.float32([1, -1]), len(turned))
    facing = _regress(np.vstack([rightward, opposite]), signs, _features(pictures))
    places = _regress(rightward, near_eyes, _features(_mirrored(pictures, facing < 0)))
    scale = TYPICAL_SIZE / np.linalg.norm(np.diff(mesh.eye_centres(typical), axis=0))
    for sign, (x, y) in zip(facing, places, strict=True):
        rotation = cv2.Rodrigues(np.radians([0, -np.sign(sign) * PROFILE, 0]))[0]
        points = (typical - typical[mesh.IRISES[int(sign < 0)]]) @ rotation.T * scale
        yield (
            points + np.array([x if sign > 0 else SIDE - 1 - x, y, 0]) if abs(sign) > SURE else None
        )
