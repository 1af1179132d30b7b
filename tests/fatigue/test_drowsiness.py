import pytest

from edge.events import Alert, Blink
from edge.fatigue import Policy
from edge.fatigue.drowsiness import Signs
from edge.feedback import VehicleState
from edge.settings.fatigue import FatigueSettings
from tests.fatigue.awake_drive import awake_drive
from tests.fatigue.story import AWAKE, EYES_HIDDEN, NO_FACE, SHUT, Drive, Look, lids

HEAVY_LIDS = ((lids(0.75), 4), (SHUT, 0.7), (lids(0.4), 0.3))


def test_status_comes_each_second_and_figures_are_null_until_known(drive):
    statuses = drive.awake(61).statuses
    assert [round(status.t) for status in statuses] == list(range(1, 61))
    first, last = statuses[0], statuses[-1]
    assert (first.perclos, first.drowsiness, first.blink_rate) == (None, None, None)
    assert (last.state, last.perclos, last.coverage) == ("attentive", 0, 1)
    assert last.drowsiness < 0.3


def test_the_blink_rate_is_per_minute_of_seen_eyes():
    drive = Drive().awake(33).see(EYES_HIDDEN, 28)
    assert drive.statuses[-1].blink_rate == pytest.approx(15, abs=1)


def test_perclos_leaves_out_blinks_and_unseen_time(drive):
    drive.repeat(7, (AWAKE, 3), (SHUT, 0.2), (AWAKE, 2), (SHUT, 0.8), (AWAKE, 1), (EYES_HIDDEN, 3))
    assert drive.statuses[-1].perclos == pytest.approx(0.8 / 7, abs=0.01)
    assert drive.statuses[-1].coverage == pytest.approx(0.7, abs=0.02)


def test_perclos_counts_only_eyes_that_are_four_fifths_shut():
    assert Drive().see(AWAKE, 30).see(lids(0.23), 5).statuses[-1].perclos == 0


def test_heavy_lids_bring_one_warning_with_evidence_and_recovery_ends_it(drive):
    drive.awake(60).repeat(12, *HEAVY_LIDS).awake(300)
    start, end = drive.alerts()
    assert start.kind == "drowsy"
    assert 60 < start.t < 120 < end.t
    assert set(start.evidence) == {"drowsiness", *Signs._fields}
    assert any(s.state == "drowsy" and s.drowsiness < 0.5 for s in drive.statuses)


def test_one_slow_blink_is_not_drowsiness(drive):
    assert drive.awake(61).see(SHUT, 0.7).awake(30).alerts() == []


@pytest.mark.parametrize("narrowed", [0.35, 0.6])
def test_minutes_of_laughing_or_squinting_raise_nothing(narrowed):
    drive = Drive(noise=0.008).awake(30).repeat(20, (lids(narrowed), 8), (SHUT, 0.15), (AWAKE, 2))
    assert drive.alerts() == []


def test_rapid_blinking_alone_raises_nothing():
    assert Drive().repeat(120, (AWAKE, 0.85), (SHUT, 0.15)).alerts() == []


def test_drowsy_does_not_outlast_the_driver():
    drive = Drive(10).awake(30).repeat(12, *HEAVY_LIDS).see(NO_FACE, 60)
    assert len(drive.ends("drowsy")) == 1
    assert drive.statuses[-1].drowsiness is None


def test_a_new_driver_does_not_inherit_drowsiness():
    drive = Drive(10).awake(30).repeat(12, *HEAVY_LIDS)
    drive.driver += 1
    assert drive.awake(60).ends("drowsy") == [90]
    assert len(drive.starts("drowsy")) == 1


def test_fifteen_seconds_out_of_view_do_not_clear_it():
    drive = Drive(10).awake(30).repeat(12, *HEAVY_LIDS).see(NO_FACE, 15).awake(5)
    assert drive.ends("drowsy") == []
    assert drive.statuses[-1].state == "drowsy"


@pytest.mark.parametrize("awake_s", [10, 120])
def test_eyes_that_stay_slits_are_drowsy(awake_s):
    drive = Drive(10, noise=0.003).awake(awake_s).awake(180, lids(0.3))
    assert drive.starts("drowsy")[0] < awake_s + 40
    assert drive.ends("drowsy") == []


@pytest.mark.parametrize("fps", [10, 30])
def test_a_closure_just_under_a_second_twice_a_minute_is_drowsy(fps):
    drive = Drive(fps).awake(60)
    for _ in range(8):
        drive.awake(29.1).see(SHUT, 0.9)
    (alert,) = drive.alerts()
    assert alert.kind == "drowsy"
    assert alert.t < 60 + 6 * 30


@pytest.mark.parametrize("jerk", [0, -20], ids=["lids alone", "with the head"])
def test_two_fits_of_sneezes_raise_nothing(jerk):
    drive = Drive().awake(60)
    for _ in range(2):
        drive.repeat(3, (SHUT, 0.3), (lids(0, pitch=jerk), 0.3), (AWAKE, 1.2)).awake(30)
    assert drive.alerts() == []


def test_laughing_with_the_eyes_screwed_shut_raises_nothing():
    laugh = (lids(0.3, mouth=0.25, smile=0.9), 3), (lids(0, smile=0.9), 0.8), (Look(smile=0.6), 1)
    assert Drive(15).awake(8).repeat(20, *laugh).alerts() == []


@pytest.mark.parametrize(("yawns", "kinds"), [(2, set()), (8, {"drowsy"})])
def test_yawns_count_toward_drowsiness(yawns, kinds):
    drive = Drive(10).awake(40)
    for _ in range(yawns):
        drive.see(Look(mouth=0.6), 3).awake(24)
    assert drive.kinds == kinds


def test_a_simulated_awake_hour_raises_nothing():
    policy, vehicle = Policy(FatigueSettings()), VehicleState(speed_kmh=80.0)
    observations = awake_drive(hours=1, fps=10, open_gap=0.11, seed=2)
    events = [event for seen in observations for event in policy.observe(seen, vehicle)[1:]]
    assert [event for event in events if isinstance(event, Alert)] == []
    assert sum(isinstance(event, Blink) for event in events) > 60 * 12
