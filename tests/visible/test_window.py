import cv2
import numpy as np
import pytest

from edge.visible.window import (
    difference_of_gaussians,
    eye_axes,
    eye_window,
    resample,
)
from tests.visible.drawing import draw_face, eyes_at


def levels(pixels, centre, across, side):
    """The samples with the gamma undone."""
    samples = resample(pixels, centre, across, across * 1j, side)
    return samples.reshape(side, side) ** 4 - 1


def window_of(pixels, eyes, eye=0):
    across, down = eye_axes(complex(*eyes[1]) - complex(*eyes[0]), eye)
    return eye_window(np.ascontiguousarray(pixels), complex(*eyes[eye]), across, down, 35)


@pytest.mark.parametrize("across", [0.75 + 0j, 1.5 + 0.6j, 3.2 - 1j, 6.25 + 0j])
def test_samples_of_a_ramp_lie_where_they_were_asked_for(across):
    ramp = np.indices((128, 128)).sum(axis=0).astype(np.uint8)
    rows, columns = np.indices((11, 11)) - 5
    places = 63.3 + 60.8j + (columns + 1j * rows) * across
    found = levels(ramp, 63.3 + 60.8j, across, 11)
    assert found == pytest.approx(places.real + places.imag, abs=0.01)


def test_stripes_at_the_sampling_pitch_are_damped_on_a_large_face():
    stripes = np.tile(128 + 100 * np.cos(np.arange(400) * np.pi / 3), (400, 1)).astype(np.uint8)
    # Neighbouring pixels would pass the whole 100. The most uneven blend, 1 to 2, passes a third.
    assert abs(levels(stripes, 200 + 200j, 6.1 + 0j, 35) - 128).max() < 34


def test_the_band_pass_is_opencvs():
    picture = np.random.default_rng(0).random((43, 43), np.float32)
    expected = cv2.GaussianBlur(picture, (5, 5), 1) - cv2.GaussianBlur(picture, (9, 9), 2)
    found = difference_of_gaussians(picture.ravel(), 43)
    assert found == pytest.approx(expected[4:-4, 4:-4], abs=1e-5)


@pytest.mark.parametrize("light", [0.2, np.linspace(0.15, 1.2, 260)])
def test_dusk_and_side_light_leave_the_window_much_the_same(light):
    eyes = eyes_at(130, 100)
    plain = window_of(draw_face(eyes, noise=0), eyes)
    relit = window_of(draw_face(eyes, noise=0, light=light), eyes)
    assert np.corrcoef(plain.ravel(), relit.ravel())[0, 1] > 0.97


def test_the_right_eye_is_seen_as_a_mirrored_left_one():
    pixels = np.random.default_rng(0).integers(0, 256, (100, 101), np.uint8)
    eyes = eyes_at(50, 50, 44)
    mirrored = window_of(pixels[:, ::-1], eyes, eye=1)
    assert mirrored == pytest.approx(window_of(pixels, eyes), abs=1e-3)


def test_a_burnt_out_window_stays_blank():
    assert abs(window_of(np.full((99, 99), 255, np.uint8), eyes_at(50, 50))).max() < 0.01
