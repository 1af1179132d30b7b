"""Days of invented driving, as the messages that a unit would have sent."""

import math
import random
from collections.abc import Iterator
from typing import Any

import msgspec

from edge import __version__
from edge.events import Alert, AlertKind, Event, Health, Status
from edge.observations import Mode
from edge.office.demo.driving import invented_minutes
from edge.office.service.intake import Intake, Message
from edge.outputs.journal.labels import Clock, Sender
from edge.outputs.journal.logbook import Logbook
from edge.outputs.journal.records import Record, StoredAlert, type_of
from edge.vehicle.readings import Vehicle

HOUR_S, DAY_S = 3600, 86_400
HEALTH = Health(__version__, "demo", settings="local", remote=("send_clips", "accept_settings"))


def shift(device: str, driver: str, begins: float, minutes: int) -> Iterator[list[Message]]:
    """The messages of each minute, and then those of parking. Some drivers tire more easily."""
    now, records = begins, list[Record]()
    sender = Sender(device, "camera", Clock(lambda: now, lambda: now - begins))
    logbook = Logbook(records.append, sender, Vehicle(False), lambda speed: speed == 0, status_s=60)

    def messages(events: list[Event]) -> list[Message]:
        nonlocal now
        sent: list[Any] = []
        for event in events:
            now = begins + event.t
            logbook.send(event)
            sent += [sender.aged(r) if isinstance(r, StoredAlert) else r for r in records]
            records.clear()
        final = (r for r in sent if getattr(r, "ended", True))  # A trip goes out only at its end.
        return [Message(f"lidwatch/{device}/{type_of(r)}", msgspec.json.encode(r)) for r in final]

    weariness = 0.2 + 0.55 * random.Random(driver).random()
    hours = ((begins + 60 * minute) % DAY_S / HOUR_S for minute in range(minutes))
    tiredness = (weariness * (0.65 + 0.4 * math.cos((h - 3) * math.pi / 12)) for h in hours)
    seen = {"driver_id": driver, "picture": "good", "health": HEALTH}
    chance, drowsy = random.Random(f"{device} {begins}"), None
    for events in invented_minutes(chance, 0, tiredness, lambda *_: None, **seen):
        drowsy = next((e for e in events if isinstance(e, Alert) and e.kind == "drowsy"), drowsy)
        yield messages(events)
    t, last = 60.0 * minutes, list[Event]()
    if drowsy and drowsy.phase == "start":
        last.append(Alert(t, AlertKind.DROWSY, "end", t - drowsy.t, driver_id=driver))
    yield messages(
        [*last, Status(t + 1, "standby", None, None, None, None, Mode.NONE, None, HEALTH)]
    )


def store_days(
    intake: Intake, device: str, driver: str, ends: float, days: int, hours: int
) -> None:
    """A shift on each day. The last one is over at `ends`."""
    for ago in reversed(range(days)):
        end = ends - ago * DAY_S
        minutes = shift(device, driver, end - hours * HOUR_S - 2, 60 * hours)
        intake.take((message for minute in minutes for message in minute), end, -math.inf)
