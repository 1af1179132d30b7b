"""Events in plain words. What a later release adds is shown under its own name."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from edge.report.trip import Episode


class Kind(NamedTuple):
    name: str
    meaning: str
    tone: str


KINDS = {
    "unresponsive": Kind("Unresponsive", "The eyes stayed shut through two warnings.", "danger"),
    "sleep": Kind("Asleep", "The eyes stayed shut through the first warning.", "danger"),
    "microsleep": Kind("Microsleep", "The eyes were shut for far longer than a blink.", "danger"),
    "drowsy": Kind("Drowsy", "The eyelids moved like those of someone fighting sleep.", "warning"),
    "distracted": Kind("Distracted", "The head was turned from the road.", "warning"),
    "driver_unseen": Kind("Driver unseen", "The eyes could not be seen, so not judged.", "fault"),
    "camera_blocked": Kind("Camera blocked", "The camera gave no usable picture.", "fault"),
    "hardware_fault": Kind("Equipment fault", "The camera or its lights failed.", "fault"),
}
MODES = {
    "infrared": "Watching by infrared",
    "visible": "Watching in ordinary light",
    "none": "No face found",
    "trace": "Reading an eyelid trace",
    "standby": "Standing by, ignition off",
}
SOURCES = {"camera": "Live camera", "file": "Played from a file", "sim": "Simulated drive"}
CAUSES = {
    "long_glance": "one long look away",
    "many_glances": "many short looks away",
    "not_back": "did not look back after the warning",
    "no_face": "no face in view",
    "eyes_hidden": "face in view, but eyes hidden",
    "no_frames": "no pictures from the camera",
    "covered": "lens covered or picture dark",
    "blinded": "camera blinded by light",
    "frozen": "picture frozen",
}
MEASURES = {
    "closed_s": "eyes shut for {:.1f} s when raised",
    "away_s": "{:.1f} s away",
    "drowsiness": "drowsiness {:.0%}",
    "perclos": "eyes shut {:.1%} of the time",
    "long_closures_per_min": "{:.1f} long closures a minute",
    "blink_s": "blinks last {:.2f} s",
    "reopening_s": "lids reopen in {:.2f} s",
    "droop": "lids droop by {:.0%}",
}
LEAST_ANGLE = 5


def kind(name: str) -> Kind:
    return KINDS.get(name) or Kind(plain(name).capitalize(), "", "warning")


def plain(name: str) -> str:
    return name.replace("_", " ")


def clock(t: float) -> str:
    minutes, seconds = divmod(int(abs(t)), 60)
    return f"{'-' * (t <= -1)}{minutes // 60}:{minutes % 60:02d}:{seconds:02d}"


def tick(t: float, trip_seconds: float) -> str:
    if trip_seconds <= 180:
        return f"{t:,.0f} s"
    return f"{t / 60:,.0f} min" if trip_seconds <= 3600 else f"{t / 3600:,g} h"


def length(seconds: float) -> str:
    if seconds < 59.5:
        return f"{round(seconds, 1 if seconds < 10 else None):g} s"
    if seconds < 599.5:
        return _two_units(round(seconds), "min", "s")
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else _two_units(minutes, "h", "min")


def percent(share: float) -> str:
    """Never rounds a little down to none, or most up to all."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def evidence(episode: Episode) -> str:
    """Every cause that was given, and the latest value of each measure."""
    facts = {}
    for entry in episode.entries:
        for name, value in (entry.evidence or {}).items():
            fact = _fact(name, value)
            facts[fact if name == "cause" else name] = fact
    sentence = "; ".join(filter(None, facts.values()))
    return sentence[:1].upper() + sentence[1:]


def circumstances(episode: Episode) -> str:
    first, facts = episode.entries[0], []
    if first.speed_kmh is not None:
        facts.append(f"At {first.speed_kmh:.0f} km/h")
    if first.position:
        facts.append("Position {:.4f}, {:.4f}".format(*first.position))
    if (level := max(entry.level or 1 for entry in episode.entries)) > 1:
        facts.append(f"Rose to level {level}")
    return " · ".join(facts)


def muting(episode: Episode) -> str:
    return "Muted" if episode.muted else "Muted at first" if episode.entries[0].muted else ""


def date(episode: Episode) -> str:
    """The satellites' time if there is one; a unit with no network may have its own clock wrong."""
    first = episode.entries[0]
    for stamp, note in ((first.utc, ""), (first.system_time, " (unit's clock)")):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(stamp or "")
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
            return f"{moment.day} {moment:%b %Y, %H:%M:%S} UTC{note}"
    return ""


def _two_units(count: int, large: str, small: str) -> str:
    whole, rest = divmod(count, 60)
    return f"{whole:,} {large} {rest} {small}" if rest else f"{whole:,} {large}"


def _fact(name: str, value: object) -> str:
    if name == "cause":
        return CAUSES.get(str(value), str(value))
    if isinstance(value, int | float) and abs(value) < 1e9:
        if name in ("yaw", "pitch"):
            way = "aside" if name == "yaw" else "up" if value > 0 else "down"
            return f"head {abs(value):.0f}° {way}" if abs(value) >= LEAST_ANGLE else ""
        if name in MEASURES:
            return MEASURES[name].format(value)
    return f"{plain(name)} {value}"
