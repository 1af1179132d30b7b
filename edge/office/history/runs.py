"""One unit's entries as runs of the monitor, each whole, in order and free of repeats."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from math import inf
from pathlib import Path

import numpy as np

from edge.office.history import slices as sl
from edge.office.history import wording
from edge.office.history.episodes import Clip, Episode, pair_alerts
from edge.office.history.reading import AVAILABILITIES, Entry, InputFile
from edge.office.history.spans import merged
from edge.outputs.journal.reader import clip_folder

REORDERING_S = 2.0
"""An alert may be stamped a little before the status that was sent ahead of it."""
LEAD_S = 10.0
PLAUSIBLE_YEARS = range(2020, 2200)
"""A board with no clock of its own starts in 1970."""
TROUBLE_EVERY_S = 900
EXPECTED_STUCK = ("mqtt", "stdout", "stderr")
"""A broker is often out of reach, and nothing is lost by it."""
EYE_CODES = {"o": 1.0, "c": 0.0}
CLIP_NAME = re.compile(r"([0-9a-f]+)_(\d{1,15})_(\d{1,15})\.webm")

ClipTimes = dict[tuple[float, float], Path]


@dataclass
class Run:
    """From one start of the monitor to its stop. Times are its own `t`."""

    boot: str | None
    start: float
    end: float
    source: str | None = None
    epoch: float | None = None
    """The Unix time at which `t` was 0, if anything tells."""
    by_satellite: bool = False
    closed: bool = False
    """It ends with a clean stop, or with the ignition off."""
    error: str | None = None
    availability: str | None = None
    reports_itself: bool = False
    """Whether it would have been heard from even with no alert to send."""
    slices: np.ndarray = field(default_factory=lambda: np.zeros(0, sl.SLICE))
    episodes: list[Episode] = field(default_factory=list)
    yawns: list[float] = field(default_factory=list)
    troubles: set[tuple[float, str]] = field(default_factory=set)
    missing_alerts: int = 0
    missing_minutes: int = 0

    @property
    def failed(self) -> bool:
        faults = (episode for episode in self.episodes if episode.kind == "hardware_fault")
        last_words = self.closed and any(e.raised >= self.end - REORDERING_S for e in faults)
        return bool(self.error) or last_words

    @property
    def motion(self) -> sl.Motion:
        return sl.Motion(self.slices["motion"][-1]) if len(self.slices) else sl.Motion.UNKNOWN


def read_runs(
    files: Iterable[tuple[InputFile | None, Iterable[Entry]]], clip_folders: Iterable[Path] = ()
) -> list[Run]:
    """Clips are looked for in `clip_folders`, and beside each journal."""
    folders = list(clip_folders)
    builders: list[_RunBuilder] = []
    boots: dict[str, _RunBuilder] = {}
    verdicts: dict[tuple[str | None, int | None], str] = {}
    for file, entries in files:
        run, availability = None, None
        if file and file.is_journal:
            folders.append(clip_folder(file.path))
        for entry in entries:
            if entry.type == "review":
                verdicts[entry.boot, entry.seq] = entry.verdict
                continue
            if entry.type in AVAILABILITIES:
                availability = entry.type
            elif entry.boot and entry.boot in boots:
                run = boots[entry.boot]
            elif run and run.is_anothers_summary(entry):
                continue
            elif not run or not run.goes_on_with(entry):
                builders.append(run := _RunBuilder(entry))
            if run:
                if entry.boot and not run.run.boot:
                    run.run.boot, boots[entry.boot] = entry.boot, run
                run.add(entry)
                run.run.availability = availability or run.run.availability
                availability = None
        if availability and not run:  # All that is known of this unit is a retained word.
            builders.append(_RunBuilder(Entry(availability, 0.0)))
            builders[-1].run.boot = builders[-1].run.availability = availability
    clips = _clips_by_boot(folders)
    runs = [builder.finish(clips[builder.run.boot]) for builder in builders]
    for episode in (episode for run in runs if run.boot for episode in run.episodes):
        for alert in episode.entries:  # A review may name any of its messages.
            episode.verdict = verdicts.get((alert.boot, alert.seq), episode.verdict)
    return runs


def _clips_by_boot(folders: list[Path]) -> dict[str | None, ClipTimes]:
    """Of two copies of a clip, the one in the later folder is taken."""
    clips: dict[str | None, ClipTimes] = defaultdict(dict)
    for path in (path for folder in folders for path in folder.glob("*.webm")):
        if name := CLIP_NAME.fullmatch(path.name):
            clips[name[1]][int(name[2]) / 1000, int(name[3]) / 1000] = path
    return clips


class _RunBuilder:
    """Takes one run's entries in any order and with repeats."""

    def __init__(self, first: Entry) -> None:
        # A rotated log begins in mid-run, and the time before it is no part of the trip.
        start = first.t - 1 if first.t > sl.LONGEST_STATUS_S else min(first.t, 0.0)
        self.run = Run(None, start, first.t)
        self._statuses, self._states, self._minutes = sl.Slices(), sl.Slices(), sl.Slices()
        self._alerts: dict[int, Entry] = {}
        self._curves: list[np.ndarray] = []
        self._yawns: set[float] = set()
        self._stamp: tuple[bool, float, str] = (False, -inf, "")
        # Entries come in any order, so the run's last state is found by comparing these times.
        self._closed_at = self._on_at = self._parked_at = -inf
        self._last_status = self._attentive_at = -inf
        self._minute_numbers: set[int] = set()
        self._has_summary = False

    def goes_on_with(self, entry: Entry) -> bool:
        """For entries that no `boot` has placed."""
        if self._has_summary or (entry.boot and self.run.boot):
            return False
        if entry.type == "status" and entry.t <= self._last_status:
            return False
        return entry.type in ("yawn", "curves") or entry.t >= self.run.end - REORDERING_S

    def is_anothers_summary(self, entry: Entry) -> bool:
        """In a capture without topics, only its time ties a summary to a run."""
        is_summary = entry.type == "summary" and not entry.boot
        return is_summary and bool(self.run.boot) and abs(entry.t - self.run.end) > 5

    def add(self, entry: Entry) -> None:
        run, kind, t = self.run, entry.type, entry.t
        if kind in AVAILABILITIES:
            return
        run.source = entry.source or run.source
        run.end = max(run.end, t)
        # The satellites' time is right. The unit's clock is likeliest to have been set at the end.
        stamp = entry.utc or entry.system_time
        if stamp and kind != "yawn":  # A yawn's clocks are those of its end.
            self._stamp = max(self._stamp, (bool(entry.utc), t, stamp))
        if entry.health:
            self._note_troubles(entry)
        if kind == "status":
            self._add_status(entry)
        elif kind == "minute":
            self._minutes.add_minute(entry)
            self._minute_numbers.add(entry.seq or 0)
            self._on_at = max(self._on_at, t)
        elif kind == "alert":
            self._alerts[-len(self._alerts) - 1 if entry.seq is None else entry.seq] = entry
        elif kind == "curves":
            eyes = [EYE_CODES.get(str(letter)) for letter in entry.eyes]
            rows = [entry.times, eyes, entry.left, entry.right, entry.yaw, entry.pitch]
            self._curves.append(np.array([*rows, entry.gaze_yaw, entry.gaze_pitch], float))
        elif kind == "yawn":
            self._yawns.add(t)
        elif kind == "damage":
            run.troubles.add((t, wording.journal_damage(entry.lost_alerts)))
        elif kind == "unit":
            run.reports_itself = True
            if entry.state == "failed":
                run.error = run.error or "it had a fault"
            if entry.state == "on":
                self._on_at = max(self._on_at, t - REORDERING_S)
            else:
                self._closed_at = max(self._closed_at, t)
        elif kind == "summary" or entry.ended in ("ignition", "stop"):
            self._closed_at = max(self._closed_at, t)
            self._has_summary |= kind == "summary"
        if entry.state == "parked" or entry.ended == "ignition":
            self._parked_at = max(self._parked_at, t)
        run.error = entry.error or run.error

    def finish(self, clips: ClipTimes) -> Run:
        run = self.run
        run.closed = self._closed_at > -inf and self._closed_at >= self._on_at
        run.yawns = sorted(self._yawns)
        if numbers := self._minute_numbers:
            run.missing_minutes = max(numbers) - min(numbers) + 1 - len(numbers)
        run.epoch, run.by_satellite = _epoch(*self._stamp[1:]), self._stamp[0]
        self._pair_alerts()
        self._choose_slices()
        self._attach_evidence(clips)
        run.reports_itself |= len(run.slices) > 0
        if len(run.slices):
            run.start = min(run.start, run.slices["start"][0])
        run.start = min([run.start, *(episode.raised for episode in run.episodes)])
        return run

    def _add_status(self, status: Entry) -> None:
        if not status.boot:
            self._last_status = status.t
            self._statuses.add_status(status)
        elif status.state == "standby" or (status.coverage, status.speed_kmh) != (None, None):
            self._states.add_status(status)
        if status.state == "standby":
            self._closed_at = max(self._closed_at, status.t)
        else:
            self._on_at = max(self._on_at, status.t - REORDERING_S)
        if status.state == "attentive":
            self._attentive_at = max(self._attentive_at, status.t)

    def _note_troubles(self, entry: Entry) -> None:
        assert entry.health
        names = [name for name in entry.health.stuck_outputs if name not in EXPECTED_STUCK]
        for name in names + ["under_voltage"] * bool(entry.health.under_voltage):
            since = max(entry.t // TROUBLE_EVERY_S * TROUBLE_EVERY_S, self.run.start)
            self.run.troubles.add((since, wording.trouble(name)))

    def _pair_alerts(self) -> None:
        run, alerts = self.run, self._alerts
        ordered = [alerts[key] for key in sorted(alerts, key=lambda key: (alerts[key].t, abs(key)))]
        # An alert had ended if the driver was later attentive, or if the run stopped cleanly.
        lost_before = inf if run.closed else self._attentive_at - 5
        numbers = sorted(key for key in alerts if key >= 0)
        for number, following in pairwise(numbers):
            if following > number + 1:
                run.missing_alerts += following - number - 1
                lost_before = max(lost_before, alerts[following].t)
        run.episodes = pair_alerts(ordered, run.end, lost_before)

    def _choose_slices(self) -> None:
        """The finest record of the run's time that is about as complete as any."""
        run = self.run
        blind = merged(episode.span for episode in run.episodes if episode.kind in sl.UNSEEN_KINDS)
        statuses, minutes, states = self._statuses.take(), self._minutes.take(), self._states.take()
        if len(statuses) and len(statuses) >= 20 * len(minutes):
            sl.measure_statuses(statuses, run.start, sl.LONGEST_STATUS_S, blind)
            if run.end - statuses["end"][-1] > sl.LONGEST_STATUS_S:  # So that the gap is noticed.
                statuses = np.append(statuses, statuses[-1:])
                statuses[["start", "end", "driving_s", "unwatched_s"]][-1] = run.end, run.end, 0, 0
            run.slices = statuses
        elif len(minutes):
            run.slices = minutes
            later = states[states["end"] > minutes["end"][-1]]["motion"]
            if len(later) and later[-1] != sl.Motion.UNKNOWN:
                minutes["motion"][-1] = later[-1]
        elif not np.isnan(states["coverage"]).all():  # Else the unit shares only its alerts.
            sl.measure_statuses(states, run.start, sl.LONGEST_STATE_S, [])
            run.slices = states
        # The ignition goes off only at a standstill. So does a clean stop, unless speed denies it.
        motion = run.slices["motion"]
        motion[sl.stretches(run.slices["stint"])[1][:-1]] = sl.Motion.STOPPED
        stopped = run.closed and not run.failed and run.motion is sl.Motion.UNKNOWN
        if stopped or self._parked_at > self._on_at - 1 > -inf:
            motion[-1:] = sl.Motion.STOPPED

    def _attach_evidence(self, clips: ClipTimes) -> None:
        """The rows are time, eye state, the two lids, the head's two angles and the gaze's two."""
        curves = np.concatenate([np.zeros((8, 0)), *self._curves], axis=1)
        curves = curves[:, np.unique(curves[0], return_index=True)[1]]
        for episode in self.run.episodes:
            first, last = np.searchsorted(curves[0], [episode.raised - LEAD_S, episode.end + 0.5])
            if last - first > 1:
                episode.curves = curves[:, first:last].copy()
                episode.curves[0] -= episode.raised
            since = max(episode.since, episode.raised - LEAD_S)
            until = min(episode.end, episode.raised + LEAD_S)
            episode.clips = [
                Clip(path, episode.raised - start)
                for (start, end), path in sorted(clips.items())
                if start <= until and end >= since
            ]


def _epoch(t: float, stamp: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(stamp)
        if moment.year in PLAUSIBLE_YEARS:
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() - t
    return None
