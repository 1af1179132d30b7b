"""What the installer should change, in plain words.

Whether the eyes can be read is the monitor's own verdict. The page adds what the monitor cannot
know: how much room a driver needs to move in.
"""

from collections import Counter, deque
from collections.abc import Iterator
from math import dist

import msgspec
import numpy as np

from edge.capture.pi.exposure import linear
from edge.events import AlertKind
from edge.frames import Pixels
from edge.unit.aim.live import Snapshot
from edge.unit.aim.pictures import Place, around, eye_places

STEADY_S = 1.0
"""Advice must hold for most of this long, so that a blink or a glance changes nothing."""
NEAREST_PX, FARTHEST_PX = 200, 40
"""Between the eyes. The monitor takes 30 to 250, and a driver leans both ways."""
NEAREST_SHARE = 0.4
"""Of the picture's shorter side: a nearer face has no room to move."""
ROOM = (1.0, 0.8, 1.0, 1.3)
"""Eye distances wanted left of, above, right of and below the eyes. A sleeper's head sinks."""
SEAT_ROOM = 0.4
MAX_RING_RATIO = 2.0
WASHED_OUT = 220
MAX_TURN_DEG, MAX_ROLL_DEG = 25, 15

Region = tuple[float, float, float, float]
WHOLE = (0.0, 0.0, 1.0, 1.0)


class Advice(msgspec.Struct, frozen=True):
    title: str
    remedy: str
    good: bool = False


GOOD = Advice("Well aimed", "Ask the driver to check each mirror, then shut both eyes.", good=True)
WAITING = Advice("Looking", "The monitor has not judged the picture yet.")
STANDBY = Advice("Standing by", "Turn the ignition on.")
NO_PICTURES = Advice("Nothing to aim", "No pictures are coming from this source.")
NO_FACE_IN_SEAT = Advice("No face in the seat region", "Turn the camera, or try a wider region.")
OUTSIDE_SEAT = Advice("Eyes outside the region", "Draw it round the driver's face.")
NEAR_SEAT_EDGE = Advice("Eyes near the region's edge", "Draw the region larger.")
TOO_FAR = Advice("Too far", "Move the camera nearer, or fit a narrower lens.")
TOO_CLOSE = Advice("Too close", "Move the camera back, or fit a wider lens.")
NEAR_EDGE = Advice("Face near the edge", "Turn the camera until the eyes are near the middle.")
TOO_BRIGHT = Advice("Face too bright", "Shade the camera from the sun, or dim its lamp.")
ASKEW = Advice("Seen from an angle", "If the driver faces the road, move the camera more in front.")
TILTED = Advice("Camera tilted", "Twist it until the eyes are level.")
HIDDEN = Advice("Eyes hidden", "Look for the wheel or a cap in the way, or something on the lens.")
UNREAD = Advice("Eyes not being read", "No blink has been seen. Check the focus, and for glasses.")
INNER_STRONGER, OUTER_STRONGER = (
    Advice("Rings unequal", f"Look for a dead LED in the {weak} ring, or dim the {strong} one.")
    for weak, strong in (("outer", "inner"), ("inner", "outer"))
)
VERDICTS = {
    "covered": Advice("Camera covered", "Take off the lens cap, and check that the lamp lights."),
    "blinded": Advice("Camera blinded", "Shade it from the sun, or move what reflects its lamp."),
    "frozen": Advice("Picture frozen", "Check the camera's cable."),
    "no_face": Advice(
        "No face", "Point the camera at the eyes. Check the focus, and for something on the lens."
    ),
    "one_eye_hidden": Advice(
        "One eye hidden", "Look for the wheel in the way, or something on the lens."
    ),
    "eyes_hidden": HIDDEN,
    "sunglasses": Advice("Sunglasses", "Take them off. Most are clear only in infrared light."),
    "glare": Advice("Glare on the eyes", "Mount the camera lower or further to one side."),
    "too_dark": Advice("Face too dark", "Add light, or point the camera's lamp at the face."),
    "too_small": TOO_FAR,
    "out_of_focus": Advice("Out of focus", "Wipe the lens, then turn it until the eyes are sharp."),
    "turned_away": ASKEW,
    "upside_down": Advice("Upside down", "Turn it over. For a Pi camera, set camera.upside_down."),
    "sideways": Advice("On its side", "Turn the camera until the eyes are level."),
}
"""For each `picture` of the status but "good"."""


