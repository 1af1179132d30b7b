"""The paper's baseline: every region is tracked, and every track is called an eye."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from edge.frames import Frame, Light, Pixels, Point
from edge.infrared import kalman, regions
from edge.infrared.kalman import ONE, fixed
from edge.infrared.newcomers import REGIONS_JUDGED

WINDOW = 16
COAST_S = 0.2
NOISE, AGILITY, SPEED_NOISE = fixed(1.0), fixed(500.0**2), fixed(100.0**2)


def plain_regions(bright: Pixels, dark: Pixels) -> list[Point]:
    """As published: subtract, keep the brightest pixels, centre windows that do not overlap."""
    difference = cv2.subtract(bright, dark)
    histogram = np.bincount(difference.ravel(), minlength=256)
    threshold = regions.back_integrate(histogram, int(difference.size * regions.KEPT_SHARE))
    count, labels = cv2.connectedComponents(np.uint8(difference > threshold))
    rows, columns = np.nonzero(labels)
    sizes = np.bincount(labels[rows, columns], minlength=count)
    found: list[Point] = []
    for at in np.argsort(difference[rows, columns])[::-1]:
        x, y = float(columns[at]), float(rows[at])
        is_apart = all(max(abs(x - a), abs(y - b)) >= WINDOW for a, b in found)
        if is_apart and sizes[labels[rows[at], columns[at]]] >= regions.SMALLEST_REGION:
            found.append((x, y))
    return found


def balanced_regions(bright: Pixels, dark: Pixels) -> list[Point]:
    """The regions that one of the tracker's own searches would judge."""
    table = regions.make_regions(bright.shape)
    table = table[: regions.find_regions(bright, dark, regions.make_workspace(bright.shape), table)]
    table["promise"][table["sign"] < 0] = 0
    taken = [regions.take_region(table) for _ in range(REGIONS_JUDGED)]
    return [(table["x"][number], table["y"][number]) for number in taken if number >= 0]


@dataclass
class Filter:
    state: np.ndarray
    seen_at: float

    @property
    def position(self) -> Point:
        return self.state[kalman.X] / ONE, self.state[kalman.Y] / ONE


class ThresholdAndKalman:
    def __init__(self, find: Callable[[Pixels, Pixels], list[Point]]) -> None:
        self._find = find
        self._filters: list[Filter] = []
        self._last: Frame | None = None

    def process(self, frame: Frame, light: Light) -> list[Point]:
        """Unlike the tracker, it is told which frames are bright."""
        last, self._last = self._last, frame
        if last is None:
            return []
        bright, dark = (frame, last) if light is Light.BRIGHT else (last, frame)
        free = self._find(bright.pixels, dark.pixels)
        for track in self._filters:
            kalman.predict(track.state, fixed(frame.t - last.t), AGILITY)
            away = [np.hypot(*np.subtract(point, track.position)) for point in free]
            if away and min(away) < WINDOW:
                x, y = free.pop(int(np.argmin(away)))
                kalman.correct(track.state, fixed(x), fixed(y), NOISE)
                track.seen_at = frame.t
        self._filters = [track for track in self._filters if frame.t - track.seen_at < COAST_S]
        for x, y in free:
            self._filters.append(Filter(np.zeros(kalman.STATE_SIZE, np.int64), frame.t))
            kalman.start(self._filters[-1].state, fixed(x), fixed(y), 0, 0, NOISE, SPEED_NOISE)
        return [track.position for track in self._filters]
