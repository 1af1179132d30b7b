"""Trips: what one driver did in one vehicle between rests, through any restarts of the monitor."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from edge.office.history import slices as sl
from edge.office.history.episodes import Episode
from edge.office.history.runs import Run
from edge.office.history.spans import Span, merged, total, without

REST_S = 3600.0
"""A stop this long ends a trip. A statutory break of 45 minutes does not."""
NO_ALERT_S = 6 * 3600.0
"""Where only alerts are on record, this long without one is taken for a rest."""
CARD_HEARD_S = 60.0
"""A driver's card is first heard some seconds into the trip."""
CLOCK_ERROR_S = 120.0
WORST_S = 600.0


@dataclass
class Trip:
    unit: str
    driver: str
    span: Span
    epoch: float | None
    """Added to the trip's times to give Unix time."""
    runs: list[Run]
    slices: np.ndarray
    episodes: list[Episode]
    yawns: list[float]
    clipped: bool = False
    """Part of it lies outside the report's dates."""

    @property
    def source(self) -> str | None:
        """A replay anywhere in it outweighs the camera."""
        return max((run.source or "" for run in self.runs), default="") or None

    @property
    def clock_epoch(self) -> float | None:
        """A file is played at any speed, so its times are told from its start."""
        return None if self.source == "file" else self.epoch

    @property
    def ending(self) -> Run | None:
        """The run whose record stops where this trip does."""
        last = self.runs[-1]
        last_known = last.slices["end"][-1] if len(last.slices) else last.end
        return last if self.span[1] >= last_known - 1 and not self.clipped else None

    @cached_property
    def driving_s(self) -> float:
        return float(self.slices["driving_s"].sum(dtype=float))

    @property
    def parked(self) -> bool:
        return len(self.slices) > 0 and not self.driving_s

    @cached_property
    def alarms(self) -> list[Episode]:
        return [episode for episode in self.episodes if episode.is_alarm]

    @property
    def yawn_spans(self) -> list[Span]:
        return [(t, t) for t in self.yawns]

    @cached_property
    def stops(self) -> list[Span]:
        """Too slow for alerts to sound, or with the ignition off."""
        slow = sl.spans_where(self.slices, self.slices["driving_s"] == 0)
        return merged([(a, b) for a, b in slow if b > a] + self._gaps(off=True))

    @cached_property
    def unrecorded(self) -> list[Span]:
        return self._gaps(off=False)

    @cached_property
    def unseen(self) -> list[Span]:
        """Spells of driving in which the eyes could not be judged."""
        alerts = [e.span for e in self.episodes if e.kind in sl.UNSEEN_KINDS and not e.muted]
        spells = merged(sl.spans_where(self.slices, self.slices["unseen"]) + alerts)
        outside = [(-inf, self.span[0]), (self.span[1], inf)]
        return without(spells, merged(outside + self.stops + self.unrecorded))

    @cached_property
    def unseen_s(self) -> float:
        """The spells or, if it is more, the sum that counts the briefest loss of sight."""
        unseen_s = max(total(self.unseen), float(self.slices["unwatched_s"].sum(dtype=float)))
        return min(unseen_s, self.driving_s) if len(self.slices) else unseen_s

    @cached_property
    def longest_unwatched_s(self) -> float:
        return max((b - a for a, b in merged(self.unseen + self.unrecorded)), default=0.0)

    @cached_property
    def worst_minutes(self) -> Span | None:
        """The ten minutes with the gravest alarms, if the trip is long enough to hide them."""
        alarms, (start, end) = self.alarms, self.span
        if not alarms or end - start < 2 * WORST_S:
            return None
        raised = np.array([alarm.raised for alarm in alarms])
        sums = np.append(0, np.cumsum([alarm.weight for alarm in alarms]))
        beyond = np.searchsorted(raised, raised + WORST_S, side="right")
        first = int(np.argmax(sums[beyond] - sums[:-1]))
        last = alarms[beyond[first] - 1]
        # The window can begin anywhere between these two times and still hold all those alarms.
        latest = float(raised[first])
        earliest = min(last.end - WORST_S, latest)
        middle, zero = (earliest + latest) / 2, self.clock_epoch or 0.0
        whole_minute = 60 * round((zero + middle) / 60) - zero
        begins = whole_minute if earliest <= whole_minute <= latest else middle
        begins = min(max(begins, start), end - WORST_S)
        return begins, begins + WORST_S

    def seconds_by(self, column: str) -> Counter[str]:
        """Driving time for each `mode` or `picture`."""
        names, seconds = self.slices[column], Counter[str]()
        for name in set(names):
            seconds[name] = round(float(self.slices["driving_s"][names == name].sum()))
        return +seconds

    def on_record(self, t: float) -> bool:
        """Whether the time around `t` is counted. A power cut loses up to a minute's line."""
        after = np.searchsorted(self.slices["start"], t + 1)
        return bool(after and self.slices["end"][after - 1] >= t - 61)

    def _gaps(self, off: bool) -> list[Span]:
        before, after = self.slices[:-1], self.slices[1:]
        switched_off = (before["motion"] == sl.Motion.STOPPED) & (before["stint"] != after["stint"])
        gaps = sl.gaps_after(self.slices) & (switched_off == off)
        return list(zip(before["end"][gaps].tolist(), after["start"][gaps].tolist(), strict=True))


