"""Events in a manager's words. What a later release adds is shown under its own name."""

from datetime import date
from typing import NamedTuple

from edge.office.history.episodes import SLACK_S, Episode


class Kind(NamedTuple):
    name: str
    tone: str


KINDS = {
    "unresponsive": Kind("Unresponsive", "danger"),
    "sleep": Kind("Asleep", "danger"),
    "microsleep": Kind("Microsleep", "danger"),
    "drowsy": Kind("Drowsy", "warning"),
    "distracted": Kind("Looked away", "notice"),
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
        "A microsleep is eyes shut for far longer than a blink. Asleep means that the first "
        "alarm did not open them, and unresponsive that the second did not either.",
    ),
    "drowsy": Group("Drowsy", "warning", "The eyelids moved like those of someone fighting sleep."),
    "distracted": Group("Looked away", "notice", "Too long a look away from the road."),
    "other": Group("Other", "notice", "These come from a later release."),
    "fault": Group("Camera", "fault", "The driver could not be watched, or the unit had a fault."),
    "muted": Group("Muted", "fault", "The vehicle was slow or standing, so nothing sounded."),
}
MODES = {"infrared": "by infrared", "visible": "in ordinary light"}
SOURCES = {"camera": "Live camera", "file": "Played from a file", "sim": "Simulated drive"}
CAUSES = {
    "eyes_shut": "",
    "nod": "the eyes shut and the head dropped",
    "head_slumped": "the head fell and stayed down",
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
    "turned_away": "face turned from the camera",
    "glare": "glare on the eyes",
    "upside_down": "camera upside down",
    "sideways": "camera on its side",
    "covered": "lens covered or picture dark",
    "blinded": "camera blinded by light",
    "frozen": "picture frozen",
    "ignition_off_while_moving": "the ignition wire read off while the vehicle moved",
}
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
        return "muted" if episode.muted else "fault"
    if episode.is_closure:
        return "sleep"
    return episode.kind if episode.kind in ("drowsy", "distracted") else "other"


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


def lasted(episode: Episode) -> str:
    if not episode.is_closure:
        known_s = episode.end - episode.since
        if episode.closed:
            return length(known_s)
        return f"{length(known_s)} or more" if known_s else "Not known"
    if episode.shut_s < 0.05:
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
    if episode.hidden_s > episode.shut_s >= 0.05:
        facts["held"] = f"the alarm held for {length(episode.hidden_s)} with the eyes out of view"
    if not episode.closed:
        facts["cut"] = "its end is not on record"
    if episode.entries[0].muted and not episode.muted:
        facts["muted"] = "muted at first"
    return sentence("; ".join(filter(None, facts.values())))


def circumstances(episode: Episode) -> str:
    first, facts = episode.entries[0], []
    if first.speed_kmh is not None:
        facts.append(f"At {first.speed_kmh:.0f} km/h")
    if first.position:
        facts.append("Position {:.4f}, {:.4f}".format(*first.position))
    return " · ".join(facts)


def _two_units(count: int, large: str, small: str) -> str:
    whole, rest = divmod(count, 60)
    return f"{whole:,} {large} {rest} {small}" if rest else f"{whole:,} {large}"


def _fact(name: str, value: object) -> str:
    if name == "cause":
        return cause(value)
    if isinstance(value, int | float) and abs(value) < 1e9:
        if name in ("yaw", "pitch"):
            way = "aside" if name == "yaw" else "up" if value > 0 else "down"
            return f"head {abs(value):.0f}° {way}" if abs(value) >= LEAST_ANGLE else ""
        if name == "yawns":
            return counted(round(value), "yawn") if round(value) else ""
        if words := MEASURES.get(name):  # A sign that was absent is no evidence.
            return "" if words.format(value) == words.format(0) else words.format(value)
    return f"{plain(name)} {value}"
