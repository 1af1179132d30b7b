"""From simulated pictures to alarms."""

import pytest
from pytest import approx

from edge.settings import Settings
from edge.sim import Person, Script
from tests.monitor.drives import drive


@pytest.mark.parametrize("lighting", ["alternating", "interlaced", "steady"])
def test_a_sleeping_driver_is_warned_at_one_three_and_six_seconds(lighting):
    result = drive(Script(9, Person().sways().shuts_eyes(2, 6.5)), lighting=lighting)
    assert result.alerts == approx({"microsleep": 3, "sleep": 5, "unresponsive": 8}, abs=0.2)


@pytest.mark.parametrize("lighting", ["alternating", "steady"])
def test_the_open_models_tell_a_blink_from_a_sleep(lighting):
    script = Script(6, Person().sways().blink(1).shuts_eyes(2))
    result = drive(script, Settings(models="open"), lighting=lighting)
    assert [blink.t for blink in result.blinks] == approx([1], abs=0.12)
    assert result.alerts == approx({"microsleep": 3, "sleep": 5}, abs=0.2)


@pytest.mark.parametrize("fps", [10, 60])
def test_a_driver_asleep_from_the_first_frame_is_caught(fps):
    assert drive(Script(2, Person().shuts_eyes()), fps=fps).alerts == approx(
        {"microsleep": 1}, abs=0.2
    )


def test_blinks_are_counted_and_raise_nothing():
    result = drive(Script(5, Person().sways().blink(1).blink(2.5).blink(4)))
    assert [blink.t for blink in result.blinks] == approx([1, 2.5, 4], abs=0.12)
    assert result.alerts == {}


def test_a_hand_over_the_eyes_is_unknown_and_no_closure():
    result = drive(Script(5, Person().covers_eyes(1.5, 3)))
    assert result.states(1.6, 4.4) <= {"unknown"}
    assert result.alerts == {}


@pytest.mark.parametrize("hiding", ["wears_sunglasses", "covers_eyes", "glare", "leaves"])
def test_a_driver_who_cannot_be_judged_is_reported_within_ten_seconds(hiding):
    result = drive(Script(11, getattr(Person(), hiding)(1)), fps=15)
    assert list(result.alerts) == ["driver_unseen"]


def test_a_covered_lens_is_reported_as_such():
    assert "camera_blocked" in drive(Script(8, Person()).covers_lens(1), fps=15).alerts


def test_an_empty_seat_is_not_a_blocked_camera():
    assert list(drive(Script(10), fps=10).alerts) == ["driver_unseen"]


def test_a_head_that_sinks_out_of_view_keeps_the_alarm_rising():
    sleeper = Person().shuts_eyes(2).nods(3.3, pitch=-45, sink=4)
    assert drive(Script(9, sleeper)).alerts == approx(
        {"microsleep": 3, "sleep": 5, "unresponsive": 8}, abs=0.25
    )


@pytest.mark.parametrize("lighting", ["alternating", "steady"])
def test_a_sleeper_who_slides_up_or_tips_back_is_not_taken_for_covered(lighting):
    for sleeper in (Person().moves(1.1, down=-0.15), Person().turns(1.1, pitch=20)):
        result = drive(Script(3, sleeper.shuts_eyes(1)), lighting=lighting)
        assert result.alerts == approx({"microsleep": 2}, abs=0.2)


def test_a_mirror_check_raises_nothing_and_a_long_look_does():
    driver = Person().turns(4, 1, yaw=42).turns(8, 4, yaw=-42)
    assert drive(Script(12, driver), fps=15).alerts == approx({"distracted": 11}, abs=0.3)
