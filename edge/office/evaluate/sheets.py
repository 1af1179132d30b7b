"""Contact sheets: a few frames around a moment, with what the monitor made of each."""

import bisect
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from edge.frames import Frame
from edge.office.evaluate.rules import Finding
from edge.office.evaluate.run import Run

WIDTH, HEIGHT, EYES_APART = 300, 240, 70
STATES = {"o": "open", "s": "shut", "u": "unknown", "-": "no face"}
FACE_STAYS_S = 1.0
TILES, COLUMNS, STEP_S = 12, 4, 0.35
SHOWN_S = TILES * STEP_S
BEFORE_LABEL_S, BEFORE_ALERT_S = 0.5, 3.3
"""A sheet shows what follows the start of a label, or what leads up to an alert."""


class Reel:
    """The frames that a sheet may need, kept as the video plays: decoding is the main cost."""

    def __init__(self, labelled: Iterable[float]) -> None:
        self._begins = sorted(t - BEFORE_LABEL_S for t in labelled)
        self._kept: list[tuple[float, int, np.ndarray]] = []
        """The time, the frame's number and its close-up as a JPEG."""

    def keeping(self, frames: Iterable[Frame], run: Run) -> Iterator[Frame]:
        """The run grows meanwhile. A frame waits until it is known whether an alert follows."""
        waiting: deque[tuple[float, int, np.ndarray]] = deque()
        for number, frame in enumerate(frames):
            if not waiting or frame.t // STEP_S > waiting[-1][0] // STEP_S:
                waiting.append((frame.t, number, frame.pixels.copy()))
            yield frame
            while waiting and waiting[0][0] < frame.t - BEFORE_ALERT_S:
                self._keep_if_needed(*waiting.popleft(), run)
        for shot in waiting:
            self._keep_if_needed(*shot, run)

    def _keep_if_needed(self, t: float, number: int, pixels: np.ndarray, run: Run) -> None:
        begun = bisect.bisect(self._begins, t)
        by_label = begun and t < self._begins[begun - 1] + SHOWN_S
        if by_label or (run.alerts and t < run.alerts[-1].start - BEFORE_ALERT_S + SHOWN_S):
            jpeg = cv2.imencode(".jpg", close_up(pixels, t, run), [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            self._kept.append((t, number, jpeg))

    def sheet(self, name: str, run: Run, error: Finding) -> bytes:
        """As a PNG."""
        first = error.t - (BEFORE_ALERT_S if error.wrong == "false" else BEFORE_LABEL_S)
        tiles = [
            tile(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)), t, run.states[number], run)
            for t, number, jpeg in self._kept
            if first <= t < first + SHOWN_S
        ]
        title = f"{name[-40:]} at {clock(error.t)}, {error.wrong}: {error.detail}"
        picture = np.vstack([banner(title, COLUMNS * WIDTH), *rows(tiles[:TILES], COLUMNS)])
        return cv2.imencode(".png", picture)[1].tobytes()


def clock(t: float) -> str:
    """As a video player shows it."""
    minutes, seconds = divmod(round(t, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{seconds:04.1f}" if hours else f"{minutes}:{seconds:04.1f}"


def close_up(pixels: np.ndarray, t: float, run: Run) -> np.ndarray:
    """The driver's face, or the whole picture where none was seen."""
    size, room = np.array(pixels.shape[::-1]), np.array([WIDTH, HEIGHT])
    scale, middle = min(room / size), size / 2
    before = bisect.bisect(run.places, t, key=lambda place: place[0]) - 1
    if before >= 0 and t - run.places[before][0] <= FACE_STAYS_S:
        eyes = np.reshape(run.places[before][1:], (2, 2))
        apart = 1 + math.dist(*eyes)
        scale, middle = max(scale, EYES_APART / apart), eyes.mean(axis=0) + np.array([0, apart / 3])
    warp = np.c_[scale * np.eye(2), room / 2 - scale * middle]
    return cv2.warpAffine(pixels, warp, (WIDTH, HEIGHT))


def tile(face: np.ndarray, t: float, state: str, run: Run) -> np.ndarray:
    sounding = [alert.kind for alert in run.alerts if alert.start <= t < alert.end][-1:]
    words = "  ".join([clock(t), STATES[state], *sounding])
    caption = banner(words, WIDTH, (80, 80, 255) if sounding else (255,) * 3)
    return np.vstack([cv2.cvtColor(face, cv2.COLOR_GRAY2BGR), caption])


def banner(words: str, width: int, colour: Sequence[int] = (255, 255, 255)) -> np.ndarray:
    strip = np.zeros((24, width, 3), np.uint8)
    words = words.encode("ascii", "replace").decode()  # OpenCV 4 has no other letters.
    return cv2.putText(strip, words, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)


def rows(tiles: list[np.ndarray], columns: int) -> list[np.ndarray]:
    tiles = tiles + [np.zeros_like(tiles[0]) for _ in range(-len(tiles) % columns)]
    return [np.hstack(tiles[n : n + columns]) for n in range(0, len(tiles), columns)]