class Adviser:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, list[Advice]]] = deque()

    def follow(self, snapshot: Snapshot, pictures: dict[str, Pixels]) -> None:
        t, recent = snapshot.observation.t, self._recent
        while recent and not t - STEADY_S < recent[0][0] <= t:
            recent.popleft()
        recent.append((t, list(_mounting(snapshot, pictures))))

    def advise(self, snapshot: Snapshot, in_use: Region, draft: Region | None) -> list[Advice]:
        """On the snapshot last followed. A draft is judged in place of the region in use."""
        votes = Counter(advice for _, all_advice in self._recent for advice in all_advice)
        steady = [advice for advice, count in votes.items() if 2 * count > len(self._recent)]
        problems = [*_verdict(snapshot, in_use), *steady, *_seating(snapshot, draft or in_use)]
        advice = list(dict.fromkeys(problems)) or [GOOD]
        if fault := snapshot.alerts.get(AlertKind.HARDWARE_FAULT):
            advice.append(Advice("Equipment fault", str(fault.evidence.get("cause", ""))))
        return advice


def _verdict(snapshot: Snapshot, region: Region) -> Iterator[Advice]:
    status, unseen = snapshot.status, snapshot.alerts.get(AlertKind.DRIVER_UNSEEN)
    if status and status.state == "standby":
        yield STANDBY
    elif snapshot.frame is None:
        yield NO_PICTURES
    elif status is None or status.picture is None:
        yield WAITING
    elif status.picture == "no_face" and region != WHOLE:
        yield NO_FACE_IN_SEAT
    elif status.picture != "good":
        yield VERDICTS.get(status.picture, HIDDEN)
    elif unseen and unseen.evidence.get("cause") == "no_blinks":
        yield UNREAD


def _mounting(snapshot: Snapshot, pictures: dict[str, Pixels]) -> Iterator[Advice]:
    eyes, head = eye_places(snapshot.observation), snapshot.observation.head
    if not (eyes and snapshot.frame) or snapshot.observation.rotation:
        return
    apart, shape = dist(*eyes), snapshot.frame.pixels.shape
    if apart < FARTHEST_PX:
        yield TOO_FAR
    if apart > min(NEAREST_PX, NEAREST_SHARE * min(shape)):
        yield TOO_CLOSE
    elif (_room(eyes, WHOLE, shape) < ROOM).any():
        yield NEAR_EDGE
    if head and max(abs(head.yaw), abs(head.pitch)) > MAX_TURN_DEG:
        yield ASKEW
    if head and abs(head.roll) > MAX_ROLL_DEG:
        yield TILTED
    cheeks = (eyes[0][0] + eyes[1][0]) / 2, (eyes[0][1] + eyes[1][1]) / 2 + 0.4 * apart
    names = ("bright", "dark") if "bright" in pictures else pictures
    levels = [float(np.median(around(pictures[name], cheeks, 0.6 * apart))) for name in names]
    if min(levels, default=0) > WASHED_OUT:
        yield TOO_BRIGHT
    elif levels[1:] and linear(max(levels)) > MAX_RING_RATIO * linear(min(levels)):
        yield INNER_STRONGER if levels[0] > levels[1] else OUTER_STRONGER


def _seating(snapshot: Snapshot, region: Region) -> Iterator[Advice]:
    if (eyes := eye_places(snapshot.observation)) and snapshot.frame and region != WHOLE:
        room = _room(eyes, region, snapshot.frame.pixels.shape).min()
        if room < SEAT_ROOM:
            yield OUTSIDE_SEAT if room < 0 else NEAR_SEAT_EDGE


def _room(eyes: list[Place], region: Region, shape: tuple[int, ...]) -> np.ndarray:
    """In eye distances, to the region's left, top, right and bottom."""
    box = np.multiply(region, shape[::-1] * 2)
    before, after = np.min(eyes, axis=0) - box[:2], box[2:] - np.max(eyes, axis=0)
    return np.concatenate([before, after]) / max(dist(*eyes), 1)
