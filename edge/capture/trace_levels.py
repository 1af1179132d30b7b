"""What open and shut measure in a trace. It has no unit, so only the whole file can tell."""

import math
from collections.abc import Iterator

import numpy as np

from edge.observations import Eye, EyeState, Observation

BLINK_SPAN_S = 0.25  # from a blink's bottom to open lids, either way
BLINK_SHARE, BLINK_NOISE_RATIO = 0.62, 8.0
WIDE_QUANTILE = 0.99  # the eyes may be shut for nearly all of a trace
WILD_S, WILD_IN_S = 1.0, 20.0  # in a file this long, a level that lasts less is not the open one
SHUT_QUANTILE, BOTTOM_SHARE = 0.002, 0.2  # of all rows, and of those inside blinks
SHUT_LEVELS = (0.17, 0.6)  # of the open gap: lower reads as shut anyway, and higher is not shut
LAPSE_SHARE, SHUT_SHARE, WILD_SHARE = 0.1, 0.25, 2.0
SETTLING_S, WILD_START_S = 2.0, 5.0
ABSENT_S, OTHER_EYES_SHARE = 30.0, 0.7  # together, the evidence of a new driver


def open_gap(times: np.ndarray, gaps: np.ndarray) -> float:
    """The usual gap around blinks or, with none, of the rows in which an eye is open."""
    widest, step_s = _widest(times, gaps)
    around = _around_blinks(widest, step_s)
    if len(around):
        return float(np.median(around))
    if len(widest) >= 3:
        # A tracker's wild value seldom lasts three rows.
        widest = np.minimum.reduce([widest[:-2], widest[1:-1], widest[2:]])
    if not len(widest := widest[widest >= 0]):
        return 0.0
    lasts_s = len(widest) * step_s
    share = min(WIDE_QUANTILE, 1 - WILD_S / lasts_s) if lasts_s > WILD_IN_S else WIDE_QUANTILE
    return float(np.median(widest[widest >= np.quantile(widest, share) / 2]))


def shut_gap(times: np.ndarray, gaps: np.ndarray) -> float:
    """What a shut eye measures if blinks show it to be well over zero, as an aspect ratio is."""
    widest, step_s = _widest(times, gaps)
    around = _around_blinks(widest, step_s)
    if not len(around):
        return 0.0
    bottoms = BOTTOM_SHARE * len(around) / len(widest)
    zeros = widest < LAPSE_SHARE * np.median(around)
    # Zeros that two blinks do not reach are a tracker's lapse.
    if zeros.mean() < bottoms and np.count_nonzero(np.diff(zeros)) <= 2:
        widest = widest[~zeros]
    lowest = float(np.quantile(widest, min(SHUT_QUANTILE, bottoms)))
    return lowest if SHUT_LEVELS[0] < lowest / np.median(around) < SHUT_LEVELS[1] else 0.0


def observations(times: np.ndarray, gaps: np.ndarray) -> Iterator[Observation]:
    """Until a driver's eyes have been open for a moment, the file's levels say what is shut."""
    gaps = gaps - shut_gap(times, gaps)
    usual = open_gap(times, gaps)
    if usual and times[-1] > WILD_START_S:
        start = gaps[: np.searchsorted(times, WILD_START_S)]
        start[start > WILD_SHARE * usual] = math.nan
    arrivals, limit = _new_drivers(times, gaps), SHUT_SHARE * usual
    driver, previous, open_s = 0, 0.0, 0.0
    for index, row in enumerate(np.column_stack((times.round(6), gaps))):
        t, left, right = row.tolist()
        if index in arrivals:
            driver, open_s = driver + 1, 0.0
        elif open_s < SETTLING_S:
            open_s = open_s + t - previous if left > limit or right > limit else 0.0
        previous, closed = t, limit if open_s < SETTLING_S else -math.inf
        eyes = (_eye(left, closed), _eye(right, closed))
        yield Observation(t, index, eyes=eyes, driver=driver, gap_in_eye_distances=False)


def _widest(times: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, float]:
    """The wider eye's gap wherever there is one, and the usual time between rows."""
    widest = np.fmax(gaps[:, 0], gaps[:, 1])
    step_s = float(np.median(np.diff(times))) if len(times) > 1 else 0.0
    return widest[~np.isnan(widest)], max(step_s, 0.001)


def _around_blinks(widest: np.ndarray, step_s: float) -> np.ndarray:
    """For each row inside a blink, the gap either side. Empty with fewer than two blinks."""
    span = math.ceil(BLINK_SPAN_S / step_s)
    around, inside = np.minimum(widest[: -2 * span], widest[2 * span :]), widest[span:-span]
    if not len(around):
        return around
    least_depth = BLINK_NOISE_RATIO * np.median(abs(np.diff(widest)))
    (rows,) = np.nonzero(
        (around > 0) & (inside < BLINK_SHARE * around) & (around - inside > least_depth)
    )
    return around[rows if len(rows) and np.ptp(rows) > 4 * span else []]


def _new_drivers(times: np.ndarray, gaps: np.ndarray) -> set[int]:
    """The rows at which eyes of another size appear after an absence."""
    (seen,) = np.nonzero(~np.isnan(gaps).all(axis=1))
    spells = np.split(seen, np.flatnonzero(np.diff(times[seen]) > ABSENT_S) + 1)
    sizes = [open_gap(times[rows], gaps[rows]) for rows in spells]
    return {
        int(rows[0])
        for rows, before, after in zip(spells[1:], sizes, sizes[1:], strict=False)
        if min(before, after) < OTHER_EYES_SHARE * max(before, after)
    }


def _eye(gap: float, closed: float) -> Eye:
    if math.isnan(gap):
        return Eye(None, None, EyeState.UNKNOWN, None)
    return Eye(None, None, EyeState.CLOSED if gap <= closed else EyeState.OPEN, gap)
