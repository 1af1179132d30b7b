"""Faults that users of other driver monitors reported, staged in pictures."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from edge.events import Alert
from edge.monitor import Monitor
from tests.monitor.drives import drive
from tests.sim.staging import Person, Script, SimulatedCab

AWKWARD_DRIVERS = {
    "glasses at night": lambda: Person(glasses=True),
    "narrow eyes": lambda: Person(open_gap=0.07),
    "a reflective jacket": lambda: Person(reflective_jacket=True),
    "a raised head": lambda: Person().turns(pitch=18),
    "half the face out of view": lambda: Person(y=0.88),
    "at the edge of the picture": lambda: Person(x=0.13),
}


@pytest.mark.parametrize("who", AWKWARD_DRIVERS)
def test_awake_raises_nothing_and_shut_eyes_with_a_still_head_do(who):
    driver = AWKWARD_DRIVERS[who]().blinks().shuts_eyes(9, 1.5)
    assert drive(Script(11, driver), fps=15).alerts == approx({"microsleep": 10}, abs=0.2)


def test_clutter_that_shines_raises_nothing():
    result = drive(Script(9, Person().blinks()).reflections().sparkle(count=60), fps=15)
    assert result.alerts == {}
    assert np.mean(result.errors(0.2) < 0.1) > 0.98


def raised_by(script, change):
    """The kinds of alert raised when `change(t, pixels)` alters each frame."""
    monitor = Monitor()
    frames = SimulatedCab(script, (320, 240), 15, "steady")
    altered = (replace(frame, pixels=change(frame.t, frame.pixels)) for frame in frames)
    events = [event for frame in altered for event in monitor.process(frame)]
    return {event.kind.value for event in events if isinstance(event, Alert)}


def brighter(pixels, gain):
    return np.clip(pixels * float(gain), 0, 255).astype(np.uint8)


def test_overexposure_behind_glasses_raises_nothing():
    script = Script(10, Person(glasses=True).blinks()).sunlight()
    assert raised_by(script, lambda t, pixels: brighter(pixels, 2)) == set()


def test_passing_headlights_raise_nothing():
    def dazzle(t, pixels):
        return brighter(pixels, 30) if t % 4 > 3 else pixels

    assert raised_by(Script(13, Person().blinks()), dazzle) == set()


def test_a_camera_that_stays_blinded_says_so():
    def blind(t, pixels):
        return np.maximum(pixels, 250) if t > 1 else pixels

    assert raised_by(Script(8, Person()), blind) == {"camera_blocked"}


def test_a_covered_lens_is_still_seen_as_such_at_high_gain():
    random = np.random.default_rng(0)

    def cover(t, pixels):
        return brighter(random.normal(40, 14, pixels.shape), 1) if t > 1 else pixels

    assert raised_by(Script(8, Person()), cover) == {"camera_blocked"}


def test_a_frozen_picture_is_not_an_attentive_driver():
    first = []

    def freeze(t, pixels):
        first.append(pixels)
        return first[0]

    assert "camera_blocked" in raised_by(Script(10, Person()), freeze)
