"""Stuck, soft and dark pictures of a simulated face."""

import cv2
import numpy as np
import pytest

from edge.frames import Frame, Light
from edge.monitor import Monitor
from edge.observations import View
from edge.sim import Person, Script, render
from tools.scoreboard.trials import dimmed, noisy, scaled

OPEN, SHUT = (
    render(Script(9, person).sunlight(), 1, Light.STEADY, (400, 300))[0]
    for person in (Person(), Person().shuts_eyes())
)


def observed(pictures, noise):
    """Ten a second."""
    monitor = Monitor()
    for index, (t, pixels) in enumerate(noisy(enumerate(pictures), noise)):
        monitor.process(Frame(pixels, t / 10, index))
        yield monitor.observation


def frozen(pictures, noise=0):
    return [seen.t for seen in observed(pictures, noise) if seen.view is View.FROZEN]


def test_open_eyes_with_no_noise_are_frozen_until_they_shut():
    times = frozen([OPEN] * 60 + [SHUT] * 20)
    assert 3 < times[0] < 4.5
    assert times[-1] == 5.9


def test_a_stare_through_a_live_sensor_is_not_frozen():
    assert frozen([OPEN] * 100, noise=0.6) == []


def test_shut_eyes_are_frozen_only_once_no_key_frame_has_changed_them_for_long():
    assert frozen([SHUT] * 220)[0] == pytest.approx(20, abs=0.5)
    assert frozen([SHUT] * 100 + [cv2.add(SHUT, 1)] * 100 + [SHUT] * 100) == []


def test_an_empty_picture_that_never_changes_is_frozen():
    assert frozen([np.ascontiguousarray(OPEN[220:])] * 50)


@pytest.mark.parametrize(
    ("pixels", "flaw"),
    [
        (OPEN, None),
        (cv2.GaussianBlur(OPEN, (0, 0), 2.4), "out_of_focus"),
        (dimmed(OPEN, 0.1), "too_dark"),
        (scaled(OPEN, 0.43), "too_small"),
        (cv2.resize(OPEN, None, fx=0.5, fy=1), "squeezed"),
    ],
    ids=range(5),
)
def test_a_picture_that_can_only_just_be_read_has_a_flaw(pixels, flaw):
    *_, last = observed([pixels] * 10, noise=1)
    assert last.flaw == flaw
    assert "open" in [eye.state for eye in last.eyes]
