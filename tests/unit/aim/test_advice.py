from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from edge.events import Alert, AlertKind, FrameEvent
from edge.frames import Frame, Light
from edge.observations import Eye, EyeState, Impairment, Mode, Observation, View
from edge.unit.aim.advice import VERDICTS, WHOLE, Adviser
from edge.unit.aim.live import Snapshot
from edge.unit.aim.pictures import pictures_of
from tests.sim.staging import Person, Script, SimulatedCab, render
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


def advice(snapshot, region=WHOLE, adviser=None):
    return (adviser or Adviser()).advise(snapshot, pictures_of(snapshot), region)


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


def test_a_region_needs_the_face_in_it_with_room_to_spare(good):
    assert titles(good, (0.42, 0, 1, 1)) == ["Eyes near the region's edge"]
    assert titles(good, (0.2, 0, 1, 1)) == ["Well aimed"]
    nobody = replace(good, observation=Observation(0, 0), status=verdict("no_face"))
    assert titles(nobody, (0.7, 0, 1, 1)) == ["No face in the seat region"]


def test_a_new_region_is_not_given_the_verdict_on_the_old_one(good):
    adviser = Adviser()
    assert titles(good, adviser=adviser) == ["Well aimed"]
    empty = replace(good, observation=Observation(0.6, 0))
    assert titles(empty, (0.7, 0, 1, 1), adviser) == ["Looking"]


def test_a_washed_out_face(good):
    white = Frame(np.full_like(good.frame.pixels, 250), 0.5, 0)
    assert titles(replace(good, pair=None, frame=white, alternating=False)) == ["Face too bright"]


@pytest.mark.parametrize(
    ("kind", "cause", "expected"),
    [
        (AlertKind.HARDWARE_FAULT, "a dead ring", ["Well aimed", "Equipment fault"]),
        (AlertKind.DRIVER_UNSEEN, "no_blinks", ["No blinks seen"]),
    ],
)
def test_faults(good, kind, cause, expected):
    alerts = {kind: Alert(0, kind, "start", evidence={"cause": cause})}
    assert titles(replace(good, alerts=alerts)) == expected


def followed(good, seconds, turned, picture=lambda t: "good"):
    """The titles shown each tenth of a second."""
    adviser, shown = Adviser(), []
    for tenth in range(10 * seconds):
        head = structs.replace(good.observation.head, yaw=40 * turned(tenth / 10))
        seen = structs.replace(good.observation, t=tenth / 10, head=head)
        moment = replace(good, observation=seen, status=verdict(picture(tenth / 10)))
        shown += titles(moment, adviser=adviser)
    return shown


def test_looking_around_changes_nothing_but_a_lasting_angle_does(good):
    shown = followed(good, 40, lambda t: t % 5 > 2 or t > 25, lambda t: "good")
    assert set(shown[:280]) == {"Well aimed"}
    assert set(shown[320:]) == {"Seen from an angle"}


def test_an_eye_that_is_hidden_by_a_turn_of_the_head_is_no_fault_of_the_camera(good):
    def picture(t):
        return "one_eye_hidden" if 5 < t < 7 or t > 12 else "good"

    shown = followed(good, 13, lambda t: 4 < t < 6, picture)
    assert (set(shown[:120]), shown[-1]) == ({"Well aimed"}, "One eye hidden")


def test_a_hidden_eye_that_passes_for_blur_for_a_moment_is_not_told_to_refocus(good):
    def picture(t):
        return "out_of_focus" if 2 < t < 4.5 or t > 6 else "one_eye_hidden"

    shown = followed(good, 10, lambda t: False, picture)
    assert (set(shown[:85]), shown[-1]) == ({"One eye hidden"}, "Out of focus")


def test_advice_goes_soon_after_the_camera_is_put_right(good):
    shown = followed(good, 14, lambda t: t < 10)
    assert (set(shown[:100]), set(shown[132:])) == ({"Seen from an angle"}, {"Well aimed"})


@pytest.mark.parametrize("bright_first", [True, False])
@pytest.mark.parametrize("lighting", ["alternating", "interlaced"])
def test_the_bright_picture_is_found_in_an_unlabelled_video_though_it_is_the_dimmer(
    lighting, bright_first
):
    script = Script(0.6, Person(), ring_ratio=0.7)
    cab = SimulatedCab(script, fps=20, lighting=lighting, labelled=False, bright_first=bright_first)
    pictures = pictures_of(watched(cab))
    assert pictures["bright"].mean() < pictures["dark"].mean()
