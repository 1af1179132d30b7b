import pytest

from tests.fatigue.story import ASIDE, AWAKE, NO_FACE, Drive, Look, about, lids


@pytest.mark.parametrize("look", [ASIDE, Look(yaw=-45), lids(0.5, pitch=-30)])
def test_three_seconds_away_is_a_distraction(drive, look):
    drive.see(AWAKE, 20).see(look, 4).see(AWAKE, 2)
    start, end = drive.alerts()
    assert (start.kind, start.t, start.level) == ("distracted", about(23), 1)
    assert start.evidence["cause"] == "long_glance"
    assert end.t == about(24.4)


def test_the_level_rises_as_an_end_and_a_start_if_the_head_is_not_back(drive):
    drive.see(AWAKE, 20).see(ASIDE, 15).see(AWAKE, 2)
    assert [(a.t, a.phase, a.level, a.continued) for a in drive.alerts()] == [
        (about(23), "start", 1, False),
        (about(26), "end", 1, True),
        (about(26), "start", 2, True),
        (about(35.4), "end", 2, False),
    ]


def test_repeated_glances_with_brief_returns_add_up_to_ten_seconds(drive):
    drive.see(AWAKE, 21).repeat(5, (ASIDE, 2.1), (AWAKE, 0.7))
    assert drive.starts("distracted") == [about(21 + 4 * 2.8 + 1.6)]
    assert drive.alerts()[0].evidence["cause"] == "many_glances"


def test_a_mirror_check_after_a_heeded_warning_raises_nothing_more(drive):
    drive.see(AWAKE, 20).repeat(5, (ASIDE, 2.2), (AWAKE, 0.7)).see(AWAKE, 2).see(ASIDE, 1)
    assert len(drive.starts("distracted")) == 1


def test_mirror_checks_raise_nothing_even_if_the_face_is_lost(drive):
    drive.see(AWAKE, 10).repeat(20, (ASIDE, 0.3), (NO_FACE, 0.9), (AWAKE, 4))
    assert drive.alerts() == []


def test_a_face_that_turns_out_of_view_is_away_until_it_is_unseen(drive):
    drive.see(AWAKE, 20).see(ASIDE, 0.5).see(NO_FACE, 15)
    assert drive.starts("distracted") == [about(23)]
    assert drive.starts("driver_unseen")[0] < drive.ends("distracted")[0] < 30


def test_a_face_lost_while_it_faces_the_road_is_not_away(drive):
    assert drive.see(AWAKE, 20).see(NO_FACE, 6).alerts() == []


def test_looking_down_at_the_instruments_raises_nothing(drive):
    assert drive.awake(20).repeat(20, (lids(0.35, pitch=-14), 2), (AWAKE, 3)).alerts() == []


def test_a_slightly_raised_head_raises_nothing(drive):
    assert drive.see(AWAKE, 20).see(Look(pitch=18), 30).alerts() == []


def test_away_is_measured_from_where_this_mounting_sees_the_road(drive):
    drive.mounting = (-35, 25)
    drive.see(AWAKE, 20).see(Look(yaw=35, pitch=-25), 4)
    assert drive.starts("distracted") == [about(23)]


def test_a_knocked_camera_is_learnt_again():
    drive = Drive(10).awake(300)
    drive.mounting = (40, 0)
    drive.awake(300)
    assert len(drive.starts("distracted")) == 1
    assert drive.ends("distracted")[0] < 300 + 130


@pytest.mark.parametrize("driven_s", [0, 30])
def test_a_phone_read_while_parked_is_not_learnt_as_the_road(driven_s):
    drive = Drive(10).awake(driven_s).vehicle_is(speed_kmh=0).see(Look(pitch=-35), 200)
    drive.see(AWAKE, 1).vehicle_is(speed_kmh=50).awake(60)
    assert all(alert.muted for alert in drive.alerts())
