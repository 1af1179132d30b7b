from dataclasses import replace
from itertools import combinations

import msgspec
import numpy as np
import pytest

from edge.frames import Frame, Light
from edge.infrared import InfraredTracker
from edge.settings.infrared import InfraredSettings
from tests.infrared.scenes import between, film, watch
from tests.sim.staging import Person, Script, render


def lit_by_turns(script, lights, fps=60):
    """Shots under a repeating pattern of lights."""
    for index in range(round(script.seconds * fps)):
        light = lights[index % len(lights)]
        pixels, truth = render(script, index / fps, light, (480, 300))
        yield Frame(pixels, index / fps, index, light), truth


@pytest.mark.parametrize("fps", [10, 30, 120])
def test_a_fast_head_is_measured_in_every_frame(fps):
    moments = between(watch(film(Script(2, Person().sways("fast")), fps=fps)), 0.6)
    assert all(len(moment.view.pairs) == 1 for moment in moments)
    assert np.mean([moment.seen for moment in moments]) > 0.95
    assert np.mean([moment.error() for moment in moments]) < 0.6


@pytest.mark.parametrize("lighting", ["alternating", "interlaced"])
@pytest.mark.parametrize("bright_first", [True, False])
def test_the_pictures_show_at_once_which_light_is_which(lighting, bright_first):
    shots = film(
        Script(1, Person().sways()), lighting=lighting, bright_first=bright_first, labelled=False
    )
    moments = watch(shots)
    shown = [moment for moment in moments if moment.view.light]
    assert shown[0].frame.index <= 2
    assert len(shown) > 0.7 * len(moments)
    assert all(moment.view.light is moment.truth.light for moment in shown)
    assert np.mean([moment.error() for moment in shown]) < 1  # A field has half the rows.


@pytest.mark.parametrize("labelled", [True, False])
def test_every_other_frame_may_be_skipped(labelled):
    tracker = InfraredTracker(InfraredSettings())
    for frame, truth in film(Script(1, Person().sways("fast")), fps=60, labelled=labelled):
        if frame.index % 2 == 0:
            tracker.skip(frame)
            continue
        view = tracker.process(frame, truth.people[0].eyes)
        if frame.t > 0.1:
            assert view.light is truth.light and view.pairs[0].verified
            assert view.pairs[0].eyes == pytest.approx(truth.people[0].pupils, abs=1)


def test_interlaced_fields_follow_a_fast_driver():
    shots = film(Script(2, Person().sways("fast")), lighting="interlaced")
    assert np.mean([m.error() for m in between(watch(shots, followed=True), 0.3)]) < 1


def test_a_dropped_frame_that_the_timestamps_hide_costs_one_measurement():
    shots = film(Script(1, Person().sways()), labelled=False)
    del shots[15]
    moments = watch((replace(frame, t=n / 30), truth) for n, (frame, truth) in enumerate(shots))
    assert moments[15].view.light is None
    assert moments[15].seen == (False, False)
    assert all(moment.view.light is moment.truth.light for moment in moments[16:])


def test_dropped_frames_do_not_disturb_the_track():
    script = Script(3, Person().sways("fast")).drops_frames(share=0.15)
    assert max(moment.error() for moment in between(watch(film(script, fps=60)), 0.3)) < 2.5


def test_swapped_wires_are_shown_up_by_the_pupils():
    swap = {Light.BRIGHT: Light.DARK, Light.DARK: Light.BRIGHT}
    shots = [(replace(f, light=swap[f.light]), truth) for f, truth in film(Script(1, Person()))]
    for moment in between(watch(shots), 0.1):
        assert moment.view.light is moment.truth.light is not moment.frame.light


def test_a_glint_alone_says_nothing_of_the_light():
    person = Person(eye_distance=130, pupil_return=0, pupil_radius=0.025, glint_offset=(0, 0.04))
    moments = between(watch(film(Script(0.5, person), (640, 400)), followed=True), 0.1)
    assert all(moment.error() < 3 and moment.view.light is None for moment in moments)


def test_a_blink_is_coasted_through():
    moments = watch(film(Script(2, Person().sways("fast").shuts_eyes(1, 0.25))))
    assert all(moment.error() < 6 for moment in between(moments, 0.3))  # It moves 8 px a frame.
    assert not any(any(moment.seen) for moment in between(moments, 1, 1.25))
    assert all(all(moment.seen) for moment in between(moments, 1.5))


