import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.frames import MAX_SIDE
from edge.infrared import kalman
from edge.infrared.kalman import ONE, fixed
from edge.infrared.tracks import AGILITY, FIRST_SPEED, PUPIL_ERROR
from edge.settings.infrared import LARGEST_SCALE, LONGEST_COAST_S, SMALLEST_SCALE


class Twins:
    """The fixed-point filter beside a textbook one in floating point."""

    def __init__(self, x, y, scale):
        self.noise, self.agility = (PUPIL_ERROR * scale) ** 2, (AGILITY * scale) ** 2
        speed_noise = (FIRST_SPEED * scale) ** 2
        self.state = np.zeros(kalman.STATE_SIZE, np.int64)
        kalman.start(self.state, fixed(x), fixed(y), 0, 0, fixed(self.noise), fixed(speed_noise))
        self.mean = np.array([[x, y], [0, 0]], float)
        self.covariance = np.diag([self.noise, speed_noise])

    def predict(self, dt):
        kalman.predict(self.state, fixed(dt), fixed(self.agility))
        step = np.array([[1, dt], [0, 1]])
        wander = self.agility * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        self.mean, self.covariance = step @ self.mean, step @ self.covariance @ step.T + wander

    def correct(self, x, y):
        kalman.correct(self.state, fixed(x), fixed(y), fixed(self.noise))
        gain = self.covariance[:, 0] / (self.covariance[0, 0] + self.noise)
        self.mean += np.outer(gain, (x, y) - self.mean[0])
        self.covariance -= np.outer(gain, self.covariance[0])

    def disagreement(self):
        return np.abs(self.state[:2] / ONE - self.mean[0]).max()


@pytest.mark.parametrize("fps", [10, 30, 120])
@pytest.mark.parametrize("scale", [30.0, 250.0])
def test_it_stays_within_a_twentieth_of_a_pixel_of_floating_point(fps, scale):
    random = np.random.default_rng(0)
    twins, t = Twins(4000.0, 4000.0, scale), 0.0
    for _ in range(600):
        dt = random.choice([1, 1, 1, 2]) / fps  # Some frames are dropped,
        t += dt
        twins.predict(dt)
        if random.random() < 0.8:  # and in some the eye is shut.
            twins.correct(*(4000 + scale * np.sin([4 * t, 3 * t]) + random.normal(0, 0.3, 2)))
        assert twins.disagreement() < 0.05


def test_it_coasts_by_time_not_by_frames():
    twins = Twins(0.0, 0.0, 60.0)
    for frame in range(1, 31):
        twins.predict(1 / 30)
        twins.correct(90 * frame / 30, -30 * frame / 30)
    twins.predict(0.2)
    assert twins.state[:2] / ONE == pytest.approx([108, -36], abs=0.05)


@pytest.mark.parametrize("scale", [SMALLEST_SCALE, LARGEST_SCALE])
def test_crossing_the_largest_frame_in_the_longest_coast_does_not_overflow(scale):
    twins = Twins(0.0, float(MAX_SIDE), scale)
    for corner in [1, 0, 1, 0]:
        twins.predict(LONGEST_COAST_S)
        twins.correct(float(corner * MAX_SIDE), float((1 - corner) * MAX_SIDE))
        assert twins.disagreement() < 1


places = st.sampled_from([0.0, float(MAX_SIDE)])
steps = st.tuples(st.sampled_from([1e-4, 1 / 120, 0.1, LONGEST_COAST_S]), st.none() | places)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from([SMALLEST_SCALE, LARGEST_SCALE]), st.lists(steps, max_size=12))
def test_no_product_leaves_64_bits(scale, story):
    """The same source, run on Python's integers, which cannot overflow, gives the same state."""
    twins, coasted = Twins(0.0, 0.0, scale), 0.0
    exact = [int(value) for value in twins.state]
    with pytest.MonkeyPatch.context() as patch:
        twins.predict(0.0)  # Compile before `times` is swapped.
        Twins(0.0, 0.0, scale).correct(0.0, 0.0)
        patch.setattr(kalman, "times", kalman.times.py_func)
        for dt, place in story:
            coasted += dt
            if coasted > LONGEST_COAST_S:
                break
            twins.predict(dt)
            kalman.predict.py_func(exact, fixed(dt), fixed(twins.agility))
            if place is not None:
                coasted = 0.0
                twins.correct(place, place)
                kalman.correct.py_func(exact, fixed(place), fixed(place), fixed(twins.noise))
            assert twins.state.tolist() == exact


def test_motion_scores_near_zero_when_still_and_near_one_when_moving():
    still, moving = Twins(0.0, 0.0, 60.0), Twins(0.0, 0.0, 60.0)
    for frame in range(1, 10):
        for twins, x in ((still, 0.0), (moving, 2.0 * frame)):
            twins.predict(1 / 30)
            twins.correct(x, 0.0)
    assert kalman.motion_score(still.state, 1 / 30) < 0.01
    assert kalman.motion_score(moving.state, 1 / 30) > 0.99
