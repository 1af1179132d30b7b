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
CLAIM_LAPSES_S = 7.0
"""A face that two looks round have missed starts that wait again."""
HOME_FOLLOWS_S = 30.0
HOME_KEPT_S = 300.0
"""A face far from home may be a stand-in, so the place is kept for the driver for this long."""
BYSTANDER_MEMORY_S = 30.0
SAME_BYSTANDER, AT_HOME, NEARBY = 1.5, 1.0, 2.0
CENTRAL, PLAINLY_MORE_CENTRAL = 0.4, 0.3
"""As shares of the way from the seat region's middle to its side."""
LIFELESS_AFTER_S, STIRRED, POSTER_MOVED = 30.0, 0.06, 0.3
"""Open eyes that neither blink nor stir for this long are on a poster."""
MOST_BYSTANDERS = 16


def _alike(size: float, other: float) -> bool:
    return 0.75 < size / other < 1.33


@dataclass(slots=True, eq=False)
class Bystander:
    face: Face
    seen_at: float
    outranks_since: float | None = None
    poster_at: complex | None = None


class Bystanders:
    """The faces known not to be the driver's, by place and size."""

    def __init__(self) -> None:
        self._known: list[Bystander] = []

    def find(self, face: Face) -> Bystander | None:
        for other in self._known:
            near = abs(other.face.middle - face.middle) < SAME_BYSTANDER * other.face.size
            if near and _alike(face.size, other.face.size):
                return other
        return None

    def note(self, face: Face, t: float) -> Bystander:
        other = self.find(face) or Bystander(face, t)
        if t - other.seen_at > CLAIM_LAPSES_S:
            other.outranks_since = None
        other.face, other.seen_at = face, t
        self._known = [other, *(o for o in self._known if o is not other)][:MOST_BYSTANDERS]
        poster_at = other.poster_at
        if poster_at is not None and abs(face.middle - poster_at) > POSTER_MOVED * face.size:
            self.forget(face)
        return other

    def is_poster(self, face: Face) -> bool:
        other = self.find(face)
        return other is not None and other.poster_at is not None

    def forget(self, face: Face) -> None:
        self._known = [other for other in self._known if not other.face.overlaps(face)]

    def forget_the_absent(self, t: float) -> None:
        self._known = [other for other in self._known if t - other.seen_at < BYSTANDER_MEMORY_S]


