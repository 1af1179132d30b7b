"""The record of a run's time. A status, a retained state and a minute's line are each a slice."""

from enum import IntEnum
from sys import intern

import numpy as np

from edge.office.history.reading import Entry
from edge.office.history.spans import Span
from edge.settings.fatigue import FatigueSettings

LONGEST_STATUS_S = 2.5
"""Status comes each second. One that follows a longer silence speaks for a second only."""
LONGEST_STATE_S = 65.0
COVERAGE_WINDOW_S = 60.0
SLOW_KMH = FatigueSettings().mute_below_kmh
UNSEEN_KINDS = ("driver_unseen", "camera_blocked")
UNSEEN_STATES = (*UNSEEN_KINDS, "unknown")


class Motion(IntEnum):
    """At the end of a slice."""

    STOPPED = 0
    MOVING = 1
    UNKNOWN = 2


SLICE = np.dtype(
    [
        ("start", "f8"),
        ("end", "f8"),
        ("driving_s", "f4"),
        ("unwatched_s", "f4"),
        ("coverage", "f4"),
        ("drowsiness", "f4"),
        ("perclos", "f4"),
        ("stint", "i8"),  # One spell with the ignition on, in one run.
        ("motion", "i1"),
        ("unseen", "?"),
        ("driver", "O"),
        ("picture", "O"),
        ("mode", "O"),
    ]
)


class Slices:
    """Gathers entries of one type, in any order and with repeats."""

    def __init__(self) -> None:
        self._blocks: list[np.ndarray] = []
        self._rows: list[tuple[object, ...]] = []

    def add_minute(self, minute: Entry) -> None:
        start = min(minute.t - 60 if minute.start is None else minute.start, minute.t)
        driving_s = max(minute.driving_s, 0.0)
        moving = driving_s > 0 and driving_s > minute.t - start - 1.5
        unwatched_s = minute.unwatched_s
        if driving_s > COVERAGE_WINDOW_S - 1.5 and minute.coverage is not None:
            unwatched_s = max(unwatched_s, driving_s * (1 - minute.coverage))  # Brief losses too.
        unwatched_s = min(max(unwatched_s, 0.0), driving_s)
        self._add(minute, start, driving_s, unwatched_s, moving, 0 < driving_s <= unwatched_s)

    def add_status(self, status: Entry) -> None:
        """Its length is known only once its neighbours are."""
        speed = status.speed_kmh
        moving = status.state != "standby" and (speed is None or abs(speed) >= SLOW_KMH)
        self._add(status, status.t, moving, 0.0, moving, status.state in UNSEEN_STATES)

    def take(self) -> np.ndarray:
        slices = np.concatenate([*self._blocks, np.array(self._rows, SLICE)])
        self._blocks, self._rows = [], []
        if (np.diff(slices["end"]) > 0).all():
            return slices
        return slices[np.unique(slices["end"], return_index=True)[1]]

    def _add(
        self, e: Entry, start: float, driving: float, unwatched: float, moving: bool, unseen: bool
    ) -> None:
        motion = moving * (1 + (e.speed_kmh is None))  # A Motion, without the enum's cost.
        figures = start, e.t, driving, unwatched, e.coverage, e.drowsiness, e.perclos
        names = intern(e.driver_id or ""), intern(e.picture or ""), intern(e.mode or "")
        self._rows.append((*figures, e.trip or 0, motion, unseen, *names))
        if len(self._rows) == 10_000:
            self._blocks.append(np.array(self._rows, SLICE))
            self._rows = []


def measure_statuses(slices: np.ndarray, began: float, longest_s: float, blind: list[Span]) -> None:
    """Gives each status the time since the last, and its share of what `coverage` left out."""
    ends = slices["end"]
    before = np.minimum(np.append(began, ends[:-1]), ends)
    known = ends - before <= longest_s
    for start, end in blind:  # A wait for frames has no status, but is known to be unseen.
        inside = slice(*np.searchsorted(ends, [start, end + longest_s]))
        known[inside] |= before[inside] >= start - longest_s
    slices["start"] = np.where(known, before, ends - 1)
    slices["driving_s"] *= ends - slices["start"]
    # Coverage speaks for the last minute, so it is read once a minute, from each stop backwards.
    _, lasts = stretches(slices["driving_s"] > 0)
    stop = ends[lasts[np.searchsorted(lasts, np.arange(len(ends)))]]
    read_at = stop - (stop - ends + 0.5) // COVERAGE_WINDOW_S * COVERAGE_WINDOW_S
    coverage = slices["coverage"][np.searchsorted(ends, read_at + 0.5, side="right") - 1]
    slices["unwatched_s"] = slices["driving_s"] * (1 - np.nan_to_num(coverage, nan=1).clip(0, 1))


def stretches(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last index of each stretch in which no column changes."""
    if not (count := len(columns[0])):
        return np.zeros(0, int), np.zeros(0, int)
    changes = np.flatnonzero(np.any([column[1:] != column[:-1] for column in columns], axis=0))
    return np.append(0, changes + 1), np.append(changes, count - 1)


def gaps_after(slices: np.ndarray) -> np.ndarray:
    """Whether time is missing between each slice and the next."""
    return slices["start"][1:] - slices["end"][:-1] > 1.5


def pieces(slices: np.ndarray) -> np.ndarray:
    """A number for each slice, which changes at every gap."""
    return np.cumsum(np.append(0, gaps_after(slices)))[: len(slices)]


def spans_where(slices: np.ndarray, chosen: np.ndarray) -> list[Span]:
    firsts, lasts = stretches(chosen, pieces(slices))
    keep = chosen[firsts]
    starts, ends = slices["start"][firsts[keep]], slices["end"][lasts[keep]]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
