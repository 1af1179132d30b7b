import numpy as np
import pytest

from edge.face.anchor import Anchor
from edge.face.checker import face_at
from edge.frames import Light
from edge.sim import Person, Script, render


@pytest.fixture
def scene():
    pixels, truth = render(Script(1, Person(eye_distance=80)).sunlight(), 0, Light.STEADY)
    return pixels, face_at(truth.people[0].pupils)


def rows(face, top, bottom):
    return slice(*(round(face.middle.imag + edge * face.size) for edge in (top, bottom)))


@pytest.mark.parametrize("move", [0, 7 - 6j, -10 + 8j])
def test_covered_eyes_are_placed_by_the_rest_of_the_face(scene, move):
    pixels, face = scene
    later = pixels.copy()
    later[rows(face, -0.22, 0.25)] = 120
    later = np.roll(later, (int(move.imag), int(move.real)), axis=(0, 1))
    expected = (face.left + move, face.right + move)
    assert Anchor(pixels, face).eyes(later) == pytest.approx(expected, abs=0.03 * face.size)


@pytest.mark.parametrize("down", [-20, 20, 45])
def test_a_head_that_has_really_moved_is_not_held(scene, down):
    pixels, face = scene
    assert Anchor(pixels, face).eyes(np.roll(pixels, down, axis=0)) is None


@pytest.mark.parametrize("band", [(-0.9, -0.25), (0.3, 1.3)], ids=["visor", "wheel"])
def test_something_still_in_front_of_a_moving_head_is_not_the_head(scene, band):
    pixels, face = scene
    later = np.roll(pixels, -24, axis=0)
    later[rows(face, *band)] = pixels[rows(face, *band)]
    assert Anchor(pixels, face).eyes(later) is None


@pytest.mark.parametrize("rise", [24, 32, 40])
@pytest.mark.parametrize("kind", ["side", "visor and wheel"])
def test_a_shadow_that_stays_is_not_a_head_that_stayed(scene, kind, rise):
    pixels, face = scene
    shadow = np.ones(pixels.shape)
    if kind == "side":
        shadow[:, : round(face.middle.real)] = 0.25
    else:
        shadow[rows(face, -1, -0.45)] = shadow[rows(face, 0.55, 0.85)] = 0.25
    before, later = ((np.roll(pixels, -up, axis=0) * shadow).astype(np.uint8) for up in (0, rise))
    assert Anchor(before, face).eyes(later) is None


def test_only_a_rise_is_suspect(scene):
    anchor = Anchor(*scene)
    assert anchor.risen(100 + 88j, 100 + 100j)
    assert not any(anchor.risen(eye, 100 + 100j) for eye in (100 + 97j, 100 + 112j, 112 + 100j))
