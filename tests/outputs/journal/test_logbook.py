from msgspec.structs import asdict

from edge.events import Summary, Yawn
from edge.feedback import VehicleState
from edge.outputs.journal.labels import Sender
from edge.outputs.journal.logbook import Logbook
from edge.outputs.journal.records import type_of
from edge.outputs.privacy import Screen
from edge.settings import Settings
from edge.vehicle.readings import Vehicle
from tests.outputs.samples import alert, status


def seconds(start, end, state="attentive", **fields):
    return [status(t, state, **fields) for t in range(start + 1, end + 1)]


def logged(events, record_type, *fields):
    records = []
    is_slow = Screen(Settings(), VehicleState).is_slow
    logbook = Logbook(records.append, Sender("cab7", "camera"), Vehicle(False), is_slow)
    for event in events:
        logbook.send(event)
    # As in the journal, a later record replaces one with the same identity.
    latest = {record.seq: asdict(record) for record in records if type_of(record) == record_type}
    return [tuple(record[name] for name in fields) for record in latest.values()]


def test_driving_is_the_time_not_known_to_be_slow_and_unwatched_is_part_of_it():
    drive = [
        *seconds(0, 20, "driver_unseen", speed_kmh=0),
        *seconds(20, 60, speed_kmh=60, picture="good"),
        *seconds(60, 75),
        *seconds(75, 100, "hardware_fault", watching="head", picture="sunglasses"),
        Summary(100.4, 1, None),
    ]
    assert logged(drive, "minute", "start", "t", "driving_s", "unwatched_s", "picture") == [
        (0, 60, 40, 0, "good"),
        (60, 100, 40, 25, "sunglasses"),
    ]
    assert logged(drive, "trip", "driving_s", "unwatched_s", "ended") == [(80, 25, "stop")]


def test_a_wait_for_frames_is_driven_but_not_watched():
    drive = seconds(0, 10) + seconds(40, 60)
    assert logged(drive, "minute", "driving_s", "unwatched_s") == [(60, 30)]


def test_the_ignition_ends_a_trip_and_a_parked_unit_goes_on_reporting():
    day = seconds(0, 90) + seconds(90, 2000, "standby") + seconds(2000, 2070)
    assert logged(day, "trip", "start", "driving_s", "ended") == [
        (0, 90, "ignition"),
        (2000, 60, None),
    ]
    assert logged(day, "minute", "trip") == [(1,), (1,), (2,)]
    assert logged(day, "unit", "t", "state") == [
        (1, "on"),
        (91, "parked"),
        (991, "parked"),
        (1891, "parked"),
        (2001, "on"),
    ]


def test_a_run_that_died_does_not_pass_for_a_parked_one():
    assert logged([Summary(0, 0, None, error="no camera")], "unit", "state") == [("failed",)]


def test_each_driver_gets_their_own_minutes_and_a_card_read_late_still_counts():
    shift = [*seconds(0, 8), *seconds(8, 90, driver_id="A"), *seconds(90, 130, driver_id="B")]
    shift.append(Summary(130, 1, None))
    assert logged(shift, "minute", "driver_id", "driving_s") == [("A", 60), ("A", 30), ("B", 40)]
    assert logged(shift, "trip", "driver_id", "ended") == [("A", "driver"), ("B", "stop")]


def test_a_trip_counts_each_alert_that_sounded_once_and_its_yawns():
    drive = [
        alert(0.5, "distracted", level=1),
        alert(2, "distracted", "end", continued=True),
        alert(2, "distracted", level=2, continued=True),
        alert(3, "drowsy", muted=True),
        alert(4, "sleep", muted=True),
        alert(5, "sleep", "end", muted=True, continued=True),
        alert(5, "sleep", continued=True),
        Yawn(6, 3),
        Summary(9, 1, None),
    ]
    assert logged(drive, "trip", "alerts", "yawns") == [({"distracted": 1, "sleep": 1}, 1)]
    assert logged(drive, "alert", "seq", "trip") == [(seq, 1) for seq in range(1, 8)]


def test_a_trip_counts_a_closure_once_at_its_gravest_stage():
    drive = [alert(1), alert(3, "sleep"), alert(4, "sleep", "end"), alert(4, phase="end")]
    drive += [alert(7), alert(8, phase="end"), Summary(9, 1, None)]
    assert logged(drive, "trip", "alerts") == [({"sleep": 1, "microsleep": 1},)]
