"""Each paper's method alone, on BioID. The IPD's needs OpenCV 4 once, for Viola-Jones."""

import sys

import cv2
import numpy as np

from edge.frames import Frame
from edge.infrared import locate_pupils
from edge.visible.window import EYE_DISTANCE
from tools.data import BUILD, data_folder, labelled_eyes, read_grey
from tools.relight import relight
from tools.train.ipd import cut_example, offsets, quantized, score_all, solve

FACE, FOLDS, NEGATIVES, REACH = 100, 10, 60, 20
"""The IPD paper scales each face's box to 100 pixels. Pupils lie within REACH of their places."""
USUAL_EYES = np.array([30 + 39j, 70 + 39j])


def worse_error(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return abs(found - truth).max(axis=-1) / abs(truth[..., 1] - truth[..., 0])


def relit_stills() -> None:
    random, errors = np.random.default_rng(0), []
    for name, eyes in labelled_eyes("bioid").items():
        still, shake = read_grey(data_folder() / "bioid" / name), random.integers(-3, 4, 2)
        bright, dark = relight(
            [Frame(still, 0, 0), Frame(np.roll(still, shake, (1, 0)), 1, 1)],
            np.array([eyes, eyes + shake]),
            np.full((2, 2), 0.14),
            ring_ratio=random.uniform(0.6, 2),
            pupil_radius=random.uniform(0.03, 0.055),
            pupil_return=random.uniform(0.5, 1.5),
        )
        pairs = locate_pupils(bright.pixels, dark.pixels)
        errors.append(worse_error(np.array(pairs[0].eyes), eyes @ [1, 1j]) if pairs else np.inf)
    within, missed = np.mean(np.less(errors, 0.05)), np.mean(np.isinf(errors))
    print(f"BioID, relit and shaken: {within:.1%} within 0.05, no pair in {missed:.1%}")


def viola_jones_boxes() -> np.ndarray:
    """Left, top and side for each BioID picture; NaN where no face was found."""
    path = BUILD / "viola_jones.npy"
    if not path.exists():
        if not hasattr(cv2, "CascadeClassifier"):
            sys.exit(f"OpenCV {cv2.__version__} has no Viola-Jones detector: use OpenCV 4.")
        detector = cv2.CascadeClassifier(
            cv2.data.haarcascades + "haarcascade_frontalface_default.xml"
        )
        boxes = []
        for name in labelled_eyes("bioid"):
            pixels = read_grey(data_folder() / "bioid" / name)
            faces, votes = detector.detectMultiScale2(pixels, 1.1, 3, minSize=(60, 60))
            boxes.append(faces[np.argmax(votes)][:3] if len(faces) else np.full(3, np.nan))
        BUILD.mkdir(exist_ok=True)
        np.save(path, boxes)
    return np.load(path)


def search_ellipse(pupils: np.ndarray, share: float) -> np.ndarray:
    """It holds, with 5% to spare, the given share of pupils that lie nearest their usual place."""
    away = np.linalg.norm(pupils, axis=1)
    pupils = pupils[away <= np.quantile(away, share)]
    centre, precision = pupils.mean(axis=0), np.linalg.inv(np.cov(pupils.T))

    def distance(points: np.ndarray) -> np.ndarray:
        return np.sqrt(((points - centre) @ precision * (points - centre)).sum(axis=-1))

    return distance(offsets(REACH)) <= 1.05 * distance(pupils).max()


def ipd_cross_validation() -> None:
    """One 8-bit stage, and its best score in the ellipse. Nothing trained here is shipped."""
    faces, labels = [], labelled_eyes("bioid")
    for (name, eyes), (left, top, side) in zip(labels.items(), viola_jones_boxes(), strict=True):
        step, pupils = side / FACE, eyes @ [1, 1j]
        usual = complex(left, top) + USUAL_EYES * step
        if (abs(pupils - usual) < REACH * step).all():
            pixels, line = read_grey(data_folder() / "bioid" / name), complex(EYE_DISTANCE * step)
            faces.append(
                [cut_example(pixels, pupils[e], usual[e], line, e == 1, REACH) for e in (0, 1)]
            )
    parts = np.array_split(np.random.default_rng(0).permutation(len(faces)), FOLDS)
    folds = [[eye for index in part for eye in faces[index]] for part in parts]
    pupils = np.array([eye.pupil for fold in folds for eye in fold])

    def in_face(points: np.ndarray) -> np.ndarray:
        return USUAL_EYES + (points.reshape(-1, 2, 2) * [[1, 1], [-1, 1]]) @ [1, 1j]

    print(f"BioID: Viola-Jones found {len(faces)} of {len(labels)} faces")
    for share in (1, 0.99):
        region, found = search_ellipse(pupils, share), []
        for fold in folds:
            others = [eye for other in folds if other is not fold for eye in other]
            model = quantized([solve(others, [region] * len(others), NEGATIVES)], [-1])
            scores = score_all(model, fold, [region] * len(fold))[:, region]
            found += list(offsets(REACH)[region][scores.argmax(axis=1)])
        errors = worse_error(in_face(np.array(found)), in_face(np.rint(pupils)))
        rates = " / ".join(f"{100 * np.mean(errors <= limit):.1f}" for limit in (0.05, 0.1, 0.25))
        print(f"IPD, an ellipse of {region.sum()} points for {share:.0%} of pupils: {rates}")


if __name__ == "__main__":
    relit_stills()
    ipd_cross_validation()
