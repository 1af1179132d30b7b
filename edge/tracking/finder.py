"""When and where to search for faces: often while the driver is missing, seldom otherwise."""

import cmath
import math

from edge.frames import Pixels
from edge.infrared import PupilPair, PupilView
from edge.nets.detector import Proposal
from edge.nets.head_pose import Head
from edge.observations import View
from edge.tracking.cabin import SETTLING_S, Cabin, Occupant
from edge.tracking.picture_quality import MotionWatch, SceneWatch, obstruction
from edge.tracking.search import THOROUGH, FaceSearch, Sighting, overlap
from edge.tracking.track import UNSURE_FOR_S

SEARCH_EVERY_S, SEARCH_EMPTY_SEAT_S = 0.095, 0.195
JUST_LOST_S = 2.0
SEARCHED_OUT_S, SEARCH_STILL_PICTURE_S = 3.0, 2.0
"""The first is long enough to sweep every band, each way up. Only a change can then bring more."""
LOOK_AROUND_S, LOOK_AROUND_AT_FIRST_S = 3.0, 0.5
"""While the driver is followed, a sweep only has to learn who else is there."""
CUT_WITHIN_S = 0.5
"""A changed picture is a cut only if it shows a face as soon as the driver's has gone."""
LEAD_LOGIT, TURNED_OVER, UPRIGHT_OVER = 4.0, 8.0, 11.0
"""Log odds: for where a face is expected, to call the camera turned, and not to ask if it is."""


class Finder:
    def __init__(self, search: FaceSearch, cabin: Cabin) -> None:
        self.view = View.CLEAR
        """What the last sweep made of a picture with no face in it."""
        self.turns = 0
        """Right angles, clockwise, by which the camera shows the driver turned."""
        self._search, self._cabin = search, cabin
        self._scene, self._motion = SceneWatch(), MotionWatch()
        self._swept_at = -math.inf
        self._other_turns = 0

    def is_searched_out(self, pixels: Pixels, t: float) -> bool:
        """A picture that held nobody, and has not changed since, is seldom searched again."""
        still_s = self._motion.still_for(pixels, t)
        return still_s >= SEARCHED_OUT_S and t - self._swept_at < SEARCH_STILL_PICTURE_S

    def find_driver(self, pixels: Pixels, t: float, pupils: PupilView, just_lost: bool) -> None:
        """For a frame in which nobody was followed. The cabin is told what was found."""
        cabin = self._cabin
        track = cabin.driver.track if cabin.driver else None
        absent_s = t - track.seen_at if track else math.inf
        pairs = [self._lead(pair) for pair in pupils.pairs if pair.verified]
        wait_s = SEARCH_EVERY_S if absent_s < JUST_LOST_S else SEARCH_EMPTY_SEAT_S
        if just_lost or pairs:
            self._motion.moved_at = t
        heads = []
        if just_lost or t - self._swept_at >= wait_s:
            effort, self._swept_at = THOROUGH if self._swept_at == -math.inf else 1, t
            leads = list(pairs)
            if track and t - track.sure_at < UNSURE_FOR_S:
                leads.append(Proposal(LEAD_LOGIT, track.bridge, track.head.axis))
            found = self._search.find(pixels, leads, effort, self.turns)
            if absent_s > JUST_LOST_S and _best(found) < UPRIGHT_OVER:
                found = self._try_turned_camera(pixels, found)
            heads = [head for _, head in found]
            if heads and absent_s < CUT_WITHIN_S and self._scene.has_changed(pixels):
                cabin.note_new_scene(heads)
            cabin.note_faces(heads, t)
            self.view = View.CLEAR if heads else obstruction(pixels)
        for _, bridge, axis in pairs:
            if cabin.followed is None and not any(overlap(bridge, axis, head) for head in heads):
                cabin.note_pupils(Head(bridge - axis / 2, bridge + axis / 2, axis), t)
        if track := cabin.followed:
            self._scene.keep(pixels)
            # No neck bends this far, so it is the camera that is turned.
            if abs(cmath.phase(track.head.axis / 1j**self.turns)) > math.radians(70):
                self.turns = round(cmath.phase(track.head.axis) / (math.pi / 2)) % 4

    def look_around(self, pixels: Pixels, t: float, driver: Occupant) -> None:
        """For a frame in which the driver was followed."""
        wait_s = LOOK_AROUND_S if driver.tenure_s > SETTLING_S else LOOK_AROUND_AT_FIRST_S
        if t - self._swept_at >= wait_s and driver.track.seen_at == t:
            self._swept_at, track = t, driver.track
            self._scene.keep(pixels)
            # One sweep covers only a band of a large picture.
            leads = [Proposal(0.0, seen.bridge, seen.head.axis) for seen in self._cabin.passengers]
            beside = Head(*track.eyes, track.head.axis)
            found = self._search.find(pixels, leads, turns=self.turns, beside=beside)
            self._cabin.note_faces([head for _, head in found], t)

    def _try_turned_camera(self, pixels: Pixels, upright: list[Sighting]) -> list[Sighting]:
        """A doubtful face may be an inverted one. With none at all, one way up is tried in turn."""
        self._other_turns = self._other_turns % 3 + 1
        best, least = upright, max(_best(upright), TURNED_OVER)
        for more in (1, 2, 3) if upright else (self._other_turns,):
            found = self._search.find(pixels, turns=(self.turns + more) % 4)
            if _best(found) > least:
                best, least = found, _best(found)
        return best

    def _lead(self, pair: PupilPair) -> Proposal:
        left, right = pair.eyes[::-1] if self.turns == 2 else pair.eyes
        return Proposal(LEAD_LOGIT, pair.bridge, right - left)


def _best(sightings: list[Sighting]) -> float:
    return max((evidence for evidence, _ in sightings), default=-math.inf)
