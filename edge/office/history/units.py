"""The state of each unit: reporting, parked or silent, and whether it is badly aimed or faulty."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal, NamedTuple

from edge.office.history import wording
from edge.office.history.runs import Run
from edge.office.history.slices import Motion, gaps_after
from edge.office.history.spans import Span, total
from edge.office.history.totals import Totals
from edge.office.history.trips import REST_S, Trip
from edge.office.history.verdict import LONG_UNWATCHED_S
from edge.outputs.journal.records import UNIT_REPORT_EVERY_S

SILENT_AFTER_S = 2 * UNIT_REPORT_EVERY_S + 60
LONGEST_PARKED_S = 7 * 86400.0
"""A unit that fails to start looks parked for ever."""
WELL_AIMED = 0.8
ENOUGH_TO_JUDGE_AIM_S = 600.0
OFTEN_BLOCKED_S = 300.0

Contact = Literal["reporting", "parked", "silent", "unknown"]


class Silence(NamedTuple):
    """A time in which a unit sent nothing, although it had not parked. Times are Unix time."""

    since: float
    until: float
    why: str
    driver: str
    """Who was driving when it began."""


@dataclass
class Unit:
    """As it was during the report's dates, whatever became of it later."""

    name: str
    dates: Span = (-inf, inf)
    heard: float | None = None
    """Unix time."""
    latest: float | None = None
    """When it was last heard at all, even after the dates."""
    last_driver: str = ""
    contact: Contact = "unknown"
    why_silent: str = ""
    silences: list[Silence] = field(default_factory=list)
    """Those that it came back from. Once it is `judged`, the present one is here too."""
    live: bool = True
    totals: Totals = field(default_factory=Totals)
    blocked_s: float = 0.0
    pictures: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    troubles: set[str] = field(default_factory=set)

    @classmethod
    def from_runs(cls, name: str, runs: list[Run], dates: Span) -> "Unit":
        """Its contact is that of its latest record, until `judged` weighs the date."""
        unit = cls(name, dates)
        for run in runs:
            unit.troubles |= {
                trouble
                for t, trouble in run.troubles
                if run.epoch is None or dates[0] <= run.epoch + t < dates[1]
            }
        ends = [-inf if run.epoch is None else run.epoch + run.end for run in runs]
        # An undated run that a capture holds after all the others is the latest.
        last = runs[-1] if ends[-1] == -inf and runs[-1].boot else runs[ends.index(max(ends))]
        unit.live = last.source in ("camera", None)
        dated = sorted((run for run in runs if run.epoch is not None), key=_when)
        if unit.live:
            found = _silences([run for run in dated if run.source in ("camera", None)], dates)
            unit.silences = [s for s in found if s.until > dates[0] and s.since < dates[1]]
        unit.latest = None if last.epoch is None else last.epoch + last.end
        if unit.latest and unit.latest > dates[1]:
            unit._look_back(dated)
        else:
            unit.heard = unit.latest
            unit.contact, unit.why_silent = _contact(last)
            unit.last_driver = _last_driver(last)
        return unit

    def _look_back(self, runs: list[Run]) -> None:
        """Its contact at the end of the dates, for a unit that was heard again after them."""
        end = self.dates[1]
        if not (earlier := [run for run in runs if _when(run)[0] < end]):
            return
        run = earlier[-1]
        self.heard, self.contact = min(_when(run)[1], end), "parked"
        if self.silences and self.silences[-1].until > end:
            self.heard, _, self.why_silent, self.last_driver = self.silences.pop()
            self.contact = "silent"
        elif self.heard == end:
            slices, t = run.slices, end - (run.epoch or 0.0)
            if ((abs(slices["end"] - t) <= 60) & (slices["driving_s"] > 0)).any():
                self.contact = "reporting"

    def add(self, trip: Trip, totals: Totals) -> None:
        self.totals.add(totals)
        self.pictures += trip.seconds_by("picture")
        for episode in trip.episodes:
            if episode.kind == "hardware_fault":
                why = (episode.entries[0].evidence or {}).get("cause", "the equipment failed")
                self.failures[wording.cause(why)] += 1
        self.blocked_s += total(e.span for e in trip.episodes if e.kind == "camera_blocked")

    def judged(self, now: float | None) -> "Unit":
        """A copy that counts its silences up to `now`, which is no later than the dates' end."""
        unit = replace(self, totals=replace(self.totals))
        if now is None:
            return unit
        quiet_s = now - (self.heard or now)
        if self.contact == "reporting" and quiet_s > SILENT_AFTER_S:
            unit.contact = "silent"
        unit.silences = [silence for silence in self.silences if silence.since < now]
        if unit.contact == "silent" and self.live and self.heard and self.heard < now:
            unit.silences.append(Silence(self.heard, inf, self.why_silent, self.last_driver))
        came_back = self.latest != self.heard
        if self.contact == "parked" and quiet_s > LONGEST_PARKED_S and self.live and not came_back:
            unit.contact = "silent"
            unit.why_silent = "It was parked then. Check that it starts with the vehicle"
        unit.dates = self.dates[0], now
        unit.totals.silent_s = sum(map(unit.silent_s, unit.silences))
        return unit

    def silent_s(self, silence: Silence) -> float:
        """The part that lies within the dates."""
        return max(min(silence.until, self.dates[1]) - max(silence.since, self.dates[0]), 0.0)

    @property
    def past_silences(self) -> list[Silence]:
        return [silence for silence in self.silences if silence.until < inf]

    @property
    def blind_spell(self) -> str:
        """A long time in one piece, which a good average would hide."""
        if (seconds := self.totals.longest_unwatched_s) < LONG_UNWATCHED_S or self.aim:
            return ""
        return f"It did not watch the driver for {wording.long_length(seconds)} without a break."

    @property
    def aim(self) -> str:
        """What is wrong with its view of the driver, if anything."""
        if (driving_s := self.totals.driving_s) < ENOUGH_TO_JUDGE_AIM_S:
            return ""
        seen = 1 - self.totals.unseen_s / driving_s
        poor = Counter({k: s for k, s in self.pictures.items() if k not in ("", "good")})
        why = f". The usual cause was: {wording.cause(poor.most_common(1)[0][0])}." if poor else "."
        if seen < WELL_AIMED:
            return f"It saw the eyes for {wording.percent(seen)} of the driving{why}"
        if (share := poor.total() / driving_s) > 1 - WELL_AIMED:
            return f"Its picture was poor for {wording.percent(share)} of the driving{why}"
        return ""

    @property
    def faults(self) -> str:
        faults = [f"{why} ({wording.times(n)})" for why, n in self.failures.most_common(3)]
        faults += sorted(self.troubles)
        if self.blocked_s >= OFTEN_BLOCKED_S:
            faults.append(f"the camera was blocked for {wording.length(self.blocked_s)}")
        return " ".join(f"{wording.sentence(fault)}." for fault in faults)

    @property
    def needs_attention(self) -> bool:
        silent = self.contact == "silent" or self.silences
        return bool(silent or self.aim or self.blind_spell or self.faults)


