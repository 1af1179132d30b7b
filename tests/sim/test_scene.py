"""The pictures agree with their ground truth."""

import numpy as np
import pytest

from edge.frames import Light
from tests.sim.staging import Person, Script, render


def still(*people, t=1.0, light=Light.BRIGHT, **options):
    return render(Script(9, *people, noise=0), t, light, **options)


def glow(script, t=1.0, size=(640, 400)):
    """Bright minus dark at one instant, and the truth."""
    bright, truth = render(script, t, Light.BRIGHT, size)
    return bright.astype(float) - render(script, t, Light.DARK, size)[0], truth


def at(picture, point):
    return float(picture[round(point.imag), round(point.real)])


def pupil_light(t=1.0, tell=lambda person: person, **traits):
    """Only what the retina returns: the picture less the same one with unlit pupils."""
    lit, truth = still(tell(Person(**traits)), t=t)
    unlit, _ = still(tell(Person(**traits | {"pupil_return": 0})), t=t)
    return lit.astype(float) - unlit, truth.people[0]


@pytest.mark.parametrize("eye_distance", [30, 76, 250])
@pytest.mark.parametrize("pose", [{}, {"yaw": 30, "roll": -20}, {"pitch": -25, "yaw": -15}])
def test_pupils_are_drawn_within_a_tenth_of_a_pixel_of_the_truth(eye_distance, pose):
    light, truth = pupil_light(
        tell=lambda person: person.turns(**pose).glances(yaw=14),
        eye_distance=eye_distance,
        glint_offset=(0, 1),  # A burnt-out glint would hide some of the pupil's light.
    )
    rows, columns = np.indices(light.shape)
    for x, y in [(pupil.real, pupil.imag) for pupil in truth.pupils]:
        weights = light * (np.hypot(columns - x, rows - y) < 0.2 * eye_distance)
        centre = np.average(columns, weights=weights), np.average(rows, weights=weights)
        assert centre == pytest.approx((x, y), abs=0.1)


def test_the_lid_hides_more_of_the_pupil_as_it_falls():
    seen = [pupil_light(tell=lambda p, o=o: p.droops(openness=o)) for o in (1, 0.6, 0.35, 0)]
    whole, most, little, none = (light.sum() for light, _ in seen)
    assert whole > most > little > none == 0
    assert [truth.gaps[0] for _, truth in seen] == pytest.approx([0.145, 0.087, 0.05075, 0])
    assert [truth.pupils_showing[0] for _, truth in seen] == [True, True, False, False]


def test_narrow_eyes_show_a_band_of_the_pupil():
    (narrow, truth), (wide, _) = pupil_light(open_gap=0.045), pupil_light()
    assert truth.pupils_showing == (True, True)
    assert 0.3 < narrow.sum() / wide.sum() < 0.7


def test_a_mask_and_cap_leave_the_pupils_and_little_else():
    (bare, truth), (dressed, _) = still(Person()), still(Person(mask=True, cap=True))
    x, y = round(sum(truth.people[0].eyes).real / 2), round(truth.people[0].eyes[0].imag)
    changed = (bare != dressed)[:, x - 60 : x + 60].mean(axis=1)
    assert changed[y - 8 : y + 8].max() == 0
    assert min(changed[y - 90 : y - 25].min(), changed[y + 30 : y + 130].min()) > 0.9


def test_a_yawn_opens_a_dark_mouth():
    (before, truth), (during, _) = (still(Person().yawns(3), t=t) for t in (1, 4))
    mouth = sum(truth.people[0].eyes) / 2 + 1.4j * truth.people[0].eye_distance
    assert at(during, mouth) < at(before, mouth) / 3


def test_the_drawn_lid_gap_is_the_true_one():
    light, truth = pupil_light(eye_distance=250, pupil_radius=0.2, pupil_return=0.2, open_gap=0.12)
    column = light[:, round(truth.eyes[0].real)]
    assert (column > column.max() / 2).sum() / 250 == pytest.approx(0.12, abs=0.012)


@pytest.mark.parametrize(
    "tell",
    [
        lambda person: person.covers_eyes(2, 1),
        lambda person: person.wears_sunglasses(2, 1),
        lambda person: person.glare(2, 1),
        lambda person: person.leaves(2, 1),
    ],
    ids=["hand", "sunglasses", "glare", "away"],
)
def test_covered_eyes_are_not_in_the_picture_and_are_not_called_shut(tell):
    for t, covered in ((1.0, False), (2.5, True), (4.0, False)):
        light, truth = pupil_light(t, tell)
        assert truth.covered == (covered, covered)
        assert light.any() != covered
        assert min(truth.gaps) > 0.12


