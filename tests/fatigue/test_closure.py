import random
from dataclasses import replace

import pytest

from tests.fatigue.story import (
    AWAKE,
    CLOSURES,
    EYES_HIDDEN,
    NO_FACE,
    SHUT,
    SUNGLASSES,
    Drive,
    Look,
    about,
    lids,
)

SIXTY_DAYS = 60 * 86400.0


def test_a_sleeper_is_warned_at_one_three_and_six_seconds(drive):
    drive.see(AWAKE, 10).see(SHUT, 7).see(AWAKE, 2)
    assert drive.starts("microsleep") == [about(11)]
    assert drive.starts("sleep") == [about(13)]
    assert drive.starts("unresponsive") == [about(16)]
    ends = drive.alerts(phase="end")
    assert [(end.t, end.duration) for end in ends] == [
        (about(17.2), pytest.approx(7, abs=0.11))
    ] * 3
    assert drive.alerts("sleep", "start")[0].evidence == {
        "cause": "eyes_shut",
        "closed_s": about(3),
        "unseen_s": 0,
    }
    assert drive.blinks == []


def test_a_closure_under_a_second_is_no_alarm(drive):
    assert drive.see(AWAKE, 5).see(SHUT, 0.85).see(AWAKE, 2).alerts() == []


def test_two_closures_with_a_look_between_do_not_add_up(drive):
    assert drive.see(AWAKE, 5).repeat(2, (SHUT, 0.7), (AWAKE, 0.3)).alerts() == []


def test_a_driver_asleep_from_the_first_frame_is_caught(drive):
    assert drive.see(SHUT, 4).starts("sleep") == [about(3)]


def test_lids_under_a_quarter_are_closed_even_if_the_reader_says_open(drive):
    drive.see(AWAKE, 5).see(lids(0.18), 40)
    assert drive.starts("microsleep") == [about(6)]
    assert drive.ends("microsleep") == []
    assert drive.frames[-1].eyes[0].state == "closed"


def test_one_visible_eye_is_enough(drive):
    drive.see(Look(left=None), 15).see(Look(None, 0), 1.5)
    assert drive.kinds == {"microsleep"}
    assert drive.starts("microsleep") == [about(16)]


def test_one_open_eye_is_awake(drive):
    assert drive.see(AWAKE, 5).see(Look(left=0), 10).alerts() == []


def test_a_flash_of_glare_does_not_reset_a_closure(drive):
    drive.see(AWAKE, 5).see(SHUT, 0.5).see(EYES_HIDDEN, 0.1).see(SHUT, 1)
    assert drive.starts("microsleep") == [about(6)]


def test_glare_every_second_does_not_hide_a_sleep(drive):
    drive.see(AWAKE, 5).repeat(10, (SHUT, 0.7), (EYES_HIDDEN, 0.3))
    (raised,) = drive.starts("sleep")
    assert 8 < raised < 9.8
    assert drive.alerts(phase="end") == []


def test_closures_between_glare_do_not_add_up_across_an_open_eye(drive):
    drive.see(AWAKE, 5).repeat(10, *[(SHUT, 0.45), (EYES_HIDDEN, 0.5)] * 2, (AWAKE, 0.4))
    assert not drive.kinds & CLOSURES


def test_noise_across_the_closed_limit_does_not_break_up_a_sleep(drive):
    drive.see(AWAKE, 5).repeat(12, (lids(0.2), 0.5), (lids(0.28), 0.1))
    assert drive.starts("microsleep") == [about(6)]
    assert drive.starts("unresponsive") == [about(11)]
    assert drive.alerts(phase="end") == []


def test_blinks_with_the_lids_barely_open_between_them_are_no_closure(drive):
    assert drive.see(AWAKE, 5).repeat(8, (lids(0.3), 0.6), (SHUT, 0.2)).alerts() == []


def test_a_misread_frame_each_second_neither_delays_nor_clears_the_alarm():
    drive = Drive(30).see(AWAKE, 5).repeat(5, (SHUT, 0.8 - 1 / 30), (AWAKE, 1 / 30))
    assert drive.starts("sleep") == [about(8)]
    assert drive.alerts(phase="end") == []


def test_rubbing_the_eyes_is_not_sleep(drive):
    assert drive.see(AWAKE, 5).see(SHUT, 0.6).see(EYES_HIDDEN, 5).see(AWAKE, 2).alerts() == []


