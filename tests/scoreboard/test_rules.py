"""The scoring rules, on runs written out in seconds."""

import pytest

from edge.office.evaluate import rules
from edge.office.evaluate.run import Alert, Run, face_state
from tools.scoreboard import cab, videos
from tools.scoreboard.faces import light_angle
from tools.scoreboard.figures import Board, Failure, table, worse
from tools.scoreboard.trials import Trial


def said(*alerts):
    return Run(alerts=[Alert(*alert) for alert in alerts])


@pytest.mark.parametrize(
    ("eyes", "state"),
    [(["closed", "open"], "o"), (["unknown", "closed"], "s"), (["unknown"] * 2, "u"), ([], "-")],
)
def test_a_face_is_open_if_an_eye_is_and_else_shut_if_one_is(eyes, state):
    assert face_state(eyes) == state


def test_closures_must_alarm_from_1_3_s_unless_they_touch_a_yawn():
    shut = [(1, 2.2), (3.8, 5.1), (10, 13)]
    assert rules.must_alarm(shut, yawns=[(8, 10.5)]) == [(3.8, 5.1)]


@pytest.mark.parametrize(("t", "on_time"), [(4.3, False), (5.2, True), (6.6, True), (6.65, False)])
def test_an_alarm_is_on_time_within_1_6_s(t, on_time):
    assert rules.on_time(said(("microsleep", t, 9)), shut_at=5) == on_time


def test_a_warning_or_a_fault_is_no_alarm():
    assert not rules.on_time(said(("distracted", 6, 9), ("driver_unseen", 6, 9)), shut_at=5)


def test_sleep_must_come_during_its_own_closure():
    run = said(("microsleep", 6, 9), ("microsleep", 21, 25), ("sleep", 23, 25))
    assert not rules.reaches_sleep(run, (5, 9))
    assert rules.reaches_sleep(run, (20, 25))


def test_an_alarm_over_half_a_second_from_every_span_is_false():
    run = said(("microsleep", 4.4, 4.45), ("microsleep", 7.5, 7.55), ("microsleep", 7.6, 8))
    assert rules.false_alarms(run, [(5, 7)]) == [4.4, 7.6]


def test_an_alarm_is_false_once_however_far_it_escalates():
    run = said(("microsleep", 1, 9), ("sleep", 3, 9), ("unresponsive", 6, 9), ("drowsy", 12, 20))
    assert rules.false_alarms(run, []) == [1]


def test_a_true_alarm_that_escalates_after_the_eyes_open_is_false():
    assert rules.false_alarms(said(("microsleep", 1, 9), ("sleep", 3, 9)), [(0, 1.5)]) == [3]


def test_a_yawn_may_alarm_only_after_3_s_of_shut_eyes():
    yawn, shut = (2, 7), [(2.5, 6.5)]
    assert videos.alarms_in_yawn(said(("microsleep", 3.5, 6.5)), yawn, shut) == [3.5]
    assert videos.alarms_in_yawn(said(("microsleep", 5.5, 7), ("sleep", 5.5, 7)), yawn, shut) == []
    assert videos.alarms_in_yawn(said(("microsleep", 5.5, 7)), yawn, []) == [5.5]


def test_each_labelled_event_is_matched_once():
    found, labelled = (
        [(1, 1.1), (1.2, 1.3), (5.38, 5.5), (7.5, 7.6)],
        [(1, 1.3), (5, 5.3), (7, 7.3)],
    )
    assert rules.match(found, labelled, 0.1) == ([(1.2, 1.3), (7.5, 7.6)], [(7, 7.3)])
    board = Board()
    board.f1("F1", "a clip", found, labelled, 0.1, None)
    assert board.column() == {"F1": (4, 7)}


def test_alerts_are_the_same_in_kind_number_and_time():
    run = said(("microsleep", 5, 6))
    assert videos.same_alerts(run, said(("microsleep", 5.2, 7)))
    for other in (said(), said(("distracted", 5, 6)), said(("microsleep", 9, 10))):
        assert not videos.same_alerts(run, other)


@pytest.mark.parametrize(
    ("way", "alerts", "line", "count"),
    [
        ("asleep: shaking", [("microsleep", 4, 14)], "Cab: still sleepers alarmed on time", 1),
        ("asleep: shaking", [("microsleep", 2.8, 14)], "Cab: still sleepers alarmed on time", 0),
        ("asleep: shaking", [("driver_unseen", 8, 14)], "Cab: still sleepers alarmed on time", 0),
        (
            "asleep: upside down",
            [("driver_unseen", 8, 14)],
            "Worse cab: neither alarm nor fault",
            0,
        ),
        ("asleep: upside down", [("distracted", 8, 14)], "Worse cab: neither alarm nor fault", 1),
        ("awake: upside down", [("microsleep", 2, 3)], "Cab: people awake who alarm", 1),
        ("awake: upside down", [("camera_blocked", 5, 6)], "Cab: people awake who alarm", 0),
    ],
)
def test_only_the_worse_conditions_let_a_fault_stand_for_an_alarm(way, alerts, line, count):
    board = Board()
    cab.score_sleeper(board, Trial("a clip", f"still {way}", list), said(*alerts))
    assert board.column()[line] == (count, 1)


def test_a_lamps_angle_counts_its_height():
    assert light_angle("yaleB13_P00A-070E+45.webp") == 76


def test_worse_and_missed_follow_each_lines_direction():
    board = Board()
    for hit in (True, True, True, False):
        board.want("found", hit, Failure("a face"), target=70)
        board.avoid("false", hit, Failure("a wall"), target=70)
    assert worse(board, {"found": (1, 2), "false": (1, 2)}) == ["false"]
    assert worse(board, {"found": (4, 5), "false": (4, 5)}) == ["found"]
    found, false = table(board, {"now": board.column()}).splitlines()[2:]
    assert "75.0% (3/4)" in found
    assert ("MISSED" in found, "MISSED" in false) == (False, True)
