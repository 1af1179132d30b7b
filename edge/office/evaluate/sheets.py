"""Contact sheets: a few frames around a moment, with what the monitor made of each."""

import bisect
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from edge.office.evaluate.run import Run

WIDTH, HEIGHT, EYES_APART = 300, 240, 70
STATES = {"o": "open", "s": "shut", "u": "unknown", "-": "no face"}
FACE_STAYS_S = 1.0


def clock(t: float) -> str:
    """As a video player shows it."""
    minutes, seconds = divmod(round(t, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{seconds:04.1f}" if hours else f"{minutes}:{seconds:04.1f}"


def tile(pixels: np.ndarray, t: float, state: str, run: Run) -> np.ndarray:
    """Close up on the driver's face, or the whole picture where none was seen."""
    size, room = np.array(pixels.shape[::-1]), np.array([WIDTH, HEIGHT])
    scale, middle = min(room / size), size / 2
    before = bisect.bisect(run.places, t, key=lambda place: place[0]) - 1
    if before >= 0 and t - run.places[before][0] <= FACE_STAYS_S:
        eyes = np.reshape(run.places[before][1:], (2, 2))
        apart = 1 + math.dist(*eyes)
        scale, middle = max(scale, EYES_APART / apart), eyes.mean(axis=0) + np.array([0, apart / 3])
    warp = np.c_[scale * np.eye(2), room / 2 - scale * middle]
    picture = cv2.cvtColor(cv2.warpAffine(pixels, warp, (WIDTH, HEIGHT)), cv2.COLOR_GRAY2BGR)
    sounding = [alert.kind for alert in run.alerts if alert.start <= t < alert.end][-1:]
    words = "  ".join([clock(t), STATES[state], *sounding])
    return np.vstack([picture, banner(words, WIDTH, (80, 80, 255) if sounding else (255,) * 3)])


def banner(words: str, width: int, colour: Sequence[int] = (255, 255, 255)) -> np.ndarray:
    strip = np.zeros((24, width, 3), np.uint8)
    words = words.encode("ascii", "replace").decode()  # OpenCV 4 has no other letters.
    return cv2.putText(strip, words, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)


def grid(tiles: list[np.ndarray], columns: int) -> np.ndarray:
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[n : n + columns]) for n in range(0, len(tiles), columns)])


def tiles_at(
    frames: Iterable[tuple[float, np.ndarray]], run: Run, moments: Sequence[Sequence[float]]
) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each list of times gives its number and its tiles, in one pass that keeps no frames."""
    wanted = deque(
        sorted((min(t, run.seconds), n) for n, times in enumerate(moments) for t in times)
    )
    tiles = defaultdict(list)
    for (t, pixels), state in zip(frames, run.states, strict=False):
        while wanted and wanted[0][0] <= t + 0.005:  # Events round their times.
            number = wanted.popleft()[1]
            tiles[number].append(tile(pixels, t, state, run))
            if len(tiles[number]) == len(moments[number]):
                yield number, tiles.pop(number)
        if not wanted:
            return
