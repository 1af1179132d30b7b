"""What happened on a trip. Runs are laid end to end on one clock, and alerts are paired up."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from edge.fatigue.minute import WINDOW_S
from edge.report.reading import Entry

Span = tuple[float, float]

LONGEST_STATUS_S = 2.5
"""Status comes each second. One that follows a longer silence speaks for a second only."""
REORDERING_S = 2.0
"""An alert may be stamped a little before the status that was sent ahead of it."""
UNSEEN_KINDS = ("driver_unseen", "camera_blocked")
UNSEEN_STATES = (*UNSEEN_KINDS, "unknown")
CLOSURE_KINDS = ("microsleep", "sleep", "unresponsive")
STANDBY = "standby"


@dataclass(slots=True)
class Run:
    start: float
    end: float
    offset: float
    """Added to the run's own times to give the trip's."""
    boot: str | None
    finished: bool = False


@dataclass(slots=True)
class Episode:
    """One alert from its raising to its end, with every change between."""

    kind: str
    run: int
    raised: float
    entries: list[Entry]
    end: float
    closed: bool = False
    """False when the record stops first: `end` is then where it stops."""
    duration: float | None = None
    """From the start of the cause, which precedes the raising."""

    @property
    def muted(self) -> bool:
        """From start to end."""
        return all(entry.muted for entry in self.entries)

    @property
    def span(self) -> Span:
        return self.raised if self.duration is None else self.end - self.duration, self.end


@dataclass(slots=True)
class Trip:
    runs: list[Run] = field(default_factory=list)
    statuses: list[tuple[float, float, Entry]] = field(default_factory=list)
    """Each with the start and end of the time that it speaks for."""
    episodes: list[Episode] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    devices: set[str] = field(default_factory=set)

    @property
    def span(self) -> Span:
        return self.runs[0].start, self.runs[-1].end

    def spans_of(self, *kinds: str) -> list[Span]:
        """Overlapping alerts count once: a sleep is the same closure as its microsleep."""
        return merged(episode.span for episode in self.episodes if episode.kind in kinds)

    def unseen(self) -> list[Span]:
        seconds = [(a, b) for a, b, status in self.statuses if status.state in UNSEEN_STATES]
        first, _ = self.span
        return [(max(a, first), b) for a, b in merged(seconds + self.spans_of(*UNSEEN_KINDS))]

    def on_duty(self) -> list[Span]:
        """Standing by is left out. A wait for frames has no status, but is known to be unseen."""
        seconds = [(a, b) for a, b, status in self.statuses if status.state != STANDBY]
        return merged(seconds + self.unseen()) if seconds else []

    def uncovered_s(self) -> float:
        """The time in which the eyes were not judged, moments too short for a spell included.
        Coverage speaks for the last minute, so it is read once a minute, from the end back."""
        starts = [start for start, _ in self.on_duty()]
        total, counted_from = 0.0, inf
        for _, end, status in reversed(self.statuses):
            if end < counted_from + 0.5 and status.state != STANDBY and status.coverage is not None:
                counted_from = max(end - WINDOW_S, starts[bisect_right(starts, end) - 1])
                total += (1 - min(max(status.coverage, 0), 1)) * (end - counted_from)
        return total

    def time_in_modes(self) -> dict[str, float]:
        seconds: dict[str, float] = defaultdict(float)
        for start, end, status in self.statuses:
            seconds[STANDBY if status.state == STANDBY else status.mode or ""] += end - start
        # Eyes that were judged with no face ever tracked came from an eyelid trace.
        if set(seconds) == {"none"} and any(status.coverage for *_, status in self.statuses):
            return {"trace": seconds["none"]}
        return seconds


def merged(spans: Iterable[Span], gap: float = 1e-6) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def assemble(entries: Iterable[Entry]) -> Trip:
    assembler = _Assembler()
    for entry in entries:
        assembler.add(entry)
    assembler.end_run()
    return assembler.trip


class _Assembler:
    def __init__(self) -> None:
        self.trip = Trip()
        self._live: dict[str, Episode] = {}
        self._last_status: float | None = None

    def add(self, entry: Entry) -> None:
        trip = self.trip
        if self._begins_run(entry):
            self._begin_run(entry)
        run = trip.runs[-1]
        t = entry.t + run.offset
        run.end = max(run.end, t)
        if entry.source:
            trip.sources.add(entry.source)
        if entry.device:
            trip.devices.add(entry.device)
        if entry.type == "status":
            since = run.start if self._last_status is None else self._last_status
            trip.statuses.append((since if t - since <= LONGEST_STATUS_S else t - 1, t, entry))
            self._last_status = t
        elif entry.type == "alert":
            self._add_alert(entry, t)
        else:
            run.finished = True

    def end_run(self) -> None:
        for episode in self._live.values():
            episode.end, episode.duration = self.trip.runs[-1].end, None
        self._live.clear()
        self._last_status = None

    def _begins_run(self, entry: Entry) -> bool:
        if not self.trip.runs or self.trip.runs[-1].finished:
            return True
        run = self.trip.runs[-1]
        if entry.boot and run.boot:
            return entry.boot != run.boot
        t = entry.t + run.offset
        if entry.type == "status" and self._last_status is not None and t <= self._last_status:
            return True
        return t < run.end - REORDERING_S

    def _begin_run(self, entry: Entry) -> None:
        self.end_run()
        runs = self.trip.runs
        # A rotated log begins in mid-run, and the time before it is no part of the trip.
        rotated = not entry.boot and entry.t > LONGEST_STATUS_S
        own_start = entry.t - 1 if rotated else min(entry.t, 0.0)
        start = runs[-1].end if runs else own_start
        runs.append(Run(start, start, start - own_start, entry.boot))

    def _add_alert(self, entry: Entry, t: float) -> None:
        episode = self._live.get(entry.kind)
        if episode and entry.phase == "start" and not entry.continued:
            episode.end, episode = t, None  # Its end was lost.
        if not episode:
            episode = Episode(entry.kind, len(self.trip.runs), t, [], t)
            self._live[entry.kind] = episode
            self.trip.episodes.append(episode)
        episode.entries.append(entry)
        if entry.phase == "end" and not entry.continued:
            episode.end, episode.closed = max(t, episode.raised), True
            episode.duration = entry.duration and abs(entry.duration)
            del self._live[entry.kind]
