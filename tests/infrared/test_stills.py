import cv2
import numpy as np
import pytest

from edge.errors import InputError
from edge.frames import Light
from edge.infrared import locate_pupils
from tests.sim.staging import Person, Script, render
from tools.data import labelled_eyes, read_grey


def worse_eye_error(found, truth):
    return abs(found - truth).max() / abs(truth[1] - truth[0])


def pair(person, t=1.0, gap=1 / 30, **options):
    distance = person.eye_distance or 60
    script, size = Script(5, person, **options), (int(5 * distance), int(3.6 * distance))
    bright, truth = render(script, t, Light.BRIGHT, size)
    return bright, render(script, t - gap, Light.DARK, size)[0], np.array(truth.people[0].pupils)


@pytest.mark.parametrize(
    "person",
    [
        Person(eye_distance=30),
        Person(eye_distance=250),
        Person(eye_distance=90, pupil_return=0.25),
        Person(eye_distance=140, pupil_return=0, pupil_radius=0.025, glint_offset=(0, 0.04)),
        Person(eye_distance=90, glasses=True, reflective_jacket=True),
        Person(eye_distance=90).turns(roll=30),
        Person(eye_distance=90).turns(yaw=30, pitch=-15),
        Person(eye_distance=90).sways("fast"),
    ],
    ids=["far", "near", "weak", "glint only", "glasses", "tilted", "turned", "moving"],
)
def test_both_pupils_are_found(person):
    bright, dark, truth = pair(person)
    (face,) = locate_pupils(bright, dark)
    assert worse_eye_error(np.array(face.eyes), truth) < 0.025


@pytest.mark.parametrize("ring_ratio", [0.4, 2.5])
def test_the_rings_may_be_far_from_equal(ring_ratio):
    bright, dark, truth = pair(Person(eye_distance=80), ring_ratio=ring_ratio)
    assert worse_eye_error(np.array(locate_pupils(bright, dark)[0].eyes), truth) < 0.02


@pytest.mark.parametrize("glint", [(0.04, 0), (-0.03, 0.03), (0, -0.035)])
def test_the_centre_is_not_pulled_toward_the_glint(glint):
    """The glint is 5 or 6 pixels from the centre."""
    bright, dark, truth = pair(Person(eye_distance=140, pupil_radius=0.045, glint_offset=glint))
    assert abs(locate_pupils(bright, dark)[0].eyes - truth).max() < 0.6


@pytest.mark.parametrize(
    "person",
    [
        Person().shuts_eyes(),
        Person(glasses=True).shuts_eyes(),
        Person(printed=True),
        Person().covers_eyes(),
    ],
    ids=["shut", "shut behind glasses", "poster", "covered"],
)
def test_without_pupils_there_is_no_face(person):
    assert locate_pupils(*pair(person)[:2]) == []


@pytest.mark.parametrize("shape", [(32, 32), (33, 701), (701, 35)])
def test_noise_and_blanks_of_any_shape_hold_no_face(shape):
    first, second = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    assert locate_pupils(first, second) == []
    assert locate_pupils(np.full(shape, 255, np.uint8), np.zeros(shape, np.uint8)) == []


def test_pictures_of_different_sizes_are_refused():
    with pytest.raises(InputError, match="64x48 and 32x48"):
        locate_pupils(np.zeros((48, 64), np.uint8), np.zeros((48, 32), np.uint8))


@pytest.mark.parametrize("name", ["pair1", "pair2", "pair3"])
@pytest.mark.parametrize(("zoom", "tilt"), [(1, 0), (0.5, 20), (0.7, -25)])
def test_real_pairs(real_data, name, zoom, tilt):
    move = cv2.getRotationMatrix2D((400, 300), tilt, zoom)
    bright, dark = (
        cv2.warpAffine(read_grey(real_data / "infrared" / f"{name}_{lit}.png"), move, (800, 600))
        for lit in ("bright", "dark")
    )
    truth = (labelled_eyes("infrared")[name] @ move[:, :2].T + move[:, 2]) @ [1, 1j]
    assert worse_eye_error(np.array(locate_pupils(bright, dark)[0].eyes), truth) < 0.05
