"""SVG geometry. A chart has a fixed number of columns, so its size does not grow with the trip."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from edge.office.history.slices import stretches
from edge.office.history.spans import Span, merged
from edge.office.history.totals import ENOUGH_S, Totals

COLUMNS = 720
HEIGHT = 100
STEPS = 360
NARROWEST_MARK = 4
"""In columns, so that a one-second alert shows on a twelve-hour trip."""
MOST_TICKS = 6
LEAST_RATED_S = 60
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200)


class Curve(NamedTuple):
    path: str
    top: float


class Axis:
    """Time across a chart's width."""

    def __init__(self, span: Span, zero: float = 0.0, most_ticks: int = MOST_TICKS) -> None:
        """Ticks fall on round numbers of seconds from `zero`."""
        self.start = span[0]
        self.seconds = max(span[1] - span[0], 1.0)
        least = self.seconds / most_ticks
        step = next((s for s in TICK_STEPS_S if s >= least), math.ceil(least / 86400) * 86400)
        first = math.ceil((self.start - zero) / step)
        last = math.floor((self.start + self.seconds - zero) / step)
        self.step, self.ticks = step, [zero + n * step for n in range(first, last + 1)]
        self.grid = "".join(f"M{self.x(t):.0f} 0v{HEIGHT}" for t in self.ticks)

    def x(self, t: float) -> float:
        return min(max((t - self.start) / self.seconds, 0.0), 1.0) * COLUMNS

    def percent(self, t: float) -> float:
        return round(100 * self.x(t) / COLUMNS, 2)

    def marks(self, spans: Iterable[Span], narrowest: float = NARROWEST_MARK) -> str:
        """A path of full-height blocks."""
        blocks = []
        for start, end in spans:
            if end >= self.start and start <= self.start + self.seconds:
                left = min(self.x(start), COLUMNS - narrowest)
                blocks.append((left, max(self.x(end), left + narrowest)))
        return "".join(f"M{a:.1f} 0H{b:.1f}V{HEIGHT}H{a:.1f}z" for a, b in merged(blocks))

    def steps(self, slices: np.ndarray, name: str, least_top: float) -> Curve | None:
        """A share from 0 to 1. Each step shows its highest, as a mean would hide the moment that
        matters; one with no figure is a gap."""
        ends = ((slices["end"] - self.start) / self.seconds * STEPS).round(3)
        starts = ((slices["start"] - self.start) / self.seconds * STEPS).round(3)
        shown = ~np.isnan(slices[name]) & (ends > 0) & (starts < STEPS)
        if not shown.any():
            return None
        shares = slices[name][shown].clip(0, 1)
        firsts = starts[shown].clip(0).astype(int)
        counts = (np.ceil(ends[shown].clip(max=STEPS)).astype(int) - firsts).clip(1)
        within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        values = np.full(STEPS, -1.0)
        np.maximum.at(values, np.repeat(firsts, counts) + within, np.repeat(shares, counts))
        top = max(least_top, math.ceil(shares.max() * 5 - 1e-6) / 5)
        # A known figure is at least a line high, so that none is told from unknown.
        heights = np.where(values < 0, 0, np.maximum(np.rint(HEIGHT * values / top), 2)).astype(int)
        _, lasts = stretches(heights)
        rights = (lasts + 1) * COLUMNS // STEPS
        path = _filled("V%dH%d" * len(lasts), HEIGHT - heights[lasts], rights)
        return Curve(f"M0 {HEIGHT}{path}V{HEIGHT}z", top)

    def line(self, times: np.ndarray, values: np.ndarray, low: float, high: float) -> str:
        """Broken where a value is unknown, or where samples are missing."""
        stride = math.ceil(len(times) / STEPS)
        times, values = times[::stride], values[::stride]
        known = ~np.isnan(values)
        joined = np.append(False, known[:-1] & (np.diff(times) < 2.5 * stride))[known]
        xs = np.rint((times[known] - self.start) / self.seconds * COLUMNS).astype(int)
        ys = np.rint(HEIGHT * ((high - values[known]) / (high - low)).clip(0, 1)).astype(int)
        return _filled("".join(["L%d %d" if on else "M%d %dh0" for on in joined.tolist()]), xs, ys)


def _filled(pattern: str, firsts: np.ndarray, seconds: np.ndarray) -> str:
    """One formatting call for a whole path is much quicker than one for each point."""
    return pattern % tuple(np.column_stack([firsts, seconds]).ravel().tolist())


class Evidence(NamedTuple):
    """The eyelids and the head around one alert. Time counts from its raising."""

    axis: Axis
    shut: str
    unseen: str
    lids: str
    turn: str
    nod: str
    gaze_aside: str
    gaze_down: str


WIDEST_LIDS, WIDEST_ANGLE = 1.25, 60.0
CLOSE_VIEW_S = 20.0


def evidence(curves: np.ndarray) -> list[Evidence]:
    """A long alert is shown whole, after a closer view of how it began."""
    beginning = curves[:, curves[0] <= CLOSE_VIEW_S]
    is_long = curves[0, -1] > 3 * CLOSE_VIEW_S and beginning.shape[1] > 1
    return [_view(part) for part in ([beginning, curves] if is_long else [curves])]


def _view(curves: np.ndarray) -> Evidence:
    times, eyes, left, right, *angles = curves
    axis = Axis((times[0], times[-1]))
    states = np.nan_to_num(eyes, nan=-1)
    firsts, lasts = stretches(states)
    ends = times[np.minimum(lasts + 1, len(times) - 1)]
    shut, unseen = (
        axis.marks(zip(times[firsts][chosen].tolist(), ends[chosen].tolist(), strict=True), 1)
        for chosen in (states[firsts] == 0, states[firsts] < 0)
    )
    # The wider eye is the one that decides.
    lids = axis.line(times, np.fmax(left, right), 0, WIDEST_LIDS)
    lines = (axis.line(times, angle, -WIDEST_ANGLE, WIDEST_ANGLE) for angle in angles)
    return Evidence(axis, shut, unseen, lids, *lines)


class Hours(NamedTuple):
    """The chart of the hours of the day: alarms an hour driven, or else their number."""

    sleep: list[float]
    other: list[float]
    driven_s: list[float]
    sure: list[bool]
    top: float
    worst: int
    as_rate: bool

    @classmethod
    def of(cls, totals: Totals) -> "Hours | None":
        driven_s, alarms = totals.by_hour[0], totals.by_hour[1:]
        if not alarms.any():
            return None
        as_rate = driven_s.max() >= LEAST_RATED_S and totals.rated.total() >= 0.9 * totals.alarms
        sure = np.ones(24, bool)
        if as_rate:
            alarms = alarms * 3600 / np.maximum(driven_s, LEAST_RATED_S)
            sure = driven_s >= min(ENOUGH_S, driven_s.max() / 2)
        sums = alarms.sum(axis=0)
        sums = sums * sure if (sums * sure).any() else sums
        scale = 10 ** np.floor(np.log10(sums.max()))
        top = next(
            step * scale for step in (1, 1.5, 2, 3, 4, 6, 8, 10) if step * scale >= sums.max()
        )
        # An hour of sleep is worse than any hour of glances.
        gravest = next(row for row in (alarms[0] * sure, alarms[0], sums) if row.any())
        (sleep, other), worst = alarms.tolist(), int(gravest.argmax())
        return cls(sleep, other, driven_s.tolist(), sure.tolist(), top, worst, as_rate)
