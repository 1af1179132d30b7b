"""Turns each frame into an Observation of the driver."""

import cmath
import math

from edge.feedback import CaptureHint
from edge.frames import Frame, Light, Pixels
from edge.infrared import NO_PUPILS, InfraredTracker, PupilPair, PupilView
from edge.nets.detector import Proposal
from edge.nets.eye_state import EyeStateNetwork
from edge.nets.head_pose import Head, HeadPoseNetwork
from edge.nets.mouth import MouthNetwork
from edge.observations import Eye, EyeState, HeadPose, Mode, Mouth, Observation, View
from edge.settings import Settings
from edge.tracking.cabin import Cabin
from edge.tracking.light_mode import ModeSwitch
from edge.tracking.picture_quality import (
    FlickerWatch,
    FreezeWatch,
    MotionWatch,
    SceneWatch,
    obstruction,
)
from edge.tracking.search import THOROUGH, FaceSearch, Sighting, overlap
from edge.tracking.track import UNSURE_FOR_S, Sensors, Track
from edge.visible import PupilLocator

SEARCH_EVERY_S, SEARCH_EMPTY_SEAT_S = 0.095, 0.195
JUST_LOST_S = 2.0
SEARCHED_OUT_S, SEARCH_STILL_PICTURE_S = 3.0, 2.0
"""The first is long enough to sweep every band, each way up. Only a change can then bring more."""
LOOK_AROUND_S, LOOK_AROUND_AT_FIRST_S, SETTLING_S = 3.0, 0.5, 3.0
"""While the driver is followed, a sweep only has to learn who else is there."""
CUT_WITHIN_S = 0.5
"""A changed picture is a cut only if it shows a face as soon as the driver's has gone."""
LEAD_LOGIT, TURNED_OVER, UPRIGHT_OVER = 4.0, 8.0, 11.0
"""Log odds: for where a face is expected, to call the camera turned, and not to ask if it is."""
WIDE_OPEN_GAP = 0.06
LONGEST_STEP_S = 0.2
PARTNER_WITHIN_S = 0.021
"""From 48 frames a second, one frame of each bright and dark pair speaks for both."""
# Looking a member up in its enum is slow.
STEADY, INTERLACED, CLEAR, OPEN = Light.STEADY, Light.INTERLACED, View.CLEAR, EyeState.OPEN
INFRARED, VISIBLE, NO_MODE = Mode.INFRARED, Mode.VISIBLE, Mode.NONE
PAIRED = (Light.BRIGHT, Light.DARK, Light.ALTERNATING)


