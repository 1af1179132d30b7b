"""One track, measured by scripted networks and pupils at 50 frames a second."""

import numpy as np
from msgspec.structs import replace
from pytest import approx

from edge.infrared import Pupil, PupilPair
from edge.tracking.track import Sensors, Track, TrackState
from tests.tracking.readings import HEAD, LEFT, OPEN, RIGHT, SHUT, UNREADABLE

NO_FACE = replace(HEAD, score=-8.0)


BLANK = np.zeros((200, 260), np.uint8)


class Scene:
    """Stands in for both networks. `shift` is how far the face has moved."""

    def __init__(self):
        self.head, self.eyes, self.shift, self.pupils = HEAD, [OPEN, OPEN], 0j, None
        self.pupil_variance = 0.1
        self.t, self.looks, self.track = 0.0, 0, Track(HEAD, 0.0)

    def estimate(self, pixels, bridge, axis):
        self.looks += 1
        return replace(self.head, left=LEFT + self.shift, right=RIGHT + self.shift)

    def read_both(self, pixels, left, right, axis):
        return self.read(pixels, left, axis, 0), self.read(pixels, right, axis, 1)

    def read(self, pixels, centre, axis, side):
        self.looks += 1
        return replace(self.eyes[side], position=(LEFT, RIGHT)[side] + self.shift)

    def play(self, seconds, velocity=0j):
        for _ in range(round(seconds * 50)):
            self.t, self.shift = self.t + 0.02, self.shift + 0.02 * velocity
            pair = None
            if self.pupils is not None:
                places = (eye + self.shift + self.pupils for eye in (LEFT, RIGHT))
                found = self.pupil_variance, 1.0, True, True, True, 5.0
                pair = PupilPair(*(Pupil(at, *found) for at in places))
            self.track.predict(self.t)
            eyes = self.track.follow(BLANK, Sensors(self, self, None), pair, use_ipd=False)
        return eyes and [eye.state for eye in eyes]


def test_a_moving_face_is_followed_without_lag():
    scene = Scene()
    scene.play(1, velocity=120 - 60j)
    assert scene.track.eyes == approx((LEFT + scene.shift, RIGHT + scene.shift), abs=0.3)


def test_an_eye_that_cannot_be_read_moves_with_the_other():
    scene = Scene()
    scene.head, scene.eyes = replace(HEAD, variance=400.0), [OPEN, UNREADABLE]
    assert scene.play(0.5, velocity=100) == ["open", "unknown"]
    assert scene.track.eyes[1] == approx(RIGHT + scene.shift, abs=1)


def test_a_face_with_covered_eyes_is_still_tracked():
    scene = Scene()
    scene.eyes = [UNREADABLE] * 2
    assert scene.play(5, velocity=20) == ["unknown", "unknown"]
    assert scene.track.bridge == approx(HEAD.bridge + scene.shift, abs=2)


def test_shut_eyes_alone_carry_the_track_of_a_masked_sleeper():
    scene = Scene()
    scene.head, scene.eyes = NO_FACE, [SHUT] * 2
    assert scene.play(10) == ["closed", "closed"]


def test_with_no_face_and_no_eyes_it_is_occluded_after_a_moment():
    scene = Scene()
    scene.head, scene.eyes = NO_FACE, [UNREADABLE] * 2
    assert scene.play(0.1) == ["unknown", "unknown"]
    assert scene.play(0.1) is None
    assert scene.track.state is TrackState.OCCLUDED


def test_steady_pupils_spare_the_networks_and_a_vanished_one_calls_them_at_once():
    scene = Scene()
    scene.pupils = 0j
    assert scene.play(2) == ["open", "open"]
    assert scene.looks < 35
    scene.pupils, scene.eyes = None, [SHUT] * 2
    assert scene.play(0.02) == ["closed", "closed"]


def test_bright_spots_beside_shut_lids_are_no_pupils():
    scene = Scene()
    scene.eyes, scene.pupils = [SHUT] * 2, 15j
    assert scene.play(1) == ["closed", "closed"]
    scene.pupils = 0j
    assert scene.play(1) == ["open", "open"]


def test_pupils_alone_start_a_track_once_they_have_been_seen_several_times():
    track = Track(NO_FACE, 0.0)
    states = []
    for frame in range(1, 5):
        track.confirm(NO_FACE, frame / 50)
        states.append(track.state)
    assert states == [TrackState.TENTATIVE] * 3 + [TrackState.TRACKING]


def test_a_pupil_dragged_aside_by_a_reflection_does_not_move_the_eye():
    scene = Scene()
    scene.pupils, scene.pupil_variance = 5j, 16.0
    assert scene.play(1) == ["open", "open"]
    assert scene.track.eyes == approx((LEFT, RIGHT), abs=0.5)
