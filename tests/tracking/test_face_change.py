import cv2
import numpy as np
import pytest

from edge.tracking.face_change import FaceChange

BRIDGE, AXIS = 100 + 60j, 60 + 0j


def face(lips_apart=2, shift=0.0, light=1.0, noise=0.0, seed=0):
    pixels = np.full((220, 200), 150, np.float32)
    for nostril in (90, 110):
        cv2.circle(pixels, (nostril, 98), 5, 60, -1)
    cv2.ellipse(pixels, (100, 130), (24, lips_apart), 0, 0, 360, 40, -1)
    moved = cv2.warpAffine(pixels, np.float32([[1, 0, shift], [0, 1, shift]]), (200, 220))
    grain = np.random.default_rng(seed).normal(0, noise, pixels.shape)
    return (cv2.GaussianBlur(moved, (0, 0), 1.5) * light + grain).clip(0, 255).astype(np.uint8)


def change(before, after, seconds=0.1, followed=0j):
    meter = FaceChange()
    assert meter.measure(before, 0.0, BRIDGE, AXIS) is None
    return meter.measure(after, seconds, BRIDGE + followed, AXIS)


def test_lips_that_move_change_the_face():
    assert change(face(), face(lips_apart=9)) > 1.5


@pytest.mark.parametrize("cab", [{"light": 0.4}, {"noise": 7, "seed": 1}], ids=str)
def test_shadows_and_noise_do_not(cab):
    assert change(face(), face(**cab)) < 0.3


def test_nor_does_a_jolt_that_the_track_follows_late():
    assert change(face(), face(shift=9), followed=5 + 5j) < 0.3


def test_an_old_look_is_not_compared_with():
    assert change(face(), face(lips_apart=9), seconds=2) is None
