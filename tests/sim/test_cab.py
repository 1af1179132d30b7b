"""Stories unfold on time, and the cab behaves as the camera does."""

from itertools import groupby

import numpy as np
import pytest

from edge.feedback import CaptureHint
from edge.frames import Light
from tests.sim.staging import Person, Script, SimulatedCab

SMALL = (160, 120)
BRIGHT, DARK, STEADY = Light.BRIGHT, Light.DARK, Light.STEADY


def shots(script, **options):
    return list(SimulatedCab(script, SMALL, **options).shots())


def shut_spans(person, seconds):
    truths = [truth for _, truth in shots(Script(seconds, person))]
    runs = groupby(truths, key=lambda truth: truth.people[0].gaps[0] < person.open_gap / 4)
    return [(times[0], times[-1]) for shut, run in runs if shut and (times := [x.t for x in run])]


def steered(hint, **options):
    cab = SimulatedCab(Script(2, Person()), SMALL, **options)
    frames = []
    for frame in cab:
        frames.append(frame)
        cab.steer(hint)
    return frames[1:]


def test_a_seed_fixes_the_pixels():
    script = Script(0.2, Person().sways("fast")).sparkle().drops_frames(share=0.3)
    first, again, other = (
        np.vstack([f.pixels for f, _ in shots(script, seed=s)]) for s in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first[:120], other[:120])


def test_closures_and_blinks_come_when_the_story_says():
    blink, closure = shut_spans(Person().blink(0.5).shuts_eyes(1, 1.5), 3)
    assert 0.5 < blink[0] < blink[1] < 0.75
    assert closure == pytest.approx((1, 2.5), abs=0.06)


def test_regular_blinks_are_uneven():
    starts = [start for start, _ in shut_spans(Person().blinks(every=1), 5)]
    assert len(starts) == 5
    assert np.ptp(np.diff(starts)) > 0.1


@pytest.mark.parametrize(("pace", "least", "most"), [("slow", 0.4, 1.5), ("fast", 4, 9)])
def test_head_speeds_in_eye_distances_a_second(pace, least, most):
    people = [truth.people[0] for _, truth in shots(Script(8, Person().sways(pace)), fps=20)]
    steps = abs(np.diff([person.eyes[0] for person in people]))
    assert least < steps.max() * 20 / people[0].eye_distance < most


def test_a_nod_lowers_the_head():
    before, after = (t.people[0].head for _, t in shots(Script(2, Person().nods(1)), fps=1))
    assert after.pitch < -25 and after.height < before.height - 0.5


def test_dropped_frames_leave_a_gap_in_time_and_the_rings_keep_their_rhythm():
    frames = [frame for frame, _ in shots(Script(0.5, Person()).drops_frames(0.15, 0.1), fps=10)]
    assert [(f.index, f.t, f.light) for f in frames] == [
        (0, 0.0, BRIGHT),
        (1, 0.1, DARK),
        (2, 0.3, DARK),
        (3, 0.4, BRIGHT),
    ]


def test_unlabelled_frames_keep_their_light_in_the_truth():
    pair = shots(Script(2, Person()), fps=1, labelled=False, bright_first=False)
    assert [frame.light for frame, _ in pair] == [Light.ALTERNATING] * 2
    assert [truth.light for _, truth in pair] == [DARK, BRIGHT]
    assert pair[0][0].pixels.mean() < pair[1][0].pixels.mean()


@pytest.mark.parametrize("bright_first", [True, False])
def test_interlaced_fields_are_lit_by_turns(bright_first):
    script = Script(1, Person(), ring_ratio=2)
    [(frame, truth)] = shots(script, fps=1, lighting="interlaced", bright_first=bright_first)
    assert frame.light is Light.INTERLACED
    assert (truth.light is BRIGHT) == bright_first
    assert (frame.pixels[::2].mean() > 1.4 * frame.pixels[1::2].mean()) == bright_first


def test_fill_light_is_probed_twice_a_second():
    lights = [frame.light for frame in steered(CaptureHint(alternate=False))]
    probes = [set(run) for steady, run in groupby(lights, lambda x: x is STEADY) if not steady]
    assert probes == [{BRIGHT, DARK}] * 4
    assert lights.count(STEADY) > 0.8 * len(lights)


def test_standby_puts_the_lights_out():
    standby = CaptureHint(standby=True)
    assert max(frame.pixels.max() for frame in steered(standby, fps=5)) < 25
    assert min(frame.pixels.max() for frame in steered(CaptureHint(), fps=5)) > 100
