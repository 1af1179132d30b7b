"""Everybody in view, and which of them is the driver. Nobody is recognised by their face."""

import math
from dataclasses import dataclass

from edge.nets.head_pose import Head
from edge.settings.seat import SeatSettings
from edge.tracking.eyelids import SMALLEST_READABLE
from edge.tracking.track import Track, TrackState

OFF_CENTRE_COST = 0.5
"""A score is the log of a face's size, less this for sitting at the side of the seat region."""
OUTRANKING_LEAD, RETURNING_LEAD, VACANCY_LEAD = 0.35, -0.3, -0.6
"""What a passenger, a driver who was stood in for, and a stranger must lead the driver by."""
OUTRANKING_S, VACANCY_S = 20.0, 2.0
"""For how long. The first is longer than anyone leans across."""
EMPTY_AFTER_S, CENTRAL = 15.0, 0.35
SETTLING_S, MOST_TENURE_S = 3.0, 60.0
"""At first the driver is only the best face found so far."""
HOME_FOLLOWS_S = 30.0
REACH, DRIVER_REACH = 1.2, 2.5
"""How far from a track a face may be found and be the same, in eye distances."""
SUNK = 0.5
"""In eye distances."""
BACK_SEAT, ALIKE = 0.72, 0.8
"""Shares of the driver's size. A face under the first is a row further back."""
TRAVELLING_S, MOST_BESIDE_S = 5.5, 15.0
"""Somebody seen beside the driver for this long is not just leaning in."""
FORGOTTEN_AFTER_S, TENTATIVE_FOR_S = 30.0, 0.3
MOST_OCCUPANTS = 12
TRACKING = TrackState.TRACKING


@dataclass(slots=True, eq=False)
class Occupant:
    track: Track
    home: complex
    usual_size: float
    tenure_s: float = 0.0
    """Time as the driver, less time seen beside the driver."""
    claim_s: float = 0.0
    stood_in_for: bool = False
    beside_s: float = 0.0
    """Time seen beside the driver, less half the time missed there."""
    travelling: bool = False

    def distance(self, head: Head) -> float:
        """From where this person was last seen or usually sits; a change of size adds to it."""
        places = ((self.track.bridge, self.track.size), (self.home, self.usual_size))
        return min(
            abs(head.bridge - bridge) / size + 2 * abs(math.log(abs(head.axis) / size))
            for bridge, size in places
        )

    @property
    def sank(self) -> bool:
        return (self.track.bridge - self.home).imag > SUNK * self.usual_size

    def settle(self, share: float) -> None:
        self.home += share * (self.track.bridge - self.home)
        self.usual_size += share * (self.track.size - self.usual_size)


