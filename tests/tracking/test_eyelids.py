"""From the networks to each eye's state: unseen is not closed, and unreadable is not open."""

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from edge.fatigue.lids import Lids
from edge.tracking.eyelids import measure_both
from tests.tracking.readings import HEAD, LEFT, OPEN, RIGHT, SHUT, UNREADABLE

LOW = replace(OPEN, gap=0.035)
"""With this gap, the network's odds alone decide."""
SHARP = np.random.default_rng(0).integers(50, 150, (50, 70), np.uint8).repeat(4, 0).repeat(4, 1)
SPOTTED = cv2.circle(SHARP.copy(), (105, 95), 5, 255, -1)


def measured(left, right, head=HEAD, bright_pupils=False, pixels=SHARP):
    return measure_both(pixels, (left, right), head, (LEFT, RIGHT), bright_pupils)


def states(*seen, **how):
    return [eye.state for eye in Lids().read(measured(*seen, **how), 0.0, True)]


def test_a_doubtful_lid_goes_with_the_surer_one():
    assert states(SHUT, replace(OPEN, shut=-1.0)) == ["closed", "closed"]
    assert states(OPEN, replace(SHUT, shut=1.0)) == ["open", "open"]


def test_a_wink_is_not_doubtful():
    assert states(OPEN, SHUT) == ["open", "closed"]


def test_the_near_eye_of_a_turned_head_counts_for_more():
    left, right = replace(LOW, shut=2.0), replace(LOW, shut=-2.5)
    assert states(left, right, replace(HEAD, yaw=35)) == ["closed", "closed"]
    assert states(left, right, replace(HEAD, yaw=-35)) == ["open", "open"]


def test_the_far_eye_of_a_turned_head_proves_no_wink():
    assert states(SHUT, replace(OPEN, shut=-3.0), replace(HEAD, yaw=30)) == ["closed", "closed"]


def test_open_needs_evidence():
    even = replace(LOW, shut=-0.1)
    assert states(even, even) == ["unknown", "unknown"]


def test_an_unreadable_eye_has_no_say_in_the_other():
    assert states(UNREADABLE, replace(OPEN, shut=-2.5)) == ["unknown", "open"]


def test_one_eye_alone_counts_as_much_as_both():
    assert states(replace(SHUT, shut=1.0), UNREADABLE) == ["closed", "unknown"]


def test_a_reflection_in_one_lens_is_no_open_eye():
    glaring = replace(OPEN, unreadable=0.9, glare=0.9)
    assert states(glaring, SHUT) == ["unknown", "closed"]
    assert measured(glaring, SHUT)[0].impairment == "glare"


def test_a_faint_lid_is_shut_in_a_noisy_picture_but_not_at_the_edge_of_a_covering():
    faint = replace(SHUT, shut=1.2, unreadable=0.3)
    assert states(faint, faint) == ["closed", "closed"]
    assert states(faint, faint, replace(HEAD, covered=(0.3, 0.3))) == ["unknown", "unknown"]


def test_a_hidden_eye_casts_no_suspicion_on_the_other():
    lid = replace(SHUT, shut=1.0, unreadable=0.2)
    assert states(lid, UNREADABLE, replace(HEAD, yaw=50, covered=(0, 0.9)))[0] == "closed"


def test_dark_rims_round_clear_eyes_are_no_sunglasses():
    rims, murky = replace(HEAD, sunglasses=0.6), replace(SHUT, unreadable=0.3)
    assert states(SHUT, SHUT, rims) == ["closed", "closed"]
    assert states(murky, murky, rims) == ["unknown", "unknown"]


@pytest.mark.parametrize(
    ("cause", "reading", "head"),
    [
        ("sunglasses", OPEN, replace(HEAD, sunglasses=0.9)),
        ("too_small", OPEN, replace(HEAD, axis=15)),
        ("too_dark", replace(OPEN, level=2.0), HEAD),
        ("eyes_hidden", SHUT, replace(HEAD, covered=(0.99, 0.99))),
        ("glare", replace(UNREADABLE, level=250.0), HEAD),
        ("turned_away", UNREADABLE, replace(HEAD, yaw=65)),
        ("eyes_hidden", UNREADABLE, HEAD),
    ],
)
def test_unknown_eyes_name_their_cause(cause, reading, head):
    eyes = measured(reading, reading, head)
    assert [(eye.state, eye.impairment) for eye in eyes] == [("unknown", cause)] * 2


def test_only_a_blurred_face_is_out_of_focus():
    eyes = measured(UNREADABLE, UNREADABLE, pixels=cv2.GaussianBlur(SHARP, (0, 0), 5))
    assert [eye.impairment for eye in eyes] == ["out_of_focus"] * 2


@pytest.mark.parametrize(("odds", "state"), [(-6, "open"), (-2, "unknown"), (3, "closed")])
def test_beside_a_reflection_only_a_plain_reading_is_believed(odds, state):
    eye, _ = measured(replace(OPEN, shut=odds), OPEN, pixels=SPOTTED)
    assert (eye.state, eye.impairment) == (state, "glare" if state == "unknown" else None)


@pytest.mark.parametrize(
    ("odds", "spot", "state"),
    [(-6, False, "open"), (-3, False, "unknown"), (-6, True, "unknown"), (3, True, "closed")],
)
def test_with_one_eye_lost_in_glare_the_other_is_open_only_if_plain_and_clear(odds, spot, state):
    glaring, lone = replace(OPEN, unreadable=0.9, glare=0.9), replace(OPEN, shut=odds)
    pixels = SHARP.copy()
    pixels[110:117, 70:190] = 255 if spot else 100
    _, right = measured(glaring, lone, pixels=pixels)
    left, _ = measured(lone, glaring, pixels=pixels)
    for eye in (left, right):
        assert (eye.state, eye.impairment) == (state, "glare" if state == "unknown" else None)


@pytest.mark.parametrize("reading", [SHUT, UNREADABLE])
def test_verified_pupils_outweigh_the_network(reading):
    assert states(reading, reading, bright_pupils=True) == ["open", "open"]