class Seat:
    def __init__(self, settings: SeatSettings, frame_shape: tuple[int, ...] = (1, 1)) -> None:
        self.frame_shape = frame_shape
        self._region = settings.region
        self.driver = 0
        """Goes up when somebody else may have taken the seat."""
        self.usual_size = 0.0
        self.bystanders = Bystanders()
        self._home = 0j
        self._last: Face | None = None
        self._seen_at = self._seated_at = self._near_home_at = 0.0
        self._rested = (0j, 0.0)

    def in_doubt(self, t: float) -> bool:
        """Whether the driver may well be somebody other than the face being followed."""
        return t - self._seated_at < SETTLING_S or t > self._near_home_at

    def prominence(self, face: Face) -> float:
        """The camera is aimed at the driver, who is the nearest to it."""
        return face.size * (1 - 0.5 * self._off_centre(face.middle)) if self._holds(face) else 0.0

    def choose(self, faces: list[Face], t: float, new_scene: bool = False) -> Face | None:
        """The driver among these faces, when none is being followed.

        In a `new_scene`, after a cut or a knock to the camera, the driver may be anywhere.
        """
        seated = sorted(filter(self._holds, faces), key=self.prominence, reverse=True)
        vacant = self._last is None or t - self._seen_at > VACANT_AFTER_S
        chosen = None
        if not vacant:
            returned = filter(self._is_driver_again, seated)
            chosen = min(returned, key=self._distance_from_driver, default=None)
        if chosen is None and (vacant or new_scene):
            chosen = next((face for face in seated if self._may_sit_down(face, new_scene)), None)
            if chosen is not None:
                self._seat(chosen, t)
        for face in faces:
            if face is not chosen and (chosen is not None or self.bystanders.find(face)):
                self.bystanders.note(face, t)
        return chosen

    def challenge(self, driver: Face, faces: list[Face], t: float) -> Face | None:
        """Remember who else is in view. Returns one of them if the wrong face is being followed."""
        # Only now does absence mean anything: whatever hides the driver may hide the others too.
        self.bystanders.forget_the_absent(t)
        for face in faces:
            if face.overlaps(driver):
                continue
            missed = t - self._seated_at < SETTLING_S and not self.bystanders.find(face)
            other = self.bystanders.note(face, t)
            if other.poster_at is not None or not self._holds(face):
                continue
            if self._is_home(face) and self._is_away(driver):
                self.bystanders.forget(face)
            elif self._outranks(face, driver.middle, driver.size, missed):
                other.outranks_since = other.outranks_since or t
                if not missed and t - other.outranks_since < OUTRANKED_FOR_S:
                    continue
                self._seat(face, t)
            else:
                other.outranks_since = None
                continue
            self.bystanders.note(driver, t)
            return face
        return None

    def occupy(self, face: Face, t: float, staring: bool) -> bool:
        """Note where the driver is. False if the face being followed cannot be the driver."""
        rested_at, rested_since = self._rested
        if not staring or abs(face.middle - rested_at) > STIRRED * face.size:
            self._rested = (face.middle, t)
        elif t - rested_since > LIFELESS_AFTER_S:
            self.bystanders.note(face, t).poster_at = face.middle
            self._last = None
            return False
        if not self._is_away(face):
            share = min(t - self._seen_at, 0.2) / min(t - self._seated_at + 0.2, HOME_FOLLOWS_S)
            self._home += share * (face.middle - self._home)
            self.usual_size += share * (face.size - self.usual_size)
            self._near_home_at = t
        elif t - self._near_home_at > HOME_KEPT_S:
            self._home = face.middle
        self._last, self._seen_at = face, t
        return True

    def _seat(self, face: Face, t: float) -> None:
        self.driver += 1
        self._last, self._home, self.usual_size = face, face.middle, face.size
        self._seen_at = self._seated_at = self._near_home_at = t
        self._rested = (face.middle, t)
        self.bystanders.forget(face)

    def _is_driver_again(self, face: Face) -> bool:
        last, other = self._last, self.bystanders.find(face)
        if last is None or self.bystanders.is_poster(face):
            return False
        if other is not None:
            if last.overlaps(face):
                return abs(face.middle - last.middle) < abs(face.middle - other.face.middle)
            return self._is_home(face)
        if self._distance_from_driver(face) < NEARBY:
            return self._is_home(face) or 0.5 < face.size / last.size < 2
        return 0.8 < face.size / self.usual_size < 1.3

    def _may_sit_down(self, face: Face, new_scene: bool) -> bool:
        if self.bystanders.is_poster(face):
            return False
        if self.bystanders.find(face):
            return self._is_home(face) or self._outranks(face, self._home, self.usual_size)
        # Somebody small and off to one side is in the back, however long we wait.
        return (
            self._last is None
            or new_scene
            or face.size > 0.7 * self.usual_size
            or self._distance_from_driver(face) < NEARBY
            or self._off_centre(face.middle) < CENTRAL
        )

    def _outranks(self, face: Face, middle: complex, size: float, missed: bool = False) -> bool:
        """Larger is not enough: so is a head leaning in, or a passenger nearer to the camera."""
        off_centre, lead = self._off_centre(face.middle), 0 if missed else PLAINLY_MORE_CENTRAL
        if face.size > 1.5 * size and off_centre < CENTRAL:  # The smaller face is in the back.
            return True
        return face.size > 1.1 * size and off_centre + lead < self._off_centre(middle)

    def _distance_from_driver(self, face: Face) -> float:
        places = (self._home, self._last.middle if self._last else self._home)
        return min(abs(face.middle - place) for place in places) / self.usual_size

    def _is_home(self, face: Face) -> bool:
        near = abs(face.middle - self._home) < AT_HOME * self.usual_size
        return near and _alike(face.size, self.usual_size)

    def _is_away(self, face: Face) -> bool:
        return abs(face.middle - self._home) > NEARBY * self.usual_size

    def _holds(self, face: Face) -> bool:
        (left, top, right, bottom), (height, width) = self._region, self.frame_shape
        x, y = face.middle.real / width, face.middle.imag / height
        return left <= x <= right and top <= y <= bottom

    def _off_centre(self, point: complex) -> float:
        """0 in the middle of the seat region, 1 at its left or right edge."""
        left, _, right, _ = self._region
        return abs((point.real / self.frame_shape[1] - left) / (right - left) * 2 - 1)
