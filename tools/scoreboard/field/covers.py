"""Semi-synthetic: the eyes of people who are awake, behind real hands and drawn patches."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from PIL import Image

from edge.office.evaluate.run import CLOSURES, Run
from tools.data import data_folder
from tools.scoreboard.faces import held_out
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.grafts import Sleeper, sleepers
from tools.scoreboard.trials import Frames, Trial, dimmed, noisy

AWAKE_S, ARRIVING_S, COVERED_S, HANDS_A_PERSON, FPS = 1.5, 0.2, 2.5, 5, 30
Cover = tuple[np.ndarray, np.ndarray]
"""A picture and its opacity."""


def skin(pixels: np.ndarray, eyes: np.ndarray, size: float) -> np.ndarray:
    cheeks = [cv2.getRectSubPix(pixels, (9, 9), (x, y + 0.45 * size)) for x, y in eyes.tolist()]
    return np.full_like(pixels, np.mean(cheeks))


FILLINGS: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "skin": skin,
    "forehead": lambda pixels, _, size: np.roll(pixels, round(0.7 * size), axis=0),
    "cheeks": lambda pixels, _, size: np.roll(pixels, round(-0.5 * size), axis=0),
    "black": lambda pixels, *_: np.full_like(pixels, 10),
    "glare": lambda pixels, *_: np.full_like(pixels, 255),
    "blur": lambda pixels, _, size: cv2.blur(cv2.blur(pixels, (int(size / 2),) * 2), (9, 9)),
}


def ovals(shape: tuple[int, ...], centres: np.ndarray, size: float) -> np.ndarray:
    mask = np.zeros(shape, np.float32)
    for centre in centres.tolist():
        cv2.ellipse(mask, (centre, (0.7 * size, 0.42 * size), 0), 1.0, -1)
    return cv2.blur(mask, (int(size / 20) | 1,) * 2)


def patch(filling: str, band: bool, pixels: np.ndarray, eyes: np.ndarray, size: float) -> Cover:
    centres = np.linspace(eyes[0], eyes[1], 12) if band else eyes
    return FILLINGS[filling](pixels, eyes, size), ovals(pixels.shape, centres, size)


def hand(file: str, fingers: bool, pixels: np.ndarray, eyes: np.ndarray, size: float) -> Cover:
    """Life-size and as light as the face. Behind fingers, most of the face stays in view."""
    picture = np.asarray(Image.open(data_folder() / file))
    grey, alpha = cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY), picture[..., 3] / np.float32(255)
    gain = skin(pixels, eyes, size)[0, 0] / grey[alpha > 0.5].mean()
    depth = cv2.distanceTransform(np.pad(alpha > 0.5, 1).astype(np.uint8), cv2.DIST_L2, 3)
    apart = 1.4 * depth.max()  # The middle of a palm is about 0.7 eye distances from its edge.
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    left = x - apart * (1.1 if fingers else 0.5)  # The hands point left.
    on_hand = np.array([[left, y], [left + apart, y]])
    matrix = cv2.estimateAffinePartial2D(on_hand, eyes - [0, 0.2 * size * fingers])[0]
    grey, alpha = (cv2.warpAffine(layer, matrix, pixels.shape[::-1]) for layer in (grey, alpha))
    return dimmed(grey, gain), alpha


def covered(sleeper: Sleeper, make_cover: Callable[..., Cover]) -> Frames:
    """The cover slides in from the side, and stays."""
    shots = list(sleeper.shots(AWAKE_S, 0, shut=False))
    (_, face, eyes), size, pictures = shots[-1], sleeper.eye_distance, []
    cover = make_cover(face, eyes, size)
    for short in np.linspace(2 * size, 0, round(ARRIVING_S * FPS)):
        grey, alpha = (np.roll(layer, round(short), axis=1) for layer in cover)
        pictures.append(cv2.blendLinear(grey, face, alpha, 1 - alpha))
    later = enumerate(pictures + pictures[-1:] * round(COVERED_S * FPS), 1)
    return noisy([*(shot[:2] for shot in shots), *((AWAKE_S + n / FPS, p) for n, p in later)])


def cover_trials() -> Iterator[Trial]:
    hands, people = held_out("hands"), sleepers("still")[::2]
    for n, sleeper in enumerate(people):
        own = hands[n :: len(people)][:HANDS_A_PERSON]
        covers = {name: partial(hand, name, k % 2 == 0) for k, name in enumerate(own)}
        for k, filling in enumerate(FILLINGS):
            band = (n + k) % 2 == 0
            covers[f"{filling} {'band' if band else 'ovals'}"] = partial(patch, filling, band)
        for name, cover in covers.items():
            yield Trial(sleeper.file, f"behind {name}", partial(covered, sleeper, cover), True)


def score_cover(board: Board, trial: Trial, run: Run) -> None:
    name = f"Covered eyes that alarm: {'real hands' if 'hands/' in trial.way else 'patches'}"
    board.avoid(name, bool(run.starts(*CLOSURES)), Failure(trial.name, AWAKE_S + 0.5), 0)
