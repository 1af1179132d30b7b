"""Nobody but the driver is ever judged."""

import numpy as np
import pytest

from edge.settings import Settings
from edge.settings.seat import SeatSettings
from edge.sim import Person, Script
from tests.monitor.drives import drive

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
    assert result.modes(31) == {"none"}
    assert "driver_unseen" in result.alerts


@pytest.mark.parametrize("printed", [True, False])
def test_a_driver_who_gets_in_last_takes_over(printed):
    script = Script(28, Person().sways().leaves(0, 2), passenger(printed=printed))
    assert np.mean(drive(script, size=(480, 240), fps=5).errors(26) < 0.1) == 1
