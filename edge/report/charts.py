"""SVG geometry. A chart has a fixed number of columns, so its size does not grow with the trip."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from edge.report.trip import Span, merged

COLUMNS = 720
HEIGHT = 100
NARROWEST_MARK = 2.5
"""In columns, so that a one-second alert shows on a twelve-hour trip."""
MOST_TICKS = 6
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200)


@dataclass(frozen=True)
class Curve:
    line: str
    area: str
    top: float


class Axis:
    """The trip's time across a chart's width."""

    def __init__(self, span: Span) -> None:
        self.start = span[0]
        self.seconds = max(span[1] - span[0], 1.0)

    def x(self, t: float) -> float:
        return min(max((t - self.start) / self.seconds, 0.0), 1.0) * COLUMNS

    def ticks(self) -> list[float]:
        least = self.seconds / MOST_TICKS
        step = next((s for s in TICK_STEPS_S if s >= least), math.ceil(least / 86400) * 86400)
        first, last = math.ceil(self.start / step), math.floor((self.start + self.seconds) / step)
        return [n * step for n in range(first, last + 1)]

    def marks(self, spans: Iterable[Span]) -> str:
        """A path of full-height blocks."""
        blocks = []
        for start, end in spans:
            left = min(self.x(start), COLUMNS - NARROWEST_MARK)
            blocks.append((left, max(self.x(end), left + NARROWEST_MARK)))
        return "".join(f"M{a:.1f} 0H{b:.1f}V{HEIGHT}H{a:.1f}z" for a, b in merged(blocks))

    def curve(
        self, samples: list[tuple[float, float, float]], worst: np.ufunc, least_top: float
    ) -> Curve | None:
        """Shares from 0 to 1, each with the start and end of its time. A column shows its worst
        sample, as a mean would hide the moment that matters; one with no sample is a gap."""
        if not samples:
            return None
        starts, ends, shares = np.array(samples).T
        shares = shares.clip(0, 1)
        count = min(COLUMNS, round(self.seconds))
        values = np.full(count, np.nan)
        for within in (0.25, 0.5, 0.75):  # A late status speaks for up to three columns.
            times = starts + within * (ends - starts)
            columns = ((times - self.start) / self.seconds * count).astype(int)
            worst.at(values, columns.clip(0, count - 1), shares)
        top = max(least_top, math.ceil(shares.max() * 5) / 5)
        width = COLUMNS / count
        line = area = ""
        for known, stretch in groupby(range(count), lambda n: not math.isnan(values[n])):
            if known:
                points = [((n + 0.5) * width, HEIGHT * (1 - values[n] / top)) for n in stretch]
                left, right = points[0][0] - width / 2, points[-1][0] + width / 2
                points = [(left, points[0][1]), *points, (right, points[-1][1])]
                path = " ".join(f"{x:.1f} {y:.1f}" for x, y in points)
                line += f"M{path}"
                area += f"M{path}V{HEIGHT}H{left:.1f}z"
        return Curve(line, area, top)
