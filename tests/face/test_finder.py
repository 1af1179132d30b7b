"""The finder on simulated faces, which it was never trained on."""

import numpy as np
import pytest

from edge.face.finder import FaceFinder
from edge.frames import Light
from edge.sim import Person, Script, render

FACES = {
    "shut": (Person().shuts_eyes(), 1),
    "tilted": (Person().turns(roll=30), 1),
    "tilted the other way": (Person().turns(roll=-30), 1),
    "turned": (Person().turns(yaw=35), 1),
    "bespectacled": (Person(glasses=True), 1),
    "dim": (Person(), 0.15),
    "overexposed": (Person(), 2.2),
    "chin out of view": (Person(y=0.88), 1),
    "small, in a corner": (Person(x=0.1, y=0.15, eye_distance=30), 1),
    "filling the frame": (Person(eye_distance=250), 1),
}


def distance_to(faces, person):
    return np.abs(np.subtract(faces[0].eyes, person.eyes)).max() / person.eye_distance


@pytest.mark.parametrize("how", FACES)
def test_finds_a_face_that_is(how):
    person, gain = FACES[how]
    pixels, truth = render(Script(2, person), 1, Light.DARK)
    faces = FaceFinder().find(np.clip(pixels * float(gain), 0, 255).astype(np.uint8))
    assert len(faces) == 1
    assert distance_to(faces, truth.people[0]) < 0.15


def test_finds_nobody_in_an_empty_cab():
    pixels, _ = render(Script(2).sunlight().reflections(), 1, Light.STEADY)
    assert FaceFinder().find(pixels) == []


@pytest.mark.parametrize("y", [0.05, 0.33, 0.6, 0.95])
def test_bounded_sweeps_cover_a_large_frame_in_turn(y):
    pixels, truth = render(Script(2, Person(y=y, eye_distance=32)), 1, Light.DARK, (1920, 1080))
    finder = FaceFinder()
    faces = [face for _ in range(7) for face in finder.find(pixels, whole=False)]
    assert distance_to(faces, truth.people[0]) < 0.15