def trips_of(unit: str, runs: list[Run], dates: Span) -> Iterator[Trip]:
    """Moves the runs onto their trips' clocks. Of dated trips, gives the part within `dates`."""
    for chain in _chains(runs):
        for number, run in enumerate(chain):
            _shift(run, chain[0], chain[number - 1].end if number else None, number)
        yield from _split(unit, chain, dates)


def _chains(runs: list[Run]) -> list[list[Run]]:
    """Runs that may share a trip: those that follow closely, or one file's undated ones."""
    chains: list[list[Run]] = []
    end = -inf
    for run in sorted(runs, key=lambda run: -inf if run.epoch is None else run.epoch + run.start):
        before = chains[-1][-1] if chains else None
        if run.epoch is None:
            follows = before and not before.boot and not run.boot
        else:
            live = before and before.source == run.source == "camera"
            follows = live and -CLOCK_ERROR_S < run.epoch + run.start - end < REST_S
            end = run.epoch + run.end
        if follows:
            chains[-1].append(run)
        else:
            chains.append([run])
    return chains


def _shift(run: Run, first: Run, after: float | None, number: int) -> None:
    if after is None:
        return
    by = after - run.start
    if run.epoch is not None and first.epoch is not None:
        by = max(by, run.epoch - first.epoch)
        run.epoch -= by
    run.start, run.end, run.yawns = run.start + by, run.end + by, [t + by for t in run.yawns]
    run.troubles = {(t + by, name) for t, name in run.troubles}
    run.slices["start"] += by
    run.slices["end"] += by
    run.slices["stint"] += number << 32
    for e in run.episodes:
        e.raised, e.since, e.end = e.raised + by, e.since + by, e.end + by
        e.stint += number << 32


class _Leg(NamedTuple):
    """A span of one driver's slices, or an alert. Neighbours are joined into trips."""

    start: float
    is_alert: bool
    end: float
    driver: str
    stint: int
    rest: bool = False


def _legs(slices: np.ndarray, episodes: list[Episode]) -> list[_Leg]:
    """Each trip, and each rest with the monitor on."""
    moving = slices["driving_s"] > 0
    firsts, lasts = sl.stretches(slices["driver"], slices["stint"], moving, sl.pieces(slices))
    parts = [
        _Leg(a, False, b, driver, stint, rest=b - a >= REST_S and not driving)
        for (a, driver, stint), b, driving in zip(
            slices[["start", "driver", "stint"]][firsts].tolist(),
            slices["end"][lasts].tolist(),
            moving[firsts],
            strict=True,
        )
    ]
    parts += [_Leg(e.raised, True, e.end, e.entries[0].driver_id or "", e.stint) for e in episodes]
    legs: list[_Leg] = []
    for new in sorted(parts):
        leg = legs[-1] if legs else None
        if leg and new.is_alert and not leg.is_alert and new.start < leg.end:
            continue
        if leg and not leg.driver and new.start - leg.start < CARD_HEARD_S:
            leg = leg._replace(driver=new.driver)
        if leg and leg.driver == new.driver and not leg.rest and not new.rest:
            # A silence in the middle of a drive is part of that trip, however long it is.
            alerts_only = new.is_alert and leg.is_alert
            limit = REST_S if leg.stint != new.stint else NO_ALERT_S if alerts_only else inf
            if new.start - leg.end < limit:
                new = new._replace(start=leg.start, end=max(leg.end, new.end), is_alert=alerts_only)
                legs.pop()
        legs.append(new)
    return legs


def _split(unit: str, chain: list[Run], dates: Span) -> Iterator[Trip]:
    epoch = chain[0].epoch
    slices = np.concatenate([run.slices for run in chain]) if chain[1:] else chain[0].slices
    episodes = sorted((e for run in chain for e in run.episodes), key=lambda e: e.raised)
    yawns = [t for run in chain for t in run.yawns]
    middles, raised = (slices["start"] + slices["end"]) / 2, [e.raised for e in episodes]
    first, last = (-inf, inf) if epoch is None else (dates[0] - epoch, dates[1] - epoch)
    legs = _legs(slices, episodes)
    alone = not chain[0].boot and len(legs) <= 1  # A file of events always gets its page.
    if alone and not legs:
        legs = [_Leg(chain[0].start, False, chain[-1].end, "", 0)]
    cuts = [-inf, *(leg.start for leg in legs[1:]), inf]
    for leg, since, until in zip(legs, cuts, cuts[1:], strict=False):
        since, until = max(since, first), min(until, last)
        start, end = max(leg.start, first), min(leg.end, last)
        trip = Trip(
            unit,
            leg.driver,
            (start, max(start, end)),
            epoch,
            [run for run in chain if run.start <= leg.end and run.end >= leg.start] or chain,
            slices[slice(*np.searchsorted(middles, [since, until]))],
            episodes[bisect_left(raised, since) : bisect_left(raised, until)],
            yawns[bisect_left(yawns, since) : bisect_left(yawns, until)],
            clipped=(start, end) != (leg.start, leg.end),
        )
        if trip.driving_s or trip.episodes or (alone and start <= end):
            yield trip
