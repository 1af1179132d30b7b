"""Turns each frame into an Observation of the driver."""

import cmath
import math

from msgspec.structs import replace

from edge.feedback import CaptureHint
from edge.frames import Frame, Light, Pixels
from edge.infrared import NO_PUPILS, InfraredTracker, PupilView
from edge.nets.eye_state import EyeStateNetwork
from edge.nets.head_pose import Head, HeadPoseNetwork
from edge.nets.mouth import MouthNetwork
from edge.observations import Eye, EyeState, HeadPose, Mode, Mouth, Observation, View
from edge.settings import Settings
from edge.tracking.cabin import Cabin
from edge.tracking.face_quality import ClarityWatch, FreezeWatch
from edge.tracking.finder import Finder
from edge.tracking.light_mode import ModeSwitch
from edge.tracking.picture_quality import FlickerWatch
from edge.tracking.search import FaceSearch
from edge.tracking.track import Sensors, Track
from edge.visible import PupilLocator

WIDE_OPEN_GAP = 0.06
SURELY_OPEN = -2.0
"""Log odds, of both eyes together."""
LONGEST_STEP_S = 0.2
PARTNER_WITHIN_S = 0.021
"""From 48 frames a second, one frame of each bright and dark pair speaks for both."""
# Looking a member up in its enum is slow.
STEADY, INTERLACED, CLEAR = Light.STEADY, Light.INTERLACED, View.CLEAR
OPEN, CLOSED, UNKNOWN = EyeState.OPEN, EyeState.CLOSED, EyeState.UNKNOWN
INFRARED, VISIBLE, NO_MODE = Mode.INFRARED, Mode.VISIBLE, Mode.NONE
PAIRED = (Light.BRIGHT, Light.DARK, Light.ALTERNATING)


class Observer:
    def __init__(self, settings: Settings) -> None:
        self.cabin = Cabin(settings.seat)
        models = settings.models
        self._infrared = InfraredTracker(settings.infrared, models)
        self._fallback = settings.visible.enabled
        ipd = PupilLocator(settings.visible, models)
        self._sensors = Sensors(HeadPoseNetwork(models), EyeStateNetwork(models), ipd)
        search = FaceSearch(self._sensors.head_pose, self._sensors.eye_state, models)
        self._finder = Finder(search, self.cabin)
        self._mouth_network = MouthNetwork(models)
        self._head: Head | None = None
        self._turns = 0
        self._roll = 0.0
        self._mouth: Mouth | None = None
        self._switch = ModeSwitch(self._fallback)
        self._freeze, self._flicker = FreezeWatch(), FlickerWatch()
        self._clarity = ClarityWatch(self._sensors.eye_state, self._sensors.head_pose)
        self._last = Observation(-math.inf, -1)
        self._measured: Frame | None = None
        """The frame that `_last` is of, if it may stand for later ones."""
        self._looked_at = -math.inf
        self._seen_light: Light | None = None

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
            return replace(self._last, t=t, index=frame.index)
        cabin.frame_shape, self._measured, self._looked_at = frame.pixels.shape, None, t
        resting = track is None and self._finder.is_searched_out(frame.pixels, t)
        if track:
            track.predict(t)
        elif resting and frame.light in PAIRED:
            self._infrared.skip(frame)
        expected = track.eyes if track else None
        pupils = NO_PUPILS if resting else self._infrared.process(frame, expected)
        self._seen_light = pupils.light
        # Two unequal fields would stripe the face.
        pixels = self._infrared.even_field if frame.light is INTERLACED else frame.pixels
        if self._flicker.is_unlit(pixels, track.bridge if track else None):
            self._last = replace(self._last, t=t, index=frame.index)
            return self._last

        eyes = self._follow(track, pixels, pupils)
        if eyes is None and not resting:
            number = cabin.driver_number
            self._finder.find_driver(pixels, t, pupils, just_lost=track is not None)
            if cabin.driver_number != number:
                self._switch = ModeSwitch(self._fallback)
            eyes = self._follow(cabin.followed, pixels, pupils)
        observation = Observation(t, frame.index, driver=cabin.driver_number)
        observation.view, observation.seat_in_doubt = self._finder.view, cabin.in_doubt
        if eyes is not None and (driver := cabin.driver):
            self._describe(observation, pixels, eyes, pupils)
            vouched = eyes[0].bright_pupil and observation.mode is INFRARED
            if not self._flicker.flickering and (vouched or frame.light is STEADY):
                self._measured = frame
            self._finder.look_around(pixels, t, driver)
            lids = _lids(*eyes)
            if lids is OPEN and t >= self._clarity.due:
                self._clarity.see(pixels, t, driver.track.eyes, driver.track.head)
            observation.flaw = self._clarity.flaw
            self._freeze.see(frame.pixels, t, driver.track.eyes, lids)
        else:
            self._freeze.see(frame.pixels, t, None, UNKNOWN)
        if self._freeze.frozen and observation.view is CLEAR:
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
    ) -> None:
        driver = self.cabin.driver
        assert driver is not None
        track, dt = driver.track, min(observation.t - self._last.t, LONGEST_STEP_S)
        left, right = eyes
        wide_open = (left.gap or 0.0) > WIDE_OPEN_GAP < (right.gap or 0.0)
        wide_open = wide_open and left.state is right.state is OPEN
        # With a dead off-axis ring the pupils still glow, but every other frame is blind.
        glowing = 0 if self._flicker.flickering else track.glowing_pupils
        self._switch.step(dt, pupils.paired, glowing, wide_open)
        self.cabin.note_driver(dt)
        observation.mode = self._switch.mode
        observation.view = CLEAR
        if observation.mode is NO_MODE:
            return
        turns, head, (height, width) = self._finder.turns, track.head, self.cabin.frame_shape
        if head is not self._head or turns != self._turns:  # The mouth is read with the pose.
            self._head, self._turns = head, turns
            self._roll = math.degrees(cmath.phase(head.axis / 1j**turns))
            self._mouth = self._mouth_network.read(pixels, track.bridge, head)
        x, y = track.bridge.real, track.bridge.imag
        above = (height - y, x, y, width - x)[turns]
        observation.eyes = eyes[::-1] if turns == 2 else eyes
        observation.head = HeadPose(head.yaw, head.pitch, self._roll, above / driver.usual_size)
        observation.rotation = 90 * turns
        observation.mouth = self._mouth
        observation.gaze, observation.face_change = track.gaze, track.face_change


def _lids(left: Eye, right: Eye) -> EyeState:
    odds = (left.odds or 0.0) + (right.odds or 0.0)
    return OPEN if odds < SURELY_OPEN or left.bright_pupil else CLOSED if odds > 0 else UNKNOWN