def _contact(run: Run) -> tuple[Contact, str]:
    """How a run left its unit, and what to say if the unit is then not heard again."""
    closed = run.closed or run.availability == "stopped"
    if run.failed:
        return "silent", "It stopped with a fault"
    if run.motion is Motion.STOPPED or (closed and run.motion is Motion.UNKNOWN):
        return "parked", ""
    if closed:
        return "silent", "It was switched off while the vehicle was moving"
    if run.availability == "offline":
        return "silent", _lost(run.motion)
    if run.availability == "online" or (run.reports_itself and run.epoch is not None):
        return "reporting", _lost(run.motion)
    return "unknown", ""


def _silences(runs: list[Run], dates: Span) -> Iterator[Silence]:
    """A shorter gap is part of a trip, and is counted there as time not recorded."""
    # With no speed, a unit that gets its power from the key seems to fail at every stop.
    can_park = any(_contact(run)[0] == "parked" for run in runs)
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        slices, epoch = run.slices, run.epoch or 0.0
        for index in gaps_after(slices).nonzero()[0]:
            before, until = slices[index], epoch + float(slices["start"][index + 1])
            since, motion = epoch + float(before["end"]), Motion(before["motion"])
            cut_by_dates = since < dates[0] or until > dates[1]  # Then no trip holds it.
            if cut_by_dates and motion is not Motion.STOPPED and until - since >= REST_S:
                yield Silence(since, until, _lost(motion), before["driver"])
        if following and (until := _when(following)[0]) - (since := _when(run)[1]) >= REST_S:
            why = _contact(run)[1]
            if why and (run.failed or run.motion is Motion.MOVING or (can_park and len(slices))):
                yield Silence(since, until, why, _last_driver(run))


def _when(run: Run) -> Span:
    return (run.epoch or 0.0) + run.start, (run.epoch or 0.0) + run.end


def _last_driver(run: Run) -> str:
    return str(run.slices["driver"][-1]) if len(run.slices) else ""


def _lost(motion: Motion) -> str:
    doing = "the vehicle was moving" if motion is Motion.MOVING else "the ignition was on"
    return f"It stopped sending while {doing}"


def end_of_records(units: list[Unit]) -> float | None:
    """One unit whose clock is years ahead must not make all the others look silent."""
    heard = [unit.latest for unit in units if unit.latest is not None]
    return max([t for t in heard if t < time.time() + 3600] or heard, default=None)
