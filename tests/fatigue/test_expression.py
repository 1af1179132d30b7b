from dataclasses import replace

import pytest

from edge.observations import Impairment
from tests.fatigue.story import AWAKE, NO_FACE, SHUT, SUNGLASSES, Drive, Look, about, lids

GAPING = Look(mouth=0.55)
YAWNING = lids(0, shut=0.9, mouth=0.55, busy=True)
RUBBING = Look(None, 0, impairment=Impairment.EYES_HIDDEN)


def test_a_yawn_is_reported_with_its_start_and_duration(drive):
    drive.see(AWAKE, 5).see(Look(mouth=0.3), 0.5).see(GAPING, 2).see(Look(mouth=0.3), 0.5)
    (yawn,) = drive.see(AWAKE, 1).yawns
    assert (yawn.t, yawn.duration) == (about(5), about(2.9))


def test_a_yawn_behind_a_hand_or_sunglasses_or_at_the_very_end_counts():
    drive = Drive().see(AWAKE, 5).see(Look(mouth=0.3), 0.3).see(lids(0.5, mouth=None), 2.5)
    drive.see(SUNGLASSES, 2).see(lids(None, mouth=0.5), 2).finish()
    assert [yawn.t for yawn in drive.yawns] == [about(5), about(9.8)]
    assert drive.alerts() == []


@pytest.mark.parametrize(
    "scenes",
    [
        [(Look(mouth=0.3), 0.3), (Look(mouth=0.1), 0.1)] * 10,
        [(GAPING, 0.5)],
        [(Look(mouth=0.5, smile=0.9), 3)],
        [(Look(mouth=0.25), 0.3), (Look(mouth=None), 3)],
        [(lids(1.4, mouth=0.45), 2)],
        [(Look(mouth=0.6, pitch=-18), 2)],
    ],
    ids=["talking", "a shout", "a laugh", "a sip", "surprise", "a lowered face"],
)
def test_what_is_not_a_yawn(drive, scenes):
    assert drive.see(AWAKE, 5).repeat(1, *scenes).see(AWAKE, 1).yawns == []


@pytest.mark.parametrize(
    "look",
    [lids(0, mouth=0.55), lids(0, mouth=0.25, smile=0.9), RUBBING],
    ids=["yawn", "laugh", "rub"],
)
def test_a_yawn_a_laugh_or_a_rubbed_eye_is_no_microsleep_but_sounds_at_three_seconds(drive, look):
    moving = replace(look, shut=0.9, busy=True)
    assert drive.see(AWAKE, 5).see(moving, 2.7).see(AWAKE, 2.3).alerts() == []
    assert drive.see(moving, 4).starts("distracted") == [about(13)]


@pytest.mark.parametrize("mouth", [0.21, 0.3, 0.6])
def test_a_still_face_alarms_on_time_though_the_lips_parted_first(drive, mouth):
    drive.see(AWAKE, 5).see(Look(mouth=mouth), 0.2).see(lids(0, mouth=mouth), 2.9)
    assert drive.starts("microsleep") == [about(6.2)]


def test_the_warning_for_a_long_yawn_says_that_it_is_one(drive):
    drive.see(AWAKE, 5).see(lids(0.1, shut=0.9, mouth=0.7, busy=True), 4).see(AWAKE, 1)
    assert [(a.kind, a.evidence["cause"]) for a in drive.alerts(phase="start")] == [
        ("distracted", "yawn")
    ]


def test_an_alarm_in_a_yawn_says_so_until_it_is_too_long_for_one(drive):
    drive.see(AWAKE, 5).see(GAPING, 0.5).see(lids(0, mouth=0.55), 14).see(AWAKE, 1)
    assert [(alert.kind, alert.evidence["cause"]) for alert in drive.alerts(phase="start")] == [
        ("microsleep", "yawn"),
        ("sleep", "yawn"),
        ("unresponsive", "eyes_shut"),
    ]
    assert {alert.evidence["cause"] for alert in drive.alerts(phase="end")} == {"eyes_shut"}


