import pytest

from edge.observations import Impairment, View
from tests.fatigue.story import (
    AWAKE,
    EYES_HIDDEN,
    NO_FACE,
    SHUT,
    SUNGLASSES,
    Drive,
    Look,
    about,
    lids,
)


@pytest.mark.parametrize(("look", "cause"), [(NO_FACE, "no_face"), (EYES_HIDDEN, "eyes_hidden")])
def test_an_empty_seat_or_opaque_sunglasses_are_reported(drive, look, cause):
    drive.see(AWAKE, 10).see(look, 20).see(AWAKE, 3)
    start, end = drive.alerts()
    assert (start.kind, start.t, start.evidence) == ("driver_unseen", about(18), {"cause": cause})
    assert end.t == about(31)


def test_a_driver_who_was_never_seen_is_reported(drive):
    assert drive.see(NO_FACE, 10).starts("driver_unseen") == [about(8)]
    assert "attentive" not in {status.state for status in drive.statuses}


@pytest.mark.parametrize("view", [View.COVERED, View.BLINDED, View.FROZEN])
def test_a_blocked_camera_is_reported_and_the_driver_is_not_blamed(drive, view):
    drive.see(AWAKE, 10).see(Look(face=False, view=view), 20).see(AWAKE, 3)
    start, end = drive.alerts()
    assert (start.kind, start.t, start.evidence) == ("camera_blocked", about(15), {"cause": view})
    assert end.t == about(31)


def test_a_picture_frozen_in_a_blink_is_not_sleep(drive):
    assert drive.see(AWAKE, 10).see(lids(0, view=View.FROZEN), 20).kinds == {"camera_blocked"}


def test_a_glaring_picture_that_still_shows_the_eyes_is_judged(drive):
    drive.see(Look(view=View.BLINDED), 20).see(lids(0, view=View.BLINDED), 2)
    assert drive.kinds == {"microsleep"}


def test_passing_headlights_raise_nothing(drive):
    drive.repeat(6, (AWAKE, 12), (Look(face=False, view=View.BLINDED), 3))
    assert drive.alerts() == []


def test_glimpses_of_the_eyes_neither_prevent_nor_end_the_warning(drive):
    drive.see(AWAKE, 10).repeat(20, (EYES_HIDDEN, 1.8), (AWAKE, 0.2))
    (start,) = drive.alerts()
    assert start.kind == "driver_unseen"
    assert start.t <= 20


def test_eyes_seen_steadily_but_seldom_are_reported_once(drive):
    drive.see(AWAKE, 10).repeat(10, (EYES_HIDDEN, 4), (AWAKE, 1.5)).see(AWAKE, 10)
    start, end = drive.alerts()
    assert start.kind == "driver_unseen"
    assert (start.t, end.t) == pytest.approx((24, 71.5), abs=0.5)  # Five edges, each a frame out.


def test_one_longer_gap_does_not_let_the_next_short_view_end_that_warning(drive):
    spells = (EYES_HIDDEN, 4), (AWAKE, 1.5)
    drive.repeat(5, *spells).see(EYES_HIDDEN, 5).repeat(5, *spells)
    assert [alert.phase for alert in drive.alerts()] == ["start"]


def test_long_gaps_with_short_views_between_soon_become_one_warning(drive):
    assert len(drive.repeat(10, (EYES_HIDDEN, 9), (AWAKE, 1.5)).starts("driver_unseen")) == 2


def test_a_mirror_check_just_after_sitting_down_raises_nothing_more(drive):
    drive.see(NO_FACE, 20).see(AWAKE, 1.5).see(EYES_HIDDEN, 3).see(AWAKE, 5)
    assert drive.starts("driver_unseen") == [about(8)]


def test_a_lens_covered_now_and_then_over_an_empty_seat_is_one_warning(drive):
    covered = Look(face=False, view=View.COVERED)
    drive.see(NO_FACE, 20).repeat(5, (covered, 4), (NO_FACE, 1.5), (covered, 4), (NO_FACE, 6))
    assert [alert.kind for alert in drive.alerts()] == ["driver_unseen"]


def test_a_drink_taken_in_many_sips_raises_nothing(drive):
    drive.see(AWAKE, 10).repeat(20, (EYES_HIDDEN, 4), (AWAKE, 4.5))
    assert drive.alerts() == []


def test_an_uncovered_camera_with_nobody_there_hands_over_to_driver_unseen(drive):
    drive.see(Look(face=False, view=View.COVERED), 20).see(NO_FACE, 3)
    assert drive.ends("camera_blocked") == drive.starts("driver_unseen") == [about(21)]


def test_a_long_wait_between_frames_is_reported(drive):
    drive.awake(60).without_frames(30).see(AWAKE, 1.5)
    assert drive.alerts()[0].evidence == {"cause": "no_frames"}
    assert drive.statuses[-1].coverage == pytest.approx(0.5, abs=0.03)


def test_a_long_wait_does_not_name_the_next_spell(drive):
    drive.awake(5).without_frames(3600).see(AWAKE, 1.5).see(NO_FACE, 10)
    causes = [alert.evidence["cause"] for alert in drive.alerts(phase="start")]
    assert causes == ["no_frames", "no_face"]


def test_lids_that_fall_in_plain_view_do_not_make_the_warning_urgent(drive):
    drive.see(NO_FACE, 10).see(AWAKE, 0.5).see(SHUT, 0.7).see(AWAKE, 3)
    assert [alert.level for alert in drive.alerts()] == [None, None]


