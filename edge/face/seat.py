"""Who the driver is: by seat region, size and continuity."""

from dataclasses import dataclass

from edge.face.checker import Face
from edge.settings.seat import SeatSettings

# Lengths are in eye distances.
SETTLING_S = 1.0
"""The first sweep may have missed the driver, so for this long a likelier face takes over."""
VACANT_AFTER_S = 15.0
"""Nobody changes seats faster. Whoever sits down later is treated as a new driver."""
OUTRANKED_FOR_S = 20.0
"""Longer than anyone leans across. It puts right a passenger who got in before the driver."""
HOME_FOLLOWS_S = 30.0
BYSTANDER_MEMORY_S = 30.0
SAME_BYSTANDER, AT_HOME, NEARBY = 1.5, 1.0, 2.0
LIFELESS_AFTER_S, STIRRED = 30.0, 0.06
"""Open eyes that neither blink nor move by this much for this long are on a poster."""
MOST_BYSTANDERS = 16


@dataclass(slots=True)
class Bystander:
    face: Face
    seen_at: float
    outranks_since: float | None = None
    poster_at: complex | None = None


class Seat:
    def __init__(self, settings: SeatSettings, frame_shape: tuple[int, ...] = (1, 1)) -> None:
        self.frame_shape = frame_shape
        self._region = settings.region
        self.driver = 0
        """Goes up when somebody else may have taken the seat."""
        self.usual_size = 0.0
        self._home = 0j
        self._last: Face | None = None
        self._seen_at = self._seated_at = 0.0
        self._rested = (0j, 0.0)
        self._bystanders: list[Bystander] = []

    def settling(self, t: float) -> bool:
        return t - self._seated_at < SETTLING_S

    def holds(self, face: Face) -> bool:
        (left, top, right, bottom), (height, width) = self._region, self.frame_shape
        return (
            left <= face.middle.real / width <= right and top <= face.middle.imag / height <= bottom
        )

    def prominence(self, face: Face) -> float:
        """The camera is aimed at the driver, who is the nearest to it."""
        return (
            face.size * (1 - 0.5 * self._off_centre(face.middle)) * (1 if self.holds(face) else 0)
        )

    def choose(self, faces: list[Face], t: float) -> Face | None:
        """The driver among these faces, when none is being followed."""
        seated = sorted(filter(self.holds, faces), key=self.prominence, reverse=True)
        vacant = self._last is None or t - self._seen_at > VACANT_AFTER_S
        if not vacant:
            seated.sort(key=self._distance_from_driver)
        chosen = next((face for face in seated if self._may_drive(face, vacant)), None)
        if chosen is not None and vacant:
            self._seat(chosen, t)
        for face in faces:
            if face is not chosen and (chosen is not None or self._bystander(face)):
                self._note_bystander(face, t)
        return chosen

    def challenge(self, driver: Face, faces: list[Face], t: float) -> Face | None:
        """Remember who else is in view. Returns one of them if the wrong face is being followed."""
        for face in faces:
            if face.overlaps(driver):
                continue
            other = self._note_bystander(face, t)
            if other.poster_at is not None or not self.holds(face):
                continue
            if self._is_home(face) and abs(driver.middle - self._home) > NEARBY * driver.size:
                self._bystanders.remove(other)
                return face
            if not self._outranks(face, driver.middle, driver.size):
                other.outranks_since = None
                continue
            other.outranks_since = other.outranks_since or t
            if self.settling(t) or t - other.outranks_since >= OUTRANKED_FOR_S:
                self._seat(face, t)
                self._note_bystander(driver, t)
                return face
        return None

    def occupy(self, face: Face, t: float, staring: bool) -> bool:
        """Note where the driver is. False if the face being followed cannot be the driver."""
        rested_at, rested_since = self._rested
        if not staring or abs(face.middle - rested_at) > STIRRED * face.size:
            self._rested = (face.middle, t)
        elif t - rested_since > LIFELESS_AFTER_S:
            self._note_bystander(face, t).poster_at = face.middle
            self._last = None
            return False
        share = min(t - self._seen_at, 0.2) / min(t - self._seated_at + 0.2, HOME_FOLLOWS_S)
        self._home += share * (face.middle - self._home)
        self.usual_size += share * (face.size - self.usual_size)
        self._last, self._seen_at = face, t
        return True

    def _seat(self, face: Face, t: float) -> None:
        self.driver += 1
        self._home, self.usual_size = face.middle, face.size
        self._last, self._seen_at, self._seated_at = face, t, t
        self._rested = (face.middle, t)
        self._bystanders = [other for other in self._bystanders if not other.face.overlaps(face)]

    def _may_drive(self, face: Face, vacant: bool) -> bool:
        other = self._bystander(face)
        if other is not None:
            if other.poster_at is not None:
                return False
            if self._last is not None and self._last.overlaps(face) and not vacant:
                return abs(face.middle - self._last.middle) < abs(face.middle - other.face.middle)
            return self._is_home(face) or (
                vacant and self._outranks(face, self._home, self.usual_size)
            )
        if self._last is None:
            return True
        nearby = self._distance_from_driver(face) < NEARBY
        ratio = face.size / self._last.size
        if vacant:  # Somebody small and far from the seat is in the back, however long we wait.
            return nearby or face.size > 0.7 * self.usual_size
        return 0.5 < ratio < 2 if nearby else 0.8 < face.size / self.usual_size < 1.3

    def _distance_from_driver(self, face: Face) -> float:
        places = (self._home, self._last.middle if self._last else self._home)
        return min(abs(face.middle - place) for place in places) / self.usual_size

    def _is_home(self, face: Face) -> bool:
        alike = 0.75 < face.size / self.usual_size < 1.33
        return alike and abs(face.middle - self._home) < AT_HOME * self.usual_size

    def _outranks(self, face: Face, middle: complex, size: float) -> bool:
        """Larger is not enough: so is a head leaning in from the side."""
        return face.size > 1.1 * size and self._off_centre(face.middle) < self._off_centre(middle)

    def _off_centre(self, point: complex) -> float:
        """0 in the middle of the seat region, 1 at its left or right edge."""
        left, _, right, _ = self._region
        return abs((point.real / self.frame_shape[1] - left) / (right - left) * 2 - 1)

    def _bystander(self, face: Face) -> Bystander | None:
        for other in self._bystanders:
            near = abs(other.face.middle - face.middle) < SAME_BYSTANDER * other.face.size
            if near and 0.75 < face.size / other.face.size < 1.33:
                return other
        return None

    def _note_bystander(self, face: Face, t: float) -> Bystander:
        other = self._bystander(face) or Bystander(face, t)
        other.face, other.seen_at = face, t
        recent = [
            o for o in self._bystanders if o is not other and t - o.seen_at < BYSTANDER_MEMORY_S
        ]
        self._bystanders = [other, *recent][:MOST_BYSTANDERS]
        if other.poster_at is not None and abs(face.middle - other.poster_at) > 0.3 * face.size:
            self._bystanders.remove(other)  # It moved after all.
        return other