@pytest.mark.parametrize("sinking", [{"pitch": -18}, {"height": 2.2}])
def test_a_head_that_sinks_out_of_view_keeps_the_alarm_escalating(drive, sinking):
    drive.see(AWAKE, 10).see(SHUT, 0.3).see(lids(0, **sinking), 0.3).see(NO_FACE, 7)
    assert drive.starts("microsleep") == [about(11)]
    assert drive.starts("sleep") == [about(13)]
    assert drive.starts("unresponsive") == [about(16)]
    assert drive.alerts("sleep")[0].evidence["head"] == "dropped"


def test_the_drop_may_be_measured_just_after_the_lids_are_lost(drive):
    drive.see(AWAKE, 10).see(SHUT, 0.5).see(EYES_HIDDEN, 0.3).see(lids(None, pitch=-30), 45)
    assert drive.starts("sleep") == [about(13)]
    assert drive.ends("sleep") == []
    assert "distracted" not in drive.kinds


def test_a_blink_on_the_way_to_looking_down_is_no_nod(drive):
    drive.see(AWAKE, 10).see(SHUT, 0.2).see(lids(None, pitch=-18), 2).see(AWAKE, 1)
    assert drive.alerts() == []


def test_a_held_alarm_escalates_again_when_the_shut_eyes_reappear(drive):
    drive.see(AWAKE, 10).see(SHUT, 2).see(NO_FACE, 5).see(SHUT, 2)
    assert drive.starts("microsleep") == [about(11)]
    assert drive.starts("sleep") == [about(18)]


def test_a_blink_either_side_of_a_stall_is_no_closure(drive):
    drive.see(AWAKE, 5).see(SHUT, 0.2).without_frames(3).see(SHUT, 0.2).see(AWAKE, 1)
    assert drive.alerts() == []


def test_timings_hold_after_sixty_days_and_a_jump_of_hours():
    drive = Drive(start=SIXTY_DAYS).awake(60).without_frames(5 * 3600).see(AWAKE, 5)
    assert not drive.kinds & CLOSURES
    assert len(drive.statuses) < 70
    shut_at = drive.now
    assert drive.see(SHUT, 2).starts("microsleep") == [about(shut_at + 1)]


def test_the_end_of_the_source_ends_the_alarms():
    drive = Drive().see(AWAKE, 2).see(SHUT, 4).finish()
    assert drive.ends("sleep") == drive.ends("microsleep") == [about(6)]
    assert drive.policy.finish() == []


@pytest.mark.parametrize(("frames", "kinds"), [(25, set()), (26, {"microsleep"})])
def test_the_first_and_last_shut_frames_must_be_a_whole_second_apart(frames, kinds):
    assert Drive(25).see(AWAKE, 4).see(SHUT, frames / 25).see(AWAKE, 1).kinds == kinds


def test_eyes_that_are_shut_and_hidden_by_turns_alarm(drive):
    drive.see(AWAKE, 5).repeat(4, (SHUT, 0.9), (EYES_HIDDEN, 1.05))
    assert drive.starts("microsleep") == [about(7.15)]
    assert drive.ends("microsleep") == []


@pytest.mark.parametrize("blinking", [False, True])
def test_lids_that_sink_slowly_alarm(blinking):
    drive = Drive(10).see(AWAKE, 5)
    for second in range(60):
        drive.see(lids(1 - 0.8 * second / 60), 0.9)
        drive.see(SHUT if blinking and second % 4 == 0 else lids(1 - 0.8 * second / 60), 0.1)
    assert 60 < drive.see(lids(0.2), 10).starts("sleep")[0] < 69
    assert "unresponsive" in drive.kinds


def test_shut_lids_over_a_busy_mouth_are_a_distraction_until_the_face_goes_still(drive):
    drive.see(AWAKE, 10).see(lids(0.1, shut=0.9, busy=True), 7.5)
    assert drive.kinds == {"distracted"}
    drive.see(lids(0.1, shut=0.9, busy=True), 0.5)
    assert drive.starts("distracted") == [about(13)]
    assert drive.alerts()[0].evidence["cause"] == "low_lids"
    (asleep,) = drive.see(SHUT, 3).starts("sleep")
    assert 18 < asleep < 20


def test_eyes_that_were_last_seen_low_make_driver_unseen_urgent(drive):
    drive.see(AWAKE, 10).see(SHUT, 0.7).see(EYES_HIDDEN, 10).see(AWAKE, 10)
    drive.see(SHUT, 0.2).see(EYES_HIDDEN, 10)
    starts = [alert for alert in drive.alerts(phase="start") if not alert.continued]
    assert [(alert.kind, alert.level) for alert in starts] == [
        ("driver_unseen", 2),
        ("driver_unseen", None),
    ]


