import msgspec
import numpy as np
import pytest

from edge.settings.visible import VisibleSettings
from edge.visible import EyeTracker, warm_up
from edge.visible.tracker import follow_eyes
from tests.visible.drawing import draw_face, error, eyes_at

HOME = eyes_at(130, 100)


@pytest.fixture(params=["nonparametric", "parametric"])
def tracker(request):
    tracker = EyeTracker(VisibleSettings(particle_filter=request.param))
    tracker.start(HOME)
    return tracker


def watch(tracker, path, seconds, lids=lambda t: ("open", "open"), rate=30, **drawing):
    """The error in each frame, as the eyes move along `path(t)`."""
    errors = []
    for index in range(round(seconds * rate)):
        t = index / rate
        pixels = draw_face(path(t), lids(t), seed=index, **drawing)
        errors.append(error(tracker.follow(pixels, t), path(t)))
    return np.array(errors)


def sway(t):
    return eyes_at(130 + 30 * np.sin(3 * t), 100 + 12 * np.sin(4 * t))


@pytest.mark.parametrize("rate", [10, 30, 60])
def test_a_swaying_head_is_followed_at_any_frame_rate(tracker, rate):
    assert watch(tracker, sway, 1, rate=rate)[2:].max() < 0.05


def test_a_head_that_leans_in_and_tilts_is_followed(tracker):
    assert watch(tracker, lambda t: eyes_at(130, 100, 60 + 40 * t, 35 * t), 1).max() < 0.05


@pytest.mark.parametrize("distance", [30, 250])
def test_small_and_large_faces_are_followed_alike(tracker, distance):
    def path(t):
        return eyes_at(200 + distance * 2 * t, 130, distance)

    tracker.start(path(0))
    assert watch(tracker, path, 0.3, shape=(240, 560), noise=5).max() < 0.05


def test_a_rough_start_is_pulled_in(tracker):
    tracker.start(eyes_at(137, 96))
    assert watch(tracker, lambda t: HOME, 0.2)[2:].max() < 0.03


@pytest.mark.parametrize("lid", ["shut", "covered"])
def test_an_eye_that_cannot_be_seen_moves_with_the_other(tracker, lid):
    errors = watch(tracker, sway, 1.3, lambda t: (lid if 0.2 < t < 1.1 else "open", "open"))
    assert errors.max() < 0.08
    assert errors[-1] < 0.03


@pytest.mark.parametrize("lid", ["shut", "covered"])
def test_with_neither_eye_seen_nothing_wanders(tracker, lid):
    errors = watch(tracker, lambda t: HOME, 2, lambda t: (lid if t > 0.2 else "open",) * 2)
    assert errors.max() < 0.08


def test_a_correction_moves_the_search_and_sets_size_and_roll(tracker):
    elsewhere = eyes_at(110, 90, 110, -30)
    tracker.correct(elsewhere)
    assert error(tracker.follow(draw_face(elsewhere), 1 / 30), elsewhere) < 0.02


def test_frames_that_were_only_corrected_carry_the_heads_speed(tracker):
    def path(index):
        return eyes_at(60 + 12 * index, 100)

    tracker.start(path(0))
    tracker.follow(draw_face(path(0)), 0)
    for index in range(8):
        tracker.correct(path(index))
    assert error(tracker.follow(draw_face(path(8)), 8 / 30), path(8)) < 0.04


def test_the_search_widens_after_dropped_frames(tracker):
    tracker.follow(draw_face(HOME), 0)
    moved = eyes_at(143, 104)
    assert error(tracker.follow(draw_face(moved), 0.4), moved) < 0.04


def test_the_same_frames_give_the_same_positions(tracker):
    first = watch(tracker, sway, 0.3)
    tracker.start(HOME)
    assert (watch(tracker, sway, 0.3) == first).all()


def test_a_head_may_leave_the_frame(tracker):
    assert np.isfinite(watch(tracker, lambda t: eyes_at(130 + 250 * t * t, 100), 1.2)).all()


def test_warming_up_loads_the_only_kernel_that_any_frame_needs(tracker):
    warm_up()
    tracker.start(((100, 100), (160, 100)))
    tracker.follow(draw_face(HOME), 0)
    tracker.follow(draw_face(HOME)[:, :200].copy(), 1)
    assert len(follow_eyes.signatures) == 1


def test_an_unknown_filter_is_refused():
    with pytest.raises(msgspec.ValidationError, match="particle_filter"):
        msgspec.convert({"particle_filter": "kalman"}, VisibleSettings)
