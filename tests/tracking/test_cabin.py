"""Who drives, on faces alone. The frame is 1000 wide; sizes are eye distances."""

import pytest
from msgspec.structs import replace

from edge.nets.head_pose import Head
from edge.settings.seat import SeatSettings
from edge.tracking.cabin import Cabin
from edge.tracking.search import overlap
from edge.tracking.track import TrackState


def face(x, size=70, y=200):
    return Head(complex(x - size / 2, y), complex(x + size / 2, y), complex(size), score=8.0)


def cabin_after(*spells, cut_at=None, region=(0.0, 0.0, 1.0, 1.0), **since):
    """Each spell is some seconds with some faces in view. `alarming` and `moving` are times."""
    cabin, ticks = Cabin(SeatSettings(region)), 0
    cabin.frame_shape = (500, 1000)
    for seconds, *faces in spells:
        for _ in range(round(seconds * 5)):
            t, ticks, others = ticks / 5, ticks + 1, faces
            for name, start in since.items():
                setattr(cabin, name, t >= start)
            if track := cabin.followed:
                others = [f for f in faces if not overlap(track.bridge, track.head.axis, f)]
                track.state = TrackState.OCCLUDED
                for own in set(faces) - set(others):
                    track.place(own, t)
                    cabin.note_driver(0.2)
            if t == cut_at:
                cabin.note_new_scene(others)
            cabin.note_faces(others, t)
    return cabin


def followed(*spells, **options):
    track = cabin_after(*spells, **options).followed
    return track and track.head


DRIVER, LARGER_PASSENGER = face(250), face(700, 90)
AT_THE_SIDE, IN_THE_MIDDLE = face(850), face(500, 90)


def test_a_larger_passenger_beside_the_driver_never_takes_over():
    assert followed((2, DRIVER), (120, DRIVER, LARGER_PASSENGER)) == DRIVER


def test_nor_does_one_while_the_driver_is_hidden_or_just_back():
    story = [(2, DRIVER), (2, DRIVER, LARGER_PASSENGER), (60, LARGER_PASSENGER)]
    assert followed(*story) is None
    assert followed(*story, (0.2, DRIVER, LARGER_PASSENGER)) == DRIVER


def test_a_slump_that_changes_the_whole_picture_is_no_cut():
    behind = face(850, 45)
    assert followed((9, DRIVER), (1, behind), cut_at=9) == behind
    assert followed((9, DRIVER, behind), (5, behind), cut_at=9) is None
    assert followed((8.8, DRIVER), (0.2, face(250, y=255)), (5, behind), cut_at=9) is None


def test_a_stranger_stands_in_after_two_seconds_and_gives_the_seat_back_at_once():
    assert followed((9, DRIVER), (1,), (1, AT_THE_SIDE)) is None
    assert followed((9, DRIVER), (1,), (2.4, AT_THE_SIDE)) == AT_THE_SIDE
    assert followed((9, DRIVER), (1,), (60, AT_THE_SIDE), (0.2, DRIVER, AT_THE_SIDE)) == DRIVER


def test_only_an_unbroken_claim_takes_the_seat():
    alone, both = [AT_THE_SIDE], [AT_THE_SIDE, IN_THE_MIDDLE]
    assert followed((60, *alone), (21, *both)) == IN_THE_MIDDLE
    assert followed((60, *alone), (15, *both), (1, *alone), (15, *both)) == AT_THE_SIDE


def test_a_passenger_who_was_only_found_first_gives_way_at_once():
    assert followed((0.4, AT_THE_SIDE), (0.6, AT_THE_SIDE, IN_THE_MIDDLE)) == IN_THE_MIDDLE


def test_a_child_in_the_middle_of_the_back_seat_gives_way_to_the_driver():
    child, driver = face(500, 35), face(400)
    assert followed((60, child), (21, child, driver)) == driver


def test_a_poster_that_was_taken_for_the_driver_leaves_the_seat_in_doubt():
    assert cabin_after((35, IN_THE_MIDDLE), (6, IN_THE_MIDDLE, DRIVER)).in_doubt


def test_a_passenger_long_gone_does_not_bar_the_driver_from_that_spot():
    story = [(2, DRIVER, AT_THE_SIDE), (40, DRIVER), (1,), (2.4, face(820))]
    assert followed((2, DRIVER), *story) == face(820)


def test_a_driver_lost_while_leaning_toward_the_camera_is_found_back_in_the_seat():
    assert followed((60, DRIVER), (1, face(250, 160)), (1,), (0.2, DRIVER)) == DRIVER


def test_a_vacant_seat_goes_to_a_smaller_face_in_the_middle_but_not_at_the_side():
    assert followed((5, face(150, 130)), (20, face(550, 40))) == face(550, 40)
    assert followed((5, face(150, 130)), (20, face(900, 60))) is None


def test_time_out_of_view_is_no_evidence_of_a_new_driver_but_another_face_is():
    first = cabin_after((5, DRIVER)).driver_number
    assert cabin_after((5, DRIVER), (600,), (1, face(300))).driver_number == first
    assert cabin_after((5, DRIVER), (5,), (5, face(600, 100))).driver_number == first + 1


def test_a_passenger_seated_by_a_false_cut_gives_the_seat_back():
    driver, passenger = face(500, 65), face(750, 60)
    story = [(10, driver), (1, passenger)]
    assert followed(*story, cut_at=10) == passenger
    assert followed(*story, (0.2, driver, passenger), cut_at=10) == driver


