"""What the infrared pipeline does that the networks cannot. Each story is also run without it."""

import pytest

from edge.infrared import InfraredTracker, PupilView
from edge.sim import Person, Script
from tests.monitor.drives import drive


@pytest.fixture
def switch_off(monkeypatch):
    def no_pupils(*_):
        return PupilView([], None, False)

    return lambda: monkeypatch.setattr(InfraredTracker, "process", no_pupils)


def test_a_driver_in_a_patterned_mask_and_cap_is_acquired_by_the_pupils_alone(switch_off):
    script = Script(2, Person(mask=True, cap=True).sways())
    assert drive(script, size=(480, 300)).errors(0.4).max() < 0.05
    switch_off()
    assert drive(script, size=(480, 300)).errors().min() > 0.25


@pytest.mark.parametrize("look", range(2))
def test_a_masked_driver_is_kept_through_blinks_fast_motion_and_sparkle(look):
    driver = Person(mask=True, cap=True, look=look).sways("fast").blink(1).blink(2)
    result = drive(Script(3, driver).sparkle(), size=(480, 300))
    assert (result.errors(0.6) < 0.15).mean() > 0.9


def test_reflections_beside_the_pupils_do_not_drag_the_eyes():
    script = Script(3, Person(glasses=True, reflection_drop=0.1).sways())
    assert (drive(script, size=(480, 300)).errors(0.2) < 0.05).mean() > 0.95


@pytest.mark.parametrize("look", range(2))
@pytest.mark.parametrize("worn", ["mask", "cap", "mask cap"])
def test_a_sleeper_in_a_patterned_mask_a_cap_or_both_is_alarmed_on_time(worn, look):
    driver = Person(look=look, **dict.fromkeys(worn.split(), True)).sways().shuts_eyes(1)
    alerts = drive(Script(3, driver), size=(480, 300)).alerts
    assert alerts == pytest.approx({"microsleep": 2}, abs=0.3)


def test_narrow_eyes_with_bright_pupils_are_open_in_every_frame():
    result = drive(Script(3, Person(open_gap=0.034, look=2, eye_distance=100)), size=(480, 300))
    assert (result.alerts, result.states(0.3), result.blinks) == ({}, {"open"}, [])


def test_narrow_open_eyes_with_bright_pupils_never_alarm(switch_off):
    """Narrow eyes squint into headlights for 3 s, and leave a slit of under 2 mm."""
    driver = Person(open_gap=0.05, look=2, eye_distance=110, pupil_return=0.7)
    script = Script(5, driver.droops(1, 3, openness=0.46))
    assert drive(script, size=(480, 300)).alerts == {}
    switch_off()
    assert "microsleep" in drive(script, size=(480, 300)).alerts


def test_reflections_on_a_sleepers_spectacles_do_not_vouch_for_the_eyes():
    driver = Person(glasses=True, reflection_drop=0.04).shuts_eyes(1)
    assert "microsleep" in drive(Script(3, driver), size=(480, 300)).alerts