class Cabin:
    def __init__(self, seat: SeatSettings) -> None:
        self.seat = seat
        self.frame_shape: tuple[int, ...] = (1, 1)
        self.alarming = self.moving = False
        """While either holds, nobody else takes the seat."""
        self.driver: Occupant | None = None
        self.driver_number = 0
        """Goes up when there is evidence that somebody else is driving."""
        self.in_doubt = False
        """Somebody else could just as well be the driver."""
        self._occupants: list[Occupant] = []
        self._t, self._cut, self._swept_seat = 0.0, False, seat

    @property
    def followed(self) -> Track | None:
        """The driver's track, while the driver is in view."""
        driver = self.driver
        return driver.track if driver and driver.track.state is TRACKING else None

    @property
    def passengers(self) -> list[Track]:
        return [other.track for other in self._occupants if other is not self.driver]

    def score(self, bridge: complex, size: float) -> float:
        """The camera is aimed at the driver, who is the nearest to it."""
        return math.log(size) - OFF_CENTRE_COST * self._off_centre(bridge)

    def _off_centre(self, point: complex) -> float:
        """0 in the middle of the seat region, 1 at its side, and infinite outside it."""
        (left, top, right, bottom), (height, width) = self.seat.region, self.frame_shape
        x, y = min(max(point.real / width, 0), 1), min(max(point.imag / height, 0), 1)
        inside = left <= x <= right and top <= y <= bottom
        return abs((x - left) / (right - left) * 2 - 1) if inside else math.inf

    def note_new_scene(self, heads: list[Head]) -> None:
        """After a cut, anybody may be anywhere. But a slump can change most of the picture too."""
        driver = self.driver
        if driver is None or self.alarming or self.moving:
            return
        if not (driver.sank or any(known and known.beside_s for known in self._match(heads))):
            self._occupants, self._cut = [driver], True

    def note_driver(self, dt: float) -> None:
        """Call for each frame in which the driver was followed."""
        driver = self.driver
        assert driver is not None
        driver.tenure_s = min(max(driver.tenure_s, 0) + dt, MOST_TENURE_S)
        if not self.alarming:  # Where a sleeper hangs is not where the driver sits.
            driver.settle(dt / min(driver.tenure_s + 0.2, HOME_FOLLOWS_S))

    def note_pupils(self, head: Head, t: float) -> None:
        """A verified pair of pupils that no network took for a face, while nobody is followed."""
        occupant = self._match([head])[0]
        if occupant is None:
            self._add(head, t)
        elif occupant.track.state is TrackState.TENTATIVE:
            occupant.track.confirm(head, t)
        else:
            occupant.track.place(head, t)
        self._elect(0.0)

    def note_faces(self, heads: list[Head], t: float) -> None:
        """Every face that a sweep found, other than the one being followed."""
        dt, self._t, followed = min(t - self._t, VACANCY_S * 2), t, self.followed
        matches = self._match(heads)
        for head, occupant in zip(heads, matches, strict=True):
            if occupant is None:
                self._add(head, t)
            # Two heads do not fit in one place: this is a lookalike, or else the track strayed.
            elif occupant.track is not followed or followed.sure_at < t:
                occupant.track.place(head, t)
        for occupant in self._occupants:
            track, unseen_s = occupant.track, t - occupant.track.seen_at
            if track.state is TrackState.TENTATIVE:
                if unseen_s > TENTATIVE_FOR_S:
                    track.state = TrackState.LOST
            elif unseen_s > 0 and track is not followed:
                # Whatever hides the driver may hide the others too, so only now is absence telling.
                gone = followed is not None and unseen_s > FORGOTTEN_AFTER_S
                gone = gone and not occupant.stood_in_for
                track.state = TrackState.LOST if gone else TrackState.OCCLUDED
        kept = [o for o in self._occupants if o.track.state is not TrackState.LOST]
        kept.sort(key=lambda o: (o is not self.driver, -o.track.seen_at))
        self._occupants = kept[:MOST_OCCUPANTS]
        self._elect(dt)
        self._cut = False
        if self.followed and self.followed.sure_at == t:
            for other in self._occupants:
                if other is not self.driver:
                    self._note_passenger(other, dt, seen_again=other in matches)
        # Nobody gets out on the move, so a rival who has gone may be a driver who has slumped.
        lasting = self.in_doubt and self.moving and self.seat == self._swept_seat
        self.in_doubt = lasting or any(map(self._is_rival, self._occupants))
        self._swept_seat = self.seat

    def _note_passenger(self, other: Occupant, dt: float, seen_again: bool) -> None:
        if other.track.state is TRACKING:
            other.tenure_s = max(other.tenure_s - max(dt, 0.1), -MOST_TENURE_S)
        if seen_again:
            other.settle(0.3)
        beside_s = other.beside_s + (dt if seen_again else -dt / 2)
        other.beside_s = min(max(beside_s, 0.0), MOST_BESIDE_S)
        other.travelling = beside_s > (0 if other.travelling else TRAVELLING_S)

    def _is_rival(self, other: Occupant) -> bool:
        driver = self.driver
        if driver is None or other is driver or not other.travelling:
            return False
        # Inside a drawn region the nearest face is the driver's, so only a nearer one leaves doubt.
        least = BACK_SEAT if self.seat == SeatSettings() else 1.0
        return self._standing(other) > -math.inf and other.usual_size > least * driver.usual_size

    def _add(self, head: Head, t: float) -> None:
        self._occupants.append(Occupant(Track(head, t), head.bridge, abs(head.axis)))

    def _match(self, heads: list[Head]) -> list[Occupant | None]:
        """Nearest first."""
        matches: list[Occupant | None] = [None] * len(heads)
        pairings = [
            (self._unlikeness(occupant, head), index, occupant)
            for index, head in enumerate(heads)
            for occupant in self._occupants
        ]
        for unlikeness, index, occupant in sorted(pairings, key=lambda pairing: pairing[0]):
            if unlikeness < math.inf and matches[index] is None and occupant not in matches:
                matches[index] = occupant
        return matches

    def _unlikeness(self, occupant: Occupant, head: Head) -> float:
        """Infinite if the face cannot be this person's."""
        distance, driver = occupant.distance(head), self.driver
        if occupant is driver:
            return distance if distance < DRIVER_REACH and not self._behind(head) else math.inf
        if distance >= REACH:
            return math.inf
        if driver and not self.followed:
            if not occupant.beside_s:  # Never seen with the driver, it may be the driver returning.
                return distance + REACH
            if occupant.track.state is TRACKING and not self._behind(occupant.track.head):
                return distance - REACH  # A passenger may lean right over into the driver's place.
        return distance

    def _behind(self, head: Head) -> bool:
        """Too small to be the driver, like a face in the back that the driver's head had hidden."""
        driver = self.driver
        assert driver is not None
        least = ALIKE if self.alarming else BACK_SEAT
        return abs(head.axis) < least * min(driver.usual_size, driver.track.size)

    def _standing(self, occupant: Occupant) -> float:
        if occupant is self.driver:  # Leaning, in or away, costs a driver nothing.
            return self.score(occupant.home, occupant.usual_size)
        return self.score(occupant.track.bridge, occupant.track.size)

    def _elect(self, dt: float) -> None:
        driver, winners = self.driver, []
        if driver and self._standing(driver) == -math.inf:  # The seat has been drawn anew.
            driver.track.state, driver, self.driver = TrackState.OCCLUDED, None, None
        for other in self._occupants:
            if other is driver:
                continue
            if other.track.state is not TRACKING or self._standing(other) == -math.inf:
                other.claim_s = 0.0
            elif driver is None or self._claim(other, driver, dt):
                winners.append(other)
        if winners:
            self._seat(max(winners, key=self._standing))

    def _claim(self, other: Occupant, driver: Occupant, dt: float) -> bool:
        """Whether `other` has now led the driver by enough, and for long enough."""
        # Somebody who has only just been taken for the driver is replaced the sooner.
        lead, wait_s = OUTRANKING_LEAD, min(OUTRANKING_S, driver.tenure_s / 2)
        if driver.usual_size < SMALLEST_READABLE:
            wait_s = 0
        slumped = self.followed is None and driver.sank and other.travelling
        if self.alarming or slumped or (self.moving and driver.tenure_s > SETTLING_S):
            lead = math.inf
        elif other.stood_in_for:
            lead, wait_s = RETURNING_LEAD, 0
        elif self.followed is None:
            empty = self._t - driver.track.seen_at > EMPTY_AFTER_S
            sat_down = empty and self._off_centre(other.track.bridge) < CENTRAL
            stranger = other.tenure_s >= 0
            if sat_down or (stranger and (empty or not self._behind(other.track.head))):
                lead, wait_s = VACANCY_LEAD, min(VACANCY_S, wait_s)
            if self._cut or (stranger and sat_down):
                lead, wait_s = -math.inf, 0  # Only a small face off to one side is in the back.
        leading = self._standing(other) - self._standing(driver) > lead
        other.claim_s = other.claim_s + dt if leading else 0.0
        return leading and other.claim_s >= wait_s

    def _seat(self, winner: Occupant) -> None:
        before, absent = self.driver, self.followed is None
        winner.settle(1.0)
        alike = before is not None and ALIKE < winner.usual_size / before.usual_size < 1 / ALIKE
        self.driver_number += not (absent and alike)
        if before is not None:
            before.stood_in_for = absent and not winner.stood_in_for
            # Two who were seen together stay two, whichever of them is taken for the driver.
            before.beside_s, before.travelling = winner.beside_s, winner.travelling
        self.driver, winner.stood_in_for, winner.claim_s = winner, False, 0.0
