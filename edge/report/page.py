"""Putting the page together."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
import numpy as np

from edge import __version__
from edge.errors import InputError
from edge.report import charts, wording
from edge.report.reading import EventFile
from edge.report.trip import CLOSURE_KINDS, Span, Trip, assemble, merged

LISTED_SPELLS = 10
POORLY_SEEN = 0.1
"""With a larger share unseen, an absence of alerts is not presented as good news."""

FIGURES = (
    (
        "drowsiness",
        "Drowsiness",
        "A score from the way the eyelids move. Higher is sleepier.",
        np.fmax,
        1.0,
    ),
    (
        "perclos",
        "Time with eyes shut (PERCLOS)",
        "The share of the last minute with the eyes shut or nearly so, leaving out blinks.",
        np.fmax,
        0.2,
    ),
    (
        "coverage",
        "Time with eyes in view (coverage)",
        "The share of the last minute in which the eyes could be judged. Higher is better.",
        np.fmin,
        1.0,
    ),
)


@dataclass(frozen=True)
class Sight:
    """How much of the trip the driver could be seen."""

    spells: list[Span]
    spells_s: float
    unseen_s: float
    """The spells, and the moments between them."""
    watching_s: float
    """Zero without status events, which a journal lacks."""
    unrecorded_s: float

    @property
    def unseen_share(self) -> float:
        return min(self.unseen_s / self.watching_s, 1.0)


def render(events: EventFile) -> str:
    trip = assemble(events)
    if not trip.runs:
        raise InputError(
            f"{events.path}: the journal holds no alerts"
            if events.is_journal
            else f"{events.path}: no events found; give the output of `lidwatch run`, "
            "as UTF-8 text, or a journal"
        )
    axis, modes = charts.Axis(trip.span), trip.time_in_modes()
    sight = _sight(trip)
    raised = {episode.kind for episode in trip.episodes}
    kinds = [kind for kind in wording.KINDS if kind in raised] + sorted(raised - {*wording.KINDS})
    return _template().render(
        events=events,
        trip=trip,
        axis=axis,
        sight=sight,
        modes=dict(sorted(modes.items(), key=lambda item: -item[1])),
        kinds=kinds,
        longest_closure=_longest_closure(trip),
        any_muted=any(map(wording.muting, trip.episodes)),
        verdict=_verdict(trip, sight),
        figures=[
            (title, meaning, axis.curve(_samples(trip, name), worst, least_top))
            for name, title, meaning, worst, least_top in FIGURES
        ],
        longest_spells=sorted(sorted(sight.spells, key=lambda s: s[0] - s[1])[:LISTED_SPELLS]),
        words=wording,
        charts=charts,
        version=__version__,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html")


def _samples(trip: Trip, name: str) -> list[tuple[float, float, float]]:
    return [
        (start, end, share)
        for start, end, status in trip.statuses
        if (share := getattr(status, name)) is not None
    ]


def _longest_closure(trip: Trip) -> str:
    spans = trip.spans_of(*CLOSURE_KINDS)
    if not spans:
        return "None"
    ended = all(episode.closed for episode in trip.episodes if episode.kind in CLOSURE_KINDS)
    return wording.length(max(b - a for a, b in spans)) + ("" if ended else " or more")


def _sight(trip: Trip) -> Sight:
    spells, (start, end) = trip.unseen(), trip.span
    # A run's last fraction of a second never has a status of its own.
    recorded = merged([(start, start), *((a, b) for a, b, _ in trip.statuses), (end, end)], gap=1.5)
    return Sight(
        spells,
        spells_s=_total(spells),
        unseen_s=max(_total(spells), trip.uncovered_s()),
        watching_s=_total(trip.on_duty()),
        unrecorded_s=end - start - _total(recorded) if trip.statuses else 0.0,
    )


def _total(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)


def _verdict(trip: Trip, sight: Sight) -> tuple[str, str, list[str]]:
    """The tone, the gravest finding, and the others."""
    findings = []
    if closures := trip.spans_of(*CLOSURE_KINDS):
        times = wording.times(len(closures))
        findings.append(("danger", f"The sleep alarm was raised {times}."))
        heard = merged(e.span for e in trip.episodes if e.kind in CLOSURE_KINDS and not e.muted)
        if (muted := len(closures) - len(heard)) > 0:
            how_often = f" {wording.times(muted)}" if heard else ""
            findings.append(("danger", f"It was muted{how_often}, at low speed or a standstill."))
    for kind, sentence in (
        ("drowsy", "The driver was drowsy {}."),
        ("distracted", "The driver looked away from the road for too long {}."),
        ("hardware_fault", "The equipment failed {}."),
        ("camera_blocked", "The camera was blocked {}."),
    ):
        if count := sum(episode.kind == kind for episode in trip.episodes):
            findings.append((wording.kind(kind).tone, sentence.format(wording.times(count))))
    if sight.watching_s and sight.unseen_share > POORLY_SEEN:
        share = wording.percent(sight.unseen_share)
        findings.append(("fault", f"The driver could not be seen for {share} of the time."))
    if sight.unrecorded_s > POORLY_SEEN * (length := trip.span[1] - trip.span[0]):
        share = wording.percent(sight.unrecorded_s / length)
        findings.append(("fault", f"Nothing is known of {share} of the trip."))
    if not sight.watching_s:
        findings.append(("fault", "This record does not show how long the driver was watched."))
    if others := sum(episode.kind not in wording.KINDS for episode in trip.episodes):
        findings.append(("warning", f"An alert of another kind came {wording.times(others)}."))
    tone, headline = findings[0] if findings else ("good", "No sign of fatigue was found.")
    return tone, headline, [sentence for _, sentence in findings[1:]]