def test_the_nose_hides_the_far_eye_in_profile():
    light, truth = pupil_light(tell=lambda person: person.turns(yaw=70))
    assert truth.covered == (False, True)
    assert at(light, truth.pupils[0]) > 20
    assert at(light, truth.pupils[1]) == 0


def test_a_head_leaning_in_hides_the_driver():
    def cab(t, pupil_return):
        visitor = Person(x=0.52, eye_distance=110, look=1).leans_in(2, 1)
        return still(Person(pupil_return=pupil_return), visitor, t=t)

    for t, hidden in ((0.0, False), (2.5, True), (4.0, False)):
        pixels, truth = cab(t, 1)
        driver, visitor = truth.people
        assert driver.covered == (hidden, hidden)
        assert visitor.covered == (not hidden, not hidden)
        assert np.array_equal(pixels, cab(t, 0)[0]) == hidden


def test_three_faces_glow_and_a_poster_does_not():
    people = [Person(x=0.15 + 0.23 * n, eye_distance=45, look=n, printed=n == 3) for n in range(4)]
    difference, truth = glow(Script(9, *people, ring_ratio=1, noise=0))
    glows = [min(at(difference, pupil) for pupil in person.pupils) for person in truth.people]
    assert min(glows[:3]) > 40
    assert glows[3] == 0


def test_sunlight_swamps_the_rings_and_shrinks_the_pupils_until_a_tunnel():
    script = Script(9, Person(), noise=0).sunlight(2).tunnel(5, 2)
    (night, before), (day, during), (tunnel, after) = (glow(script, t) for t in (0, 4, 6))
    assert day.max() < 0.15 * night.max()
    assert tunnel.max() > 0.8 * night.max()
    radii = [truth.people[0].pupil_radius for truth in (before, during, after)]
    assert radii[1] < radii[0] / 2 and radii[2] == radii[0]


def test_rings_are_unequal_and_can_die():
    script = (
        Script(9, Person(), ring_ratio=2).dead_ring("on_axis", 3, 1).dead_ring("off_axis", 5, 1)
    )

    def cheek(t, light):
        return render(script, t, light)[0][195:215, 280:300].mean()

    assert cheek(1, Light.BRIGHT) / cheek(1, Light.DARK) == pytest.approx(2, abs=0.3)
    assert cheek(3.5, Light.BRIGHT) < 15 < cheek(3.5, Light.DARK)
    assert cheek(5.5, Light.DARK) < 15 < cheek(5.5, Light.BRIGHT)


def test_reflections_move_and_shine_like_pupils():
    script = Script(9, Person(), ring_ratio=1).reflections(count=4)
    difference, truth = glow(script)
    assert len(truth.reflections) == 4
    assert min(at(difference, spot) for spot in truth.reflections) > 40
    assert np.abs(np.subtract(glow(script, 2)[1].reflections, truth.reflections)).max() > 20


def test_sparkle_and_a_jacket_outshine_the_pupils_by_area():
    def shining(script):
        return (glow(script)[0] > 60).sum()

    plain = shining(Script(9, Person(), ring_ratio=1))
    assert shining(Script(9, Person(), ring_ratio=1).sparkle()) > 20 * plain > 0
    assert shining(Script(9, Person(reflective_jacket=True), ring_ratio=1)) > 20 * plain


def test_a_covered_lens_shows_only_noise():
    pixels, truth = render(Script(9, Person()).covers_lens(), 1)
    assert 0 < pixels.std() < 2
    assert truth.people[0].covered == (True, True)


def test_noise_has_the_strength_asked_for():
    noisy, clean = (render(Script(9, Person(), noise=noise).sunlight(), 1)[0] for noise in (4, 0))
    mid_grey = abs(clean.astype(int) - 128) < 10
    assert (noisy.astype(int) - clean)[mid_grey].std() == pytest.approx(4, rel=0.1)


def test_pose_signs_match_the_monitors():
    def eyes(**pose):
        return np.array(still(Person().turns(**pose))[1].people[0].eyes)

    assert (eyes(yaw=20) - eyes()).real.min() > 10
    assert (eyes(pitch=20) - eyes()).imag.max() < -10
    left, right = eyes(roll=20)
    assert right.imag > left.imag + 10


@pytest.mark.parametrize("size", [(32, 32), (321, 241), (400, 640)])
def test_any_frame_size(size):
    pixels, _ = still(
        Person(eye_distance=250, glasses=True).turns(roll=80).covers_eyes(), size=size
    )
    assert pixels.shape == size[::-1] and pixels.dtype == np.uint8 and pixels.flags.c_contiguous
