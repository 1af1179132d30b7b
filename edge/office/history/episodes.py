"""Alert messages, paired into what a person would count: one closure is one episode."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.alert_kinds import ALERT_KINDS, CLOSURE_KINDS
from edge.office.history.reading import Entry
from edge.office.history.slices import UNSEEN_KINDS
from edge.office.history.spans import Span, merged, total, without
from edge.settings.fatigue import FatigueSettings

FAULT_KINDS = tuple(kind for kind, traits in ALERT_KINDS.items() if traits.group == "fault")
NEXT_STAGE_S = {"microsleep": FatigueSettings().sleep_s, "sleep": FatigueSettings().unresponsive_s}
SLACK_S = 0.5
LEAST_SHUT_S = 0.05
MOST_S = 1e9
YAWN = "yawn"
"""The kind of a closure alarm that a yawn caused. It is not counted as sleep."""
CLOSURE_WEIGHTS = {"microsleep": (25.0, 1.0), "sleep": (100.0, 3.0), "unresponsive": (400.0, 6.0)}
"""For each stage: its weight, and the seconds after which the weight grows with the time."""
WARNING_WEIGHT = 2.0
DROWSY_WEIGHT_PER_S, LONGEST_DROWSY_S = 0.04, 600.0


class Clip(NamedTuple):
    path: Path
    alarm_at_s: float
    """How far into the clip the alert was raised."""


@dataclass(slots=True)
class Episode:
    kind: str
    """For a closure, the gravest stage that it reached."""
    raised: float
    since: float
    """When its cause began."""
    end: float
    entries: list[Entry] = field(default_factory=list)
    closed: bool = False
    """False if its end is not on record: `end` is then the last that is known of it."""
    shut_s: float = 0.0
    """Of a closure: how long the lids were seen shut, and how long they were out of view."""
    hidden_s: float = 0.0
    shut_exactly: bool = True
    stint: int = 0
    curves: np.ndarray | None = None
    clips: list[Clip] = field(default_factory=list)
    verdict: str = ""
    """What a reviewer found: "real" or "false"."""

    @property
    def dismissed(self) -> bool:
        return self.verdict == "false"

    @property
    def clip_saved(self) -> bool:
        """Whether the unit said that it has a clip."""
        return any(entry.clip for entry in self.entries)

    @property
    def span(self) -> Span:
        return self.since, self.end

    @property
    def muted(self) -> bool:
        """From start to end."""
        return all(entry.muted for entry in self.entries)

    @property
    def is_closure(self) -> bool:
        return self.kind in CLOSURE_KINDS

    @property
    def is_alarm(self) -> bool:
        """It was about the driver, it sounded, and nobody has found it to be false."""
        return self.kind not in FAULT_KINDS and not self.muted and not self.dismissed

    @property
    def weight(self) -> float:
        """How serious it was, for comparing alarms. A longer sleep always weighs more."""
        if self.is_closure:
            weight, usual_s = CLOSURE_WEIGHTS[self.kind]
            # A driver who slumps behind sunglasses shows no shut lids at all.
            seconds = self.shut_s if self.shut_s >= LEAST_SHUT_S else self.hidden_s
            return weight * max(seconds / usual_s, 1.0)
        drowsy_s = min(self.end - self.raised, LONGEST_DROWSY_S) * (self.kind == "drowsy")
        return WARNING_WEIGHT + DROWSY_WEIGHT_PER_S * drowsy_s


def pair_alerts(alerts: Iterable[Entry], run_end: float, ends_lost_before: float) -> list[Episode]:
    """An alert with no end lasts until `run_end`, unless its end may merely have been lost."""
    episodes: list[Episode] = []
    latest: dict[str, Episode] = {}
    for alert in alerts:
        group = "closure" if alert.kind in CLOSURE_KINDS else alert.kind
        if group not in latest or not _belongs(alert, latest[group]):
            latest[group] = Episode(alert.kind, alert.t, alert.t, alert.t, stint=alert.trip or 0)
            episodes.append(latest[group])
        _extend(latest[group], alert)
    for episode in latest.values():
        if not episode.closed and episode.end >= ends_lost_before:
            episode.end = max(episode.end, run_end)
    blind = merged(episode.span for episode in episodes if episode.kind in UNSEEN_KINDS)
    for episode in episodes:
        if episode.is_closure:
            _measure_closure(episode, blind)
            # The monitor may need a moment to tell a yawn from sleep, so its last word counts.
            causes = ((entry.evidence or {}).get("cause") for entry in reversed(episode.entries))
            if next(filter(None, causes), None) == YAWN:
                episode.kind = YAWN
    return episodes


def _belongs(alert: Entry, episode: Episode) -> bool:
    if episode.closed:  # The stages of a closure all end at once.
        return episode.is_closure and alert.phase == "end" and alert.t == episode.end
    if alert.phase == "end" or alert.continued:
        return True
    return episode.is_closure and _gravity(alert.kind) > _gravity(episode.kind)


def _gravity(kind: str) -> int:
    return -CLOSURE_KINDS.index(kind)


def _extend(episode: Episode, alert: Entry) -> None:
    if not episode.entries:
        # Its end can come a moment after the cause's, so the start's figures count as well.
        lead = ("closed_s", "unseen_s") if episode.is_closure else ("away_s",)
        episode.since -= sum(_seconds(alert, name) or 0.0 for name in lead)
    episode.entries.append(alert)
    episode.end = max(episode.end, alert.t)
    if episode.is_closure:
        episode.kind = max(episode.kind, alert.kind, key=_gravity)
    if alert.phase == "end":
        episode.closed = episode.closed or not alert.continued
        if alert.duration is not None:
            episode.since = min(alert.t - abs(alert.duration), episode.since)


def _measure_closure(episode: Episode, blind: list[Span]) -> None:
    """An alarm holds while the eyes are hidden, so its duration is not the length of the sleep."""
    told = [(e, s) for e in episode.entries if (s := _seconds(e, "closed_s")) is not None]
    if told and told[-1][0].phase == "end" and episode.closed:
        episode.shut_s, episode.hidden_s = told[-1][1], _seconds(told[-1][0], "unseen_s") or 0.0
        return
    # Its end was cut off, or is of protocol 1's first release, which gave only the duration.
    certain_s = max((seconds for _, seconds in told), default=0.0)
    seen_s = total(without([episode.span], blind))
    episode.hidden_s = episode.end - episode.since - seen_s
    # Had the lids been in view for that long, the next stage would have come.
    too_long = seen_s > NEXT_STAGE_S.get(episode.kind, MOST_S) + SLACK_S
    unread = any((_seconds(entry, "unseen_s") or 0) > SLACK_S for entry in episode.entries)
    episode.shut_s = certain_s if told and (too_long or unread) else max(seen_s, certain_s)
    episode.shut_exactly = episode.closed and not too_long


def _seconds(alert: Entry, name: str) -> float | None:
    value = (alert.evidence or {}).get(name)
    return float(value) if isinstance(value, int | float) and 0 <= value < MOST_S else None
