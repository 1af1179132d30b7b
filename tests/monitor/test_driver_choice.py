"""Nobody but the driver is ever judged."""

import numpy as np
import pytest
from pytest import approx

from edge.frames import Frame, Light
from edge.locate import locate
from edge.monitor import Monitor
from edge.settings import Settings
from edge.settings.seat import SeatSettings
from tests.monitor.drives import drive
from tests.sim.staging import Person, Script, render

WIDE = {"size": (480, 240), "fps": 15}


def passenger(**traits):
    return Person(**{"x": 0.85, "eye_distance": 38, "look": 1} | traits)


def test_a_sleeping_passenger_raises_nothing():
    result = drive(Script(4, Person(), passenger().shuts_eyes()), **WIDE)
    assert result.errors(0.2).max() < 0.1
    assert result.alerts == {}


def test_a_passenger_does_not_stand_in_for_a_driver_who_has_gone():
    result = drive(Script(22, Person(x=0.4).leaves(2), passenger(eye_distance=44)), **WIDE)
    assert result.modes(2.2) == {"none"}
    assert list(result.alerts) == ["driver_unseen"]


def test_a_larger_head_leaning_in_does_not_take_over():
    leaning = passenger(x=0.78, eye_distance=60).leans_in(2, 5).shuts_eyes()
    result = drive(Script(8, Person(x=0.35), leaning), **WIDE)
    assert result.errors(0.2).max() < 0.1
    assert result.alerts == {}


def test_the_seat_region_outweighs_size():
    settings = Settings(seat=SeatSettings(region=(0.7, 0, 1, 1)))
    result = drive(Script(2, Person(), passenger()), settings, **WIDE)
    assert result.errors(0.2, person=1).max() < 0.1


def test_a_poster_in_an_empty_cab_is_not_taken_for_an_attentive_driver():
    result = drive(Script(42, Person(printed=True)), fps=5)
    assert "driver_unseen" in result.alerts


@pytest.mark.parametrize("printed", [True, False])
def test_a_driver_who_gets_in_last_takes_over(printed):
    script = Script(28, Person().sways().leaves(0, 2), passenger(printed=printed))
    assert np.mean(drive(script, size=(480, 240), fps=5).errors(26) < 0.1) == 1


@pytest.mark.parametrize("lighting", ["alternating", "steady"])
def test_headrests_are_not_a_large_face(lighting):
    script = Script(1.5, Person(x=0.84))
    assert drive(script, size=(640, 400), fps=10, lighting=lighting).errors().max() < 0.1
    assert len(locate(render(script, 0, Light.STEADY)[0])) == 1


def test_a_passenger_who_has_only_just_come_does_not_stand_in_for_a_hidden_driver():
    driver = Person(x=0.25)
    monitor, other = Monitor(), passenger(x=0.75, eye_distance=44)
    pictures = [
        render(Script(9, *people), 0, Light.STEADY, WIDE["size"])[0]
        for people in ([driver], [driver, other], [other])
    ]
    shown = [0] * 20 + [1] * 8 + [2] * 10
    frames = [monitor.process(Frame(pictures[n], i / 10, i))[0] for i, n in enumerate(shown)]
    assert frames[27].eyes[0].x < 240
    assert {frame.eyes for frame in frames[31:]} == {()}


def test_after_a_cut_to_another_scene_its_face_is_taken_at_once():
    monitor = Monitor()
    near, _ = render(Script(1, Person(x=0.25, eye_distance=80)), 0, Light.STEADY, WIDE["size"])
    far, truth = render(Script(1, passenger()).sunlight(), 0, Light.STEADY, WIDE["size"])
    for index, pixels in enumerate([near] * 15 + [far] * 4):
        eyes = monitor.process(Frame(pixels, index / 10, index))[0].eyes
    assert [eye.x for eye in eyes] == approx(
        [pupil.real for pupil in truth.people[0].pupils], abs=3
    )


def test_a_long_stare_does_not_hide_the_sleep_that_follows():
    result = drive(Script(43, Person(printed=True).shuts_eyes(41)), fps=5, lighting="steady")
    assert result.alerts == approx({"driver_unseen": 38, "microsleep": 42.1}, abs=0.5)
