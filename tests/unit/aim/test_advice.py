from dataclasses import replace

import numpy as np
import pytest

from edge.events import Alert, AlertKind, FrameEvent
from edge.frames import Frame, Light
from edge.observations import Eye, EyeState, Impairment, Mode, Observation, View
from edge.sim import Person, Script, SimulatedCab, render
from edge.unit.aim.advice import VERDICTS, WHOLE, Adviser
from edge.unit.aim.live import Snapshot
from edge.unit.aim.pictures import pictures_of
from tests.unit.aim.helper import verdict, watched


def staged(script):
    """The simulator's pictures with the eyes where they truly are, so only the advice is tested."""
    shots = {light: render(script, 0.5, light) for light in (Light.BRIGHT, Light.DARK)}
    pair = tuple(Frame(pixels, 0.5, 0, light) for light, (pixels, _) in shots.items())
    [person] = shots[Light.DARK][1].people
    eyes = tuple(Eye(at.real, at.imag, EyeState.OPEN, 0.14) for at in person.eyes)
    observation, event = (
        Observation(0.5, 0, eyes=eyes, head=person.head),
        FrameEvent(0, 0, Mode.NONE, ()),
    )
    return Snapshot(observation, event, verdict("good"), {}, (), pair[1], pair, alternating=True)


def advice(snapshot, in_use=WHOLE, draft=None, adviser=None):
    adviser = adviser or Adviser()
    adviser.follow(snapshot, pictures_of(snapshot))
    return adviser.advise(snapshot, in_use, draft)


def titles(*arguments, **options):
    return [piece.title for piece in advice(*arguments, **options)]


@pytest.fixture(scope="module")
def good():
    return staged(Script(1, Person()))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (Script(1, Person()), "Well aimed"),
        (Script(1, Person(glasses=True)), "Well aimed"),
        (Script(1, Person()).sunlight(), "Well aimed"),
        (Script(1, Person(eye_distance=35)), "Too far"),
        (Script(1, Person(eye_distance=175)), "Too close"),
        (Script(1, Person(x=0.85)), "Face near the edge"),
        (Script(1, Person(y=0.8)), "Face near the edge"),
        (Script(1, Person(), ring_ratio=3), "Rings unequal"),
        (Script(1, Person().turns(roll=22)), "Camera tilted"),
        (Script(1, Person().turns(yaw=35)), "Seen from an angle"),
    ],
)
def test_each_mounting_gets_its_advice(script, expected):
    assert titles(staged(script)) == [expected]


def test_every_verdict_of_the_monitor_has_its_advice_and_only_good_is_well_aimed(good):
    assert {*Impairment, *View} - {View.CLEAR} <= set(VERDICTS)
    for picture in [*VERDICTS, "one from a later release", None]:
        assert not any(piece.good for piece in advice(replace(good, status=verdict(picture))))
    assert titles(replace(good, status=None)) == ["Looking"]
    assert titles(replace(good, status=verdict(None, "standby"))) == ["Standing by"]


def test_the_weak_ring_is_named():
    (piece,) = advice(staged(Script(1, Person(), ring_ratio=0.35)))
    assert "dead LED in the inner ring" in piece.remedy


def test_a_draft_is_judged_in_place_of_the_region_in_use(good):
    tight, beside = (0.42, 0, 1, 1), (0.7, 0, 1, 1)
    assert titles(good, tight) == titles(good, WHOLE, tight) == ["Eyes near the region's edge"]
    assert titles(good, WHOLE, beside) == ["Eyes outside the region"]
    assert titles(good, tight, WHOLE) == ["Well aimed"]
    nobody = replace(good, observation=Observation(0, 0), status=verdict("no_face"))
    assert titles(nobody, beside) == ["No face in the seat region"]


def test_a_washed_out_face(good):
    white = Frame(np.full_like(good.frame.pixels, 250), 0.5, 0)
    assert titles(replace(good, pair=None, frame=white, alternating=False)) == ["Face too bright"]


@pytest.mark.parametrize(
    ("kind", "cause", "expected"),
    [
        (AlertKind.HARDWARE_FAULT, "a dead ring", ["Well aimed", "Equipment fault"]),
        (AlertKind.DRIVER_UNSEEN, "no_blinks", ["Eyes not being read"]),
    ],
)
def test_faults(good, kind, cause, expected):
    alerts = {kind: Alert(0, kind, "start", evidence={"cause": cause})}
    assert titles(replace(good, alerts=alerts)) == expected


def test_a_glance_changes_nothing_but_a_longer_spell_does(good):
    adviser, shown = Adviser(), []
    for tenth in range(30):
        head = replace(good.observation.head, yaw=40 * (tenth in (10, 11) or tenth >= 20))
        observation = replace(good.observation, t=tenth / 10, head=head)
        shown += titles(replace(good, observation=observation), adviser=adviser)
    assert set(shown[:23]) == {"Well aimed"}
    assert set(shown[26:]) == {"Seen from an angle"}


@pytest.mark.parametrize("bright_first", [True, False])
@pytest.mark.parametrize("lighting", ["alternating", "interlaced"])
def test_the_bright_picture_is_found_in_an_unlabelled_video_though_it_is_the_dimmer(
    lighting, bright_first
):
    script = Script(0.6, Person(), ring_ratio=0.7)
    cab = SimulatedCab(script, fps=20, lighting=lighting, labelled=False, bright_first=bright_first)
    pictures = pictures_of(watched(cab))
    assert pictures["bright"].mean() < pictures["dark"].mean()