def test_somebody_in_the_middle_takes_a_seat_that_has_long_been_empty():
    first, second = face(250), face(500)
    assert followed((5, first), (10, first, second), (10, second)) is None
    assert followed((5, first), (10, first, second), (20, second)) == second


HELD = pytest.mark.parametrize("held", [{"alarming": 9}, {"moving": 9}], ids=str)


@HELD
@pytest.mark.parametrize("other", [face(260, 45), face(500, 45), AT_THE_SIDE, face(600, 80)])
@pytest.mark.parametrize("seen_before", [0, 1])
def test_nobody_takes_the_seat_during_an_alarm_or_on_the_move(held, other, seen_before):
    beside = [other] * (seen_before and other.bridge.real > 400)
    story = [(4, DRIVER), (6, DRIVER, *beside), (0.2,), (60, other)]
    assert followed(*story, **held) is None
    assert followed(*story, cut_at=10.2, **held) is None
    assert followed(*story, (0.2, DRIVER, *beside), **held) == DRIVER


@HELD
def test_a_passenger_who_leans_into_the_drivers_place_is_still_the_passenger(held):
    leaning = [(0.2, face(x)) for x in range(850, 240, -30)]
    assert followed((2, DRIVER), (8, DRIVER, AT_THE_SIDE), *leaning, **held) is None


@HELD
def test_a_driver_who_comes_up_somewhere_else_is_known_once_back_in_place(held):
    sitting_up = [(0.2, face(x)) for x in range(550, 240, -30)]
    assert followed((10, DRIVER), (3,), (3, face(550)), *sitting_up, **held) == DRIVER


@HELD
@pytest.mark.parametrize("size", [58, 100])
def test_a_driver_may_come_back_somewhat_nearer_or_further(held, size):
    assert followed((10, DRIVER), (20,), (0.2, face(270, size)), **held) == face(270, size)


def test_a_face_that_the_drivers_head_had_hidden_waits_until_the_empty_seat_was_reported():
    story = [(10, face(500)), (0.2,), (14, face(510, 45))]
    assert followed(*story) is None
    assert followed(*story, (2, face(510, 45))) == face(510, 45)


def test_a_first_choice_made_on_the_move_is_put_right_at_once_or_doubted_later():
    both = [AT_THE_SIDE, IN_THE_MIDDLE]
    assert followed((0.4, AT_THE_SIDE), (0.6, *both), moving=0) == IN_THE_MIDDLE
    later = cabin_after((10, AT_THE_SIDE), (60, *both), moving=0)
    assert (later.followed.head, later.in_doubt) == (AT_THE_SIDE, True)


@pytest.mark.parametrize(("size", "doubted"), [(90, True), (56, True), (45, False)])
def test_a_second_face_leaves_the_seat_in_doubt_unless_it_is_in_the_back(size, doubted):
    assert cabin_after((5, DRIVER), (6, DRIVER, face(750, size))).in_doubt == doubted


def test_doubt_needs_more_than_a_lean_outlasts_a_gap_and_ends():
    both = [DRIVER, AT_THE_SIDE]
    assert not cabin_after((5, DRIVER), (5, *both)).in_doubt
    assert cabin_after((5, DRIVER), (20, *both), (20, DRIVER)).in_doubt
    assert not cabin_after((5, DRIVER), (600, *both), (31, DRIVER)).in_doubt


@pytest.mark.parametrize("rival_later", [[], [face(850, 45)]], ids=["slumps", "leans back"])
def test_on_the_move_only_a_seat_region_ends_the_doubt(rival_later):
    story = [(5, DRIVER), (10, DRIVER, face(850, 56)), (90, DRIVER, *rival_later)]
    assert not cabin_after(*story).in_doubt
    cabin = cabin_after(*story, moving=0)
    assert cabin.in_doubt
    cabin.seat = SeatSettings((0.0, 0.0, 0.6, 1.0))
    cabin.note_faces(rival_later, 105.0)
    assert not cabin.in_doubt


def test_a_passenger_does_not_take_the_seat_of_a_driver_who_sank_out_of_view():
    passenger, sinking = face(500), [face(250, y=y) for y in (220, 240, 260, 280)]
    story = [(5, DRIVER), (10, DRIVER, passenger), *((0.2, f, passenger) for f in sinking)]
    assert followed(*story, (90, passenger)) is None
    assert followed(*story, (90, passenger), (0.2, DRIVER, passenger)) == DRIVER


def test_a_seat_region_settles_the_doubt_unless_it_holds_a_nearer_face_too():
    half = {"region": (0.0, 0.0, 0.6, 1.0), "moving": 0}
    assert not cabin_after((20, DRIVER, LARGER_PASSENGER), **half).in_doubt
    assert not cabin_after((5, DRIVER), (20, DRIVER, face(500, 60)), **half).in_doubt
    assert cabin_after((5, face(500, 60)), (20, DRIVER, face(500, 60)), **half).in_doubt


def test_a_lookalike_on_the_drivers_collar_is_nobody():
    cabin = cabin_after((5, DRIVER), (20, DRIVER, face(380)))
    assert (cabin.followed.head, cabin.in_doubt) == (DRIVER, False)


def test_a_track_that_has_strayed_from_the_drivers_face_is_put_back_on_it():
    cabin = cabin_after((10, DRIVER), moving=0)
    cabin.followed.place(replace(face(350), score=0.0), 10.0)
    cabin.note_faces([DRIVER], 10.0)
    assert (cabin.followed.head, cabin.passengers) == (DRIVER, [])
