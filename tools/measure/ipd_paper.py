"""The IPD paper's experiments on stills: cross-validation, sizes, other data sets, and 8 bits.

As in the paper: Viola-Jones faces, one detector, and the highest score in the search ellipse.
Nothing trained here is shipped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from operator import add

import numpy as np

from edge.visible.still import refine_peak
from edge.visible.window import BLOCK, eye_window
from tools.data import data_folder, read_grey
from tools.measure.ipd_faces import labelled_stills, load_boxes, usual_eyes
from tools.measure.ipd_report import eye_errors, hit_rate, hit_rates, plot_hit_rates, print_table
from tools.measure.ipd_rivals import float_cosine, lda
from tools.train.ipd_fit import (
    Detector,
    Example,
    Moments,
    Scorer,
    fit_ellipse,
    gather_moments,
    integer_cosine,
    solve,
)

FACE = 100
BLOCKS = {
    50: (7, 11, 15, 17, 19),
    75: (11, 15, 21, 27, 29),
    100: (15, 21, 27, 35, 37),
    125: (19, 25, 35, 45, 47),
}
"""The paper's Table I: for each face size, blocks of about 15, 20, 28, 35 and 38% of it."""
FOLDS = 10
NEGATIVES = 60
REACH = 0.2
"""Of the face's side. A box whose eyes lie further from the usual place is not of that face."""
MIRROR = np.array([[1, 1], [-1, 1]])


@dataclass
class Faces:
    """A set's detected faces at one size, with windows cut for the largest block."""

    examples: list[tuple[Example, Example]]
    centres: np.ndarray
    """(n, 2, 2): the windows' centres, in the face's pixels."""
    missed: int
    reach: int

    def eyes(self, chosen: np.ndarray) -> list[Example]:
        return [example for index in chosen for example in self.examples[index]]

    def region(self, chosen: np.ndarray, share: float = 1) -> np.ndarray:
        """The search ellipse of the given share of pupils that lie nearest the usual place."""
        pupils = np.array([eye.pupil for eye in self.eyes(chosen)])
        away = np.linalg.norm(pupils, axis=1)
        return fit_ellipse(pupils[away <= np.quantile(away, share)], self.reach) <= 1

    def moments(self, chosen: np.ndarray, share: float = 1) -> Moments:
        eyes, region = self.eyes(chosen), self.region(self.everyone, share)
        return gather_moments(eyes, [region] * len(eyes), NEGATIVES, np.random.default_rng(0))

    @property
    def everyone(self) -> np.ndarray:
        return np.arange(len(self.examples))


@dataclass
class Errors:
    """(n, 2) each."""

    rounded: np.ndarray
    """The paper's way: missed faces left out; labels and detections on the scaled face's pixels."""
    exact: np.ndarray
    """A missed face is a miss; labels as they are, and sub-pixel detections."""
    pixels: np.ndarray
    """`rounded`, in the scaled face's pixels."""


@cache
def load_faces(data_set: str, size: int) -> Faces:
    reach, examples, centres = round(REACH * size), [], []
    stills = labelled_stills(data_set)
    for (name, truth), box in zip(stills.items(), load_boxes(data_set), strict=True):
        step = box[2] / size
        # On whole pixels of the scaled face, so that rounding is to the paper's grid.
        grid = np.rint((usual_eyes(box) - box[:2]) / step)
        origins = box[:2] + (grid + 0.5) * step - 0.5
        pupils = (truth - origins) / step * MIRROR
        if not (np.linalg.norm(pupils, axis=1) < reach).all():
            continue
        pixels = read_grey(data_folder() / data_set / name)
        side = max(BLOCKS[size]) + 2 * reach
        windows = [
            eye_window(pixels, complex(*origin), complex(sign * step), step * 1j, side)
            for origin, sign in zip(origins, MIRROR[:, 0], strict=True)
        ]
        examples.append(tuple(map(Example, windows, pupils)))
        centres.append(grid)
    return Faces(examples, np.array(centres), len(stills) - len(examples), reach)


def locate(
    faces: Faces, chosen: np.ndarray, score: Scorer, region: np.ndarray, block: int
) -> np.ndarray:
    """(n, 2 eyes, whole pixel or refined, x and y) from each window's centre."""
    found = []
    for eye in faces.eyes(chosen):
        trim = (len(eye.window) - block - 2 * faces.reach) // 2
        window = eye.window[trim : len(eye.window) - trim, trim : len(eye.window) - trim]
        scores = score(np.ascontiguousarray(window), region)
        y, x = divmod(np.where(region, scores, -np.inf).argmax(), len(region))
        found.append([(x, y), refine_peak(scores, x, y)])
    return np.reshape(found, (-1, 2, 2, 2)) - faces.reach


def pupils_of(faces: Faces) -> np.ndarray:
    """(n, 2, 2): the labels, in the scaled face's pixels."""
    return faces.centres + MIRROR * [[eye.pupil for eye in pair] for pair in faces.examples]


