"""Real shut frames, held while the head moves under a shadow that does not.

Each is played with the anchor and without it, since holding a track could hide a sleep.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

import cv2
import numpy as np

from edge.capture.video import VideoFile
from edge.face.anchor import Anchor
from edge.frames import Frame
from tools import mesh
from tools.data import data_folder, load_mesh
from tools.measure.tampering import hold_frame
from tools.measure.videos import alarms, labelled_blinks, most_shut

TRIALS_A_CLIP = 6


def shadows(
    shape: tuple[int, ...], eyes: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    rows, columns = np.indices(shape)
    (middle_x, middle_y), size = eyes.mean(axis=0), np.linalg.norm(eyes[1] - eyes[0])
    x, y, angle = (columns - middle_x) / size, (rows - middle_y) / size, random.uniform(0, 6.3)
    past_edge = x * np.cos(angle) + y * np.sin(angle) + random.normal(0, 0.3)
    bars = (y < random.uniform(-0.6, -0.3)) | (abs(y - 0.7 + 0.1 * x) < 0.15)
    return {
        "no shadow": np.ones(shape),
        "one edge": np.clip(0.7 + past_edge * random.uniform(0.6, 6), 0.35, 1),
        "a visor's and a wheel's": np.where(bars, random.uniform(0.2, 0.6), 1),
    }


def leaning(
    frames: list[Frame], shut_at: float, eyes: np.ndarray, random: np.random.Generator
) -> Iterator[Frame]:
    """The head shifts, rolls and nears, starting up to a quarter of a second before it sleeps."""
    size = np.linalg.norm(eyes[1] - eyes[0])
    start, seconds = shut_at - random.uniform(0, 0.25), random.uniform(0.2, 0.7)
    across, down, roll, growth = random.uniform([-0.15, -0.5, -12, -0.1], [0.15, 0.2, 12, 0.3])
    pivot = (eyes.mean(axis=0) + np.array([0, size / 2])).tolist()
    for frame in frames:
        done = float(np.clip((frame.t - start) / seconds, 0, 1))
        matrix = cv2.getRotationMatrix2D(pivot, roll * done, 1 + growth * done)
        matrix[:, 2] += np.array([across, down]) * size * done
        moved = cv2.warpAffine(
            frame.pixels, matrix, frame.pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        yield replace(frame, pixels=moved)


def main() -> None:
    random, counts = np.random.default_rng(0), defaultdict(Counter)
    for name, spans in labelled_blinks().items():
        path = data_folder() / "blinks" / name
        with VideoFile(path) as video:
            frames = list(video)
        at = most_shut(path, frames, spans)
        first, eyes = max(at - 30, 0), mesh.eye_centres(load_mesh(name)["points"])[at]
        held = list(hold_frame(frames[first : at + 1], at - first, 1.5))
        for _ in range(TRIALS_A_CLIP):
            moving = list(leaning(held, frames[at].t, eyes, random))
            for kind, gain in shadows(held[0].pixels.shape, eyes, random).items():
                shaded = [replace(f, pixels=(f.pixels * gain).astype(np.uint8)) for f in moving]
                with patch.object(Anchor, "eyes", return_value=None):
                    unanchored = alarms(shaded)
                alarmed = alarms(shaded)
                counts[kind].update(trials=1, alarms=alarmed, lost=unanchored and not alarmed)
    for kind, count in counts.items():
        print(
            f"{kind}: {count['alarms']} of {count['trials']} alarm; "
            f"{count['lost']} lost to the anchor"
        )


if __name__ == "__main__":
    main()