class Observer:
    def __init__(self, settings: Settings) -> None:
        self.cabin = Cabin(settings.seat)
        self._infrared = InfraredTracker(settings.infrared)
        self._fallback = settings.visible.enabled
        ipd = PupilLocator(settings.visible)
        self._sensors = Sensors(HeadPoseNetwork(), EyeStateNetwork(), ipd)
        self._search = FaceSearch(self._sensors.head_pose, self._sensors.eye_state)
        self._mouth_network = MouthNetwork()
        self._posed: Head | None = None
        self._mouth: Mouth | None = None
        self._switch = ModeSwitch(self._fallback)
        self._freeze, self._flicker, self._scene = FreezeWatch(), FlickerWatch(), SceneWatch()
        self._motion = MotionWatch()
        self._last = Observation(-math.inf, -1)
        self._measured: Frame | None = None
        """The frame that `_last` is of, if it may stand for later ones."""
        self._looked_at = -math.inf
        self._view = View.CLEAR
        self._seen_light: Light | None = None
        self._swept_at = -math.inf
        self._turns = self._other_turns = 0
        """Right angles, clockwise, by which the camera shows the driver turned."""

    @property
    def hint(self) -> CaptureHint:
        track = self.cabin.followed
        if track is None:
            return CaptureHint(seen_light=self._seen_light)
        return CaptureHint(track.eyes, self._switch.wants_both_rings, False, self._seen_light)

    def observe(self, frame: Frame) -> Observation:
        t, cabin = frame.t, self.cabin
        track = cabin.followed
        if track and t < track.holds_until and self._shows_nothing_new(frame, track):
            track.seen_at, self._seen_light = t, None
            return self._last.again(t, frame.index)
        cabin.frame_shape, self._measured, self._looked_at = frame.pixels.shape, None, t
        resting = track is None and self._is_searched_out(frame)
        if track:
            track.predict(t)
        expected = track.eyes if track else None
        pupils = NO_PUPILS if resting else self._infrared.process(frame, expected)
        self._seen_light = pupils.light
        # Two unequal fields would stripe the face.
        pixels = self._infrared.even_field if frame.light is INTERLACED else frame.pixels
        if self._flicker.is_unlit(pixels, track.bridge if track else None):
            self._last = self._last.again(t, frame.index)
            return self._last

        eyes = self._follow(track, pixels, pupils)
        if eyes is None and not resting:
            self._find_driver(pixels, t, pupils, just_lost=track is not None)
            eyes = self._follow(cabin.followed, pixels, pupils)
        observation = Observation(
            t, frame.index, NO_MODE, (), None, cabin.driver_number, self._view
        )
        frozen = self._freeze.frozen(frame.pixels, t)
        if eyes is not None:
            self._describe(observation, pixels, eyes, pupils, frozen)
            vouched = eyes[0].bright_pupil and observation.mode is INFRARED
            if not self._flicker.flickering and (vouched or frame.light is STEADY):
                self._measured = frame
            self._look_around(pixels, t)
        if frozen and observation.view is CLEAR:
            observation.view = View.FROZEN
        self._last = observation
        return observation

    def _shows_nothing_new(self, frame: Frame, track: Track) -> bool:
        """Most frames show open eyes just as they were, and need not be measured."""
        measured, light = self._measured, frame.light
        if measured is None or frame.pixels.shape != measured.pixels.shape:
            return False
        if light is STEADY is measured.light:
            return track.lids_are_still(frame.pixels, measured.pixels, frame.t)
        if light not in PAIRED or measured.light not in PAIRED:
            return False
        if frame.t - self._looked_at > PARTNER_WITHIN_S:
            if not track.lids_are_still(frame.pixels, measured.pixels, frame.t):
                return False
            self._looked_at = frame.t
        self._infrared.skip(frame)
        return True

    def _is_searched_out(self, frame: Frame) -> bool:
        """A picture that held nobody, and has not changed since, is seldom searched again."""
        if (
            self._motion.still_for(frame.pixels, frame.t) < SEARCHED_OUT_S
            or frame.t - self._swept_at >= SEARCH_STILL_PICTURE_S
        ):
            return False
        if frame.light in PAIRED:
            self._infrared.skip(frame)
        return True

    def _follow(
        self, track: Track | None, pixels: Pixels, pupils: PupilView
    ) -> tuple[Eye, Eye] | None:
        if track is None:
            return None
        pair = next(filter(track.owns, pupils.pairs), None) if pupils.pairs else None
        return track.follow(pixels, self._sensors, pair, self._switch.mode is VISIBLE)

    def _describe(
        self,
        observation: Observation,
        pixels: Pixels,
        eyes: tuple[Eye, Eye],
        pupils: PupilView,
        frozen: bool,
    ) -> None:
        driver = self.cabin.driver
        assert driver is not None
        track, dt = driver.track, min(observation.t - self._last.t, LONGEST_STEP_S)
        left, right = eyes
        narrower = min(left.gap or 0.0, right.gap or 0.0)
        wide_open = left.state is right.state is OPEN and narrower > WIDE_OPEN_GAP
        # With a dead off-axis ring the pupils still glow, but every other frame is blind.
        glowing = 0 if self._flicker.flickering else track.glowing_pupils
        self._switch.step(dt, pupils.paired, glowing, wide_open)
        # A frozen picture is a fault of its own, and no evidence of a poster.
        self.cabin.note_driver(dt, staring=wide_open and not frozen)
        observation.mode = NO_MODE if driver.lifeless else self._switch.mode
        observation.view = CLEAR
        if observation.mode is NO_MODE:
            return
        head, turn, (height, width) = track.head, 1j**self._turns, self.cabin.frame_shape
        above = ((complex(width, height) / 2 - track.bridge) / turn).imag
        above += (width if self._turns % 2 else height) / 2
        roll = math.degrees(cmath.phase(head.axis / turn))
        observation.eyes = eyes[::-1] if self._turns == 2 else eyes
        observation.head = HeadPose(head.yaw, head.pitch, roll, above / driver.usual_size)
        observation.rotation = 90 * self._turns
        if head is not self._posed:  # The mouth is read as often as the pose.
            self._posed, self._mouth = head, self._mouth_network.read(pixels, track.bridge, head)
        observation.mouth = self._mouth
        observation.gaze, observation.face_change = track.gaze, track.face_change

    def _find_driver(self, pixels: Pixels, t: float, pupils: PupilView, just_lost: bool) -> None:
        cabin, number = self.cabin, self.cabin.driver_number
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
            found = self._search.find(pixels, leads, effort, self._turns)
            if absent_s > JUST_LOST_S and _best(found) < UPRIGHT_OVER:
                found = self._try_turned_camera(pixels, found)
            heads = [head for _, head in found]
            if heads and absent_s < CUT_WITHIN_S and self._scene.has_changed(pixels):
                cabin.clear()
            cabin.note_faces(heads, t)
            self._view = View.CLEAR if heads else obstruction(pixels)
        for _, bridge, axis in pairs:
            if cabin.followed is None and not any(overlap(bridge, axis, head) for head in heads):
                cabin.note_pupils(Head(bridge - axis / 2, bridge + axis / 2, axis), t)
        if track := cabin.followed:
            self._scene.keep(pixels)
            # No neck bends this far, so it is the camera that is turned.
            if abs(cmath.phase(track.head.axis / 1j**self._turns)) > math.radians(70):
                self._turns = round(cmath.phase(track.head.axis) / (math.pi / 2)) % 4
        if cabin.driver_number != number:
            self._switch = ModeSwitch(self._fallback)

    def _try_turned_camera(self, pixels: Pixels, upright: list[Sighting]) -> list[Sighting]:
        """A doubtful face may be an inverted one. With none at all, one way up is tried in turn."""
        self._other_turns = self._other_turns % 3 + 1
        best, least = upright, max(_best(upright), TURNED_OVER)
        for more in (1, 2, 3) if upright else (self._other_turns,):
            found = self._search.find(pixels, turns=(self._turns + more) % 4)
            if _best(found) > least:
                best, least = found, _best(found)
        return best

    def _look_around(self, pixels: Pixels, t: float) -> None:
        driver = self.cabin.driver
        assert driver is not None
        wait_s = LOOK_AROUND_S if driver.tenure_s > SETTLING_S else LOOK_AROUND_AT_FIRST_S
        if t - self._swept_at >= wait_s and driver.track.seen_at == t:
            self._swept_at, track = t, driver.track
            self._scene.keep(pixels)
            beside = Head(*track.eyes, track.head.axis)
            found = self._search.find(pixels, turns=self._turns, beside=beside)
            self.cabin.note_faces([head for _, head in found], t)

    def _lead(self, pair: PupilPair) -> Proposal:
        left, right = pair.eyes[::-1] if self._turns == 2 else pair.eyes
        return Proposal(LEAD_LOGIT, pair.bridge, right - left)


def _best(sightings: list[Sighting]) -> float:
    return max((evidence for evidence, _ in sightings), default=-math.inf)