@pytest.mark.parametrize("followed", [False, True])
@pytest.mark.parametrize("glasses", [False, True])
def test_shut_eyes_give_no_pupils_and_open_ones_are_picked_up_again(followed, glasses):
    moments = watch(film(Script(3.2, Person(glasses=glasses).shuts_eyes(0.7, 2))), followed)
    assert not any(moment.view.pairs for moment in between(moments, 1.4, 2.7))
    assert all(moment.face_of() for moment in between(moments, 3))


def test_a_motionless_face_is_kept():
    shots = film(Script(0.07, Person()))
    frozen = [(replace(shots[n % 2][0], t=n / 30), shots[0][1]) for n in range(300)]
    assert all(moment.face_of() for moment in between(watch(frozen), 0.1))


def test_a_glass_of_water_a_jacket_and_a_poster_are_not_faces():
    poster = Person(x=0.85, y=0.25, eye_distance=35, printed=True)
    script = Script(3, Person(x=0.4, reflective_jacket=True).sways(), poster).reflections()
    assert all(len(m.view.pairs) == 1 and m.face_of() for m in between(watch(film(script)), 0.3))


def test_a_face_is_found_among_sparkle():
    moments = watch(film(Script(1.5, Person()).sparkle(), (640, 400)))
    assert all(moment.face_of() for moment in between(moments, 1))


def test_sparkle_in_an_empty_cab_gives_no_face_and_few_tracks():
    tracker = InfraredTracker(InfraredSettings())
    for frame, _ in film(Script(2).sparkle(count=2000).reflections(), (640, 400)):
        assert tracker.process(frame).pairs == []
        assert len(tracker.candidates()) <= 5


def test_each_eye_has_one_track_and_it_is_called_an_eye():
    tracker = InfraredTracker(InfraredSettings())
    for frame, truth in film(Script(2, Person().sways("fast")).reflections()):
        tracker.process(frame)
        tracks = tracker.candidates()
        for (one, _), (other, _) in combinations(tracks, 2):
            assert abs(one - other) > 4
        for pupil in truth.people[0].pupils if frame.t > 0.3 else ():
            (probability,) = [p for position, p in tracks if abs(position - pupil) < 3]
            assert probability > 0.5


@pytest.mark.parametrize("light", [Light.STEADY, Light.MIXED])
def test_steady_light_is_never_subtracted_and_tracks_run_out(light):
    shots = [
        (f if f.t < 0.5 else replace(f, light=light), t) for f, t in film(Script(1.2, Person()))
    ]
    moments = watch(shots)
    assert not any(moment.view.paired or moment.view.light for moment in between(moments, 0.5))
    assert between(moments, 0.5)[0].seen == (False, False)
    assert not any(moment.view.pairs for moment in between(moments, 0.75))


def test_frames_never_pair_across_a_mixed_one():
    lights = [Light.BRIGHT, Light.DARK, Light.MIXED]
    for moment in between(watch(lit_by_turns(Script(1, Person().sways()), lights)), 0.2):
        assert moment.view.paired is (moment.frame.light is Light.DARK)
        assert moment.error() < 1 or not moment.view.paired


def test_a_probe_of_two_frames_at_dusk_reports_the_drivers_pupils():
    lights = [Light.STEADY] * 28 + [Light.DARK, Light.BRIGHT]
    script = Script(2, Person(eye_distance=80).sways()).sunlight(strength=0.4)
    probes = [m for m in watch(lit_by_turns(script, lights), followed=True) if m.view.paired]
    assert len(probes) == 4
    assert all(moment.error() < 1 and all(moment.seen) for moment in probes)


@pytest.mark.parametrize("driver", [(-500 + 9j, 1e9 + 9j), (5 + 5j, 5 + 5j), (0j, 319 + 239j)])
def test_a_wild_driver_does_no_harm(driver):
    tracker = InfraredTracker(InfraredSettings())
    for frame, _ in film(Script(0.3)):
        assert tracker.process(frame, driver).pairs == []


def test_a_change_of_size_starts_afresh():
    script = Script(0.5, Person())
    later = [(replace(f, t=f.t + 0.5), truth) for f, truth in film(script, (400, 300))]
    moments = watch(film(script) + later)
    assert not between(moments, 0.5)[0].view.paired
    assert moments[-1].error() < 1


@pytest.mark.parametrize(
    "table", [{"min_eye_distance_px": 300}, {"max_eye_distance_px": 1e6}, {"coast_s": 60}]
)
def test_senseless_settings_are_refused(table):
    with pytest.raises(msgspec.ValidationError, match=next(iter(table))):
        msgspec.convert(table, InfraredSettings)
