from dataclasses import replace

import numpy as np
import pytest

from edge.aim.advice import Adviser
from edge.aim.live import Pair
from edge.frames import Light
from edge.observations import Eye, EyeState, Observation, View
from edge.settings import Settings
from edge.settings.seat import SeatSettings
from edge.sim import Person, Script, SimulatedCab, render
from tests.aim.helper import SIM, watched

SECONDS = 0.6


def moment(script, settings=SIM, **options):
    return watched(SimulatedCab(script, fps=20, **options), settings).snapshot


def titles(snapshot, adviser=None):
    return [advice.title for advice in (adviser or Adviser()).advise(snapshot)]


@pytest.fixture(scope="module")
def good():
    return moment(Script(SECONDS, Person()))


def staged(good, script):
    """The simulator's pictures with the eyes where they truly are, so only the advice is tested."""
    (bright, truth), (dark, _) = (
        render(script, 0.5, light) for light in (Light.BRIGHT, Light.DARK)
    )
    observation = Observation(0.5, 0)
    for person in truth.people:
        observation.eyes = tuple(Eye(x, y, EyeState.OPEN, 0.14) for x, y in person.eyes)
        observation.head = person.head
    return replace(good, observation=observation, pixels=bright, pair=Pair(bright, dark))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (Script(1, Person()), "Well aimed"),
        (Script(1, Person(glasses=True)), "Well aimed"),
        (Script(1, Person()).sunlight(), "Well aimed"),
        (Script(1), "No face"),
        (Script(1, Person(eye_distance=35)), "Too far"),
        (Script(1, Person(eye_distance=175)), "Too close"),
        (Script(1, Person(x=0.85)), "Face near the edge"),
        (Script(1, Person(y=0.8)), "Face near the edge"),
        (Script(1, Person(), ring_ratio=3), "Rings unequal"),
        (Script(1, Person().glare()), "Glare on glasses"),
        (Script(1, Person().turns(roll=22)), "Camera tilted"),
        (Script(1, Person().turns(yaw=35)), "Seen from an angle"),
    ],
)
def test_each_mounting_gets_its_advice(good, script, expected):
    assert titles(staged(good, script)) == [expected]


def test_the_weak_ring_is_named(good):
    (advice,) = Adviser().advise(staged(good, Script(1, Person(), ring_ratio=0.35)))
    assert "dead LED in the inner ring" in advice.remedy


@pytest.mark.parametrize(
    ("left", "expected"),
    [(0.7, "No face in the seat region"), (0.42, "Eyes near the seat region's edge")],
)
def test_a_seat_region_that_cuts_the_driver_off(left, expected):
    settings = Settings(source="sim", seat=SeatSettings(region=(left, 0, 1, 1)))
    assert titles(moment(Script(SECONDS, Person()), settings)) == [expected]


@pytest.mark.parametrize(("level", "expected"), [(15, "Face too dark"), (250, "Face too bright")])
def test_exposure(good, level, expected):
    assert titles(replace(good, pair=None, pixels=np.full_like(good.pixels, level))) == [expected]


def test_faults(good):
    covered = replace(good, observation=Observation(0, 0, view=View.COVERED), fault="a dead ring")
    assert titles(covered) == ["Equipment fault", "Camera covered"]


def test_a_moment_out_of_view_changes_nothing_but_a_longer_spell_does(good):
    adviser, shown = Adviser(), []
    for tenth in range(30):
        eyes = () if tenth in (10, 11) or tenth >= 20 else good.observation.eyes
        observation = replace(good.observation, t=tenth / 10, eyes=eyes)
        shown += titles(replace(good, observation=observation), adviser)
    assert set(shown[:23]) == {"Well aimed"}
    assert set(shown[26:]) == {"No face"}


@pytest.mark.parametrize("bright_first", [True, False])
@pytest.mark.parametrize("lighting", ["alternating", "interlaced"])
def test_the_bright_picture_is_found_in_an_unlabelled_video(lighting, bright_first):
    script = Script(SECONDS, Person(), ring_ratio=1.5)
    pair = moment(script, lighting=lighting, labelled=False, bright_first=bright_first).pair
    assert pair.bright.mean() > pair.dark.mean()