def test_lids_that_are_neither_shut_nor_open_do_not_end_a_sleep():
    drive = Drive(30, network=True).awake(22).see(SHUT, 7).see(lids(0.35, shut=0.45), 30)
    assert "unresponsive" in drive.kinds
    assert drive.alerts(phase="end") == []
    assert drive.see(AWAKE, 1).ends("unresponsive") == [about(59.2)]


@pytest.mark.parametrize("shut_s", [0.4, 0.7])
def test_a_dip_of_the_head_long_after_a_slow_blink_is_no_nod(drive, shut_s):
    drive.awake(22).see(SHUT, shut_s).see(EYES_HIDDEN, 4.5).see(lids(None, pitch=-13), 0.4)
    assert not drive.see(AWAKE, 2).kinds & CLOSURES


def test_lids_that_hover_in_doubt_do_not_make_the_fault_flap():
    drive = Drive(30, network=True).awake(22)
    drive.repeat(20, (lids(0.3, shut=0.6), 0.4), (lids(0.35, shut=0.35), 0.6))
    assert 1 <= len(drive.alerts("driver_unseen")) <= 3
    assert drive.alerts("driver_unseen")[-1].level == 2


def test_noise_in_a_trace_does_not_hide_lids_that_sink_slowly():
    drive, noise = Drive(30).see(AWAKE, 5), random.Random(1)
    for frame in range(75 * 30):
        openness = max(1 - 0.8 * frame / 1800, 0.2)
        drive.see(Look(*(abs(noise.gauss(openness, 0.06)) for _ in "lr")), 1 / 30)
    assert 60 < drive.starts("sleep")[0] < 70


def test_a_longer_covering_does_not_count_as_shut(drive):
    drive.see(AWAKE, 5).see(SHUT, 0.6).see(EYES_HIDDEN, 0.5).see(SHUT, 3.5)
    assert drive.starts("sleep") == [about(8.5)]


@pytest.mark.parametrize("fps", [7, 10, 15, 30, 60])
@pytest.mark.parametrize("network", [False, True])
def test_at_any_frame_rate(fps, network):
    def drive():
        return Drive(fps, network=network).see(AWAKE, 0.3)

    assert drive().see(SHUT, 1.3).see(AWAKE, 1).starts("microsleep") == [about(1.4)]
    assert drive().see(SHUT, 3.3).see(AWAKE, 1).starts("sleep") == [about(3.4)]
    assert drive().see(SHUT, 0.85).see(AWAKE, 1).alerts() == []
    for misread in (AWAKE, EYES_HIDDEN):
        asleep = drive().see(AWAKE, 14.7).frames_of(5, *[SHUT] * 4, misread)
        assert asleep.starts("sleep") == [about(18.1)]
        assert asleep.alerts(phase="end") == []
        assert asleep.statuses[-1].perclos > 0.1


def test_unsure_readings_take_longer_to_alarm_and_a_sure_look_ends_it(drive):
    drive.see(AWAKE, 5).see(lids(0.35, shut=0.67), 2.5).see(lids(0.35, shut=0.4), 0.5)
    assert drive.starts("microsleep") == [about(7.1)]
    assert drive.ends("microsleep") == []
    assert len(drive.see(AWAKE, 0.4).ends("microsleep")) == 1


def test_heavy_lids_that_the_network_doubts_are_open_for_this_driver(drive):
    drive.gap = 0.05
    assert drive.see(AWAKE, 2).see(Look(shut=0.7), 20).alerts() == []


def test_a_bright_pupil_outweighs_the_network(drive):
    assert drive.see(AWAKE, 5).see(lids(0.2, shut=0.99, bright=True), 10).alerts() == []


def test_one_lid_shut_and_the_other_nearly_so_is_asleep(drive):
    assert "sleep" in drive.see(AWAKE, 10).see(Look(0, 0.3), 4).kinds


def test_an_eye_that_never_blinks_is_left_out(drive):
    drive.repeat(2, (AWAKE, 2), (Look(left=0), 0.2)).see(AWAKE, 1.6).see(Look(left=0), 4)
    assert drive.starts("sleep") == [about(9)]


