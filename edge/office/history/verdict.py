"""What a manager must know of a trip, worst first. Time not watched is never good news."""

from collections.abc import Iterator
from typing import NamedTuple

from edge.office.history.episodes import YAWN, Episode
from edge.office.history.runs import TROUBLE_EVERY_S
from edge.office.history.slices import Motion
from edge.office.history.spans import total
from edge.office.history.trips import Trip
from edge.office.history.wording import KINDS, counted, lasted, length, percent, sentence, times

BRIEFLY_DROWSY_S, LONG_DROWSY_S = 30.0, 300.0
UNWATCHED_SHARE = 0.1
UNWATCHED_SPELL_S = 60.0
"""With a larger share or a longer spell not watched, no trip is called free of fatigue."""
LONG_UNWATCHED_S = 600.0
ALL_CLEAR = 20
RECORD_INCOMPLETE = 13
"""The rank of a record that stops short, as that of every trip under way does."""


class Finding(NamedTuple):
    rank: int
    """The lowest is the gravest."""
    tone: str
    text: str
    anchor: str = ""
    episode: Episode | None = None
    """If there is one, its time belongs where the text says `{time}`."""


def findings(trip: Trip) -> list[Finding]:
    """The first is the headline."""
    if trip.parked and not trip.alarms:
        usual = Finding(ALL_CLEAR + 1, "fault", "The vehicle was not driven.")
    else:
        usual = Finding(ALL_CLEAR, "good", "No sign of fatigue was found.")
    found = [*_of_sleep(trip), *_of_warnings(trip), *_of_watching(trip), *_of_the_rest(trip)]
    if all(finding.rank > ALL_CLEAR for finding in found):
        found.append(usual)
    return sorted(found, key=lambda finding: finding.rank)


def longest_sleep(trip: Trip) -> Episode | None:
    closures = [alarm for alarm in trip.alarms if alarm.is_closure]
    return max(closures, key=lambda e: (e.shut_s, e.hidden_s), default=None)


def _count(episodes: list[Episode], kind: str) -> int:
    return sum(episode.kind == kind for episode in episodes)


def _of_sleep(trip: Trip) -> Iterator[Finding]:
    if count := _count(trip.alarms, "unresponsive"):
        text = f"The driver was unresponsive {times(count)}: the alarm did not wake them."
        yield Finding(0, "critical", text, "sleep")
    if asleep := _count(trip.alarms, "sleep"):
        also = "also " * (count > 0)
        yield Finding(1, "danger", f"The driver {also}fell asleep {times(asleep)}.", "sleep")
    if brief := _count(trip.alarms, "microsleep"):
        also = "also " * (count + asleep > 0)
        yield Finding(2, "danger", f"The driver {also}had {counted(brief, 'microsleep')}.", "sleep")
    if longest := longest_sleep(trip):
        which = "The longest sleep" if count + asleep + brief > 1 else "It"
        how_long = lasted(longest)
        text = f"{which} was at {{time}}" + f" and lasted {how_long}" * (how_long != "Not known")
        yield Finding(3, "danger", f"{text}.", episode=longest)


def _of_warnings(trip: Trip) -> Iterator[Finding]:
    if spells := [alarm for alarm in trip.alarms if alarm.kind == "drowsy"]:
        drowsy_s = total(spell.span for spell in spells)
        how_long = length(drowsy_s) + " or more" * (not all(spell.closed for spell in spells))
        how_long += f", in {len(spells):,} periods" * (len(spells) > 1)
        if drowsy_s >= LONG_DROWSY_S:
            yield Finding(
                4, "danger", f"The driver kept driving while drowsy for {how_long}.", "drowsy"
            )
        elif drowsy_s >= BRIEFLY_DROWSY_S or not spells[-1].closed:
            yield Finding(6, "warning", f"The driver was drowsy for {how_long}.", "drowsy")
        else:
            yield Finding(8, "notice", f"The driver was briefly drowsy, for {how_long}.", "drowsy")
    if count := _count(trip.alarms, "distracted"):
        text = f"The driver looked away from the road for too long {times(count)}."
        yield Finding(9, "notice", text, "distracted")
    if count := _count(trip.alarms, YAWN):
        text = f"The alarm sounded {times(count)} because the eyes stayed shut during a yawn."
        yield Finding(9, "notice", text, YAWN)
    if count := sum(alarm.kind not in KINDS for alarm in trip.alarms):
        yield Finding(9, "notice", f"An alarm of another kind sounded {times(count)}.", "other")


