"""The daylight tracker's processor time and error, on real faces enlarged and moved in software."""

import time
from itertools import islice

import cv2
import numpy as np

from edge.settings.visible import VisibleSettings
from edge.visible import EyeTracker, warm_up
from tools.measure.ipd_report import eye_errors, print_table
from tools.train.ipd import open_eyed_faces

SIZES = ((30, 320, 240), (80, 640, 400), (250, 1920, 1080))
"""Eye distance, width and height."""
SPEEDS = {"Still": 0.0, "Swaying": 0.05, "Swinging": 0.15}
"""At the fastest, in eye distances a frame."""
FRAMES_PER_SWING = 30
SWINGS = 10
PEOPLE = 6
NOISE = 4


def measure(face: np.ndarray, eyes: np.ndarray, size: tuple[int, ...], speed: float) -> list[float]:
    """Milliseconds a frame, and the mean error in per cent of the eye distance."""
    distance, width, height = size
    scale = distance / np.linalg.norm(eyes[1] - eyes[0])
    noise = np.random.default_rng(0).standard_normal((height, width), np.float32) * NOISE
    frames, truth = [], []
    for phase in np.arange(FRAMES_PER_SWING) * 2 * np.pi / FRAMES_PER_SWING:
        sway = speed * distance * FRAMES_PER_SWING / (2 * np.pi) * np.cos(phase)
        shift = np.array([width / 2 + sway, height / 2]) - scale * eyes.mean(axis=0)
        moved = cv2.warpAffine(face, np.c_[scale * np.eye(2), shift], (width, height))
        frames.append(cv2.convertScaleAbs(moved + noise))
        truth.append((scale * eyes + shift).tolist())

    tracker, found = EyeTracker(VisibleSettings()), []
    tracker.start(truth[0])
    began = time.process_time()
    for index in range(SWINGS * FRAMES_PER_SWING):
        found.append(tracker.follow(frames[index % FRAMES_PER_SWING], index / 30))
        tracker.correct(truth[index % FRAMES_PER_SWING])
    milliseconds = 1000 * (time.process_time() - began) / len(found)
    return [milliseconds, 100 * eye_errors(np.array(found), np.array(truth * SWINGS)).mean()]


def main() -> None:
    warm_up()
    faces = list(islice(open_eyed_faces("london", held_out=True), PEOPLE))
    rows = []
    for size in SIZES:
        rows.append(["{} px in {}x{}".format(*size)])
        for speed in SPEEDS.values():
            cost, error = np.mean([measure(*face, size, speed) for face in faces], axis=0)
            rows[-1].append(f"{cost:.3f} ms, {error:.1f}%")
    print_table(["Eye distance", *SPEEDS], rows)


if __name__ == "__main__":
    main()