@pytest.mark.parametrize("impairment", Impairment)
def test_the_cause_is_why_the_eyes_cannot_be_read(impairment):
    drive = Drive().see(lids(None, impairment=impairment), 10)
    assert [alert.evidence for alert in drive.alerts()] == [{"cause": impairment}]
    assert (drive.statuses[-1].picture, drive.statuses[-1].watching) == (impairment, "head")


@pytest.mark.parametrize("stray", [AWAKE, SHUT])
@pytest.mark.parametrize("spell_s", [0.1, 0.5, 0.9])
def test_sunglasses_are_reported_though_half_the_frames_seem_to_show_eyes(drive, stray, spell_s):
    drive.repeat(round(7 / spell_s), (SUNGLASSES, spell_s), (stray, spell_s))
    (alert,) = drive.alerts()
    assert (alert.kind, alert.evidence) == ("driver_unseen", {"cause": "sunglasses"})
    assert alert.t < 10
    assert drive.see(AWAKE, 4).ends("driver_unseen")


def test_eyes_that_never_blink_are_not_being_read():
    drive = Drive(10).see(AWAKE, 120).awake(4).see(AWAKE, 200).awake(8)
    start, end = drive.alerts()
    assert (start.t, start.evidence) == (about(312), {"cause": "no_blinks"})
    assert end.t == about(329)


@pytest.mark.parametrize(
    ("look", "picture", "watching"),
    [
        (AWAKE, "good", "eyes"),
        (SHUT, "good", "eyes"),
        (Look(left=None), "one_eye_hidden", "eyes"),
        (Look(rotation=180), "upside_down", "eyes"),
        (Look(rotation=270), "sideways", "eyes"),
        (EYES_HIDDEN, "eyes_hidden", "head"),
        (NO_FACE, "no_face", "nothing"),
        (Look(face=False, view=View.COVERED), "covered", "nothing"),
        (Look(view=View.FROZEN), "frozen", "nothing"),
    ],
)
def test_the_status_says_what_the_camera_sees(look, picture, watching):
    status = Drive().see(AWAKE, 5).see(look, 2.1).statuses[-1]
    assert (status.picture, status.watching) == (picture, watching)


def test_a_moment_of_glare_does_not_change_that(drive):
    drive.repeat(10, (AWAKE, 1), (lids(None, impairment=Impairment.GLARE), 0.3))
    assert {(status.picture, status.watching) for status in drive.statuses} == {("good", "eyes")}


def test_the_cause_is_the_commonest_of_the_whole_spell():
    blurred = lids(None, impairment=Impairment.OUT_OF_FOCUS)
    (alert,) = Drive().see(AWAKE, 5).see(SUNGLASSES, 5).see(blurred, 5).alerts()
    assert alert.evidence == {"cause": "sunglasses"}


def test_a_face_that_neither_blinks_nor_stirs_is_reported_sooner():
    (alert,) = Drive(10).see(Look(rigid=True), 45).alerts()
    assert (alert.t, alert.evidence) == (about(38), {"cause": "no_blinks"})


def test_a_picture_with_no_margin_is_not_called_good():
    status = Drive().see(Look(flaw=Impairment.TOO_DARK), 3.1).statuses[-1]
    assert (status.state, status.picture) == ("attentive", "too_dark")


def test_two_possible_drivers_ask_for_a_seat_region_and_a_sleep_still_alarms(drive):
    drive.see(AWAKE, 5).see(Look(seat_in_doubt=True), 5).see(lids(0, seat_in_doubt=True), 2)
    fault, alarm = drive.alerts()
    assert (fault.t, fault.evidence) == (about(5), {"cause": "seat_region_needed"})
    assert (alarm.kind, alarm.t) == ("microsleep", about(11))
    assert drive.see(AWAKE, 2).ends("driver_unseen") == [about(12)]


@pytest.mark.parametrize(
    "spells",
    [
        [(lids(0.1, shut=0.9, busy=True), 12)],
        [(lids(0.3, shut=0.6), 0.1), (lids(0.4, shut=0.15), 0.2)] * 40,
    ],
    ids=["over a busy mouth", "never quite shut"],
)
def test_low_lids_that_raise_no_closure_alarm_are_reported(drive, spells):
    drive.see(AWAKE, 10).repeat(1, *spells).see(AWAKE, 5)
    start, *_, end = (alert for alert in drive.alerts() if alert.kind == "driver_unseen")
    assert (start.t, start.evidence) == (about(18), {"cause": "low_lids"})
    assert end.t == about(23)


@pytest.mark.parametrize(("openness", "shut"), [(1, 0.3), (0.5, 0.01)], ids=["narrow", "squinting"])
def test_eyes_that_are_as_wide_as_usual_or_surely_open_are_not_reported(drive, openness, shut):
    assert drive.see(AWAKE, 10).see(lids(openness, shut=shut), 20).alerts() == []


def test_a_squeezed_picture_is_reported_and_a_sleep_in_it_still_alarms(drive):
    drive.see(Look(flaw=Impairment.SQUEEZED), 10).see(lids(0, flaw=Impairment.SQUEEZED), 2)
    fault, alarm, *_ = drive.alerts()
    assert (fault.t, fault.evidence) == (pytest.approx(8, abs=0.2), {"cause": "squeezed"})
    assert (alarm.kind, alarm.t) == ("microsleep", about(11))


@pytest.mark.parametrize(
    ("shut", "flaw", "reported"),
    [(0.05, Impairment.TOO_DARK, True), (0.005, Impairment.TOO_DARK, False), (0.05, None, False)],
)
def test_one_faintly_open_eye_in_a_flawed_picture_proves_nothing(drive, shut, flaw, reported):
    drive.see(AWAKE, 10).see(Look(left=None, shut=shut, flaw=flaw), 12)
    assert drive.starts("driver_unseen") == [about(18)] * reported