@pytest.mark.parametrize("look", [lids(0.5, mouth=0.3), Look(mouth=0.3, pitch=12)])
def test_a_small_yawn_is_known_by_narrowed_eyes_or_a_lifted_head(drive, look):
    assert len(drive.see(AWAKE, 5).see(look, 2).see(AWAKE, 1).yawns) == 1


def test_a_yawn_with_the_corners_drawn_back_is_no_laugh(drive):
    assert len(drive.see(AWAKE, 5).see(Look(mouth=0.5, smile=0.6), 3).see(AWAKE, 1).yawns) == 1


def test_a_mouth_that_always_looks_open_excuses_no_closure(drive):
    drive.see(Look(mouth=0.3), 14.2).see(Look(mouth=0.05), 0.3).see(Look(mouth=0.3), 0.5)
    drive.see(lids(0, mouth=0.3), 2).see(Look(mouth=0.3), 2)
    assert (drive.starts("microsleep"), drive.yawns) == ([about(16)], [])
    assert len(drive.see(Look(mouth=0.7), 2).see(Look(mouth=0.3), 1).yawns) == 1


def test_a_glimpse_of_a_mouth_on_a_mask_excuses_no_closure(drive):
    drive.see(Look(mouth=None), 5).see(GAPING, 0.3).see(lids(0, mouth=None), 2)
    assert drive.starts("microsleep") == [about(6.3)]


def test_a_hand_that_rested_on_the_mouth_is_no_mask(drive):
    drive.see(AWAKE, 10).see(Look(mouth=None), 4).see(GAPING, 0.3).see(YAWNING, 1.8)
    assert (len(drive.see(AWAKE, 1).yawns), drive.alerts()) == (1, [])


def test_a_fairly_sure_sleeper_with_a_turned_head_is_alarmed_on_time(drive):
    drive.see(AWAKE, 5).see(lids(0, shut=0.95, yaw=40), 1.5)
    assert drive.starts("microsleep") == [about(6)]


def test_slits_in_a_yawn_are_not_yet_sleep_at_three_seconds(drive):
    drive.see(AWAKE, 5).see(lids(0.3, shut=0.8, mouth=0.6, busy=True), 3.5).see(AWAKE, 1)
    assert drive.kinds == {"distracted"}


def test_a_yawner_who_drops_off_and_out_of_view_is_asleep(drive):
    drive.see(AWAKE, 5).see(lids(0, mouth=0.6), 1.5).see(lids(0, pitch=-25), 0.6).see(NO_FACE, 3)
    assert drive.starts("sleep") == [about(8)]


def test_the_eyes_may_shut_before_a_yawn_and_open_after_it(drive):
    drive.see(AWAKE, 5).see(SHUT, 0.2).see(YAWNING, 2).see(SHUT, 0.3)
    assert drive.see(AWAKE, 1).alerts() == []


@pytest.mark.parametrize(
    ("before", "look"),
    [
        (Look(mouth=0.25, smile=0.9), SHUT),
        (Look(smile=0.7), lids(0, smile=0.7)),
        (AWAKE, lids(0, mouth=0.3)),
        (AWAKE, replace(RUBBING, shut=0.99)),
        (Look(mouth=None), lids(0, mouth=None)),
        (Look(left=None, impairment=Impairment.EYES_HIDDEN), RUBBING),
        (AWAKE, Look(None, 0, impairment=Impairment.TOO_DARK)),
    ],
    ids=[
        *("a smile that fades", "a face that smiles at rest", "a slack jaw", "an undecided eye"),
        *("a mask", "an eye patch", "a shadow"),
    ],
)
def test_what_does_not_delay_the_alarm(drive, before, look):
    assert drive.see(before, 5).see(look, 2).starts("microsleep") == [about(6)]
