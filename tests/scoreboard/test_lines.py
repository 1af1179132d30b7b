"""The scoreboard's own lines, on runs written out in seconds."""

import pytest

from edge.office.evaluate import rules
from edge.office.evaluate.labels import Label, Labels
from edge.office.evaluate.run import Alert, Run
from tools.scoreboard import cab, looks, parts, sheets, videos
from tools.scoreboard.faces import light_angle
from tools.scoreboard.figures import Board, Failure, table
from tools.scoreboard.trials import Trial, catalogue


def said(*alerts):
    return Run(alerts=[Alert(*alert) for alert in alerts])


def test_a_yawn_may_alarm_only_after_3_s_of_shut_eyes():
    yawn, shut = (2, 7), [(2.5, 6.5)]
    assert videos.alarms_in_yawn(said(("microsleep", 3.5, 6.5)), yawn, shut) == [3.5]
    assert videos.alarms_in_yawn(said(("microsleep", 5.5, 7), ("sleep", 5.5, 7)), yawn, shut) == []
    assert videos.alarms_in_yawn(said(("microsleep", 5.5, 7)), yawn, []) == [5.5]


@pytest.mark.parametrize(("cause", "miscalled"), [("yawn", 0), ("eyes_shut", 1)])
def test_an_alarm_in_a_yawn_must_say_so(monkeypatch, cause, miscalled):
    monkeypatch.setattr(videos, "labels", lambda _: Labels([Label("yawn", 2, 7)]))
    monkeypatch.setattr(videos, "catalogue", lambda _: {"drives/a": {"tags": ""}})
    board = Board()
    videos.score_video(board, Trial("drives/a", "dim", list), said(("microsleep", 4, 5, cause)))
    assert board.column()["Yawns with an alarm without the cause yawn"] == (miscalled, 1)
    assert board.column()["Yawns that sound an alarm within 3 s"] == (1, 1)


def test_each_labelled_event_is_matched_once(monkeypatch):
    found, labelled = (
        [(1, 1.1), (1.2, 1.3), (5.38, 5.5), (7.5, 7.6)],
        [(1, 1.3), (5, 5.3), (7, 7.3)],
    )
    assert rules.match(found, labelled, 0.1) == ([(1.2, 1.3), (7.5, 7.6)], [(7, 7.3)])
    board = Board()
    monkeypatch.setattr(videos, "labels", lambda _: Labels(Label("blink", *s) for s in labelled))
    videos.score_f1(board, "F1", Trial("a clip", "as it is", list), found, "blink")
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


def test_good_conditions_do_not_make_up_for_a_bad_one():
    board = Board()
    for way, run in [("shaking", said(("microsleep", 4, 5)))] * 99 + [("moving shadows", said())]:
        cab.score_sleeper(board, Trial("a clip", f"still asleep: {way}", list), run)
    assert board.missed() == ["Cab: still sleepers alarmed on time (moving shadows)"]


def test_a_lamps_angle_counts_its_height():
    assert light_angle("yaleB13_P00A-070E+45.webp") == 76


def test_worse_and_missed_follow_each_lines_direction():
    board = Board()
    for hit in (True, True, True, False):
        board.want("found", hit, Failure("a face"), target=70)
        board.avoid("false", hit, Failure("a wall"), target=70)
    assert board.worse({"found": (1, 2), "false": (1, 2)}) == ["false"]
    assert board.worse({"found": (4, 5), "false": (4, 5)}) == ["found"]
    found, false = table(board, {"now": board.column()}).splitlines()[2:]
    assert "75.0% (3/4)" in found
    assert ("MISSED" in found, "MISSED" in false) == (False, True)


@pytest.mark.parametrize(
    ("alerts", "warned"),
    [
        ([("distracted", 6.4, 7)], 1),
        ([("microsleep", 4.5, 7)], 1),
        ([("distracted", 6.6, 7)], 0),
        ([("distracted", 2, 2.5)], 0),
        ([("driver_unseen", 5, 7)], 0),
    ],
)
def test_a_busy_sleeper_must_be_warned_within_3_5_s(alerts, warned):
    board = Board()
    cab.score_sleeper(board, Trial("a clip", "busy asleep: clear", list), said(*alerts))
    assert board.column() == {"Grafts: busy sleepers warned within 3.5 s": (warned, 1)}


@pytest.mark.parametrize(("t", "warned"), [(6.9, 0), (7, 1), (8.6, 1), (8.7, 0)])
def test_a_look_is_warned_from_2_to_3_6_s_after_it_starts(t, warned):
    board = Board()
    looks.score_gaze(board, Trial("a face", "aside", list), said(("distracted", t, 10)))
    assert board.column() == {"Gaze: looks aside that raise distracted": (warned, 1)}


@pytest.fixture
def two_talkers(tmp_path, monkeypatch):
    (tmp_path / "awake").mkdir()
    (tmp_path / "awake/clips.csv").write_text("file,person,fold\na.mp4,a,fit\nb.mp4,b,sealed\n")
    monkeypatch.setenv("LIDWATCH_DATA", str(tmp_path))
    catalogue.cache_clear()
    yield parts.select(["awake"])
    catalogue.cache_clear()


def test_sealed_people_are_counted_but_never_listed(two_talkers):
    alarmed = Run("o", seconds=600, alerts=[Alert("microsleep", 5, 6)])
    runs = {trial.name: alarmed for trial in two_talkers["awake"]}
    board = parts.score(two_talkers, runs)
    line = "Awake: false closure alarms an hour"
    assert [board.column()[line + fold] for fold in ("", " [sealed]")] == [(6, 1), (3, 0.5)]
    listing = sheets.listing(board, runs)
    assert ("a.mp4" in listing, "b.mp4" in listing) == (True, False)


def test_a_line_that_lacks_a_run_is_left_out(two_talkers):
    runs = {f"awake/{name}.mp4 as it is": Run("o", seconds=60) for name in "ab"}
    lines = parts.score(two_talkers, runs)
    assert {name.split(":")[0] for name in lines} == {"Awake as it is"}
