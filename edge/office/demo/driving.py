"""The events of invented driving, with a note of what truly happened."""

import math
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from edge.events import Alert, AlertKind, Curves, Event, Status, Yawn
from edge.observations import Mode

STAGES = {AlertKind.MICROSLEEP: 1, AlertKind.SLEEP: 3, AlertKind.UNRESPONSIVE: 6}
BREAK = range(270, 315)
Note = Callable[[float, str, float], None]
"""Told of what truly happens: when, what and how much."""


def invented_minutes(
    chance: random.Random, start: float, tiredness: Iterable[float], note: Note, **seen: Any
) -> Iterator[list[Event]]:
    """A minute's events for each figure of `tiredness`, the last of them a status."""
    drowsy_since = None
    for minute, tired in enumerate(tiredness):
        t, slow, events = start + 60 * minute + 20, minute in BREAK, list[Event]()
        told: dict[str, Any] = {"speed_kmh": 0.0 if slow else chance.randint(60, 88), "muted": slow}
        told["driver_id"] = seen.get("driver_id")
        luck = chance.random()
        if luck < 0.02 * tired**2:
            shut_s = chance.choices([1.6, 2.2, 4.1, 7.3], [50, 30, 17, 3])[0]
            events += _closure(chance, t, shut_s, told)
            note(t, "muted" if slow else "sleep", 1)
        elif luck > 0.994:
            events += _glance(chance, t, told)
            note(t, "muted" if slow else "distracted", 1)
        elif luck > 0.994 - 0.02 * tired and not slow:
            events.append(Yawn(t, 4.0))
            note(t, "yawns", 1)
        score = round(min(0.1 + 0.6 * tired + 0.06 * math.sin(minute / 4), 1), 3)
        if drowsy_since is None and score > 0.6 and not slow:
            drowsy_since = t + 20
            why: dict[str, float | str] = {"drowsiness": score, "perclos": round(score**3 / 3, 3)}
            events.append(Alert(t + 20, AlertKind.DROWSY, "start", evidence=why, **told))
            note(t, "drowsy", 1)
        elif drowsy_since is not None and (score < 0.55 or minute + 1 in BREAK):
            events.append(Alert(t + 20, AlertKind.DROWSY, "end", t + 20 - drowsy_since, **told))
            drowsy_since = None
        note(t, "minutes", not slow)
        state = "attentive" if drowsy_since is None else "drowsy"
        status = Status(t + 40, state, round(score**3 / 3, 3), score, 0.99, 15.0, Mode.INFRARED)
        yield [*events, msgspec.structs.replace(status, speed_kmh=told["speed_kmh"], **seen)]


def _closure(chance: random.Random, t: float, shut_s: float, told: dict[str, Any]) -> list[Event]:
    stages = {kind: after for kind, after in STAGES.items() if after < shut_s}
    events: list[Event] = [
        Alert(t + after, kind, "start", evidence={"closed_s": after}, **told)
        for kind, after in stages.items()
    ]
    why: dict[str, float | str] = {"closed_s": shut_s, "unseen_s": 0}
    events += [Alert(t + shut_s, kind, "end", shut_s, evidence=why, **told) for kind in stages]
    return [*events, _curves(chance, t, shut_s, shut=True)]


def _glance(chance: random.Random, t: float, told: dict[str, Any]) -> list[Event]:
    """It rises to level 2, which goes out as an end and a start."""
    kind = AlertKind.DISTRACTED
    why: dict[str, float | str] = {"cause": "long_glance", "away_s": 3.0, "yaw": 44}
    return [
        Alert(t + 3, kind, "start", level=1, evidence=why, **told),
        Alert(t + 6, kind, "end", 6.0, level=1, continued=True, **told),
        Alert(t + 6, kind, "start", level=2, continued=True, **told),
        Alert(t + 7, kind, "end", 7.0, level=2, **told),
        _curves(chance, t, 7.0, shut=False),
    ]


def _curves(chance: random.Random, t: float, lasting_s: float, shut: bool) -> Curves:
    steps = range(-90, round(10 * lasting_s) + 2)
    during = [0 <= step < 10 * lasting_s for step in steps]
    closed = [(shut and now) or step % 37 < 2 for step, now in zip(steps, during, strict=True)]
    lids: list[float | None] = [round(chance.gauss(0.9, 0.03) * (not c), 2) for c in closed]
    yaw: list[int | None] = [chance.randint(-2, 2) + 44 * (now and not shut) for now in during]
    pitch: list[int | None] = [-n * d * shut // 3 for n, d in zip(steps, during, strict=True)]
    times = [round(t + step / 10, 1) for step in steps]
    return Curves(times[-1], times, "".join("oc"[c] for c in closed), lids, lids, yaw, pitch)
