"""Events in a manager's words. What a later release adds is shown under its own name."""

import hashlib
import re
from datetime import date
from typing import NamedTuple

from edge.office.history.episodes import LEAST_SHUT_S, SLACK_S, YAWN, Episode


class Kind(NamedTuple):
    name: str
    tone: str


KINDS = {
    "unresponsive": Kind("Unresponsive", "danger"),
    "sleep": Kind("Asleep", "danger"),
    "microsleep": Kind("Microsleep", "danger"),
    "drowsy": Kind("Drowsy", "warning"),
    "distracted": Kind("Looked away", "notice"),
    YAWN: Kind("Long yawn", "notice"),
    "driver_unseen": Kind("Out of view", "fault"),
    "camera_blocked": Kind("Camera blocked", "fault"),
    "hardware_fault": Kind("Equipment fault", "fault"),
}


class Group(NamedTuple):
    title: str
    tone: str
    meaning: str


GROUPS = {
    "sleep": Group(
        "Sleep",
        "danger",
        "In a microsleep, the eyes stay shut for much longer than a blink. Asleep means that they "
        "stayed shut after the first alarm. Unresponsive means that they stayed shut after the "
        "second alarm too.",
    ),
    "drowsy": Group("Drowsy", "warning", "The eyelids moved like those of a very tired person."),
    "distracted": Group("Looked away", "notice", "The driver looked away for too long."),
    YAWN: Group(
        "Long yawn",
        "notice",
        "The eyes stayed shut during a yawn, so the alarm sounded. This is not counted as sleep.",
    ),
    "other": Group("Other", "notice", "These alerts come from a newer version of lidwatch."),
    "fault": Group("Camera", "fault", "The driver could not be watched, or the unit had a fault."),
    "muted": Group("Muted", "fault", "The vehicle was slow or standing, so nothing sounded."),
    "dismissed": Group(
        "Dismissed", "fault", "A reviewer marked these alerts as false, so they are not counted."
    ),
}
MODES = {"infrared": "by infrared", "visible": "in ordinary light"}
SOURCES = {"camera": "Live camera", "file": "Played from a file", "sim": "Simulated drive"}
CAUSES = {
    "eyes_shut": "",
    "nod": "the eyes shut and the head dropped",
    "head_slumped": "the head fell and stayed down",
    YAWN: "the driver was yawning",
    "low_lids": "the eyelids stayed low while the face moved, as when someone reads",
    "seat_region_needed": "more than one face could be the driver, so set a seat region",
    "long_glance": "one long look away",
    "many_glances": "many short looks away",
    "not_back": "did not look back after the warning",
    "no_face": "no face in view",
    "eyes_hidden": "face in view, but eyes hidden",
    "one_eye_hidden": "one eye hidden",
    "no_frames": "no pictures from the camera",
    "no_blinks": "no blinks seen, so the eyes may not be readable",
    "sunglasses": "sunglasses",
    "too_dark": "picture too dark",
    "too_small": "face too far from the camera",
    "out_of_focus": "picture out of focus",
    "squeezed": "picture squeezed to half its width",
    "turned_away": "face turned from the camera",
    "glare": "glare on the eyes",
    "upside_down": "camera upside down",
    "sideways": "camera on its side",
    "covered": "lens covered or picture dark",
    "blinded": "camera blinded by light",
    "frozen": "picture frozen",
    "ignition_off_while_moving": "the ignition wire read off while the vehicle moved",
}
TURNED = {"head": "the head turned", "eyes": "only the eyes turned"}
MEASURES = {
    "away_s": "{:.1f} s off the road",
    "drowsiness": "drowsiness {:.0%}",
    "perclos": "eyes shut {:.0%} of the time",
    "long_closures_per_min": "{:.1f} long blinks a minute",
    "slits_s": "eyes nearly shut for {:.0f} s",
}
NOT_SHOWN = {"closed_s", "unseen_s", "blink_s", "reopening_s", "droop", "looking"}
"""Told elsewhere in the row, or of use to an engineer only."""
TROUBLES = {
    "under_voltage": "the supply voltage was too low",
    "journal": "the journal could not be written",
    "clips": "clips could not be saved",
    "j1939": "the vehicle's data bus could not be read",
    "ignition": "the ignition wire could not be read",
    **dict.fromkeys(("gpsd", "speed_port"), "the satellite receiver could not be read"),
}
LEAST_ANGLE = 5


def kind(name: str) -> Kind:
    return KINDS.get(name) or Kind(plain(name).capitalize(), "notice")


def group_of(episode: Episode) -> str:
    if not episode.is_alarm:
        return "dismissed" if episode.dismissed else "muted" if episode.muted else "fault"
    if episode.is_closure:
        return "sleep"
    return episode.kind if episode.kind in ("drowsy", "distracted", YAWN) else "other"


def file_name(kind: str, label: str, identity: object, suffix: str = ".html") -> str:
    """Any text gives a short, plain name of its own, even where letter case is ignored."""
    digest = hashlib.sha256(ascii((label, identity)).encode()).hexdigest()[:12]
    return f"{kind}-{re.sub('[^A-Za-z0-9]+', '-', label).strip('-')[:60]}-{digest}{suffix}"


def plain(name: str) -> str:
    return name.replace("_", " ")


