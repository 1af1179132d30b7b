import pytest

from tests.fatigue.story import ASIDE, AWAKE, NO_FACE, Drive, Look, about, lids


@pytest.mark.parametrize("look", [ASIDE, Look(yaw=-45), lids(0.5, pitch=-30)])
def test_three_seconds_away_is_a_distraction(drive, look):
    drive.see(AWAKE, 20).see(look, 4).see(AWAKE, 2)
    start, end = drive.alerts()
    assert (start.kind, start.t, start.level) == ("distracted", about(23), 1)
    assert start.evidence["cause"] == "long_glance"
    assert end.t == about(24.3)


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


def test_a_look_toward_a_camera_at_the_side_is_away_early_in_a_trip(drive):
    drive.mounting = (30, 0)
    assert drive.see(AWAKE, 6).see(Look(yaw=-40), 4).kinds == {"distracted"}


def test_a_knocked_camera_is_learnt_again():
    drive = Drive(10).awake(300)
    drive.mounting = (40, 0)
    drive.awake(300)
    assert len(drive.starts("distracted")) == 1
    assert drive.ends("distracted")[0] < 300 + 130


@pytest.mark.parametrize("driven_s", [0, 30])
def test_a_phone_read_while_parked_is_not_learnt_as_the_road(driven_s):
    drive = Drive(10).awake(driven_s).vehicle_is(speed_kmh=0).awake(200, Look(pitch=-35))
    drive.see(AWAKE, 1).vehicle_is(speed_kmh=50).awake(60)
    assert all(alert.muted for alert in drive.alerts())


@pytest.mark.parametrize("mounting", [(0, 0), (25, 20)])
def test_nor_is_one_read_before_leaving_with_no_speed_source(mounting):
    drive = Drive(10)
    drive.mounting = mounting
    assert drive.awake(120, lids(0.6, pitch=-35)).awake(60).alerts() == []
    assert "distracted" in drive.see(lids(0.6, pitch=-35), 4).kinds


def test_a_head_thrown_back_in_a_first_yawn_is_not_learnt_as_the_road(drive):
    drive.see(AWAKE, 1).see(Look(mouth=0.6, pitch=35), 2.7).see(AWAKE, 8)
    assert drive.alerts() == []


def test_a_phone_read_on_the_move_is_never_learnt():
    drive = Drive(10).awake(20).awake(300, lids(0.6, pitch=-35)).awake(60)
    assert (drive.starts("distracted"), drive.ends("distracted")) == ([about(23)], [about(320.3)])


@pytest.mark.parametrize(("road_s", "aside_s"), [(0, 10), (0, 100), (4, 20), (4, 100), (20, 200)])
def test_the_road_does_not_alarm_after_a_long_look_aside_early_in_a_trip(road_s, aside_s):
    drive = Drive(10).awake(road_s).awake(aside_s, ASIDE).awake(60)
    assert all(alert.t < road_s + aside_s + 0.5 for alert in drive.alerts())
    assert bool(drive.alerts()) == bool(road_s)


@pytest.mark.parametrize(("speed", "kinds"), [(None, set()), (25, set()), (90, {"distracted"})])
def test_left_and_right_at_a_junction_raise_nothing(drive, speed, kinds):
    drive.vehicle_is(speed_kmh=speed).see(AWAKE, 20)
    drive.repeat(4, (ASIDE, 1.6), (AWAKE, 0.1), (Look(yaw=-50), 1.6), (AWAKE, 0.1))
    assert drive.kinds == kinds


def test_a_head_that_swings_left_and_right_while_it_hangs_is_not_watching_traffic(drive):
    drive.see(AWAKE, 10).see(Look(yaw=40, pitch=-40), 1.8).see(Look(yaw=-45, pitch=-40), 1.8)
    assert drive.starts("distracted") == [about(13)]


def test_the_evidence_is_the_peak_of_the_glance(drive):
    drive.see(AWAKE, 20).see(ASIDE, 1).see(Look(yaw=60), 1).see(Look(yaw=27), 1.5)
    evidence = drive.alerts()[0].evidence
    assert (evidence["yaw"], evidence["looking"]) == (60, "aside")


def test_a_driver_who_bends_out_of_view_is_distracted_while_the_vehicle_moves(drive):
    drive.vehicle_is(speed_kmh=80).see(AWAKE, 1).see(Look(height=2.4), 0.2).see(NO_FACE, 30)
    assert drive.starts("distracted") == [about(4.2)]
    assert drive.alerts()[0].evidence["looking"] == "out_of_view"
    assert drive.ends("distracted") == []


def test_a_look_down_with_the_eyes_alone_is_a_distraction(drive):
    drive.see(AWAKE, 20).see(lids(0.4, looking_down=0.9), 4)
    assert [(a.kind, a.evidence["looking"]) for a in drive.alerts()] == [("distracted", "down")]


AHEAD = Look(gaze=(4, -6))


@pytest.mark.parametrize(("gaze", "looking"), [((34, -6), "aside"), ((4, -31), "down")])
def test_a_look_made_with_the_eyes_alone_is_measured_from_this_drivers_own(drive, gaze, looking):
    drive.awake(20, AHEAD).awake(4, Look(gaze=gaze)).awake(2, AHEAD)
    start, end = drive.alerts()
    assert (start.kind, start.t, end.t) == ("distracted", about(23), about(24.3))
    assert (start.evidence["looking"], start.evidence["turned"]) == (looking, "eyes")
    assert drive.frames[-1].gaze == (0, 0)


@pytest.mark.parametrize(("eyes_pitch", "kinds"), [(-16, set()), (-6, {"distracted"})])
def test_a_head_that_leans_back_is_away_only_if_the_eyes_go_up_with_it(drive, eyes_pitch, kinds):
    assert drive.see(AHEAD, 20).see(Look(pitch=35, gaze=(4, eyes_pitch)), 8).kinds == kinds


@pytest.mark.parametrize(("seconds", "kinds"), [(2.75, set()), (3.2, {"distracted"})])
def test_the_time_it_takes_to_believe_in_open_eyes_is_not_time_away(drive, seconds, kinds):
    reading, barely_open = lids(0.1, shut=0.9, busy=True), lids(0.6, shut=0.35)
    assert drive.see(AWAKE, 10).see(reading, seconds).see(barely_open, 2).kinds == kinds


def test_the_evidence_says_when_the_head_turned_too(drive):
    drive.see(AHEAD, 20).see(Look(yaw=40, gaze=(15, -6)), 4)
    assert drive.alerts()[0].evidence["turned"] == "head"


def test_short_looks_with_the_eyes_alone_add_up(drive):
    drive.see(AHEAD, 20).repeat(6, (Look(gaze=(4, -31)), 2), (AHEAD, 1))
    assert [alert.evidence["cause"] for alert in drive.alerts(phase="start")] == ["many_glances"]


def test_the_mirrors_and_the_speedometer_raise_nothing(drive):
    checks = (Look(gaze=(35, -6)), 1), (AHEAD, 4), (Look(gaze=(4, -26)), 1), (AHEAD, 4)
    assert drive.vehicle_is(speed_kmh=80).see(AHEAD, 10).repeat(10, *checks).alerts() == []


def test_eyes_that_stay_on_the_road_while_the_head_turns_a_little_raise_nothing(drive):
    assert drive.see(AHEAD, 20).see(Look(yaw=24, gaze=(-20, -6)), 10).alerts() == []
