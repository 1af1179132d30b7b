"""What the installer should change, in plain words.

Whether the eyes can be read is the monitor's own verdict. The page adds what the monitor cannot
know: how much room a driver needs to move in.
"""

from collections.abc import Iterator
from math import dist, inf

import cv2
import msgspec

from edge.capture.pi.exposure import linear
from edge.events import AlertKind
from edge.frames import Pixels
from edge.unit.aim.live import Snapshot
from edge.unit.aim.pictures import Place, around, eye_places

ANGLE_S, PLACE_S = 6.0, 3.0
"""A mounting fault must show for this long. A driver's head moves, but it soon comes back."""
FORGIVING = 2.0
"""A second without the fault outweighs this many with it."""
TURN_ECHO_S = 2.0
"""The monitor's verdict speaks for this long, so it still tells of a turn or of an old region."""
NEAREST_PX, FARTHEST_PX = 200, 40
"""Between the eyes. The monitor takes 30 to 250, and a driver leans both ways."""
NEAREST_SHARE = 0.4
"""Of the picture's shorter side: a nearer face has no room to move."""
ROOM = (1.0, 0.8, 1.0, 1.3)
"""Eye distances wanted left of, above, right of and below the eyes. A sleeper's head sinks."""
SEAT_ROOM = (0.4, 0.4, 0.4, 0.4)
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
NO_FACE_IN_SEAT = Advice("No face in the seat region", "Draw the region around the driver's face.")
NEAR_SEAT_EDGE = Advice("Eyes near the region's edge", "Draw a larger region.")
WHICH_FACE = Advice("Which face is the driver?", "Press Draw region, and mark the driver's place.")
TOO_FAR = Advice("Too far", "Move the camera nearer, or fit a narrower lens.")
TOO_CLOSE = Advice("Too close", "Move the camera back, or fit a wider lens.")
NEAR_EDGE = Advice("Face near the edge", "Turn the camera until the eyes are near the middle.")
TOO_BRIGHT = Advice("Face too bright", "Shade the camera from the sun, or dim its lamp.")
ASKEW = Advice("Seen from an angle", "Look at the road. If this stays, move the camera in front.")
TILTED = Advice("Camera tilted", "Twist the camera until the eyes are level.")
IN_THE_WAY = "Check whether the wheel or a cap is in the way, or there is something on the lens."
HIDDEN = Advice("Eyes hidden", IN_THE_WAY)
UNREAD = Advice("No blinks seen", "The eyes may not be readable. Check the focus, and any glasses.")
INNER_STRONGER, OUTER_STRONGER = (
    Advice("Rings unequal", f"Look for a dead LED in the {weak} ring, or dim the {strong} one.")
    for weak, strong in (("outer", "inner"), ("inner", "outer"))
)
VERDICTS = {
    "covered": Advice("Camera covered", "Take off the lens cap, and check that the lamp lights."),
    "blinded": Advice("Camera blinded", "Shade it from the sun, or move what reflects its lamp."),
    "frozen": Advice("Picture frozen", "Check the camera's cable."),
    "no_face": Advice("No face", f"Point the camera at the eyes. {IN_THE_WAY}"),
    "seat_region_needed": WHICH_FACE,
    "one_eye_hidden": Advice("One eye hidden", IN_THE_WAY),
    "eyes_hidden": HIDDEN,
    "sunglasses": Advice("Sunglasses", "Take them off. Only an infrared camera sees through them."),
    "glare": Advice("Glare on the eyes", "Mount the camera lower or further to one side."),
    "too_dark": Advice("Face too dark", "Add light, or point the camera's lamp at the face."),
    "too_small": TOO_FAR,
    "out_of_focus": Advice("Out of focus", "Wipe the lens, then turn it until the eyes are sharp."),
    "squeezed": Advice("Picture squeezed", "If faces look too narrow, set pixel_aspect = 2."),
    "turned_away": ASKEW,
    "upside_down": Advice("Upside down", "Turn it over. For a Pi camera, set camera.upside_down."),
    "sideways": Advice("On its side", "Turn the camera until the eyes are level."),
}
"""For each `picture` of the status but "good"."""
COVERS = {VERDICTS[name] for name in ("one_eye_hidden", "eyes_hidden", "sunglasses")}