def errors_of(faces: Faces, found: np.ndarray) -> Errors:
    truth = pupils_of(faces)
    exact = eye_errors(faces.centres + found[:, :, 1] * MIRROR, truth)
    whole = faces.centres + found[:, :, 0] * MIRROR
    return Errors(
        eye_errors(whole, np.rint(truth)),
        np.concatenate([exact, np.full((faces.missed, 2), np.inf)]),
        np.linalg.norm(whole - np.rint(truth), axis=-1),
    )


def folds_of(faces: Faces) -> list[np.ndarray]:
    return np.array_split(np.random.default_rng(0).permutation(faces.everyone), FOLDS)


@cache
def fold_detectors(size: int, share: float) -> dict[int, list[Detector]]:
    """For each block size, a detector for each fold, trained on the others."""
    faces = load_faces("bioid", size)
    parts = [faces.moments(fold, share) for fold in folds_of(faces)]
    whole = reduce(add, parts)
    return {
        block: [solve((whole - part).cropped(block)) for part in parts] for block in BLOCKS[size]
    }


def cross_validate(
    size: int, block: int, scorer: Callable[[Detector], Scorer] = integer_cosine, share: float = 1
) -> Errors:
    faces = load_faces("bioid", size)
    found = np.empty((len(faces.examples), 2, 2, 2))
    for fold, detector in zip(folds_of(faces), fold_detectors(size, share)[block], strict=True):
        region = faces.region(np.setdiff1d(faces.everyone, fold), share)
        found[fold] = locate(faces, fold, scorer(detector), region, block)
    return errors_of(faces, found)


def across_sets(train: str, test: str) -> Errors:
    teacher, faces = load_faces(train, FACE), load_faces(test, FACE)
    score = integer_cosine(solve(teacher.moments(teacher.everyone).cropped(BLOCK)))
    region = teacher.region(teacher.everyone)
    return errors_of(faces, locate(faces, faces.everyone, score, region, BLOCK))


def worse(errors: Errors) -> np.ndarray:
    return errors.exact.max(axis=1)


def size_cell(errors: Errors) -> str:
    return f"{hit_rate(errors.rounded.max(axis=1), 0.1):.1f} ({hit_rate(worse(errors), 0.05):.1f})"


def print_both_ways(title: str, results: dict[str, Errors]) -> None:
    rows = [
        [name, hit_rates(e.rounded), hit_rates(e.exact[: len(e.rounded)]), hit_rates(e.exact)]
        for name, e in results.items()
    ]
    print_table([title, "The paper's way", "Faces found, exact", "Every image, exact"], rows)


def main() -> None:
    faces = load_faces("bioid", FACE)
    points = faces.region(faces.everyone).sum()
    print(f"BioID: {len(faces.examples)} faces, {faces.missed} missed; {points} points searched\n")
    scorers = {"IPD, 8 bits": integer_cosine, "IPD, floating point": float_cosine, "LDA": lda}
    detectors = {name: cross_validate(FACE, BLOCK, scorer) for name, scorer in scorers.items()}
    tighter = f"IPD, 8 bits, in an ellipse of {faces.region(faces.everyone, 0.99).sum()} points"
    print_both_ways("Detector", detectors | {tighter: cross_validate(FACE, BLOCK, share=0.99)})
    ours = detectors["IPD, 8 bits"]
    by_fold = [hit_rate(ours.rounded[fold].max(axis=1), 0.05) for fold in folds_of(faces)]
    print(f"Within 0.05, the folds' standard deviation is {np.std(by_fold, ddof=1):.1f}")
    apart = np.median(np.linalg.norm(np.diff(pupils_of(faces), axis=1), axis=-1))
    within = hit_rate(ours.pixels.max(axis=1), 2)
    print(f"The median eye distance is {apart:.1f} pixels; {within:.1f}% are within 2 pixels\n")

    sizes = {size: [cross_validate(size, block) for block in BLOCKS[size]] for size in BLOCKS}
    print("Within 0.10 the paper's way, and in brackets within 0.05 of every image, exact:")
    rows = [[str(size), *map(size_cell, results)] for size, results in sizes.items()]
    print_table(["Face", "Block 15%", "20%", "28%", "35%", "38%"], rows)

    pairs = [("bioid", "london"), ("london", "bioid"), ("bioid", "lfw"), ("lfw", "bioid")]
    crossed = {f"{train} to {test}": across_sets(train, test) for train, test in pairs}
    print_both_ways("Trained and tested on", crossed)

    eyes = {"better eye": np.min, "mean": np.mean, "worse eye": np.max}
    plot_hit_rates(
        "ipd_stills",
        {
            "BioID, the paper's way": {k: pick(ours.rounded, axis=1) for k, pick in eyes.items()},
            "BioID, every image": {name: worse(errors) for name, errors in detectors.items()},
            "Across sets, every image": {name: worse(errors) for name, errors in crossed.items()},
        },
    )
    blocks = zip(BLOCKS[FACE], sizes[FACE], strict=True)
    plot_hit_rates(
        "ipd_sizes",
        {
            "Block size, on faces of 100": {str(block): worse(errors) for block, errors in blocks},
            "Face size, with blocks of 28%": {str(s): worse(each[2]) for s, each in sizes.items()},
        },
    )


if __name__ == "__main__":
    main()
