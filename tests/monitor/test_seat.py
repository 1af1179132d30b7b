"""The rules for who drives, on faces alone. The frame is 1000 wide; sizes are eye distances."""

from edge.face.checker import face_between
from edge.face.seat import Seat
from edge.settings.seat import SeatSettings


def face(x, size=70):
    return face_between(complex(x - size / 2, 200), complex(x + size / 2, 200))


def followed(*spells):
    """Who is followed after these spells, each of some seconds with some faces in view."""
    seat, driver, ticks = Seat(SeatSettings(), (500, 1000)), None, 0
    for seconds, *faces in spells:
        for _ in range(round(seconds * 5)):
            t, ticks = ticks / 5, ticks + 1
            if driver is not None:
                driver = next(filter(driver.overlaps, faces), None)
            driver = driver or seat.choose(faces, t)
            if driver is not None:
                seat.occupy(driver, t, staring=False)
                driver = seat.challenge(driver, faces, t) or driver
    return driver


DRIVER, LARGER_PASSENGER = face(250), face(700, 90)
AT_THE_SIDE, IN_THE_MIDDLE = face(850), face(500, 90)


def test_a_larger_passenger_beside_the_driver_never_takes_over():
    assert followed((2, DRIVER), (120, DRIVER, LARGER_PASSENGER)) == DRIVER


def test_nor_does_one_while_the_driver_is_hidden_or_just_back():
    story = [(2, DRIVER), (2, DRIVER, LARGER_PASSENGER), (60, LARGER_PASSENGER)]
    assert followed(*story) is None
    assert followed(*story, (2, DRIVER, LARGER_PASSENGER)) == DRIVER


def test_a_stand_in_gives_the_seat_back():
    assert followed((2, DRIVER), (1,), (1, AT_THE_SIDE)) == AT_THE_SIDE
    assert followed((2, DRIVER), (1,), (60, AT_THE_SIDE), (1, DRIVER, AT_THE_SIDE)) == DRIVER


def test_only_an_unbroken_claim_takes_the_seat():
    alone, both = [AT_THE_SIDE], [AT_THE_SIDE, IN_THE_MIDDLE]
    assert followed((2, *alone), (21, *both)) == IN_THE_MIDDLE
    assert followed((2, *alone), (3, *both), (18, *alone), (3, *both)) == AT_THE_SIDE


def test_a_child_in_the_middle_of_the_back_seat_gives_way_to_the_driver():
    child, driver = face(500, 35), face(400)
    assert followed((5, child), (21, child, driver)) == driver


def test_a_passenger_long_gone_does_not_bar_the_driver_from_that_spot():
    story = [(2, DRIVER, AT_THE_SIDE), (40, DRIVER), (1,), (0.2, face(820))]
    assert followed(*story) == face(820)


def test_a_driver_lost_while_leaning_toward_the_camera_is_found_back_in_the_seat():
    assert followed((60, DRIVER), (1, face(250, 160)), (1,), (0.2, DRIVER)) == DRIVER


def test_a_vacant_seat_goes_to_a_smaller_face_in_the_middle_but_not_at_the_side():
    assert followed((5, face(150, 130)), (20, face(550, 60))) == face(550, 60)
    assert followed((5, face(150, 130)), (20, face(900, 60))) is None