def test_an_eye_that_comes_and_goes_behind_a_hand_does_not_oust_the_good_one(drive):
    drive.see(AWAKE, 5).repeat(4, (AWAKE, 0.7), (Look(left=None), 0.3), (Look(left=0), 0.3))
    assert drive.see(Look(left=0), 3).alerts() == []


def test_it_counts_again_once_it_blinks_and_a_few_winks_do_not_undo_that(drive):
    winks = (AWAKE, 2), (Look(left=0), 0.2)
    assert drive.repeat(3, *winks).awake(8).repeat(3, *winks).see(Look(left=0), 5).alerts() == []


def test_a_look_down_is_a_distraction_though_the_lids_seem_shut(drive):
    drive.see(AWAKE, 10).see(lids(0.3, shut=0.75, looking_down=0.5, pitch=-25), 5).see(AWAKE, 1)
    assert drive.kinds == {"distracted"}


@pytest.mark.parametrize("sign", [{"looking_down": 0.15}, {"yaw": 50}])
def test_a_glance_that_leaves_the_lids_unsure_is_no_microsleep_nor_silent_for_long(drive, sign):
    glance = lids(0.2, shut=0.8, **sign)
    assert drive.see(AWAKE, 10).see(glance, 2).see(AWAKE, 8).alerts() == []
    assert drive.see(glance, 3.7).kinds
    assert "sleep" in drive.see(glance, 2.5).kinds


@pytest.mark.parametrize("sign", [{"pitch": -15}, {"yaw": 35}, {"looking_down": 0.3}])
def test_eyes_that_surely_shut_are_on_time_whatever_the_head_does(drive, sign):
    drive.see(AWAKE, 10).see(Look(**sign), 1).see(lids(0, shut=0.99, **sign), 1.5)
    assert drive.starts("microsleep") == [about(12)]


@pytest.mark.parametrize("fps", [10, 15, 60])
def test_nods_alarm_though_the_lids_were_barely_seen(fps):
    drive = Drive(fps, network=True)
    drive.repeat(3, (AWAKE, 17.2), (SHUT, 0.3), (lids(None, pitch=-25), 2.5)).see(AWAKE, 1)
    assert [alert.evidence["cause"] for alert in drive.alerts("microsleep", "start")] == ["nod"] * 3


@pytest.mark.parametrize("pose", [{"pitch": -25}, {"roll": 30}])
def test_behind_sunglasses_a_head_that_hangs_alarms_until_it_rises(drive, pose):
    drive.see(SUNGLASSES, 20).see(replace(SUNGLASSES, **pose), 10).see(SUNGLASSES, 3)
    assert drive.starts("distracted") == [about(23)]
    assert drive.starts("sleep") == [about(24)]
    assert drive.starts("unresponsive") == [about(26)]
    assert drive.ends("sleep") == [about(31)]
    evidence = drive.alerts("sleep", "start")[0].evidence
    assert (evidence["cause"], evidence["closed_s"]) == ("head_slumped", 0)


def test_a_pose_that_leaps_about_under_hands_is_no_slump(drive):
    poses = [(lids(None, roll=roll, pitch=-25), 0.4) for roll in (35, -30, 0)]
    assert not drive.see(AWAKE, 10).repeat(6, *poses).see(AWAKE, 1).kinds & CLOSURES


def test_open_eyes_that_follow_the_head_down_out_of_sight_are_only_distracted(drive):
    drive.see(AWAKE, 10).see(lids(None, pitch=-35), 7)
    assert drive.kinds == {"distracted"}


def test_an_alarm_holds_out_of_sight_until_the_vehicle_stops(drive):
    drive.vehicle_is(speed_kmh=90).see(AWAKE, 10).see(SHUT, 2).see(NO_FACE, 5)
    drive.driver += 1
    drive.see(NO_FACE, 95).vehicle_is(speed_kmh=0).see(NO_FACE, 1)
    (end,) = drive.alerts("microsleep", "end")
    assert end.t == about(112)
    assert (end.evidence["closed_s"], end.evidence["unseen_s"]) == (about(2), about(100))
    assert drive.kinds == {"microsleep", "driver_unseen"}


def test_a_driver_who_then_puts_on_sunglasses_ends_it_by_looking_about(drive):
    drive.see(AWAKE, 10).see(SHUT, 2).see(SUNGLASSES, 5).see(replace(SUNGLASSES, yaw=35), 1)
    assert drive.see(SUNGLASSES, 3).ends("microsleep") == [about(19)]
