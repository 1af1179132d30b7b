"""Gaze and glare, with both shipped sets of models, on the simulator."""

import numpy as np
import pytest
from pytest import approx

from edge.frames import Light
from edge.infrared.glint import find_glints
from edge.nets.eye_state import EyeStateNetwork
from edge.sim import Person, Script, render
from tools.measure.gaze import gaze_errors

both_sets = pytest.mark.parametrize("models", ["default", "open"])


def read(models, driver, lamp=0.0, beside=0j):
    """`lamp` is the radius of a reflection on each eye, in eye distances."""
    pixels, truth = render(Script(1, driver), 0.5, size=(320, 240))
    left, right = truth.people[0].pupils
    axis, places = right - left, np.arange(320) + 1j * np.arange(240)[:, None]
    for eye in (left, right) if lamp else ():
        light = 500 * np.exp(-(abs((places - eye) / axis - beside) ** 2) / lamp**2)
        pixels = (pixels + light).clip(0, 255).astype(np.uint8)
    return EyeStateNetwork(models).read_both(pixels, left, right, axis)


@both_sets
@pytest.mark.parametrize("look", [25, -25, -20j, 15 - 15j])
def test_both_eyes_follow_a_glance(models, look):
    driver = Person(eye_distance=70).glances(-1, yaw=look.real, pitch=look.imag)
    # Simulated eyes also wander by a few degrees.
    true = render(Script(1, driver), 0.5, size=(320, 240))[1].people[0].gaze
    for eye in read(models, driver):
        assert eye.gaze == approx(complex(true.yaw, true.pitch), abs=10)
        assert eye.shut < 0


@both_sets
def test_the_median_error_in_infrared_is_under_five_degrees(models):
    assert np.median(gaze_errors(models, drivers=1)) < 5


@both_sets
@pytest.mark.parametrize("lamp", [0.05, 0.075, 0.1])
@pytest.mark.parametrize("beside", [0, 0.1, -0.1])
def test_a_lamp_on_a_shut_lid_is_never_an_open_eye(models, lamp, beside):
    for eye in read(models, Person(eye_distance=70).shuts_eyes(-1), lamp, beside):
        assert eye.shut > 0 or eye.unreadable > 0.5


@both_sets
def test_a_lamp_that_hides_the_eye_is_glare_and_a_glint_beside_it_is_not(models):
    for eye in read(models, Person(eye_distance=70), 0.1):
        assert min(eye.unreadable, eye.glare) > 0.5
    for eye in read(models, Person(eye_distance=70), 0.035, 0.15 + 0.12j):
        assert eye.shut < 0 and max(eye.unreadable, eye.glare) < 0.2


def test_the_glint_stays_behind_as_the_pupil_turns():
    offsets = []
    for yaw in (-15, 15):
        driver = Person(eye_distance=100).glances(-1, yaw=yaw)
        pixels, truth = render(Script(1, driver), 0.5, Light.DARK, (320, 240))
        offsets.append(find_glints(pixels, *truth.people[0].pupils, 100)[0])
    assert offsets[1] - offsets[0] == approx(-6.8 * 2 * np.sin(np.radians(15)), abs=0.6)
