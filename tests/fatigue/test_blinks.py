import pytest

from tests.fatigue.story import AWAKE, EYES_HIDDEN, SHUT, Drive, Look, about, lids


def test_a_blink_is_reported_with_its_start_and_duration(drive):
    (blink,) = drive.see(AWAKE, 5).see(SHUT, 0.3).see(AWAKE, 1).blinks
    assert blink.t == pytest.approx(5, abs=0.1)
    assert blink.duration == pytest.approx(0.3, abs=0.11)


@pytest.mark.parametrize("fps", [20, 30])
@pytest.mark.parametrize("lowest", [0.4, 0.55])
def test_one_half_shut_frame_is_one_blink(fps, lowest):
    drive = Drive(fps, noise=0.004).see(AWAKE, 2).repeat(20, (lids(lowest), 1 / fps), (AWAKE, 2))
    assert len(drive.blinks) == 20


def test_a_blink_whose_frames_are_all_undecided_counts(drive):
    assert len(drive.see(AWAKE, 5).see(lids(0.35, shut=0.45), 0.15).see(AWAKE, 1).blinks) == 1


def test_a_slow_reopening_is_not_a_second_blink(drive):
    drive.see(AWAKE, 5).see(SHUT, 0.2)
    for openness in (0.4, 0.65, 0.62, 0.75, 0.9, 1):
        drive.see(lids(openness), 0.1)
    assert len(drive.blinks) == 1


def test_a_double_blink_is_two(drive):
    assert len(drive.see(AWAKE, 5).repeat(2, (SHUT, 0.2), (lids(0.8), 0.2)).blinks) == 2


@pytest.mark.parametrize(
    ("look", "seconds"),
    [(SHUT, 1.2), (lids(0.45), 0.9), (lids(0.45), 5), (Look(left=0), 0.3), (EYES_HIDDEN, 0.2)],
    ids=["microsleep", "glance down", "squint", "wink", "glare"],
)
def test_what_is_not_a_blink(drive, look, seconds):
    assert drive.see(AWAKE, 5).see(look, seconds).see(AWAKE, 2).finish().blinks == []


def test_a_blink_during_a_squint_counts(drive):
    drive.see(AWAKE, 10).see(lids(0.5), 2).see(SHUT, 0.2).see(lids(0.5), 2)
    assert [blink.t for blink in drive.blinks] == [about(12)]


def test_noise_on_narrow_eyes_is_not_blinking():
    assert len(Drive(30, gap=0.06, noise=0.008).see(AWAKE, 300).blinks) <= 1


def test_a_slow_blink_is_reported_though_it_raises_nothing(drive):
    (blink,) = drive.see(AWAKE, 5).see(SHUT, 0.7).see(AWAKE, 1).blinks
    assert blink.duration == about(0.7)
    assert drive.alerts() == []


def test_a_closure_cut_by_either_end_of_the_source_is_not_known_to_be_a_blink():
    drive = Drive().see(SHUT, 0.15).see(AWAKE, 3).see(SHUT, 0.15).finish()
    assert drive.blinks == []
