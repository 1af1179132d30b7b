from itertools import islice

import numpy as np
import pytest

from edge.visible import detect_eyes
from tests.visible.drawing import draw_face, error, eyes_at
from tools.data import labelled_eyes, read_grey


def roughly(eyes):
    return np.array(eyes) + np.linalg.norm(np.subtract(*eyes)) * np.array(
        [[0.07, 0.04], [0, -0.08]]
    )


@pytest.mark.parametrize(("distance", "roll"), [(30, 0), (60, 25), (110, -40), (250, 5)])
def test_pupils_are_placed_at_any_size_and_roll(distance, roll):
    eyes = eyes_at(250.3, 160.6, distance, roll)
    assert error(detect_eyes(draw_face(eyes, shape=(320, 500)), roughly(eyes)), eyes) < 0.025


def test_a_fraction_of_a_pixel_shows_in_the_result():
    rough = eyes_at(130, 100, 40)
    found = [detect_eyes(draw_face(eyes_at(130 + x, 100, 40), noise=0), rough) for x in (0, 0.5)]
    assert found[1][0][0] - found[0][0][0] == pytest.approx(0.5, abs=0.15)


def test_a_covered_eye_stays_where_the_finder_put_it():
    eyes = eyes_at(130, 100)
    left, right = detect_eyes(draw_face(eyes, ("covered", "open"), noise=0), roughly(eyes))
    assert left == tuple(roughly(eyes)[0])
    assert right == pytest.approx(eyes[1], abs=1.5)


def test_an_eye_by_the_frames_edge_is_placed():
    eyes = eyes_at(42, 12)
    assert error(detect_eyes(draw_face(eyes), roughly(eyes)), eyes) < 0.03


@pytest.mark.parametrize("shape", [(1, 1), (32, 32), (33, 900)])
@pytest.mark.parametrize(
    "eyes", [eyes_at(-500, 9), eyes_at(1e9, 1e9), eyes_at(16, 16, 5000), eyes_at(16, 16, 0)]
)
def test_eyes_past_the_edge_are_safe(shape, eyes):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert np.isfinite(detect_eyes(pixels, eyes)).all()


def test_real_pupils_are_placed_better_than_they_were_given(real_data):
    errors = [
        error(detect_eyes(read_grey(real_data / "bioid" / name), roughly(eyes)), eyes)
        for name, eyes in islice(labelled_eyes("bioid").items(), 0, None, 8)
    ]
    assert np.mean(np.array(errors) < 0.05) > 0.7