def cause(name: object) -> str:
    return CAUSES.get(str(name), str(name))


def trouble(name: str) -> str:
    return TROUBLES.get(name) or f"the {plain(name)} output did not work"


def journal_damage(lost_alerts: int | None) -> str:
    lost = "some alert messages" if lost_alerts is None else counted(lost_alerts, "alert message")
    return f"the unit found its journal damaged, and lost {lost}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def elapsed(t: float) -> str:
    minutes, seconds = divmod(int(abs(t)), 60)
    return f"{'-' * (t <= -1)}{minutes // 60}:{minutes % 60:02d}:{seconds:02d}"


def day(when: date) -> str:
    return f"{when:%a} {when.day} {when:%b %Y}"


def length(seconds: float) -> str:
    if seconds < 59.5:
        return f"{round(seconds, 1 if seconds < 10 else None):g} s"
    if seconds < 599.5:
        return _two_units(round(seconds), "min", "s")
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else _two_units(minutes, "h", "min")


def long_length(seconds: float) -> str:
    return length(seconds) if seconds < 2 * 86400 else counted(round(seconds / 86400), "day")


def hours(seconds: float) -> str:
    return length(seconds) if seconds < 3570 else f"{seconds / 3600:,.{int(seconds < 36000)}f} h"


def percent(share: float) -> str:
    """Never rounds a little down to none, or most up to all."""
    if 1e-9 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def rate(per_hour: float) -> str:
    return f"{per_hour:,.{2 if per_hour < 10 else 0}f}"


def times(count: float) -> str:
    return {1: "once", 2: "twice"}.get(int(count), f"{count:,.0f} times")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}"


def listing(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def lasted(episode: Episode) -> str:
    if not episode.is_closure:
        known_s = episode.end - episode.since
        if episode.closed:
            return length(known_s)
        return f"{length(known_s)} or more" if known_s else "Not known"
    if episode.shut_s < LEAST_SHUT_S:
        if episode.hidden_s:
            return f"{length(episode.hidden_s)}, with the eyes out of view"
        return "Not known"
    if episode.hidden_s > episode.shut_s:
        return f"{length(episode.shut_s)}, then out of view"
    if episode.hidden_s > SLACK_S:
        return f"{length(episode.shut_s)}, and {length(episode.hidden_s)} out of view"
    return length(episode.shut_s) + ("" if episode.shut_exactly else " or more")


def evidence(episode: Episode) -> str:
    """Every cause that was given, and the latest value of each measure."""
    facts = {}
    for entry in episode.entries:
        for name, value in (entry.evidence or {}).items():
            if name not in NOT_SHOWN and (name != "head" or "cause" not in (entry.evidence or {})):
                fact = _fact(name, value)
                facts[fact if name == "cause" else name] = fact
    if episode.hidden_s > episode.shut_s >= LEAST_SHUT_S:
        facts["held"] = (
            f"the alarm went on for {length(episode.hidden_s)} with the eyes out of view"
        )
    if episode.kind == "driver_unseen" and any(entry.level == 2 for entry in episode.entries):
        facts["low"] = "the eyelids were low when last seen, so the driver may have been asleep"
    if not episode.closed:
        facts["cut"] = "its end was not recorded"
    if episode.entries[0].muted and not episode.muted:
        facts["muted"] = "muted at first"
    return sentence("; ".join(filter(None, facts.values())))


def circumstances(episode: Episode) -> str:
    first, facts = episode.entries[0], []
    if first.speed_kmh is not None:
        facts.append(f"At {first.speed_kmh:.0f} km/h")
    if first.position:
        facts.append("Position {:.4f}, {:.4f}".format(*first.position))
    if first.settings:
        facts.append(
            "Settings: " + ("the unit's own" if first.settings == "local" else first.settings)
        )
    if episode.verdict == "real":
        facts.append("A reviewer confirmed it")
    return " · ".join(facts)


def missing_clip(episode: Episode) -> str:
    """Why an alert's clip is not on the page. It is empty for an alert that seldom has one."""
    if episode.clip_saved:
        return (
            "The unit saved a clip, but this report has no copy of it. Either the clip was not "
            "copied from the unit, or it had already expired there."
        )
    if episode.is_closure or episode.kind in (YAWN, "distracted", "camera_blocked"):
        return (
            "There is no clip of this alert. A unit saves clips only if they are turned on in its "
            "settings, and it deletes them after some days."
        )
    return ""


def _two_units(count: int, large: str, small: str) -> str:
    whole, rest = divmod(count, 60)
    return f"{whole:,} {large} {rest} {small}" if rest else f"{whole:,} {large}"


def _fact(name: str, value: object) -> str:
    if name == "cause":
        return cause(value)
    if name == "turned" and value in TURNED:
        return TURNED[str(value)]
    if isinstance(value, int | float) and abs(value) < 1e9:
        if name in ("yaw", "pitch"):
            way = "aside" if name == "yaw" else "up" if value > 0 else "down"
            return f"head {abs(value):.0f}° {way}" if abs(value) >= LEAST_ANGLE else ""
        if name == "yawns":
            return counted(round(value), "yawn") if round(value) else ""
        if words := MEASURES.get(name):  # A sign that was absent is no evidence.
            return "" if words.format(value) == words.format(0) else words.format(value)
    return f"{plain(name)} {value}"
