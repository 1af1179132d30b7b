"""The state of each unit: reporting, parked or silent, and whether it is badly aimed or faulty."""

import time
from collections import Counter
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from edge.office.history import wording
from edge.office.history.runs import Run
from edge.office.history.slices import Motion
from edge.office.history.spans import Span, total
from edge.office.history.totals import Totals
from edge.office.history.trips import Trip
from edge.outputs.journal.records import UNIT_REPORT_EVERY_S

SILENT_AFTER_S = 2 * UNIT_REPORT_EVERY_S + 60
LONGEST_PARKED_S = 7 * 86400.0
"""A unit that fails to start looks parked for ever."""
WELL_AIMED = 0.8
ENOUGH_TO_JUDGE_AIM_S = 600.0
OFTEN_BLOCKED_S = 300.0

Contact = Literal["reporting", "parked", "silent", "unknown"]


@dataclass
class Unit:
    name: str
    heard: float | None = None
    """Unix time."""
    contact: Contact = "unknown"
    why_silent: str = ""
    live: bool = True
    totals: Totals = field(default_factory=Totals)
    blocked_s: float = 0.0
    pictures: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    troubles: set[str] = field(default_factory=set)

    @classmethod
    def from_runs(cls, name: str, runs: list[Run], dates: Span) -> "Unit":
        """Its contact is that of its latest record, until `judge_silence` weighs the date."""
        unit = cls(name)
        for run in runs:
            unit.troubles |= {
                trouble
                for t, trouble in run.troubles
                if run.epoch is None or dates[0] <= run.epoch + t < dates[1]
            }
        ends = [-inf if run.epoch is None else run.epoch + run.end for run in runs]
        # An undated run that a capture holds after all the others is the latest.
        last = runs[-1] if ends[-1] == -inf and runs[-1].boot else runs[ends.index(max(ends))]
        unit.heard = None if last.epoch is None else last.epoch + last.end
        unit.live = last.source in ("camera", None)
        closed = last.closed or last.availability == "stopped"
        if last.failed:
            unit.contact, unit.why_silent = "silent", "It stopped with a fault"
        elif last.motion is Motion.STOPPED or (closed and last.motion is Motion.UNKNOWN):
            unit.contact = "parked"
        elif closed:
            unit.contact, unit.why_silent = "silent", "It was switched off with the vehicle moving"
        elif last.availability == "offline":
            unit.contact, unit.why_silent = "silent", _lost(last)
        elif last.availability == "online" or (last.reports_itself and unit.heard):
            unit.contact, unit.why_silent = "reporting", _lost(last)
        return unit

    def add(self, trip: Trip, totals: Totals) -> None:
        self.totals.add(totals)
        self.pictures += trip.seconds_by("picture")
        for episode in trip.episodes:
            if episode.kind == "hardware_fault":
                why = (episode.entries[0].evidence or {}).get("cause", "the equipment failed")
                self.failures[wording.cause(why)] += 1
        self.blocked_s += total(e.span for e in trip.episodes if e.kind == "camera_blocked")

    def judge_silence(self, now: float) -> None:
        quiet_s = now - (self.heard or now)
        if self.contact == "reporting" and quiet_s > SILENT_AFTER_S:
            self.contact = "silent"
        elif self.contact == "parked" and quiet_s > LONGEST_PARKED_S and self.live:
            self.contact = "silent"
            self.why_silent = "It was parked then; check that it starts with the vehicle"

    @property
    def aim(self) -> str:
        """What is wrong with its view of the driver, if anything."""
        if (driving_s := self.totals.driving_s) < ENOUGH_TO_JUDGE_AIM_S:
            return ""
        seen = 1 - self.totals.unseen_s / driving_s
        poor = Counter({k: s for k, s in self.pictures.items() if k not in ("", "good")})
        why = f": mostly {wording.cause(poor.most_common(1)[0][0])}." if poor else "."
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
        return bool(self.contact == "silent" or self.aim or self.faults)


def _lost(run: Run) -> str:
    doing = "the vehicle moving" if run.motion is Motion.MOVING else "the ignition on"
    return f"It fell silent with {doing}"


def end_of_records(units: list[Unit]) -> float | None:
    """One unit whose clock is years ahead must not make all the others look silent."""
    heard = [unit.heard for unit in units if unit.heard is not None]
    return max([t for t in heard if t < time.time() + 3600] or heard, default=None)
