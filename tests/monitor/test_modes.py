"""Between bright pupils and ordinary light."""

import numpy as np
import pytest
from pytest import approx

from edge.settings import Settings
from edge.settings.visible import VisibleSettings
from tests.monitor.drives import drive
from tests.sim.staging import Person, Script

NO_FALLBACK = Settings(visible=VisibleSettings(enabled=False))


def test_day_tunnel_day_has_no_gap_and_no_alert():
    script = Script(12, Person().sways().blinks(2)).sunlight().tunnel(3, 5)
    result = drive(script, size=(640, 400))
    assert result.modes(1, 2.7) == result.modes(10, 12) == {"visible"}
    assert result.modes(5.5, 8) == {"infrared"}
    assert result.longest_gap() <= 0.3
    assert result.alerts == {}


def test_blinks_and_closures_alone_never_change_the_mode():
    result = drive(Script(6, Person().blinks(1).shuts_eyes(2, 2.5)))
    assert result.modes(0.2) == {"infrared"}


def test_a_closure_survives_the_sun_coming_out():
    result = drive(Script(6, Person().shuts_eyes(2, 3.5)).sunlight(2.6))
    assert result.alerts == approx({"microsleep": 3, "sleep": 5}, abs=0.2)


@pytest.mark.parametrize("ring", ["on_axis", "off_axis"])
def test_with_a_dead_ring_sleep_is_still_caught(ring):
    result = drive(Script(6, Person().shuts_eyes(4, 1.5)).dead_ring(ring, 1))
    assert result.modes(3) == {"visible"}
    assert result.longest_gap() <= 0.2
    assert result.alerts == approx({"microsleep": 5}, abs=0.2)


def test_without_the_fallback_daylight_is_reported_as_unseen():
    result = drive(Script(11, Person()).sunlight(1), NO_FALLBACK, fps=15)
    assert result.modes(0, 0.4) == {"infrared"}
    assert result.modes(3) == {"none"}
    assert list(result.alerts) == ["driver_unseen"]


def test_without_the_fallback_a_sleeper_is_still_caught_at_night():
    assert "microsleep" in drive(Script(2, Person().shuts_eyes()), NO_FALLBACK).alerts


@pytest.mark.parametrize("lighting", ["alternating", "steady"])
@pytest.mark.parametrize("eye_distance", [30, 250])
def test_the_smallest_and_largest_faces_are_followed(eye_distance, lighting):
    script = Script(1.5, Person(eye_distance=eye_distance).turns(0.7, roll=25))
    assert drive(script, size=(640, 400), lighting=lighting).errors(0.1).max() < 0.1


@pytest.mark.parametrize("lighting", ["alternating", "steady"])
def test_a_fast_head_is_followed_through_dropped_frames(lighting):
    script = Script(5, Person().sways("fast")).drops_frames(share=0.1)
    assert np.mean(drive(script, lighting=lighting).errors(0.1) < 0.1) > 0.95


def test_a_lost_face_is_found_again_within_three_tenths_of_a_second():
    script = Script(6, Person().moves(3, right=1.5)).sunlight().covers_lens(1, 4)
    result = drive(script)
    assert result.modes(1.2, 4.9) == {"none"}
    assert result.errors(5.3).max() < 0.1