class Adviser:
    def __init__(self) -> None:
        self._t, self._region = inf, WHOLE
        self._verdict: Advice | None = None

    def advise(self, shot: Snapshot, pictures: dict[str, Pixels], region: Region) -> list[Advice]:
        seen, t = shot.observation, shot.observation.t
        if region != self._region or not 0 <= t - self._t < ANGLE_S:
            self._start(t, new_region=region != self._region and t >= self._t)
        faults, verdict = set(_mounting(shot, pictures, region)), _verdict(shot, region)
        self._weigh(faults, t - self._t, eyes_seen := bool(eye_places(seen)))
        self._t, self._region = t, region
        if ASKEW in faults and not self._lasting.get(ASKEW):
            self._excused_until = t + TURN_ECHO_S
        if verdict in COVERS:
            self._covered_at = t
        elif verdict == VERDICTS["out_of_focus"] and t - self._covered_at < PLACE_S:
            verdict = self._verdict  # What hides an eye passes for blur now and then.
        if t >= self._excused_until or (eyes_seen and not verdict):
            self._verdict = verdict
        # A cover blurs the picture too, so the flaw is not added to the news of a hidden eye.
        flaw = VERDICTS[seen.flaw] if seen.flaw and (eyes_seen or not self._verdict) else None
        problems = [WHICH_FACE if seen.seat_in_doubt else None, self._verdict, flaw]
        problems += [fault for fault, on in self._lasting.items() if on and verdict != WAITING]
        advice = list(dict.fromkeys(filter(None, problems))) or [GOOD]
        if fault := shot.alerts.get(AlertKind.HARDWARE_FAULT):
            advice.append(Advice("Equipment fault", str(fault.evidence.get("cause", ""))))
        return advice

    def _start(self, t: float, new_region: bool) -> None:
        self._t, self._watched_s, self._excused_until = t, 0.0, t + TURN_ECHO_S * new_region
        self._verdict, self._covered_at = WAITING, -inf
        self._levels: dict[Advice, float] = {}
        self._lasting: dict[Advice, bool] = {}

    def _weigh(self, faults: set[Advice], dt: float, eyes_seen: bool) -> None:
        """At the start, a fault that has shown all along is told at once."""
        self._watched_s += dt * eyes_seen
        for fault in faults | set(self._levels):
            full = min(ANGLE_S if fault in (ASKEW, TILTED) else PLACE_S, self._watched_s)
            level = self._levels.get(fault, 0.0) + dt * (1 if fault in faults else -FORGIVING)
            self._levels[fault] = min(max(level, 0.0), full)
            if level >= full if fault in faults else level <= 0:
                self._lasting[fault] = fault in faults


def _verdict(snapshot: Snapshot, region: Region) -> Advice | None:
    status = snapshot.status
    unseen = snapshot.alerts.get(AlertKind.DRIVER_UNSEEN)
    if status and status.state == "standby":
        return STANDBY
    if snapshot.frame is None:
        return NO_PICTURES
    if status is None or status.picture is None:
        return WAITING
    if status.picture == "no_face" and region != WHOLE:
        return NO_FACE_IN_SEAT
    if status.picture != "good":
        return VERDICTS.get(status.picture, HIDDEN)
    return UNREAD if unseen and unseen.evidence.get("cause") == "no_blinks" else None


def _mounting(snapshot: Snapshot, pictures: dict[str, Pixels], region: Region) -> Iterator[Advice]:
    eyes, head = eye_places(snapshot.observation), snapshot.observation.head
    if not (eyes and snapshot.frame) or snapshot.observation.rotation:
        return
    apart, shape = dist(*eyes), snapshot.frame.pixels.shape
    if apart < FARTHEST_PX:
        yield TOO_FAR
    if apart > min(NEAREST_PX, NEAREST_SHARE * min(shape)):
        yield TOO_CLOSE
    elif _lacks_room(eyes, WHOLE, shape, ROOM):
        yield NEAR_EDGE
    elif _lacks_room(eyes, region, shape, SEAT_ROOM):
        yield NEAR_SEAT_EDGE
    if head and max(abs(head.yaw), abs(head.pitch)) > MAX_TURN_DEG:
        yield ASKEW
    if head and abs(head.roll) > MAX_ROLL_DEG:
        yield TILTED
    cheeks = (eyes[0][0] + eyes[1][0]) / 2, (eyes[0][1] + eyes[1][1]) / 2 + 0.7 * apart
    names = ("bright", "dark") if "bright" in pictures else pictures
    levels = [cv2.mean(around(pictures[name], cheeks, 0.4 * apart))[0] for name in names]
    if min(levels, default=0) > WASHED_OUT:
        yield TOO_BRIGHT
    elif levels[1:] and linear(max(levels)) > MAX_RING_RATIO * linear(min(levels)):
        yield INNER_STRONGER if levels[0] > levels[1] else OUTER_STRONGER


def _lacks_room(eyes: list[Place], region: Region, shape: tuple[int, ...], room: Region) -> bool:
    (height, width), (xs, ys) = shape, zip(*eyes, strict=True)
    left, top = min(xs) - region[0] * width, min(ys) - region[1] * height
    right, bottom = region[2] * width - max(xs), region[3] * height - max(ys)
    gaps = zip((left, top, right, bottom), room, strict=True)
    return any(gap < wanted * dist(*eyes) for gap, wanted in gaps)