def _of_watching(trip: Trip) -> Iterator[Finding]:
    unrecorded_s, ending = total(trip.unrecorded), trip.ending
    missed_s = trip.unseen_s + unrecorded_s
    if not len(trip.slices):
        text = "This record does not show how long the driver was watched."
        yield Finding(RECORD_INCOMPLETE, "fault", text)
    if missed_s >= 1:
        longest = trip.longest_unwatched_s
        share = missed_s / (trip.driving_s + unrecorded_s) if len(trip.slices) else 0.0
        grave = share > UNWATCHED_SHARE or longest >= LONG_UNWATCHED_S
        text = f"The driver was not watched for {length(missed_s)}"
        text += f", {percent(share)} of the driving." if share > UNWATCHED_SHARE else "."
        rank = 5 if grave else 12 if longest >= UNWATCHED_SPELL_S else ALL_CLEAR + 2
        yield Finding(rank, "fault", text, "unwatched")
    if failures := [run.error for run in trip.runs if run.error and run.end <= trip.span[1] + 2]:
        text = f"The monitor stopped after {length(trip.span[1] - trip.span[0])}, and the rest "
        text += "was not watched"
        text = text if ending and ending.error else "The monitor failed and was started again"
        yield Finding(5, "fault", f"{text}: {failures[-1].rstrip('.')}.")
    elif ending and len(trip.slices) and not ending.closed:
        # A unit that is powered from the ignition ends every trip like this.
        sure = ending.source not in ("camera", None) or ending.motion is Motion.MOVING
        after = length(trip.span[1] - trip.span[0])
        text = f"The record stops after {after}. Nothing is known about any driving after that."
        if ending.availability == "online":
            text = f"The trip was still under way at its latest record, after {after}."
        yield Finding(RECORD_INCOMPLETE if sure else ALL_CLEAR + 3, "fault", text)
    if count := sum(run.missing_alerts for run in trip.runs):
        text = f"{counted(count, 'alert message')} of this unit did not reach the record."
        yield Finding(12, "fault", text)


def _of_the_rest(trip: Trip) -> Iterator[Finding]:
    if count := _count(trip.episodes, "hardware_fault"):
        yield Finding(7, "fault", f"The equipment failed {times(count)}.", "fault")
    since, until = trip.span[0] - TROUBLE_EVERY_S, trip.span[1]
    troubles = {text for run in trip.runs for t, text in run.troubles if since <= t <= until}
    for trouble in sorted(troubles):
        yield Finding(10, "fault", f"{sentence(trouble)}.")
    if count := _count(trip.episodes, "camera_blocked"):
        yield Finding(11, "fault", f"The camera was blocked {times(count)}.", "fault")
    if count := sum(e.is_closure and e.muted and not e.dismissed for e in trip.episodes):
        text = f"The eyes shut {times(count)} while the vehicle was slow or standing."
        yield Finding(ALL_CLEAR + 2 if trip.parked else 14, "notice", text, "muted")
    if not trip.parked and (count := sum(e.kind == "drowsy" and e.muted for e in trip.episodes)):
        text = f"The driver was drowsy {times(count)} while the vehicle was slow or standing."
        yield Finding(14, "notice", text, "muted")
    if count := sum(episode.dismissed for episode in trip.episodes):
        text = f"A reviewer dismissed {counted(count, 'alert')} as false."
        yield Finding(ALL_CLEAR + 3, "notice", text, "dismissed")
    if trip.yawns:
        text = f"The driver yawned {times(len(trip.yawns))}."
        yield Finding(ALL_CLEAR + 4, "notice", text, "timeline")
